"""Discriminative training: emissions that separate the parts, and not only describe each.

Counting treats the streams as independent, though they repeat one another, and fits each word
without regard to the rest. Here a frame's probability is shared among all the states, and each code
is moved from the states that claim it wrongly to those of the part that was said. This is maximum
mutual information, frame by frame.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.special import softmax

from applications.speech.parts import Parts, code_counts, with_weights
from hmmcore.support import Array, Ints

N_ROUNDS, N_FRAMES, N_BATCHES = 10, 80_000, 20  # Each round draws frames afresh.
FREE_STREAMS = 3.0  # All the streams together are worth this many independent ones.
STEP = 0.7  # The power of each round's correction.
DAMPING = 0.5  # Added to both counts, so that a rare code changes little.


def discriminated(parts: Parts, codes: Array, states: Ints, steps: Ints, rng: Generator) -> Parts:
    """Return the parts with emissions under which frames are more often given to the right part.

    Args:
        parts: Trained by counting.
        codes: The soft codes of many frames.
        states: The state of each, as `first_states` numbers them.
        steps: The frames to learn from.
        rng: Draws from those.
    """
    sizes = code_counts(parts)
    owner = np.repeat(np.arange(len(parts)), [part.n_states for part in parts.values()])
    prior = np.log(np.bincount(states[steps], minlength=len(owner)) + 1, dtype=np.float32)
    for _ in range(N_ROUNDS):
        rows = np.vstack([np.hstack(part.emission_parameters) for part in parts.values()])
        table = np.ascontiguousarray(rows.T, np.float32)
        earned, claimed = np.full((2, *table.shape), DAMPING, np.float32)
        for batch in np.array_split(rng.choice(steps, min(len(steps), N_FRAMES)), N_BATCHES):
            streams = _as_matrices(codes[batch], sizes)
            scores = sum(np.log(stream @ table) for stream in streams)
            scores = FREE_STREAMS / len(sizes) * scores + prior
            in_right_part = np.where(owner == owner[states[batch], None], scores, -np.inf)
            by_code = sum(streams[1:], streams[0]).T
            claimed += by_code @ softmax(scores, axis=1)
            earned += by_code @ softmax(in_right_part, axis=1)
        parts = with_weights(parts, sizes, rows * (earned / claimed).T ** STEP)
    return parts


def _as_matrices(codes: Array, sizes: Sequence[int]) -> list[csr_array]:
    """Return each stream as weights of shape (frames, all the codes of all the streams)."""
    starts, shape = np.arange(len(codes) + 1) * codes.shape[2], (len(codes), sum(sizes))
    return [
        csr_array((stream["weight"].ravel(), stream["code"].ravel() + first, starts), shape, "f4")
        for stream, first in zip(codes.swapaxes(0, 1), accumulate(sizes, initial=0), strict=False)
    ]
