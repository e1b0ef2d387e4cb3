"""Pictures of regimes: the price shaded by regime, and the record of a backtest."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from applications.market.evaluate import Backtest
from applications.market.history import Regimes
from hmmcore.style import BLUE, GREY, ORANGE, RED, Picture, styled

DARKEST = 0.5  # Opacity of the turbulent regime's shade; the price must show through it.
LOG_SCALE_FROM = 4  # The ratio of highest to lowest price at which a linear axis hides too much.


@styled
def plot_regimes(found: Regimes, title: str | None = None) -> Picture:
    """Draw the price, shaded by regime, above the probability of turbulence."""
    figure = Picture(figsize=(9, 5))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    view = "smoothed" if found.smoothed else "filtered"
    top.set_title(
        f"{title or found.prices.name or 'Prices'}: volatility regimes ({view}, in-sample)"
    )
    _shaded_price(top, found.prices, found.days["regime"], found.model.names)
    bottom.fill_between(found.days.index, found.days["p_turbulent"], color=ORANGE, linewidth=0)
    bottom.set(ylim=(0, 1), ylabel="P(turbulent)")
    bottom.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled
def plot_backtest(test: Backtest, title: str | None = None) -> Picture:
    """Draw the forecast regimes, the value at risk with its breaches, and the strategy's wealth."""
    figure = Picture(figsize=(9, 8))
    top, middle, bottom = figure.subplots(3, sharex=True)
    days = test.days
    name = title or test.prices.name or "Prices"
    top.set_title(f"{name}: regimes as forecast one {test.period.name} ahead (walk-forward)")
    _shaded_price(top, test.prices, days["regime"], test.names)

    breached = days["return"][days["return"] < -days["var_1"]]
    middle.plot(days["return"], color=GREY, linewidth=0.4, alpha=0.6)
    middle.plot(-days["var_1"], color=BLUE, linewidth=0.9, label="1% value at risk")
    middle.plot(breached, ".", color=RED, label=f"breached on {test.breaches['var_1']:.2%}")
    middle.set_ylabel("Return, %")

    for column, colour, label in (
        ("return", GREY, "buy and hold"),
        ("strategy_return", BLUE, f"in cash when turbulent, {test.cost:g} bp a trade"),
    ):
        bottom.plot(np.exp(days[column].cumsum() / 100), color=colour, linewidth=1, label=label)
    bottom.set_ylabel("Value of 1 invested")
    _scale(bottom)
    for axes in (middle, bottom):
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, borderaxespad=0)
    return figure


def _shaded_price(axes: Axes, prices: pd.Series, regime: pd.Series, names: list[str]) -> None:
    """Shade the time from each price to the next by the regime of the return between them."""
    axes.plot(prices, color="black", linewidth=0.8)
    edges, legend = date2num(prices.index.to_numpy()), []  # type: ignore[no-untyped-call]
    for name, opacity in zip(names, np.linspace(0, 1, len(names)) ** 1.5 * DARKEST, strict=True):
        shade = to_rgba(ORANGE if name == names[-1] or len(names) < 3 else GREY, opacity)
        bounds = edges[np.flatnonzero(np.diff(regime == name, prepend=False, append=False))]
        spans = [(start, stop - start) for start, stop in bounds.reshape(-1, 2)]
        axes.broken_barh(spans, (0, 1), facecolors=shade, transform=axes.get_xaxis_transform())
        legend.append(Patch(facecolor=shade, edgecolor=GREY, linewidth=0.5, label=name))
    axes.legend(
        handles=legend, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=len(names), fontsize=9
    )
    axes.set(xlim=(edges[0], edges[-1]), ylim=(prices.min() * 0.95, prices.max() * 1.05))
    axes.set_ylabel("Price")
    _scale(axes)
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _scale(axes: Axes) -> None:
    """Use a log scale, labelled in plain numbers, if the lines span a wide range."""
    values = np.concatenate([np.asarray(line.get_ydata()) for line in axes.lines])
    if (ratio := values.max() / values.min()) > LOG_SCALE_FROM:
        axes.set(yscale="log", ylim=(values.min() * 0.9, values.max() * 1.1))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if ratio < 1000 else (1,)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
