"""Counts of starts, transitions, ends and emissions: all that learning needs of the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from hmmcore.emissions.base import Emission
from hmmcore.engine.inference.chunks import Chunk, Group, map_jobs
from hmmcore.engine.inference.decoding import best_paths
from hmmcore.engine.inference.passes import Pass, possible_passes, smooth_chunks
from hmmcore.engine.inference.posteriors import log_likelihoods
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.inference.sampling import group_rng, sample_chunks
from hmmcore.engine.kernels.operands import aligned, join_panels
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
        passes = tally.score(group)
        pairs = [tally.pairs_for(each) for each in passes]
        for chunk, posterior in smooth_chunks(passes, pairs=pairs):
            tally.add_posterior(chunk, posterior)

    return _add_up(count, problem, threads)


def count_sampled(problem: Problem, rng: np.random.Generator, threads: int | None) -> Counts:
    """Return the counts along one path for each sequence, drawn from its posterior."""
    key = int(rng.integers(1 << 62))

    def count(tally: _Tally, group: Group) -> None:
        for chunk, paths in sample_chunks(tally.score(group), 1, group_rng(key, group)):
            tally.add_path(group, chunk, paths[0])

    return _add_up(count, problem, threads)


def count_paths(problem: Problem, states: Ints, threads: int | None) -> Counts:
    """Return the counts along given paths, whose checked state indices are packed in `states`."""

    def count(tally: _Tally, group: Group) -> None:
        for chunk in group.chunks:
            tally.add_path(group, chunk, states[chunk.steps])

    return _add_up(count, problem, threads)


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

    def __init__(self, problem: Problem) -> None:
        self.problem, n_states = problem, problem.n_states
        self.emission = problem.source if isinstance(problem.source, Emission) else None
        self.totals = self.emission.new_totals() if self.emission else np.empty(0)
        self.start, self.end = np.zeros(n_states), np.zeros(n_states)
        self.transition = np.zeros((n_states, n_states))
        self.log_likelihood = 0.0
        self._pairs: dict[bool, Floats] = {}

    def score(self, group: Group) -> list[Pass]:
        """Run a group forwards, and add its log-likelihood."""
        passes = possible_passes(self.problem, group)
        for each in passes:
            chosen = group.sequences[each.chosen]
            scores = each.log_likelihoods + self.problem.total_shifts[chosen]
            self.log_likelihood += float(scores @ self.problem.weights_of(chosen))
        return passes

    def pairs_for(self, each: Pass) -> Floats:
        """Return where the backward kernel adds up transitions, in the arithmetic of a pass."""
        if each.log not in self._pairs:
            self._pairs[each.log] = aligned(*each.chain.panels.shape)
            self._pairs[each.log].fill(-np.inf if each.log else 0.0)
        return self._pairs[each.log]

    def add_posterior(self, chunk: Chunk, posterior: Floats) -> None:
        n_states = self.problem.n_states
        if not chunk.resumed:
            self.start += posterior[chunk.spans[:, 0], :n_states].sum(axis=0)
        if chunk.closes:
            self.end += posterior[chunk.spans[:, 1] - 1, :n_states].sum(axis=0)
        if self.emission:
            own = posterior[chunk.resumed :]
            self.emission.add_counts(self.totals, self.problem.data, chunk.own_steps, own)

    def add_path(self, group: Group, chunk: Chunk, path: Ints) -> None:
        n_states, path = self.problem.n_states, arrays.indices(path)
        firsts, stops = chunk.spans.T
        each_step = np.repeat(self.problem.weights_of(group.sequences), stops - firsts)
        if self.problem.weights is not None:
            posterior = np.zeros((len(path), self.problem.size))
            posterior[np.arange(len(path)), path] = each_step
            self.add_posterior(chunk, posterior)
        else:
            self.start += np.bincount(path[firsts], minlength=n_states) * (not chunk.resumed)
            self.end += np.bincount(path[stops - 1], minlength=n_states) * chunk.closes
            if self.emission:
                own = path[chunk.resumed :]
                self.emission.add_labelled(self.totals, self.problem.data, chunk.own_steps, own)
        each_step[firsts] = 0.0  # No move leads to the first step of a sequence.
        np.add.at(self.transition.ravel(), path[:-1] * n_states + path[1:], each_step[1:])

    def counts(self) -> Counts:
        transition, weights = self.transition, self.problem.dynamics.transition
        for log, panels in self._pairs.items():
            pairs = join_panels(panels, len(weights)).T
            # Where a transition is forbidden its pairs may have overflowed, and are not wanted.
            pairs = np.where(weights > 0, pairs, 0.0)
            transition += np.exp(pairs + arrays.log(weights)) if log else pairs * weights
        emission = self.emission.counts(self.totals) if self.emission else ()
        return Counts(self.start, transition, self.end, emission, self.log_likelihood)


def _add_up(
    count: Callable[[_Tally, Group], None], problem: Problem, threads: int | None
) -> Counts:
    def job(groups: list[Group]) -> Counts:
        tally = _Tally(problem)
        for group in groups:
            count(tally, group)
        return tally.counts()

    parameters = problem.source.parameters if isinstance(problem.source, Emission) else ()
    n_rows = problem.n_states + sum(array[0].size for array in parameters)
    results = map_jobs(job, problem, threads, problem.n_steps // (_STEPS_PER_ROW * n_rows))
    return reduce(add, results, next(results, None) or job([]))
