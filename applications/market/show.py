"""Results on the screen."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from applications.market.correction import LEVELS
from applications.market.coverage import YEAR, Coverage
from applications.market.evaluate import Backtest
from applications.market.history import Regimes
from applications.market.model import RegimeModel
from applications.market.prices import Period, unit_of, values_of
from applications.market.risk import Risk
from applications.terminal import say, say_table

RECENT_SPELLS = 8  # With these, the answer still fits a screen of 24 lines.


def say_span(source: str, prices: pd.Series, period: Period, lead: str = "") -> None:
    """Print the first line of a result: the source, what its values are, and their dates."""
    dates, values = prices.index[1:], values_of(prices).replace("percent", "percent returns")
    say(
        f"{source}, as {values}: {lead}{period.count(len(dates))}, "
        f"{dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}"
    )


def say_model(model: RegimeModel, unit: str) -> None:
    """Print a row for each regime."""
    stay = f"Mean stay, {model.period.name}s"
    say_table(
        ["Regime", f"Annual volatility, {unit}", stay, "Share of time"],
        [
            [row.Index, f"{row.volatility:.1f}", f"{row.duration:,.0f}", f"{row.share:.0%}"]
            for row in model.describe().itertuples()
        ],
    )


def say_regimes(found: Regimes, source: str, whole_history: bool) -> None:
    """Print where the market stands, the regimes, and their history."""
    today, period, unit = found.today, found.model.period, unit_of(found.prices)
    say_span(source, found.prices, period)
    say()
    probability = "over 99.9%" if today.probability > 0.999 else f"{today.probability:.1%}"
    say(f"On {today.date:%Y-%m-%d}: {today.regime}, with probability {probability}.")
    say(f"It has lasted {period.count(today.lasted)}, since {today.since:%Y-%m-%d}.")
    say(
        f"It is expected to last {period.count(today.expected_remaining)} more, "
        "counting the chance that it is already over."
    )
    fall = "a log loss" if unit == "%" else "a fall in the rate"
    say(
        f"Value at risk for the next {period.name}, as {fall}: "
        f"{_size(today.var_1, unit)} at 1%, {_size(today.var_5, unit)} at 5%."
    )
    if found.evidence < 0 and found.in_sample:
        say("Caution: by BIC, these regimes fit no better than independent returns do.")
    say()
    say_model(found.model, unit)
    spells = found.spells if whole_history else found.spells.tail(RECENT_SPELLS)
    say()
    view = "smoothed with hindsight" if found.smoothed else "filtered"
    fitted = "in-sample (the model was fitted on all of it)"
    say(f"History, {view}, {fitted if found.in_sample else 'by the saved model'}:")
    say_table(
        ["Regime", "From", "To", f"{period.name.title()}s", f"Change, {unit}"],
        [
            [row.regime, row.start.date(), row.end.date(), f"{row.length:,}", f"{row.change:+.1f}"]
            for row in spells.itertuples()
        ],
    )
    if len(spells) < len(found.spells):
        say(f"These are the last {len(spells)} of {len(found.spells):,} spells; --all lists all.")


def say_risk(risk: Risk, source: str) -> None:
    """Print both tails at the horizon, and the volatility."""
    period, unit = risk.ladder.period, unit_of(risk.prices)
    span = period.name if risk.horizon == 1 else period.count(risk.horizon)
    say_span(source, risk.prices, period)
    say()
    say(f"The next {span}, at the {risk.level:g}% level:")
    say_table(
        ["", f"Value at risk, {unit}", f"Expected shortfall, {unit}", "Correction"],
        [
            [name, f"{t.value_at_risk:.2f}", f"{t.expected_shortfall:.2f}", f"{t.correction:.2f}"]
            for name, t in (("Fall", risk.lower), ("Rise", risk.upper))
        ],
    )
    say(
        f"Volatility: {_size(risk.volatility, unit)}, "
        f"or {_size(risk.annual_volatility, unit)} at a yearly rate."
    )
    say()
    say(f"A move goes beyond the value at risk with probability {risk.level:g}%, and then averages")
    say("the expected shortfall. Both include the correction that past breaches have taught.")
    if unit == "%":
        fall, rise = np.expm1([-risk.lower.value_at_risk / 100, risk.upper.value_at_risk / 100])
        say("Moves are 100 × the change in log price.")
        say(f"As changes in the price itself, the values at risk are {fall:+.2%} and {rise:+.2%}.")


def say_backtest(test: Backtest, source: str) -> None:
    """Print each score beside its baseline, and what the difference shows."""
    say_span(source, test.prices, test.period, "walk-forward test on ")
    say("Both models are refitted each year, on earlier prices only.")
    say()
    say(f"Log score (higher is better); independent returns get {test.baseline_log_score:.4f}")
    say(f"  Ladder     {test.risk_log_score:.4f}  {test.risk_log_score_gain.judged('+.4f')}")
    regimes = f"{len(test.names)} regimes"
    say(f"  {regimes}  {test.log_score:.4f}  {test.log_score_gain.judged('+.4f')}")
    for name, level in LEVELS.items():
        say()
        _say_coverage(test, name, level)
    say()
    say(
        f"Direction, by the regimes: {test.direction_accuracy:.1%} right, "
        f'against {test.always_up_accuracy:.1%} for "always up"'
    )
    say(f"  {test.direction_gain.judged('+.1%')}")
    say(f"{test.switches_per_year:.1f} switches a year into or out of turbulence.")
    _say_strategy(test)


def _say_coverage(test: Backtest, name: str, level: float) -> None:
    records = test.coverage[name], test.baseline_coverage[name]
    rows: dict[str, Callable[[Coverage], str]] = {
        f"Breaches ({records[0].expected:.0f} expected)": lambda c: f"{c.breaches} ({c.rate:.2%})",
        "Kupiec's test": lambda c: f"{c.rate_verdict} ({_p(c.kupiec_p)})",
        "Christoffersen's test": lambda c: f"{c.independence_verdict} ({_p(c.independence_p)})",
        f"Most in {YEAR} {test.period.name}s": lambda c: f"{c.worst_250} ({c.zone} zone)",
        "Quantile loss": lambda c: f"{c.quantile_loss:.4f}",
    }
    say_table(
        [f"{level:.0%} value at risk", "Ladder", f"Quantile of the last {YEAR}"],
        [[label, *map(cell, records)] for label, cell in rows.items()],
    )
    say(f"Loss saved {test.quantile_loss_gain[name].judged('+.4f')}")
    say(f"Without its correction, the ladder's rate is {test.uncalibrated_breaches[name]:.2%}.")


def _say_strategy(test: Backtest) -> None:
    if not (test.strategy and test.buy_and_hold and test.sharpe_gain):
        return
    records = {
        f"Risk-off, {test.cost:g} bp a trade": test.strategy,
        "Buy and hold": test.buy_and_hold,
    }
    say()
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
    say(f"Sharpe gain {test.sharpe_gain.judged('+.2f')}")
    say(f"Risk-off held cash, at no interest, {1 - test.days['invested'].mean():.0%} of the time.")


def _size(move: float, unit: str) -> str:
    return f"{move:.2f}%" if unit == "%" else f"{move:.1f} {unit}"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
