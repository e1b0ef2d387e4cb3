from .read import Layout as Layout
from .read import read_symbols as read_symbols
from .symbols import Observations as Observations
