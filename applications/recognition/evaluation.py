"""The scores of a model that gives labels: tags, words or characters."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from applications.confusion import Confusion
from hmmcore import InputError
from hmmcore.support import Flags, Floats

SURE = 0.99  # The confidence from which an answer counts as one that the model is sure of.


@dataclass(frozen=True)
class WordErrors:
    """The edits that turn transcripts of `words` words into what a recogniser heard."""

    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    words: int = 0

    @property
    def rate(self) -> float:
        """The word error rate: edits for each word of the transcripts. It can exceed 1."""
        return (self.substitutions + self.deletions + self.insertions) / max(self.words, 1)

    def __add__(self, other: "WordErrors") -> "WordErrors":
        return WordErrors(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's answer for each item, beside the truth. An accuracy over no items is None.

    Attributes:
        truth: The right labels.
        predicted: The model's labels.
        known: Whether the item is in the model's vocabulary: a word that training saw, or a
            recording or drawing with one of the model's labels.
        confidences: The probability that the model gave to each answer.
        n_left_out: Items not scored, because they trained the model.
        held_out: False if every item trained the model, so that the score flatters it.
        groups: The speaker of each item, when speakers were left out of training in turn.
        word_errors: For speech, the `substitutions`, `deletions` and `insertions` in `words` words.
    """

    truth: Sequence[str]
    predicted: Sequence[str]
    known: Flags
    confidences: Floats
    _: KW_ONLY
    n_left_out: int = 0
    held_out: bool = True
    groups: Sequence[str] = ()
    word_errors: WordErrors | None = None

    def __post_init__(self) -> None:
        if not len(self.truth):
            raise InputError("there is nothing to score")

    @cached_property
    def right(self) -> Flags:
        """Whether each item got its right label."""
        return np.array([a == b for a, b in zip(self.truth, self.predicted, strict=True)])

    @cached_property
    def confusion(self) -> Confusion:
        """The confusion matrix, with each label's precision, recall and F1."""
        return Confusion.of(self.truth, self.predicted)

    @property
    def accuracy(self) -> float:
        """The fraction of items that got their right label."""
        return float(self.right.mean())

    @property
    def word_error_rate(self) -> float | None:
        """The rate of the `word_errors`, if they were counted."""
        return None if self.word_errors is None else self.word_errors.rate

    @property
    def known_accuracy(self) -> float | None:
        """The accuracy on items that training saw."""
        return self._accuracy(self.known)

    @property
    def unknown_accuracy(self) -> float | None:
        """The accuracy on items that training never saw."""
        return self._accuracy(~self.known)

    @property
    def sure(self) -> Flags:
        """Whether each item got a confidence of 0.99 or more."""
        return self.confidences >= SURE

    @property
    def sure_accuracy(self) -> float | None:
        """The accuracy on the `sure` items: at least 0.99, if confidences are to be trusted."""
        return self._accuracy(self.sure)

    @property
    def accuracy_by_group(self) -> dict[str, float]:
        """The accuracy in each of the `groups`."""
        groups, right = np.array(self.groups), self.right
        return {group: float(right[groups == group].mean()) for group in sorted({*self.groups})}

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over ten bands of confidence."""
        bands = np.minimum(self.confidences * 10, 9).astype(int)
        return float(abs(np.bincount(bands, self.confidences - self.right)).sum() / len(bands))

    def summary(self) -> dict[str, Any]:
        """Return the figures as plain numbers, under the names that taggers use."""
        table = self.confusion
        scores = zip(table.precision, table.recall, table.f1, table.support, strict=True)
        names = ("precision", "recall", "f1", "tokens")
        return {
            "accuracy": self.accuracy,
            "known_accuracy": self.known_accuracy,
            "unknown_accuracy": self.unknown_accuracy,
            "sure_accuracy": self.sure_accuracy,
            "tokens": len(self.truth),
            "unknown_tokens": int((~self.known).sum()),
            "sure_tokens": int(self.sure.sum()),
            "per_tag": {
                tag: {name: value.item() for name, value in zip(names, row, strict=True)}
                for tag, row in zip(table.labels, scores, strict=True)
            },
        }

    @classmethod
    def pooled(cls, parts: Sequence["Evaluation"]) -> "Evaluation":
        """Return the evaluation of all the items of `parts`, such as the folds of a corpus."""
        counted = [part.word_errors for part in parts if part.word_errors is not None]
        return cls(
            [tag for part in parts for tag in part.truth],
            [tag for part in parts for tag in part.predicted],
            np.concatenate([part.known for part in parts]),
            np.concatenate([part.confidences for part in parts]),
            n_left_out=sum(part.n_left_out for part in parts),
            held_out=all(part.held_out for part in parts),
            groups=[group for part in parts for group in part.groups],
            word_errors=sum(counted, WordErrors()) if counted else None,
        )

    def __repr__(self) -> str:
        return f"<Evaluation: {self.accuracy:.2%} of {len(self.truth):,} right>"

    def _accuracy(self, chosen: Flags) -> float | None:
        return float(self.right[chosen].mean()) if chosen.any() else None
