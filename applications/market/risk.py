"""Value at risk, expected shortfall and volatility, from the ladder and its own past breaches."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from applications.market.correction import LEVELS, corrections, losses
from applications.market.ladder import Ladder
from applications.market.mixtures import Mixtures
from applications.market.prices import Prices, clean_prices, log_returns
from applications.market.refits import Track
from hmmcore import InputError
from hmmcore.support import Floats

MIN_LEVEL, MAX_LEVEL = 0.01, 50.0  # In percent. The least is one day in forty years.
MAX_HORIZON = 366


@dataclass(frozen=True)
class Tail:
    """How far the price may go one way. Both figures are sizes, in the units of a return.

    Attributes:
        value_at_risk: The move that is exceeded with the probability of the level.
        expected_shortfall: The mean move when it is exceeded.
        correction: What past breaches have multiplied the ladder's own two figures by.
    """

    value_at_risk: float
    expected_shortfall: float
    correction: float


@dataclass(frozen=True, eq=False)
class Risk:
    """The risk of the periods after the last close.

    Attributes:
        ladder: The model.
        prices: The prices, cleaned.
        level: The probability of each tail, in percent.
        horizon: How many periods' returns are added up.
        lower: The risk of a fall, which is a holder's.
        upper: The risk of a rise, which is a short seller's.
        volatility: The standard deviation of the return over the horizon.
        ahead: For each horizon from 1: `volatility`, `value_at_risk`, `expected_shortfall`,
            `upper_value_at_risk` and `upper_expected_shortfall`.
        past_volatility: By date, the next period's volatility as it looked at that close.
    """

    ladder: Ladder
    prices: pd.Series
    level: float
    horizon: int
    lower: Tail
    upper: Tail
    volatility: float
    ahead: pd.DataFrame
    past_volatility: pd.Series

    @property
    def annual_volatility(self) -> float:
        """The `volatility` as a yearly rate."""
        return self.volatility * math.sqrt(self.ladder.period.per_year / self.horizon)


def forecast_risk(
    prices: Prices,
    level: float = 1.0,
    horizon: int = 1,
    ladder: Ladder | None = None,
    threads: int | None = None,
) -> Risk:
    """Forecast how far the price may fall or rise after its last close.

    Args:
        prices: Prices by date.
        level: The probability of each tail, in percent: 1 is the "99% value at risk".
        horizon: How many periods ahead, in the prices' own period.
        ladder: A model that was fitted before. By default, one is fitted to these prices.
        threads: How many to use; by default, all cores.

    Example:
        >>> import hmm_datasets
        >>> from applications.market import read_prices
        >>> prices = read_prices(hmm_datasets.embedded("wti"))
        >>> crisis, lull = forecast_risk(prices[:"2008"]), forecast_risk(prices[:"2013"])
        >>> crisis.lower.value_at_risk > 4 * lull.lower.value_at_risk
        True
    """
    check_question(level, horizon)
    prices = clean_prices(prices)
    returns = log_returns(prices)
    track = Track.of(returns, ladder, threads)
    ladder, forecasts, outcomes = track.ladder, track.forecasts, track.outcomes
    coming = [forecasts[-1:]]  # This table is finer than that of the sums, and is the backtest's.
    if horizon > 1:
        coming.append(ladder.totals(forecasts.weights[-1], horizon, forecasts.scales[-1])[1:])
    fall, falls = _lower_tail(coming, corrections(forecasts, outcomes)[-1], level)
    # A rise is a fall in the mirror.
    mirrored = [each.mirrored() for each in coming]
    rise, rises = _lower_tail(mirrored, corrections(forecasts.mirrored(), -outcomes)[-1], level)
    volatility = np.concatenate([each.deviation() for each in coming])
    ahead = falls.join(rises.add_prefix("upper_"))
    ahead.insert(0, "volatility", volatility)
    return Risk(
        ladder=ladder,
        prices=prices,
        level=level,
        horizon=horizon,
        lower=fall,
        upper=rise,
        volatility=float(volatility[-1]),
        ahead=ahead.set_axis(pd.RangeIndex(1, horizon + 1, name="horizon")),
        past_volatility=pd.Series(forecasts.deviation()[1:], returns.index[-len(outcomes) :]),
    )


def value_at_risk(returns: pd.Series, ladder: Ladder | None, threads: int | None) -> Floats:
    """Return the next period's value at risk at each of the `LEVELS`."""
    track = Track.of(returns, ladder, threads)
    factors = corrections(track.forecasts, track.outcomes)[-1]
    return np.asarray(losses(track.forecasts[-1:])[0] * factors)


def check_question(level: float, horizon: int) -> None:
    """Refuse a level or a horizon that is out of range."""
    if not MIN_LEVEL <= level <= MAX_LEVEL:
        raise InputError(
            f"the level is the probability of a tail in percent, from {MIN_LEVEL} to "
            f"{MAX_LEVEL:g}, not {level:g}; for 99% confidence, it is 1"
        )
    if not isinstance(horizon, Integral) or not 1 <= horizon <= MAX_HORIZON:
        raise InputError(
            f"the horizon must be a whole number from 1 to {MAX_HORIZON}, not {horizon!r}"
        )


def _lower_tail(coming: list[Mixtures], factors: Floats, level: float) -> tuple[Tail, pd.DataFrame]:
    """Return the tail at the last horizon, and a row for each. `factors` are those of `LEVELS`."""
    probability = level / 100
    # A rarer level has too few breaches to learn from, so the tested levels lend their factors.
    factor = float(np.interp(np.log(probability), np.log(list(LEVELS.values())), factors))
    columns = {
        "value_at_risk": np.concatenate([each.quantile(probability) for each in coming]),
        "expected_shortfall": np.concatenate([each.tail_mean(probability) for each in coming]),
    }
    table = (-factor * pd.DataFrame(columns)).clip(lower=0)
    return Tail(**table.iloc[-1].to_dict(), correction=factor), table
