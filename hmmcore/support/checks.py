"""Checks of parameters and options, with messages that name the entry at fault."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.errors import InputError
from hmmcore.support.arrays import Floats

TOLERANCE = 1e-6  # How far the sum of a distribution may be from 1.
MAX_STATES = 5_000  # The transition matrix is dense: this many states take 200 MB a copy.
MAX_PARAMETERS = 100_000_000
MAX_DRAWS = 1_000_000_000


def weights(name: str, values: ArrayLike, ndim: int | None = None) -> Floats:
    """Return a read-only copy of an array of finite, non-negative numbers."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        if np.size(values) > MAX_PARAMETERS:
            raise OverflowError
        array = np.array(values, np.float64, order="K")
    except OverflowError:
        raise InputError(f"{name} is past the limit of {MAX_PARAMETERS:,} entries") from None
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, in rows of equal length") from None
    if ndim is not None and (array.ndim != ndim or not array.size):
        raise InputError(f"{name} must be {ndim}-dimensional and not empty, not {array.shape}")
    if not (array.min(initial=0) >= 0 and array.max(initial=0) < np.inf):
        place = np.argwhere(~((array >= 0) & (array < np.inf)))[0].tolist()
        raise InputError(f"{name}{place} is {array[tuple(place)]}; it must be finite and 0 or more")
    array.setflags(write=False)
    return array


def sums_to_one(name: str, sums: Floats) -> None:
    """Check the sums of a distribution, or of each row of a table of them."""
    wrong = abs(sums - 1.0) > TOLERANCE
    if wrong.any():
        place = np.argwhere(wrong)[0].tolist()
        row = f" row {', '.join(map(str, place))}" if place else ""
        raise InputError(f"{name}{row} sums to {sums[tuple(place)]:.9g}, not 1")


def shape(name: str, array: Floats, expected: tuple[int, ...]) -> None:
    """Check that an array has the shape that the number of states calls for."""
    if array.shape != expected:
        raise InputError(f"{name} has shape {array.shape}; {expected[0]} states need {expected}")


def whole(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    """Return an option that must be a whole number within bounds."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if most is not None and int(value) > most:
        raise InputError(f"{name} is {int(value):,}, which is past the limit of {most:,}")
    return int(value)


def probability(name: str, value: object) -> float:
    """Return an option that must be a probability."""
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise InputError(f"{name} must be a probability from 0 to 1, not {value!r}")
    return float(value)


def model_size(n_states: Any, n_symbols: Any) -> None:
    """Check the size of a model before anything of that size is allocated."""
    n_states = whole("the number of states", n_states, 1, MAX_STATES)
    n_symbols = whole("the number of symbols", n_symbols, 1)
    whole("the number of emission probabilities", n_states * n_symbols, 1, MAX_PARAMETERS)


def generator(seed: Any) -> np.random.Generator:
    """Return the random numbers of a seed, which may itself be a generator."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}") from None
