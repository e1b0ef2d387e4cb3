"""Pictures: the price shaded by regime, the risk ahead, and the record of a backtest."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from applications.market.evaluate import Backtest
from applications.market.history import Regimes
from applications.market.prices import unit_of
from applications.market.risk import Risk
from hmmcore.style import BLUE, GREY, ORANGE, RED, Picture, styled

DARKEST = 0.5  # Opacity of the turbulent regime's shade; the price must show through it.
LOG_SCALE_FROM = 4  # The ratio of highest to lowest price at which a linear axis hides too much.
PAST = 120  # The least number of periods that are drawn before a forecast.


@styled
def plot_regimes(found: Regimes, title: str | None = None) -> Picture:
    """Draw the price, shaded by regime, above the probability of turbulence."""
    figure = Picture(figsize=(7, 4.5))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    view = "smoothed" if found.smoothed else "filtered"
    if found.in_sample:
        view += ", in-sample"
    top.set_title(f"{title or found.prices.name or 'Prices'}: volatility regimes ({view})")
    _shaded_price(top, found.prices, found.days["regime"], found.model.names)
    bottom.fill_between(found.days.index, found.days["p_turbulent"], color=ORANGE, linewidth=0)
    bottom.set(ylim=(0, 1), ylabel="P(turbulent)")
    bottom.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled
def plot_risk(risk: Risk, title: str | None = None) -> Picture:
    """Draw the recent price and volatility, and where each may go up to the horizon."""
    figure = Picture(figsize=(7, 6))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    period, unit, last = risk.ladder.period, unit_of(risk.prices), risk.prices.iloc[-1]
    past = risk.past_volatility.tail(max(PAST, 2 * risk.horizon))
    before, after = np.arange(1 - len(past), 1), np.arange(risk.horizon + 1)
    top.set_title(
        f"{title or risk.prices.name or 'Prices'}: risk over {period.count(risk.horizon)}"
    )
    top.plot(before, risk.prices.tail(len(past)), color="black", linewidth=1)
    for figures, opacity in (("expected_shortfall", 0.25), ("value_at_risk", 0.6)):
        moves = np.vstack([[0, 0], risk.ahead[[figures, f"upper_{figures}"]] * [-0.01, 0.01]])
        low, high = (last + moves if unit == "bp" else last * np.exp(moves)).T
        shade, label = to_rgba(BLUE, opacity), f"{risk.level:g}% {figures.replace('_', ' ')}"
        top.fill_between(after, low, high, facecolor=shade, label=label)
        if risk.horizon == 1:  # The fan of one period is too thin to see.
            top.vlines(1, low[-1], high[-1], color=shade, linewidth=6)
    _label_price(top, risk.prices)

    # Returns are all but uncorrelated, so each period adds its own variance to that of the sum.
    coming = np.sqrt(np.diff(risk.ahead["volatility"] ** 2, prepend=0))
    yearly = np.sqrt(period.per_year)
    bottom.plot(
        before + 1, yearly * past, color="black", linewidth=1, label="as forecast on the eve"
    )
    bottom.plot(after[1:], yearly * coming, ".-", color=BLUE, markevery=[-1], label="forecast")
    bottom.set(ylim=(0, None), ylabel=f"Annual volatility, {unit}")
    bottom.set_xlabel(f"{period.name.title()}s from {risk.prices.index[-1]:%Y-%m-%d}")
    top.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
    bottom.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=2)
    return figure


@styled
def plot_backtest(test: Backtest, title: str | None = None) -> Picture:
    """Draw the forecast regimes, the value at risk with its breaches, and the strategy's wealth."""
    days, count = test.days, 3 if test.strategy else 2
    figure = Picture(figsize=(7, 2.7 * count))
    top, *lower = figure.subplots(count, sharex=True)
    name = title or test.prices.name or "Prices"
    top.set_title(f"{name}: forecasts one {test.period.name} ahead (walk-forward)")
    _shaded_price(top, test.prices, days["regime"], test.names)

    breached = days["return"][days["return"] < -days["var_1"]]
    lower[0].plot(days["return"], color=GREY, linewidth=0.4, alpha=0.6)
    lower[0].plot(-days["var_1"], color=BLUE, linewidth=0.9, label="1% value at risk")
    lower[0].plot(breached, ".", color=RED, label=f"breached on {test.breaches['var_1']:.2%}")
    lower[0].set_ylabel("Change, bp" if unit_of(test.prices) == "bp" else "Return, %")
    if test.strategy:
        _wealth(lower[1], test)
    for axes in lower:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, borderaxespad=0)
    return figure


def _wealth(axes: Axes, test: Backtest) -> None:
    for column, colour, label in (
        ("return", GREY, "buy and hold"),
        ("strategy_return", BLUE, f"in cash when turbulent, {test.cost:g} bp a trade"),
    ):
        axes.plot(np.exp(test.days[column].cumsum() / 100), color=colour, linewidth=1, label=label)
    axes.set_ylabel("Value of 1 invested")
    _scale(axes)


def _shaded_price(axes: Axes, prices: pd.Series, regime: pd.Series, names: list[str]) -> None:
    """Shade the time from each price to the next by the regime of the return between them."""
    axes.plot(prices, color="black", linewidth=0.8)
    edges, legend = date2num(prices.index.to_numpy()), []  # type: ignore[no-untyped-call]
    for name, opacity in zip(names, np.linspace(0, 1, len(names)) ** 1.5 * DARKEST, strict=True):
        shade = to_rgba(ORANGE if name == names[-1] else GREY, opacity)
        bounds = edges[np.flatnonzero(np.diff(regime == name, prepend=False, append=False))]
        spans = [(start, stop - start) for start, stop in bounds.reshape(-1, 2)]
        axes.broken_barh(spans, (0, 1), facecolors=shade, transform=axes.get_xaxis_transform())
        legend.append(Patch(facecolor=shade, edgecolor=GREY, linewidth=0.5, label=name))
    axes.legend(
        handles=legend, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=min(len(names), 4)
    )
    margin = 0.04 * (prices.max() - prices.min()) or 1
    axes.set(xlim=(edges[0], edges[-1]), ylim=(prices.min() - margin, prices.max() + margin))
    _label_price(axes, prices)
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _label_price(axes: Axes, prices: pd.Series) -> None:
    if unit_of(prices) == "bp":
        axes.set_ylabel("Rate, %")
    else:
        axes.set_ylabel("Price")
        _scale(axes)


def _scale(axes: Axes) -> None:
    """Use a log scale, labelled in plain numbers, if what is drawn spans a wide range."""
    low, high = axes.dataLim.intervaly
    if (ratio := high / low) > LOG_SCALE_FROM:
        axes.set(yscale="log", ylim=(low * 0.9, high * 1.1))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 1000 else (1,)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
