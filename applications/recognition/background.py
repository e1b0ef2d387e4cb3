"""The model of "none of these": symbols as common as in training, but in no order.

A sequence of a known class is explained far better by its class than by this background. Its
*lead* is the difference of the two log-likelihoods, for each step. A stranger has little or none.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from applications.recognition.class_symbols import histograms
from hmmcore import InputError, Sequences
from hmmcore.support import Floats, checks

SURPRISES = 0.2  # The share of the background that is spread evenly over all symbols.
NEEDED_LEAD = 0.35  # The threshold, as a share of a typical lead,
MAX_REJECTED = 0.01  # unless that would reject more than this share of known sequences.
TYPICAL_LOG_ODDS = 7.0  # A sequence with a typical lead is known, by a thousand to one.


@dataclass(frozen=True, eq=False)
class Background:
    """What a sequence of no known class looks like.

    Attributes:
        frequencies: For each stream, the probability of each symbol.
        threshold: The lead at which a sequence is as likely to be known as not.
        typical: The median lead of held-out sequences of known classes.
    """

    frequencies: tuple[Floats, ...]
    threshold: float
    typical: float

    @classmethod
    def fit(cls, data: Sequences, sizes: list[int], held_out: Sequences, best: Floats) -> Self:
        """Count the symbols of `data`, and set the threshold on sequences that are `held_out`.

        `best` is the log-likelihood of each of those under the class that suits it best.
        """
        counts = histograms(data.values, np.zeros(len(data.values), np.intp), 1, sizes)
        frequencies = tuple(
            (1 - SURPRISES) * row / max(row.sum(), 1) + SURPRISES / len(row) for (row,) in counts
        )
        leads = _leads(frequencies, held_out, best)
        low, typical = np.quantile(leads, [MAX_REJECTED, 0.5]).tolist()
        margin = max((1 - NEEDED_LEAD) * abs(typical), typical - low, 1e-6)
        return cls(frequencies, typical - margin, typical)

    def log_odds_known(self, data: Sequences, best: Floats) -> Floats:
        """Return the log odds that each sequence is of a known class, given its `best` score."""
        above = _leads(self.frequencies, data, best) - self.threshold
        return TYPICAL_LOG_ODDS * above / (self.typical - self.threshold)

    @classmethod
    def from_dict(cls, tree: dict[str, Any], sizes: list[int]) -> Self:
        """Rebuild from `dataclasses.asdict`, for streams of the given sizes."""
        frequencies = tuple(checks.weights("the background", f, 1) for f in tree["frequencies"])
        if not (
            list(map(len, frequencies)) == sizes
            and all(row.min() > 0 for row in frequencies)
            and -np.inf < tree["threshold"] < tree["typical"] < np.inf
        ):
            raise InputError("its background model is damaged")
        return cls(frequencies, tree["threshold"], tree["typical"])


def _leads(frequencies: tuple[Floats, ...], data: Sequences, best: Floats) -> Floats:
    steps = np.zeros(len(data.values))
    for row, stream in zip(frequencies, data.values.swapaxes(0, 1), strict=True):
        likelihoods = np.einsum("tk,tk->t", row.take(stream["code"]), stream["weight"])
        steps += np.log(np.where(likelihoods > 0, likelihoods, 1))  # 0 if the symbol is missing.
    return np.asarray((best - np.add.reduceat(steps, data.offsets[:-1])) / data.lengths)
