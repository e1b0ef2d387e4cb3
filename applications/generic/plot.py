"""Pictures of a fit, of a decoded sequence, and of the coin demo."""

import numpy as np

from applications.generic.model import Learned
from hmmcore import HMM, Fit, plots
from hmmcore.plots.diagram import MOST_STATES
from hmmcore.style import BLUE, GREEN, GREY, RED, Picture, styled
from hmmcore.support import Array


def plot_fit(learned: Learned) -> Picture:
    """Draw the choice among numbers of states, or else the climb, or else the posterior mean."""
    if learned.selection:
        return plots.plot_selection(learned.selection)
    if isinstance(learned.fit, Fit):
        return plots.plot_learning_curve(learned.fit)
    return plots.plot_matrices(learned.model)


def plot_model(model: HMM) -> Picture:
    """Draw the state diagram, or the matrices if it would be too crowded."""
    return plots.plot_states(model) if model.n_states <= MOST_STATES else plots.plot_matrices(model)


def plot_decoded(model: HMM, indices: Array) -> Picture:
    """Draw the posterior along a sequence of indices, under the model's own symbol names."""
    if model.symbols is None:
        return plots.plot_posterior(model, indices)
    names = np.fromiter([*model.symbols, None], object)
    known = np.nan_to_num(indices, nan=model.n_symbols).astype(int)
    return plots.plot_posterior(model, names[known])


@styled
def plot_climbs(best: Fit, singles: list[Fit], one_coin: float, truth: float) -> Picture:
    """Draw learning curves between the log-likelihoods of one coin and of the true model."""
    figure = Picture()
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
    figure.legend(loc="outside lower center", ncols=4)
    return figure
