"""The whole forward and backward trellises of each sequence, and its pair posteriors.

These are for study, so they are kept as logarithms, of which no entry is too small to show. Wide
arithmetic is slow, so it is used only where plain weights come too near to underflow.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hmmcore.engine.inference import decoding
from hmmcore.engine.inference.passes import Pass, Wanted, wide_pass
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


class _Filtered(NamedTuple):
    """The filtered posteriors, their logarithms, and the logarithm of the scale of each step."""

    plain: Floats
    logs: Floats
    scales: Floats


def forward_trellises(problem: Problem) -> list[Trellis]:
    """Return alpha[t, i] = P(steps up to t, state i at t)."""
    scaled, alpha, scales = _filtered(problem)
    add_running_totals(problem.data.offsets, scales, alpha)
    return list(map(Trellis, *_split(problem, scaled, np.exp(scales), alpha)))


def backward_trellises(problem: Problem) -> list[Trellis]:
    """Return beta[t, i] = P(steps after t | state i at t)."""
    filtered, messages = _filtered(problem), _messages(problem)
    beta, totals = _log_beta(problem, filtered, messages)
    scaled = np.subtract(beta, totals, out=filtered.logs)
    with np.errstate(over="ignore"):  # A state that the past rules out may have any beta.
        np.exp(scaled, out=scaled)

    later = np.roll(messages.scales, -1)
    later[_last_steps(problem)] = 0.0
    add_running_totals(problem.n_steps - problem.data.offsets[::-1], later[::-1], beta[::-1])
    return list(map(Trellis, *_split(problem, scaled, np.exp(filtered.scales), beta)))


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
    filtered, messages = _filtered(problem), _messages(problem)
    left = np.subtract(filtered.logs, _log_beta(problem, filtered, messages)[1], out=filtered.logs)
    transition = np.ascontiguousarray(problem.dynamics.transition)
    steps = np.delete(np.arange(problem.n_steps), _last_steps(problem))
    pairs = np.empty((len(steps), *transition.shape))
    multiply_pairs(steps, left, transition, messages.logs, messages.plain, pairs)
    return list(Sequences.packed(pairs, np.maximum(problem.data.lengths - 1, 0)))


def _filtered(problem: Problem) -> _Filtered:
    plain, scales = np.zeros((problem.n_steps, problem.n_states)), np.empty(problem.n_steps)
    logs, wide = np.empty_like(plain), np.empty((problem.n_steps, problem.dynamics.size))
    wanted = Wanted(filtered=plain, scales=scales)
    for group in problem.groups():
        steps = slice(group.chunks[0].steps.start, group.chunks[-1].steps.stop)
        each = Pass(problem, group, Layout, wanted, None)
        if each.complete and plain[steps].min() >= EXACT_FROM:
            np.log(plain[steps], out=logs[steps])
        else:
            wide[steps] = -np.inf
            each = wide_pass(problem, group, wanted._replace(trellis=wide), None)
            logs[steps] = logs_of(wide[steps, : problem.n_states], WideLayout)
        scales[steps] = logs_of(scales[steps], each.form)
    return _Filtered(plain, logs, scales + problem.shifts()[:: -1 if problem.backwards else 1])


def _messages(problem: Problem) -> _Filtered:
    """Return likelihood * beta, which is alpha with time reversed, as shapes and scales."""
    return _Filtered(*(table[::-1] for table in _filtered(problem.reversed())))


def _log_beta(problem: Problem, filtered: _Filtered, messages: _Filtered) -> tuple[Floats, Floats]:
    """Return the logs of beta's shape at each step, and of its product with the filtered row."""
    back, last, n_states = problem.dynamics.transition.T, _last_steps(problem), problem.n_states
    beta, log_back = np.empty_like(filtered.plain), arrays.log(back)
    beta[:-1] = (messages.plain[:0:-1] @ back)[::-1]  # In the order of memory, for BLAS.
    beta[last] = problem.dynamics.stopping
    totals = np.einsum("ti,ti->t", filtered.plain, beta)[:, None]
    _to_logs(beta[:-1], n_states, lambda t: messages.logs[t + 1, :, None] + log_back)
    beta[last] = arrays.log(problem.dynamics.stopping)
    _to_logs(totals, n_states, lambda t: (filtered.logs[t] + beta[t])[..., None])
    return beta, totals


def _to_logs(sums: Floats, n_terms: int, log_terms: Callable[[Ints], Floats]) -> None:
    """Turn sums into logarithms. Rows that come near to underflow are added up again, in logs."""
    doubtful = np.unique(np.flatnonzero(sums < FLOOR) // sums.shape[1])
    arrays.log(sums, out=sums)
    length = max(CHUNK_CELLS // (n_terms * sums.shape[1]), 1)
    for first in range(0, len(doubtful), length):
        rows = doubtful[first : first + length]
        sums[rows] = np.logaddexp.reduce(log_terms(rows), axis=1)


def _last_steps(problem: Problem) -> Ints:
    return problem.data.offsets[1:][problem.data.lengths > 0] - 1


def _split(problem: Problem, *packed: Floats) -> list[Sequences]:
    return [problem.data.with_values(values) for values in packed]
