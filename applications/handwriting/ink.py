"""A second opinion on a drawing, from its ink alone.

The HMMs follow the pen, so an 8 that starts at the bottom looks new to them. On paper it is like
any other 8. Here a style is an HMM of one state, which emits where a piece of ink lies and how it
slopes, in any order.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from applications.handwriting.symbols import N_INK_SYMBOLS
from applications.recognition.class_models import log_sum
from hmmcore import InputError
from hmmcore.support import Floats, checks

N_PIECES = 12  # Neighbouring pieces of ink say much the same: a drawing counts as this many.


@dataclass(frozen=True, eq=False)
class InkModels:
    """K styles for each of C classes.

    Attributes:
        emissions: (C, K, symbols) Each style's distribution of ink.
        shares: (C, K) The weight of each style.
        sharpness: What its log-likelihoods are multiplied by, before they are added to the pen's.
    """

    emissions: Floats
    shares: Floats
    sharpness: float

    def by_style(self, ink: Floats) -> Floats:
        """Return (N, C, K): log P(ink, style | class), for the N rows of `ink_histograms`."""
        fit = np.tensordot(ink, np.log(self.emissions), (1, 2))
        return np.asarray(N_PIECES * fit + np.log(self.shares))

    def evidence(self, ink: Floats) -> Floats:
        """Return (N, C) calibrated log-likelihoods."""
        return self.sharpness * log_sum(self.by_style(ink), 2)

    @classmethod
    def from_dict(cls, tree: dict[str, Any], n_classes: int) -> Self:
        """Rebuild from `dataclasses.asdict`."""
        emissions, shares = (checks.weights(key, tree[key]) for key in ("emissions", "shares"))
        if not (
            emissions.shape == (n_classes, shares.shape[1], N_INK_SYMBOLS)
            and emissions.shape[:2] == shares.shape
            and min(emissions.min(), shares.min()) > 0
            and 0 < tree["sharpness"] <= 1
        ):
            raise InputError("its models of ink are damaged")
        return cls(emissions, shares, tree["sharpness"])
