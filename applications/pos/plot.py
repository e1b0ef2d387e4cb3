"""Pictures of a tagger's doubts and of its mistakes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle

from applications.pos.evaluate import Evaluation
from applications.pos.model import TaggingModel
from applications.recognition import confusion_plot
from hmmcore import InputError
from hmmcore.style import ORANGE, Picture, styled

MAX_WORDS = 60  # More could not be read along the axis.
MAX_TAGS = 40
VISIBLE = 0.01  # A tag that is never this probable gets no row.


def plot_confusion(evaluation: Evaluation) -> Picture:
    """Draw which tags were taken for which."""
    title = f"Tags: {evaluation.accuracy:.2%} of {len(evaluation.truth):,} right"
    return confusion_plot.plot_confusion(evaluation.confusion, title)


@styled
def plot_tag_probabilities(tagger: TaggingModel, words: Sequence[str]) -> Picture:
    """Draw the posterior of each tag at each word of a sentence, and the best path through them.

    Of a longer sentence, the first 60 words are drawn.
    """
    best = [tagger.tags.index(tag) for _, tag in tagger.tag(words)[:MAX_WORDS]]
    if not best:
        raise InputError("there are no words to draw")
    posterior = tagger.tag_probabilities(words)[:MAX_WORDS]
    peak = posterior.max(axis=0)
    likely = [tag for tag in np.argsort(-peak)[:MAX_TAGS].tolist() if peak[tag] >= VISIBLE]
    columns = sorted({*best, *likely}, key=lambda tag: tagger.tags[tag])
    shown = posterior[:, columns]

    # Words run down the page, so that the picture stays narrow however long the sentence is.
    figure = Picture(figsize=(max(5, 1.3 + 0.33 * len(columns)), 1.6 + 0.3 * len(best)))
    axes = figure.subplots()
    axes.imshow(shown, norm=PowerNorm(0.5, vmin=0, vmax=1), aspect="auto")
    for row, column in zip(*np.nonzero(shown >= VISIBLE), strict=True):
        value = shown[row, column]
        ink = "white" if value > 0.35 else "black"
        axes.text(column, row, f"{100 * value:.0f}", ha="center", va="center", color=ink, size=9)
    for row, tag in enumerate(best):
        corner = (columns.index(tag) - 0.5, row - 0.5)
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=ORANGE, linewidth=2))
    axes.set_yticks(range(len(best)), [word[:20] for word in words[:MAX_WORDS]])
    axes.set_xticks(range(len(columns)), [tagger.tags[tag][:20] for tag in columns], rotation=90)
    axes.xaxis.tick_top()
    axes.set_title("P(tag | sentence), %; best path outlined")
    return figure
