"""Your own symbols: reading them from files, and the commands that fit and use a plain model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
