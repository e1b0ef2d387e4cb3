"""The regimes of one price history, in-sample: where the market stands, and how it got there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from applications.market.forecast import LEVELS, calibrate
from applications.market.model import RegimeModel
from applications.market.prices import Prices, clean_prices, log_returns
from applications.market.symbols import STANDARD_BINS


@dataclass(frozen=True)
class Outlook:
    """Where things stand at the last close. Durations are in the data's own period.

    Attributes:
        date: The date of the last price.
        regime: The likeliest regime.
        probability: Its probability.
        since: The first date of its present spell.
        lasted: The length of that spell so far.
        expected_remaining: How much longer it should last, if it is indeed the regime.
        var_1: The loss (100 × log change) that the next return exceeds with probability 1%.
        var_5: The same for 5%.
    """

    date: pd.Timestamp
    regime: str
    probability: float
    since: pd.Timestamp
    lasted: int
    expected_remaining: float
    var_1: float
    var_5: float


@dataclass(frozen=True, eq=False)
class Regimes:
    """A history as told by a model that was fitted to all of it; see `backtest` for a fair test.

    Attributes:
        model: The fitted model.
        prices: The prices, cleaned.
        days: By date: `return`, `p_turbulent`, `regime`, and `p_` for each other regime.
        spells: A row for each stay in a regime: `regime`, `start`, `end`, `length`, and the
            `change` in price in percent.
        today: The outlook at the last close.
        smoothed: Whether `days` and `spells` use later prices too.
        evidence: The gain in log-likelihood over independent returns, less BIC's charge for the
            extra parameters. Below zero, the regimes may be mere noise.
    """

    model: RegimeModel
    prices: pd.Series
    days: pd.DataFrame
    spells: pd.DataFrame
    today: Outlook
    smoothed: bool
    evidence: float


def find_regimes(
    prices: Prices, regimes: int = 2, bins: int = STANDARD_BINS, smooth: bool = False, seed: int = 0
) -> Regimes:
    """Fit a model to a price history, and date its regimes.

    Args:
        prices: Prices by date.
        regimes: How many levels of volatility to tell apart.
        bins: How many symbols to cut the returns into.
        smooth: Judge each date by later prices too, and not only by those up to its close.
        seed: Seed of the fit's random starts.

    Example:
        >>> import hmm_datasets
        >>> from applications.market import read_prices
        >>> found = find_regimes(read_prices(hmm_datasets.embedded("wti")))
        >>> found.days.loc["2008-12-19", "regime"]
        'turbulent'
    """
    prices = clean_prices(prices)
    model = RegimeModel.train(prices, regimes, bins, seed)
    returns = log_returns(prices)
    probabilities = model.probabilities(prices, smooth)
    days = day_table(returns, probabilities)
    spells = _spells(days)
    last = spells.iloc[-1]
    at_risk = calibrate(model.forecasts(prices).losses(), returns.to_numpy())[-1]
    today = Outlook(
        date=last["end"],
        regime=last["regime"],
        probability=float(probabilities.iloc[-1].max()),
        since=last["start"],
        lasted=int(last["length"]),
        # A Markov chain has no memory: the time to come does not depend on the time so far.
        expected_remaining=float(model.describe().loc[last["regime"], "duration"]) - 1,
        **dict(zip(LEVELS, at_risk.tolist(), strict=True)),
    )
    return Regimes(model, prices, days, spells, today, smooth, _evidence(model, returns))


def day_table(returns: pd.Series, probabilities: pd.DataFrame, **first: Any) -> pd.DataFrame:
    """Return the table by date that both commands write; `first` follows `p_turbulent`."""
    *calmer, _ = probabilities.columns
    columns = {"return": returns, "p_turbulent": probabilities["turbulent"], **first}
    columns["regime"] = probabilities.idxmax(axis=1)
    return pd.DataFrame(columns | {f"p_{name}": probabilities[name] for name in calmer})


def _spells(days: pd.DataFrame) -> pd.DataFrame:
    regime = days["regime"].to_numpy()
    starts = np.flatnonzero(np.append(True, regime[1:] != regime[:-1]))
    stops = np.append(starts[1:], len(days))
    columns = {
        "regime": regime[starts],
        "start": days.index[starts],
        "end": days.index[stops - 1],
        "length": stops - starts,
        "change": 100 * np.expm1(np.add.reduceat(days["return"].to_numpy(), starts) / 100),
    }
    return pd.DataFrame(columns)


def _evidence(model: RegimeModel, returns: pd.Series) -> float:
    counts = model.bins.counts(returns)
    independent = counts @ np.log(counts / len(returns))
    gain = model.hmm.log_likelihood(model.bins.encode(returns)) - independent
    regimes = len(model.names)
    extra_parameters = (regimes - 1) * (len(model.bins) - 1 + regimes)
    return float(gain - extra_parameters * math.log(len(returns)) / 2)
