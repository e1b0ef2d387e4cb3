"""Handing DNA to the core: which parts must be decoded, and their bases as observations."""

import numpy as np
from numpy.typing import NDArray

from applications.dna.spans import Spans, gather, lengths, merge, widen
from applications.dna.symbols import Codes, T
from hmmcore import HMM, Sequences

FIRST_MARGIN = 1000  # Enough for the shipped model around 99 in 100 segments of human DNA.
TOLERANCE = 1e-6  # The most that the bases beyond a margin may move a posterior, relatively.


def observations(codes: Codes, sizes: NDArray[np.int64]) -> Sequences:
    """Return sequences for the core, in which a base that is unknown or masked is missing."""
    missing = codes.max(initial=0) > T
    return Sequences.packed(np.ma.masked_greater(codes, T, copy=False) if missing else codes, sizes)


def with_margins(hmm: HMM, codes: Codes, spans: Spans, stretches: Spans) -> Spans:
    """Widen spans until decoding them alone gives them the posterior of their whole stretches.

    A margin is wide enough if the model forgets across it, since nothing beyond can then matter.
    Each is checked, and grows until it is, or reaches the end of its stretch.
    """
    if not hmm.transition.all():  # A state that cannot be reached may never be forgotten.
        return stretches
    windows, margin = [], FIRST_MARGIN
    while len(spans):
        if 2 * margin * len(spans) * hmm.n_states > len(codes):  # Checking would cost the more.
            windows.append(widen(spans, len(codes), stretches))
            break
        wide = widen(spans, margin, stretches)
        margins = np.column_stack((wide[:, 0], spans, wide[:, 1])).reshape(-1, 2)
        inner = lengths(margins) == margin
        enough = ~inner
        enough[inner] = _forgets(hmm, codes, margins[inner])
        done = enough.reshape(-1, 2).all(axis=1)
        windows.append(wide[done])
        spans, margin = spans[~done], 2 * margin
    return merge(np.vstack([spans[:0], *windows]))


def _forgets(hmm: HMM, codes: Codes, spans: Spans) -> NDArray[np.bool_]:
    """Tell for each span whether the belief at its end is the same from every earlier state."""
    if not len(spans):
        return np.ones(0, bool)
    x, last = observations(gather(codes, spans), lengths(spans)), lengths(spans).cumsum() - 1
    beliefs = np.array([hmm.replace(start=row).filter(x).values[last] for row in hmm.transition])
    return np.asarray((np.ptp(beliefs, axis=0) <= TOLERANCE * beliefs.max(axis=0)).all(axis=1))
