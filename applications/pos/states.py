"""The hidden states, and the transitions between them.

A state is a tag together with a class of words: lower case, capitalised, or one common word. So
"to" can expect other successors than "of" does, though both are prepositions. A word belongs to
just one class, and so a path of states and a sequence of tags say the same.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from applications.pos.counts import count_pairs, counts_from_dict, counts_to_dict
from applications.pos.guesser import OPEN_TAGS
from applications.pos.lexicon import Lexicon
from applications.pos.settings import Settings
from applications.pos.symbols import Tokens
from hmmcore import HMM, InputError

LOWER, CAPITAL, FIRST_WORD = 0, 1, 2  # The numbers of the classes; common words follow.
NO_STATE = -1
MAX_STATES = 6000  # The transition matrix is dense: this many take 288 MB.
COMMON = 10  # A word seen less often has too few neighbours to learn its own transitions.
BACK_OFF = 16  # Witten-Bell's weight for each distinct successor; the textbook's 1 trusts too soon.
UNSEEN = 0.1  # Added to each state's count, so that one never seen is still possible.

Matrix = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class States:
    """The states of a tagger, and how often each followed another.

    Attributes:
        words: The lower-cased words that are classes of their own.
        capitals: Whether the other words are parted by their first letter.
        table: Classes by tags: the number of the state, or `NO_STATE`.
        pairs: Sparse counts of each state and the next. An extra last state is the boundary
            between sentences.
    """

    words: tuple[str, ...]
    capitals: bool
    table: NDArray[np.intp]
    pairs: Any

    @classmethod
    def count(
        cls, tokens: Tokens, tags: NDArray[np.intp], lexicon: Lexicon, settings: Settings
    ) -> Self:
        """Choose the states for tagged tokens, and count their transitions."""
        words = _common_words(lexicon, settings.word_states)
        classes = _classify(tokens.forms, _class_numbers(words), settings.capitals)[tokens.index]
        exists = np.zeros((FIRST_WORD + len(words), len(lexicon.tags)), np.bool_)
        exists[classes, tags] = True
        exists[: CAPITAL + settings.capitals, :OPEN_TAGS] = True  # New words may need these.
        table, boundary = _number_states(exists)
        starts = np.cumsum(np.append(0, tokens.lengths[tokens.lengths > 0]))
        path = np.insert(table[classes, tags], starts, boundary)
        pairs = count_pairs(path[:-1], path[1:], (boundary + 1, boundary + 1))
        return cls(words, settings.capitals, table, pairs)

    @cached_property
    def tags(self) -> NDArray[np.intp]:
        """The number of each state's tag."""
        return np.nonzero(self.table != NO_STATE)[1]

    @cached_property
    def classes(self) -> NDArray[np.intp]:
        """The number of each state's class of words."""
        return np.nonzero(self.table != NO_STATE)[0]

    @cached_property
    def totals(self) -> Matrix:
        """How often each state was seen."""
        return np.asarray(self.pairs.sum(axis=0)[:-1], np.float64)

    @cached_property
    def _class_of_word(self) -> dict[str, int]:
        return _class_numbers(self.words)

    def classify(self, words: Sequence[str]) -> NDArray[np.intp]:
        """Return the class of each word."""
        return _classify(words, self._class_of_word, self.capitals)

    def chain(self, tags: Sequence[str], settings: Settings) -> HMM:
        """Return the Markov chain over these states, as an HMM that is handed its likelihoods."""
        if settings.interpolate:
            weights = self._interpolated()
        else:
            weights = self.pairs.toarray() + settings.pseudocount
        weights[-1, -1] = 0  # No sentence is empty.
        weights /= weights.sum(axis=1, keepdims=True)
        marks = ["", " (capital)", *(f' "{word}"' for word in self.words)]
        names = [tags[tag] + marks[kind] for kind, tag in zip(self.classes, self.tags, strict=True)]
        return HMM(weights[-1, :-1], weights[:-1, :-1], end=weights[:-1, -1], states=names)

    def _interpolated(self) -> Matrix:
        """Estimate P(next state | state), each level backing off to coarser counts."""
        tag = np.append(self.tags, self.table.shape[1])  # The boundary is a tag of its own.
        to_tags = csr_array((np.ones(len(tag)), (np.arange(len(tag)), tag)))
        seen = np.asarray(self.pairs.sum(axis=0)) + UNSEEN
        tag_seen = seen @ to_tags

        tag_tag = _witten_bell(to_tags.T @ self.pairs @ to_tags, tag_seen / seen.sum(), weight=1)
        tag_state = _witten_bell(to_tags.T @ self.pairs, tag_tag[:, tag] * seen / tag_seen[tag])
        state_tag = _witten_bell(self.pairs @ to_tags, tag_tag[tag])
        # The state tells which tag comes next, and its tag tells which of that tag's states.
        state_within_tag = tag_state / (tag_state @ to_tags)[:, tag]
        return _witten_bell(self.pairs, state_tag[:, tag] * state_within_tag[tag])

    def to_dict(self) -> dict[str, Any]:
        """Return the content of a model file."""
        exists = self.table != NO_STATE
        return {"words": self.words, "exists": exists, "pairs": counts_to_dict(self.pairs)}

    @classmethod
    def from_dict(cls, content: dict[str, Any], lexicon: Lexicon, settings: Settings) -> Self:
        """Rebuild the states from the content of a model file, and check them."""
        words, exists = tuple(map(str, content["words"])), content["exists"].astype(np.bool_)
        fits = exists.shape == (FIRST_WORD + len(words), len(lexicon.tags))
        filled = exists.any(axis=1)
        filled[CAPITAL] |= not settings.capitals
        if not (fits and filled.all() and exists.any(axis=0).all()):
            raise InputError("its states and its tags do not agree")
        table, boundary = _number_states(exists)
        pairs = counts_from_dict(content["pairs"], (boundary + 1, boundary + 1))
        return cls(words, settings.capitals, table, pairs)


def _witten_bell(counts: Any, fallback: Matrix, weight: float = BACK_OFF) -> Matrix:
    """Mix each row with `fallback`: the more kinds of successor it had, the more may yet come."""
    dense = counts.toarray()
    novelty = weight * np.maximum(np.count_nonzero(dense, axis=1, keepdims=True), 1)
    return np.asarray((dense + novelty * fallback) / (dense.sum(axis=1, keepdims=True) + novelty))


def _common_words(lexicon: Lexicon, limit: int) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    for word, total in zip(lexicon.words, lexicon.totals.tolist(), strict=False):
        seen[word.lower()] += total
    return tuple(word for word, total in seen.most_common(limit) if total >= COMMON)


def _class_numbers(words: Sequence[str]) -> dict[str, int]:
    return {word: place for place, word in enumerate(words, FIRST_WORD)}


def _classify(words: Sequence[str], common: dict[str, int], capitals: bool) -> NDArray[np.intp]:
    other = CAPITAL if capitals else LOWER
    classes = [common.get(word.lower(), other if word[:1].isupper() else LOWER) for word in words]
    return np.array(classes, np.intp)


def _number_states(exists: NDArray[np.bool_]) -> tuple[NDArray[np.intp], int]:
    """Return the table that numbers the states, and how many there are."""
    n_states = int(exists.sum())
    if n_states > MAX_STATES:
        raise InputError(
            f"these tags make {n_states:,} states, and the limit is {MAX_STATES:,}; "
            "use a coarser tag set or fewer word states"
        )
    table = np.full(exists.shape, NO_STATE, np.intp)
    table[exists] = np.arange(n_states)
    return table, n_states
