"""A model's parameters as heat maps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from hmmcore.model import HMM
from hmmcore.style import Picture, styled
from hmmcore.support import display

MOST_TICKS = 30
MOST_WRITTEN = 12  # Rows and columns up to which each cell shows its number.


@styled
def plot_matrices(model: HMM) -> Picture:
    """Draw the start, transition and emission probabilities, with a row for each state."""
    start, *tables = display.tables(model)
    tables.insert(0, display.Table("start", start.columns, [""], start.values.T))
    widths = [float(np.clip(0.55 * len(table.columns), 0.55, 6.6)) for table in tables]
    shrink = min(1.0, 12 / sum(widths))
    height = np.clip(0.45 * model.n_states, 0.9, 6)
    figure = Picture(figsize=(shrink * sum(widths) + 1.8, height + 1.1))
    panels = figure.subplots(1, len(tables), sharey=True, width_ratios=widths)
    for axes, table in zip(panels, tables, strict=True):
        _heat_map(axes, table, roomy=shrink > 0.8)
    name_ticks(panels[0].yaxis, tables[0].rows)
    panels[0].set(xticks=[], ylabel="state")
    panels[1].set_xlabel("next state")
    return figure


def name_ticks(axis: Axis, names: list[str]) -> None:
    """Name the positions along an axis: all of them, or an even selection."""
    places = range(0, len(names), -(-len(names) // MOST_TICKS))
    axis.set_ticks(places, [display.shortened(names[i], 14) for i in places])


def _heat_map(axes: Axes, table: display.Table, *, roomy: bool) -> None:
    largest = table.values.max() if len(table.columns) > 1 and table.values.any() else 1.0
    axes.imshow(table.values, vmin=0, vmax=largest, aspect="auto")
    axes.set_title(table.title)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    name_ticks(axes.xaxis, table.columns)
    if max(map(len, table.columns)) > (6 if len(table.columns) <= MOST_WRITTEN else 1):
        axes.tick_params(axis="x", labelrotation=90)
    if roomy and max(table.values.shape) <= MOST_WRITTEN:
        for (i, j), value in np.ndenumerate(table.values):
            ink = "white" if value > 0.6 * largest else "black"
            text = f"{value:.2f}" if value else "0"
            axes.text(j, i, text, ha="center", va="center", size=9, color=ink)
    elif len(table.columns) > 1:
        axes.set_title(f"{table.title} (darkest: {largest:.2g})")
