"""From the probabilities of bins to a distribution of returns, and on to value at risk."""

import math
from dataclasses import dataclass, replace

import numpy as np

from applications.market.symbols import Bins
from hmmcore.support import Floats, Ints

LEVELS = {"var_1": 0.01, "var_5": 0.05}  # Each value at risk, and how often it should be breached.
LEARNING_RATE = 0.05  # A breach raises the value at risk by about 5%, and quiet days lower it.
MAX_SCALE = 4.0  # Years of stale prices must not talk the value at risk down to nothing.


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

    def quantile(self, level: float) -> Floats:
        """Return, for each row, the least return with `level` of the probability at or below it."""
        counts = np.diff(self._bounds(self.bins))
        cumulative = self.symbols.cumsum(axis=1)
        rows, inside = np.arange(len(cumulative)), (cumulative[:, :-1] < level).sum(axis=1)
        excess = (cumulative[rows, inside] - level) / self.symbols[rows, inside]
        from_top = np.clip(excess * counts[inside], 0, counts[inside] - 1).astype(int)
        return np.asarray(self.sample[counts.cumsum()[inside] - 1 - from_top])

    def losses(self) -> Floats:
        """Return the (T, levels) uncalibrated values at risk, as losses of zero or more."""
        return np.maximum(np.column_stack([-self.quantile(p) for p in LEVELS.values()]), 0)

    def _bounds(self, bins: Bins) -> Ints:
        """Return where each bin begins in the sample, and where the last one ends."""
        return np.concatenate([[0], self.sample.searchsorted(bins.edges), [len(self.sample)]])


def calibrate(losses: Floats, returns: Floats) -> Floats:
    """Scale each row's values at risk by what the breaches of earlier rows have taught.

    A few regimes cannot reach the extremes of a crisis, so their raw quantiles are breached too
    often. The log of the scale rises by `LEARNING_RATE × (breach − level)` after each return.

    Args:
        losses: (T, levels) from `Forecasts.losses`.
        returns: What then happened in each row. The last row's is not needed.
    """
    limit, columns = math.log(MAX_SCALE), []
    for level, raw in zip(LEVELS.values(), losses.T.tolist(), strict=True):
        log_scale, scaled = 0.0, raw[:1]
        for outcome, following in zip(returns.tolist(), raw[1:], strict=False):
            log_scale += LEARNING_RATE * ((outcome < -scaled[-1]) - level)
            log_scale = min(max(log_scale, -limit), limit)
            scaled.append(following * math.exp(log_scale))
        columns.append(scaled)
    # The levels are scaled apart, but the rarer loss can never be the smaller one.
    return np.maximum.accumulate(np.array(columns[::-1]))[::-1].T
