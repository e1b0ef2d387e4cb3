"""How likely each state is to emit each word: the table that the core decodes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from applications.pos.guesser import Guesser
from applications.pos.lexicon import Lexicon
from applications.pos.states import NO_STATE, UNSEEN, States
from applications.pos.symbols import Tokens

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
        classes = self.states.classify(tokens.forms)
        counts = self.lexicon.counts[numbers].toarray().astype(np.float64)
        if self.guesser:
            rare = self.lexicon.totals[numbers] <= WELL_KNOWN
            words = list(compress(tokens.forms, rare.tolist()))
            guesses = self.guesser.guess(words, tokens.initial[rare], numbers[rare])
            lettered = np.array([word[:1].isalpha() for word in words], np.bool_)
            guesses *= ~(lettered[:, None] & self._marks[: guesses.shape[1]])
            counts[rare, : guesses.shape[1]] += guesses
        counts += FLOOR if self.guesser else self.pseudocount
        counts *= (self.states.table != NO_STATE)[classes]

        least = NEGLIGIBLE * counts.max(axis=1, keepdims=True) if self.guesser else 0
        forms, tags = np.nonzero(counts > least)
        states = self.states.table[classes[forms], tags]
        offsets = np.searchsorted(forms, np.arange(len(counts) + 1))
        values = counts[forms, tags] / self._totals[states]
        return csr_array((values, states, offsets), shape=(len(counts), len(self._totals)))
