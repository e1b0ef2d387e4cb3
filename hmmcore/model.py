"""The hidden Markov model, and the questions that it answers."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from hmmcore import markov
from hmmcore.emissions.categorical import Categorical
from hmmcore.engine.inference import decoding, posteriors, sampling, trellises
from hmmcore.engine.inference.passes import refuse
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.inference.shortcut import short_scorer
from hmmcore.errors import InputError
from hmmcore.parameters import Parameters
from hmmcore.results import Forecast, Path, Paths, Sample
from hmmcore.support import checks
from hmmcore.support.arrays import Array, Floats

Seed = int | np.random.Generator | None


class HMM(Parameters):
    """A discrete hidden Markov model with N states and V symbols. It never changes.

    Args:
        start: (N,) The probability of starting in each state.
        transition: (N, N) The probability of moving from the row's state to the column's.
        emission: (N, V) The probability of each symbol in each state; or `Streams`, `SoftCodes` or
            `Conditional`; or `None` for a model that reads only `Likelihoods`.
        end: (N,) The probability of stopping after each state. With it, each row of `transition`
            sums to 1 less its end probability.
        states: Names for the states.
        symbols: Names for the symbols. With them the model reads names only, else indices only.

    In every method, `x` is one sequence (a list, array, Series or string, in which `None`, NaN and
    masked entries are missing) or `Likelihoods`. Given `Sequences`, a method answers for each.
    `allowed` limits the states: (T, N) booleans, or for each step `None`, a state or several.
    `threads` defaults to `HMM_THREADS`, or else all cores, and changes no result.

    Example:
        >>> weather = HMM(
        ...     start=[0.6, 0.4],
        ...     transition=[[0.7, 0.3], [0.4, 0.6]],
        ...     emission=[[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
        ...     states=["rainy", "sunny"],
        ...     symbols=["walk", "shop", "clean"],
        ... )
        >>> weather.viterbi(["walk", "shop", "clean"]).labels
        ['sunny', 'rainy', 'rainy']
    """

    def log_likelihood(self, x: Any, *, allowed: Any = None, threads: int | None = None) -> Any:
        """Return log P(x): -inf for an impossible sequence, and 0 for an empty one."""
        if (
            type(x) in (list, np.ndarray, str, tuple)
            and allowed is None
            and (score := self._short_score)
        ):
            total = score(x)
            if total == total:  # NaN if it declines.
                return total
        problem = self._problem(x, allowed)
        totals = posteriors.log_likelihoods(problem, threads)
        return totals if problem.many else float(totals[0])

    def filter(self, x: Any, *, allowed: Any = None, threads: int | None = None) -> Any:
        """Return (T, N): P(state at t | x up to t). It never looks ahead, nor assumes an end."""
        problem = self._problem(x, allowed)
        return problem.answer(problem.data.with_values(posteriors.filtered(problem, threads)))

    def smooth(self, x: Any, *, allowed: Any = None, threads: int | None = None) -> Any:
        """Return (T, N): P(state at t | all of x)."""
        problem = self._problem(x, allowed)
        return problem.answer(problem.data.with_values(posteriors.smoothed(problem, threads)))

    def smooth_blocks(
        self, x: Any, block_size: int | None = None, *, allowed: Any = None
    ) -> Iterator[tuple[int, Floats]]:
        """Yield `smooth(x)` in order as (first step, block), without ever holding all of it.

        A block has at most `block_size` steps. For `Sequences`, steps are counted through them all.
        """
        size = None if block_size is None else checks.whole("block_size", block_size, 1)
        return posteriors.smoothed_blocks(self._problem(x, allowed), size)

    def viterbi(self, x: Any, *, allowed: Any = None, threads: int | None = None) -> Any:
        """Return the most probable `Path`."""
        problem = self._problem(x, allowed)
        states, log_probs = decoding.best_paths(problem, threads)
        return problem.answer(Paths(problem.data.with_values(states), log_probs, self._states))

    def best_paths(self, x: Any, k: int, *, allowed: Any = None, threads: int | None = None) -> Any:
        """Return the k most probable paths, best first; fewer if no more are possible."""
        k = checks.whole("k", k, 1)
        problem = _possible(self._problem(x, allowed), threads)
        found = (decoding.k_best_paths(problem.sequence(i), k) for i in range(len(problem.data)))
        return problem.answer([[Path(*path, self._states) for path in paths] for paths in found])

    def posterior_decode(self, x: Any, *, allowed: Any = None, threads: int | None = None) -> Any:
        """Return the `Path` of each step's most probable state.

        It gets the most steps right on average, but as a whole it may be impossible, and then its
        `log_prob` is -inf.
        """
        problem = self._problem(x, allowed)
        states = posteriors.likeliest_states(problem, threads)
        log_probs = decoding.path_log_probs(problem, states)
        return problem.answer(Paths(problem.data.with_values(states), log_probs, self._states))

    def forward(self, x: Any, *, allowed: Any = None) -> Any:
        """Return the `Trellis` of alpha[t, i] = P(x up to t, state i at t)."""
        problem = _possible(self._problem(x, allowed).unending())
        return problem.answer(trellises.forward_trellises(problem))

    def backward(self, x: Any, *, allowed: Any = None) -> Any:
        """Return the `Trellis` of beta[t, i] = P(x after t | state i at t)."""
        problem = _possible(self._problem(x, allowed))
        return problem.answer(trellises.backward_trellises(problem))

    def pair_posteriors(self, x: Any, *, allowed: Any = None) -> Any:
        """Return (T - 1, N, N): P(state i at t, state j at t + 1 | all of x)."""
        problem = _possible(self._problem(x, allowed))
        return problem.answer(trellises.pair_posteriors(problem))

    def forecast(self, x: Any, steps: int = 1, *, allowed: Any = None) -> Any:
        """Return the `Forecast` of the states and symbols in the `steps` after x."""
        problem = self._problem(x, allowed)
        encoded = problem.source is self._emission
        pairs = zip(posteriors.next_states(problem), problem.data, strict=True)
        return problem.answer(
            [self._forecast(weights, past if encoded else None, steps) for weights, past in pairs]
        )

    def sample(self, length: int, seed: Seed = 0) -> Sample:
        """Draw `length` states and symbols; with `end`, the sequence may stop sooner."""
        if self._emission is None:
            raise InputError("this model has no emission to draw symbols from")
        rng = checks.generator(seed)
        length = checks.whole("length", length, 0, checks.MAX_DRAWS if self.end is None else None)
        states = sampling.prior_path(self._dynamics, length, rng)
        symbols = self._symbols.labels(self._emission.sample(states, rng))
        return Sample(states, symbols, self._states)

    def sample_paths(
        self, x: Any, n: int, seed: Seed = 0, *, allowed: Any = None, threads: int | None = None
    ) -> Any:
        """Return (n, T) state indices: n independent draws from P(path | x)."""
        problem = self._problem(x, allowed)
        n = checks.whole("n", n, 1, checks.MAX_DRAWS // max(problem.n_steps, 1))
        paths = sampling.posterior_paths(problem, n, checks.generator(seed), threads)
        return problem.answer([part.T for part in problem.data.with_values(paths.T)])

    def stationary(self) -> Floats:
        """Return (N,): the long-run share of time in each state.

        Where that depends on the first state, it is averaged over `start`. A model with `end`
        starts again each time it stops.
        """
        return markov.stationary(self.start, self.transition, self.end)

    def expected_durations(self) -> Floats:
        """Return (N,): the mean number of steps in a stay in each state; inf if it never ends."""
        return markov.expected_durations(self.transition, self.end)

    def _forecast(self, next_step: Floats, history: Array | None, steps: int) -> Forecast:
        steps = checks.whole("steps", steps, 1, checks.MAX_PARAMETERS // self.n_states)
        states = markov.predict(next_step, self.transition, steps)
        if self._emission is None:
            return Forecast(states, None)
        history = np.empty(0, int) if history is None else history
        return Forecast(states, self._emission.forecast(states, self.transition, history))

    @cached_property
    def _short_score(self) -> Callable[[Any], float] | None:
        if type(self._emission) is not Categorical:
            return None
        return short_scorer(self._dynamics, self._emission, self._symbols)


def _possible(problem: Problem, threads: int | None = None) -> Problem:
    """Return the problem, having made sure that all its sequences are possible."""
    totals = posteriors.log_likelihoods(problem, threads)
    if len(totals) and totals.min() == -np.inf:
        refuse(problem, int(totals.argmin()))
    return problem
