"""Making and applying a mask of the states that each step allows."""

from numpy import uintp

from hmmcore.support.arrays import Flags, Floats, Ints
from hmmcore.support.jit import compiled


@compiled
def allow_labels(labels: Ints, mask: Flags) -> None:
    """Allow only each step's own state, or every state if its label is missing."""
    for t in range(len(mask)):
        for j in range(mask.shape[1]):
            mask[t, j] = (labels[t] == j) | (labels[t] == mask.shape[1])


@compiled
def copy_allowed(table: Floats, rows: Ints, mask: Flags, zero: float, out: Floats) -> None:
    """Fill `out` with each step's row of `table`, but with `zero` where `mask` forbids."""
    for t in range(len(rows)):
        for j in range(mask.shape[1]):
            likelihood = table[uintp(rows[t]), j]
            out[t, j] = likelihood if mask[t, j] else zero
        for j in range(mask.shape[1], out.shape[1]):
            out[t, j] = zero
