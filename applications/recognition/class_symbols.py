"""The classifier's input: symbols of any kind, brought to the one form that its models take."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hmmcore import InputError, Sequences, soft_codes
from hmmcore.support import Array, Flags, Ints


@dataclass(frozen=True, eq=False)
class Symbols:
    """The symbols seen in training: for each stream, what its emission columns stand for."""

    streams: tuple[Array, ...]

    @classmethod
    def found_in(cls, data: Sequences) -> Self:
        """Collect the symbols of what `observations` returned."""
        values = data.values
        if values.dtype.names:
            n_streams = values.shape[1]
            tops = [values["code"][:, s].max() for s in range(n_streams)]
            return cls(tuple(np.arange(top + 1) for top in tops))
        streams = tuple(np.unique(_present(column)[1]) for column in values.T)
        if not all(map(len, streams)):
            raise InputError("there is nothing to learn from: every symbol of a stream is missing")
        return cls(streams)

    @property
    def sizes(self) -> list[int]:
        """The number of symbols in each stream."""
        return [len(symbols) for symbols in self.streams]

    def encode(self, data: Sequences) -> Sequences:
        """Return (T, S, K) soft codes. A symbol that no class has seen is treated as missing."""
        values = data.values
        if values.shape[1] != len(self.streams):
            raise InputError(
                f"the classifier was fitted on {len(self.streams)} stream(s) of symbols, "
                f"but these sequences have {values.shape[1]}"
            )
        if values.dtype.names:
            if all(values["code"][:, s].max() < size for s, size in enumerate(self.sizes)):
                return data
            seen = values["code"] < np.array(self.sizes)[:, None]
            return data.with_values(soft_codes(values["code"] * seen, values["weight"] * seen))

        codes, seen = np.zeros(values.shape, np.intp), np.zeros(values.shape, bool)
        for s, known in enumerate(self.streams):
            present, symbols = _present(values[:, s])
            if len(symbols) and (symbols.dtype.kind == "U") != (known.dtype.kind == "U"):
                raise InputError(
                    f"the symbols in training were like {known[0].item()!r}; these are not"
                )
            found = np.minimum(known.searchsorted(symbols), len(known) - 1)
            codes[present, s], seen[present, s] = found, known[found] == symbols
        return data.with_values(soft_codes(codes[..., None], seen[..., None]))


def observations(sequences: Any) -> Sequences:
    """Pack sequences of symbols as (T, S) values, or of soft codes as (T, S, K)."""
    data = Sequences(sequences)
    if not len(data):
        raise InputError("there are no sequences")
    if not data.lengths.all():
        raise InputError(f"sequence {data.lengths.argmin()} is empty")
    values, n_axes = data.values, 3 if data.values.dtype.names else 2
    if values.ndim == n_axes - 1:
        values = values[:, None]
    if values.ndim != n_axes or not values.size:
        raise InputError("each sequence must have the shape (steps,) or (steps, streams)")
    return data.with_values(values)


def histograms(codes: Array, rows: Ints, n_rows: int, sizes: list[int]) -> list[Array]:
    """Return, for each stream, the weight that each symbol has in each row of steps."""
    return [
        np.bincount(
            (rows[:, None] * size + codes["code"][:, s]).ravel(),
            codes["weight"][:, s].ravel(),
            n_rows * size,
        ).reshape(n_rows, size)
        for s, size in enumerate(sizes)
    ]


def _present(column: Array) -> tuple[Flags, Array]:
    """Return which steps have a symbol, and those symbols, as whole numbers or as text."""
    present = np.asarray(column == column)  # False for NaN.
    if column.dtype == object:
        present &= np.array([symbol is not None for symbol in column])
        symbols = np.array(column[present].tolist())
    else:
        symbols = column[present]
    if symbols.dtype.kind == "f" and (symbols != symbols.round()).any():
        raise InputError(
            "these are measurements, not symbols: put a Codebook before the classifier"
        )
    if symbols.dtype.kind not in "biufU" or symbols.ndim != 1:
        raise InputError("symbols must be whole numbers or strings")
    return present, symbols
