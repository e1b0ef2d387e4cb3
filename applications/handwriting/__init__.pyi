from .drawing import Drawing as Drawing
from .evaluate import evaluate_recognizer as evaluate_recognizer
from .model import CharacterRecognizer as CharacterRecognizer
from .model import Reading as Reading
from .plot import plot_states as plot_states
from .read import read_drawings as read_drawings
from .symbols import pen_symbols as pen_symbols
from .symbols import resample as resample
