"""The magnitudes between which scaled weights are kept. docs/formulas.md has the argument."""

import math

from numba.extending import overload

from hmmcore.kernels.operands import Layout, LogLayout

RESCALE_BELOW = 2.0**-100  # Rescaling this seldom keeps logarithms and divisions out of most steps.
FLOOR = 2.0**-900  # A weight below this may be dropped. It is well clear of the subnormal numbers.
LEAK = 2 * FLOOR  # Added to every weight at every step, it more than makes up for what was dropped.
NEGLIGIBLE = 2.0**100  # A loss this many times smaller than every weight cannot show in a result.


def floor_of(layout: Layout) -> float:
    """Return the stored value below which a weight is dropped. Log space drops nothing."""
    return -math.inf if isinstance(layout, LogLayout) else FLOOR


@overload(floor_of, strict=False)
def _compile_floor_of(layout):  # type: ignore[no-untyped-def]
    floor = floor_of(layout.instance_class((), None))
    return lambda layout: floor
