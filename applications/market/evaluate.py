"""The walk-forward test: everything said about a day is worked out from earlier days alone."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from applications.market.forecast import LEVELS, Forecasts, calibrate
from applications.market.history import day_table
from applications.market.model import RegimeModel, check_history, returns_needed
from applications.market.prices import Period, Prices, clean_prices, log_returns
from applications.market.strategy import (
    Difference,
    Performance,
    mean_difference,
    risk_off,
    sharpe_difference,
)
from applications.market.symbols import STANDARD_BINS, Bins
from hmmcore import InputError
from hmmcore.support import Floats, progress

COST = 5.0  # Basis points a trade: a liquid index fund's spread and fees.
MAX_COST = 1000.0
# By default the first fit gets ten calendar years, or else two, if as many again are left to test.
TRAINING_YEARS = (10, 2)
TEST_YEARS = (2, 1)
# Losses, no change and gains. The least positive number parts the last two.
_SIGNS = Bins(np.array([0.0, np.nextafter(0, 1)]))


@dataclass(frozen=True, eq=False)
class Backtest:
    """The outcome of a walk-forward test. Rates and accuracies are fractions.

    Attributes:
        days: By date: the `return`; the forecasts made the evening before (`p_turbulent`, `var_1`,
            `var_5`, `regime`, `p_` for each other regime, and `up`); the `log_score` and
            `baseline_log_score` that they earned; whether the strategy was `invested`, and its
            `strategy_return`.
        prices: The prices, from the eve of the test on.
        names: The regimes, calmest first.
        period: The time between prices.
        cost: Basis points charged for each trade.
        log_score: The mean log probability given to the standard bin that the return fell in.
        baseline_log_score: The same for independent returns.
        log_score_gain: The first less the second.
        breaches: How often the loss exceeded `var_1` and `var_5`.
        uncalibrated_breaches: The same before past breaches corrected the values at risk.
        direction_accuracy: How often the likelier of up and down came true.
        always_up_accuracy: How often the price rose.
        direction_gain: The first less the second.
        switches_per_year: How often `p_turbulent` crossed one half, and so the strategy traded.
        strategy: The record of holding cash whenever turbulence is more likely than not.
        buy_and_hold: The record of never selling.
        sharpe_gain: The first's Sharpe ratio less the second's.
    """

    days: pd.DataFrame
    prices: pd.Series
    names: list[str]
    period: Period
    cost: float
    log_score: float
    baseline_log_score: float
    log_score_gain: Difference
    breaches: dict[str, float]
    uncalibrated_breaches: dict[str, float]
    direction_accuracy: float
    always_up_accuracy: float
    direction_gain: Difference
    switches_per_year: float
    strategy: Performance
    buy_and_hold: Performance
    sharpe_gain: Difference


def backtest(
    prices: Prices,
    test_from: str | date | None = None,
    regimes: int = 2,
    bins: int = STANDARD_BINS,
    cost: float = COST,
    seed: int = 0,
) -> Backtest:
    """Forecast each return from `test_from` on, refitting to all earlier ones every January.

    Args:
        prices: Prices by date.
        test_from: The first date to forecast: "2000-01-31", or "2000" for that January. By
            default, the January after ten years of history, or after two if it is short.
        regimes: How many levels of volatility to tell apart.
        bins: How many symbols the model uses. The log score always uses the standard ten.
        cost: Basis points charged each time that the strategy buys or sells.
        seed: Seed of the fits' random starts and of the bootstrap.

    Example:
        >>> import hmm_datasets
        >>> from applications.market import read_prices
        >>> test = backtest(read_prices(hmm_datasets.embedded("wti")), test_from="2010")
        >>> test.log_score_gain.verdict
        'better'
    """
    if not 0 <= cost <= MAX_COST:
        raise InputError(f"the cost must be from 0 to {MAX_COST:.0f} basis points, not {cost}")
    prices = clean_prices(prices)
    returns = log_returns(prices)
    check_history(returns, regimes, bins)
    first = _first_test_row(returns.index, test_from, returns_needed(regimes, bins))
    januaries = np.flatnonzero(np.diff(returns.index.year)) + 1
    refits = [first, *januaries[januaries > first].tolist(), len(returns)]

    years, losses = [], []
    with progress("Walking forward", len(refits) - 1) as advance:
        for start, stop in pairwise(refits):
            # Return i is the step from price i to price i + 1.
            model = RegimeModel.train(prices.iloc[: start + 1], regimes, bins, seed)
            forecasts = model.forecasts(prices.iloc[:stop])
            years.append(_score(forecasts[start:], returns.iloc[start:stop], model.names))
            # The first model's own training period serves to warm up the calibration.
            losses.append(forecasts[0 if start == first else start :].losses())
            advance(1)

    scored, raw = pd.concat(years), np.vstack(losses)
    at_risk = dict(zip(LEVELS, calibrate(raw, returns.to_numpy())[first:].T, strict=True))
    days = day_table(returns.iloc[first:], scored[model.names], **at_risk)
    days = days.join(scored.drop(columns=model.names))
    days["invested"] = days["p_turbulent"] <= 0.5
    days["strategy_return"] = risk_off(days["return"], days["invested"], cost)

    outcome, period = days["return"], Period.of(returns.index)
    rose, right = outcome > 0, (outcome > 0).where(days["up"], outcome < 0)
    switches = np.count_nonzero(np.diff(days["invested"]))
    return Backtest(
        days=days,
        prices=prices.iloc[first:],
        names=model.names,
        period=period,
        cost=cost,
        log_score=float(days["log_score"].mean()),
        baseline_log_score=float(days["baseline_log_score"].mean()),
        log_score_gain=mean_difference(days["log_score"], days["baseline_log_score"], seed),
        breaches=_breaches(outcome, days[list(LEVELS)].to_numpy()),
        uncalibrated_breaches=_breaches(outcome, raw[first:]),
        direction_accuracy=float(right.mean()),
        always_up_accuracy=float(rose.mean()),
        direction_gain=mean_difference(right, rose, seed),
        switches_per_year=float(switches * period.per_year / len(days)),
        strategy=Performance.of(days["strategy_return"], period.per_year),
        buy_and_hold=Performance.of(outcome, period.per_year),
        sharpe_gain=sharpe_difference(days["strategy_return"], outcome, period.per_year, seed),
    )


def _first_test_row(dates: pd.DatetimeIndex, test_from: str | date | None, needed: int) -> int:
    if len(dates) <= needed:
        raise InputError(
            f"the history is too short: the first fit takes all its {needed} returns, and leaves "
            "none to test; supply a longer history"
        )
    if test_from is None:
        for training, test in zip(TRAINING_YEARS, TEST_YEARS, strict=True):
            if dates[-1].year - dates[0].year >= training + test:
                return max(needed, int((dates.year < dates[0].year + training).sum()))
        return max(needed, len(dates) // 2)

    text = str(test_from).strip()
    start = pd.to_datetime(text if text[:4].isdigit() else "", format="ISO8601", errors="coerce")
    if pd.isna(start):
        raise InputError(f"cannot test from {text!r}: write a date as 2000-01-31, or give a year")
    row = int((dates < start.tz_localize(None).normalize()).sum())
    if not needed <= row < len(dates):
        cause = f"the history before it is too short ({row} returns; {needed} are needed)"
        raise InputError(
            f"cannot test from {start.date()}: "
            f"{cause if row < needed else 'the prices end before it'}; "
            f"choose a --test-from between {dates[needed]:%Y-%m-%d} and {dates[-1]:%Y-%m-%d}"
        )
    return row


def _score(forecasts: Forecasts, returns: pd.Series, names: list[str]) -> pd.DataFrame:
    """Hold one model's forecasts against what happened."""
    standard = Bins.from_returns(forecasts.sample)
    fell_in = standard.encode(returns)
    down, _, up = forecasts.probabilities(_SIGNS).T
    columns = {
        **dict(zip(names, forecasts.regimes.T, strict=True)),
        "up": up >= down,
        "log_score": np.log(forecasts.probabilities(standard)[np.arange(len(returns)), fell_in]),
        "baseline_log_score": np.log(
            standard.counts(forecasts.sample)[fell_in] / len(forecasts.sample)
        ),
    }
    return pd.DataFrame(columns, returns.index)


def _breaches(returns: pd.Series, losses: Floats) -> dict[str, float]:
    rates = (returns.to_numpy()[:, None] < -losses).mean(axis=0)
    return dict(zip(LEVELS, rates.tolist(), strict=True))
