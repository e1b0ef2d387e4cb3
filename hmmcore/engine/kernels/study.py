"""The last steps in making whole trellises for study. NumPy is slow on such narrow rows."""

import math

from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.jit import compiled

# Below this logarithm a factor cannot overflow, nor raise what underflows to a size that matters.
_MODEST = 300.0


@compiled
def add_running_totals(offsets: Ints, scales: Floats, table: Floats) -> None:
    """Add to each row of `table` the sum of its sequence's `scales` as far as that row."""
    for s in range(len(offsets) - 1):
        total = 0.0
        for t in range(offsets[s], offsets[s + 1]):
            total += scales[t]
            for j in range(table.shape[1]):
                table[t, j] += total


@compiled
def multiply_pairs(
    steps: Ints, left: Floats, matrix: Floats, right: Floats, plain_right: Floats, out: Floats
) -> None:
    """Set out[k, i, j] = exp(left[t, i]) * matrix[i, j] * exp(right[t + 1, j]), at t = steps[k].

    `plain_right` is exp(right), which is at most 1.
    """
    for k in range(len(steps)):
        t = steps[k]
        for i in range(len(matrix)):
            if left[t, i] < _MODEST:
                factor = math.exp(left[t, i])
                for j in range(len(matrix)):
                    out[k, i, j] = factor * matrix[i, j] * plain_right[t + 1, j]
            else:
                for j in range(len(matrix)):
                    out[k, i, j] = math.exp(left[t, i] + math.log(matrix[i, j]) + right[t + 1, j])
