"""The hidden states, and the transitions between them.

A state is a tag together with a class of words: lower case, capitalised, or one common word. So
"to" can expect other successors than "of" does, though both are prepositions. A word belongs to
just one class, and so a path of states and a sequence of tags say the same.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from applications.pos.counts import count_pairs, counts_from_dict, counts_to_dict
from applications.pos.guesser import OPEN_TAGS
from applications.pos.hashing import ABSENT, Table, hash_letters, inlined, look_up, make_table
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.settings import Settings
from applications.pos.spans import may_follow
from applications.pos.spelling import UPPER, Spellings, first_kind, spell_words
from applications.pos.symbols import Tokens
from hmmcore import HMM, InputError
from hmmcore.support import MAX_STATES, Ints, compiled

LOWER, CAPITAL, FIRST_WORD = 0, 1, 2  # The numbers of the classes; common words follow.
NO_STATE = -1
COMMON = 10  # A word seen less often has too few neighbours to learn its own transitions.
UNSEEN = 0.1  # Added to each state's count, so that one never seen is still possible.

Matrix = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class States:
    """The states of a tagger, and how often each followed another.

    Attributes:
        words: The lower-cased words that are classes of their own.
        capitals: Whether the other words are separated by their first letter.
        table: Classes by tags: the number of the state, or `NO_STATE`.
        pairs: Sparse counts of each state and the next. An extra last state is the boundary
            between sentences.
    """

    words: tuple[str, ...]
    capitals: bool
    table: NDArray[np.intp]
    pairs: csr_array

    @classmethod
    def count(
        cls, tokens: Tokens, tags: NDArray[np.intp], lexicon: Lexicon, settings: Settings
    ) -> Self:
        """Choose the states for tagged tokens, and count their transitions."""
        words = _common_words(lexicon, settings.word_states)
        classes = _classes(spell_words(tokens.forms), _class_table(words), settings.capitals)
        exists = np.zeros((FIRST_WORD + len(words), len(lexicon.tags)), np.bool_)
        exists[classes[tokens.index], tags] = True
        exists[: CAPITAL + settings.capitals, :OPEN_TAGS] = True  # New words may need these.
        if lexicon.spare != UNKNOWN:
            exists[:, lexicon.spare] = exists.any(axis=1)
        table, boundary = _number_states(exists)
        starts = np.cumsum(np.append(0, tokens.lengths[tokens.lengths > 0]))
        path = np.insert(table[classes[tokens.index], tags], starts, boundary)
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
    def common(self) -> Table:
        """The class of each common word, by the hash of its letters."""
        return _class_table(self.words)

    def classify(self, words: Sequence[str]) -> Ints:
        """Return the class of each word."""
        return _classes(spell_words(words), self.common, self.capitals)

    def chain(self, lexicon: Lexicon, settings: Settings) -> HMM:
        """Return the Markov chain over these states, as an HMM that is handed its likelihoods."""
        if settings.interpolate:
            weights = self._interpolated()
        else:
            weights = self.pairs.toarray() + settings.pseudocount
        weights[-1, -1] = 0  # No sentence is empty.
        if lexicon.spare != UNKNOWN:
            label = np.append(self.tags, len(lexicon.tags))
            weights *= may_follow(lexicon.tags)[np.ix_(label, label)]
        weights /= weights.sum(axis=1, keepdims=True)
        marks = ["", " (capital)", *(f' "{word}"' for word in self.words)]
        pairs = zip(self.tags, self.classes, strict=True)
        names = [lexicon.tags[tag] + marks[kind] for tag, kind in pairs]
        return HMM(weights[-1, :-1], weights[:-1, :-1], end=weights[:-1, -1], states=names)

    def _interpolated(self) -> Matrix:
        """Estimate P(next state | state), each level backing off to coarser counts.

        The textbook's weight of 1 trusts sparse counts too soon. These come from development data.
        """
        tag = np.append(self.tags, self.table.shape[1])  # The boundary is a tag of its own.
        to_tags = csr_array((np.ones(len(tag)), (np.arange(len(tag)), tag)))
        seen = np.asarray(self.pairs.sum(axis=0)) + UNSEEN
        tag_seen = seen @ to_tags

        tag_tag = _witten_bell(to_tags.T @ self.pairs @ to_tags, tag_seen / seen.sum(), 1)
        by_tags = tag_tag[:, tag] * seen / tag_seen[tag]
        tag_state = _witten_bell(to_tags.T @ self.pairs, by_tags, 16)
        state_tag = _witten_bell(self.pairs @ to_tags, tag_tag[tag], 8)
        # The state tells which tag comes next, and its tag tells which of that tag's states.
        state_within_tag = tag_state / (tag_state @ to_tags)[:, tag]
        return _witten_bell(self.pairs, state_tag[:, tag] * state_within_tag[tag], 28)

    def to_dict(self) -> dict[str, Any]:
        """Return the content of a model file."""
        exists = self.table != NO_STATE
        return {"words": self.words, "exists": exists, "pairs": counts_to_dict(self.pairs)}

    @classmethod
    def from_dict(cls, content: dict[str, Any], lexicon: Lexicon, settings: Settings) -> Self:
        """Rebuild the states from the content of a model file, and check them."""
        words, exists = tuple(map(str, content["words"])), content["exists"].astype(np.bool_)
        fits = exists.shape == (FIRST_WORD + len(words), len(lexicon.tags))
        if not (fits and exists[: CAPITAL + settings.capitals, 0].all() and exists.any(0).all()):
            raise InputError("its states and its tags do not agree")
        table, boundary = _number_states(exists)
        pairs = counts_from_dict(content["pairs"], (boundary + 1, boundary + 1))
        return cls(words, settings.capitals, table, pairs)


def _witten_bell(counts: csr_array, fallback: Matrix, weight: float) -> Matrix:
    """Mix each row with `fallback`: the more kinds of successor it had, the more may yet come."""
    dense = counts.toarray()
    novelty = weight * np.maximum(np.count_nonzero(dense, axis=1, keepdims=True), 1)
    return np.asarray((dense + novelty * fallback) / (dense.sum(axis=1, keepdims=True) + novelty))


def _common_words(lexicon: Lexicon, limit: int) -> tuple[str, ...]:
    seen: Counter[str] = Counter()
    for word, total in zip(lexicon.words, lexicon.totals.tolist(), strict=False):
        seen[word.lower()] += total
    return tuple(word for word, total in seen.most_common(limit) if total >= COMMON)


def _class_table(words: Sequence[str]) -> Table:
    letters, _, offsets, _ = spell_words(words)
    keys = [hash_letters(0, letters, begin, end) for begin, end in pairwise(offsets)]
    return make_table(np.array(keys, np.int64), FIRST_WORD + np.arange(len(words)))


@inlined
def class_of(common: Table, key: int, capital: bool) -> int:
    """Return the class of a word, from the hash of its letters."""
    own = look_up(common, key)
    return own if own != ABSENT else CAPITAL if capital else LOWER


@compiled
def _classes(spellings: Spellings, common: Table, capitals: bool) -> Ints:
    letters, _, offsets, _ = spellings
    classes = np.empty(len(offsets) - 1, np.intp)
    for word in range(len(classes)):
        key = hash_letters(0, letters, offsets[word], offsets[word + 1])
        classes[word] = class_of(common, key, capitals and first_kind(spellings, word) == UPPER)
    return classes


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
