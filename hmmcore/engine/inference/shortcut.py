"""The likelihood of a short sequence of symbols, where the general route would cost the most."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from hmmcore.emissions.categorical import Categorical
from hmmcore.engine.inference.chunks import CHUNK_PRODUCTS
from hmmcore.engine.inference.problem import Dynamics
from hmmcore.engine.kernels.forward import score_symbols
from hmmcore.engine.kernels.ranges import LIKELIHOOD_TOLERANCE
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences

LONGEST = 1000  # Beyond this, the general route's overhead no longer shows.
_INDEX = np.dtype(np.intp)


def short_scorer(
    dynamics: Dynamics, emission: Categorical, alphabet: Alphabet
) -> Callable[[Any], float]:
    """Return a function from a sequence to its log-likelihood, or to NaN if it declines."""
    longest = min(LONGEST, CHUNK_PRODUCTS // max(dynamics.n_transitions, 1))
    rows, table = emission.evidence(Sequences([[0]]), slice(0, 1), log=False)
    chain, tolerance = dynamics.chain(), 0.0 if dynamics.well_mixed else LIKELIHOOD_TOLERANCE
    # Numba's look-up of the argument types would take longer than the recursion, so do it once.
    signature = tuple(map(numba.typeof, (chain, table, tolerance, rows)))
    entry: Callable[..., float] = score_symbols.compile(signature)  # type: ignore[attr-defined]

    names = None if alphabet.names is None else alphabet.positions

    def score(x: Any) -> float:
        try:
            if 0 < len(x) <= longest:
                symbols = np.array(x if names is None else [names[name] for name in x])
                if symbols.dtype is _INDEX and symbols.ndim == 1:
                    return entry(chain, table, tolerance, symbols)
        except (KeyError, TypeError, ValueError):  # The general route will say what is wrong.
            pass
        return math.nan

    return score
