"""The columns of a table of observations: how to find each stream's, and what it holds."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hmmcore.emissions.shapes import Shape
from hmmcore.errors import InputError
from hmmcore.names import Alphabet, is_missing
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Array

Labels = int | Iterable[Hashable]  # How many states or symbols there are, or their names.
Column = Alphabet | Shape  # What turns a stream's values into indices.
Declared = Labels | Column | None  # What a caller says of one stream.
Declarations = Declared | Iterable[Declared] | Mapping[Any, Declared]  # Of all, or of each.


def is_soft(values: Array) -> bool:
    """Return whether observations are soft codes, which are records, and not plain values."""
    return bool(values.dtype.names)


def declared_alphabet(noun: str, declared: Labels | Alphabet) -> Alphabet:
    """Return the alphabet that a size or a list of names declares."""
    if isinstance(declared, Alphabet):
        return declared
    if not isinstance(declared, Iterable):
        return Alphabet(noun, checks.whole(f"the number of {noun}s", declared, 1))
    names = declared if hasattr(declared, "__len__") else tuple(declared)
    return Alphabet.checked(noun, len(names), names)  # type: ignore[arg-type]


def declared_column(title: str, declared: Labels | Column) -> Column:
    """Return the column that a size, a list of names or a shape declares."""
    if isinstance(declared, type):
        raise InputError(f"for {title}, write {declared.__name__}() with its parentheses")
    if isinstance(declared, Shape):
        return declared
    return declared_alphabet(f"{title} symbol", declared)


def for_each_stream(symbols: Declarations, n_streams: int) -> list[Declared]:
    """Return a declaration for each stream, given one for each, or one for all."""
    if not isinstance(symbols, Iterable):
        return [symbols] * n_streams
    declared: list[Any] = list(symbols.values() if isinstance(symbols, Mapping) else symbols)
    if len(declared) != n_streams:
        raise InputError(f"symbols has {len(declared)} entries for {n_streams} stream(s)")
    return declared


def declares_streams(symbols: object) -> bool:
    """Return whether `symbols` can only be an entry for each stream, and not a list of names."""
    if isinstance(symbols, list | tuple):
        return any(isinstance(each, Shape | list | None) for each in symbols)
    return isinstance(symbols, Mapping)


def stream_titles(names: Sequence[Hashable] | None, n_streams: int) -> list[str]:
    """Return what to call each stream in a message."""
    return [f"stream {name!r}" for name in names or range(n_streams)]


def as_table(data: Sequences, names: Sequence[Hashable] | None, n_streams: int) -> Sequences:
    """Return observations with a column for each stream, picked by name if both have names."""
    values = data.values
    if names and data.columns and tuple(names) != data.columns:
        for name in names:
            if (count := data.columns.count(name)) != 1:
                found = f"{count or 'no'} columns named {name!r}"
                raise InputError(f"the data have {found}; they have {list(data.columns)!r:.200}")
        return data.with_values(values[:, [data.columns.index(name) for name in names]])
    if values.ndim == 1 and values.dtype == object:  # Steps given as tuples, or as None.
        rows = [_cells(step, names, n_streams) for step in values]
        return data.with_values(np.array(rows, object))
    if values.ndim == 1 and n_streams == 1:
        return data.with_values(values[:, None])
    return data


def _cells(step: object, names: Sequence[Hashable] | None, n_streams: int) -> list[object]:
    """Return the value of each stream at a step that was given as one object."""
    if names and hasattr(step, "keys") and hasattr(step, "get"):  # A dictionary, or a pandas row.
        if absent := [name for name in names if name not in step.keys()]:  # noqa: SIM118
            raise InputError(f"a step has no entry named {absent[0]!r}")
        return [step.get(name) for name in names]
    if isinstance(step, Iterable) and not isinstance(step, str):
        return list(step)
    return [None] * n_streams if is_missing(step) else [step]
