"""Gibbs sampling: draw a path given the parameters, then the parameters given the path."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.columns import Labels
from hmmcore.engine.inference.counting import Counts, count_sampled, log_likelihood
from hmmcore.errors import InputError
from hmmcore.learning.alignment import align
from hmmcore.learning.data import TrainingData, is_bag
from hmmcore.learning.dirichlet import Bayesian, Interval, by_name, tails
from hmmcore.learning.fit import Stopping
from hmmcore.learning.prepare import prepare
from hmmcore.learning.rows import Rows, normalised, with_rows
from hmmcore.learning.search import ROUGH_TOL, search, step_cost, useful_threads
from hmmcore.learning.symmetry import exchangeable
from hmmcore.learning.templates import Symbols
from hmmcore.learning.update import Frozen, Prior, Update
from hmmcore.model import HMM, Seed
from hmmcore.results import Sample
from hmmcore.support import checks
from hmmcore.support.arrays import Floats
from hmmcore.support.progress_bar import progress
from hmmcore.support.threads import thread_map

SEARCH_UPDATES = 30  # A chain needs to start near a good optimum, not at it.
MOST_CHAINS = 1_000
DRAWS = 1_000
# Left to itself, the sampler doubles its sweeps while an R-hat is above MIXED. It stops at
# MOST_THIN sweeps a draw, or before a draw would cost more than DRAW_BUDGET (see `step_cost`).
MIXED, MOST_THIN, DRAW_BUDGET = 1.02, 8, 4e6
SMALL = 0.1  # Gamma draws of a smaller shape can underflow, and leave a row with nothing in it.


@dataclass(frozen=True, eq=False)
class GibbsFit:
    """Draws from the posterior distribution of a model's parameters, with their states aligned.

    Attributes:
        model: The posterior mean.
        log_likelihood: Of the data under that model.
        log_likelihoods: (chains, draws) Of the data under each draw.
    """

    model: HMM
    log_likelihood: float
    log_likelihoods: Floats
    _rows: Rows = field(repr=False)

    @property
    def draws(self) -> dict[str, Floats]:
        """Arrays of shape (chains, draws, ...) by parameter: a posterior as ArviZ takes it."""
        return by_name(self._rows)

    @cached_property
    def r_hat(self) -> dict[str, Floats]:
        """Rank-normalised split R-hat. It is NaN for a constant, and for a single chain."""
        return self._diagnostic("rhat")

    @cached_property
    def ess(self) -> dict[str, Floats]:
        """The bulk effective sample size. It is NaN for a constant."""
        return self._diagnostic("ess")

    def interval(self, level: float = 0.95) -> dict[str, Interval]:
        """Return central credible intervals for "start", "transition", "emission" and any "end"."""
        ends = tails(level)
        return {name: Interval(*np.quantile(a, ends, (0, 1))) for name, a in self.draws.items()}

    def draw(self, chain: int, index: int) -> HMM:
        """Return one draw as a model."""
        return with_rows(self.model, [array[chain, index] for array in self._rows])

    def sample(self, length: int, n: int = 1, seed: Seed = 0) -> list[Sample]:
        """Return n posterior predictive sequences: each comes from a draw picked at random."""
        rng = checks.generator(seed)
        n = checks.whole("n", n, 1, checks.MAX_DRAWS // checks.whole("length", length, 1))
        picks = rng.integers(self.log_likelihoods.shape, size=(n, 2))
        return [self.draw(*pick).sample(length, rng) for pick in picks]

    def _diagnostic(self, name: str) -> dict[str, Floats]:
        from arviz_stats.base import array_stats

        found = {}
        for parameter, draws in self.draws.items():
            varies = np.ptp(draws, axis=(0, 1)) > 0
            found[parameter] = np.full(varies.shape, np.nan)
            if varies.any():
                statistic = getattr(array_stats, name)
                found[parameter][varies] = statistic(draws[:, :, varies], chain_axis=0, draw_axis=1)
        return found

    def __repr__(self) -> str:
        chains, draws = self.log_likelihoods.shape
        return f"<GibbsFit: {self.model.n_states} states, {chains} chains of {draws} draws>"


def gibbs(
    data: Any,
    initial: HMM | Labels,
    draws: int | None = None,
    *,
    burn_in: int = 250,
    thin: int | None = None,
    chains: int = 4,
    seed: Seed = 0,
    prior: float | Prior | None = None,
    frozen: Frozen | None = None,
    symbols: Symbols = None,
    end: bool = False,
    clusters: int | None = None,
    allowed: Any = None,
    weights: ArrayLike | None = None,
    threads: int | None = None,
) -> GibbsFit:
    """Draw a model's parameters from their posterior distribution.

    The arguments are those of `baum_welch`, but for these:

    Args:
        initial: A model at which every chain starts, or the number or names of the states. Then
            each chain starts from a search of its own, so that R-hat can show rival optima.
        draws: How many draws each chain keeps; by default 1,000.
        burn_in: How many sweeps each chain first discards.
        thin: A chain keeps one sweep in this many; by default every one. If `draws` is not given
            either, it doubles, up to 8, while the chains disagree and sweeps are cheap.
        chains: The number of independent chains.
        prior: Dirichlet concentrations, as a number or a `Prior`; by default 1, which is uniform.

    Example:
        >>> fit = gibbs("aaaaaaaabbbbbbbb" * 10, 2, draws=200)
        >>> fit.draws["transition"].shape
        (4, 200, 2, 2)
    """
    if is_bag(data):
        raise InputError("gibbs needs its data in memory; variational_bayes takes a Dask bag")
    if weights is not None:
        raise InputError("gibbs draws one path for a sequence, so it takes no weights; repeat it")
    if clusters is not None:
        raise InputError("gibbs cannot align clusters across chains; start from a fit's model")
    most_thin = MOST_THIN if draws is None and thin is None else 1
    draws = checks.whole("draws", DRAWS if draws is None else draws, 1)
    thin = checks.whole("thin", 1 if thin is None else thin, 1)
    burn_in = checks.whole("burn_in", burn_in)
    rngs = checks.generator(seed).spawn(checks.whole("chains", chains, 1, MOST_CHAINS))
    given = isinstance(initial, HMM)
    template, training = prepare(
        data, initial, symbols=symbols, end=end, clusters=None,
        allowed=allowed, weights=None, threads=threads,
    )  # fmt: skip
    sampler = _Sampler(template, prior, frozen)
    if (size := chains * draws * sum(a.size for a in sampler.initial)) > checks.MAX_PARAMETERS:
        raise InputError(
            f"the draws would hold {size:,} numbers, past the limit of {checks.MAX_PARAMETERS:,}; "
            "keep fewer draws, or use variational Bayes"
        )

    def near_mode(rng: np.random.Generator) -> Rows:
        mode = Update(template, 1.0 if prior is None else prior, frozen)
        rough = Stopping(SEARCH_UPDATES, ROUGH_TOL)
        return search(training, mode, rough, None, rng, given=False).estimate

    starts = [sampler.initial if given else near_mode(rng) for rng in rngs]
    run = _Chains(sampler, training, starts, rngs, draws)
    run.fill(thin, burn_in=burn_in)
    fit = run.result(given=given)
    most_thin = min(most_thin, int(DRAW_BUDGET / step_cost(sampler, training)))
    while 2 * thin <= most_thin and any((r_hat > MIXED).any() for r_hat in fit.r_hat.values()):
        thin *= 2
        run.halve()
        run.fill(thin)
        fit = run.result(given=given)
    return fit


class _Chains:
    """Several chains, which can be run further.

    Attributes:
        counts: Where each chain stands: the counts along its last path.
        kept: `Rows` with leading axes for the chains and their draws.
        scores: (chains, draws) The log-likelihood of each draw.
        n_kept: How many draws each chain has so far.
    """

    def __init__(
        self,
        sampler: "_Sampler",
        data: TrainingData,
        starts: list[Rows],
        rngs: list[np.random.Generator],
        draws: int,
    ) -> None:
        self.sampler, self.data, self.rngs = sampler, data, rngs
        self.counts = [_sample_counts(data, *pair) for pair in zip(starts, rngs, strict=True)]
        self.scores = np.empty((len(rngs), draws))
        self.kept = [np.empty((*self.scores.shape, *array.shape)) for array in sampler.initial]
        self.n_kept = 0

    def fill(self, thin: int, burn_in: int = 0) -> None:
        """Discard `burn_in` sweeps, and then keep one in every `thin` until the chains are full."""
        chains, draws = self.scores.shape

        def run(chain: int) -> None:
            for _ in range(burn_in):
                self._sweep(chain, tick)
            for draw in range(self.n_kept, draws):
                for _ in range(thin):
                    rows = self._sweep(chain, tick)
                self.scores[chain, draw] = self.counts[chain].log_likelihood
                for store, array in zip(self.kept, rows, strict=True):
                    store[chain, draw] = array

        with progress("Sampling", chains * (burn_in + (draws - self.n_kept) * thin)) as tick:
            list(thread_map(run, list(range(chains)), useful_threads(self.sampler, self.data)))
        self.n_kept = draws

    def _sweep(self, chain: int, tick: Callable[[float], None]) -> Rows:
        """Draw and return parameters given the chain's path, and draw its next path given them."""
        rows = self.sampler.draw(self.counts[chain], self.rngs[chain])
        self.counts[chain] = _sample_counts(self.data, rows, self.rngs[chain])
        tick(1)
        return rows

    def halve(self) -> None:
        """Keep every second draw."""
        self.n_kept //= 2
        for store in (self.scores, *self.kept):
            store[:, : self.n_kept] = store[:, 1::2]

    def result(self, *, given: bool) -> GibbsFit:
        """Align the states of the draws, and take their mean."""
        sampler, data = self.sampler, self.data
        flat = [array.reshape(self.scores.size, *array.shape[2:]) for array in self.kept]
        groups = exchangeable(sampler, data.allowed)
        align(flat, int(self.scores.argmax()), groups, sampler.initial if given else None)
        means = sampler.distributions([array.mean(axis=0) for array in flat])
        model = with_rows(sampler.template, means)
        return GibbsFit(model, data.total(log_likelihood, means), self.scores, self.kept)


def _sample_counts(training: TrainingData, rows: Rows, rng: np.random.Generator) -> Counts:
    return training.total(lambda problem, threads: count_sampled(problem, rng, threads), rows)


class _Sampler(Bayesian):
    """The rule that draws parameters from their posterior given one path's counts."""

    def __init__(self, template: HMM, prior: float | Prior | None, frozen: Frozen | None) -> None:
        super().__init__(template, prior, frozen, default=Prior(1.0, 1.0, 1.0))
        self._small = [((a > 0) & (a < SMALL)).any() for a in self.concentrations]

    def draw(self, counts: Counts, rng: np.random.Generator) -> Rows:
        """A Dirichlet draw is independent gamma draws, scaled to sum to 1."""
        gammas = (
            _small_gammas(shapes, rng) if small else rng.standard_gamma(shapes)
            for shapes, small in zip(self.posterior(counts), self._small, strict=True)
        )
        return list(map(normalised, gammas, self.initial))


def _small_gammas(shapes: Floats, rng: np.random.Generator) -> Floats:
    """Draw Gamma(a) as Gamma(a + 1) * U ** (1 / a), in logs, each row scaled to its largest."""
    used = shapes > 0
    logs = np.log(rng.standard_gamma(shapes + 1))
    logs -= rng.standard_exponential(shapes.shape) / np.where(used, shapes, 1.0)
    largest = logs.max(axis=-1, keepdims=True, where=used, initial=-np.inf)
    return np.asarray(np.exp(logs - largest, where=used, out=np.zeros_like(logs)))
