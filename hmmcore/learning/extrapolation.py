"""Extrapolated updates: two steps of EM show a curve, and a leap follows it much further."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hmmcore.engine.inference.counting import Counts, expect
from hmmcore.learning.data import Countable
from hmmcore.learning.fit import Ascent, Stopping
from hmmcore.learning.rows import Rows, flattened, shaped_like
from hmmcore.learning.update import Update
from hmmcore.support.arrays import Floats

# A leap of length s does the work of up to s * s plain updates.
LEAST_REACH, FIRST_REACH, LONGEST_LEAP = 2.0, 4.0, 256.0
LEAST_SHARE = 1e-2  # A leap may shrink a number this far. A zero could never grow again.
# A leap magnifies rounding errors, which depend on how the data are shared among machines.
# Keeping only this many bits of where it lands removes them.
LEAP_BITS = 20


@dataclass(frozen=True)
class Point:
    """An estimate, and what the data say of it."""

    estimate: Rows
    counts: Counts
    objective: float


class Climb:
    """The leaps from one start, which can be paused and taken up again.

    Attributes:
        point: Where it is.
        history: The objective at the start and after each leap.
    """

    def __init__(self, data: Countable, update: Update, start: Rows) -> None:
        self._data, self._update = data, update
        self.point = self._visit(update.first_estimate(start, data))
        self.history = [self.objective]
        self._reach = FIRST_REACH  # The longest leap to try. It grows while leaps succeed.

    @property
    def objective(self) -> float:
        """How high it is."""
        return self.point.objective

    def advance(self, stopping: Stopping, tick: Callable[[float], None]) -> "Climb":
        """Go on until `stopping` says so. Its `max_iter` counts the earlier leaps too."""
        while len(self.history) <= stopping.max_iter and not stopping.converged(self.history):
            self.point = self._leap()
            self.history.append(self.objective)
            tick(1)
        return self

    def ascent(self) -> Ascent:
        """Return where it has got to."""
        point = self.point
        return Ascent(point.estimate, point.counts, point.counts.log_likelihood, self.history)

    def _visit(self, estimate: Rows) -> Point:
        parameters, log_prior = self._update.assess(estimate)
        counts = self._data.total(expect, parameters)
        return Point(estimate, counts, counts.log_likelihood + log_prior)

    def _next(self, point: Point) -> Rows:
        return self._update(point.estimate, point.counts)

    def _leap(self) -> Point:
        """Make two plain updates, follow their curve further, and keep the result if it is better.

        This is Varadhan and Roland's SQUAREM, on square roots so that nothing turns negative.
        """
        middle = self._visit(self._next(self.point))
        plain = self._next(middle)
        curve = self.point.estimate, middle.estimate, plain
        here, first, second = (np.sqrt(flattened(estimate)) for estimate in curve)
        step, bend = first - here, second - 2 * first + here
        length = min(_leap_length(step, bend), self._reach)
        if length > 1:
            landing = np.square(here + 2 * length * step + length**2 * bend)
            landing = _rounded(np.maximum(landing, LEAST_SHARE * np.square(second)))
            landed = self._visit(self._update.repaired(shaped_like(plain, landing)))
            steadied = self._visit(self._next(landed))
            if steadied.objective >= middle.objective:
                self._reach = min(max(self._reach, 2 * length), LONGEST_LEAP)
                return steadied
            self._reach = max(length / 4, LEAST_REACH)
        return self._visit(plain)


def _leap_length(step: Floats, bend: Floats) -> float:
    """Return |step| / |bend|, as a power of the root of 2 so that rounding cannot change it."""
    squared = np.square(step).sum() / max(np.square(bend).sum(), 1e-300)
    return float(2.0 ** (round(np.log2(max(squared, 1.0))) / 2))


def _rounded(values: Floats) -> Floats:
    """Keep the first `LEAP_BITS` bits of each number."""
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.rint(fractions * 2.0**LEAP_BITS), exponents - LEAP_BITS))
