"""Per-step limits on the allowed states, which include known labels for some steps."""

from collections.abc import Collection
from typing import Any

import numpy as np

from hmmcore.engine.kernels.limits import allow_labels, copy_allowed
from hmmcore.engine.kernels.operands import (
    AnyEvidence,
    Evidence,
    Form,
    Layout,
    SparseEvidence,
    aligned,
)
from hmmcore.errors import InputError
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences, as_array
from hmmcore.support.arrays import Array, Flags, indices
from hmmcore.support.repeats import without_repeats

SPARSE_BELOW = 1 / 16  # With a smaller share of the states allowed, visit only those.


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
    states.check_order(name, getattr(allowed, "columns", None))
    steps = _steps(allowed, states.size, name)
    if len(steps) != length:
        raise InputError(f"{name} has {len(steps)} steps, but the sequence has {length}")
    if steps.ndim > 1 or steps.dtype == bool:
        if steps.dtype != bool or steps.shape[1:] != (states.size,):
            shape = length, states.size
            raise InputError(f"{name} as a table must be booleans (not 0 and 1) of shape {shape}")
        return steps

    several: dict[int, Any] = {}
    if steps.dtype == object and any(map(_holds_several, _types_in(steps))):
        several = {t: entry for t, entry in enumerate(steps) if _holds_several(type(entry))}
        steps = steps.copy()
        steps[list(several)] = None
    try:
        labels = states.encode(Sequences([steps])).values
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    mask = np.empty((length, states.size), bool)
    allow_labels(indices(labels), mask)
    for t, entry in several.items():
        if len(entry) == states.size and all(isinstance(e, bool | np.bool_) for e in entry):
            mask[t] = list(entry)
        else:
            mask[t] = False
            mask[t, [states.index(state, f"position {t} of {name}") for state in entry]] = True
    return mask


def _types_in(entries: Array) -> set[type]:
    return set(map(type, without_repeats(entries)[0].tolist()))


def _holds_several(kind: type) -> bool:
    return issubclass(kind, Collection) and not issubclass(kind, str | type(np.ma.masked))


def _steps(allowed: Any, n_states: int, name: str) -> Array:
    """Return an entry for each step, or a table if that is what the entries may be meant as."""
    if not isinstance(allowed, list | tuple):
        return as_array(allowed, name)
    if allowed and all(isinstance(entry, bool | np.bool_) for entry in allowed):
        return np.array(allowed)
    table = as_array(allowed, name)
    if table.ndim == 1:
        return table
    like_flags = table.dtype.kind in "iuf" and table.shape[1] == n_states > 1 and table.max() <= 1
    return table if table.dtype == bool or like_flags else np.fromiter(allowed, object)


def restrict(evidence: Evidence, mask: Flags, form: Form, *, sparse: bool) -> AnyEvidence:
    """Return evidence in which the states that `mask` does not allow are impossible."""
    rows = np.arange(len(mask))
    if sparse:
        steps, states = np.divmod(np.flatnonzero(mask), mask.shape[1])
        bounds = np.searchsorted(steps, np.arange(len(mask) + 1))
        values = evidence.table[evidence.rows[steps], states]
        return SparseEvidence(rows, values, bounds, states)
    table = aligned(len(mask), evidence.table.shape[1])
    zero = 0.0 if form is Layout else -np.inf
    copy_allowed(evidence.table, evidence.rows, np.array(mask, order="C"), zero, table)
    return Evidence(rows, table)
