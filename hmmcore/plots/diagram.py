"""The state diagram: states as circles, and transitions as arrows.

Points are complex numbers, so that turning one is a multiplication. An arrow is a cubic Bézier
curve, given by its four control points.
"""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.style import GREY, Picture, colour, styled
from hmmcore.support import display
from hmmcore.support.arrays import Array

MOST_STATES = 24
MOST_LABELLED = 40  # With more arrows than this, the weak ones are faint and have no number.
LEAST, LEAST_EXIT = 0.01, 0.1  # The smallest share that is drawn of all moves, and of the exits.
RADIUS, SPACING = 0.42, 2.3  # In inches.


@styled
def plot_states(model: HMM, least: float | None = None) -> Picture:
    """Draw the states and the transitions of probability at least `least`.

    By default that is 0.01, but a state's main ways out are drawn however seldom it is left.
    A model that never goes back is drawn in a row, and any other in a ring.
    """
    n_states = model.n_states
    if n_states > MOST_STATES:
        raise InputError(f"a diagram shows at most {MOST_STATES} states; use plot_matrices")
    places, outwards = _layout(model)
    figure = Picture()
    axes = figure.subplots()
    floors = np.full((n_states, 1), LEAST if least is None else least)
    if least is None:
        least, floors = LEAST, np.minimum(floors, LEAST_EXIT / model.expected_durations()[:, None])
    moves = np.argwhere((model.transition >= floors) & (model.transition > 0))
    for i, j in moves:
        points = _loop(places[i], outwards[i]) if i == j else _arc(places[i], places[j])
        _arrow(axes, points, model.transition[i, j], labelled=len(moves) <= MOST_LABELLED)
    for i, name in enumerate(display.labels(model.states, n_states)):
        edges = {"start": model.start[i], "end": 0.0 if model.end is None else model.end[i]}
        notes = [f"{edge} {p:.2g}" for edge, p in edges.items() if p >= least and p > 0]
        x, y = places[i].real, places[i].imag
        axes.add_patch(Circle((x, y), RADIUS, fc=to_rgba(colour(i), 0.25), ec=colour(i), lw=2))
        axes.text(
            x, y, display.shortened(name, 10), ha="center", va="bottom" if notes else "center"
        )
        axes.text(x, y - 0.03, "\n".join(notes), ha="center", va="top", size=7)

    corners = axes.dataLim.padded(0.3)
    axes.set(xlim=corners.intervalx, ylim=corners.intervaly, aspect="equal")
    axes.set_axis_off()
    figure.set_size_inches(corners.width, corners.height)
    return figure


def _layout(model: HMM) -> tuple[Array, Array]:
    """Return the centre of each state, and the direction in which there is room for its loop."""
    n_states = model.n_states
    if n_states > 2 and not np.tril(model.transition, -1).any():
        return 0.7 * SPACING * np.arange(n_states) + 0j, np.full(n_states, -1j)
    outwards = -np.exp(-2j * np.pi * np.arange(n_states) / n_states)
    spacing = SPACING if n_states < 7 else 0.6 * SPACING
    return outwards * spacing / (2 * np.sin(np.pi / max(n_states, 2))), outwards


def _loop(centre: complex, outwards: complex) -> list[complex]:
    sides = outwards * np.exp([0.45j, -0.45j])
    return list(centre + RADIUS * np.array([sides[0], 3 * sides[0], 3 * sides[1], sides[1]]))


def _arc(source: complex, target: complex) -> list[complex]:
    distance = abs(target - source)
    direction = (target - source) / distance
    if distance > SPACING * 1.01 and direction.imag == 0:  # Clear the states between, in a row.
        angle = 0.8
    else:
        angle = 0.3 if distance > 0.75 * SPACING else 0.15
    leaving, arriving = direction * np.exp([1j * angle, -1j * angle])
    pull = max(distance / 3, 1.5 * RADIUS)
    return [
        source + RADIUS * leaving,
        source + pull * leaving,
        target - pull * arriving,
        target - RADIUS * arriving,
    ]


def _arrow(axes: Axes, points: list[complex], probability: float, *, labelled: bool) -> None:
    curve = Path([(p.real, p.imag) for p in points], [Path.MOVETO, *[Path.CURVE4] * 3])
    width = 0.6 + 2.4 * probability
    ink = to_rgba(GREY, 1.0 if labelled else min(0.1 + 3 * probability, 1.0))
    axes.add_patch(
        FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=13, lw=width, color=ink)
    )
    # Two fifths of the way along, so that the labels of opposite arrows do not meet.
    middle = np.dot([27, 54, 36, 8], points) / 125
    axes.update_datalim([(middle.real, middle.imag)])
    if labelled or probability > 0.25:
        style = ".1g" if probability < 0.01 else ".4g" if probability > 0.99 else ".2f"
        text = format(probability, style)
        backing = {"fc": "white", "ec": "none", "pad": 1}
        axes.text(middle.real, middle.imag, text, ha="center", va="center", size=9, bbox=backing)
