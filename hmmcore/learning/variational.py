"""Variational Bayes: Baum-Welch's loop, with a Dirichlet distribution in place of each row.

The E-step is the same, run under exp(E[log parameter]). Those weights sum to less than 1, and to
far less in a row with few counts, which is why a state that the data do not need empties out.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, digamma, gammaln

from hmmcore.emissions.columns import Labels
from hmmcore.engine.inference.counting import Counts, expect, log_likelihood
from hmmcore.errors import InputError
from hmmcore.learning.data import Countable
from hmmcore.learning.dirichlet import Bayesian, Interval, by_name, tails
from hmmcore.learning.em import expectation_maximisation
from hmmcore.learning.fit import Fit, Stopping, fit_of
from hmmcore.learning.prepare import prepare
from hmmcore.learning.rows import Rows, flattened, normalised, shaped_like
from hmmcore.learning.search import search
from hmmcore.learning.symmetry import refuse_identical_states
from hmmcore.learning.templates import Symbols
from hmmcore.learning.update import Frozen, Prior
from hmmcore.model import HMM, Seed
from hmmcore.support.arrays import Floats

LEAST_LOG_WEIGHT = -690.0  # Below this exp underflows, and would forbid what is only unlikely.


@dataclass(frozen=True, eq=False, repr=False)
class VariationalFit(Fit):
    """A `Fit` whose model is the posterior mean, and whose history is the evidence lower bound.

    Attributes:
        posterior: The Dirichlet concentrations. It can be the `prior` for more data.
        occupancy: (N,) The share of the steps that each state explains; near 0 for a surplus one.
    """

    posterior: Prior
    occupancy: Floats
    _concentrations: Rows = field(repr=False)
    _means: Rows = field(repr=False)

    @property
    def bound(self) -> float:
        """The lower bound on the log evidence, log P(data), at the end."""
        return float(self.history[-1])

    def interval(self, level: float = 0.95) -> dict[str, Interval]:
        """Return central credible intervals for "start", "transition", "emission" and any "end".

        They ignore the doubt about the hidden path, so they are too narrow where states overlap.
        """
        pairs = list(zip(self._concentrations, self._means, strict=True))
        low, high = (by_name([_quantile(*pair, q) for pair in pairs]) for q in tails(level))
        return {name: Interval(low[name], high[name]) for name in low}


def variational_bayes(
    data: Any,
    initial: HMM | Labels,
    max_iter: int = 100,
    tol: float | None = 1e-6,
    seed: Seed = 0,
    *,
    prior: float | Prior | None = None,
    posterior: Prior | None = None,
    frozen: Frozen | None = None,
    symbols: Symbols = None,
    end: bool = False,
    clusters: int | None = None,
    allowed: Any = None,
    weights: ArrayLike | None = None,
    restarts: int | None = None,
    threads: int | None = None,
) -> VariationalFit:
    """Learn an approximate posterior distribution over a model's parameters.

    The arguments are those of `baum_welch`, but for these:

    Args:
        prior: Dirichlet concentrations, as a number or a `Prior`. By default they are 1 / N for
            the start and the transitions, which lets surplus states empty, and 1/2 for emissions.
        posterior: The concentrations to start from, in place of a search or of the counts that
            `initial` expects. With an earlier fit's `posterior`, that fit goes on.

    Example:
        >>> fit = variational_bayes("abc" * 100, 5)
        >>> int((fit.occupancy > 0.01).sum())
        3
    """
    stopping, given = Stopping(max_iter, tol), isinstance(initial, HMM)
    template, training = prepare(
        data, initial, symbols=symbols, end=end, clusters=clusters,
        allowed=allowed, weights=weights, threads=threads,
    )  # fmt: skip
    update = _MeanField(template, prior, frozen)
    if posterior is not None:
        if restarts is not None:
            raise InputError("a posterior to start from leaves no room for restarts")
        start = update.checked("posterior", update.spread(posterior))
        ascent = expectation_maximisation(start, training, update, stopping)
    elif given and restarts in (None, 1):
        refuse_identical_states(update, training.allowed)
        start = update.first_estimate(update.initial, training)
        ascent = expectation_maximisation(start, training, update, stopping)
    else:
        ascent = search(training, update, stopping, restarts, seed, given=given)

    estimate, visits = ascent.estimate, ascent.counts.visits
    means = update.parameters(estimate)
    first, moves, *streams = estimate
    return VariationalFit(
        **vars(fit_of(ascent, update, stopping, training.total(log_likelihood, means))),
        posterior=Prior(first, moves, streams[0] if len(streams) == 1 else tuple(streams)),
        occupancy=visits / visits.sum(),
        _concentrations=estimate,
        _means=means,
    )


class _MeanField(Bayesian):
    """The rule whose estimate is the concentrations of the posterior."""

    empties_states = True

    def __init__(self, template: HMM, prior: float | Prior | None, frozen: Frozen | None) -> None:
        share = 1 / template.n_states
        super().__init__(template, prior, frozen, default=Prior(share, share, 0.5))
        # The learnable entries are handled as one vector, in which each row is a run of `_sizes`
        # entries that begins at one of `_firsts`.
        prior_vector = flattened(self.concentrations)
        self._learnable = slice(None) if prior_vector.all() else prior_vector > 0
        self._prior_vector = prior_vector[self._learnable]
        sizes = flattened([np.count_nonzero(array, axis=-1) for array in self.concentrations])
        self._sizes = sizes[sizes > 0].astype(np.intp)
        self._firsts = self._sizes.cumsum() - self._sizes
        self._prior_log_beta = self._totals_and_log_beta(self._prior_vector)[1]

    def __call__(self, estimate: Rows, counts: Counts) -> Rows:
        return self.posterior(counts)

    def assess(self, estimate: Rows) -> tuple[Rows, float]:
        """Return exp(E[log parameter]), and minus the divergence of posterior from prior."""
        posterior = flattened(estimate)[self._learnable]
        totals, log_beta = self._totals_and_log_beta(posterior)
        logs = digamma(posterior) - digamma(totals).repeat(self._sizes)
        gain = float(np.einsum("i,i", posterior - self._prior_vector, logs))
        weights = flattened(self.initial)
        weights[self._learnable] = np.exp(np.maximum(logs, LEAST_LOG_WEIGHT))
        return shaped_like(estimate, weights), log_beta - self._prior_log_beta - gain

    def first_estimate(self, parameters: Rows, data: Countable) -> Rows:
        return self.posterior(data.total(expect, parameters))

    def parameters(self, estimate: Rows) -> Rows:
        return list(map(normalised, estimate, self.initial))

    def repaired(self, rough: Rows) -> Rows:
        return list(map(np.maximum, rough, self.concentrations))

    def _totals_and_log_beta(self, vector: Floats) -> tuple[Floats, float]:
        """Return each row's sum, and the log of the product of their normalising constants."""
        totals = np.add.reduceat(vector, self._firsts)
        return totals, float(gammaln(vector).sum() - gammaln(totals).sum())


def _quantile(concentrations: Floats, means: Floats, q: float) -> Floats:
    """Each entry of a Dirichlet has a beta distribution, unless it is certain."""
    others = concentrations.sum(axis=-1, keepdims=True) - concentrations
    uncertain = (concentrations > 0) & (others > 0)
    return np.asarray(betaincinv(concentrations, others, q, out=means.copy(), where=uncertain))
