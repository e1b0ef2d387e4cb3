"""Names for the kinds of array that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

INDEX = np.dtype(np.intp)


def log(probabilities: Floats, out: Floats | None = None) -> Floats:
    """Return natural logarithms, with a quiet -inf for zero: a forbidden path stays forbidden."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities, out=out)


def indices(values: Ints) -> Ints:
    """Return integers in the one form that the kernels are compiled for, copied only if need be."""
    ready = values.dtype is INDEX and values.flags.carray
    return values if ready else np.array(values, INDEX, order="C")
