"""From sentences to numbered forms, so that each distinct word is worked on only once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hmmcore import InputError

Item = TypeVar("Item")

OPENING_QUOTE, CLOSING_QUOTE = "``", "''"

# Corpora and users spell the same mark in different ways.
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
_LETTERS = str.maketrans({"’": "'", "ʼ": "'", "‐": "-", "‑": "-", "\xad": None})
_EMOJI = re.compile("[\u2600-\u27bf\U0001f1e6-\U0001faff]")
_ODD_LETTER = re.compile(f"{_EMOJI.pattern}|[{''.join(map(chr, _LETTERS))}]")
_RESPELT = frozenset([*_MARKS, '"', "»"])
OPENERS = frozenset([OPENING_QUOTE, "“", "„", "«", "‘", "`", "(", "-LRB-"])
NOWHERE = -1  # The place of a capitalised opening word, in a sentence that has none.


@dataclass(frozen=True, eq=False)
class Tokens:
    """Sentences as numbers.

    Attributes:
        forms: The distinct words. One that is capitalised is listed again where it opens a
            sentence, since there its capital says little. Not every form need occur.
        initial: For each form, whether it is such an opening word.
        index: For each token, the number of its form.
        lengths: For each sentence, the number of its tokens.
    """

    forms: list[str]
    initial: NDArray[np.bool_]
    index: NDArray[np.intp]
    lengths: NDArray[np.intp]


def index_tokens(sentences: Sequence[list[str]], *, respell: bool) -> Tokens:
    """Number the words of `sentences`; with `respell`, in one standard spelling."""
    sentences, lengths = list(sentences), np.fromiter(map(len, sentences), np.intp)
    offsets = np.append(0, np.cumsum(lengths))
    places: defaultdict[str, int] = defaultdict(count().__next__)
    try:
        numbers = map(places.__getitem__, chain.from_iterable(sentences))
        index = np.fromiter(numbers, np.intp, offsets[-1])
        "".join(places)
    except TypeError:
        list(map(_joined, sentences))  # Names the sentence at fault.
        raise

    if respell:  # Few sentences need it, and the distinct words tell which.
        odd = np.array([w in _RESPELT or not (w.isascii() or _is_plain(w)) for w in places], bool)
        for at in np.unique(offsets.searchsorted(odd[index].nonzero()[0], "right") - 1).tolist():
            sentences[at] = _respelt(sentences[at])
            index[offsets[at] : offsets[at + 1]] = [places[word] for word in sentences[at]]

    openings = np.fromiter(map(find_opening, sentences), np.intp)
    tokens, words = (offsets[:-1] + openings)[openings != NOWHERE], list(places)
    openers, among = np.unique(index[tokens], return_inverse=True)
    index[tokens] = len(words) + among
    forms = words + [words[word] for word in openers.tolist()]
    return Tokens(forms, np.arange(len(forms)) >= len(words), index, lengths)


def read_sentence(words: list[str], respell: bool) -> list[str]:
    """Check a sentence's words, and with `respell` give them one standard spelling."""
    text = _joined(words)
    standard = _RESPELT.isdisjoint(words) and (text.isascii() or _is_plain(text))
    return _respelt(words) if respell and not standard else words


def find_opening(words: list[str]) -> int:
    """Return the place of the word that opens a sentence, if it is capitalised; or `NOWHERE`."""
    first = 1 if len(words) > 1 and words[0] in OPENERS else 0
    return first if words and words[first][:1].isupper() else NOWHERE


def as_words(sentence: Iterable[str]) -> list[str]:
    """Return a sentence as a list."""
    if isinstance(sentence, list):
        return sentence
    if isinstance(sentence, str | bytes):
        raise InputError(
            f"a sentence must be a list of words, not the string {sentence!r:.80}; "
            "use tag_text for raw text"
        )
    if not isinstance(sentence, Iterable):
        raise InputError(f"a sentence must be a list of words, not {sentence!r:.80}")
    return list(sentence)


def number(items: Sequence[Item]) -> tuple[list[Item], NDArray[np.intp]]:
    """Return the distinct items in order of appearance, and each item's place among them."""
    places: defaultdict[Item, int] = defaultdict(count().__next__)
    index = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return list(places), index


def batches(sentences: Iterable[Iterable[str]], size: int) -> Iterator[list[list[str]]]:
    """Yield lists of whole sentences, each list with about `size` tokens."""
    if not isinstance(sentences, Iterable):
        raise InputError(f"expected a list of sentences, not {sentences!r:.80}")
    batch: list[list[str]] = []
    tokens = 0
    for sentence in sentences:
        batch.append(as_words(sentence))
        tokens += len(batch[-1])
        if tokens >= size:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def _joined(words: list[str]) -> str:
    try:
        return "".join(words)  # Also the quickest check that all are strings.
    except TypeError:
        raise InputError(f"a sentence must be a list of words, not {words!r:.80}") from None


def _respelt(words: list[str]) -> list[str]:
    turned = _turn_quotes(words)
    return [_MARKS.get(word) or (word if word.isascii() else _plain(word)) for word in turned]


def _turn_quotes(sentence: Sequence[str]) -> list[str]:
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
