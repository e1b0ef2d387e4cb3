"""Forecast distributions of returns, and the figures of risk that are read from them."""

from dataclasses import dataclass, replace

import numpy as np

from hmmcore.support import Floats, Ints


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Distributions, one a row, that mix the same few components in different shares.

    Attributes:
        weights: (T, K) share of each component.
        points: (P,) rising values, which reach beyond all that is likely.
        cdf: (K, P) each component's probability below each point. Between points it is linear.
        scales: (T,) factor by which each row's values are multiplied.
    """

    weights: Floats
    points: Floats
    cdf: Floats
    scales: Floats

    def __getitem__(self, rows: slice) -> "Mixtures":
        return replace(self, weights=self.weights[rows], scales=self.scales[rows])

    def below(self, values: Floats) -> Floats:
        """Return each row's probability of falling below its own value."""
        table = np.array([np.interp(values / self.scales, self.points, row) for row in self.cdf])
        return self._mix(table, np.arange(len(values)))

    def mirrored(self) -> "Mixtures":
        """Return the distributions of minus the values, whose lower tail is the upper one."""
        return replace(self, points=-self.points[::-1], cdf=1 - self.cdf[:, ::-1])

    def quantile(self, probability: float) -> Floats:
        """Return the value that each row falls below with this probability."""
        _, value = self._locate(probability)
        return self.scales * value

    def tail_mean(self, probability: float) -> Floats:
        """Return each row's mean value below its `quantile`."""
        left, value = self._locate(probability)
        moments = np.cumsum(np.diff(self.cdf) * self._middles(), axis=1)
        whole_cells = self._mix(np.pad(moments, ((0, 0), (1, 0))), left)
        rest = probability - self._mix(self.cdf, left)
        part_cell = rest * (self.points[left] + value) / 2
        return np.asarray(self.scales * (whole_cells + part_cell) / probability)

    def deviation(self) -> Floats:
        """Return each row's standard deviation."""
        mean, square = (self.weights @ (np.diff(self.cdf) @ self._middles() ** n) for n in (1, 2))
        return np.asarray(self.scales * np.sqrt(square - mean**2))

    def _middles(self) -> Floats:
        return (self.points[:-1] + self.points[1:]) / 2

    def _mix(self, table: Floats, columns: Ints) -> Floats:
        """Mix one column of a (K, P) table for each row."""
        return np.asarray(np.einsum("tk,tk->t", self.weights, table.T[columns]))

    def _locate(self, probability: float) -> tuple[Ints, Floats]:
        """Bisect for the cell that holds each row's quantile, and return both, unscaled."""
        left = np.zeros(len(self.weights), np.int64)
        right = left + len(self.points) - 1
        while (right - left > 1).any():
            middle = (left + right) // 2
            below = self._mix(self.cdf, middle) < probability
            left, right = np.where(below, middle, left), np.where(below, right, middle)
        low, high = self._mix(self.cdf, left), self._mix(self.cdf, left + 1)
        fraction = (probability - low) / (high - low)
        return left, self.points[left] + fraction * np.diff(self.points)[left]
