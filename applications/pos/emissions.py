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
from hmmcore.support import Array, compiled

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
        counts, classes = self.lexicon.counts, self.states.classify(tokens.forms)
        added, least = (FLOOR, NEGLIGIBLE) if self.guesser else (float(self.pseudocount), 0.0)
        rows = _rows(
            (numbers, counts.indptr, counts.indices, counts.data),
            self._guesses(tokens, numbers),
            (classes, self.states.table, self._totals),
            added,
            least,
        )
        return csr_array(rows, shape=(len(numbers), len(self._totals)))

    def _guesses(self, tokens: Tokens, numbers: Array) -> tuple[Array, Array]:
        """Return which forms get a guess, and for each of those P(tag | spelling)."""
        if not self.guesser:
            return np.zeros(len(numbers), np.bool_), np.empty((0, 0), np.float32)
        rare = self.lexicon.totals[numbers] <= WELL_KNOWN
        words = list(compress(tokens.forms, rare.tolist()))
        guesses = self.guesser.guess(words, tokens.initial[rare], numbers[rare])
        lettered = np.array([word[:1].isalpha() for word in words], np.bool_)
        guesses *= ~(lettered[:, None] & self._marks[: guesses.shape[1]])
        return rare, guesses


@compiled
def _rows(
    seen: tuple[Array, Array, Array, Array],
    guessed: tuple[Array, Array],
    states: tuple[Array, Array, Array],
    added: float,
    least: float,
) -> tuple[Array, Array, Array]:
    """Return the CSR arrays of the table. SciPy's indexing would cost more than decoding does.

    Args:
        seen: Each form's number in the lexicon, and the CSR arrays of the lexicon's counts.
        guessed: See `Emissions._guesses`.
        states: Each form's class, the states by class and tag, and each state's count.
        added: What is added to every count.
        least: A tag is kept if it has more than this share of the form's best.
    """
    words, bounds, tags, times = seen
    rare, guesses = guessed
    classes, table, totals = states
    row = np.empty(table.shape[1])
    values, columns = np.empty(len(words) * len(row)), np.empty(len(words) * len(row), np.int32)
    offsets, size, guess = np.zeros(len(words) + 1, np.int32), 0, 0
    for form, word in enumerate(words):
        row[:] = added
        if rare[form]:
            for tag in range(guesses.shape[1]):
                row[tag] += guesses[guess, tag]
            guess += 1
        if word != UNKNOWN:
            for at in range(bounds[word], bounds[word + 1]):
                row[tags[at]] += times[at]
        best = 0.0
        for tag in range(len(row)):
            if table[classes[form], tag] != NO_STATE:
                best = max(best, row[tag])
        for tag in range(len(row)):
            state = table[classes[form], tag]
            if state != NO_STATE and row[tag] > least * best:
                values[size], columns[size] = row[tag] / totals[state], state
                size += 1
        offsets[form + 1] = size
    return values[:size], columns[:size], offsets
