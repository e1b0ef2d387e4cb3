"""Checking the carry that was guessed for a piece against the one that it should have had."""

from hmmcore.engine.kernels.operands import LOST, WEIGHTS
from hmmcore.engine.kernels.ranges import FLOOR, SEAM_SLACK, SEAM_TOLERANCE
from hmmcore.engine.kernels.steps import kernel
from hmmcore.support.arrays import Floats


@kernel
def guessed_right(true: Floats, guessed: Floats, log_prob: float, in_logs: bool) -> bool:
    """Return whether two (S, 2, P) carries agree in every state, for runs of this probability."""
    right = True
    for s in range(len(true)):
        total = 0.0
        for j in range(true.shape[2]):
            total += true[s, WEIGHTS, j]
        for j in range(true.shape[2]):
            weight, guess = true[s, WEIGHTS, j], guessed[s, WEIGHTS, j]
            if in_logs:  # They are rounded in proportion to the size that they reach.
                tolerance = SEAM_TOLERANCE / 16 * (1 - log_prob)
                right &= weight == guess or abs(weight - guess) <= tolerance
            else:
                error = abs(weight / total - guess) + FLOOR * true[s, LOST, j]
                right &= error <= SEAM_TOLERANCE * guess + SEAM_SLACK
    return right
