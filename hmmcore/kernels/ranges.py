"""The magnitudes between which scaled weights are kept. docs/formulas.md has the argument."""

import math

from numba.extending import overload

from hmmcore.kernels.operands import Layout, LogLayout

RESCALE_BELOW = 2.0**-100  # Rescaling this seldom keeps logarithms and divisions out of most steps.
FLOOR = 2.0**-900  # A weight below this may be dropped. It is well clear of the subnormal numbers.
UNSEEN = 2.0**-53  # A loss this small, beside the total, is below the last bit of a result.

# If no transition is less likely than this, and no step's total is smaller, then every state is fed
# 2^-800 at each step, and cannot miss what it lost below the floor.
WELL_MIXED = 2.0**-400


def floor_of(layout: Layout) -> float:
    """Return the stored value below which a weight is dropped. Log space drops nothing."""
    return -math.inf if isinstance(layout, LogLayout) else FLOOR


@overload(floor_of, strict=False)
def _compile_floor_of(layout):  # type: ignore[no-untyped-def]
    floor = floor_of(layout.instance_class((), ()))
    return lambda layout: floor
