"""The picture of a confusion matrix."""

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from applications.confusion import Confusion
from hmmcore.style import Picture, styled

MAX_LABELS = 50  # More would make the cells too small for their counts.
MAX_LABEL_LENGTH = 20


@styled
def plot_confusion(confusion: Confusion, title: str = "Confusion matrix") -> Picture:
    """Draw true labels down and predictions across, shaded by each cell's share of its row.

    Of more than 50 labels, the 50 commonest are drawn.
    """
    shown = np.sort(np.argsort(-confusion.support, kind="stable")[:MAX_LABELS])
    rows = shown[confusion.support[shown] > 0]  # A label that was only predicted has no row.
    counts = confusion.counts[np.ix_(rows, shown)]
    shares = counts / confusion.support[rows, None]
    if len(shown) < len(confusion.labels):
        title += f" (the commonest {len(shown)} of {len(confusion.labels):,} labels)"

    side = float(np.clip(1.8 + 0.36 * len(shown), 4.5, 13))
    figure = Picture(figsize=(side + 1, side))
    axes = figure.subplots()
    # The square root lets a mistake of a few per cent show beside a diagonal near 100%.
    image = axes.imshow(shares, norm=PowerNorm(0.5, vmin=0, vmax=1))
    size = 9 if len(shown) <= 30 else 6
    for row, column in zip(*counts.nonzero(), strict=True):
        count = counts[row, column]
        text = str(count) if count < 10_000 else f"{count / 1000:.0f}k"
        ink = "white" if shares[row, column] > 0.35 else "black"
        cell = axes.text(column, row, text, ha="center", va="center", color=ink, size=size - 1)
        cell.set_in_layout(False)

    names = [_shortened(label) for label in confusion.labels]
    upright = 90 if max(len(names[i]) for i in shown) > 3 or len(shown) > 30 else 0
    axes.set_xticks(range(len(shown)), [names[i] for i in shown], rotation=upright, size=size + 1)
    axes.set_yticks(range(len(rows)), [names[i] for i in rows], size=size + 1)
    axes.set(xlabel="Predicted", ylabel="True")
    axes.set_title(title, wrap=True)
    figure.colorbar(image, format=PercentFormatter(1), shrink=0.6, label="Share of the true label")
    return figure


def _shortened(label: str) -> str:
    return label if len(label) <= MAX_LABEL_LENGTH else label[: MAX_LABEL_LENGTH - 1] + "…"
