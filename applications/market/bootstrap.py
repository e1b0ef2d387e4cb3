"""How much of a difference between two records on the same dates may be luck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hmmcore.support import Floats

RESAMPLES = 2000
CONFIDENCE = 0.95
MIN_BLOCKS = 10  # A bootstrap of fewer blocks says too little to give an interval.


@dataclass(frozen=True)
class Difference:
    """By how much the model beat a baseline, with a 95% interval; NaN if the test is too short."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> "Difference":
        """Take the measured difference, followed by that of each resample."""
        measured, resampled = float(values[0]), values[1:]
        if not len(resampled):
            return cls(measured, np.nan, np.nan)
        tail = (1 - CONFIDENCE) / 2
        return cls(measured, *np.quantile(resampled, [tail, 1 - tail]).tolist())

    @property
    def verdict(self) -> str:
        """What the interval shows: "better", "worse", or "no clear difference"."""
        return "better" if self.low > 0 else "worse" if self.high < 0 else "no clear difference"

    def judged(self, style: str) -> str:
        """Put the difference into words that claim no more than its interval shows."""
        if np.isnan(self.low):
            return f"{self.value:{style}}: the test is too short to judge"
        interval = f"95% interval {self.low:{style}} to {self.high:{style}}"
        return f"{self.value:{style}} ({interval}): {self.verdict}"


def mean_difference(ours: pd.Series, theirs: pd.Series, seed: int) -> Difference:
    """Compare the means of two scores that were taken on the same dates."""
    gains = ours.to_numpy(float) - theirs.to_numpy(float)
    return Difference.of(resampled_means(gains[:, None], seed)[:, 0])


def resampled_means(columns: Floats, seed: int) -> Floats:
    """Return the columns' means, and below them those of each circular block bootstrap.

    Volatility clusters, so days are drawn in blocks, of √T days, and not singly.
    """
    length, means = len(columns), columns.mean(axis=0, keepdims=True)
    block = round(np.sqrt(length))
    if (blocks := round(length / block)) < MIN_BLOCKS:
        return np.asarray(means)
    totals = np.vstack([0 * means, columns, columns[: block - 1]]).cumsum(axis=0)
    block_means = (totals[block:] - totals[:-block]) / block
    starts = np.random.default_rng(seed).integers(length, size=(blocks, RESAMPLES))
    return np.vstack([means, block_means[starts].mean(axis=0)])
