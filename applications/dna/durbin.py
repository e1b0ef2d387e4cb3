"""The eight-state model of Durbin, Eddy, Krogh and Mitchison's "Biological Sequence Analysis"."""

import numpy as np

from applications.dna.symbols import BASES
from hmmcore import HMM

# The book's two Markov chains: the probability of each next base (column) after a base (row).
INSIDE = (
    (0.180, 0.274, 0.426, 0.120),
    (0.171, 0.368, 0.274, 0.188),
    (0.161, 0.339, 0.375, 0.125),
    (0.079, 0.355, 0.384, 0.182),
)
OUTSIDE = (
    (0.300, 0.205, 0.285, 0.210),
    (0.322, 0.298, 0.078, 0.302),
    (0.248, 0.246, 0.298, 0.208),
    (0.177, 0.239, 0.292, 0.292),
)
# The book leaves the switching open. A human island has about 1,000 bases, one in every 100,000.
ISLAND_LENGTH = 1_000
BACKGROUND_LENGTH = 100_000

ISLAND_STATES = tuple(f"{base}+" for base in BASES)
BACKGROUND_STATES = tuple(f"{base}-" for base in BASES)


def durbin_hmm() -> HMM:
    """Return the model whose states are the bases in an island (A+ to T+) and out (A- to T-)."""
    chains = np.array([INSIDE, OUTSIDE])
    inside, outside = chains / chains.sum(axis=2, keepdims=True)  # They are rounded to 3 places.
    leave, enter = 1 / ISLAND_LENGTH, 1 / BACKGROUND_LENGTH
    transition = np.block(
        [[(1 - leave) * inside, leave * outside], [enter * inside, (1 - enter) * outside]]
    )
    start = np.repeat([enter, leave], len(BASES))
    emission = np.vstack([np.eye(len(BASES))] * 2)  # Each state emits its own base.
    return HMM(start / start.sum(), transition, emission, states=ISLAND_STATES + BACKGROUND_STATES)
