"""The magnitudes between which scaled weights are kept. docs/formulas.md has the argument."""

RESCALE_BELOW = 2.0**-100  # Rescaling this seldom keeps logarithms and divisions out of most steps.
NORMALISE_EVERY = 16  # Steps. In each, a wide mantissa grows by less than 3 times the states.
FLOOR = 2.0**-900  # A weight below this may be dropped. It is well clear of the subnormal numbers.

# The share of the total that may be lost. A likelihood cannot show less than its last bit, but a
# tiny posterior can, since learning scales a rare state's counts up to sum to 1.
LIKELIHOOD_TOLERANCE = 2.0**-53
POSTERIOR_TOLERANCE = 2.0**-300

# If no transition is less likely than this, and no step's total is smaller, then every state is fed
# 2^-800 at each step, and cannot miss what it lost below the floor.
WELL_MIXED = 2.0**-400

# A guessed carry counts as right if each weight is within rounding of the true one, or else off by
# so little that the forward kernel can count it among its losses.
SEAM_TOLERANCE = 2.0**-44
SEAM_SLACK = 2.0**-700
