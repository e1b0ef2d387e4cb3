"""Turning the names of symbols and states into indices, and back."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from hmmcore.errors import InputError
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Array, Ints
from hmmcore.support.repeats import BLOCK, distinct, without_repeats

_FEW = 200  # So few names are quicker to look up one by one.
_UNKNOWN = -1
_UNSIGNED = {np.dtype(f"{kind}{n}"): np.dtype(f"u{n}") for kind in "iu" for n in (1, 2, 4, 8)}


def is_missing(value: Any) -> bool:
    """Return whether a value is `None`, masked, NaN or one of pandas' missing values."""
    try:
        return value is None or value is np.ma.masked or bool(value != value)
    except TypeError:  # pandas.NA refuses to be true or false.
        return True


def all_below(values: Array, size: int) -> bool:
    """Return whether an array holds indices, all from 0 to `size` - 1, and is not empty."""
    if values.dtype not in _UNSIGNED or not values.size:
        return False
    # Read as unsigned, a negative number is a large one, so one pass checks both ends.
    unsigned = values.view(_UNSIGNED[values.dtype])
    if len(values) <= _FEW:  # `argmax` starts much sooner than `max`.
        return bool(0 <= values.item(unsigned.argmax()) < size)
    return int(unsigned.max()) < min(size, np.iinfo(values.dtype).max + 1)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class Alphabet:
    """The symbols, or the states, of a model. The index `size` stands for a missing value."""

    noun: str
    size: int
    names: tuple[Hashable, ...] | None = None

    @classmethod
    def checked(cls, noun: str, size: int, names: Iterable[Hashable] | None) -> "Alphabet":
        """Return an alphabet of `size` entries, having checked its names."""
        if names is None:
            return cls(noun, size)
        if isinstance(names, set | frozenset | Mapping) or not isinstance(names, Iterable):
            raise InputError(f"{noun}s must be a list of names, in order")
        names = tuple(map(_plain, names))
        if len(names) != size:
            raise InputError(f"there are {len(names)} {noun} names for {size} {noun}s")
        for name in names:
            if not isinstance(name, str | int | float | tuple) or is_missing(name):
                raise InputError(f"{name!r} cannot name a {noun}: use strings or numbers")
        if len(set(names)) != size:
            raise InputError(f"the {noun} name {Counter(names).most_common(1)[0][0]!r} is repeated")
        return cls(noun, size, names)

    @classmethod
    def found_in(cls, noun: str, data: Sequences) -> "Alphabet":
        """Return the alphabet of some data: indices if they are such, or else sorted names."""
        _require_flat(noun, data)
        try:
            found = distinct(data.values)
        except TypeError as error:
            raise InputError(f"{noun}s must be strings or numbers: {error}") from None
        present = [value for value in found if not is_missing(value)]
        if not present:
            raise InputError(f"the data hold no {noun}s")
        if all(isinstance(value, Real) for value in present):
            return cls(noun, _index_range(noun, present))
        return cls.checked(noun, len(present), sorted(present, key=str))

    def labels(self, indices: Ints) -> Array:
        """Return the name of each index, or the indices themselves if there are no names."""
        return indices if self.names is None else self._name_array[indices]

    def encode(self, data: Sequences) -> Sequences:
        """Return `data` as indices, which are not copied if they are that already."""
        values = data.values
        if self.names is None and values.ndim == 1 and all_below(values, self.size):
            return data
        if not len(values):
            return data.with_values(np.empty(0, np.intp))
        _require_flat(self.noun, data)
        if self.names is not None and len(values) <= _FEW:
            try:
                return data.with_values(
                    np.array([*map(self._positions_and_none.__getitem__, values.tolist())])
                )
            except (KeyError, TypeError):
                pass  # Something is missing or wrong.
        indices = np.empty(len(values), np.min_scalar_type(self.size))
        for first in range(0, len(values), BLOCK):
            block = self._indices(values[first : first + BLOCK])
            if block.min() == _UNKNOWN:
                step = first + int(block.argmin())
                raise InputError(self._complaint(_plain(values[step]), data.place(step)))
            indices[first : first + BLOCK] = block
        return data.with_values(indices)

    def index(self, value: Any, place: str) -> int:
        """Return the index of one value, which must not be missing."""
        if not 0 <= (index := self._index(value)) < self.size:
            raise InputError(self._complaint(_plain(value), place))
        return index

    def check_order(self, name: str, labels: Any) -> None:
        """Refuse a pandas axis that has our names in another order, as it is read by position."""
        labels = tuple(labels) if hasattr(labels, "nlevels") else ()
        if self.names and labels != self.names and set(labels) == set(self.names):
            raise InputError(f"{name} lists the {self.noun}s in another order than the model does")

    def _indices(self, values: Array) -> Ints:
        if self.names is None and values.dtype.kind in "biuf":
            valid = (values >= 0) & (values < self.size) & (values == np.floor(values))
            fallback = np.where(np.isnan(values), self.size, _UNKNOWN)
            return np.where(valid, values, fallback).astype(np.intp)
        kept, places = without_repeats(values)
        entries = kept.tolist()
        try:  # Quicker, unless something is NaN or wrong.
            found = np.fromiter(map(self._positions_and_none.__getitem__, entries), np.intp)
        except (KeyError, TypeError):
            found = np.fromiter(map(self._index, entries), np.intp)
        return found.take(places)

    def _index(self, value: Any) -> int:
        try:
            return self.positions[value]
        except (KeyError, TypeError):
            single = not isinstance(value, list | tuple) and np.ndim(value) == 0
            return self.size if single and is_missing(value) else _UNKNOWN

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        """The index of each name."""
        return {name: i for i, name in enumerate(self.names or range(self.size))}

    @cached_property
    def _positions_and_none(self) -> dict[Hashable, int]:
        return self.positions | {None: self.size}

    @cached_property
    def _name_array(self) -> Array:
        return np.fromiter(self.names or (), object, self.size)

    def _complaint(self, value: Any, place: str) -> str:
        found = f"{value!r:.60} at {place}"
        if isinstance(value, list | np.ndarray):
            return f"{found} is a list, not a {self.noun}; wrap many sequences in Sequences"
        if self.names is not None:
            known = ", ".join(map(repr, self.names[:8])) + (", ..." if self.size > 8 else "")
            return f"unknown {self.noun} {found}; the model's {self.noun}s are {known}"
        if isinstance(value, Real):
            return f"{self.noun} {found} is not a whole number from 0 to {self.size - 1}"
        return f"{self.noun} {found} is not an index, and the model has no {self.noun} names"


MAX_INDEX = 10_000_000  # Far above any vocabulary: larger numbers are identifiers, not indices.


def _index_range(noun: str, numbers: list[Any]) -> int:
    advice = "for measurements pass symbols=Normal() or put them into bins, or " * (
        noun == "symbol"
    )
    for number in (min(numbers), max(numbers), *(n for n in numbers if n % 1)):
        if not 0 <= number < MAX_INDEX or number % 1:
            raise InputError(
                f"{number!r} is not a {noun} index (a whole number from 0 to {MAX_INDEX:,}); "
                f"{advice}list the values as {noun}s=[...]"
            )
    return int(max(numbers)) + 1


def _require_flat(noun: str, data: Sequences) -> None:
    if data.values.ndim != 1:
        raise InputError(
            f"a sequence of {noun}s must be flat, but this has shape {data.values.shape}; "
            "flatten a column with ravel(), or wrap many sequences in Sequences"
        )
