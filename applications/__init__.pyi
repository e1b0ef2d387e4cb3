from .confusion import Confusion as Confusion
from .recognition.answer import Reading as Reading
from .recognition.classifier import HMMClassifier as HMMClassifier
from .recognition.codebook import Codebook as Codebook
from .recognition.confusion_plot import plot_confusion as plot_confusion
from .recognition.evaluation import Evaluation as Evaluation
