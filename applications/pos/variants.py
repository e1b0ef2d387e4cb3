"""One standard spelling for marks and letters that corpora and users write in different ways."""

import re
import unicodedata
from collections.abc import Iterable

OPENING_QUOTE, CLOSING_QUOTE = "``", "''"
OPENERS = frozenset([OPENING_QUOTE, "“", "„", "«", "‘", "`", "(", "-LRB-"])

_MARKS = {
    **dict.fromkeys(["“", "„", "‘"], OPENING_QUOTE),
    **dict.fromkeys(["[", "{", "-LRB-", "-LSB-", "-LCB-"], "("),
    **dict.fromkeys(["]", "}", "-RRB-", "-RSB-", "-RCB-"], ")"),
    **dict.fromkeys(["—", "–", "―"], "--"),
    **dict.fromkeys(["£", "€", "¥"], "$"),
    **dict.fromkeys("•‣◦▪●○■□➢", "*"),
    "‹": "«",
    "›": "»",
    "__": "_",
    "”": CLOSING_QUOTE,
    "…": "...",
}
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_LETTERS = str.maketrans({"’": "'", "ʼ": "'", "‐": "-", "‑": "-", "\xad": None, **_LIGATURES})
_EMOJI = re.compile("[\u2600-\u27bf\U0001f1e6-\U0001faff]")
_ODD_LETTER = re.compile(f"{_EMOJI.pattern}|[{''.join(map(chr, _LETTERS))}]")
_VARIANTS = frozenset([*_MARKS, '"', "»"])


def is_standard(words: list[str], text: str) -> bool:
    """Tell quickly, from words and their joined `text`, that `respelt` would change nothing."""
    return _VARIANTS.isdisjoint(words) and (text.isascii() or _is_plain(text))


def find_variants(words: Iterable[str]) -> list[bool]:
    """Tell for each word whether it is one that `respelt` may change."""
    return [word in _VARIANTS or not (word.isascii() or _is_plain(word)) for word in words]


def respelt(words: list[str]) -> list[str]:
    """Return a sentence in the standard spelling."""
    turned = _turn_quotes(words)
    return [_MARKS.get(word) or (word if word.isascii() else _plain(word)) for word in turned]


def _turn_quotes(sentence: list[str]) -> list[str]:
    """Pair up the marks that do not show their side, which is more than an HMM can remember."""
    words = list(sentence)
    places = [place for place, word in enumerate(words) if word == '"']
    # An odd one at the very end closes a quotation that an earlier sentence opened.
    inside = len(places) % 2 == 1 and places[-1] == len(words) - 1 and places[0] > 0
    for place in places:
        words[place] = CLOSING_QUOTE if inside else OPENING_QUOTE
        inside = not inside
    if "«" in words and "»" in words[: words.index("«")]:  # As in German.
        words = [{"«": "»", "»": "«"}.get(word, word) for word in words]
    inside = False
    for place, word in enumerate(words if "‘" in words else ()):
        if word == "‘":
            inside = True
        elif word == "’" and inside:  # Elsewhere it is an apostrophe.
            words[place], inside = CLOSING_QUOTE, False
    return words


def _is_plain(text: str) -> bool:
    return unicodedata.is_normalized("NFC", text) and not _ODD_LETTER.search(text)


def _plain(word: str) -> str:
    if _EMOJI.match(word):
        return ":)"  # Few corpora have emoji, but text from the web has their forerunner.
    return unicodedata.normalize("NFC", word).translate(_LETTERS)
