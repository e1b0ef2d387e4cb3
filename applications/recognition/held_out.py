"""Honest scores for a recogniser: it remembers what trained it, and is tested on the rest."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from applications.confusion import Confusion
from hmmcore.arrays import Array, Floats, Ints
from hmmcore.errors import InputError

Fingerprints = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A recogniser's answers, beside the truth.

    Attributes:
        truth: The true label of each item scored.
        predicted: The answer for each.
        confidences: The probability that the recogniser gave to each answer.
        n_left_out: Items not scored, because they trained the recogniser.
        held_out: False if every item trained the recogniser, so that the score flatters it.
        groups: The speaker of each item, when each speaker was left out of training in turn.
    """

    truth: Sequence[str]
    predicted: Sequence[str]
    confidences: Floats
    n_left_out: int = 0
    held_out: bool = True
    groups: Sequence[str] = field(default_factory=tuple)

    @property
    def confusion(self) -> Confusion:
        """The table of true labels against answers."""
        return Confusion.of(self.truth, self.predicted)

    @property
    def right(self) -> NDArray[np.bool_]:
        """Whether each answer was right."""
        return np.asarray(np.array(self.truth) == np.array(self.predicted))

    @property
    def accuracy(self) -> float:
        """The fraction of right answers."""
        return float(self.right.mean())

    @property
    def accuracy_by_group(self) -> dict[str, float]:
        """The same for each of the `groups`."""
        groups, right = np.array(self.groups), self.right
        return {group: float(right[groups == group].mean()) for group in sorted({*self.groups})}

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over ten bands of confidence."""
        bands = np.minimum(self.confidences * 10, 9).astype(int)
        return float(abs(np.bincount(bands, self.confidences - self.right)).sum() / len(bands))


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
