"""Your own sequences and tables: reading them, and fitting and using a model of them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
