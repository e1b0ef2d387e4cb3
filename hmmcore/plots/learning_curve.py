"""How a learner's objective rose."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from hmmcore.errors import InputError
from hmmcore.style import Picture, styled


@styled
def plot_learning_curve(*fits: Any, labels: list[str] | None = None) -> Picture:
    """Draw the objective after each update, for one or more fits or their histories."""
    if not fits or (labels is not None and len(labels) != len(fits)):
        raise InputError("give at least one fit, and a label for each or for none")
    figure = Picture(figsize=(7, 3.5))
    axes = figure.subplots()
    lines = []
    for fit in fits:
        try:
            history = np.asarray(getattr(fit, "history", fit), float)
        except (TypeError, ValueError):
            kind = type(fit).__name__
            raise InputError(f"each argument must be a fit with a history, not a {kind}") from None
        lines += axes.plot(history.T, marker="." if history.size <= 40 else None)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(title="Learning curve", xlabel="update", ylabel="objective")
    if labels:
        axes.legend(lines[: len(labels)], labels)
    return figure
