"""The whole forward and backward trellises of each sequence, and its pair posteriors.

These are for study, so they are kept as logarithms, of which no entry is too small to show. Wide
arithmetic is slow, so it is used only where plain weights come too near to underflow.
"""

import numpy as np

from hmmcore.engine.inference import decoding
from hmmcore.engine.inference.passes import Pass, Wanted
from hmmcore.engine.inference.problem import CHUNK_CELLS, Problem
from hmmcore.engine.kernels.operands import Layout, WideLayout, logs_of
from hmmcore.engine.kernels.ranges import FLOOR, LIKELIHOOD_TOLERANCE, POSTERIOR_TOLERANCE
from hmmcore.engine.kernels.study import add_running_totals, multiply_pairs
from hmmcore.results import STATE, Trellis, ViterbiTrellis
from hmmcore.sequences import Sequences
from hmmcore.support import arrays
from hmmcore.support.arrays import Floats, Ints

# What scaling may lose cannot reach the last bit of a posterior that is at least this.
EXACT_FROM = POSTERIOR_TOLERANCE / LIKELIHOOD_TOLERANCE


def log_filtered(problem: Problem) -> tuple[Floats, Floats]:
    """Return the logs of the filtered posteriors, and of the scale of each step."""
    n_states, trellis = problem.n_states, np.zeros((problem.n_steps, problem.dynamics.size))
    filtered, scales = np.empty((problem.n_steps, n_states)), np.empty(problem.n_steps)
    wanted = Wanted(trellis=trellis, scales=scales)
    for group in problem.groups():
        steps = slice(group.chunks[0].steps.start, group.chunks[-1].steps.stop)
        each = Pass(problem, group, Layout, wanted, None)
        if not (each.complete and trellis[steps, :n_states].min() >= EXACT_FROM):
            trellis[steps] = -np.inf
            each = Pass(problem, group, WideLayout, wanted, None)
        filtered[steps] = logs_of(trellis[steps, :n_states], each.form)
        scales[steps] = logs_of(scales[steps], each.form)
    return filtered, scales + problem.shifts()[:: -1 if problem.backwards else 1]


def forward_trellises(problem: Problem) -> list[Trellis]:
    """Return alpha[t, i] = P(steps up to t, state i at t)."""
    alpha, scales = log_filtered(problem)
    scaled = np.exp(alpha)
    add_running_totals(problem.data.offsets, scales, alpha)
    return list(map(Trellis, *_split(problem, scaled, np.exp(scales), alpha)))


def backward_trellises(problem: Problem) -> list[Trellis]:
    """Return beta[t, i] = P(steps after t | state i at t)."""
    filtered, scales = log_filtered(problem)
    messages, message_scales = _log_messages(problem)
    beta, totals = _log_beta(problem, filtered, messages)
    with np.errstate(over="ignore"):  # A state that the past rules out may have any beta.
        scaled = np.exp(np.subtract(beta, totals[:, None], out=filtered), out=filtered)

    later = np.roll(message_scales, -1)
    later[_last_steps(problem)] = 0.0
    add_running_totals(problem.n_steps - problem.data.offsets[::-1], later[::-1], beta[::-1])
    return list(map(Trellis, *_split(problem, scaled, np.exp(scales), beta)))


def viterbi_trellises(problem: Problem) -> list[ViterbiTrellis]:
    """Return delta[t, j] = P(the best path to state j at t, steps up to t), and the pointers."""
    n_states, shifts = problem.n_states, problem.data.with_values(problem.shifts())
    found = [ViterbiTrellis(np.empty((0, n_states)), np.empty((0, n_states), STATE))] * len(shifts)
    for i, delta, pointers in decoding.trellises(problem):
        delta = delta[:, :n_states] + shifts[i].cumsum()[:, None]
        previous = np.where(delta > -np.inf, pointers[:, :n_states].astype(STATE), -1)
        previous[0] = -1
        found[i] = ViterbiTrellis(delta, previous)
    return found


def pair_posteriors(problem: Problem) -> list[Floats]:
    """Return xi[t, i, j] = P(state i at t, state j at t + 1 | the whole sequence)."""
    filtered, messages = log_filtered(problem)[0], _log_messages(problem)[0]
    filtered -= _log_beta(problem, filtered, messages)[1][:, None]
    transition = np.ascontiguousarray(problem.dynamics.transition)
    steps = np.delete(np.arange(problem.n_steps), _last_steps(problem))
    pairs = np.empty((len(steps), *transition.shape))
    multiply_pairs(steps, filtered, transition, messages, np.exp(messages), pairs)
    return list(Sequences.packed(pairs, np.maximum(problem.data.lengths - 1, 0)))


def _log_beta(problem: Problem, filtered: Floats, messages: Floats) -> tuple[Floats, Floats]:
    """Return the logs of beta's shape at each step, and of its product with the filtered row."""
    beta = np.empty_like(filtered)
    beta[:-1] = _log_product(messages[1:], problem.dynamics.transition.T)
    beta[_last_steps(problem)] = arrays.log(problem.dynamics.stopping)
    return beta, _log_product(filtered + beta, np.ones((problem.n_states, 1)))[:, 0]


def _log_messages(problem: Problem) -> tuple[Floats, Floats]:
    """Return log(likelihood * beta), which is alpha with time reversed, as shapes and scales."""
    shapes, scales = log_filtered(problem.reversed())
    return shapes[::-1], scales[::-1]


def _log_product(logs: Floats, matrix: Floats) -> Floats:
    """Return log(exp(logs) @ matrix), for factors of at most 1, however small the result."""
    product = np.exp(logs) @ matrix
    doubtful = np.unique(np.flatnonzero(product < FLOOR) // matrix.shape[1])
    arrays.log(product, out=product)
    log_matrix, length = arrays.log(matrix), max(CHUNK_CELLS // matrix.size, 1)
    for first in range(0, len(doubtful), length):
        rows = doubtful[first : first + length]
        product[rows] = np.logaddexp.reduce(logs[rows, :, None] + log_matrix, axis=1)
    return product


def _last_steps(problem: Problem) -> Ints:
    return problem.data.offsets[1:][problem.data.lengths > 0] - 1


def _split(problem: Problem, *packed: Floats) -> list[Sequences]:
    return [problem.data.with_values(values) for values in packed]
