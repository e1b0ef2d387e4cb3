"""Correcting a value at risk by its own past breaches."""

import math

import numpy as np

from applications.market.mixtures import Mixtures
from hmmcore.support import Floats

LEVELS = {"var_1": 0.01, "var_5": 0.05}  # The values at risk that are corrected and tested.
LEARNING_RATE = 0.05  # A breach raises the value at risk by about 5%, and quiet days lower it.
MAX_CORRECTION = 4.0  # Years of stale prices must not talk the value at risk down to nothing.


def losses(forecasts: Mixtures) -> Floats:
    """Return the (T, levels) uncorrected values at risk, as losses of zero or more."""
    return np.maximum(np.column_stack([-forecasts.quantile(p) for p in LEVELS.values()]), 0)


def corrections(forecasts: Mixtures, returns: Floats) -> Floats:
    """Return the (T, levels) factors on `losses` that the breaches of earlier rows have taught.

    The log of a factor rises by `LEARNING_RATE × (breach − level)` after each return, which steers
    the rate of breaches to its level even where the model is wrong.

    Args:
        forecasts: T forecasts.
        returns: What then happened in each but the last.
    """
    raw, limit, columns = losses(forecasts), math.log(MAX_CORRECTION), []
    for level, column in zip(LEVELS.values(), raw.T.tolist(), strict=True):
        logs = [0.0]
        for outcome, loss in zip(returns.tolist(), column, strict=False):
            breach = outcome < -loss * math.exp(logs[-1])
            logs.append(min(max(logs[-1] + LEARNING_RATE * (breach - level), -limit), limit))
        columns.append(np.exp(logs))
    rare, common = columns
    # The levels are corrected apart, but the rarer loss can never be the smaller one.
    least = common * raw[:, 1] / np.where(raw[:, 0] > 0, raw[:, 0], 1)
    return np.column_stack([np.maximum(rare, least), common])
