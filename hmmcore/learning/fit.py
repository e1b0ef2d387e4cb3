"""When a learner stops, where it has got to, and what it returns."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np

from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.learning.rows import EMISSION, Rows, with_rows
from hmmcore.learning.update import Update
from hmmcore.model import HMM
from hmmcore.support import checks
from hmmcore.support.arrays import Floats


@dataclass(frozen=True)
class Stopping:
    """Stop after `max_iter` updates, or after one that gains less than `tol`, if that is given."""

    max_iter: int
    tol: float | None

    def __post_init__(self) -> None:
        checks.whole("max_iter", self.max_iter)
        if self.tol is not None and not (isinstance(self.tol, Real) and float(self.tol) >= 0):
            raise InputError(f"tol must be None or a number of at least 0, not {self.tol!r}")

    def converged(self, history: list[float]) -> bool:
        """Return whether the last update gained less than `tol`."""
        return self.tol is not None and len(history) > 1 and history[-1] - history[-2] < self.tol


@dataclass(frozen=True)
class Ascent:
    """Where a run of updates has ended.

    Attributes:
        estimate: The last one.
        counts: The latest that were made: those of `estimate`, or else those that led to it.
        score: What the E-step gave for `estimate`; in Baum-Welch, the log-likelihood.
        history: The objective at the start and after each update.
        n_starts: How many starts were tried.
        n_reached: How many of them came this high.
    """

    estimate: Rows
    counts: Counts
    score: float
    history: list[float]
    n_starts: int = 1
    n_reached: int = 1


@dataclass(frozen=True, eq=False)
class Fit:
    """A learned model, and how it was reached.

    Attributes:
        model: The model.
        log_likelihood: Of the data under that model.
        history: The objective at the start that won, and after each of its updates. For
            Baum-Welch without pseudocounts, the objective is the log-likelihood.
        converged: Whether the last update gained less than `tol`.
        n_parameters: The number of free parameters. Zeros, frozen rows and symbols that never
            occur cost none.
        n_steps: The number of observed steps, each counted by its sequence's weight.
        n_starts: How many starts were tried.
        n_reached: How many of them were seen to reach this optimum. If only one of many did, more
            `restarts` may find a better one.
    """

    model: HMM
    log_likelihood: float
    history: Floats
    converged: bool
    _: KW_ONLY
    n_parameters: int = 0
    n_steps: float = 1.0
    n_starts: int = 1
    n_reached: int = 1

    @property
    def n_iter(self) -> int:
        """The number of updates that were made."""
        return len(self.history) - 1

    @property
    def aic(self) -> float:
        """2 * parameters - 2 * log-likelihood. Lower is better."""
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """log(steps) * parameters - 2 * log-likelihood. Lower is better."""
        return math.log(self.n_steps) * self.n_parameters - 2 * self.log_likelihood

    def __repr__(self) -> str:
        ending = "converged after" if self.converged else "not converged after"
        starts = f", reached by {self.n_reached} of {self.n_starts} starts"
        return (
            f"<{type(self).__name__}: {self.model.n_states} states, log-likelihood "
            f"{self.log_likelihood:.3f}{starts if self.n_starts > 1 else ''}, "
            f"{ending} {self.n_iter} updates>"
        )


def fit_of(ascent: Ascent, update: Update, stopping: Stopping, log_likelihood: float) -> Fit:
    """Return the `Fit` at the end of an ascent."""
    frequencies = [array.sum(axis=0) for array in ascent.counts.emission]
    # A missing step is a visit, but no observation. Likelihoods show only the visits.
    observed = [each.sum() for each in frequencies] or [ascent.counts.visits.sum()]
    return Fit(
        with_rows(update.template, update.parameters(ascent.estimate)),
        log_likelihood,
        np.array(ascent.history),
        stopping.converged(ascent.history),
        n_parameters=_n_parameters(update, frequencies),
        n_steps=round(float(max(1.0, *observed)), 4),
        n_starts=ascent.n_starts,
        n_reached=ascent.n_reached,
    )


def _n_parameters(update: Update, frequencies: list[Floats]) -> int:
    """Count the free parameters, given how often each stream's symbols occur."""
    total = 0
    for i in range(EMISSION + len(frequencies)):
        choices = update.learnable(i)
        if i in update.shapes:
            total += update.shapes[i].n_parameters * int(choices[:, 0].sum())
            continue
        if i >= EMISSION:
            choices = choices & (frequencies[i - EMISSION] > 0)
        # A row sums to 1, so it has one parameter fewer than it has choices.
        total += int(np.maximum(np.count_nonzero(choices, axis=-1) - 1, 0).sum())
    return total
