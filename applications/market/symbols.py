"""Returns as symbols: each is known only by the bin that it falls in."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Narrow in the tails, which is where calm and turbulent markets differ most.
STANDARD_QUANTILES = (0.01, 0.05, 0.15, 0.30, 0.50, 0.70, 0.85, 0.95, 0.99)
STANDARD_BINS = len(STANDARD_QUANTILES) + 1


@dataclass(frozen=True, eq=False)
class Bins:
    """Intervals of returns. Bin `i` runs from `edges[i - 1]` up to, but without, `edges[i]`.

    Example:
        >>> bins = Bins.from_returns(np.linspace(-1, 1, 201))
        >>> bins.encode([-5.0, 0.1, 5.0]).tolist()
        [0, 5, 9]
    """

    edges: NDArray[np.float64]

    @classmethod
    def from_returns(cls, returns: ArrayLike, count: int = STANDARD_BINS) -> "Bins":
        """Cut at quantiles of `returns`. Ties merge bins, so that none is empty."""
        ordered = np.sort(np.asarray(returns, dtype=float))
        edges = np.quantile(ordered, _quantiles(count))
        below, first = np.unique(np.searchsorted(ordered, edges), return_index=True)
        return cls(edges[first[below > 0]])

    def __len__(self) -> int:
        return len(self.edges) + 1

    def encode(self, returns: ArrayLike) -> NDArray[np.intp]:
        """Return the bin of each return."""
        return np.searchsorted(self.edges, np.asarray(returns, dtype=float), side="right")

    def bounds(self, returns: ArrayLike) -> NDArray[np.float64]:
        """Return the (T, 2) lower and upper ends of each return's bin."""
        ends = np.concatenate([[-np.inf], self.edges, [np.inf]])
        return np.column_stack([ends[:-1], ends[1:]])[self.encode(returns)]

    def counts(self, returns: ArrayLike) -> NDArray[np.intp]:
        """Return how many of `returns` fall in each bin."""
        return np.bincount(self.encode(returns), minlength=len(self))


def _quantiles(count: int) -> list[float]:
    """Return the standard quantiles, or others from 1% to 99%, evenly spaced in normal score."""
    if count == STANDARD_BINS:
        return list(STANDARD_QUANTILES)
    normal = NormalDist()
    reach = normal.inv_cdf(STANDARD_QUANTILES[-1])
    return [normal.cdf(score) for score in np.linspace(-reach, reach, count - 1)]
