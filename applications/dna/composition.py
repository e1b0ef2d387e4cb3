"""Counting bases and CpGs, from which GC share and observed/expected CpG follow."""

import numpy as np
from numpy.typing import NDArray

from applications.dna.symbols import MASKED, C, Codes, G, T
from hmmcore.support import compiled


@compiled
def composition(codes: Codes, window: int, with_masked: bool) -> NDArray[np.int64]:
    """Return a row for each window: its numbers of known bases, Cs, Gs and CpGs.

    The last window may be short, and a CpG belongs to the window of its C.
    """
    kept_bits = np.uint8(MASKED - 1 if with_masked else 0xFF)  # Without its mark, it is a base.
    counts = np.empty(((len(codes) + window - 1) // window, 4), np.int64)
    for row in range(len(counts)):
        part = codes[row * window : (row + 1) * window + 1]
        known = c = g = cpg = 0
        for at in range(min(window, len(part))):
            base = part[at] & kept_bits
            known += base <= T
            c += base == C
            g += base == G
        for at in range(len(part) - 1):
            cpg += (part[at] & kept_bits == C) & (part[at + 1] & kept_bits == G)
        counts[row] = known, c, g, cpg
    return counts
