from .confusion import Confusion as Confusion
from .confusion_plot import plot_confusion as plot_confusion
from .recognition.classifier import HMMClassifier as HMMClassifier
from .recognition.codebook import Codebook as Codebook
