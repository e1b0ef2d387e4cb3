"""What the rest of the core asks of a kind of emission."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from hmmcore.emissions.shapes import Shape
from hmmcore.engine.kernels.operands import Evidence, aligned, make_table, zeros
from hmmcore.engine.kernels.sampling import emit
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences
from hmmcore.support import arrays, checks, display
from hmmcore.support.arrays import Array, Floats, Ints


class Emission(ABC):
    """A way for states to produce observations.

    The kernels read the parameters as one *table*, with a column for each state and a row for each
    symbol of each array. Its last row is all ones, for a missing value.

    Attributes:
        parameters: Read-only arrays with a state on the first axis and a symbol on the last.
        memory: How many earlier observations a likelihood depends on.
        shapes: For each array of parameters whose rows have a stated shape, that shape.
    """

    parameters: tuple[Floats, ...]
    shapes: Mapping[int, Shape] = {}
    memory = 0

    @property
    def n_states(self) -> int:
        """The number of hidden states."""
        return len(self.parameters[0])

    @property
    def n_symbols(self) -> int:
        """The size of the alphabet; for several streams, of the largest."""
        return max(int(array.shape[-1]) for array in self.parameters)

    def with_parameters(self, parameters: Sequence[Floats]) -> Self:
        """Return this emission with other parameters, whose rows need not sum to 1.

        Learning makes one at every update, so they are neither copied nor checked until `check`.
        """
        other = object.__new__(type(self))
        other.parameters, other.memory = tuple(parameters), self.memory
        return other

    def check(self, n_states: int, *, named: bool) -> None:
        """Refuse to serve a model of `n_states`, whose symbols may be `named`, if it cannot."""
        checked = []
        for s, given in enumerate(self.parameters):
            name = f"emission of stream {s}" if len(self.parameters) > 1 else "emission"
            array = checks.weights(name, given)
            checks.shape(name, array, (n_states, *array.shape[1:]))
            checks.sums_to_one(name, array.sum(axis=-1))
            checked.append(array)
        self.parameters = tuple(checked)

    @abstractmethod
    def encode(self, data: Sequences, symbols: Alphabet) -> Sequences:
        """Check observations, and return them in the form that the methods below read."""

    @abstractmethod
    def evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        """Return the likelihoods of some steps of encoded data, or their logarithms."""

    @abstractmethod
    def add_counts(self, totals: Floats, data: Sequences, steps: slice, posterior: Floats) -> None:
        """Add the counts of some steps to `totals`, given their padded state posteriors."""

    @abstractmethod
    def add_labelled(self, totals: Floats, data: Sequences, steps: slice, states: Ints) -> None:
        """Add the counts of some steps whose states are known."""

    @abstractmethod
    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        """Draw an observation for each state of a path."""

    def forecast(
        self, states: Floats, transition: Floats, history: Array
    ) -> Floats | tuple[Floats, ...]:
        """Return the distribution of each coming symbol, given that of each coming state."""
        return states @ self.parameters[0]

    def in_words(self) -> str:
        """Return what the states emit, to end "HMM with 2 states and ..."."""
        return display.counted(self.n_symbols, "symbol")

    def tables(self, states: list[str], symbols: Iterable[Hashable] | None) -> list[display.Table]:
        """Return the parameters as tables to show, with a row for each state."""
        names = display.labels(symbols, self.n_symbols)
        return [display.Table("emission", states, names, self.parameters[0])]

    def new_totals(self) -> Floats:
        """Return zero counts, in the layout of the table."""
        return zeros(self._table.shape)

    def counts(self, totals: Floats) -> tuple[Floats, ...]:
        """Return `totals` shaped like the parameters."""
        counts, first = [], 0
        for array in self.parameters:
            stop = first + array.size // len(array)
            counts.append(totals[first:stop, : len(array)].T.reshape(array.shape))
            first = stop
        return tuple(counts)

    @cached_property
    def _table(self) -> Floats:
        rows = [array.reshape(len(array), -1).T for array in self.parameters]
        return make_table(rows[0] if len(rows) == 1 else np.concatenate(rows), log=False)

    @cached_property
    def _log_table(self) -> Floats:
        return arrays.log(self._table, out=aligned(*self._table.shape))

    def __repr__(self) -> str:
        shapes = ", ".join("×".join(map(str, array.shape)) for array in self.parameters)
        return f"<{type(self).__name__} {shapes}>"

    def __getstate__(self) -> dict[str, Any]:
        """Leave the tables behind: a copy of them would not be aligned."""
        return vars(self.with_parameters(self.parameters))


def draw_symbols(table: Floats, states: Ints, rng: np.random.Generator, context: int = 0) -> Ints:
    """Draw a symbol for each state from an (N, V) matrix or an (N, contexts, V) table."""
    cumulative = np.cumsum(table.reshape(len(table), -1, table.shape[-1]), axis=-1)
    symbols = np.empty(len(states), np.intp)
    emit(np.ascontiguousarray(cumulative), context, states, rng.random(len(states)), symbols)
    return symbols
