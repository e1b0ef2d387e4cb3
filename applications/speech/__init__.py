"""Spoken words: mel cepstra, soft codes, and HMMs of words, silence and noise joined into one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
