"""Pictures of a fit, of scores, of decoded sequences, and of the coin demo."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from applications.generic.applying import Applied
from applications.generic.fitting import Learned
from applications.generic.symbols import Coded, n_clusters, state_names
from hmmcore import HMM, Fit, Paths, plots
from hmmcore.style import BLUE, GREEN, GREY, PALETTE, RED, Picture, styled
from hmmcore.support import Array, Floats, Ints

WIDTH = 7.0  # Inches.
MOST_COLUMNS = 700  # Longer sequences are summarised, about a column to a pixel.
MOST_ROWS = 12  # Of symbols in a panel, of streams in a picture, and of states in a diagram.
MOST_SEQUENCES = 800


def plot_fit(learned: Learned) -> Picture:
    """Draw the choice among numbers of states, or else the climb, or else the model."""
    if learned.selection:
        return plots.plot_selection(learned.selection)
    if isinstance(learned.fit, Fit):
        return plots.plot_learning_curve(learned.fit)
    return plots.plot_matrices(learned.model)


def plot_model(model: HMM) -> Picture:
    """Draw the state diagram, or the matrices if it would be too crowded."""
    named = model.replace(states=state_names(model))
    return (
        plots.plot_states(named) if model.n_states <= len(PALETTE) else plots.plot_matrices(named)
    )


@styled
def plot_scores(applied: Applied, totals: Floats) -> Picture:
    """Draw how the sequences score; for just one, the surprise along it."""
    figure = Picture(figsize=(WIDTH, 3))
    axes, lengths = figure.subplots(), applied.steps.lengths
    if len(lengths) == 1:
        _draw_numbers(axes, applied.surprise, _edges(int(lengths[0])))
        axes.set(title="Surprise: -log P(observation | the past)", xlabel="step")
        return figure
    shown = np.isfinite(totals) & (lengths > 0)
    axes.hist(totals[shown] / lengths[shown], bins=30, color=BLUE)
    more = f" ({np.isinf(totals).sum():,} score -inf)" * bool(np.isinf(totals).any())
    axes.set(title=f"Scores of {len(totals):,} sequences{more}")
    axes.set(xlabel="log-likelihood a step", ylabel="sequences")
    return figure


@styled
def plot_decoded(applied: Applied, paths: Paths) -> Picture:
    """Draw the first sequence above its states and its surprise; for a wide table, every path."""
    steps, names = applied.steps, state_names(applied.model)
    if steps.span:
        return _plot_paths(applied, paths)
    length, streams = int(steps.lengths[0]), list(steps.streams.items())[:MOST_ROWS]
    edges = _edges(length)
    rows = [min(len(v.symbols), MOST_ROWS) if isinstance(v, Coded) else 0 for _, v in streams]
    heights = [0.17 * max(count, 3.5) for count in (*rows, min(len(names), 20), 0)]
    figure = Picture(figsize=(WIDTH, sum(heights) + 0.33 * len(heights) + 0.6))
    *panels, hidden, surprise = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes, (name, values) in zip(panels, streams, strict=True):
        if isinstance(values, Coded):
            _draw_symbols(axes, values.symbols, values.codes[:length], edges)
        else:
            _draw_numbers(axes, values[:length], edges)
        axes.set_title(name[:60])
    shares = np.add.reduceat(applied.posterior[:length], edges[:-1]) / np.diff(edges)[:, None]
    _draw_shares(hidden, shares.T, names, edges, "Blues")
    hidden.set_title("P(state | the whole sequence)")
    _draw_numbers(surprise, applied.surprise[:length], edges)
    which = f" of the first sequence ({steps.ids[0][:30]})" * (len(steps.ids) > 1)
    surprise.set(title="surprise", xlabel=f"step{which}")
    return figure


def _plot_paths(applied: Applied, paths: Paths) -> Picture:
    """Draw a line for each sequence, in the colours of its states, with like ones together."""
    model, every = applied.model, -(-len(paths) // MOST_SEQUENCES)
    shown, longest = paths.states[::every], int(paths.states.lengths.max())
    grid = np.full((len(shown), longest), model.n_states)
    grid[np.arange(longest) < shown.lengths[:, None]] = shown.values
    cluster = grid[:, 0] // (model.n_states // (n_clusters(model) or 1))
    grid = grid[np.lexsort([*grid.T, cluster])]
    many = colormaps["tab20"](np.arange(model.n_states) % 20)
    colours = to_rgba_array(PALETTE)[: model.n_states] if model.n_states <= len(PALETTE) else many
    figure = Picture(figsize=(WIDTH, 5))
    axes, extent = figure.subplots(), (0.5, longest + 0.5, len(paths), 0)
    image = np.vstack([colours, np.ones(4)])[grid[:, :: -(-longest // MOST_COLUMNS)]]
    axes.imshow(image, aspect="auto", interpolation="nearest", extent=extent)
    axes.set(title="The states of each sequence", xlabel="step", ylabel="sequences, sorted")
    keys = [
        Patch(color=c, label=n[:14]) for c, n in zip(colours[:20], state_names(model), strict=False)
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=5)
    return figure


def _edges(length: int) -> Ints:
    """Return the steps at which the columns of a picture begin, and then the length."""
    return np.append(np.arange(0, length, -(-length // MOST_COLUMNS)), length)


def _draw_numbers(axes: Axes, values: Floats, edges: Ints) -> None:
    """Draw a line, or where a column has many steps, the range of their values."""
    if len(edges) > len(values):
        axes.plot(edges[1:], values, color=GREY, lw=0.9, marker="." * (len(values) < 100))
        return
    low, high = (extreme.reduceat(values, edges[:-1]) for extreme in (np.fmin, np.fmax))
    axes.fill_between(edges[1:], low, high, color=GREY, lw=0.7)


def _draw_symbols(axes: Axes, symbols: list[str], codes: Ints, edges: Ints) -> None:
    counts = np.bincount(codes, minlength=len(symbols))[: len(symbols)]
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_ROWS]).tolist()
    sums = np.array([np.add.reduceat(codes == code, edges[:-1], dtype=int) for code in commonest])
    _draw_shares(axes, sums / np.diff(edges), [symbols[code] for code in commonest], edges, "Greys")


def _draw_shares(axes: Axes, shares: Array, names: list[str], edges: Ints, colours: str) -> None:
    extent = (0.5, edges[-1] + 0.5, len(names) - 0.5, -0.5)
    axes.imshow(
        shares, colours, aspect="auto", vmin=0, vmax=1, extent=extent, interpolation="nearest"
    )
    places = range(0, len(names), -(-len(names) // 20))
    axes.set_yticks(places, [names[i][:14] for i in places])


@styled
def plot_climbs(best: Fit, singles: list[Fit], one_coin: float, truth: float) -> Picture:
    """Draw learning curves between the log-likelihoods of one coin and of the true model."""
    figure = Picture(figsize=(WIDTH, 4.2))
    axes = figure.subplots()
    for i, single in enumerate(singles):
        axes.plot(
            single.history, color=GREY, lw=0.8, alpha=0.6, label=None if i else "single starts"
        )
    axes.plot(best.history, color=BLUE, lw=2.2, label="default: restarts, extrapolated updates")
    axes.axhline(truth, color=GREEN, ls="--", lw=1.2, label="true model")
    axes.axhline(one_coin, color=RED, ls=":", lw=1.5, label="one biased coin")
    gain = max(best.log_likelihood, truth) - one_coin
    axes.set_ylim(one_coin - 0.3 * gain, one_coin + 1.15 * gain)
    axes.set_xlim(0, singles[0].n_iter)
    axes.set(title="Where Baum-Welch gets to", xlabel="updates", ylabel="training log-likelihood")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@styled
def plot_coins(learned: HMM, truth: HMM) -> Picture:
    """Draw each learned coin's chance of heads and of a swap, beside the true coin's."""
    figure = Picture(figsize=(WIDTH, 3.2))
    axes = figure.subplots()
    for shift, model, colour, label in (
        (-0.2, learned, BLUE, "learned"),
        (0.2, truth, GREY, "true"),
    ):
        chances = np.column_stack([model.emission[:, 0], 1 - model.transition.diagonal()]).ravel()
        bars = axes.barh(np.arange(4) + shift, chances, 0.38, color=colour, label=label)
        axes.bar_label(bars, fmt="{:.0%}", padding=3)
    titles = [f"coin {coin}: {event}" for coin in (1, 2) for event in ("heads", "swapped next")]
    axes.set_yticks(range(4), titles)
    axes.set(title="The two coins", xlim=(0, 1), ylim=(3.6, -0.6), xlabel="probability")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
