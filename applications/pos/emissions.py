"""How likely each state is to emit each word: the table that the core decodes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from applications.pos.guesser import Guesser
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.states import NO_STATE, UNSEEN, States
from applications.pos.symbols import Tokens
from hmmcore.arrays import Array
from hmmcore.jit import compiled

WELL_KNOWN = 100  # A word seen more often has shown all the tags that matter.
NEGLIGIBLE = 1e-3  # A tag with this share of the word's best is dropped, which buys the speed.
FLOOR = 1e-20  # Leaves a word some state even when the guess gives all of its class's tags 0.


@dataclass(frozen=True, eq=False)
class Emissions:
    """P(word | state) = (count of the word in the state + smoothing) / count of the state.

    With a guesser, the smoothing is one imagined occurrence shared out by P(tag | spelling), so an
    unknown word is scored as if it had been seen once. That is right up to a factor that is the
    same for all states, which leaves posteriors and paths alone. Without one, the smoothing is
    `pseudocount` for each word, and for one more that stands for all unknown words.
    """

    lexicon: Lexicon
    states: States
    guesser: Guesser | None
    pseudocount: float

    @cached_property
    def _totals(self) -> NDArray[np.float64]:
        if self.guesser:
            return self.states.totals + UNSEEN
        classes = self.states.classify(self.lexicon.words)
        sizes = np.bincount(classes, minlength=len(self.states.table)) + 1
        return np.asarray(self.states.totals + self.pseudocount * sizes[self.states.classes])

    @cached_property
    def _marks(self) -> NDArray[np.bool_]:
        """Which tags are for marks alone.

        Without this, the pull of a missing full stop could make one of a sentence's last word.
        """
        lettered = np.array([word[:1].isalpha() for word in (*self.lexicon.words, "")])
        counts = self.lexicon.counts
        return np.asarray(lettered @ counts < NEGLIGIBLE * counts.sum(axis=0))

    def table(self, tokens: Tokens) -> Any:
        """Return a sparse table, forms by states, that holds only the states a form can have."""
        numbers = self.lexicon.find(tokens.forms)
        smoothing, least = self._smoothing(tokens, numbers), NEGLIGIBLE if self.guesser else 0.0
        counts, classes = self.lexicon.counts, self.states.classify(tokens.forms)
        seen = counts.indptr, counts.indices, counts.data
        rows = _rows(numbers, seen, smoothing, least, classes, self.states.table, self._totals)
        return csr_array(rows, shape=(len(numbers), len(self._totals)))

    def _smoothing(self, tokens: Tokens, numbers: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return what is added to each form's count of each tag."""
        shape = len(numbers), len(self.lexicon.tags)
        if not self.guesser:
            return np.full(shape, self.pseudocount, np.float64)
        rare = self.lexicon.totals[numbers] <= WELL_KNOWN
        words = list(compress(tokens.forms, rare.tolist()))
        guesses = self.guesser.guess(words, tokens.initial[rare], numbers[rare])
        lettered = np.array([word[:1].isalpha() for word in words], np.bool_)
        guesses *= ~(lettered[:, None] & self._marks[: guesses.shape[1]])
        smoothing = np.full(shape, FLOOR)
        smoothing[rare, : guesses.shape[1]] += guesses
        return smoothing


@compiled
def _rows(
    words: Array,
    seen: tuple[Array, Array, Array],
    counts: Array,
    least: float,
    classes: Array,
    states_of: Array,
    totals: Array,
) -> tuple[Array, Array, Array]:
    """Add what was `seen` of each word to its row of `counts`, and keep the tags that matter.

    Both `seen` and the answer are the arrays of a CSR table. It is compiled because SciPy takes
    longer to pick one sentence's rows than all the rest of this takes.
    """
    bounds, tags, times = seen
    values, states = np.empty(counts.size), np.empty(counts.size, np.int32)
    offsets, size = np.zeros(len(words) + 1, np.int32), 0
    for form in range(len(words)):
        row, state_of = counts[form], states_of[classes[form]]
        if words[form] != UNKNOWN:
            for at in range(bounds[words[form]], bounds[words[form] + 1]):
                row[tags[at]] += times[at]
        best = 0.0
        for tag in range(len(row)):
            if state_of[tag] != NO_STATE:
                best = max(best, row[tag])
        for tag in range(len(row)):
            if state_of[tag] != NO_STATE and row[tag] > least * best:
                values[size], states[size] = row[tag] / totals[state_of[tag]], state_of[tag]
                size += 1
        offsets[form + 1] = size
    return values[:size], states[:size], offsets
