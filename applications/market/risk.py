"""Value at risk, expected shortfall and volatility, from the ladder and its own past breaches.

A forecast depends on the prices up to its eve and on nothing else, so `forecast_risk` gives the
very figures that a backtest holds against the next day.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral

import numpy as np
import pandas as pd

from applications.market.ladder import Ladder
from applications.market.mixtures import Mixtures
from applications.market.model import MIN_RETURNS, check_history
from applications.market.prices import Prices, clean_prices, log_returns
from hmmcore import InputError
from hmmcore.support import Floats

LEVELS = {"var_1": 0.01, "var_5": 0.05}  # The values at risk that are corrected and tested.
MIN_LEVEL, MAX_LEVEL = 0.01, 50.0  # In percent. The least is one day in forty years.
MAX_HORIZON = 366
WINDOW = 3750  # Returns in a fit: fifteen years of days. Older ones made forecasts no better.
EARLY_REFITS = (MIN_RETURNS, 200, 400)  # A short history cannot wait for the end of the year.
YEAR_END = pd.Timedelta(days=3)  # The last close of a year is seldom further from its end.
LEARNING_RATE = 0.05  # A breach raises the value at risk by about 5%, and quiet days lower it.
MAX_CORRECTION = 4.0  # Years of stale prices must not talk the value at risk down to nothing.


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
    ladder, forecasts, outcomes = _apply(returns, ladder, threads)
    # The first period is read from the finer table, as the backtest reads it.
    coming = [forecasts[-1:]]
    if horizon > 1:
        coming.append(ladder.totals(forecasts.weights[-1], horizon)[1:])
    fall, falls = _tail(coming, corrections(forecasts, outcomes)[-1], level)
    rise, rises = _tail(
        [each.mirrored() for each in coming],
        corrections(forecasts.mirrored(), -outcomes)[-1],
        level,
    )
    volatility = np.concatenate([each.deviation() for each in coming])
    ahead = falls.join(rises.add_prefix("upper_")).set_axis(pd.RangeIndex(1, horizon + 1))
    ahead.insert(0, "volatility", volatility)
    return Risk(
        ladder=ladder,
        prices=prices,
        level=level,
        horizon=horizon,
        lower=fall,
        upper=rise,
        volatility=float(volatility[-1]),
        ahead=ahead.rename_axis("horizon"),
        past_volatility=pd.Series(forecasts.deviation()[1:], returns.index[-len(outcomes) :]),
    )


def value_at_risk(returns: pd.Series, ladder: Ladder | None, threads: int | None = None) -> Floats:
    """Return the next period's value at risk at each of the `LEVELS`."""
    _, forecasts, outcomes = _apply(returns, ladder, threads)
    return np.asarray(losses(forecasts[-1:])[0] * corrections(forecasts, outcomes)[-1])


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


def fit_ladder(returns: pd.Series, threads: int | None = None) -> Ladder:
    """Fit the ladder that is in force after these returns: that of the last refit."""
    training = returns.iloc[_window(returns)]
    check_history(training)
    return Ladder.fit(training, threads)


def walk(
    returns: pd.Series, first: int, threads: int | None = None
) -> Iterator[tuple[Mixtures, Floats]]:
    """Yield the forecasts of the returns from row `first` on, and their corrections, fit by fit."""
    later = [row for row in _refits(returns) if first < row < len(returns)]
    for start, stop in pairwise([first, *later, len(returns)]):
        # The eve of a fit's last forecast is the last date on which that fit is in force.
        _, forecasts, outcomes = _apply(returns.iloc[: stop - 1], None, threads)
        yield forecasts[start - stop :], corrections(forecasts, outcomes)[start - stop :]


def losses(forecasts: Mixtures) -> Floats:
    """Return the (T, levels) uncorrected values at risk, as losses of zero or more."""
    return np.maximum(np.column_stack([-forecasts.quantile(p) for p in LEVELS.values()]), 0)


def corrections(forecasts: Mixtures, returns: Floats) -> Floats:
    """Return the (T, levels) factors on `losses` that the breaches of earlier rows have taught.

    The log of a factor rises by `LEARNING_RATE × (breach − level)` after each return, which steers
    the rate of breaches to its level even where the model is wrong.

    Args:
        forecasts: T forecasts.
        returns: What then happened in each but the last.
    """
    raw, limit, columns = losses(forecasts), math.log(MAX_CORRECTION), []
    for level, column in zip(LEVELS.values(), raw.T.tolist(), strict=True):
        logs = [0.0]
        for outcome, loss in zip(returns.tolist(), column, strict=False):
            breach = outcome < -loss * math.exp(logs[-1])
            logs.append(min(max(logs[-1] + LEARNING_RATE * (breach - level), -limit), limit))
        columns.append(np.exp(logs))
    rare, common = columns
    # The levels are corrected apart, but the rarer loss can never be the smaller one.
    least = common * raw[:, 1] / np.where(raw[:, 0] > 0, raw[:, 0], 1)
    return np.column_stack([np.maximum(rare, least), common])


def _apply(
    returns: pd.Series, ladder: Ladder | None, threads: int | None
) -> tuple[Ladder, Mixtures, Floats]:
    """Return the ladder, its forecasts since the start of its window, and what then happened."""
    if ladder:
        ladder.period.check(returns)
    ladder = ladder or fit_ladder(returns, threads)
    outcomes = returns.to_numpy()[_window(returns).start :]
    return ladder, ladder.forecasts(outcomes, threads), outcomes


def _tail(coming: list[Mixtures], factors: Floats, level: float) -> tuple[Tail, pd.DataFrame]:
    """Return the lower tail at the last horizon, and at each."""
    probability = level / 100
    # Other levels have too few breaches of their own to learn from, or need not learn apart.
    factor = float(np.interp(np.log(probability), np.log(list(LEVELS.values())), factors))
    columns = {
        "value_at_risk": np.concatenate([each.quantile(probability) for each in coming]),
        "expected_shortfall": np.concatenate([each.tail_mean(probability) for each in coming]),
    }
    table = (-factor * pd.DataFrame(columns)).clip(lower=0)
    return Tail(**table.iloc[-1].to_dict(), correction=factor), table


def _refits(returns: pd.Series) -> list[int]:
    """Return the numbers of returns after which the ladder is fitted anew."""
    year_ends = np.flatnonzero(np.diff((returns.index + YEAR_END).year)) + 2
    return sorted(
        n for n in {*EARLY_REFITS, *year_ends.tolist()} if MIN_RETURNS <= n <= len(returns)
    )


def _window(returns: pd.Series) -> slice:
    """Return the rows that the last refit was made on."""
    stop = max(_refits(returns), default=len(returns))
    return slice(max(0, stop - WINDOW), stop)
