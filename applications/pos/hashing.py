"""Hashes that are the same on every processor, and a table of them that compiled code can search.

A hash is an unsigned number of 40 bits and a multiplier has 22, so no product overflows: Numba
leaves signed overflow undefined, and plain NumPy warns of unsigned overflow.
"""

from functools import partial

import numpy as np

from hmmcore.support import Ints, compiled

ABSENT = -1  # No hash is negative, so this marks an empty slot, a missing key or a missing value.
_BITS = (1 << 40) - 1  # Enough for collisions to be rare, and few enough for files to be small.
_ODD = 2_592_223  # Near 2**22 over the golden ratio, which spreads bits well.

Table = Ints  # Rows of (key, value), by open addressing.

# A word is too little work to pay for a call, or for Numba's counts of the references to arrays.
# Without those counts, a function can neither make an array nor return one.
inlined = partial(compiled, forceinline=True, _nrt=False)


@partial(inlined, signature="int64(int64, int64)")
def mix(state: int, value: int) -> int:
    """Return the hash of `value` following whatever gave the hash `state`."""
    state = (state * _ODD) & _BITS
    state = (((state ^ (state >> 20)) + value) * _ODD) & _BITS
    return state ^ (state >> 20)


@partial(inlined, signature="int64(int64, int64[::1], int64, int64)")
def hash_letters(seed: int, letters: Ints, begin: int, end: int) -> int:
    """Return the hash of `letters[begin:end]`."""
    for at in range(begin, end):
        seed = mix(seed, letters[at])
    return seed


@inlined
def _slot(table: Table, key: int) -> int:
    """Return the row that holds `key`, or the empty one where it belongs."""
    last = len(table) - 1
    slot = key & last
    while table[slot, 0] != key and table[slot, 0] != ABSENT:
        slot = (slot + 1) & last
    return slot


@inlined
def look_up(table: Table, key: int) -> int:
    """Return the value of `key`, or `ABSENT`."""
    return table[_slot(table, key), 1] if key != ABSENT else ABSENT


@compiled
def look_up_all(table: Table, keys: Ints) -> Ints:
    """Return the value of each key, or `ABSENT`."""
    values = np.empty_like(keys)
    for at in range(len(keys)):
        values[at] = look_up(table, keys[at])
    return values


def make_table(keys: Ints, values: Ints) -> Table:
    """Return a table that gives each key its first value. `ABSENT` keys are left out."""
    present = keys != ABSENT
    # A power of two, and at most half full, so that a search soon meets an empty slot.
    table = np.full((2 << int(present.sum()).bit_length(), 2), ABSENT)
    _fill(table, keys[present], values[present])
    return table


@compiled
def _fill(table: Table, keys: Ints, values: Ints) -> None:
    for at in range(len(keys)):
        slot = _slot(table, keys[at])
        if table[slot, 0] == ABSENT:
            table[slot, 0], table[slot, 1] = keys[at], values[at]
