from .classifier import HMMClassifier as HMMClassifier
from .codebook import Codebook as Codebook
from .confusion import Confusion as Confusion
from .confusion_plot import plot_confusion as plot_confusion
