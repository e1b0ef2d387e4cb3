"""The hidden Markov model, and the questions that it answers."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Protocol, Self, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from hmmcore import markov, storage
from hmmcore.emissions import kinds
from hmmcore.emissions.base import Emission
from hmmcore.emissions.categorical import Categorical
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference import decoding, posteriors, sampling, trellises
from hmmcore.engine.inference.allowed import read_allowed
from hmmcore.engine.inference.problem import Dynamics, Problem
from hmmcore.errors import InputError
from hmmcore.names import Alphabet
from hmmcore.results import Forecast, Path, Paths, Sample, Samples, Trellis, ViterbiTrellis
from hmmcore.sequences import Sequences
from hmmcore.support import checks, display
from hmmcore.support.arrays import Array, Floats, Ints
from hmmcore.support.files import FilePath
from hmmcore.support.threads import thread_count

Names = Iterable[Hashable] | None


class _ArrayLike(Protocol):
    def __array__(self) -> Array: ...


Observations = Iterable[Any] | _ArrayLike | Likelihoods[Any]
# As type variables, they let an untyped value, such as a Series without stubs, count as `One`.
One = TypeVar("One", bound=Iterable[Hashable] | list[Any] | _ArrayLike | Likelihoods[None])
Many = TypeVar("Many", bound=Sequences | Likelihoods[Sequences])
Allowed = Iterable[Any] | None
Threads = int | None
Seed = int | np.random.Generator | None


class HMM:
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

    def __init__(
        self,
        start: ArrayLike,
        transition: ArrayLike,
        emission: ArrayLike | Emission | None = None,
        end: ArrayLike | None = None,
        states: Names | Alphabet = None,
        symbols: Names | Alphabet = None,
    ) -> None:
        given = {"start": start, "transition": transition, "emission": emission, "end": end}
        start = checks.weights("start", start, ndim=1)
        n_states = checks.whole("the number of states", len(start), 1, checks.MAX_STATES)
        transition = checks.weights("transition", transition, ndim=2)
        checks.shape("transition", transition, (n_states, n_states))
        checks.sums_to_one("start", start.sum())
        if end is None:
            checks.sums_to_one("transition", transition.sum(axis=1))
        else:
            end = checks.weights("end", end, ndim=1)
            checks.shape("end", end, (n_states,))
            checks.sums_to_one("with its end probability, transition", transition.sum(axis=1) + end)

        if emission is not None:
            emission = emission if isinstance(emission, Emission) else Categorical(emission)
            emission.check(n_states, named=getattr(symbols, "names", symbols) is not None)

        self._dynamics = Dynamics(start, transition, end)
        self._emission = emission
        self._states = _alphabet("state", n_states, states)
        self._symbols = _alphabet("symbol", emission.n_symbols if emission else 0, symbols)
        for name, table in given.items():
            columns = self._symbols if name == "emission" else self._states
            self._states.check_order(name, getattr(table, "index", None))
            columns.check_order(name, getattr(table, "columns", None))

    @property
    def start(self) -> Floats:
        """(N,) The probability of starting in each state."""
        return self._dynamics.start

    @property
    def transition(self) -> Floats:
        """(N, N) The probability of moving from the row's state to the column's."""
        return self._dynamics.transition

    @property
    def emission(self) -> Floats | Any:
        """The (N, V) probability of each symbol in each state, or the emission object.

        A type checker takes it for the matrix; `emission_model` is always the object.
        """
        plain = type(self._emission) is Categorical
        return self.emission_parameters[0] if plain else self._emission

    @property
    def emission_parameters(self) -> tuple[Floats, ...]:
        """The arrays of any kind of emission, each with a state on its first axis."""
        return self._emission.parameters if self._emission else ()

    @property
    def emission_model(self) -> Emission | None:
        """The emission as an object, even if it was given as a plain matrix."""
        return self._emission

    @property
    def end(self) -> Floats | None:
        """(N,) The probability of stopping after each state, or `None`."""
        return self._dynamics.end

    @property
    def states(self) -> tuple[Hashable, ...] | None:
        """The names of the states, or `None`."""
        return self._states.names

    @property
    def symbols(self) -> tuple[Hashable, ...] | None:
        """The names of the symbols, or `None`."""
        return self._symbols.names

    @property
    def state_alphabet(self) -> Alphabet:
        """What turns the names of states into indices, and back."""
        return self._states

    @property
    def symbol_alphabet(self) -> Alphabet:
        """What turns the names of symbols into indices, and back."""
        return self._symbols

    @property
    def n_states(self) -> int:
        """The number of hidden states."""
        return self._states.size

    @property
    def n_symbols(self) -> int:
        """The size of the alphabet; for several streams, of the largest."""
        return self._symbols.size

    def problem(self, x: Observations, allowed: Allowed = None) -> Problem:
        """Check and encode observations: the one gate on the way to the engine."""
        source: Emission | Likelihoods[Any]
        if isinstance(x, Likelihoods):
            if x.n_states != self._dynamics.n_states:
                raise InputError(f"likelihoods for {x.n_states} states, not {self.n_states}")
            source, data, many = x, x.rows, x.many
        elif self._emission is None:
            raise InputError("this model has no emission, so it reads only Likelihoods")
        else:
            # An array is ruled out first, since the test for an abstract class is slow.
            batch = x if type(x) is not np.ndarray and isinstance(x, Sequences) else None
            source, many = self._emission, batch is not None
            data = source.encode(Sequences.single(x) if batch is None else batch, self._symbols)
        mask = None if allowed is None else read_allowed(allowed, data, self._states, many)
        return Problem(self._dynamics, source, data, many, mask)

    @overload
    def log_likelihood(
        self, x: One, *, allowed: Allowed = None, threads: Threads = None
    ) -> float: ...
    @overload
    def log_likelihood(
        self, x: Many, *, allowed: Allowed = None, threads: Threads = None
    ) -> Floats: ...
    def log_likelihood(
        self, x: Observations, *, allowed: Allowed = None, threads: Threads = None
    ) -> float | Floats:
        """Return log P(x): -inf for an impossible sequence, and 0 for an empty one."""
        problem = self.problem(x, allowed)
        totals = posteriors.log_likelihoods(problem, threads)
        return totals if problem.many else totals.item()

    @overload
    def surprise(self, x: One, *, allowed: Allowed = None, threads: Threads = None) -> Floats: ...
    @overload
    def surprise(
        self, x: Many, *, allowed: Allowed = None, threads: Threads = None
    ) -> Sequences: ...
    def surprise(
        self, x: Observations, *, allowed: Allowed = None, threads: Threads = None
    ) -> Floats | Sequences:
        """Return (T,): -log P(observation t | those before it). A large value is an anomaly."""
        problem = self.problem(x, allowed)
        return problem.per_step(posteriors.surprises(problem, threads))

    @overload
    def filter(self, x: One, *, allowed: Allowed = None, threads: Threads = None) -> Floats: ...
    @overload
    def filter(self, x: Many, *, allowed: Allowed = None, threads: Threads = None) -> Sequences: ...
    def filter(
        self, x: Observations, *, allowed: Allowed = None, threads: Threads = None
    ) -> Floats | Sequences:
        """Return (T, N): P(state at t | x up to t). It never looks ahead, nor assumes an end."""
        problem = self.problem(x, allowed)
        return problem.per_step(posteriors.filtered(problem, threads))

    @overload
    def smooth(self, x: One, *, allowed: Allowed = None, threads: Threads = None) -> Floats: ...
    @overload
    def smooth(self, x: Many, *, allowed: Allowed = None, threads: Threads = None) -> Sequences: ...
    def smooth(
        self, x: Observations, *, allowed: Allowed = None, threads: Threads = None
    ) -> Floats | Sequences:
        """Return (T, N): P(state at t | all of x)."""
        problem = self.problem(x, allowed)
        return problem.per_step(posteriors.smoothed(problem, threads))

    def smooth_blocks(
        self,
        x: Observations,
        block_size: int | None = None,
        *,
        allowed: Allowed = None,
        threads: Threads = None,
    ) -> Iterator[tuple[int, Floats]]:
        """Yield `smooth(x)` in order as (first step, block), without ever holding all of it.

        A block has at most `block_size` steps. For `Sequences`, steps are counted through them all.
        """
        size = None if block_size is None else checks.whole("block_size", block_size, 1)
        return posteriors.smoothed_blocks(self.problem(x, allowed), size, threads)

    @overload
    def viterbi(self, x: One, *, allowed: Allowed = None, threads: Threads = None) -> Path: ...
    @overload
    def viterbi(self, x: Many, *, allowed: Allowed = None, threads: Threads = None) -> Paths: ...
    def viterbi(
        self, x: Observations, *, allowed: Allowed = None, threads: Threads = None
    ) -> Path | Paths:
        """Return the most probable `Path`."""
        problem = self.problem(x, allowed)
        states, log_probs = decoding.best_paths(problem, threads)
        return self._paths(problem, states, log_probs)

    @overload
    def best_paths(
        self, x: One, k: int, *, allowed: Allowed = None, threads: Threads = None
    ) -> list[Path]: ...
    @overload
    def best_paths(
        self, x: Many, k: int, *, allowed: Allowed = None, threads: Threads = None
    ) -> list[list[Path]]: ...
    def best_paths(
        self, x: Observations, k: int, *, allowed: Allowed = None, threads: Threads = None
    ) -> list[Path] | list[list[Path]]:
        """Return the k most probable paths, best first; fewer if no more are possible."""
        k = checks.whole("k", k, 1)
        thread_count(threads)  # The search is serial, but a bad value is refused as elsewhere.
        problem = self.problem(x, allowed)
        found = decoding.k_best_paths(problem, k)
        ranked = [[Path(*path, self._states) for path in paths] for paths in found]
        return ranked if problem.many else ranked[0]

    @overload
    def posterior_decode(
        self, x: One, *, allowed: Allowed = None, threads: Threads = None
    ) -> Path: ...
    @overload
    def posterior_decode(
        self, x: Many, *, allowed: Allowed = None, threads: Threads = None
    ) -> Paths: ...
    def posterior_decode(
        self, x: Observations, *, allowed: Allowed = None, threads: Threads = None
    ) -> Path | Paths:
        """Return the `Path` of each step's most probable state.

        It gets the most steps right on average, but as a whole it may be impossible, and then its
        `log_prob` is -inf.
        """
        problem = self.problem(x, allowed)
        states = posteriors.likeliest_states(problem, threads)
        log_probs = decoding.path_log_probs(problem, states)
        return self._paths(problem, states, log_probs)

    @overload
    def forward(self, x: One, *, allowed: Allowed = None) -> Trellis: ...
    @overload
    def forward(self, x: Many, *, allowed: Allowed = None) -> list[Trellis]: ...
    def forward(self, x: Observations, *, allowed: Allowed = None) -> Trellis | list[Trellis]:
        """Return the `Trellis` of alpha[t, i] = P(x up to t, state i at t)."""
        problem = self.problem(x, allowed).unending()
        return problem.per_sequence(trellises.forward_trellises(problem))

    @overload
    def backward(self, x: One, *, allowed: Allowed = None) -> Trellis: ...
    @overload
    def backward(self, x: Many, *, allowed: Allowed = None) -> list[Trellis]: ...
    def backward(self, x: Observations, *, allowed: Allowed = None) -> Trellis | list[Trellis]:
        """Return the `Trellis` of beta[t, i] = P(x after t | state i at t)."""
        problem = self.problem(x, allowed)
        return problem.per_sequence(trellises.backward_trellises(problem))

    @overload
    def viterbi_trellis(self, x: One, *, allowed: Allowed = None) -> ViterbiTrellis: ...
    @overload
    def viterbi_trellis(self, x: Many, *, allowed: Allowed = None) -> list[ViterbiTrellis]: ...
    def viterbi_trellis(
        self, x: Observations, *, allowed: Allowed = None
    ) -> ViterbiTrellis | list[ViterbiTrellis]:
        """Return the table of `viterbi`: the best way into each state at each step."""
        problem = self.problem(x, allowed).unending()
        return problem.per_sequence(trellises.viterbi_trellises(problem))

    @overload
    def pair_posteriors(self, x: One, *, allowed: Allowed = None) -> Floats: ...
    @overload
    def pair_posteriors(self, x: Many, *, allowed: Allowed = None) -> list[Floats]: ...
    def pair_posteriors(self, x: Observations, *, allowed: Allowed = None) -> Floats | list[Floats]:
        """Return (T - 1, N, N): P(state i at t, state j at t + 1 | all of x)."""
        problem = self.problem(x, allowed)
        return problem.per_sequence(trellises.pair_posteriors(problem))

    @overload
    def forecast(self, x: One, steps: int = 1, *, allowed: Allowed = None) -> Forecast: ...
    @overload
    def forecast(self, x: Many, steps: int = 1, *, allowed: Allowed = None) -> list[Forecast]: ...
    def forecast(
        self, x: Observations, steps: int = 1, *, allowed: Allowed = None
    ) -> Forecast | list[Forecast]:
        """Return the `Forecast` of the states and symbols in the `steps` after x."""
        problem = self.problem(x, allowed)
        encoded = problem.source is self._emission
        pairs = zip(posteriors.next_states(problem), problem.data, strict=True)
        return problem.per_sequence(
            [self._forecast(weights, past if encoded else None, steps) for weights, past in pairs]
        )

    def sample(self, length: int, seed: Seed = 0) -> Sample:
        """Draw `length` states and symbols; with `end`, the sequence may stop sooner."""
        drawn = self.sample_many(1, length, seed)
        return Sample(drawn.states.values, drawn.symbols.values, self._states)

    def sample_many(self, count: int, length: int, seed: Seed = 0) -> Samples:
        """Draw `count` sequences as `sample` does, which is much faster than a loop."""
        if self._emission is None:
            raise InputError("this model has no emission to draw symbols from")
        rng, count = checks.generator(seed), checks.whole("count", count, 1, checks.MAX_DRAWS)
        most = checks.MAX_DRAWS // count if self.end is None else None
        length = min(checks.whole("length", length, 0, most), checks.MAX_DRAWS)
        states = sampling.prior_paths(self._dynamics, count, length, rng)
        # Symbols with a memory must forget it between sequences.
        parts = states if self._emission.memory else [states.values]
        symbols = np.concatenate([self._emission.sample(part, rng) for part in parts])
        return Samples(states, states.with_values(self._symbols.labels(symbols)))

    @overload
    def sample_paths(
        self, x: One, n: int, seed: Seed = 0, *, allowed: Allowed = None, threads: Threads = None
    ) -> Ints: ...
    @overload
    def sample_paths(
        self, x: Many, n: int, seed: Seed = 0, *, allowed: Allowed = None, threads: Threads = None
    ) -> list[Ints]: ...
    def sample_paths(
        self,
        x: Observations,
        n: int,
        seed: Seed = 0,
        *,
        allowed: Allowed = None,
        threads: Threads = None,
    ) -> Ints | list[Ints]:
        """Return (n, T) state indices: n independent draws from P(path | x)."""
        problem = self.problem(x, allowed)
        n = checks.whole("n", n, 1, checks.MAX_DRAWS // max(problem.n_steps, 1))
        paths = sampling.posterior_paths(problem, n, checks.generator(seed), threads)
        return problem.per_sequence([part.T for part in problem.data.with_values(paths.T)])

    def stationary(self) -> Floats:
        """Return (N,): the long-run share of time in each state.

        Where that depends on the first state, it is averaged over `start`. A model with `end`
        starts again each time it stops.
        """
        return markov.stationary(self.start, self.transition, self.end)

    def expected_durations(self) -> Floats:
        """Return (N,): the mean number of steps in a stay in each state; inf if it never ends."""
        return markov.expected_durations(self.transition, self.end)

    def replace(self, **changes: Any) -> Self:
        """Return a model that differs in the given arguments, as in `replace(states="AB")`."""
        arguments: dict[str, Any] = {
            "start": self.start,
            "transition": self.transition,
            "emission": self._emission,
            "end": self.end,
            "states": self._states,
            "symbols": self._symbols,
        }
        return type(self)(**arguments | changes)

    def with_emission_parameters(self, parameters: Sequence[Floats]) -> Emission | None:
        """Return an emission of this model's kind with other parameters."""
        return self._emission.with_parameters(parameters) if self._emission else None

    def reorder(self, order: Sequence[int] | ArrayLike) -> Self:
        """Return the same model with its states in another order: new state k is `order[k]`."""
        order = np.asarray(order)
        whole = order.ndim == 1 and order.dtype.kind in "iu"
        if not whole or sorted(order.tolist()) != list(range(self.n_states)):
            raise InputError(f"order must list each index from 0 to {self.n_states - 1} once")
        return self.replace(
            start=self.start[order],
            transition=self.transition[np.ix_(order, order)],
            emission=self.with_emission_parameters([a[order] for a in self.emission_parameters]),
            end=None if self.end is None else self.end[order],
            states=None if self.states is None else self._states.labels(order),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the model as plain values and arrays, to nest in what `storage.save` writes."""
        return {
            "start": self.start,
            "transition": self.transition,
            "end": self.end,
            **kinds.describe(self._emission),
            "states": self.states,
            "symbols": self.symbols,
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        """Return the model that `to_dict` described, checked like any other."""
        emission = kinds.restore(content)
        states, symbols = _tuples(content["states"]), _tuples(content["symbols"])
        return cls(
            content["start"], content["transition"], emission, content["end"], states, symbols
        )

    def save(self, file: FilePath) -> None:
        """Write the model to exactly this path, atomically and with no pickle."""
        storage.save(file, "HMM", self.to_dict())

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read a model that `save` wrote. Nothing in the file is run."""
        return storage.load(file, "HMM", cls.from_dict)

    def _forecast(self, next_step: Floats, history: Array | None, steps: int) -> Forecast:
        steps = checks.whole("steps", steps, 1, checks.MAX_PARAMETERS // self.n_states)
        states = markov.predict(next_step, self.transition, steps)
        if self._emission is None:
            return Forecast(states, None)
        history = np.empty(0, int) if history is None else history
        return Forecast(states, self._emission.forecast(states, self.transition, history))

    def _paths(self, problem: Problem, states: Ints, log_probs: Floats) -> Path | Paths:
        if problem.many:
            return Paths(problem.data.with_values(states), log_probs, self._states)
        return Path(states, log_probs.item(), self._states)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def _alphabet(noun: str, size: int, names: Names | Alphabet) -> Alphabet:
    if isinstance(names, Alphabet):  # From another model, so already checked.
        return names if names.size == size else Alphabet.checked(noun, size, names.names)
    return Alphabet.checked(noun, size, names)


def _tuples(value: Any) -> Any:
    """Undo JSON's turning of tuples into lists."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
