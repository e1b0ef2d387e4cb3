"""From sentences to numbered forms, so that each distinct word is worked on only once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from applications.pos.variants import OPENERS, find_variants, is_standard, respelt
from hmmcore import InputError

Item = TypeVar("Item")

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
        odd = np.array(find_variants(places), bool)
        for at in np.unique(offsets.searchsorted(odd[index].nonzero()[0], "right") - 1).tolist():
            sentences[at] = respelt(sentences[at])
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
    return respelt(words) if respell and not is_standard(words, text) else words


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
