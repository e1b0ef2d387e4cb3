"""The whole forward and backward trellises of one sequence, and its pair posteriors.

These are for study, so they are found in log space, where no entry is too small to show.
"""

import numpy as np

from hmmcore import arrays
from hmmcore.arrays import Floats
from hmmcore.inference.chunks import CHUNK_CELLS
from hmmcore.inference.passes import log_forward
from hmmcore.inference.problem import Problem
from hmmcore.results import Trellis

_log_sum = np.logaddexp.reduce


def log_filtered(problem: Problem) -> tuple[Floats, Floats]:
    """Return the logs of the filtered posteriors, and of the scale of each step."""
    filtered, scales = np.empty((problem.n_steps, problem.n_states)), problem.shifts()
    if problem.backwards:
        scales = scales[::-1]
    for chunk, log_posteriors, log_scales in log_forward(problem):
        filtered[chunk.own_steps] = log_posteriors
        scales[chunk.own_steps] += log_scales
    return filtered, scales


def forward_trellis(problem: Problem) -> Trellis:
    """Return alpha[t, i] = P(steps up to t, state i at t)."""
    filtered, scales = log_filtered(problem)
    return Trellis(np.exp(filtered), np.exp(scales), filtered + np.cumsum(scales)[:, None])


def _log_messages(problem: Problem) -> tuple[Floats, Floats]:
    """Return log(likelihood * beta), which is alpha with time reversed, as a shape and a level."""
    shapes, scales = log_filtered(problem.reversed())
    return shapes[::-1], np.cumsum(scales)[::-1]


def backward_trellis(problem: Problem) -> Trellis:
    """Return beta[t, i] = P(steps after t | state i at t)."""
    filtered, scales = log_filtered(problem)
    messages, levels = _log_messages(problem)
    log_transition = arrays.log(problem.dynamics.transition)
    beta = np.empty_like(filtered)
    beta[-1:] = arrays.log(problem.dynamics.stopping)
    block = max(CHUNK_CELLS // log_transition.size, 1)
    for t in range(0, len(beta) - 1, block):
        ahead = messages[t + 1 : t + 1 + block, None, :]
        beta[t : t + len(ahead)] = _log_sum(log_transition + ahead, axis=2)
    with np.errstate(over="ignore"):  # A state that the past rules out may have any beta.
        scaled = np.exp(beta - _log_sum(filtered + beta, axis=1, keepdims=True))
    beta[:-1] += levels[1:, None]
    return Trellis(scaled, np.exp(scales), beta)


def pair_posteriors(problem: Problem) -> Floats:
    """Return xi[t, i, j] = P(state i at t, state j at t + 1 | the whole sequence)."""
    filtered, messages = log_filtered(problem)[0], _log_messages(problem)[0]
    pairs = filtered[:-1, :, None] + arrays.log(problem.dynamics.transition)
    pairs += messages[1:, None, :]
    pairs -= pairs.max(axis=(1, 2), keepdims=True)
    np.exp(pairs, out=pairs)
    pairs /= pairs.sum(axis=(1, 2), keepdims=True)
    return pairs
