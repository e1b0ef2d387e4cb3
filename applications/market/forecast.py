"""The regime model's forecasts: from the probabilities of bins to a distribution of returns."""

from dataclasses import dataclass, replace

import numpy as np

from applications.market.symbols import Bins
from hmmcore.support import Floats, Ints


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Distributions of returns, one a row: the training returns, reweighted bin by bin.

    Attributes:
        regimes: (T, regimes) probability of each regime.
        symbols: (T, bins) probability of each bin, shared equally by the training returns in it.
        bins: The bins.
        sample: The training returns, in rising order.
    """

    regimes: Floats
    symbols: Floats
    bins: Bins
    sample: Floats

    def __getitem__(self, rows: slice) -> "Forecasts":
        return replace(self, regimes=self.regimes[rows], symbols=self.symbols[rows])

    def probabilities(self, bins: Bins) -> Floats:
        """Return the (T, len(bins)) probabilities of other bins than the model's own."""
        own, other = self._bounds(self.bins)[:, None], self._bounds(bins)
        overlap = (np.minimum(own[1:], other[1:]) - np.maximum(own[:-1], other[:-1])).clip(min=0)
        return np.asarray(self.symbols @ (overlap / overlap.sum(axis=1, keepdims=True)))

    def _bounds(self, bins: Bins) -> Ints:
        """Return where each bin begins in the sample, and where the last one ends."""
        return np.concatenate([[0], self.sample.searchsorted(bins.edges), [len(self.sample)]])
