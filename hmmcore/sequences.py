"""Many sequences of any lengths, packed into one array."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from types import NoneType
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.errors import InputError
from hmmcore.support.arrays import Array, Ints


class Sequences(Sequence[Array]):
    """A read-only list of sequences that a model handles in one compiled call.

    Attributes:
        values: The sequences, joined along their first axis.
        offsets: Sequence i is `values[offsets[i]:offsets[i + 1]]`.
        columns: The names of the columns, if the sequences were DataFrames.

    Example:
        >>> words = Sequences(["hidden", "markov", "model"])
        >>> words.lengths.tolist()
        [6, 6, 5]
    """

    values: Array
    offsets: Ints
    columns: tuple[Hashable, ...] | None = None
    origin = 0  # In a stream, how many steps came before these: messages count from there.

    def __init__(self, sequences: Iterable[Any]) -> None:
        if isinstance(sequences, Sequences):
            self.values, self.offsets = sequences.values, sequences.offsets
            self.columns = sequences.columns
            return
        if isinstance(sequences, str | bytes | Mapping) or not isinstance(sequences, Iterable):
            raise InputError("Sequences takes a list of sequences; for one, write Sequences([x])")
        if _is_grouping(sequences):
            sequences = [group for _, group in sequences]
        if hasattr(sequences, "columns"):
            raise InputError("a DataFrame may hold its sequences as rows or as columns; list them")
        parts = list(sequences)
        if set(map(type, parts)) == {list}:  # One conversion is much quicker than many.
            self.values = _from_list(list(chain.from_iterable(parts)))
        else:
            if parts and hasattr(parts[0], "columns"):
                self.columns = tuple(parts[0].columns)
                parts = [_with_columns(x, self.columns, i) for i, x in enumerate(parts)]
            parts = [as_array(x, f"sequence {i}") for i, x in enumerate(parts)]
            self.values = _join([part for part in parts if len(part)])
        self.offsets = _offsets(list(map(len, parts)))

    @classmethod
    def packed(cls, values: ArrayLike, lengths: ArrayLike) -> Self:
        """Cut `values`, which are not copied, into consecutive sequences of the given lengths."""
        columns = tuple(values.columns) if hasattr(values, "columns") else None
        values, lengths = as_array(values, "values"), np.asarray(lengths)
        whole = lengths.dtype.kind in "iu" or not lengths.size
        if lengths.ndim != 1 or not whole or ((lengths < 0) | (lengths > len(values))).any():
            raise InputError(f"lengths must be a list of whole numbers from 0 to {len(values)}")
        if lengths.sum() != len(values):
            raise InputError(f"the lengths add up to {lengths.sum()}, not to {len(values)} values")
        return cls._of(values, _offsets(lengths), columns)

    @classmethod
    def single(cls, x: Any) -> Self:
        """Return a batch of just one sequence."""
        one = cls.__new__(cls)
        one.values = values = _from_list(x) if type(x) is list else as_array(x)
        one.offsets = _ends(len(values))
        if values.ndim == 2 and hasattr(x, "columns"):
            one.columns = tuple(x.columns)
        return one

    @classmethod
    def _of(cls, values: Array, offsets: Ints, columns: tuple[Hashable, ...] | None = None) -> Self:
        sequences = cls.__new__(cls)
        sequences.values, sequences.offsets, sequences.columns = values, offsets, columns
        return sequences

    def with_values(self, values: Array) -> Self:
        """Return sequences of these lengths that hold other values, one for each step."""
        if len(values) != len(self.values):
            raise InputError(f"expected {len(self.values)} values, not {len(values)}")
        other = object.__new__(type(self))
        other.values, other.offsets, other.origin = values, self.offsets, self.origin
        return other

    @property
    def lengths(self) -> Ints:
        """The number of steps in each sequence."""
        return np.diff(self.offsets)

    def locate(self, step: int) -> tuple[int, int]:
        """Return the sequence in which an index of `values` falls, and its position there."""
        sequence = int(np.searchsorted(self.offsets, step, side="right")) - 1
        return sequence, int(step - self.offsets[sequence])

    def place(self, step: int) -> str:
        """Return where an index of `values` falls, in words."""
        sequence, position = self.locate(step)
        return f"position {self.origin + position}" + (
            f" of sequence {sequence}" if len(self) > 1 else ""
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Array: ...
    @overload
    def __getitem__(self, index: slice | list[int] | Array) -> "Sequences": ...
    def __getitem__(self, index: int | slice | list[int] | Array) -> "Array | Sequences":
        if isinstance(index, int | np.integer):
            i = range(len(self))[index]
            return self.values[self.offsets[i] : self.offsets[i + 1]]
        lengths = self.lengths[index]
        offsets = _offsets(lengths)
        shifts = np.repeat(self.offsets[:-1][index] - offsets[:-1], lengths)
        # On soft codes, which are records, `take` is ten times as fast as indexing.
        values = self.values.take(np.arange(offsets[-1]) + shifts, axis=0)
        return self._of(values, offsets, self.columns)

    def __iter__(self) -> Iterator[Array]:
        return (self.values[first:stop] for first, stop in pairwise(self.offsets.tolist()))

    def __repr__(self) -> str:
        return f"<Sequences: {len(self)} sequences, {len(self.values)} steps>"


def as_array(x: Any, name: str = "a sequence") -> Array:
    """Return one sequence as an array, with no copy if it is one and no change to its entries."""
    if type(x) is np.ndarray and x.ndim:
        return x
    if isinstance(x, str | bytes):
        text = x if isinstance(x, str) else x.decode("latin-1")
        if "\0" in text:  # NumPy's strings cannot hold it.
            return np.fromiter(text, object)
        return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1")
    if isinstance(x, np.ma.MaskedArray) and x.ndim:
        if not np.ma.is_masked(x):
            return np.asarray(x)
        values = np.asarray(x).astype(float if x.dtype.kind in "biuf" else object)
        values[np.ma.getmaskarray(x)] = None
        return values
    if _is_grouping(x):
        raise InputError(f"{name} cannot be a groupby; wrap many sequences in Sequences")
    if hasattr(x, "__array__"):
        if (values := np.asarray(x)).ndim:
            return values
    elif isinstance(x, Iterable) and not isinstance(x, Mapping | Set):
        return _from_list(x if isinstance(x, list) else list(x))
    raise InputError(f"{name} must be a list, an array or a string, not {type(x).__name__}")


def _is_grouping(x: Any) -> bool:
    """Return whether this is a pandas `groupby` or `resample`, which yields (key, group) pairs."""
    return hasattr(type(x), "get_group")


def _with_columns(frame: Any, columns: tuple[Hashable, ...], index: int) -> Any:
    """Return a DataFrame with its columns in the given order."""
    own = tuple(getattr(frame, "columns", columns))
    if own == columns:
        return frame
    if len(own) != len(columns) or set(own) != set(columns):
        raise InputError(f"sequence {index} has the columns {list(own)}, not {list(columns)}")
    return frame[list(columns)]


def _from_list(entries: list[Any]) -> Array:
    if entries and type(entries[0]) is str:
        return np.fromiter(entries, object, len(entries))
    try:  # The usual case, in a third of NumPy's time.
        return np.frombuffer(array("q", entries), np.int64)
    except (TypeError, OverflowError):
        pass
    # A few entries are often enough to show a mixture.
    kinds = few if NoneType in (few := set(map(type, entries[:100]))) else set(map(type, entries))
    if all(issubclass(kind, float | int | np.number | np.bool_ | np.void) for kind in kinds):
        return np.array(entries)
    if (
        all(issubclass(kind, list | np.ndarray) for kind in kinds)
        and type(np.ma.masked) not in kinds
    ):
        with suppress(ValueError):  # Rows of unequal length stay as they are, to be reported.
            rows = as_array(
                np.ma.array(entries) if np.ma.MaskedArray in kinds else np.array(entries)
            )
            return np.array(entries, object) if rows.dtype.kind == "U" and list in kinds else rows
    # NumPy would turn a mixture of numbers and strings into strings, and tuples into rows.
    return np.fromiter(entries, object, len(entries))


@lru_cache(maxsize=256)
def _ends(length: int) -> Ints:
    return _offsets([length])


def _offsets(lengths: ArrayLike) -> Ints:
    offsets = np.concatenate(([0], np.add.accumulate(np.asarray(lengths, np.intp))))
    offsets.setflags(write=False)
    return offsets


def _join(parts: list[Array]) -> Array:
    if len(parts) < 2:
        return parts[0] if parts else np.empty(0, np.intp)
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        raise InputError(f"the steps of the sequences differ in shape: {sorted(shapes)}")
    kinds = {part.dtype.kind for part in parts}
    return np.concatenate(parts, dtype=None if len(kinds) == 1 or kinds <= set("biuf") else object)


def as_sequences(data: Any) -> Sequences:
    """Read training data: `Sequences`, a list of lists or arrays, or else one sequence."""
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, Sequences):
        return data
    if _is_grouping(data):
        return Sequences(data)
    if getattr(data, "ndim", 0) == 1 and data.dtype == object:
        data = data.tolist()  # A Series or an array may hold a sequence in each row.
    first = data[0] if isinstance(data, list | tuple) and data else None
    nested = isinstance(first, list | range) or getattr(first, "ndim", 0) > 0
    return Sequences(data) if nested else Sequences.single(data)
