"""Pictures along one sequence: the trellis with its best path, and the posterior."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.plots.matrices import name_ticks
from hmmcore.sequences import Sequences, as_array
from hmmcore.style import BLUE, PALETTE, RED, Picture, styled
from hmmcore.support import display
from hmmcore.support.arrays import Floats

MOST_NAMED_STEPS = 60  # Up to this many, each step is labelled with its symbol.
MOST_NODES = 1200
MOST_COLUMNS = 1000  # A longer posterior is averaged down to about as many points as pixels.


@styled
def plot_trellis(model: HMM, x: Any, *, allowed: Any = None) -> Picture:
    """Draw each state at each step, sized by its smoothed posterior, and the Viterbi path."""
    x = _one(x)
    path = model.viterbi(x, allowed=allowed).states
    n_steps, n_states = len(path), model.n_states
    if not 0 < n_steps * n_states <= MOST_NODES:
        raise InputError(
            f"a trellis shows 1 to {MOST_NODES} nodes, not {n_steps} steps of {n_states} states; "
            "draw a part of the sequence, or use plot_posterior"
        )
    width = float(np.clip(0.7 * n_steps + 1.5, 5, 13))
    figure = Picture(figsize=(width, min(0.5 * n_states + 1.4, 9)))
    axes = figure.subplots()
    moves = np.argwhere(model.transition > 0)
    edges = [[(t, i), (t + 1, j)] for t in range(n_steps - 1) for i, j in moves]
    axes.add_collection(LineCollection(edges, colors="0.87", linewidths=0.6, zorder=0))
    axes.plot(path, color=RED, linewidth=2.5, zorder=1)

    steps, states = np.indices((n_steps, n_states)).reshape(2, -1)
    area = min(45 * width / n_steps, 18) ** 2
    axes.scatter(steps, states, area, facecolors="white", edgecolors="0.6", linewidths=0.8)
    axes.scatter(steps, states, area * model.smooth(x, allowed=allowed).ravel(), BLUE, lw=0)
    axes.set(xlim=(-0.5, n_steps - 0.5), ylim=(n_states - 0.5, -0.5))
    axes.set_title("Best path (line) and posterior of each state (disc)")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    name_ticks(axes.yaxis, display.labels(model.states, n_states))
    _name_steps(axes, x, n_steps)
    return figure


@styled
def plot_posterior(model: HMM, x: Any, *, allowed: Any = None, truth: Any = None) -> Picture:
    """Draw P(state | all of x) along a sequence, above the true states if `truth` gives them."""
    x = _one(x)
    n_steps = model.problem(x).n_steps
    if not n_steps:
        raise InputError("there is nothing to draw: the sequence is empty")
    stride = math.ceil(n_steps / MOST_COLUMNS)
    bounds = np.append(np.arange(0, n_steps, stride), n_steps)
    sums = np.zeros((len(bounds) - 1, model.n_states))
    for first, block in model.smooth_blocks(x, allowed=allowed):
        columns, starts = np.unique((first + np.arange(len(block))) // stride, return_index=True)
        sums[columns] += np.add.reduceat(block, starts)
    counts = [sums] if truth is None else [sums, _true_counts(model, truth, n_steps, stride)]
    shares = [each / np.diff(bounds)[:, None] for each in counts]
    names = display.labels(model.states, model.n_states)

    # Bands of colour need few states, and turn to noise where many steps share a pixel.
    draw = _as_rows if model.n_states > (len(PALETTE) if stride == 1 else 3) else _as_bands
    figure = Picture()
    panels = draw(figure, shares, bounds - 0.5, names)
    means = f" (means of {stride:,} steps)" if stride > 1 else ""
    panels[0].set_title(f"Posterior of each state{means}")
    _name_steps(panels[-1], x, n_steps)
    return figure


def _as_rows(figure: Picture, shares: list[Floats], edges: Floats, names: list[str]) -> list[Axes]:
    """Draw the posterior, and any truth, as heat maps with a row for each state."""
    figure.set_size_inches(9, float(np.clip(0.25 * len(names) + 1.2, 3, 5.5)) * len(shares))
    panels = list(figure.subplots(len(shares), sharex=True, squeeze=False).flat)
    extent = (edges[0], edges[-1], len(names) - 0.5, -0.5)
    for axes, values, label in zip(panels, shares, ("state", "true state"), strict=False):
        image = axes.imshow(
            values.T, vmin=0, vmax=1, aspect="auto", extent=extent, interpolation="nearest"
        )
        name_ticks(axes.yaxis, names)
        axes.set_ylabel(label)
    figure.colorbar(image, ax=panels, label="probability", pad=0.01)
    return panels


def _as_bands(figure: Picture, shares: list[Floats], edges: Floats, names: list[str]) -> list[Axes]:
    """Draw the posterior as stacked bands of colour, and any truth as a strip below."""
    ratios = [1, 1 / 8][: len(shares)]
    figure.set_size_inches(9, 3 * sum(ratios))
    panels = list(
        figure.subplots(len(ratios), sharex=True, squeeze=False, height_ratios=ratios).flat
    )
    for axes, values in zip(panels, shares, strict=True):
        levels = np.vstack((values, values[-1])).T
        bands = axes.stackplot(edges, levels, step="post", colors=PALETTE, linewidth=0)
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1))
    # The space keeps a name that starts with "_", which some Matplotlibs would drop.
    entries = [f" {name}" for name in reversed(names)]
    panels[0].legend(bands[::-1], entries, loc="upper left", bbox_to_anchor=(1, 1))
    panels[0].set_ylabel("probability")
    for strip in panels[1:]:
        strip.set_yticks([0.5], ["truth"])
    return panels


def _one(x: Any) -> Any:
    """Return one sequence, in a form that can be read more than once."""
    if isinstance(x, Sequences) or (isinstance(x, Likelihoods) and x.many):
        raise InputError("a picture shows one sequence; pick one, as in sequences[0]")
    return list(x) if isinstance(x, Iterator) else x


def _true_counts(model: HMM, truth: Any, n_steps: int, stride: int) -> Floats:
    """Return how often each state is the true one in each run of `stride` steps."""
    states = model.state_alphabet.encode(Sequences([truth])).values
    if len(states) != n_steps:
        raise InputError(f"truth has {len(states)} steps, but the sequence has {n_steps}")
    counts = np.zeros((math.ceil(n_steps / stride), model.n_states + 1))  # The last is for missing.
    np.add.at(counts, (np.arange(n_steps) // stride, states), 1.0)
    return counts[:, :-1]


def _name_steps(axes: Axes, x: Any, n_steps: int) -> None:
    symbols = None if isinstance(x, Likelihoods) else as_array(x)
    if symbols is None or symbols.ndim > 1 or n_steps > MOST_NAMED_STEPS:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_xlabel("step")
        return
    values = [f"{value:.4g}" if isinstance(value, float) else value for value in symbols.tolist()]
    names = [display.shortened(name, 14) for name in display.labels(values, n_steps)]
    crowded = max(map(len, names)) * n_steps > 90  # About the characters that fit across.
    axes.set_xticks(range(n_steps), names, rotation=90 if crowded else 0)
    axes.set_xlabel("observation")
