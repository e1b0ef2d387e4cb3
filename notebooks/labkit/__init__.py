"""What every lab imports: the check for its exercises, and the look of its pictures."""

import warnings

import matplotlib.pyplot as plt
import numpy as np

from hmmcore.style import SETTINGS

from . import basics, learning, recognition, series  # noqa: F401  (They register their checks.)
from .marking import check

__all__ = ["check", "plot_scores", "set_up"]


def set_up() -> None:
    """Make pyplot draw in the suite's style, and NumPy and warnings print briefly."""
    plt.rcParams.update(SETTINGS | {"figure.figsize": (8, 3), "figure.dpi": 80})
    np.set_printoptions(precision=4, suppress=True)
    warnings.formatwarning = lambda message, *_, **__: f"Note: {message}\n"


def plot_scores(scores: dict[str, float], measure: str, digits: str = ".1%") -> None:
    """Draw the score of each step of a lab, with the first step at the top."""
    _, axes = plt.subplots(figsize=(8, 0.8 + 0.32 * len(scores)))
    axes.plot(list(scores.values()), list(scores), "o")
    for name, score in scores.items():
        axes.annotate(
            format(score, digits), (score, name), (7, 0), textcoords="offset points", va="center"
        )
    axes.set(xlabel=measure, ylim=(len(scores) - 0.5, -0.5), xticks=[], xmargin=0.15)
    plt.show()
