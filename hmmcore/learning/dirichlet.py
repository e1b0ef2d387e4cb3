"""Dirichlet distributions over a model's rows: what variational Bayes and Gibbs sampling share."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from hmmcore.engine.inference.counting import Counts
from hmmcore.errors import InputError
from hmmcore.learning.rows import Rows, name_of, split_moves
from hmmcore.learning.update import Frozen, Prior, Update
from hmmcore.model import HMM
from hmmcore.support.arrays import Floats

WEAKEST_PRIOR = 1e-300  # Below this, one over a concentration overflows.


@dataclass(frozen=True, eq=False)
class Interval:
    """The ends of a credible interval for each entry of a parameter."""

    low: Floats
    high: Floats


class Bayesian(Update):
    """A rule whose prior holds Dirichlet concentrations, so that it gives a posterior.

    Attributes:
        concentrations: Those of the prior. They are zero where a parameter is zero or frozen.
    """

    def __init__(
        self, template: HMM, prior: float | Prior | None, frozen: Frozen | None, default: Prior
    ) -> None:
        super().__init__(template, prior, frozen, default)
        if self.shapes:
            raise InputError(
                "Normal and Poisson rows have no Dirichlet prior: learn them with baum_welch, or "
                "put the values in a few bins to use a Bayesian learner"
            )
        self.concentrations = self.checked("prior", self.prior)

    def posterior(self, counts: Counts) -> Rows:
        """Return the concentrations after seeing some counts; a frozen row is all zero."""
        return list(map(np.add, self.seen(counts), self.concentrations))

    def checked(self, noun: str, given: dict[int, Floats]) -> Rows:
        """Return what `spread` gave, having checked that it describes distributions."""
        rows = [given[i] if i in given else np.zeros_like(a) for i, a in enumerate(self.initial)]
        for i, array in enumerate(rows):
            if (self.learnable(i) & (array < WEAKEST_PRIOR)).any():
                raise InputError(
                    f"the {name_of(i)} {noun} is a concentration, and must be above 0 "
                    f"(at least {WEAKEST_PRIOR:g})"
                )
        return rows


def by_name(rows: Rows) -> dict[str, Floats]:
    """Return arrays by the names of their parameters; leading axes, such as draws, are kept."""
    start, moves, *emission = rows
    transition, end = split_moves(moves)
    named = {"start": start, "transition": transition}
    if end is not None:
        named["end"] = end
    if len(emission) == 1:
        return named | {"emission": emission[0]}
    return named | {f"emission_{s}": array for s, array in enumerate(emission)}


def tails(level: float) -> tuple[float, float]:
    """Return the quantiles at the ends of the central interval that holds `level`."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}")
    return (1 - level) / 2, (1 + level) / 2
