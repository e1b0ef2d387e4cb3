"""A model's parameters as heat maps."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import SubFigure

from hmmcore.model import HMM
from hmmcore.style import Picture, styled
from hmmcore.support import display

MOST_TICKS = 30
MOST_WRITTEN = 12  # Rows and columns up to which each cell shows its number.
MOST_CELLS = 400  # Along an axis. More would be lost between pixels, so blocks show their largest.
ACROSS = 3  # Panels in a row of streams.


@styled
def plot_matrices(model: HMM) -> Picture:
    """Draw the start, transition and emission probabilities, with a row for each state.

    Several streams go in rows below. Measurements and counts show each state's mean and spread.
    """
    start, transition, *emission = display.tables(model)
    top = [display.Table("start", start.columns, [""], start.values.T), transition]
    streams = _binary_together(emission)
    if len(streams) == 1:
        top.append(streams.pop())
    across = min(len(streams), ACROSS)
    below = [streams[i : i + ACROSS] for i in range(0, len(streams), ACROSS)]

    # Sizes are in inches, and `height` is that of one row of panels.
    widths = [3.0 if t.shaped else float(np.clip(0.55 * len(t.columns), 0.55, 6.6)) for t in top]
    width = max(min(sum(widths), 12), 2.6 * across)
    height = float(np.clip((0.25 if streams else 0.45) * model.n_states, 0.9, 6)) + 1.1
    figure = Picture(figsize=(width + 1.8, height * (1 + len(below))))
    top_band, *bands = figure.subfigures(1 + len(below), squeeze=False).flat
    start_axes, transition_axes, *_ = _row(top_band, top, widths, width)
    start_axes.set_xticks([])
    transition_axes.set_xlabel("next state")
    for band, tables in zip(bands, below, strict=True):
        _row(band, tables, [1.0] * across, width)
    return figure


def _binary_together(streams: list[display.Table]) -> list[display.Table]:
    """Put three or more streams of two symbols in one table, as one column says all of each."""
    binary, others = list[display.Table](), list[display.Table]()
    for table in streams:
        (binary if len(table.columns) == 2 and not table.shaped else others).append(table)
    if len(binary) < 3:
        return streams
    names = [f"{table.title} = {table.columns[1]}" for table in binary]
    values = np.column_stack([table.values[:, 1] for table in binary])
    return [display.Table("emission", binary[0].rows, names, values), *others]


def _row(
    band: SubFigure, tables: list[display.Table], ratios: list[float], width: float
) -> list[Axes]:
    """Draw tables side by side, and leave any further panels blank."""
    panels = band.subplots(1, len(ratios), sharey=True, width_ratios=ratios, squeeze=False)[0]
    for axes, table, ratio in zip(panels, tables, ratios, strict=False):
        if table.shaped:
            _means(axes, table)
        else:
            inches = width * ratio / sum(ratios)
            _heat_map(axes, table, roomy=inches > 0.4 * len(table.columns))
    for axes in panels[len(tables) :]:
        axes.set_axis_off()
    states = tables[0].rows
    name_ticks(panels[0].yaxis, states)
    panels[0].set(ylabel="state", ylim=(len(states) - 0.5, -0.5))
    return list(panels)


def name_ticks(axis: Axis, names: list[str], most: int = MOST_TICKS) -> None:
    """Name the positions along an axis: all of them, or an even selection."""
    places = range(0, len(names), math.ceil(len(names) / most))
    axis.set_ticks(places, [display.shortened(names[i], 14) for i in places])


def _means(axes: Axes, table: display.Table) -> None:
    means = table.values[:, 0]
    # The variance of a Poisson count is its rate.
    spreads = table.values[:, 1] if "sd" in table.columns else np.sqrt(means)
    axes.errorbar(means, range(len(means)), xerr=spreads, fmt="o", markersize=4)
    axes.set_title(display.shortened(table.title, 26))
    axes.set_xlabel(f"{table.columns[0]} ± standard deviation")
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="y", color="0.92")


def _heat_map(axes: Axes, table: display.Table, *, roomy: bool) -> None:
    values, (n_rows, n_columns) = table.values, table.values.shape
    largest = values.max() if n_columns > 1 and values.any() else 1.0
    for axis, size in enumerate(values.shape):
        values = np.maximum.reduceat(values, range(0, size, math.ceil(size / MOST_CELLS)), axis)
    extent = (-0.5, n_columns - 0.5, n_rows - 0.5, -0.5)
    axes.imshow(values, vmin=0, vmax=largest, aspect="auto", extent=extent, interpolation="nearest")
    axes.set_title(title := display.shortened(table.title, 27))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    name_ticks(axes.xaxis, table.columns, MOST_TICKS if roomy or n_columns <= 20 else MOST_WRITTEN)
    if max(map(len, table.columns)) > (6 if roomy else 1):
        axes.tick_params(axis="x", labelrotation=90)
    if roomy and max(n_rows, n_columns) <= MOST_WRITTEN:
        for (i, j), value in np.ndenumerate(values):
            ink = "white" if value > 0.6 * largest else "black"
            text = f"{value:.2f}" if value else "0"
            axes.text(j, i, text, ha="center", va="center", size=9, color=ink)
    elif n_columns > 1:
        axes.set_title(f"{title} (darkest: {largest:.2g})")
