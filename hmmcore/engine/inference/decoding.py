"""The best path through a sequence, and the next best."""

import heapq
import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from hmmcore.engine.inference.chunks import Chunk, Group
from hmmcore.engine.inference.passes import refuse
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.inference.relay import relay
from hmmcore.engine.kernels.operands import (
    NO_CARRY,
    NO_TABLE,
    STOP,
    AnyEvidence,
    Chain,
    LogLayout,
    new_pointers,
)
from hmmcore.engine.kernels.viterbi import backtrack, best_detours, score_paths, viterbi
from hmmcore.results import STATE
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.threads import stop_if_abandoned

TAIL = 64  # A chunk of a long sequence keeps its pointers for one step in this many: the last ones.


def best_paths(problem: Problem, threads: int | None) -> tuple[Ints, Floats]:
    """Return the states of each sequence's best path, packed, and the paths' log-probabilities."""
    path, log_probs = np.empty(problem.n_steps, STATE), np.zeros(len(problem.data.offsets) - 1)

    def work(group: Group) -> None:
        if not group.whole:
            log_probs[group.sequences] = _decode_long(problem, group, path, threads)
            return
        chunk = group.chunks[0]
        evidence, own = problem.evidence(chunk.window, LogLayout), path[chunk.window]
        total, each, pointers = _viterbi(problem, chunk, evidence, chunk.spans, NO_CARRY, own)
        if total == -math.inf:
            refuse(problem, int(group.sequences[each == -np.inf].min()))
        backtrack(pointers, chunk.spans, own)
        log_probs[group.sequences] = each

    problem.for_each_group(work, threads)
    return path, problem.shifted(log_probs)


def _viterbi(
    problem: Problem,
    chunk: Chunk,
    evidence: AnyEvidence,
    spans: Ints,
    carry: Floats,
    path: Ints,
    trellis: Floats = NO_TABLE,
) -> tuple[float, Floats, Ints]:
    """Call the kernel; return the runs' log-probability together and for each, and the pointers."""
    in_step = chunk.in_step or spans is chunk.pieces
    chain = problem.dynamics.chain(LogLayout, problem.listed > 0, in_step)
    each, pointers = np.empty(len(spans)), new_pointers(len(path), problem.dynamics.size)
    return viterbi(chain, evidence, spans, carry, each, path, pointers, trellis), each, pointers


class _Stretch(NamedTuple):
    """A decoded chunk: how to run it again, its last pointers, and the state before its path."""

    chunk: Chunk
    spans: Ints
    carry: Floats
    tail: Ints
    entry: int


def _decode_long(problem: Problem, group: Group, path: Ints, threads: int | None) -> float:
    """Fill in the path of a long sequence, and return its log-probability.

    Each chunk is first traced back from its own best state. The next chunk may enter from another,
    but the two paths nearly always meet within a few steps, so only the last pointers are kept.
    """

    def run(
        chunk: Chunk, evidence: AnyEvidence, spans: Ints, carry: Floats, last: int | None = None
    ) -> tuple[float, _Stretch]:
        own, inner, checkpoint = np.zeros(len(evidence.rows), STATE), chunk.inner, carry.copy()
        log_prob, _, pointers = _viterbi(problem, chunk, evidence, spans, carry, own)
        if last is not None:
            own[inner.stop - 1] = last
        if log_prob > -math.inf:
            backtrack(pointers, spans, own)
            path[chunk.steps] = own[inner]
        tail = pointers[inner.stop - 1 - (inner.stop - inner.start) // TAIL : inner.stop].copy()
        return log_prob, _Stretch(chunk, spans, checkpoint, tail, own.item(inner.start - 1))

    log_probs, stretches = zip(*relay(problem, group, LogLayout, run, threads), strict=True)
    if not log_probs[-1] > -math.inf:
        refuse(problem, int(group.sequences[0]))

    state = stretches[-1].entry
    for chunk, spans, carry, tail, entry in stretches[-2::-1]:
        traced = path[chunk.steps.stop - len(tail) : chunk.steps.stop]
        met, traced[-1] = traced[0], state
        backtrack(tail, np.array([[0, len(tail), 0, 0]]), traced)
        if traced[0] != met:
            stop_if_abandoned()
            entry = run(chunk, problem.evidence(chunk.window, LogLayout), spans, carry, state)[
                1
            ].entry
        state = entry
    return math.fsum(log_probs)


def path_log_probs(problem: Problem, states: Ints) -> Floats:
    """Return log P(path, sequence) for a packed path through each sequence."""
    dynamics, totals = problem.dynamics, np.zeros(len(problem.data))
    chain = dynamics.chain(LogLayout, sparse=True)
    for group in problem.groups():
        for chunk in group.chunks:
            evidence, each = (
                problem.dense_evidence(chunk.window, LogLayout),
                np.empty(len(chunk.spans)),
            )
            score_paths(chain, evidence, chunk.spans, states[chunk.window], each)
            totals[group.sequences] += each
    return problem.shifted(totals)


def trellises(problem: Problem) -> Iterator[tuple[int, Floats, Ints]]:
    """Yield the index, (T, P) deltas less the shifts, and pointers of each sequence with steps."""
    for group in problem.groups():
        carry = np.ones((len(group.sequences), 2, problem.dynamics.size))
        deltas, pointers, so_far = [], [], 0.0
        for chunk in group.chunks:
            evidence = problem.evidence(chunk.window, LogLayout)
            delta = np.full((len(evidence.rows), problem.dynamics.size), -np.inf)
            path = np.empty(len(delta), STATE)
            log_prob, _, found = _viterbi(problem, chunk, evidence, chunk.spans, carry, path, delta)
            deltas.append(np.add(delta, so_far, out=delta)[chunk.inner])
            pointers.append(found[chunk.inner])
            so_far += log_prob
        delta, found = (p[0] if len(p) == 1 else np.concatenate(p) for p in (deltas, pointers))
        offsets = problem.data.offsets - group.chunks[0].steps.start
        for i in group.sequences.tolist():
            yield i, delta[offsets[i] : offsets[i + 1]], found[offsets[i] : offsets[i + 1]]


def k_best_paths(problem: Problem, k: int) -> list[list[tuple[Ints, float]]]:
    """Return the k best paths of each possible sequence, best first, or all if there are fewer."""
    found: list[list[tuple[Ints, float]]] = [
        [(np.empty(0, STATE), 0.0)] for _ in range(len(problem.data))
    ]
    chain = problem.dynamics.chain(LogLayout, sparse=True)
    shifts = problem.shifted(np.zeros(len(found))).tolist()
    for i, delta, pointers in trellises(problem):
        found[i] = [(path, score + shifts[i]) for path, score in _ranked(chain, delta, pointers, k)]
    return found


def _ranked(chain: Chain, delta: Floats, pointers: Ints, k: int) -> Iterator[tuple[Ints, float]]:
    """Yield at most k paths through a trellis with their log-probabilities, best first.

    Read backwards, any path is a better one that makes one more detour: it leaves that path at
    some step, before the path's own detours, and from there follows the Viterbi pointers. The
    trellis tells what each detour costs, so the paths can be taken from a heap in order.
    """
    n_steps, size = delta.shape
    heap: list[tuple[float, int, Ints, int]] = []
    order, span = count(), np.zeros((1, 4), np.intp)
    # The first "detours" are from no path at all, and choose the last state.
    path: Ints
    path, cost, step = np.empty(n_steps, STATE), 0.0, n_steps
    for wanted in range(k, 0, -1):
        gains, cells = np.empty(min(wanted, delta.size)), np.empty(min(wanted, delta.size), np.intp)
        if len(heap) >= wanted:  # Only what beats the worst that is still wanted can matter.
            heap = sorted(heap)[:wanted]
        least = cost - heap[-1][0] if len(heap) >= wanted else -math.inf
        n_found = best_detours(chain, delta, path, step, least, gains, cells)
        for gain, cell in zip(gains[:n_found].tolist(), cells[:n_found].tolist(), strict=True):
            heapq.heappush(heap, (cost - gain, next(order), path, cell))
        if not heap:
            return
        cost, _, parent, cell = heapq.heappop(heap)
        path, (step, state) = parent.copy(), divmod(cell, size)
        path[step], span[0, STOP] = state, step + 1
        backtrack(pointers, span, path)
        yield path, -cost
