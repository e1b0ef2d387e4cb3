"""The picture for choosing the number of states."""

from matplotlib.ticker import MaxNLocator

from hmmcore.learning.markov_chain import ChainScore
from hmmcore.learning.selection import Candidate, Selection
from hmmcore.style import BLUE, GREEN, ORANGE, Picture, styled
from hmmcore.support import display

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
    for place, (criterion, (label, colour)) in enumerate(_CRITERIA.items()):
        if criterion == "held-out" and candidates[0].held_out is None:
            continue
        scores = [_score(each, criterion) for each in candidates]
        gaps = [score - max(scores) for score in scores]
        axes.plot(counts, gaps, "o-", color=colour, label=label, markersize=4)
        if criterion == selection.criterion and selection.chain:
            gap = _score(selection.chain, criterion) - max(scores)
            axes.axhline(gap, color=colour, ls=":", label=f"Markov chain, {label}")
        chosen = candidates.index(selection.best(criterion))
        ring = 12 + 4 * place  # They often fall on one point.
        axes.plot(counts[chosen], gaps[chosen], "o", color=colour, mfc="none", markersize=ring)
    # Too few states lose thousands, and too many only a few: a plain scale would hide the peak.
    axes.set_yscale("symlog", linthresh=10)
    axes.set_ylim(top=max(3, 2 * axes.dataLim.y1))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    name = _CRITERIA[selection.criterion][0]
    axes.set_title(f"Chosen by {name} score: {display.counted(selection.n_states, 'state')}")
    axes.set(xlabel="number of states", ylabel="score less the best (log-likelihood)")
    axes.legend()
    return figure


def _score(scored: Candidate | ChainScore, criterion: str) -> float:
    """Return a criterion in units of log-likelihood, in which higher is better."""
    if criterion == "held-out":
        assert scored.held_out is not None
        return scored.held_out
    return -(scored.aic if criterion == "aic" else scored.bic) / 2
