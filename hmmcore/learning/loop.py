"""The loop of every learner that climbs: expect the counts, update the estimate, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from hmmcore.engine.inference.counting import Counts, expect
from hmmcore.errors import InputError
from hmmcore.learning.training import Measure, Training, log_likelihood
from hmmcore.learning.update import Rows, Update, flattened, shaped_like
from hmmcore.support import checks
from hmmcore.support.arrays import Floats

LONGEST_LEAP = 256  # A leap of length s does the work of up to s * s plain updates.
LEAST_SHARE = 1e-2  # A leap may shrink a number this far. A zero could never grow again.
# A leap magnifies rounding errors, which depend on how the data are shared among machines.
# Keeping only this many bits of where it lands removes them.
LEAP_BITS = 20


@dataclass(frozen=True)
class Learner:
    """A way to climb, and when to stop.

    Attributes:
        update: The M-step, and the prior's part of the objective.
        max_iter: The most updates from one start.
        tol: A gain below which a climb has converged, or `None` to make every update.
        count: The E-step.
        score: The log-likelihood that `count` reports, for when the counts are not needed.
        leaps: Whether each update is extrapolated.
    """

    update: Update
    max_iter: int
    tol: float | None
    count: Measure[Counts] = expect
    score: Measure[float] = log_likelihood
    leaps: bool = False

    def __post_init__(self) -> None:
        checks.whole("max_iter", self.max_iter)
        if self.tol is not None and not (isinstance(self.tol, Real) and float(self.tol) >= 0):
            raise InputError(f"tol must be None or a number of at least 0, not {self.tol!r}")


@dataclass(frozen=True)
class Point:
    """An estimate and what the data say of it. The last point of a climb may have no counts."""

    estimate: Rows
    counts: Counts | None
    log_likelihood: float
    objective: float


class Climb:
    """The ascent from one start, which can be paused and taken up again.

    Attributes:
        point: Where it is.
        counts: The latest that were made: those of `point`, or else those that led to it.
        history: The objective at the start and after each update.
    """

    def __init__(self, learner: Learner, data: Training, estimate: Rows) -> None:
        self.learner = learner
        self.point = self._visit(data, estimate)
        assert self.point.counts is not None
        self.counts = self.point.counts
        self.history = [self.point.objective]
        self._reach = 4.0  # The longest leap to try. It grows while leaps succeed.

    def settled(self, tol: float | None) -> bool:
        """Return whether the last update gained less than `tol`."""
        history = self.history
        return tol is not None and len(history) > 1 and history[-1] - history[-2] < tol

    def advance(
        self, data: Training, until: int, tol: float | None, tick: Callable[[float], None]
    ) -> "Climb":
        """Go on until `until` updates have been made in all, or one has gained less than `tol`."""
        learner = self.learner
        while len(self.history) <= min(until, learner.max_iter) and not self.settled(tol):
            if learner.leaps:
                self.point = self._leap(data)
            else:
                last = len(self.history) == learner.max_iter
                self.point = self._visit(data, self._next(self.point), counting=not last)
            self.counts = self.point.counts or self.counts
            self.history.append(self.point.objective)
            tick(1)
        return self

    def _visit(self, data: Training, estimate: Rows, *, counting: bool = True) -> Point:
        learner = self.learner
        weights, penalty = learner.update.assess(estimate)
        counts = data.total(learner.count, weights) if counting else None
        score = counts.log_likelihood if counts else data.total(learner.score, weights)
        return Point(estimate, counts, score, score + penalty)

    def _next(self, point: Point) -> Rows:
        assert point.counts is not None
        return self.learner.update(point.estimate, point.counts)

    def _leap(self, data: Training) -> Point:
        """Make two plain updates, follow their curve further, and keep the result if it is better.

        This is Varadhan and Roland's SQUAREM, on square roots so that nothing turns negative.
        """
        middle = self._visit(data, self._next(self.point))
        plain = self._next(middle)
        here, first, second = np.sqrt(
            [*map(flattened, (self.point.estimate, middle.estimate, plain))]
        )
        step, bend = first - here, second - 2 * first + here
        # On a coarse grid, so that rounding errors do not reach the length either.
        ratio = np.square(step).sum() / max(np.square(bend).sum(), 1e-300)
        length = min(2.0 ** (round(np.log2(max(ratio, 1.0))) / 2), self._reach)
        if length > 1:
            landing = np.square(here + 2 * length * step + length**2 * bend)
            landing = _rounded(np.maximum(landing, LEAST_SHARE * np.square(second)))
            landed = self._visit(data, self.learner.update.repaired(shaped_like(plain, landing)))
            steadied = self._visit(data, self._next(landed))
            if steadied.objective >= middle.objective:
                self._reach = min(max(self._reach, 2 * length), LONGEST_LEAP)
                return steadied
            self._reach = max(length / 4, 2.0)
        return self._visit(data, plain)


def _rounded(values: Floats) -> Floats:
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(fractions * 2.0**LEAP_BITS), exponents - LEAP_BITS))
