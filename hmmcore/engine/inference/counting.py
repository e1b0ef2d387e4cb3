"""Counts of starts, transitions, ends and emissions: all that learning needs of the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Literal

import numpy as np

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference.chunks import Chunk, Group
from hmmcore.engine.inference.decoding import best_paths
from hmmcore.engine.inference.passes import BACKWARD, HopefulPass, Pass, exact_passes, smooth_chunks
from hmmcore.engine.inference.posteriors import log_likelihoods
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.inference.sampling import group_rng, sample_chunks
from hmmcore.engine.kernels.operands import (
    FIRST,
    NO_TABLE,
    STOP,
    Form,
    Layout,
    join_panels,
    zeros,
)
from hmmcore.engine.kernels.tables import add_edges, add_moves
from hmmcore.support import arrays
from hmmcore.support.arrays import Floats, Ints

_STEPS_PER_ROW = 8  # A job gets its own table of counts only if it has this much to put in it.


@dataclass(frozen=True, eq=False)
class Counts:
    """How often each parameter was used, or is expected to have been. Counts add.

    Attributes:
        start: (N,)
        transition: (N, N)
        end: (N,) The last states of the sequences.
        emission: Arrays shaped like the model's `emission_parameters`.
        log_likelihood: Of the data under the model that expected the counts; 0 if they were seen.
    """

    start: Floats
    transition: Floats
    end: Floats
    emission: tuple[Floats, ...]
    log_likelihood: float = 0.0

    @property
    def visits(self) -> Floats:
        """(N,) The number of steps spent in each state."""
        return np.asarray(self.start + self.transition.sum(axis=0))

    def __radd__(self, zero: Literal[0]) -> "Counts":
        return self if zero == 0 else NotImplemented  # `sum` begins with 0.

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.start + other.start,
            self.transition + other.transition,
            self.end + other.end,
            tuple(a + b for a, b in zip(self.emission, other.emission, strict=True)),
            self.log_likelihood + other.log_likelihood,
        )


def expect(problem: Problem, threads: int | None) -> Counts:
    """Return the counts averaged over all paths, each weighted by its posterior probability."""

    def count(tally: _Tally, group: Group) -> None:
        if not group.whole and (hopeful := HopefulPass(problem, group, threads)).complete:
            trial = _Tally(problem, tally.scores)
            trial.add_expected(group, [hopeful])
            if hopeful.complete:
                tally.others.append(trial.counts())
                return
        tally.add_expected(group, exact_passes(problem, group, BACKWARD, threads))

    return _add_up(count, problem, threads)


def count_sampled(problem: Problem, rng: np.random.Generator, threads: int | None) -> Counts:
    """Return the counts along one path for each sequence, drawn from its posterior."""
    key = int(rng.integers(1 << 62))

    def count(tally: _Tally, group: Group) -> None:
        passes = exact_passes(problem, group, BACKWARD, threads)
        for each in passes:
            tally.scores[each.group.sequences] = each.log_likelihoods
        draws = sample_chunks(passes, 1, group_rng(key, group))
        for chunk, (_, paths) in zip(group.chunks[::-1], draws, strict=True):
            tally.add_path(group, chunk, paths[0])

    return _add_up(count, problem, threads)


def count_paths(problem: Problem, states: Ints, threads: int | None) -> Counts:
    """Return the counts along given paths, whose checked state indices are packed in `states`."""

    def count(tally: _Tally, group: Group) -> None:
        for chunk in group.chunks:
            tally.add_path(group, chunk, states[chunk.window])

    return replace(_add_up(count, problem, threads), log_likelihood=0.0)


def count_best_paths(problem: Problem, threads: int | None) -> Counts:
    """Return the counts along each sequence's best path, with the paths' log-probability."""
    states, log_probs = best_paths(problem, threads)
    return replace(count_paths(problem, states, threads), log_likelihood=problem.total(log_probs))


def log_likelihood(problem: Problem, threads: int | None) -> float:
    """Return the log-likelihood of all the sequences, which needs no backward pass."""
    return problem.total(log_likelihoods(problem, threads))


def best_log_prob(problem: Problem, threads: int | None) -> float:
    """Return the log-probability of all the sequences together with their best paths."""
    return problem.total(best_paths(problem, threads)[1])


class _Tally:
    """The running counts of one job."""

    def __init__(self, problem: Problem, scores: Floats) -> None:
        self.problem, self.scores, n_states = problem, scores, problem.dynamics.n_states
        self.emission = None if isinstance(problem.source, Likelihoods) else problem.source
        self.totals = self.emission.new_totals() if self.emission else NO_TABLE
        self.edges, self.moves = np.zeros((2, n_states)), np.zeros((n_states, n_states))
        self.others: list[Counts] = []
        self._pairs: dict[Form, Floats] = {}  # The backward kernel's sums, in each arithmetic.

    def add_expected(self, group: Group, passes: list[Pass]) -> None:
        """Count a group's steps by their posteriors, and note its log-likelihoods."""
        problem = self.problem
        for each in passes:
            if each.form not in self._pairs:
                chain = problem.dynamics.chain(each.form, problem.listed > 0)
                self._pairs[each.form] = zeros(chain.panels.shape)
        for chunk, posterior in smooth_chunks(passes, self._pairs):
            add_edges(self.edges, (group.chunks[0] if group.whole else chunk).spans, posterior)
            if self.emission:
                own = posterior[chunk.inner]
                self.emission.add_counts(self.totals, problem.data, chunk.steps, own)
        for each in passes:
            self.scores[each.group.sequences] = each.log_likelihoods

    def add_path(self, group: Group, chunk: Chunk, path: Ints) -> None:
        """Count a chunk's steps, given the states of its window."""
        problem, path, weights = self.problem, arrays.indices(path), self.problem.weights
        repeats = problem.weights_of(group.sequences)
        add_moves(self.edges, self.moves, chunk.spans, repeats, path)
        own = path[chunk.inner]
        if self.emission and weights is None:
            self.emission.add_labelled(self.totals, problem.data, chunk.steps, own)
        elif self.emission:
            order = chunk.spans[:, FIRST].argsort()
            lengths = chunk.spans[order, STOP] - chunk.spans[order, FIRST]
            posterior = np.zeros((len(own), problem.dynamics.size))
            posterior[np.arange(len(own)), own] = repeats[order].repeat(lengths)
            self.emission.add_counts(self.totals, problem.data, chunk.steps, posterior)

    def counts(self) -> Counts:
        dynamics, moves = self.problem.dynamics, self.moves
        for form, panels in self._pairs.items():
            pairs, transition = join_panels(panels, dynamics.n_states).T, dynamics.transition
            if form is not Layout:
                moves += pairs
            elif dynamics.well_mixed:
                moves += pairs * transition
            else:  # Where a transition is forbidden its pairs may have overflowed.
                moves += np.where(transition > 0, pairs, 0.0) * transition
        emission = self.emission.counts(self.totals) if self.emission else ()
        return sum(self.others, Counts(self.edges[0], moves, self.edges[1], emission))


def _add_up(
    count: Callable[[_Tally, Group], None], problem: Problem, threads: int | None
) -> Counts:
    scores = np.zeros(len(problem.data))

    def job(groups: list[Group]) -> Counts:
        tally = _Tally(problem, scores)
        for group in groups:
            count(tally, group)
        return tally.counts()

    n_rows = problem.n_states
    for array in () if isinstance(problem.source, Likelihoods) else problem.source.parameters:
        n_rows += array.size // len(array)
    total = reduce(
        add, problem.map_jobs(job, threads, problem.n_steps // (_STEPS_PER_ROW * n_rows))
    )
    log_likelihood = problem.total(problem.shifted(scores))
    return Counts(total.start, total.transition, total.end, total.emission, log_likelihood)
