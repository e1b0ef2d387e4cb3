"""A model's parameters as heat maps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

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
    binary = [table for table in emission if len(table.columns) == 2 and not table.shaped]
    if len(binary) > 2:  # One column says all of a stream with two symbols.
        names = [f"{table.title} = {table.columns[1]}" for table in binary]
        values = np.column_stack([table.values[:, 1] for table in binary])
        others = [table for table in emission if not any(table is each for each in binary)]
        emission = [display.Table("emission", transition.rows, names, values), *others]
    if len(emission) == 1:
        top.append(emission.pop())
    widths = [3.0 if t.shaped else float(np.clip(0.55 * len(t.columns), 0.55, 6.6)) for t in top]
    width = max(min(sum(widths), 12), 2.6 * min(len(emission), ACROSS))
    rows = [top, *(emission[i : i + ACROSS] for i in range(0, len(emission), ACROSS))]
    height = float(np.clip((0.25 if emission else 0.45) * model.n_states, 0.9, 6)) + 1.1
    figure = Picture(figsize=(width + 1.8, height * len(rows)))
    for tables, band in zip(rows, figure.subfigures(len(rows), squeeze=False).flat, strict=True):
        ratios = widths if tables is top else [1.0] * min(len(emission), ACROSS)
        panels = band.subplots(1, len(ratios), sharey=True, width_ratios=ratios, squeeze=False)[0]
        for axes, table, ratio in zip(panels, tables, ratios, strict=False):
            if table.shaped:
                _means(axes, table)
            else:
                inches = width * ratio / sum(ratios)
                _heat_map(axes, table, roomy=inches > 0.4 * len(table.columns))
        for axes in panels[len(tables) :]:
            axes.set_axis_off()
        name_ticks(panels[0].yaxis, transition.rows)
        panels[0].set(ylabel="state", ylim=(model.n_states - 0.5, -0.5))
        if tables is top:
            panels[0].set_xticks([])
            panels[1].set_xlabel("next state")
    return figure


def name_ticks(axis: Axis, names: list[str], most: int = MOST_TICKS) -> None:
    """Name the positions along an axis: all of them, or an even selection."""
    places = range(0, len(names), -(-len(names) // most))
    axis.set_ticks(places, [display.shortened(names[i], 14) for i in places])


def _means(axes: Axes, table: display.Table) -> None:
    means = table.values[:, 0]
    spreads = table.values[:, 1] if len(table.columns) > 1 else np.sqrt(means)
    axes.errorbar(means, range(len(means)), xerr=spreads, fmt="o", markersize=4)
    axes.set_title(display.shortened(table.title, 26))
    axes.set_xlabel(f"{table.columns[0]} ± standard deviation")
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="y", color="0.92")


def _heat_map(axes: Axes, table: display.Table, *, roomy: bool) -> None:
    values, (n_rows, n_columns) = table.values, table.values.shape
    largest = values.max() if n_columns > 1 and values.any() else 1.0
    for axis, size in enumerate(values.shape):
        values = np.maximum.reduceat(values, range(0, size, -(-size // MOST_CELLS)), axis)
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
