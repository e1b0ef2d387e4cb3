"""Results for people and for programs: the screen, the JSON summary, and the table of days."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from applications.market.evaluate import Backtest
from applications.market.forecast import LEVELS
from applications.market.history import Regimes
from applications.market.prices import Period, log_returns
from applications.market.strategy import Difference
from applications.options import open_output
from applications.terminal import say, say_table

RECENT_SPELLS = 8  # With these, the answer still fits a screen of 24 lines.
SPLIT_SIZE = 60.0  # A two-for-one split is a return of -69, which few real days reach.
LONG_GAP = 20  # Periods without a price; closures of exchanges are shorter.


def write_days(days: pd.DataFrame, file: Path) -> None:
    """Write a table by date as CSV, at full precision."""
    with open_output(file) as stream:
        stream.write(days.to_csv(date_format="%Y-%m-%d", lineterminator="\n"))


def cautions(prices: pd.Series) -> list[str]:
    """Return what a careful reader would want to know about the prices before trusting a result."""
    returns, remarks = log_returns(prices), []
    period = Period.of(prices.index)
    if skipped := prices.attrs.get("skipped"):
        remarks.append(f"Skipped {skipped:,} row{'s' * (skipped > 1)} without a price.")
    gaps = prices.index.to_series().diff().dt.days
    if gaps.max() > LONG_GAP * gaps.median():
        remarks.append(
            f"No prices for {gaps.max():,.0f} days before {gaps.idxmax():%Y-%m-%d}; "
            "the change across that gap counts as one return."
        )
    if period.name == "day" and returns.abs().max() > SPLIT_SIZE:
        remarks.append(
            f"The price leaps on {returns.abs().idxmax():%Y-%m-%d}; "
            "if that is a split or a slip, use adjusted closes or correct it."
        )
    return remarks


def regimes_summary(found: Regimes) -> dict[str, Any]:
    """Return the figures of `say_regimes`, and the whole history, as plain values."""
    spells = found.spells.assign(start=found.spells.start.dt.date, end=found.spells.end.dt.date)
    return {
        **asdict(found.today),
        "date": found.today.date.date(),
        "since": found.today.since.date(),
        **_span(found.days, found.model.period),
        "in_sample": True,
        "smoothed": found.smoothed,
        "evidence": found.evidence,
        "regimes": found.model.describe().reset_index().to_dict("records"),
        "history": spells.to_dict("records"),
    }


def backtest_summary(test: Backtest) -> dict[str, Any]:
    """Return the figures of `say_backtest` as plain values."""
    bulky = ("days", "prices", "names", "period")
    figures = {name: value for name, value in asdict(test).items() if name not in bulky}
    return {**_span(test.days, test.period), "regimes": test.names, **figures}


def say_regimes(found: Regimes, source: str, whole_history: bool) -> None:
    """Print where the market stands, the regimes, and their history."""
    today, period = found.today, found.model.period
    say(f"{source}: {_dates(found.days, period)}")
    say()
    say(
        f"On {today.date:%Y-%m-%d}: {today.regime}, with probability {_percent(today.probability)}."
    )
    say(
        f"It has lasted {period.count(today.lasted)}, since {today.since:%Y-%m-%d}, "
        f"and is expected to last {period.count(today.expected_remaining)} more."
    )
    say(
        f"Value at risk for the next {period.name}, as a log loss: {today.var_1:.2f}% at 1%, "
        f"{today.var_5:.2f}% at 5%."
    )
    if found.evidence < 0:
        say("Caution: by BIC, these regimes fit no better than independent returns do.")
    say()
    say_table(
        ["Regime", "Annual volatility", f"Mean stay, {period.name}s", "Share of time"],
        [
            [row.Index, f"{row.volatility:.1f}%", f"{row.duration:,.0f}", f"{row.share:.0%}"]
            for row in found.model.describe().itertuples()
        ],
    )
    spells = found.spells if whole_history else found.spells.tail(RECENT_SPELLS)
    say()
    view = "smoothed with hindsight" if found.smoothed else "filtered"
    say(f"History, {view}, in-sample (the parameters were fitted on all of it):")
    say_table(
        ["Regime", "From", "To", f"{period.name.title()}s", "Price change"],
        [
            [row.regime, row.start.date(), row.end.date(), f"{row.length:,}", f"{row.change:+.1f}%"]
            for row in spells.itertuples()
        ],
    )
    if len(spells) < len(found.spells):
        say(f"These are the last {len(spells)} of {len(found.spells):,} spells; --all lists all.")


def say_backtest(test: Backtest, source: str) -> None:
    """Print each of the model's scores beside its baseline, and what the difference shows."""
    say(f"{source}: walk-forward test on {_dates(test.days, test.period)}")
    say(f"{len(test.names)} regimes, refitted each January on earlier prices only.")
    say(f"{test.switches_per_year:.1f} switches a year into or out of turbulence.")
    say()
    say(
        f"Log score  {test.log_score:.4f}, "
        f"against {test.baseline_log_score:.4f} for independent returns"
    )
    say(f"           {judge(test.log_score_gain, '+.4f')}")
    say(
        f"Direction  {test.direction_accuracy:.1%} right, "
        f'against {test.always_up_accuracy:.1%} for "always up"'
    )
    say(f"           {judge(test.direction_gain, '+.1%')}")
    say()
    say_table(
        ["Value at risk", "Breaches", "Expected", "Rate", "Rate if uncalibrated"],
        [
            [
                f"{level:.0%} level",
                f"{test.breaches[name] * len(test.days):.0f}",
                f"{level * len(test.days):.0f}",
                f"{test.breaches[name]:.2%}",
                f"{test.uncalibrated_breaches[name]:.2%}",
            ]
            for name, level in LEVELS.items()
        ],
    )
    say()
    records = {
        f"Risk-off, {test.cost:g} bp a trade": test.strategy,
        "Buy and hold": test.buy_and_hold,
    }
    say_table(
        ["Strategy", "Annual return", "Volatility", "Sharpe", "Worst drawdown"],
        [
            [
                name,
                f"{r.annual_return:.1%}",
                f"{r.volatility:.1%}",
                f"{r.sharpe:.2f}",
                f"{r.max_drawdown:.1%}",
            ]
            for name, r in records.items()
        ],
    )
    say(f"Sharpe gain {judge(test.sharpe_gain, '+.2f')}")
    say(f"Risk-off held cash, at no interest, {1 - test.days['invested'].mean():.0%} of the time.")


def judge(difference: Difference, style: str) -> str:
    """Put a difference into words that claim no more than its interval shows."""
    if pd.isna(difference.low):
        return f"{difference.value:{style}}: the test is too short to judge"
    return (
        f"{difference.value:{style}} (95% bootstrap interval {difference.low:{style}} to "
        f"{difference.high:{style}}): {difference.verdict}"
    )


def _span(days: pd.DataFrame, period: Period) -> dict[str, Any]:
    return {
        "first_date": days.index[0].date(),
        "last_date": days.index[-1].date(),
        "returns": len(days),
        "period": period.name,
        "periods_per_year": period.per_year,
    }


def _dates(days: pd.DataFrame, period: Period) -> str:
    return f"{period.count(len(days))}, {days.index[0]:%Y-%m-%d} to {days.index[-1]:%Y-%m-%d}"


def _percent(probability: float) -> str:
    """Round a probability, but never up to certainty."""
    return "over 99.9%" if probability > 0.999 else f"{probability:.1%}"
