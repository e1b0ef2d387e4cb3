"""The likelihood of a sequence, and the probability of each state at each step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hmmcore.engine.inference.chunks import Group, for_each_group, groups_of
from hmmcore.engine.inference.passes import (
    exact_passes,
    possible_passes,
    renormalise,
    smooth_chunks,
)
from hmmcore.engine.inference.problem import Problem
from hmmcore.results import STATE
from hmmcore.support.arrays import Floats, Ints


def log_likelihoods(problem: Problem, threads: int | None) -> Floats:
    """Return log P(sequence) for each sequence."""
    totals = problem.total_shifts.copy()

    def work(group: Group) -> None:
        for each in exact_passes(problem, group):
            totals[group.sequences[each.chosen]] += each.log_likelihoods

    for_each_group(work, problem, threads)
    return totals


def filtered(problem: Problem, threads: int | None) -> Floats:
    """Return P(state at t | steps up to t) for all steps."""
    out, problem = np.zeros((problem.n_steps, problem.n_states)), problem.unending()

    def work(group: Group) -> None:
        last = possible_passes(problem, group, keep=False, filtered=out)[-1]
        for sequence in group.sequences[last.chosen] if last.log else ():
            logs = out[slice(*problem.data.offsets[sequence : sequence + 2])]
            renormalise(np.exp(logs, out=logs))

    for_each_group(work, problem, threads)
    return out


def next_states(problem: Problem) -> Floats:
    """Return, for each sequence, weights in proportion to P(next state | the sequence)."""
    dynamics, problem = problem.dynamics, problem.unending()
    weights = np.tile(dynamics.start, (len(problem.data), 1))
    for group in groups_of(problem):
        for each in possible_passes(problem, group):
            chunk, _, trellis = next(each.trellises())
            last = trellis[chunk.spans[each.chosen, 1] - 1]
            last = np.exp(last) if each.log else last
            weights[group.sequences[each.chosen]] = last @ dynamics.transition
    return weights


def smoothed(problem: Problem, threads: int | None) -> Floats:
    """Return P(state at t | its whole sequence) for all steps."""
    out = (np.zeros if problem.sparse else np.empty)((problem.n_steps, problem.n_states))

    def work(group: Group) -> None:
        for _ in smooth_chunks(possible_passes(problem, group, filtered=out), out):
            pass

    for_each_group(work, problem, threads)
    return out


def likeliest_states(problem: Problem, threads: int | None) -> Ints:
    """Return the state with the largest smoothed posterior at each step."""
    out = np.empty(problem.n_steps, STATE)

    def work(group: Group) -> None:
        for chunk, posterior in smooth_chunks(possible_passes(problem, group)):
            out[chunk.own_steps] = posterior[chunk.resumed :].argmax(axis=1)

    for_each_group(work, problem, threads)
    return out


def smoothed_blocks(problem: Problem, length: int | None) -> Iterator[tuple[int, Floats]]:
    """Return the first step and the smoothed posteriors of each block, in order."""
    # The caller may change its array between blocks, and the kernels trust what was checked.
    values = problem.data.values
    compact = np.min_scalar_type(values.max(initial=0)) if values.dtype.kind in "iu" else None
    problem = replace(problem, data=problem.data.with_values(np.array(values, compact)))
    # Smoothing finishes the last block first, so smooth the problem with its time reversed.
    mirror = problem.reversed()
    return (
        (
            problem.n_steps - chunk.steps.stop,
            block[chunk.resumed :][::-1, : problem.n_states].copy(),
        )
        for group in reversed(groups_of(mirror, length))
        for chunk, block in smooth_chunks(possible_passes(mirror, group))
    )
