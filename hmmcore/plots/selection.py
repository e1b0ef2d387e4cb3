"""The picture for choosing the number of states."""

from matplotlib.ticker import MaxNLocator

from hmmcore.learning.selection import Selection
from hmmcore.style import BLUE, GREEN, ORANGE, Picture, styled

_CRITERIA = {"held-out": ("held-out", BLUE), "aic": ("AIC", ORANGE), "bic": ("BIC", GREEN)}


@styled
def plot_selection(selection: Selection) -> Picture:
    """Draw how far each number of states falls short of the best, by each criterion.

    All are in units of log-likelihood, so AIC and BIC are halved. A ring marks each one's choice.
    """
    figure = Picture()
    axes = figure.subplots()
    candidates = selection.candidates
    counts = [each.n_states for each in candidates]
    for criterion, (label, colour) in _CRITERIA.items():
        if criterion != "held-out":
            scores = [-getattr(each, criterion) / 2 for each in candidates]
        elif not (scores := [each.held_out for each in candidates if each.held_out is not None]):
            continue
        gaps = [score - max(scores) for score in scores]
        axes.plot(counts, gaps, "o-", color=colour, label=label, markersize=4)
        if criterion == selection.criterion and (chain := selection.chain):
            own = -getattr(chain, criterion) / 2 if criterion != "held-out" else chain.held_out or 0
            axes.axhline(own - max(scores), color=colour, ls=":", label=f"Markov chain, {label}")
        chosen = candidates.index(selection.best(criterion))
        ring = 12 + 4 * list(_CRITERIA).index(criterion)  # They often fall on one point.
        axes.plot(counts[chosen], gaps[chosen], "o", color=colour, mfc="none", markersize=ring)
    # Too few states lose thousands, and too many only a few: a plain scale would hide the peak.
    axes.set_yscale("symlog", linthresh=10)
    axes.set_ylim(top=max(3, 2 * axes.dataLim.y1))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    name, count = _CRITERIA[selection.criterion][0], selection.n_states
    axes.set_title(f"Chosen by {name} score: {count} state{'s' * (count != 1)}")
    axes.set(xlabel="number of states", ylabel="score less the best (log-likelihood)")
    axes.legend()
    return figure
