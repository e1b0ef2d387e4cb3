"""Per-step limits on the allowed states, which include known labels for some steps."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hmmcore.arrays import Array, Flags
from hmmcore.errors import InputError
from hmmcore.kernels.operands import AnyEvidence, Evidence, SparseEvidence
from hmmcore.names import Alphabet, is_missing
from hmmcore.sequences import Sequences, as_array

SPARSE_BELOW = 1 / 12  # With a smaller share of the states allowed, visit only those.


def read_allowed(allowed: Any, data: Sequences, states: Alphabet, many: bool) -> Flags:
    """Return a (T, N) mask from booleans or, for each step, `None`, a state or several."""
    parts = allowed if many else [allowed]
    if not isinstance(parts, Collection) or len(parts) != len(data):
        raise InputError(f"allowed needs an entry for each of the {len(data)} sequences")
    if isinstance(parts, Sequences) and np.array_equal(parts.offsets, data.offsets):
        return _mask(parts.values, len(data.values), states, "allowed")
    masks = [
        _mask(part, length, states, f"allowed for sequence {i}" if many else "allowed")
        for i, (part, length) in enumerate(zip(parts, data.lengths.tolist(), strict=True))
    ]
    return np.concatenate([np.empty((0, states.size), bool), *masks])


def _mask(allowed: Any, length: int, states: Alphabet, name: str) -> Flags:
    if allowed is None:
        return np.ones((length, states.size), bool)
    listed = isinstance(allowed, list | tuple)
    steps: Array = np.fromiter(allowed, object) if listed else as_array(allowed, name)
    if len(steps) != length:
        raise InputError(f"{name} has {len(steps)} steps, but the sequence has {length}")
    if steps.ndim > 1:
        if steps.dtype != bool or steps.shape[1:] != (states.size,):
            raise InputError(f"{name} as a table must be booleans of shape {length, states.size}")
        return steps
    if steps.dtype != object:
        labels = states.encode(Sequences([steps])).values[:, None]
        return np.asarray((labels == np.arange(states.size)) | (labels == states.size))

    mask = np.zeros((length, states.size), bool)
    for t, entry in enumerate(steps):
        place = f"position {t} of {name}"
        if isinstance(entry, str) or not isinstance(entry, Collection) or entry is np.ma.masked:
            mask[t, slice(None) if is_missing(entry) else states.index(entry, place)] = True
        elif len(entry) == states.size and all(isinstance(e, bool | np.bool_) for e in entry):
            mask[t] = list(entry)
        else:
            mask[t, [states.index(state, place) for state in entry]] = True
    return mask


def restrict(evidence: Evidence, mask: Flags, *, log: bool, sparse: bool) -> AnyEvidence:
    """Return evidence in which the states that `mask` does not allow are impossible."""
    rows = np.arange(len(mask))
    if sparse:
        steps, states = np.divmod(np.flatnonzero(mask), mask.shape[1])
        bounds = np.searchsorted(steps, np.arange(len(mask) + 1))
        values = evidence.table[evidence.rows[steps], states]
        return SparseEvidence(rows, values, bounds, states)
    table = evidence.table.take(evidence.rows, axis=0)
    np.copyto(table[:, : mask.shape[1]], -np.inf if log else 0.0, where=~mask)
    return Evidence(rows, table)
