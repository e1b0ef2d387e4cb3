"""The picture of a drawing, coloured by the states of the model that read it."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm

from applications.handwriting.drawing import Drawing
from applications.handwriting.model import CharacterRecognizer
from applications.handwriting.symbols import resample
from applications.recognition.answer import Reading
from applications.terminal import percent
from hmmcore import InputError
from hmmcore.style import RED, Picture, styled
from hmmcore.support import Array

MAX_DRAWINGS = 30
COLUMNS = 4


def plot_states(recognizer: CharacterRecognizer, *drawings: Drawing) -> Picture:
    """Draw up to 30 drawings, each step in the colour of its state in the best character's model.

    A dot marks where the pen came down; where it travelled through the air, the line is dotted.
    A drawing that was read upside down is turned over.
    """
    if not drawings:
        raise InputError("there is no drawing to draw")
    return plot_readings(recognizer, *recognizer.read(drawings))


@styled
def plot_readings(
    recognizer: CharacterRecognizer, readings: Sequence[Reading], upright: Iterable[Drawing]
) -> Picture:
    """Do the same for what `CharacterRecognizer.read` returned."""
    shown = list(islice(upright, MAX_DRAWINGS))
    n_columns, n_rows = min(len(shown), COLUMNS), math.ceil(len(shown) / COLUMNS)
    side = 1.5 if len(shown) > 2 else 3.0
    figure = Picture(figsize=(side * n_columns + 1, (side + 0.3) * n_rows))
    n_states = recognizer.classes.models[0].n_states
    shades = colormaps["viridis"].resampled(max(n_states, 2))
    colours = ScalarMappable(BoundaryNorm(np.arange(shades.N + 1) + 0.5, shades.N), shades)

    for i, (drawing, reading) in enumerate(zip(shown, readings, strict=False)):
        axes = figure.add_subplot(n_rows, n_columns, i + 1)
        if reading.ranking:
            states = recognizer.align(drawing, reading.ranking[0][0]).states + 1
            _draw(axes, drawing, colours.to_rgba(states))
        axes.set(xlim=(-0.08, 1.08), ylim=(-0.08, 1.08), aspect="equal")
        axes.set_axis_off()
        title = "None"
        if reading.label is not None:
            title = f"“{reading.label[:12]}” {percent(reading.confidence)}"
        if drawing.label in (None, reading.label):
            axes.set_title(title, loc="center")
        else:
            axes.set_title(f"{title},\nbut is “{str(drawing.label)[:12]}”", loc="center", color=RED)
    ticks = range(1, n_states + 1, math.ceil(n_states / 12))
    figure.colorbar(
        colours, ax=figure.axes, ticks=ticks, label="State", shrink=min(0.9, 2 / n_rows)
    )
    if len(shown) < len(readings):
        figure.suptitle(f"The first {len(shown)} of {len(readings):,} drawings")
    return figure


def _draw(axes: Axes, drawing: Drawing, colours: Array) -> None:
    (points,), (lifted,) = resample([drawing])
    steps = np.stack((points[:-1], points[1:]), axis=1)
    ink = LineCollection(list(steps[~lifted]), colors=colours[~lifted], lw=5, capstyle="round")
    axes.add_collection(ink)
    x, y = steps[lifted].mean(axis=1).T
    axes.scatter(x, y, 6, colours[lifted])
    axes.plot(*points[0], "o", color="black", markersize=7)
