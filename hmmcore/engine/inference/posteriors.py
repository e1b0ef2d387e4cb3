"""The likelihood of a sequence, and the probability of each state at each step."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from hmmcore.engine.inference.allowed import restrict
from hmmcore.engine.inference.chunks import Group
from hmmcore.engine.inference.passes import (
    BACKWARD,
    LIKELIHOOD,
    HopefulPass,
    Wanted,
    exact_passes,
    smooth_chunks,
)
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.kernels.forward import forward
from hmmcore.engine.kernels.operands import (
    NO_TABLE,
    NO_VECTOR,
    STOP,
    AnyEvidence,
    WideLayout,
    logs_of,
    new_trellis,
)
from hmmcore.engine.kernels.tables import largest_in_rows
from hmmcore.results import STATE
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.threads import thread_count, thread_map

_FIRST_STEP, _LATER_STEP = np.array([[[0, 1, 0, 1]], [[0, 1, 1, 1]]])


def log_likelihoods(problem: Problem, threads: int | None, wanted: Wanted = LIKELIHOOD) -> Floats:
    """Return log P(sequence) for each sequence."""
    totals = np.zeros(len(problem.data.offsets) - 1)

    def work(group: Group) -> None:
        for each in exact_passes(problem, group, wanted, threads):
            totals[each.group.sequences] = each.log_likelihoods

    problem.for_each_group(work, threads)
    return problem.shifted(totals)


def filtered(problem: Problem, threads: int | None) -> Floats:
    """Return P(state at t | steps up to t) for all steps."""
    out = (np.zeros if problem.listed else np.empty)((problem.n_steps, problem.n_states))
    log_likelihoods(problem.unending(), threads, Wanted(filtered=out))
    return out


def surprises(problem: Problem, threads: int | None) -> Floats:
    """Return -log P(step t | steps before t) for all steps."""
    problem, scales = problem.unending(), np.empty(problem.n_steps)
    wanted, out, offsets = Wanted(scales=scales), -problem.shifts(), problem.data.offsets

    def work(group: Group) -> None:
        passes = exact_passes(problem, group, wanted, threads)
        for each in passes:
            parts = [chunk.steps for chunk in group.chunks]
            if len(passes) > 1:
                parts = [slice(*offsets[i : i + 2]) for i in each.group.sequences]
            for steps in parts:
                out[steps] -= logs_of(scales[steps], each.form)

    problem.for_each_group(work, threads)
    return np.add(out, 0.0, out=out)  # No surprise is 0, and not -0.


def next_states(problem: Problem) -> Floats:
    """Return, for each sequence, weights in proportion to P(next state | the sequence)."""
    dynamics, problem = problem.dynamics, problem.unending()
    weights = np.tile(dynamics.start, (len(problem.data), 1))
    for group in problem.groups():
        for each in exact_passes(problem, group, Wanted(), None):
            chunk = each.group.chunks[-1]
            evidence = each.evidence(chunk)
            filtered = np.zeros((len(evidence.rows), problem.n_states))
            each.repeat(chunk, evidence, NO_TABLE, filtered)
            weights[each.group.sequences] = filtered[chunk.spans[:, STOP] - 1] @ dynamics.transition
    return weights


def one_more_step(problem: Problem, carry: Floats, *, first: bool) -> tuple[Floats, float]:
    """Advance a `carry` by the problem's last step; return its posterior and the log of its scale.

    A stream cannot be run again, so this is in wide arithmetic from the start.
    """
    dynamics, last = problem.dynamics, slice(problem.n_steps - 1, problem.n_steps)
    evidence: AnyEvidence
    evidence = dense = problem.dense_evidence(last, WideLayout)
    if problem.allowed is not None:
        evidence = restrict(dense, problem.allowed[last], WideLayout, sparse=False)
    spans, score, out = (
        _FIRST_STEP if first else _LATER_STEP,
        np.empty(1),
        np.empty((1, dynamics.n_states)),
    )
    forward(
        dynamics.chain(WideLayout), evidence, spans, carry, 0.0, score, NO_TABLE, out, NO_VECTOR
    )
    return out[0], problem.shifted(score).item()


def smoothed(problem: Problem, threads: int | None) -> Floats:
    """Return P(state at t | its whole sequence) for all steps."""
    n_steps, n_states = problem.n_steps, problem.dynamics.n_states
    out = np.zeros((n_steps, n_states)) if problem.listed else new_trellis(n_steps, n_states)
    # With no padding, the result has room for the trellis from which it is made.
    in_place = Wanted(keep=True, trellis=out) if n_states == problem.dynamics.size else BACKWARD

    def work(group: Group) -> None:
        if not group.whole and (hopeful := HopefulPass(problem, group, threads)).complete:
            for _ in hopeful.backward(out):
                pass
            if hopeful.complete:
                return
        wanted = in_place if len(group.chunks) == 1 else BACKWARD
        for each in exact_passes(problem, group, wanted, threads):
            for _ in each.backward(out):
                pass

    problem.for_each_group(work, threads)
    return out


def likeliest_states(problem: Problem, threads: int | None) -> Ints:
    """Return the state with the largest smoothed posterior at each step."""
    out = np.empty(problem.n_steps, STATE)

    def work(group: Group) -> None:
        for chunk, posterior in smooth_chunks(exact_passes(problem, group, BACKWARD, threads)):
            largest_in_rows(posterior[chunk.inner], out[chunk.steps])

    problem.for_each_group(work, threads)
    return out


def smoothed_blocks(
    problem: Problem, longest: int | None, threads: int | None
) -> Iterator[tuple[int, Floats]]:
    """Return the first step and the smoothed posteriors of each block, in order."""
    # The caller may change its array between blocks, and the kernels trust what was checked.
    values = problem.data.values
    compact = np.min_scalar_type(values.max(initial=0)) if values.dtype.kind in "iu" else None
    problem = replace(problem, data=problem.data.with_values(np.array(values, compact)))
    # Smoothing finishes the last block first, so smooth the problem with its time reversed.
    mirror = problem.reversed()

    def blocks(group: Group) -> Iterator[tuple[int, Floats]]:
        for chunk, posterior in smooth_chunks(exact_passes(mirror, group, BACKWARD, threads)):
            block = posterior[chunk.inner, : problem.n_states][::-1]
            size = longest or len(block)
            for first in range(0, len(block), size):
                yield problem.n_steps - chunk.steps.stop + first, block[first : first + size].copy()

    def ahead(group: Group) -> Iterable[tuple[int, Floats]]:
        """A worker finishes a small group. A long sequence is left until its blocks are wanted."""
        return list(blocks(group)) if group.whole else blocks(group)

    thread_count(threads)
    return chain.from_iterable(thread_map(ahead, mirror.groups()[::-1], threads))
