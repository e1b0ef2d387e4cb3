"""Training data, checked and encoded once, and then counted under one estimate after another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from hmmcore.builders import Labels
from hmmcore.emissions.base import Emission
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference.posteriors import log_likelihoods
from hmmcore.engine.inference.problem import Dynamics, Problem
from hmmcore.errors import InputError
from hmmcore.learning.counts import training_problem
from hmmcore.learning.templates import alphabet, declared_alphabet, require_steps, uniform_model
from hmmcore.learning.update import Rows
from hmmcore.model import HMM
from hmmcore.sequences import Sequences, as_sequences
from hmmcore.support.arrays import Flags
from hmmcore.support.threads import thread_count

Result = TypeVar("Result")
Measure = Callable[[Problem, int | None], Result]  # Of a problem and threads. Its results add.

WINDOW = 500  # An excerpt is made of runs of this many steps: long enough to show the dynamics.


class Training(Protocol):
    """What a learner asks of its data, wherever they are."""

    @property
    def n_steps(self) -> int:
        """The number of steps in all the sequences."""

    @property
    def allowed(self) -> Flags | None:
        """(T, N) limits on the states, if there are any."""

    @property
    def threads(self) -> int | None:
        """The threads that the caller allows."""

    def total(self, measure: Measure[Result], weights: Rows) -> Result:
        """Return the counts, or the score, of all the data under some weights."""

    def on_excerpt(self, work: Callable[["Training"], Result], period: int) -> Result:
        """Return what `work` makes of one window of the data in every `period`."""


@dataclass(frozen=True)
class LocalData:
    """`Training` data in this process."""

    problem: Problem
    threads: int | None

    @property
    def n_steps(self) -> int:
        return self.problem.n_steps

    @property
    def allowed(self) -> Flags | None:
        return self.problem.allowed

    def total(self, measure: Measure[Result], weights: Rows) -> Result:
        return measure(reweighted(self.problem, weights), self.threads)

    def on_excerpt(self, work: Callable[[Training], Result], period: int) -> Result:
        return work(replace(self, problem=excerpt(self.problem, period)))


def prepare(
    data: Any, initial: HMM | Labels, symbols: Labels | None, allowed: Any, threads: int | None
) -> tuple[HMM, Training]:
    """Return the model to fill in (uniform, if `initial` is not one), and the data encoded."""
    thread_count(threads)
    if isinstance(initial, HMM) and symbols is not None:
        raise InputError("a model to start from already gives the symbols")
    if isinstance(initial, str):
        raise InputError(f"initial must be a model, a number of states or a list, not {initial!r}")
    if is_bag(data):
        from hmmcore.learning.dask import prepare_bag

        return prepare_bag(data, initial, symbols, allowed)

    found = None
    if not isinstance(data, Likelihoods):
        data = as_sequences(data)
        require_steps(len(data.values))
        found = None if isinstance(initial, HMM) else alphabet("symbol", symbols, data)
    if not isinstance(initial, HMM):
        initial = uniform_model(declared_alphabet("state", initial), found)
    problem = training_problem(initial, data, allowed)
    require_steps(problem.n_steps)
    return initial, LocalData(problem, threads)


def is_bag(data: Any) -> bool:
    """Return whether the data are a Dask collection, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")


def log_likelihood(problem: Problem, threads: int | None) -> float:
    """Return the log-likelihood of all the sequences: a `Measure` that needs no backward pass."""
    return float(log_likelihoods(problem, threads).sum())


def reweighted(problem: Problem, weights: Rows) -> Problem:
    """Return the same observations under other weights, whose rows need not sum to 1."""
    start, moves, *emission = weights
    n_states, source = len(start), problem.source
    end = moves[:, n_states] if moves.shape[1] > n_states else None
    if isinstance(source, Emission):
        source = source.from_parameters(emission)
    return replace(problem, dynamics=Dynamics(start, moves[:, :n_states], end), source=source)


def excerpt(problem: Problem, period: int, first_step: int = 0) -> Problem:
    """Return one window in every `period`, cut also where a sequence ends.

    The windows are counted from the start of all the data, of which the problem may be the part
    that begins at `first_step`; so the excerpt does not depend on how the data are shared out.
    """
    if period == 1:
        return problem
    stride = period * WINDOW
    starts = np.arange(-(first_step % stride), problem.n_steps, stride)
    steps = (starts[:, None] + np.arange(WINDOW)).ravel()
    steps = steps[(steps >= 0) & (steps < problem.n_steps)]
    cuts = np.unique(np.searchsorted(steps, np.concatenate((starts, problem.data.offsets))))
    data = Sequences.packed(problem.data.values[steps], np.diff(cuts))
    allowed = None if problem.allowed is None else problem.allowed[steps]
    return replace(problem, data=data, allowed=allowed)
