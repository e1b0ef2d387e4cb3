"""Honest scores for a recogniser: it remembers what trained it, and is tested on the rest."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmcore import InputError
from hmmcore.support import Array, Ints

Fingerprints = NDArray[np.uint64]

N_FOLDS = 3  # Of the cross-validation that calibrates confidences.


def deal_folds(labels: Sequence[Any], groups: ArrayLike | None = None) -> Ints:
    """Deal items into folds: whole groups if there are any, or else those of each label in turn."""
    if groups is not None:
        return np.unique(groups, return_inverse=True)[1] % N_FOLDS
    return np.argsort(sorted(range(len(labels)), key=labels.__getitem__)) % N_FOLDS


def fingerprints(items: Iterable[Array]) -> Fingerprints:
    """Return a number for each array, the same for arrays that round to the same integers."""
    contents = (np.rint(item).astype("<i8").tobytes() for item in items)
    digests = (hashlib.blake2b(content, digest_size=8).digest() for content in contents)
    return np.frombuffer(b"".join(digests), "<u8")


def checked_fingerprints(saved: Any) -> Fingerprints:
    """Return the fingerprints in a model file."""
    if saved.dtype != np.dtype("<u8") or saved.ndim != 1:
        raise InputError("its record of the training data is damaged")
    return np.asarray(saved)


def to_score(items: Fingerprints, trained_on: Fingerprints) -> tuple[Ints, bool]:
    """Return which items to score, and whether they are held out: the unseen ones, or else all."""
    unseen = np.flatnonzero(~np.isin(items, trained_on))
    return (unseen, True) if len(unseen) else (np.arange(len(items)), False)
