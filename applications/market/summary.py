"""Results as plain values, for JSON."""

from dataclasses import asdict, is_dataclass
from typing import Any

import pandas as pd

from applications.market.coverage import Coverage
from applications.market.evaluate import Backtest
from applications.market.history import Regimes
from applications.market.prices import Period, unit_of, values_of
from applications.market.risk import Risk
from applications.market.saved import MarketModel


def of_regimes(found: Regimes) -> dict[str, Any]:
    """Return today's outlook, the regimes, and the whole history."""
    spells = found.spells.assign(start=found.spells.start.dt.date, end=found.spells.end.dt.date)
    return {
        **asdict(found.today),
        "date": found.today.date.date(),
        "since": found.today.since.date(),
        **_span(found.prices, found.model.period),
        "in_sample": found.in_sample,
        "smoothed": found.smoothed,
        "evidence": found.evidence,
        "regimes": found.model.describe().reset_index().to_dict("records"),
        "history": spells.to_dict("records"),
    }


def of_risk(risk: Risk) -> dict[str, Any]:
    """Return the figures at the horizon: those of a fall, and under "upper" those of a rise."""
    return {
        "date": risk.prices.index[-1].date(),
        "level": risk.level,
        "horizon": risk.horizon,
        **asdict(risk.lower),
        "upper": asdict(risk.upper),
        "volatility": risk.volatility,
        "annual_volatility": risk.annual_volatility,
        **_span(risk.prices, risk.ladder.period),
    }


def of_backtest(test: Backtest) -> dict[str, Any]:
    """Return the scores, without the table of days."""
    bulky = ("days", "prices", "names", "period")
    figures = {name: _plain(value) for name, value in vars(test).items() if name not in bulky}
    return {**_span(test.prices, test.period), "regimes": test.names, **figures}


def of_model(model: MarketModel, prices: pd.Series) -> dict[str, Any]:
    """Return what was learned from the prices."""
    return {
        **_span(prices, model.regimes.period),
        "regimes": model.regimes.describe().reset_index().to_dict("records"),
        "ladder": model.ladder and model.ladder.parameters._asdict(),
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, Coverage):
        verdicts = ("rate_verdict", "independence_verdict")
        return asdict(value) | {name: getattr(value, name) for name in verdicts}
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value


def _span(prices: pd.Series, period: Period) -> dict[str, Any]:
    return {
        "values": values_of(prices),
        "unit": unit_of(prices),
        "first_date": prices.index[1].date(),
        "last_date": prices.index[-1].date(),
        "returns": len(prices) - 1,
        "period": period.name,
        "periods_per_year": period.per_year,
    }
