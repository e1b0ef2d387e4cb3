"""The backtest: both models' walk-forward records, beside simple baselines."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from applications.market.bootstrap import Difference, mean_difference
from applications.market.correction import LEVELS
from applications.market.coverage import Coverage, historical_simulation, quantile_losses
from applications.market.history import day_table
from applications.market.model import check_history, returns_needed
from applications.market.prices import Period, Prices, clean_prices, log_returns, values_of
from applications.market.strategy import Performance, risk_off, sharpe_difference
from applications.market.symbols import STANDARD_BINS
from applications.market.walk import first_test_row, walk_ladder, walk_regimes
from hmmcore import InputError

COST = 5.0  # Basis points a trade: a liquid index fund's spread and fees.
MAX_COST = 1000.0


@dataclass(frozen=True, eq=False)
class Backtest:
    """The outcome of a walk-forward test. Rates and accuracies are fractions.

    Attributes:
        days: By date: the `return`; the forecasts made the evening before (`p_turbulent`, `var_1`,
            `var_5`, `regime`, `p_` for each other regime, and `up`); the `log_score`,
            `risk_log_score` and `baseline_log_score` that they earned; whether the strategy was
            `invested`, and its `strategy_return`.
        prices: The prices, from the eve of the test on.
        names: The regimes, calmest first.
        period: The time between prices.
        cost: Basis points charged for each trade.
        log_score: The mean log probability that the regimes gave to the return's standard bin.
        baseline_log_score: The same for independent returns.
        log_score_gain: The first less the second.
        breaches: How often the loss exceeded `var_1` and `var_5`, which are the ladder's.
        uncalibrated_breaches: The same before past breaches corrected the values at risk.
        direction_accuracy: How often the likelier of up and down came true.
        always_up_accuracy: How often the price rose.
        direction_gain: The first less the second.
        switches_per_year: How often `p_turbulent` crossed one half, and so the strategy traded.
        strategy: The record of holding cash whenever turbulence is more likely than not.
            A rate cannot be held, so for rates this and the next two are None.
        buy_and_hold: The record of never selling.
        sharpe_gain: The first's Sharpe ratio less the second's.
        risk_log_score: The ladder's log score, on the same bins.
        risk_log_score_gain: That less the `baseline_log_score`.
        coverage: The tests of `var_1` and `var_5`.
        baseline_coverage: The same for the quantiles of the last 250 returns.
        quantile_loss_gain: That baseline's quantile loss less the ladder's.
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
    strategy: Performance | None
    buy_and_hold: Performance | None
    sharpe_gain: Difference | None
    risk_log_score: float
    risk_log_score_gain: Difference
    coverage: dict[str, Coverage]
    baseline_coverage: dict[str, Coverage]
    quantile_loss_gain: dict[str, Difference]


def backtest(
    prices: Prices,
    test_from: str | date | None = None,
    regimes: int = 2,
    bins: int = STANDARD_BINS,
    cost: float = COST,
    seed: int = 0,
    threads: int | None = None,
) -> Backtest:
    """Forecast each return from `test_from` on, by models that are refitted every year.

    Args:
        prices: Prices by date.
        test_from: The first date to forecast: "2000-01-31", or "2000" for that January. By
            default, the January after ten years of history, or after two if it is short.
        regimes: How many levels of volatility to tell apart.
        bins: How many symbols the regimes use. The log scores always use the standard ten.
        cost: Basis points charged each time that the strategy buys or sells.
        seed: Seed of the fits' random starts and of the bootstrap.
        threads: How many to use; by default, all cores.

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
    first = first_test_row(returns.index, test_from, returns_needed(regimes, bins))
    outcome, period = returns.iloc[first:], Period.of(returns.index)
    probabilities, scores, bounds = walk_regimes(prices, first, regimes, bins, seed, threads)
    raw, at_risk, risk_scores = walk_ladder(returns, first, bounds, threads)

    days = day_table(outcome, probabilities, **at_risk).join(scores)
    invested = days["p_turbulent"] <= 0.5
    strategy = buy_and_hold = sharpe_gain = None
    if values_of(prices) != "rates":
        earned = risk_off(outcome, invested, cost)
        days = days.assign(invested=invested, strategy_return=earned)
        strategy, buy_and_hold = (Performance.of(r, period.per_year) for r in (earned, outcome))
        sharpe_gain = sharpe_difference(earned, outcome, period.per_year, seed)
    days["risk_log_score"] = risk_scores

    simple = {name: historical_simulation(returns, p).iloc[first:] for name, p in LEVELS.items()}
    coverage = {name: Coverage.of(outcome, days[name], p) for name, p in LEVELS.items()}
    rose, right = outcome > 0, (outcome > 0).where(days["up"], outcome < 0)
    baseline = days["baseline_log_score"]
    return Backtest(
        days=days,
        prices=prices.iloc[first:],
        names=list(probabilities),
        period=period,
        cost=cost,
        log_score=float(days["log_score"].mean()),
        baseline_log_score=float(baseline.mean()),
        log_score_gain=mean_difference(days["log_score"], baseline, seed),
        breaches={name: record.rate for name, record in coverage.items()},
        uncalibrated_breaches={name: float((outcome < -raw[name]).mean()) for name in LEVELS},
        direction_accuracy=float(right.mean()),
        always_up_accuracy=float(rose.mean()),
        direction_gain=mean_difference(right, rose, seed),
        switches_per_year=float(np.count_nonzero(np.diff(invested)) * period.per_year / len(days)),
        strategy=strategy,
        buy_and_hold=buy_and_hold,
        sharpe_gain=sharpe_gain,
        risk_log_score=float(risk_scores.mean()),
        risk_log_score_gain=mean_difference(days["risk_log_score"], baseline, seed),
        coverage=coverage,
        baseline_coverage={n: Coverage.of(outcome, simple[n], p) for n, p in LEVELS.items()},
        quantile_loss_gain={
            name: mean_difference(
                quantile_losses(outcome, simple[name], level),
                quantile_losses(outcome, days[name], level),
                seed,
            )
            for name, level in LEVELS.items()
        },
    )
