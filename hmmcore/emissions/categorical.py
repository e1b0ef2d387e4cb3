"""One symbol a step: the textbook's emission matrix."""

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import Emission, draw_symbols
from hmmcore.engine.kernels.operands import Evidence, layout_for
from hmmcore.engine.kernels.tables import add_pairs, add_rows
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences
from hmmcore.support import arrays, checks
from hmmcore.support.arrays import Array, Floats, Ints


class Categorical(Emission):
    """Symbols drawn from `matrix[state]`. A model given a plain matrix wraps it in this."""

    def __init__(self, matrix: ArrayLike) -> None:
        self.parameters = (checks.weights("emission", matrix, ndim=2),)

    def encode(self, data: Sequences, symbols: Alphabet) -> Sequences:
        return symbols.encode(data)

    def evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        # A symbol is its row of the table. A missing one's is the last, the row of ones.
        return Evidence(arrays.indices(data.values[steps]), self._log_table if log else self._table)

    def add_counts(self, totals: Floats, data: Sequences, steps: slice, posterior: Floats) -> None:
        rows = self.evidence(data, steps, log=False).rows
        add_rows(layout_for(len(self.parameters[0])), totals, rows, posterior)

    def add_labelled(self, totals: Floats, data: Sequences, steps: slice, states: Ints) -> None:
        add_pairs(totals, self.evidence(data, steps, log=False).rows, states)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return draw_symbols(self.parameters[0], states, rng)
