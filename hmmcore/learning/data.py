"""Training data, checked and encoded once, and then counted under one estimate after another."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from hmmcore.engine.inference.problem import Problem
from hmmcore.learning.rows import Rows
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Flags
from hmmcore.support.threads import stop_if_abandoned

Result = TypeVar("Result")
Measure = Callable[[Problem, int | None], Result]  # Of a problem and threads. Its results add.

WINDOW = 500  # An excerpt is made of runs of this many steps: long enough to show the dynamics.


class Countable(Protocol):
    """All that an E-step asks of its data."""

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        """Return the counts, or the score, of all the data under some parameters."""


class TrainingData(Countable, Protocol):
    """What a search asks of its data, wherever they are."""

    @property
    def n_steps(self) -> int:
        """The number of steps in all the sequences."""

    @property
    def allowed(self) -> Flags | None:
        """(T, N) limits on the states, if there are any."""

    @property
    def threads(self) -> int | None:
        """The threads that the caller allows."""

    def on_excerpt(self, work: Callable[["TrainingData"], Result], period: int) -> Result:
        """Return what `work` makes of one window of the data in every `period`."""


@dataclass(frozen=True)
class LocalData:
    """`TrainingData` in this process."""

    problem: Problem
    threads: int | None

    @property
    def n_steps(self) -> int:
        return self.problem.n_steps

    @property
    def allowed(self) -> Flags | None:
        return self.problem.allowed

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        stop_if_abandoned()  # Every climb and every chain comes by here, once an update.
        start, moves, *emission = rows
        end = None
        if moves.shape[1] > len(start):
            moves, end = moves[:, :-1], moves[:, -1]
        return measure(self.problem.under(start, moves, end, emission), self.threads)

    def on_excerpt(self, work: Callable[[TrainingData], Result], period: int) -> Result:
        return work(LocalData(excerpt(self.problem, period), self.threads))


def excerpt(problem: Problem, period: int, first_step: int = 0) -> Problem:
    """Return one window in every `period`, cut also where a sequence ends.

    The windows are counted from the start of all the data, of which the problem may be the part
    that begins at `first_step`; so the excerpt does not depend on how the data are shared out.
    """
    if period == 1:
        return problem
    stride, offsets = period * WINDOW, problem.data.offsets
    starts = np.arange(-(first_step % stride), problem.n_steps, stride)
    steps = (starts[:, None] + np.arange(WINDOW)).ravel()
    steps = steps[(steps >= 0) & (steps < problem.n_steps)]
    cuts = np.unique(np.searchsorted(steps, np.concatenate((starts, offsets))))
    sequences = np.searchsorted(offsets, steps[cuts[:-1]], side="right") - 1
    return replace(
        problem,
        data=Sequences.packed(problem.data.values[steps], np.diff(cuts)),
        allowed=None if problem.allowed is None else problem.allowed[steps],
        weights=None if problem.weights is None else problem.weights[sequences],
    )
