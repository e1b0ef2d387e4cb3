"""What staying out of turbulent markets would have earned, and how much of that may be luck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hmmcore.support import Floats

RESAMPLES = 2000
CONFIDENCE = 0.95
MIN_BLOCKS = 10  # A bootstrap of fewer blocks says too little to give an interval.


@dataclass(frozen=True)
class Performance:
    """A strategy's record, as fractions. Cash earns nothing, and Sharpe's ratio assumes so."""

    annual_return: float
    volatility: float
    sharpe: float
    max_drawdown: float

    @classmethod
    def of(cls, returns: pd.Series, per_year: float) -> "Performance":
        """Measure a series of returns, each 100 × a log change."""
        logs = returns.to_numpy() / 100
        wealth, simple = np.append(0, logs.cumsum()), np.expm1(logs)
        return cls(
            annual_return=float(np.expm1(logs.mean() * per_year)),
            volatility=float(simple.std() * np.sqrt(per_year)),
            sharpe=float(_sharpe(simple.mean(), np.mean(simple**2), per_year)),
            max_drawdown=float(1 - np.exp(np.min(wealth - np.maximum.accumulate(wealth)))),
        )


@dataclass(frozen=True)
class Difference:
    """By how much the model beat a baseline, with a 95% interval; NaN if the test is too short."""

    value: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """What the interval shows: "better", "worse", or "no clear difference"."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no clear difference"

    def judged(self, style: str) -> str:
        """Put the difference into words that claim no more than its interval shows."""
        if np.isnan(self.low):
            return f"{self.value:{style}}: the test is too short to judge"
        interval = f"95% interval {self.low:{style}} to {self.high:{style}}"
        return f"{self.value:{style}} ({interval}): {self.verdict}"


def risk_off(returns: pd.Series, invested: pd.Series, cost: float) -> pd.Series:
    """Return the returns of holding only when `invested`, less `cost` basis points a trade.

    Like buy-and-hold, the strategy owns the asset on the eve of the test.
    """
    trades = invested != invested.shift(fill_value=True)
    return returns * invested + trades * 100 * np.log1p(-cost / 10_000)


def mean_difference(ours: pd.Series, theirs: pd.Series, seed: int) -> Difference:
    """Compare the means of two scores that were taken on the same dates."""
    gains = ours.to_numpy(float) - theirs.to_numpy(float)
    return _with_interval(_resampled_means(gains[:, None], seed)[:, 0])


def sharpe_difference(ours: pd.Series, theirs: pd.Series, per_year: float, seed: int) -> Difference:
    """Compare the Sharpe ratios of two series of returns on the same dates."""
    simple = np.expm1(np.column_stack([ours, theirs]) / 100)
    means = _resampled_means(np.hstack([simple, simple**2]), seed)
    ratios = _sharpe(means[:, :2], means[:, 2:], per_year)
    return _with_interval(ratios[:, 0] - ratios[:, 1])


def _sharpe(mean: Floats, mean_square: Floats, per_year: float) -> Floats:
    """Return the annual Sharpe ratio, which is zero for a strategy that never leaves cash."""
    variance = mean_square - mean**2
    return np.asarray(mean * np.sqrt(per_year / np.where(variance > 0, variance, np.inf)))


def _resampled_means(columns: Floats, seed: int) -> Floats:
    """Return the columns' means, and below them those of each circular block bootstrap.

    Volatility clusters, so days are drawn in blocks, of √T days, and not singly.
    """
    length, means = len(columns), columns.mean(axis=0, keepdims=True)
    block = round(np.sqrt(length))
    if (blocks := round(length / block)) < MIN_BLOCKS:
        return np.asarray(means)
    totals = np.vstack([0 * means, columns, columns[: block - 1]]).cumsum(axis=0)
    block_means = (totals[block:] - totals[:-block]) / block
    starts = np.random.default_rng(seed).integers(length, size=(blocks, RESAMPLES))
    return np.vstack([means, block_means[starts].mean(axis=0)])


def _with_interval(values: Floats) -> Difference:
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(values[1:], [tail, 1 - tail]) if len(values) > 1 else (np.nan, np.nan)
    return Difference(float(values[0]), float(low), float(high))
