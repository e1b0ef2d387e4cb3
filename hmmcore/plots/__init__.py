"""Pictures of models and of what they infer. Each function returns a Matplotlib figure."""

from hmmcore.plots.diagram import plot_states
from hmmcore.plots.learning_curve import plot_learning_curve
from hmmcore.plots.matrices import plot_matrices
from hmmcore.plots.selection import plot_selection
from hmmcore.plots.timeline import plot_posterior, plot_trellis

__all__ = [
    "plot_learning_curve",
    "plot_matrices",
    "plot_posterior",
    "plot_selection",
    "plot_states",
    "plot_trellis",
]
