"""Finding the repeats in an array, so that Python need look at each kind of entry only once."""

from typing import Any

import numpy as np

from hmmcore.support.arrays import Array, Ints
from hmmcore.support.jit import compiled

BLOCK = 1 << 16  # Entries to take at a time, so that temporary arrays stay in the cache.
_FEW = 200  # So few entries are quicker to look at one by one.
_SLOT_BITS = 14
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: it scatters near keys.


def distinct(values: Array) -> set[Any]:
    """Return the set of the entries of a flat array, as Python objects."""
    blocks = (values[first : first + BLOCK] for first in range(0, len(values), BLOCK))
    return set().union(*(without_repeats(block)[0].tolist() for block in blocks))


def without_repeats(values: Array) -> tuple[Array, Ints]:
    """Return some of the entries of a flat array, and where each of its entries is among them.

    Entries are compared by their bits, and objects by identity, so a few equal ones may remain.
    """
    if len(values) <= _FEW or values.itemsize not in (1, 2, 4, 8):
        return values, np.arange(len(values))
    keys = np.frombuffer(values.tobytes(), f"u{values.itemsize}").astype(np.uint64)
    firsts, places = np.zeros(len(keys), np.intp), np.empty(len(keys), np.intp)
    count = _find_repeats(keys, np.zeros(1 << _SLOT_BITS, np.intp), firsts, places)
    return values[firsts[:count]], places


@compiled
def _find_repeats(keys: Ints, slots: Ints, firsts: Ints, places: Ints) -> int:
    """Fill in the positions of the keys that are kept, and each key's place; return their number.

    A slot remembers the place of the last key that hashed to it. The first key is always kept.
    """
    count = 1
    for t in range(len(keys)):
        slot = (keys[t] * _GOLDEN) >> np.uint64(64 - _SLOT_BITS)
        if keys[firsts[slots[slot]]] != keys[t]:
            slots[slot], firsts[count] = count, t
            count += 1
        places[t] = slots[slot]
    return count
