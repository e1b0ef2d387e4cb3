"""The usual tests of a value at risk: is it breached as seldom as it says, and not in runs?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr, chdtrc, xlogy

from hmmcore.support import Array, Floats

YEAR = 250  # The periods in which supervisors count breaches.
SIGNIFICANCE = 0.05
# Basel's traffic light: each zone ends at this probability of so many breaches or fewer.
ZONES = {"green": 0.95, "yellow": 0.9999}


@dataclass(frozen=True)
class Coverage:
    """The record of one value at risk.

    Attributes:
        breaches: How many losses exceeded it.
        expected: How many should have.
        rate: The breaches as a fraction of the periods.
        kupiec_p: Kupiec's test. Below 0.05, the breaches are too many or too few for chance.
        independence_p: Christoffersen's test. Below 0.05, a breach changes the odds of another.
        worst_250: The most breaches in any 250 periods in a row, or in all if there are fewer.
        zone: That count's colour in the Basel traffic light: "green", "yellow" or "red".
        quantile_loss: The mean pinball loss, which is least for the true quantile.
    """

    breaches: int
    expected: float
    rate: float
    kupiec_p: float
    independence_p: float
    worst_250: int
    zone: str
    quantile_loss: float

    @classmethod
    def of(cls, returns: pd.Series, at_risk: pd.Series, level: float) -> "Coverage":
        """Test losses that should each have been exceeded with probability `level`."""
        breached = (returns < -at_risk).to_numpy(int)
        count, periods = int(breached.sum()), len(breached)
        counts = np.array([periods - count, count])
        pairs = np.bincount(2 * breached[:-1] + breached[1:], minlength=4).reshape(2, 2)
        if_independent = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / max(pairs.sum(), 1)
        span = min(YEAR, periods)
        worst = int(np.convolve(breached, np.ones(span, int)).max())
        chance = bdtr(worst, span, level)
        return cls(
            breaches=count,
            expected=level * periods,
            rate=count / periods,
            kupiec_p=_likelihood_ratio_p(counts, periods * np.array([1 - level, level])),
            independence_p=_likelihood_ratio_p(pairs, if_independent),
            worst_250=worst,
            zone=next((zone for zone, top in ZONES.items() if chance < top or not worst), "red"),
            quantile_loss=float(quantile_losses(returns, at_risk, level).mean()),
        )

    @property
    def rate_verdict(self) -> str:
        """What Kupiec's test shows: "as expected", "too many", "too few" or "undecided"."""
        if self.kupiec_p >= SIGNIFICANCE:
            return "as expected" if self.expected >= 1 else "undecided"
        return "too many" if self.breaches > self.expected else "too few"

    @property
    def independence_verdict(self) -> str:
        """What Christoffersen's test shows: "independent", "not independent" or "undecided"."""
        if self.breaches < 2:
            return "undecided"
        return "independent" if self.independence_p >= SIGNIFICANCE else "not independent"


def quantile_losses(returns: pd.Series, at_risk: pd.Series, level: float) -> pd.Series:
    """Charge `level` for each unit of loss to spare, and `1 - level` for each unit of excess."""
    spare = returns + at_risk
    return spare * (level - (spare < 0))


def historical_simulation(returns: pd.Series, level: float) -> pd.Series:
    """Return the simplest value at risk: the quantile of the 250 returns before each date."""
    return (-returns.rolling(YEAR, min_periods=1).quantile(level).shift()).clip(lower=0)


def _likelihood_ratio_p(seen: Array, expected: Floats) -> float:
    """Return the p-value of counts against what a model with one parameter fewer expects."""
    statistic = 2 * (xlogy(seen, seen) - xlogy(seen, expected)).sum()
    return float(chdtrc(1, max(statistic, 0)))
