"""The confusion matrix, and the scores that follow from it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hmmcore import InputError


@dataclass(frozen=True, eq=False)
class Confusion:
    """How often each true label was given each answer.

    Attributes:
        labels: Every label that was true or predicted, as text, in sorted order.
        counts: `counts[i, j]` items had the true label `i` and were called `j`.

    Example:
        >>> confusion = Confusion.of(["a", "a", "b", "b"], ["a", "b", "b", "b"])
        >>> confusion.accuracy, confusion.recall.tolist()
        (0.75, [0.5, 1.0])
        >>> confusion.commonest_errors()
        [('a', 'b', 1)]
    """

    labels: tuple[str, ...]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, truth: Iterable[object], predicted: Iterable[object]) -> Self:
        """Count the pairs of a true and a predicted label."""
        trues, answers = list(map(str, truth)), list(map(str, predicted))
        if len(trues) != len(answers):
            raise InputError(f"there are {len(trues)} true labels but {len(answers)} predictions")
        if not trues:
            raise InputError("there is nothing to score")
        index = {label: i for i, label in enumerate(sorted({*trues, *answers}))}
        counts = np.zeros((len(index), len(index)), np.int64)
        for (true, answer), count in Counter(zip(trues, answers, strict=True)).items():
            counts[index[true], index[answer]] = count
        counts.flags.writeable = False
        return cls(tuple(index), counts)

    @property
    def total(self) -> int:
        """The number of items."""
        return int(self.counts.sum())

    @property
    def correct(self) -> int:
        """The number of items that got their true label."""
        return int(self.counts.trace())

    @property
    def accuracy(self) -> float:
        """The fraction of items that got their true label."""
        return self.correct / self.total

    @property
    def support(self) -> NDArray[np.int64]:
        """For each label, the number of items that truly have it."""
        return np.asarray(self.counts.sum(axis=1))

    @property
    def precision(self) -> NDArray[np.float64]:
        """For each label, the fraction of its predictions that were right; 0 if there were none."""
        return np.asarray(self.counts.diagonal() / np.maximum(self.counts.sum(axis=0), 1))

    @property
    def recall(self) -> NDArray[np.float64]:
        """For each label, the fraction of its items that were found; 0 if there were none."""
        return np.asarray(self.counts.diagonal() / np.maximum(self.support, 1))

    @property
    def f1(self) -> NDArray[np.float64]:
        """For each label, the harmonic mean of precision and recall."""
        return np.asarray(2 * self.counts.diagonal() / (self.support + self.counts.sum(axis=0)))

    def commonest_errors(self, n: int = 5) -> list[tuple[str, str, int]]:
        """Return up to `n` mistakes as (true label, predicted label, count), commonest first."""
        errors = [
            (self.labels[i], self.labels[j], int(self.counts[i, j]))
            for i, j in zip(*self.counts.nonzero(), strict=True)
            if i != j
        ]
        return sorted(errors, key=lambda error: -error[2])[:n]
