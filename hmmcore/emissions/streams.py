"""Several symbols a step, and soft codes: a few weighted symbols in place of each one."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import Emission, draw_symbols
from hmmcore.engine.kernels.operands import Evidence, aligned, layout_for, padded
from hmmcore.engine.kernels.ranges import FLOOR
from hmmcore.engine.kernels.tables import add_mixtures, first_bad_code, mix_streams
from hmmcore.errors import InputError
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences, as_array
from hmmcore.support import arrays, checks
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

    A sequence is a (T, S) array of indices, of which any may be missing, or `soft_codes` of shape
    (T, S, K).
    """

    def __init__(self, matrices: Iterable[ArrayLike]) -> None:
        self.parameters = tuple(
            checks.weights(f"emission of stream {s}", matrix, ndim=2)
            for s, matrix in enumerate(matrices if isinstance(matrices, Iterable) else ())
        )
        if len({len(matrix) for matrix in self.parameters}) != 1:
            raise InputError("Streams needs one matrix or more, each with a row for every state")

    @classmethod
    def from_parameters(cls, parameters: Sequence[Floats]) -> Self:
        return cls(parameters)

    @property
    def matrices(self) -> tuple[Floats, ...]:
        """The (N, V) probabilities of each stream."""
        return self.parameters

    def check(self, n_states: int, *, named: bool) -> None:
        super().check(n_states, named=named)
        if named and type(self) is Streams:
            raise InputError("several streams have no symbol names; they read indices")

    def encode(self, data: Sequences, symbols: Alphabet) -> Sequences:
        """Return (T, S, K) soft codes, or (T, S) indices with a stream's size for missing."""
        values, sizes = data.values, self._sizes
        if not len(values):
            return data.with_values(np.empty((0, len(sizes)), np.intp))
        if values.dtype == object and values.ndim == 1:  # Steps given as tuples, or as None.
            blank = [None] * len(sizes)
            steps = (list(s) if isinstance(s, tuple) else blank if s is None else s for s in values)
            values = as_array(steps)
        soft = values.dtype.names == SOFT_CODE.names
        if values.ndim != 2 + soft or values.shape[1] != len(sizes) or not values.size:
            raise InputError(
                f"expected {'soft codes' if soft else 'symbols'} for {len(sizes)} stream(s) at "
                f"each step, but the observations have shape {values.shape}"
            )
        if soft:
            codes = np.require(values, SOFT_CODE, ["C", "A", "W"]).view(SOFT_CODE)
            if (step := first_bad_code(codes, sizes)) >= 0:
                raise InputError(
                    f"the soft codes at {data.place(step)} must be indices below {sizes.tolist()}, "
                    f"with weights that sum to 1; they are {codes[step].tolist()}"
                )
            return data.with_values(codes)

        names = (Alphabet(f"stream {s} symbol", size) for s, size in enumerate(sizes.tolist()))
        columns = [
            alphabet.encode(data.with_values(values[:, s])).values
            for s, alphabet in enumerate(names if len(sizes) > 1 else [symbols])
        ]
        compact = np.min_scalar_type(self.n_symbols)
        return data.with_values(np.stack(columns, axis=1, dtype=compact, casting="unsafe"))

    def _codes(self, data: Sequences, steps: slice) -> Array:
        """Return some steps as soft codes. A plain symbol is one code with all the weight."""
        values = data.values[steps]
        if values.dtype.names:
            return values
        codes, present = np.empty((*values.shape, 1), SOFT_CODE), values < self._sizes
        codes["code"][..., 0], codes["weight"][..., 0] = values * present, present
        return codes

    def evidence(self, data: Sequences, steps: slice, log: bool) -> Evidence:
        codes = self._codes(data, steps)
        if not log:
            table = self._likelihoods(codes, slice(None))
        elif self._least_product > FLOOR:
            table = self._likelihoods(codes, slice(None))
            arrays.log(table, out=table)
        else:  # The product could underflow, so add the streams' logarithms.
            streams = (slice(s, s + 1) for s in range(len(self.parameters)))
            table = np.add.reduce([arrays.log(self._likelihoods(codes, s)) for s in streams])
        return Evidence(np.arange(len(codes)), table)

    def add_counts(self, totals: Floats, data: Sequences, steps: slice, posterior: Floats) -> None:
        layout, codes = layout_for(self.n_states), self._codes(data, steps)
        add_mixtures(layout, self._table, self._first_rows, codes, posterior, totals)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return np.column_stack([draw_symbols(matrix, states, rng) for matrix in self.parameters])

    def forecast(self, states: Floats, transition: Floats, history: Array) -> object:
        return tuple(states @ matrix for matrix in self.parameters)

    def _likelihoods(self, codes: Array, streams: slice) -> Floats:
        table, codes = aligned(len(codes), padded(self.n_states)), codes[:, streams]
        layout, first_rows = layout_for(self.n_states), self._first_rows[streams]
        mix_streams(layout, self._table, first_rows, np.ascontiguousarray(codes), table)
        return table

    @cached_property
    def _sizes(self) -> Ints:
        return np.array([matrix.shape[1] for matrix in self.parameters])

    @cached_property
    def _least_product(self) -> float:
        # A mixture is no smaller than its least row, so a matrix with a zero gives no bound.
        return math.prod(min(float(matrix.min()), 1.0) for matrix in self.parameters)


class SoftCodes(Streams):
    """One stream of soft codes, whose likelihood is the weighted sum of `matrix[state, code]`.

    A sequence is `soft_codes` of shape (T, K), or plain symbols.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        self.parameters = (checks.weights("emission", matrix, ndim=2),)

    @classmethod
    def from_parameters(cls, parameters: Sequence[Floats]) -> Self:
        return cls(*parameters)

    def encode(self, data: Sequences, symbols: Alphabet) -> Sequences:
        return super().encode(data.with_values(data.values[:, None]), symbols)

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        return super().sample(states, rng)[:, 0]

    def forecast(self, states: Floats, transition: Floats, history: Array) -> Floats:
        return states @ self.parameters[0]
