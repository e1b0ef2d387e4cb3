"""The best path through a sequence, and the next best."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, pairwise

import numpy as np

from hmmcore.engine.inference.chunks import Chunk, Group
from hmmcore.engine.inference.passes import refuse
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.inference.relay import relay
from hmmcore.engine.kernels.backtrack import backtrack, best_detours
from hmmcore.engine.kernels.operands import (
    MOST_RUNS,
    NO_CARRY,
    NO_TABLE,
    STOP,
    AnyEvidence,
    Chain,
    LogLayout,
    PointerLayout,
    new_trail,
)
from hmmcore.engine.kernels.viterbi import score_paths, viterbi
from hmmcore.results import STATE
from hmmcore.support.arrays import Array, Floats, Ints
from hmmcore.support.threads import stop_if_abandoned

TAIL = 64  # A chunk of a long sequence keeps its trail for one step in this many: the last ones.
LEAST_TO_CUT = 256  # Steps. Fewer are traced back before Python could cut them.


def best_paths(problem: Problem, threads: int | None) -> tuple[Ints, Floats]:
    """Return the states of each sequence's best path, packed, and the paths' log-probabilities."""
    path, log_probs = np.zeros(problem.n_steps, STATE), np.zeros(len(problem.data.offsets) - 1)

    def work(group: Group) -> None:
        if not group.whole:
            log_probs[group.sequences] = _decode_long(problem, group, path, threads)
            return
        chunk = group.chunks[0]
        evidence, own = problem.evidence(chunk.window, LogLayout), path[chunk.window]
        total, each, trail = _viterbi(problem, chunk, evidence, chunk.spans, NO_CARRY, own)
        if total == -math.inf:
            refuse(problem, int(group.sequences[each == -np.inf].min()))
        _backtrack(problem, trail, chunk.spans, own)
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
) -> tuple[float, Floats, Array]:
    """Call the kernel; return the runs' log-probability together and for each, and the trail."""
    form = LogLayout if trellis is NO_TABLE else PointerLayout
    chain = problem.dynamics.chain(form, problem.listed > 0, chunk.in_step or spans is chunk.pieces)
    each, trail = np.empty(len(spans)), new_trail(chain.layout, len(path), problem.dynamics.size)
    return viterbi(chain, evidence, spans, carry, each, path, trail, trellis), each, trail


def _backtrack(problem: Problem, trail: Array, spans: Ints, path: Ints) -> None:
    """Call the kernel. A lone run goes faster in pieces, each from whatever state `path` holds.

    Listed evidence leaves no pointer for most states, so its runs stay whole.
    """
    dynamics, into = problem.dynamics, NO_TABLE
    if trail.dtype.kind == "f":
        into = dynamics.chain(LogLayout, sparse=True).panels
    if len(path) >= LEAST_TO_CUT and len(spans) == 1 and not problem.listed:
        spans = _cut(*spans[0].tolist())
    backtrack(trail, into, dynamics.n_states, spans, path)


@lru_cache(maxsize=256)
def _cut(first: int, stop: int, resumes: int, continues: int) -> Ints:
    cuts = pairwise(sorted({first + (stop - first) * k // MOST_RUNS for k in range(MOST_RUNS + 1)}))
    return np.array([(a, b, resumes or a > first, continues or b < stop) for a, b in cuts])


@dataclass
class _Stretch:
    """A decoded chunk, and how to run it again.

    Attributes:
        entry: The state at the step before it, on the path that it holds.
        exit: The state in which that path ends, once it has been joined to the next chunk's.
    """

    chunk: Chunk
    spans: Ints
    carry: Floats
    entry: int
    exit: int | None = None


def _decode_long(problem: Problem, group: Group, path: Ints, threads: int | None) -> float:
    """Fill in the path of a long sequence, and return its log-probability.

    Each chunk is first traced back from its own best state. The next chunk may enter from another,
    but the two paths nearly always meet within the tail of the trail. Where they do not, the chunk
    is run again at the end. So no trail outlives the next chunk.
    """

    def run(
        chunk: Chunk, evidence: AnyEvidence, spans: Ints, carry: Floats, last: int | None = None
    ) -> tuple[float, tuple[_Stretch, Array]]:
        own, inner, checkpoint = np.zeros(len(evidence.rows), STATE), chunk.inner, carry.copy()
        log_prob, _, trail = _viterbi(problem, chunk, evidence, spans, carry, own)
        if last is not None:
            own[inner.stop - 1] = last
        if log_prob > -math.inf:
            _backtrack(problem, trail, spans, own)
            path[chunk.steps] = own[inner]
        tail = trail[inner.stop - 1 - (inner.stop - inner.start) // TAIL : inner.stop].copy()
        return log_prob, (_Stretch(chunk, spans, checkpoint, own.item(inner.start - 1)), tail)

    stretches: list[_Stretch] = []
    log_probs, tail = [], NO_TABLE
    for log_prob, (stretch, next_tail) in relay(problem, group, LogLayout, run, threads):
        if not log_prob > -math.inf:
            refuse(problem, int(group.sequences[0]))
        if stretches:
            traced = path[: stretch.chunk.steps.start][-len(tail) :]
            met, traced[-1] = traced[0], stretch.entry
            _backtrack(problem, tail, np.array([[0, len(tail), 0, 0]]), traced)
            stretches[-1].exit = stretch.entry if traced[0] == met else None
        stretches.append(stretch)
        log_probs.append(log_prob)
        tail = next_tail

    for after, stretch in pairwise(reversed(stretches)):
        if stretch.exit != after.entry:
            stop_if_abandoned()
            evidence = problem.evidence(stretch.chunk.window, LogLayout)
            _, (again, _) = run(stretch.chunk, evidence, stretch.spans, stretch.carry, after.entry)
            stretch.entry = again.entry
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
            total, each, found = _viterbi(problem, chunk, evidence, chunk.spans, carry, path, delta)
            if not total > -math.inf:
                refuse(problem, int(group.sequences[~(each > -np.inf)].min()))
            deltas.append(np.add(delta, so_far, out=delta)[chunk.inner])
            pointers.append(found[chunk.inner])
            so_far += total
        delta, found = (p[0] if len(p) == 1 else np.concatenate(p) for p in (deltas, pointers))
        offsets = problem.data.offsets - group.chunks[0].steps.start
        for i in group.sequences.tolist():
            yield i, delta[offsets[i] : offsets[i + 1]], found[offsets[i] : offsets[i + 1]]


def k_best_paths(problem: Problem, k: int) -> list[list[tuple[Ints, float]]]:
    """Return the k best paths of each sequence, best first, or all if there are fewer."""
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
        backtrack(pointers, NO_TABLE, size, span, path)
        yield path, -cost
