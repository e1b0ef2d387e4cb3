"""What staying out of turbulent markets would have earned."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from applications.market.bootstrap import Difference, resampled_means
from hmmcore.support import Floats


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


def risk_off(returns: pd.Series, invested: pd.Series, cost: float) -> pd.Series:
    """Return the returns of holding only when `invested`, less `cost` basis points a trade.

    Like buy-and-hold, the strategy owns the asset on the eve of the test.
    """
    trades = invested != invested.shift(fill_value=True)
    return returns * invested + trades * 100 * np.log1p(-cost / 10_000)


def sharpe_difference(ours: pd.Series, theirs: pd.Series, per_year: float, seed: int) -> Difference:
    """Compare the Sharpe ratios of two series of returns on the same dates."""
    simple = np.expm1(np.column_stack([ours, theirs]) / 100)
    means = resampled_means(np.hstack([simple, simple**2]), seed)
    ratios = _sharpe(means[:, :2], means[:, 2:], per_year)
    return Difference.of(ratios[:, 0] - ratios[:, 1])


def _sharpe(mean: Floats, mean_square: Floats, per_year: float) -> Floats:
    """Return the annual Sharpe ratio, which is zero for a strategy that never leaves cash."""
    variance = mean_square - mean**2
    return np.asarray(mean * np.sqrt(per_year / np.where(variance > 0, variance, np.inf)))
