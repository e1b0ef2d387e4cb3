"""Several observations a step, and soft codes: a few weighted symbols in place of each one."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import Emission, draw_symbols
from hmmcore.emissions.columns import (
    Column,
    Declared,
    as_table,
    declared_column,
    for_each_stream,
    is_soft,
    stream_titles,
)
from hmmcore.emissions.shapes import Shape
from hmmcore.engine.kernels.operands import (
    Evidence,
    Layout,
    LogLayout,
    aligned,
    broad_layout,
    layout_for,
    padded,
)
from hmmcore.engine.kernels.ranges import FLOOR
from hmmcore.engine.kernels.tables import (
    add_labelled_mixtures,
    add_mixtures,
    add_pairs,
    add_rows,
    first_bad_code,
    mix_streams,
    multiply_streams,
)
from hmmcore.errors import InputError
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences, as_array
from hmmcore.support import arrays, checks, display
from hmmcore.support.arrays import Array, Floats, Ints

SOFT_CODE = np.dtype([("code", np.int64), ("weight", np.float64)], align=True)


def soft_codes(codes: ArrayLike, weights: ArrayLike) -> Array:
    """Pair codes with weights, to be the observations of `SoftCodes` or `Streams`.

    Both have shape (T, K), or (T, S, K) for S streams. Each K weights are scaled to sum to 1; if
    they are all zero or NaN, the observation is missing. The result has fields "code" and "weight".
    """
    try:
        codes, weights = np.asarray(codes), np.asarray(as_array(weights), np.float64)
    except (TypeError, ValueError):
        raise InputError("codes and weights must be numbers, in rows of equal length") from None
    if codes.shape != weights.shape or codes.ndim not in (2, 3):
        shapes = f"{codes.shape} and {weights.shape}"
        raise InputError(f"codes and weights must both be (T, K) or (T, S, K), not {shapes}")
    if codes.size and codes.dtype.kind not in "iu":
        raise InputError(f"soft codes must be whole numbers, not {codes.dtype}")
    if (unknown := np.isnan(weights)).any():
        weights = np.where(unknown.all(axis=-1, keepdims=True), 0.0, weights)
    weights = checks.weights("weights", weights)
    totals = np.einsum("...k->...", weights)[..., None]
    if totals.max(initial=0) == np.inf:
        raise InputError("the weights of a step are too large to add up")
    soft = np.empty(codes.shape, SOFT_CODE)
    soft["code"], soft["weight"] = codes, weights / np.where(totals > 0, totals, 1.0)
    return soft


class Streams(Emission):
    """Several symbols a step, independent given the state: one (N, V) matrix for each stream.

    A sequence is a (T, S) array or a DataFrame, in which any entry may be missing, or `soft_codes`
    of shape (T, S, K).

    Args:
        matrices: The probabilities of each stream.
        symbols: What each stream reads: a list of names, `Normal` measurements, `Poisson` counts,
            or `None` for indices. A dictionary also names the streams, and then a DataFrame's
            columns are picked by name.

    Attributes:
        names: The names of the streams, or `None`.
        columns: What turns each stream's values into indices.

    Example:
        >>> streams = Streams([[[0.9, 0.1]], [[0.5, 0.5]]], {"sky": ["sun", "rain"], "wind": None})
        >>> streams.names, streams.symbols
        (('sky', 'wind'), (('sun', 'rain'), 2))
    """

    names: tuple[Hashable, ...] | None
    columns: tuple[Column, ...]

    def __init__(
        self,
        matrices: Iterable[ArrayLike],
        symbols: Iterable[Declared] | Mapping[Any, Declared] | None = None,
    ) -> None:
        self.parameters = tuple(
            checks.weights(f"emission of stream {s}", matrix, ndim=2)
            for s, matrix in enumerate(matrices if isinstance(matrices, Iterable) else ())
        )
        if len({len(matrix) for matrix in self.parameters}) != 1:
            raise InputError("Streams needs one matrix or more, each with a row for every state")
        sizes, self.names = [matrix.shape[1] for matrix in self.parameters], None
        if isinstance(symbols, Mapping):
            self.names = Alphabet.checked("stream", len(symbols), list(symbols)).names
        declared = for_each_stream(symbols, len(sizes))
        titles = stream_titles(self.names, len(sizes))
        self.columns = tuple(
            declared_column(title, size if each is None else each)
            for title, size, each in zip(titles, sizes, declared, strict=True)
        )
        self.shapes = {s: each for s, each in enumerate(self.columns) if isinstance(each, Shape)}

    @property
    def matrices(self) -> tuple[Floats, ...]:
        """The (N, V) probabilities of each stream."""
        return self.parameters

    @property
    def symbols(self) -> tuple[tuple[Hashable, ...] | int | Shape, ...]:
        """For each stream, the names or the number of its symbols, or its `Normal` or `Poisson`."""
        return tuple(c if isinstance(c, Shape) else c.names or c.size for c in self.columns)

    def summary(self) -> dict[Hashable, dict[str, Floats]]:
        """Return each state's "mean" and "sd", or its "rate", for every stream that has a shape."""
        names = self.names or range(len(self.columns))
        return {names[s]: shape.summary(self.parameters[s]) for s, shape in self.shapes.items()}

    def with_parameters(self, parameters: Sequence[Floats]) -> Self:
        other = super().with_parameters(parameters)
        other.names, other.columns, other.shapes = self.names, self.columns, self.shapes
        return other

    def check(self, n_states: int, *, named: bool) -> None:
        super().check(n_states, named=named)
        if (sizes := [matrix.shape[-1] for matrix in self.parameters]) != self._sizes.tolist():
            raise InputError(f"the streams have {self._sizes} symbols, but their matrices {sizes}")
        for s, shape in self.shapes.items():
            if not shape.describes(self.parameters[s]):
                kind = type(shape).__name__
                raise InputError(f"the rows of stream {s} are not {kind}: use its rows()")
        if named and type(self) is Streams:
            raise InputError("to name the symbols of streams, write Streams(matrices, symbols)")

    def encode(self, data: Sequences, symbols: Alphabet) -> Sequences:
        """Return (T, S, K) soft codes, or (T, S) indices with a stream's size for missing."""
        return self._encode(as_table(data, self.names, len(self.columns)), self.columns)

    def _encode(self, data: Sequences, columns: Sequence[Column]) -> Sequences:
        values, sizes = data.values, self._sizes
        if not len(values):
            return data.with_values(np.empty((0, len(sizes)), np.intp))
        soft = values.dtype.names == SOFT_CODE.names
        if values.ndim != (3 if soft else 2) or values.shape[1] != len(sizes) or not values.size:
            raise InputError(
                f"expected {'soft codes' if soft else 'symbols'} for {len(sizes)} stream(s) at "
                f"each step, but the observations have shape {values.shape}; for a list of "
                "sequences, wrap it in Sequences"
            )
        if soft:
            codes = np.require(values, SOFT_CODE, ["C", "A", "W"]).view(SOFT_CODE)
            if (step := first_bad_code(codes, sizes)) >= 0:
                raise InputError(
                    f"the soft codes at {data.place(step)} must be indices below {sizes.tolist()}, "
                    f"with weights that sum to 1; they are {codes[step].tolist()}"
                )
            return data.with_values(codes)

        indices = np.empty(values.shape, np.min_scalar_type(self.n_symbols))
        for s, title in enumerate(stream_titles(self.names, len(columns))):
            own = data.with_values(values[:, s])
            if isinstance(column := columns[s], Shape):
                indices[:, s] = column.indices(own, title)
            else:
                indices[:, s] = column.encode(own).values
        return data.with_values(indices)

    def require_covered(self, data: Sequences) -> None:
        """Refuse encoded values in an open-ended bin, from which a mean would come out wrong."""
        if is_soft(data.values):
            return
        for s, shape in self.shapes.items():
            for end in shape.open_ends:
                if (beyond := data.values[:, s] == end % shape.size).any():
                    raise InputError(
                        f"the value of stream {s} at {data.place(int(beyond.argmax()))} lies "
                        "beyond the model's bins, so it cannot be learned from; start from a "
                        "number of states"
                    )

    def evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        values = data.values[steps]
        table = aligned(len(values), padded(self.n_states))
        if not is_soft(values):
            source, form = (self._log_table, LogLayout) if log else (self._table, Layout)
            layout, symbols = layout_for(self.n_states, form), np.ascontiguousarray(values)
            multiply_streams(layout, source, self._first_rows, self._sizes, symbols, table)
        elif log and self._least_product <= FLOOR:  # It could underflow, so add the logarithms.
            table.fill(0.0)
            for s in range(len(self.columns)):
                table += arrays.log(self._mixed(values, slice(s, s + 1), aligned(*table.shape)))
        else:
            self._mixed(values, slice(None), table)
            if log:
                arrays.log(table, out=table)
        return Evidence(np.arange(len(values)), table)

    def add_counts(self, totals: Floats, data: Sequences, steps: slice, posterior: Floats) -> None:
        layout, values = layout_for(self.n_states), data.values[steps]
        if is_soft(values):
            add_mixtures(layout, self._table, self._first_rows, values, posterior, totals)
            return
        for s in range(len(self.columns)):
            add_rows(layout, totals, self._rows(values, s), posterior)

    def add_labelled(self, totals: Floats, data: Sequences, steps: slice, states: Ints) -> None:
        values = data.values[steps]
        if is_soft(values):
            add_labelled_mixtures(self._table, self._first_rows, values, states, totals)
            return
        for s in range(len(self.columns)):
            add_pairs(totals, self._rows(values, s), states)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        pairs = zip(self.columns, self.parameters, strict=True)
        drawn = [column.labels(draw_symbols(matrix, states, rng)) for column, matrix in pairs]
        # `symbols=Normal()` reads a flat sequence, so that is what it draws.
        one_column = len(drawn) == 1 and self.shapes and not self.names
        return drawn[0] if one_column else np.column_stack(drawn)

    def forecast(
        self, states: Floats, transition: Floats, history: Array
    ) -> Floats | tuple[Floats, ...]:
        return tuple(states @ matrix for matrix in self.parameters)

    def in_words(self) -> str:
        return display.counted(len(self.columns), "stream")

    def tables(self, states: list[str], symbols: Iterable[Hashable] | None) -> list[display.Table]:
        count, found = len(self.columns), []
        titles = display.labels(self.names or stream_titles(None, count), count)
        for title, column, matrix in zip(titles, self.columns, self.parameters, strict=True):
            if isinstance(column, Shape):
                summary = column.summary(matrix)
                values = np.column_stack(list(summary.values()))
                found.append(display.Table(title, states, list(summary), values, shaped=True))
            else:
                names = display.labels(symbols or column.names, column.size)
                found.append(display.Table(title, states, names, matrix))
        return found

    def _rows(self, indices: Ints, s: int) -> Ints:
        """Return the rows of the table for one stream; a missing symbol's is the row of ones."""
        lookup = self._first_rows[s] + np.arange(self.columns[s].size + 1)
        lookup[-1] = len(self._table) - 1
        return np.asarray(lookup.take(indices[:, s]))

    def _mixed(self, codes: Array, streams: slice, out: Floats) -> Floats:
        """Fill `out` with the likelihoods of the soft codes of some streams."""
        layout, first_rows = broad_layout(self.n_states), self._first_rows[streams]
        mix_streams(layout, self._table, first_rows, np.ascontiguousarray(codes[:, streams]), out)
        return out

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([column.size for column in self.columns])

    @cached_property
    def _first_rows(self) -> Ints:
        """Where each stream begins in the table."""
        return np.asarray(self._sizes.cumsum() - self._sizes)

    @cached_property
    def _least_product(self) -> float:
        # A mixture is no smaller than its least row, so a matrix with a zero gives no bound.
        return math.prod(min(float(matrix.min()), 1.0) for matrix in self.parameters)


class SoftCodes(Streams):
    """One stream of soft codes, whose likelihood is the weighted sum of `matrix[state, code]`.

    A sequence is `soft_codes` of shape (T, K), or plain symbols.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        super().__init__([matrix])

    def encode(self, data: Sequences, symbols: Alphabet) -> Sequences:
        return self._encode(data.with_values(data.values[:, None]), [symbols])

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return super().sample(states, rng)[:, 0]

    def forecast(self, states: Floats, transition: Floats, history: Array) -> Floats:
        return states @ self.parameters[0]
