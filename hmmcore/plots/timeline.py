"""Pictures along one sequence: the trellis with its best path, and the posterior."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.plots.matrices import name_ticks
from hmmcore.sequences import Sequences, as_array
from hmmcore.style import BLUE, PALETTE, RED, Picture, colour, styled
from hmmcore.support import display

MOST_NAMED_STEPS = 60  # Up to this many, each step is labelled with its symbol.
MOST_NODES = 1200
MOST_COLUMNS = 2000  # A longer posterior is averaged down to about as many points as pixels.


@styled
def plot_trellis(model: HMM, x: Any, *, allowed: Any = None) -> Picture:
    """Draw each state at each step, sized by its smoothed posterior, and the Viterbi path."""
    path = model.viterbi(_one(x), allowed=allowed).states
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
    n_steps = model.problem(_one(x)).n_steps
    if not n_steps:
        raise InputError("there is nothing to draw: the sequence is empty")
    stride = -(-n_steps // MOST_COLUMNS)
    edges = np.append(np.arange(0, n_steps, stride), n_steps)
    sums = np.zeros((len(edges) - 1, model.n_states))
    for first, block in model.smooth_blocks(x, allowed=allowed):
        columns, starts = np.unique((first + np.arange(len(block))) // stride, return_index=True)
        sums[columns] += np.add.reduceat(block, starts)
    posterior, edges = sums / np.diff(edges)[:, None], edges - 0.5

    figure = Picture(figsize=(9, 3 if truth is None else 3.4))
    ratios = [8] if truth is None else [8, 1]
    panels = figure.subplots(len(ratios), sharex=True, squeeze=False, height_ratios=ratios)[:, 0]
    axes, names = panels[0], display.labels(model.states, model.n_states)
    if model.n_states > len(PALETTE):  # Too many to tell apart by colour.
        extent = (edges[0], edges[-1], model.n_states - 0.5, -0.5)
        image = axes.imshow(posterior.T, vmin=0, vmax=1, aspect="auto", extent=extent)
        figure.colorbar(image, label="probability", pad=0.01)
        name_ticks(axes.yaxis, names)
        figure.set_figheight(5.5)
    else:
        levels = np.vstack((posterior, posterior[-1])).T
        bands = axes.stackplot(edges, levels, step="post", colors=PALETTE, linewidth=0)
        axes.legend(bands[::-1], names[::-1], loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1), ylabel="probability")
    axes.set_title("Posterior of each state")
    if truth is not None:
        _draw_truth(panels[1], model, truth, n_steps)
    _name_steps(panels[-1], x, n_steps)
    return figure


def _one(x: Any) -> Any:
    if isinstance(x, Sequences) or getattr(x, "many", False):
        raise InputError("a picture shows one sequence; pick one, as in sequences[0]")
    return x


def _draw_truth(axes: Axes, model: HMM, truth: Any, n_steps: int) -> None:
    states = model.state_alphabet.encode(Sequences([truth])).values
    if len(states) != n_steps:
        raise InputError(f"truth has {len(states)} steps, but the sequence has {n_steps}")
    starts = np.flatnonzero(np.append(True, states[1:] != states[:-1]))
    runs = np.column_stack((starts - 0.5, np.diff(starts, append=n_steps)))
    for state in range(model.n_states):
        axes.broken_barh(runs[states[starts] == state].tolist(), (0, 1), facecolor=colour(state))
    axes.set_ylim(0, 1)
    axes.set_yticks([0.5], ["truth"])


def _name_steps(axes: Axes, x: Any, n_steps: int) -> None:
    symbols = None if hasattr(x, "rows") else as_array(x)
    if symbols is None or symbols.ndim > 1 or n_steps > MOST_NAMED_STEPS:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("step")
        return
    names = [display.shortened(name, 14) for name in display.labels(symbols.tolist(), n_steps)]
    axes.set_xticks(range(n_steps), names, rotation=90 * (max(map(len, names)) * n_steps > 90))
    axes.set_xlabel("observation")
