"""The best path through a sequence, and the next best."""

import heapq
from itertools import count

import numpy as np

from hmmcore.engine.inference.chunks import Chunk, Group, for_each_group, groups_of
from hmmcore.engine.inference.passes import NO_TRELLIS, refuse
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.kernels.viterbi import backtrack, viterbi
from hmmcore.results import STATE
from hmmcore.support import arrays
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.threads import stop_if_abandoned

KEPT_POINTERS = 1 << 27  # Past this, a long sequence's pointers are found again and not kept.


def _pointer_room(problem: Problem, *shape: int) -> Ints:
    return np.empty((*shape, problem.size), np.min_scalar_type(problem.n_states - 1))


def _advance(
    problem: Problem,
    chunk: Chunk,
    start: Floats | None,
    pointers: Ints,
    trellis: Floats = NO_TRELLIS,
) -> Floats:
    """Fill in a chunk's pointers, and return delta at the last step of each of its sequences."""
    stop_if_abandoned()
    chain = problem.dynamics.chain(log=True, scalar=problem.sparse)
    if start is not None:
        chain = chain._replace(start=start)
    last = np.full((len(chunk.spans), problem.size), -np.inf)
    evidence = problem.evidence(chunk.steps, log=True)
    viterbi(chain, evidence, chunk.spans, chunk.resumed, pointers, last, trellis)
    return last


def best_paths(problem: Problem, threads: int | None) -> tuple[Ints, Floats]:
    """Return the states of each sequence's best path, packed, and the paths' log-probabilities."""
    path, log_probs = np.empty(problem.n_steps, STATE), problem.total_shifts.copy()

    def work(group: Group) -> None:
        n_chunks, length = len(group.chunks), max(map(len, group.chunks))
        n_kept = min(n_chunks, 1 + KEPT_POINTERS // (length * problem.size))
        room = _pointer_room(problem, n_kept, length)  # In one block, which is cheaper to get.
        starts: list[Floats | None] = [None]
        for i, chunk in enumerate(group.chunks):
            last = _advance(problem, chunk, starts[i], room[i % n_kept])
            starts.append(last[0])

        last = last + problem.dynamics.chain(log=True, scalar=problem.sparse).end
        states = last.argmax(axis=1)
        best = last[np.arange(len(last)), states]
        if best.min() == -np.inf:
            refuse(problem, int(group.sequences[best.argmin()]))
        log_probs[group.sequences] += best

        for i, chunk in reversed(list(enumerate(group.chunks))):
            pointers = room[i % n_kept]
            if i < n_chunks - n_kept:
                _advance(problem, chunk, starts[i], pointers)
            if problem.size <= 8:  # A step's pointers fit one word.
                pointers = pointers.view(f"<u{problem.size}").ravel()
            backtrack(pointers, chunk.spans, states, path[chunk.steps])
            states[0] = path[chunk.steps.start]

    for_each_group(work, problem, threads)
    return path, log_probs


def path_log_probs(problem: Problem, states: Ints) -> Floats:
    """Return log P(path, sequence) for a packed path through each sequence."""
    dynamics, totals = problem.dynamics, problem.total_shifts.copy()
    start, transition = arrays.log(dynamics.start), arrays.log(dynamics.transition)
    for group in groups_of(problem):
        for chunk in group.chunks:
            path, (firsts, stops) = states[chunk.steps], chunk.spans.T
            terms = transition[np.roll(path, 1), path]
            terms[firsts] = start[path[firsts]]
            evidence = problem.dense_evidence(chunk.steps, log=True)
            terms += evidence.table[evidence.rows, path]
            terms[: chunk.resumed] = 0.0
            if chunk.closes:
                terms[stops - 1] += arrays.log(dynamics.stopping)[path[stops - 1]]
            totals[group.sequences] += np.add.reduceat(terms, firsts)
    return totals


def _trellis(problem: Problem) -> tuple[Ints, Floats, Ints]:
    """Return the cells that paths reach, as t * P + state; their deltas; and all the pointers."""
    cells, deltas, pointers, start = [], [], [], None
    for chunk in (chunk for group in groups_of(problem) for chunk in group.chunks):
        delta = np.full((len(chunk), problem.size), -np.inf)
        found = _pointer_room(problem, len(chunk))
        (start,) = _advance(problem, chunk, start, found, delta)
        own = delta[chunk.resumed :].ravel()
        reached = np.flatnonzero(own > -np.inf)
        cells.append(reached + chunk.own_steps.start * problem.size)
        deltas.append(own[reached])
        pointers.append(found[chunk.resumed :])
    return np.concatenate(cells), np.concatenate(deltas), np.concatenate(pointers)


def k_best_paths(problem: Problem, k: int) -> list[tuple[Ints, float]]:
    """Return the k best paths of one possible sequence, best first, or all if there are fewer.

    Read backwards, any path is a better one that makes one more detour: it leaves that path at
    some step, before the path's own detours, and from there follows the Viterbi pointers. The
    trellis tells what each detour costs, so the paths can be taken from a heap in order.
    """
    n_steps = problem.n_steps
    if not n_steps:
        return [(np.empty(0, STATE), 0.0)]
    cells, delta, pointers = _trellis(problem)
    steps, states = np.divmod(cells, problem.size)
    firsts = np.searchsorted(steps, np.arange(n_steps))  # Where each step's cells begin.
    chain = problem.dynamics.chain(log=True, scalar=True)
    into = chain.panels[:, :, 0]  # into[j, i] is the log-probability of the move from i to j.

    order, blank, last = count(), np.empty(n_steps, STATE), firsts[-1]
    finals = delta[last:] + chain.end[states[last:]] + problem.total_shifts[0]
    heap = [(-finals[i], next(order), blank, last + i) for i in _largest(finals, k)]
    found: list[tuple[Ints, float]] = []
    while heap:
        cost, _, parent, cell = heapq.heappop(heap)
        path, step = parent.copy(), steps[cell]
        backtrack(pointers, np.array([[0, step + 1]]), states[cell : cell + 1], path)
        found.append((path, float(-cost)))
        if not (wanted := k - len(found)):
            break

        t, i = steps[: firsts[step]], states[: firsts[step]]
        ways = delta[: len(t)] + into[path[t + 1], i]
        taken = path[t] == i
        detours = np.where(taken, -np.inf, ways - ways[taken][t])
        if len(heap) >= wanted:  # Only what beats the worst that is still wanted can matter.
            heap = sorted(heap)[:wanted]
            detours[cost - detours >= heap[-1][0]] = -np.inf
        for cell in _largest(detours, wanted):
            heapq.heappush(heap, (cost - detours[cell], next(order), path, cell))
    return found


def _largest(values: Floats, k: int) -> list[int]:
    """Return the places of the k largest values that are not -inf, largest first."""
    places = np.flatnonzero(values > -np.inf)
    if len(places) > 2 * k:
        places = places[values[places] >= np.partition(values[places], -k)[-k]]
    return [int(place) for place in places[np.argsort(-values[places], kind="stable")[:k]]]
