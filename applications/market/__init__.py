"""Regimes and risk in a price history: calm or turbulent, value at risk, and a backtest."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
