"""The regimes of one price history: where the market stands, and how it got there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from applications.market.correction import LEVELS
from applications.market.model import RegimeModel
from applications.market.prices import Prices, clean_prices, log_returns, traded_returns, unit_of
from applications.market.risk import value_at_risk
from applications.market.saved import MarketModel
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
        expected_remaining: How much longer it should last, counting as zero the chance that it
            is already over.
        var_1: The loss (100 × log change) that the next return exceeds with probability 1%, by
            the ladder.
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
    """A history as told by a regime model; see `backtest` for a fair test.

    Attributes:
        model: The fitted model.
        prices: The prices, cleaned.
        days: By date: `return`, `p_turbulent`, `regime`, and `p_` for each other regime.
        spells: A row for each stay in a regime: `regime`, `start`, `end`, `length`, and the
            `change` in price in percent, or in a rate in basis points.
        today: The outlook at the last close.
        smoothed: Whether `days` and `spells` use later prices too.
        evidence: The gain in log-likelihood over independent returns, less BIC's charge for the
            extra parameters. Below zero, the regimes may be mere noise.
        in_sample: Whether the model was fitted to these prices.
    """

    model: RegimeModel
    prices: pd.Series
    days: pd.DataFrame
    spells: pd.DataFrame
    today: Outlook
    smoothed: bool
    evidence: float
    in_sample: bool = True


def find_regimes(
    prices: Prices,
    regimes: int = 2,
    bins: int = STANDARD_BINS,
    smooth: bool = False,
    seed: int = 0,
    model: MarketModel | RegimeModel | None = None,
    threads: int | None = None,
) -> Regimes:
    """Fit a model to a price history, and date its regimes.

    Args:
        prices: Prices by date.
        regimes: How many levels of volatility to tell apart.
        bins: How many symbols to cut the returns into.
        smooth: Judge each date by later prices too, and not only by those up to its close.
        seed: Seed of the fit's random starts.
        model: Models that were fitted before, to use in place of a fit. With regimes alone, such
            as an earlier result's `model`, the ladder is fitted afresh.
        threads: How many to use; by default, all cores.

    Example:
        >>> import hmm_datasets
        >>> from applications.market import read_prices
        >>> found = find_regimes(read_prices(hmm_datasets.embedded("wti")))
        >>> found.days.loc["2008-12-19", "regime"]
        'turbulent'
    """
    prices = clean_prices(prices)
    if isinstance(model, RegimeModel):
        model = MarketModel(model, None, unit_of(prices))
    models = model or MarketModel.train(prices, regimes, bins, seed, threads)
    returns = log_returns(prices)
    at_risk = value_at_risk(returns, models.ladder_for(prices), threads)
    probabilities = models.regimes.probabilities(prices, smooth)
    days = day_table(returns, probabilities)
    spells = _spells(days, unit_of(prices))
    last, probability = spells.iloc[-1], float(probabilities.iloc[-1].max())
    # A Markov chain has no memory: the time to come does not depend on the time so far.
    further_stay = float(models.regimes.describe().loc[last["regime"], "duration"]) - 1
    today = Outlook(
        date=last["end"],
        regime=last["regime"],
        probability=probability,
        since=last["start"],
        lasted=int(last["length"]),
        expected_remaining=probability * further_stay,
        **dict(zip(LEVELS, at_risk.tolist(), strict=True)),
    )
    evidence = _evidence(models.regimes, traded_returns(prices).dropna())
    return Regimes(models.regimes, prices, days, spells, today, smooth, evidence, model is None)


def day_table(returns: pd.Series, probabilities: pd.DataFrame, **first: Any) -> pd.DataFrame:
    """Return the table by date that both commands write; `first` follows `p_turbulent`."""
    *calmer, _ = probabilities.columns
    columns = {"return": returns, "p_turbulent": probabilities["turbulent"], **first}
    columns["regime"] = probabilities.idxmax(axis=1)
    return pd.DataFrame(columns | {f"p_{name}": probabilities[name] for name in calmer})


def _spells(days: pd.DataFrame, unit: str) -> pd.DataFrame:
    regime = days["regime"].to_numpy()
    starts = np.flatnonzero(np.append(True, regime[1:] != regime[:-1]))
    stops = np.append(starts[1:], len(days))
    total = np.add.reduceat(days["return"].to_numpy(), starts)
    columns = {
        "regime": regime[starts],
        "start": days.index[starts],
        "end": days.index[stops - 1],
        "length": stops - starts,
        "change": total if unit == "bp" else 100 * np.expm1(total / 100),
    }
    return pd.DataFrame(columns)


def _evidence(model: RegimeModel, returns: pd.Series) -> float:
    counts = model.bins.counts(returns)
    independent = xlogy(counts, counts / len(returns)).sum()
    gain = model.hmm.log_likelihood(model.bins.encode(returns)) - independent
    regimes = len(model.names)
    extra_parameters = (regimes - 1) * (len(model.bins) - 1 + regimes)
    return float(gain - extra_parameters * math.log(len(returns)) / 2)
