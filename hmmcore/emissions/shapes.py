"""Rows of a stated shape: a normal distribution over fine bins, or a Poisson one over counts.

The model stays discrete, and a step is still a look-up in a table. But the symbols are ordered,
and a state's whole row follows from one or two numbers.
"""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.errors import InputError, InputWarning
from hmmcore.names import is_missing
from hmmcore.sequences import Sequences, as_array
from hmmcore.support import checks
from hmmcore.support.arrays import Array, Floats, Ints

LEAST_LOG = -690.0  # No entry of a row falls below exp of this, so no value is impossible.
FEWEST_BINS, MOST_BINS = 32, 16_384  # Across the range of the data.
BULK = 8  # Data with no outliers span at most this many interquartile ranges.
LARGEST_COUNT = 100_000


class Shape(ABC):
    """A family of rows, and the way in which numbers become its symbols.

    Attributes:
        size: The number of symbols; 0 until `covering` has seen some values.
        n_parameters: How many numbers make a row.
        open_ends: The symbols that stand for all values beyond the others.
    """

    size: int
    n_parameters: ClassVar[int]
    open_ends: ClassVar[tuple[int, ...]]
    rows: Callable[..., Floats]  # From the parameters that `summary` names.

    @abstractmethod
    def covering(self, values: ArrayLike, name: str = "the data") -> Self:
        """Return this shape with symbols that suit the values, unless it has symbols already."""

    @abstractmethod
    def fit(self, counts: Floats) -> Floats:
        """Return the (N, V) rows under which (N, V) counts of the symbols are likeliest."""

    @abstractmethod
    def summary(self, rows: Floats) -> dict[str, Floats]:
        """Return the parameters of (N, V) rows, each of shape (N,), by name."""

    def describes(self, rows: Floats) -> bool:
        """Return whether (N, V) rows have this shape."""
        with np.errstate(all="ignore"):
            parameters = self.summary(rows)
        if not np.isfinite(list(parameters.values())).all():
            return False
        return np.allclose(self.rows(**parameters), rows, rtol=0, atol=checks.TOLERANCE)

    @abstractmethod
    def labels(self, indices: Ints) -> Array:
        """Return the number that each symbol stands for."""

    @abstractmethod
    def _positions(self, numbers: Floats, data: Sequences, name: str) -> Floats:
        """Return where the numbers lie on the scale of the symbols."""

    def indices(self, data: Sequences, name: str) -> Ints:
        """Return the symbol of each value, and `size` for a missing one."""
        positions = self._positions(_numbers(data, name), data, name).clip(0, self.size - 1)
        positions[np.isnan(positions)] = self.size
        return positions.astype(np.min_scalar_type(self.size))

    @cached_property
    def _symbols(self) -> Floats:
        if not self.size:
            raise InputError(f"{self} has no symbols yet: call covering(values) first")
        return np.arange(self.size, dtype=float)


@dataclass(frozen=True)
class Normal(Shape):
    """Measurements, which each state draws from a normal distribution over equal bins.

    The bins reach well beyond the data, and the outermost two are open-ended. No standard
    deviation is less than a bin, so a state cannot collapse onto one value.

    Args:
        bins: How many bins the bulk of the data get. Rounded data get fewer, outliers add more.
        low: The centre of the first bin. `covering` sets this and the next two.
        width: The width of a bin.
        size: The number of bins in all.

    Example:
        >>> shape = Normal().covering(range(40, 101))
        >>> rows = shape.rows(mean=[55, 80], sd=[6, 5])
        >>> shape.width, shape.summary(rows)["sd"].round(6).tolist()
        (1.0, [6.0, 5.0])
    """

    bins: int = 512
    low: float = 0.0
    width: float = 1.0
    size: int = 0
    n_parameters = 2
    open_ends = (0, -1)

    def __post_init__(self) -> None:
        checks.whole("bins", self.bins, FEWEST_BINS, MOST_BINS)
        checks.whole("size", self.size, 5 if self.size else 0)  # `summary` needs three inner bins.
        if not (math.isfinite(self.low) and 0 < self.width < math.inf):
            raise InputError(f"bins cannot start at {self.low} and be {self.width} wide")

    def covering(self, values: ArrayLike, name: str = "the data") -> Self:
        if self.size:
            return self
        seen = _distinct(values, name)
        least = float(seen[0])
        span = float(seen[-1] - least) or abs(least) or 1.0  # Even a constant needs a scale.
        quartile_range = float(seen[3 * len(seen) // 4] - seen[len(seen) // 4]) or span
        bulk = min(span, BULK * quartile_range)
        width = max(bulk / self.bins, span / MOST_BINS)
        # If the values are rounded, a whole number of bins lies between them, so each is a centre.
        rounding = float(np.diff(seen).min(initial=span))
        if rounding > width:
            width = rounding / math.ceil(FEWEST_BINS * rounding / span)
        if width > quartile_range:
            warnings.warn(
                f"the values of {name} run from {least:g} to {seen[-1]:g}, so most of them share "
                "a few bins; remove the outliers, or take logarithms",
                InputWarning,
                stacklevel=2,
            )
        inside = round(span / width) + 1
        margin = min(inside, self.bins) // 2
        return replace(self, low=least - margin * width, width=width, size=inside + 2 * margin)

    def rows(self, mean: ArrayLike, sd: ArrayLike) -> Floats:
        """Return (N, V) rows with these N means and standard deviations."""
        centres, spreads = np.atleast_1d(mean), checks.weights("sd", sd)
        if len({centres.size, spreads.size} - {1}) > 1:
            raise InputError(f"there are {centres.size} means, but {spreads.size} values of sd")
        centres, spreads = np.broadcast_arrays(centres, spreads)
        return self._rows((centres - self.low) / self.width, spreads / self.width)

    def fit(self, counts: Floats) -> Floats:
        totals = counts.sum(axis=1)
        mean = np.einsum("iv,v", counts, self._symbols) / totals
        squares = np.einsum("iv,v,v", counts, self._symbols, self._symbols) / totals
        return self._rows(mean, np.sqrt(np.maximum(squares - mean**2, 0.0)))

    def summary(self, rows: Floats) -> dict[str, Floats]:
        # The logarithm of a row is a parabola, so three bins give it, whatever the tails hold.
        peak = rows[:, 2:-2].argmax(axis=1) + 2  # Its neighbours must not be the open ends.
        left, top, right = (np.log(rows[np.arange(len(rows)), peak + i]) for i in (-1, 0, 1))
        variance = 1 / (2 * top - left - right)
        mean = peak + variance * (right - left) / 2
        return {"mean": self.low + self.width * mean, "sd": self.width * np.sqrt(variance)}

    def labels(self, indices: Ints) -> Floats:
        return np.asarray(self.low + self.width * indices, float)

    def _positions(self, numbers: Floats, data: Sequences, name: str) -> Floats:
        return np.asarray(np.rint((numbers - self.low) / self.width))

    def _rows(self, mean: Floats, sd: Floats) -> Floats:
        """Return rows for parameters that are counted in bins.

        A bin gets the density at its centre. Over bins no wider than `sd` that sums to 1, and so
        the mean and the variance of the counts are the exact M-step.
        """
        sd = np.maximum(sd, 1.0)
        logs = -0.5 * np.square((self._symbols - mean[:, None]) / sd[:, None])
        rows = np.exp(np.maximum(logs, LEAST_LOG)) / (math.sqrt(2 * math.pi) * sd[:, None])
        # An outermost bin holds its whole tail.
        for outermost, gaps in ((0, mean - 0.5), (-1, self.size - 1.5 - mean)):
            tails = [math.erfc(z) / 2 for z in (gaps / sd / math.sqrt(2)).tolist()]
            rows[:, outermost] = np.maximum(tails, rows[:, outermost])
        return np.asarray(rows / rows.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Poisson(Shape):
    """Counts, which each state draws from a Poisson distribution. A count is its own symbol.

    Args:
        size: The number of symbols. The last stands for all larger counts too. `covering` sets it
            to well above the largest count seen.

    Example:
        >>> Poisson().covering([0, 3, 1]).rows(rate=[1.0])[0, :3].round(3).tolist()
        [0.368, 0.368, 0.184]
    """

    size: int = 0
    n_parameters = 1
    open_ends = (-1,)

    def __post_init__(self) -> None:
        checks.whole("size", self.size, 20 if self.size else 0)  # See `_largest_rate`.

    def covering(self, values: ArrayLike, name: str = "the data") -> Self:
        if self.size:
            return self
        if (largest := _distinct(values, name)[-1]) > LARGEST_COUNT:
            raise InputError(
                f"a count of {largest:,.0f} in {name} is past the limit of {LARGEST_COUNT:,}; "
                "treat such numbers as measurements"
            )
        return replace(self, size=2 * max(int(largest), 0) + 30)

    def rows(self, rate: ArrayLike) -> Floats:
        """Return (N, V) rows with these N mean counts."""
        rates = np.maximum(checks.weights("rate", rate), math.exp(LEAST_LOG)).reshape(-1, 1)
        logs = self._symbols * np.log(rates) - rates - self._log_factorials
        if rates.max() > self._largest_rate * (1 + checks.TOLERANCE):
            raise InputError(f"a rate of {rates.max():g} needs more than {self.size} symbols")
        rows = np.exp(np.maximum(logs, LEAST_LOG))
        return np.asarray(rows / rows.sum(axis=1, keepdims=True))

    def fit(self, counts: Floats) -> Floats:
        return self.rows(np.minimum(self.summary(counts)["rate"], self._largest_rate))

    def summary(self, rows: Floats) -> dict[str, Floats]:
        return {"rate": np.einsum("iv,v", rows, self._symbols) / rows.sum(axis=1)}

    def labels(self, indices: Ints) -> Ints:
        return indices

    def _positions(self, numbers: Floats, data: Sequences, name: str) -> Floats:
        if (wrong := (numbers < 0) | (numbers > np.floor(numbers))).any():
            step = int(wrong.argmax())
            raise InputError(f"{numbers[step]:g} at {data.place(step)} of {name} is not a count")
        return numbers

    @property
    def _largest_rate(self) -> float:
        """The rate that lies 7 standard deviations and 10 counts below the last symbol."""
        return ((math.sqrt(4 * self.size + 9) - 7) / 2) ** 2

    @cached_property
    def _log_factorials(self) -> Floats:
        return np.array([math.lgamma(count + 1) for count in range(self.size)])


def _numbers(data: Sequences, name: str) -> Floats:
    """Return flat values as floats, with NaN for a missing one."""
    if data.values.dtype.kind in "cmMV":
        raise InputError(f"{name} must be real numbers, not {data.values.dtype}")
    try:
        numbers = data.values.astype(float, copy=False)
    except (TypeError, ValueError):
        numbers = np.empty(len(data.values))
        for step, value in enumerate(data.values):
            try:
                numbers[step] = math.nan if is_missing(value) else float(str(value))
            except ValueError:
                place = f"{data.place(step)} of {name}"
                raise InputError(f"{str(value)!r:.60} at {place} is not a number") from None
    if (wild := np.abs(numbers) > 1e300).any():
        step = int(wild.argmax())
        raise InputError(f"{numbers[step]} at {data.place(step)} of {name} is too large")
    return numbers


def _distinct(values: ArrayLike, name: str) -> Floats:
    numbers = _numbers(Sequences.single(as_array(values).ravel()), name)
    if not len(seen := np.unique(numbers[~np.isnan(numbers)])):
        raise InputError(f"there are no numbers in {name}")
    return seen
