"""Online handwriting: pen strokes become four streams of symbols, read by left-to-right HMMs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
