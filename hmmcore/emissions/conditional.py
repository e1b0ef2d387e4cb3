"""Symbols that depend on the state and on the symbols just before."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import draw_symbols
from hmmcore.emissions.categorical import Categorical
from hmmcore.engine.kernels.operands import Evidence
from hmmcore.engine.kernels.tables import context_rows
from hmmcore.errors import InputError
from hmmcore.sequences import Sequences
from hmmcore.support import arrays, checks, display
from hmmcore.support.arrays import Array, Floats, Ints


class Conditional(Categorical):
    """Symbols drawn from `table[state, context]`, where the context is the last `order` symbols.

    The table has shape (N, V ** order, V). A context is read as a number in base V, its oldest
    symbol first. The first `order` steps of a sequence, and those after a missing symbol, have no
    whole context: they serve as context and carry no evidence, and sampling draws them uniformly.

    Example:
        >>> repeats, alternates = [[0.9, 0.1], [0.1, 0.9]], [[0.1, 0.9], [0.9, 0.1]]
        >>> Conditional([repeats, alternates]).order
        1
    """

    def __init__(self, table: ArrayLike) -> None:
        self.parameters = (checks.weights("emission", table, ndim=3),)
        _, n_contexts, n_symbols = self.parameters[0].shape
        self.memory = round(math.log(n_contexts, n_symbols)) if n_symbols > 1 else 0
        if n_symbols**self.memory != n_contexts:
            raise InputError(f"emission has {n_contexts} contexts, not a power of {n_symbols}")

    @property
    def order(self) -> int:
        """The number of earlier symbols in a context."""
        return self.memory

    @property
    def table(self) -> Floats:
        """The (N, V ** order, V) probabilities."""
        return self.parameters[0]

    def evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        # The steps just before these give the first context. Each sequence starts with none.
        first = max(steps.start - self.order, 0)
        inside = slice(*np.searchsorted(data.offsets, [first, steps.stop]))
        starts = np.concatenate(([first], data.offsets[inside], [steps.stop])) - first
        symbols = arrays.indices(data.values[first : steps.stop])
        rows = np.empty_like(symbols)
        context_rows(symbols, starts, self.order, self.n_symbols, rows)
        return Evidence(rows[steps.start - first :], self._log_table if log else self._table)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        opening = rng.integers(self.n_symbols, size=self.order)
        context = int(opening @ self.n_symbols ** np.arange(self.order)[::-1])
        rest = draw_symbols(self.table, states[self.order :], rng, context)
        return np.concatenate((opening[: len(states)], rest))

    def forecast(self, states: Floats, transition: Floats, history: Array) -> Floats:
        n_states, n_contexts, n_symbols = self.table.shape
        context = np.ones(1)  # A weight for each context that the history leaves possible.
        for back in range(self.order, 0, -1):
            known = back <= len(history) and history[-back] < n_symbols
            symbol = np.arange(n_symbols) == history[-back] if known else np.ones(n_symbols)
            context = np.kron(context, symbol)

        # Each symbol changes the context of the next, so follow state and context together.
        joint = np.outer(states[0], context)
        symbols = np.empty((len(states), n_symbols))
        for step in range(len(states)):
            table = self.table if len(history) + step >= self.order else np.ones(n_symbols)
            extended = joint[:, :, None] * table
            extended /= extended.sum()
            symbols[step] = extended.sum(axis=(0, 1))
            joint = transition.T @ extended.reshape(n_states, n_symbols, n_contexts).sum(axis=1)
        return symbols

    def in_words(self) -> str:
        return super().in_words() + (f", each given the {self.order} before" if self.order else "")

    def tables(self, states: list[str], symbols: Iterable[Hashable] | None) -> list[display.Table]:
        names, means = display.labels(symbols, self.n_symbols), self.table.mean(axis=1)
        return [display.Table("emission (mean of contexts)", states, names, means)]
