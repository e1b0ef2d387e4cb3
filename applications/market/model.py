"""The regime model: a sticky HMM over binned returns, its states ordered by volatility."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from applications.market.forecast import Forecasts
from applications.market.prices import Period, Prices, traded_returns
from applications.market.symbols import STANDARD_BINS, Bins
from hmmcore import HMM, Frozen, InputError, Prior, baum_welch, sticky_model, storage
from hmmcore.support import FilePath, Floats

MAX_REGIMES, MAX_BINS = 8, 50  # A century of daily prices supports no more.
MIN_BINS = 4  # With fewer, all but the outer 1% of returns share one bin.
MIN_RETURNS = 100  # Fewer have no 1% quantile.
WINDOW = 21  # The first guess at volatility averages a month of trading days.
STAY = 0.98  # The first guess at persistence: regimes that last about fifty periods.
# Random starts beside the informed one, for three regimes or more. Two need none: the informed
# start leads to calm against turbulent, which is the very optimum that is wanted.
RESTARTS = 2
# No bin is impossible in any regime, and no regime is a trap, however short the history.
PRIOR_PERIODS, BIN_PSEUDOCOUNT = 10, 0.5
MAX_ITER, TOLERANCE = 300, 0.01  # A hundredth of a nat over the whole history changes nothing.
FREAK = 4  # A return of this many of the wildest regime's deviations belongs to no calmer one.
KIND = "market regimes"


@dataclass(frozen=True, eq=False)
class RegimeModel:
    """Volatility regimes, from calm to turbulent. They are not bull and bear markets.

    Attributes:
        hmm: The model of the bins' indices. Its states are the regimes, calmest first.
        bins: What turns a return into a symbol.
        sample: The training returns in rising order, which give each bin its inner shape.
        deviations: The standard deviation of one period's return in each regime, in percent.
        period: The time between the training prices.

    Example:
        >>> import hmm_datasets
        >>> from applications.market import read_prices
        >>> prices = read_prices(hmm_datasets.embedded("wti"))
        >>> model = RegimeModel.train(prices[:"2005"])
        >>> model.probabilities(prices).loc["2008-12-19"].idxmax()
        'turbulent'
    """

    hmm: HMM
    bins: Bins
    sample: Floats
    deviations: Floats
    period: Period

    @classmethod
    def train(
        cls,
        prices: Prices,
        regimes: int = 2,
        bins: int = STANDARD_BINS,
        seed: int = 0,
        threads: int | None = None,
    ) -> "RegimeModel":
        """Fit by Baum-Welch, starting from days that are grouped by recent volatility.

        Args:
            prices: Prices by date.
            regimes: How many levels of volatility to tell apart.
            bins: How many symbols to cut the returns into; ties may leave fewer.
            seed: Seed of the further, random starts that three regimes or more get.
            threads: How many to use; by default, all cores.
        """
        series = traded_returns(prices)
        check_history(series.fillna(0), regimes, bins)
        returns = series.dropna().to_numpy()
        cuts = Bins.from_returns(returns, bins)
        symbols = cuts.encode(returns)
        # One history has one first day, which is too little to learn a start from.
        fits = [
            baum_welch(
                symbols,
                start,
                max_iter=MAX_ITER,
                tol=TOLERANCE,
                pseudocount=Prior(0, PRIOR_PERIODS * start.transition, BIN_PSEUDOCOUNT),
                frozen=Frozen(start=True),
                threads=threads,
            )
            for start in _starts(returns, cuts, regimes, seed)
        ]
        best = max(fits, key=lambda fit: fit.history[-1]).model

        deviations = _deviations(best.smooth(symbols, threads=threads), returns)
        order = np.argsort(deviations, kind="stable")
        hmm = best.reorder(order.tolist()).replace(states=_names(regimes))
        return cls(hmm, cuts, np.sort(returns), deviations[order], Period.of(series.index))

    @property
    def names(self) -> list[str]:
        """The regimes, from "calm" to "turbulent"."""
        return _names(len(self.deviations))

    def describe(self) -> pd.DataFrame:
        """Tabulate the annual `volatility` (%), mean `duration` and long-run `share` by regime."""
        columns = {
            "volatility": self.deviations * np.sqrt(self.period.per_year),
            "duration": self.hmm.expected_durations(),
            "share": self.hmm.stationary(),
        }
        return pd.DataFrame(columns, pd.Index(self.names, name="regime"))

    def probabilities(self, prices: Prices, smooth: bool = False) -> pd.DataFrame:
        """Return the probability of each regime on each date, given the prices up to its close.

        With `smooth`, later prices count too: better for history, and useless for trading.
        """
        symbols = self._symbols(prices)
        infer = self.hmm.smooth if smooth else self.hmm.filter
        return pd.DataFrame(infer(symbols), symbols.index, self.names)

    def forecasts(self, prices: Prices) -> Forecasts:
        """Forecast each return from those before it, and lastly the one that is yet to come."""
        filtered = self.hmm.filter(self._symbols(prices))
        regimes = np.vstack([self.hmm.start, filtered @ self.hmm.transition])
        return Forecasts(regimes, regimes @ self.hmm.emission, self.bins, self.sample)

    def save(self, file: FilePath) -> None:
        """Write the model to one file, atomically."""
        storage.save(file, KIND, self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """Return the content of the model's file."""
        return {
            "hmm": self.hmm.to_dict(),
            "edges": self.bins.edges,
            "sample": self.sample,
            "deviations": self.deviations,
            "period": {"name": self.period.name, "per_year": self.period.per_year},
        }

    @classmethod
    def load(cls, file: FilePath) -> "RegimeModel":
        """Read a model that `save` wrote."""
        return storage.load(file, KIND, cls.from_dict)

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "RegimeModel":
        """Check and rebuild what `to_dict` gave."""
        hmm = HMM.from_dict(content["hmm"])
        arrays = [np.asarray(content[key], float) for key in ("edges", "sample", "deviations")]
        edges, sample, deviations = arrays
        period = Period(str(content["period"]["name"]), float(content["period"]["per_year"]))
        if not (
            all(a.ndim == 1 and np.isfinite(a).all() and (np.diff(a) >= 0).all() for a in arrays)
            and np.shape(hmm.emission) == (len(deviations), len(edges) + 1)
            and Bins(edges).counts(sample).all()
            and len(deviations) > 1
            and period.per_year > 0
        ):
            raise InputError("the model's bins, returns and regimes do not fit together")
        return cls(hmm, Bins(edges), sample, deviations, period)

    def _symbols(self, prices: Prices) -> pd.Series:
        """Return the bin of each return. In a halt it is missing, and so no sign of calm."""
        returns = traded_returns(prices)
        self.period.check(returns)
        return pd.Series(self.bins.encode(returns), returns.index).where(returns.notna())


def check_size(regimes: int, bins: int) -> None:
    """Refuse a number of regimes or of bins that is out of range."""
    for name, value, least, most in (
        ("regimes", regimes, 2, MAX_REGIMES),
        ("bins", bins, MIN_BINS, MAX_BINS),
    ):
        if not isinstance(value, Integral) or not least <= value <= most:
            raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def returns_needed(regimes: int, bins: int) -> int:
    """Return the shortest history that a model of this size is fitted to."""
    return max(MIN_RETURNS, 2 * regimes * bins)


def check_history(returns: pd.Series, regimes: int = 2, bins: int = STANDARD_BINS) -> None:
    """Refuse a history that is too short, or too still, to have regimes."""
    check_size(regimes, bins)
    if len(returns) < (needed := returns_needed(regimes, bins)):
        raise InputError(
            f"the history is too short: it has {len(returns)} returns, and the model needs at "
            f"least {needed}; supply a longer history"
        )
    # Rounding hides the noise in the last digits of a price that grows at a fixed rate.
    if len(Bins.from_returns(returns.round(9), bins)) < 2:
        cause = "the price is constant" if not returns.any() else "the returns are all but constant"
        raise InputError(
            f"{cause} from {returns.index[0]:%Y-%m-%d} to {returns.index[-1]:%Y-%m-%d}, so there "
            "is nothing to model; use a column or a span of time in which the price moves"
        )


def _deviations(weights: Floats, returns: Floats) -> Floats:
    """Return each state's standard deviation, given its (T, N) probability on each day.

    The outer bins do not tell a bad day from a crash, so a crash may fall in a calm spell, and
    would make that state the most volatile. So a crash counts towards the state that is the most
    volatile when the extremes are clipped.
    """

    def spread(weights: Floats, values: Floats) -> Floats:
        shares = weights / weights.sum(axis=0)
        return np.asarray(np.sqrt((shares * (values[:, None] - values @ shares) ** 2).sum(axis=0)))

    usual = spread(weights, returns.clip(*np.quantile(returns, [0.01, 0.99])))
    freak = np.abs(returns - np.median(returns)) > FREAK * usual.max()
    wildest = np.arange(len(usual)) == usual.argmax()
    return spread(np.where(freak[:, None], wildest, weights), returns)


def _names(regimes: int) -> list[str]:
    between = {3: ["normal"], 4: ["normal", "nervous"]}
    return ["calm", *between.get(regimes, [f"level_{n}" for n in range(2, regimes)]), "turbulent"]


def _starts(returns: Floats, bins: Bins, regimes: int, seed: int) -> Iterator[HMM]:
    """Yield sticky models to start from: one that groups days by recent volatility, then random."""
    template = sticky_model(regimes, len(bins), stay=STAY)

    def sticky(weights: Floats) -> HMM:
        return template.replace(emission=weights / weights.sum(axis=1, keepdims=True))

    recent = np.convolve(np.abs(returns), np.ones(min(WINDOW, len(returns))), mode="same")
    groups = np.array_split(returns[np.argsort(recent, kind="stable")], regimes)
    yield sticky(np.array([bins.counts(group) for group in groups]) + BIN_PSEUDOCOUNT)
    random = np.random.default_rng(seed)
    for _ in range(RESTARTS if regimes > 2 else 0):
        yield sticky(bins.counts(returns) * random.gamma(2, size=(regimes, len(bins))))
