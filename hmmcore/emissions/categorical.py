"""One symbol a step: the textbook's emission matrix."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import Emission, draw_symbols
from hmmcore.engine.kernels.operands import Evidence, aligned, layout_for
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

    def rows(self, data: Sequences, steps: slice) -> Ints:
        """Return each step's row of the table. A missing symbol's is the last, the row of ones."""
        return arrays.indices(data.values[steps])

    def evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        table = self._log_table if log else self._table
        return Evidence(self.rows(data, steps), table)

    def add_counts(self, totals: Floats, data: Sequences, steps: slice, posterior: Floats) -> None:
        add_rows(layout_for(self.n_states), totals, self.rows(data, steps), posterior)

    def add_labelled(self, totals: Floats, data: Sequences, steps: slice, states: Ints) -> None:
        add_pairs(totals, self.rows(data, steps), states)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return draw_symbols(self.parameters[0], states, rng)

    @cached_property
    def _log_table(self) -> Floats:
        return arrays.log(self._table, out=aligned(*self._table.shape))
