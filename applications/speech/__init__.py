"""Isolated-word recognition: mel cepstra, soft codes, and one left-to-right HMM for each word."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
