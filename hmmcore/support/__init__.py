"""Plumbing with nothing of HMMs in it. Applications may use the names that it exports."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
