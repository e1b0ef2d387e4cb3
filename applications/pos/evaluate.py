"""Scoring a tagger against tags that are known to be right."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from applications.confusion import Confusion
from applications.pos.corpus import TaggedSentence, separate
from applications.pos.model import TaggingModel
from applications.pos.settings import Settings
from hmmcore.errors import InputError
from hmmcore.progress import progress

SURE = 0.99  # The confidence from which a tag counts as one that the tagger is sure of.


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What a tagger answered for each token. An accuracy over no tokens is None.

    Attributes:
        truth: The right tags.
        predicted: The tagger's tags.
        known: Whether training saw the word.
        confidences: The tagger's confidence in each tag.
    """

    truth: list[str]
    predicted: list[str]
    known: NDArray[np.bool_]
    confidences: NDArray[np.float64]

    def __post_init__(self) -> None:
        if not self.truth:
            raise InputError("there are no tagged words to score")

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """Whether each token got its right tag."""
        return np.array([a == b for a, b in zip(self.truth, self.predicted, strict=True)])

    @cached_property
    def confusion(self) -> Confusion:
        """The confusion matrix, with each tag's precision, recall and F1."""
        return Confusion.of(self.truth, self.predicted)

    @property
    def accuracy(self) -> float:
        """The fraction of tokens that got their right tag."""
        return float(self.right.mean())

    @property
    def known_accuracy(self) -> float | None:
        """The accuracy on words that training saw."""
        return self._accuracy(self.known)

    @property
    def unknown_accuracy(self) -> float | None:
        """The accuracy on words that training never saw."""
        return self._accuracy(~self.known)

    @property
    def sure(self) -> NDArray[np.bool_]:
        """Whether each token got a confidence of 0.99 or more."""
        return self.confidences >= SURE

    @property
    def sure_accuracy(self) -> float | None:
        """The accuracy on the `sure` tokens: at least 0.99, if confidences are to be trusted."""
        return self._accuracy(self.sure)

    def summary(self) -> dict[str, Any]:
        """Return the figures as plain numbers."""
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
        """Return the evaluation of all the tokens of `parts`, such as the folds of a corpus."""
        return cls(
            [tag for part in parts for tag in part.truth],
            [tag for part in parts for tag in part.predicted],
            np.concatenate([part.known for part in parts]),
            np.concatenate([part.confidences for part in parts]),
        )

    def __repr__(self) -> str:
        return f"<Evaluation: {self.accuracy:.2%} of {len(self.truth):,} tokens right>"

    def _accuracy(self, chosen: NDArray[np.bool_]) -> float | None:
        return float(self.right[chosen].mean()) if chosen.any() else None


def evaluate_tagger(tagger: TaggingModel, sentences: Iterable[TaggedSentence]) -> Evaluation:
    """Tag the words of tagged sentences, and compare.

    Example:
        >>> from applications.pos import read_corpus
        >>> train, test = read_corpus("masc").split(0.1)
        >>> evaluate_tagger(TaggingModel.train(train), test).accuracy > 0.9
        True
    """
    words, truth = separate(sentences)
    tokens = list(chain.from_iterable(tagger.tag_sents_with_confidence(words)))
    confidences = np.array([confidence for _, _, confidence in tokens])
    return Evaluation(truth, [tag for _, tag, _ in tokens], tagger.knows(words), confidences)


def evaluate_baseline(
    train: Iterable[TaggedSentence], test: Iterable[TaggedSentence]
) -> Evaluation:
    """Score the usual baseline: each word's commonest tag, or else the commonest of new words."""
    seen = Counter(chain.from_iterable(train))
    if not seen:
        raise InputError("there are no tagged words to train on")
    commonest = {word: tag for (word, tag), _ in reversed(seen.most_common())}
    default = Counter(commonest.values()).most_common(1)[0][0]
    sentences, truth = separate(test)
    words = list(chain.from_iterable(sentences))
    known = np.array([word in commonest for word in words])
    predicted = [commonest.get(word, default) for word in words]
    return Evaluation(truth, predicted, known, np.zeros(len(words)))


def cross_validate(
    sentences: Iterable[TaggedSentence], folds: int = 10, settings: Settings | None = None
) -> list[Evaluation]:
    """Score each of `folds` consecutive parts with a tagger trained on the others.

    The sentences are not shuffled: that would put parts of one document on both sides.
    """
    corpus = [sentence for sentence in sentences if sentence]
    if folds not in range(2, len(corpus) + 1):
        raise InputError(
            f"folds must be from 2 to the number of sentences, {len(corpus):,}; not {folds!r}"
        )
    results = []
    with progress("Cross-validating", folds) as advance:
        for fold in range(folds):
            begin, end = fold * len(corpus) // folds, (fold + 1) * len(corpus) // folds
            tagger = TaggingModel.train(corpus[:begin] + corpus[end:], settings)
            results.append(evaluate_tagger(tagger, corpus[begin:end]))
            advance(1)
    return results
