"""From sentences to numbered forms, so that each distinct word is worked on only once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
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
_INITIAL = "\ufdd0"  # A noncharacter, put before a capitalised opening word to count it apart.


@dataclass(frozen=True, eq=False)
class Tokens:
    """Sentences as numbers.

    Attributes:
        forms: The distinct words. One that is capitalised is listed again where it opens a
            sentence, since there its capital says little.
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
    words: list[str] = []
    for sentence in sentences:
        forms, opening = read_sentence(sentence, respell)
        words += forms
        if opening is not None:
            words[opening - len(forms)] = _INITIAL + forms[opening]
    distinct, index = number(words)
    forms = [word.removeprefix(_INITIAL) for word in distinct]
    initial = np.array([word[:1] == _INITIAL for word in distinct], np.bool_)
    return Tokens(forms, initial, index, np.fromiter(map(len, sentences), np.intp))


def read_sentence(words: list[str], respell: bool) -> tuple[list[str], int | None]:
    """Return the words as the tagger spells them, and the place of a capitalised opening word."""
    try:
        text = "".join(words)  # Also the quickest check that all are strings.
    except TypeError:
        raise InputError(f"a sentence must be a list of words, not {words!r:.80}") from None
    if respell and not (_RESPELT.isdisjoint(words) and (text.isascii() or _is_plain(text))):
        turned = _turn_quotes(words) if '"' in text or not text.isascii() else words
        words = [_MARKS.get(word) or (word if word.isascii() else _plain(word)) for word in turned]
    first = int(len(words) > 1 and words[0] in OPENERS)
    return words, first if words and words[first][:1].isupper() else None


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
    for place, word in enumerate(words):
        if word == "‘":
            inside = True
        elif word == "’" and inside:  # Elsewhere it is an apostrophe.
            words[place], inside = CLOSING_QUOTE, False
    return words


def _is_plain(text: str) -> bool:
    return not _ODD_LETTER.search(text) and unicodedata.is_normalized("NFC", text)


def _plain(word: str) -> str:
    if _EMOJI.match(word):
        return ":)"  # Few corpora have emoji, but text from the web has their forerunner.
    return unicodedata.normalize("NFC", word).translate(_LETTERS)
