"""What the training text says of each word: how often it had each tag."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from applications.pos.counts import count_pairs, counts_from_dict, counts_to_dict
from applications.pos.hashing import ABSENT, Table, look_up_all, make_table
from applications.pos.spans import spare_label
from applications.pos.spelling import Spellings, spell_words
from applications.pos.symbols import Tokens, number
from hmmcore import InputError
from hmmcore.support import Ints

UNKNOWN = ABSENT  # The number of a word that training never saw.
MAX_TAGS = 2500  # The richest tag sets in use, such as Czech's, have some 1,500 tags.


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The words and tags of a corpus, each commonest first, and their joint counts.

    Attributes:
        counts: Sparse, words by tags. It has an extra last row of zeros, which `UNKNOWN` picks.
    """

    words: tuple[str, ...]
    tags: tuple[str, ...]
    counts: csr_array

    def __post_init__(self) -> None:
        if len(self.tags) > MAX_TAGS:
            raise InputError(
                f"there are {len(self.tags):,} different tags, and the limit is {MAX_TAGS:,}; "
                "use a coarser tag set"
            )

    @classmethod
    def count(cls, tokens: Tokens, tags: Sequence[str]) -> tuple[Self, NDArray[np.intp]]:
        """Return the lexicon of tagged tokens, and the number of each token's tag in it."""
        spellings, spelling_of_form = number(tokens.forms)
        words, word_index = _commonest_first(spellings, spelling_of_form[tokens.index])
        names, tag_index = _commonest_first(*number(tags))
        if (spare := spare_label(names)) and spare not in names:
            names += (spare,)
        counts = count_pairs(word_index, tag_index, (len(words) + 1, len(names)))
        return cls(words, names, counts), tag_index

    @cached_property
    def totals(self) -> NDArray[np.float64]:
        """How often each word was seen."""
        return np.asarray(self.counts.sum(axis=1), np.float64)

    @cached_property
    def commonest_tags(self) -> NDArray[np.intp]:
        """The number of each word's commonest tag; for `UNKNOWN`, of the commonest of all."""
        words, tags = self.counts.nonzero()
        order = np.lexsort((-self.counts.data, words))
        return np.append(tags[order[self.counts.indptr[:-2]]], 0).astype(np.intp)

    @cached_property
    def spare(self) -> int:
        """Of span labels, the number of the one that every word may have; otherwise `UNKNOWN`."""
        label = spare_label(self.tags)
        return self.tags.index(label) if label else UNKNOWN

    @cached_property
    def spellings(self) -> Spellings:
        """The words, laid out for compiled code."""
        return spell_words(self.words)

    @cached_property
    def numbers(self) -> Table:
        """The number of each word, by its hash. Compiled code can search this, unlike a dict."""
        return make_table(self.spellings.keys, np.arange(len(self.words)))

    def find(self, words: Sequence[str]) -> Ints:
        """Return the number of each word, or `UNKNOWN`."""
        return look_up_all(self.numbers, spell_words(words).keys)

    def to_dict(self) -> dict[str, Any]:
        """Return the content of a model file."""
        return {"words": self.words, "tags": self.tags, "counts": counts_to_dict(self.counts)}

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        """Rebuild a lexicon from the content of a model file, and check it."""
        words, tags = tuple(content["words"]), tuple(content["tags"])
        "".join(words + tags)  # All must be strings.
        counts = counts_from_dict(content["counts"], (len(words) + 1, len(tags)))
        lexicon = cls(words, tags, counts)
        if not (words and lexicon.totals[:-1].all()) or lexicon.totals[UNKNOWN]:
            raise InputError("its words and their counts do not agree")
        return lexicon


def _commonest_first(
    names: list[str], index: NDArray[np.intp]
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """Renumber the names that occur in `index` by falling frequency."""
    frequency = np.bincount(index)
    order = np.argsort(-frequency, kind="stable")
    used = order[: np.count_nonzero(frequency)]
    return tuple(names[place] for place in used.tolist()), np.argsort(order)[index]
