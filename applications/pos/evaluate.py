"""Scoring a tagger against tags that are known to be right."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from applications.pos.corpus import TaggedSentence, separate
from applications.pos.model import TaggingModel
from applications.pos.settings import Settings
from applications.pos.spans import find_spans, mark_spans, with_beginnings
from applications.recognition.evaluation import Evaluation as Evaluation
from hmmcore import InputError
from hmmcore.support import progress


@dataclass(frozen=True)
class SpanScores:
    """How many spans there are, how many were found, and how many of those are exactly right.

    Attributes:
        by_kind: The same for each kind of span, such as "NP".
    """

    spans: int
    found: int
    right: int
    by_kind: dict[str, "SpanScores"] = field(default_factory=dict, repr=False)

    @property
    def precision(self) -> float:
        """The fraction of the spans found that are right."""
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        """The fraction of the true spans that were found."""
        return self.right / max(self.spans, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.right / max(self.spans + self.found, 1)


def evaluate_tagger(
    tagger: TaggingModel, sentences: Iterable[TaggedSentence], *, threads: int | None = None
) -> Evaluation:
    """Tag the words of tagged sentences, and compare.

    Example:
        >>> from applications.pos import read_corpus
        >>> train, test = read_corpus("masc").split(0.1)
        >>> evaluate_tagger(TaggingModel.train(train), test).accuracy > 0.9
        True
    """
    words, truth = _words_and_truth(sentences)
    tokens = list(chain.from_iterable(tagger.tag_sents_with_confidence(words, threads=threads)))
    confidences = np.array([confidence for _, _, confidence in tokens])
    return Evaluation(truth, [tag for _, tag, _ in tokens], tagger.knows(words), confidences)


def evaluate_spans(evaluation: Evaluation) -> SpanScores | None:
    """Score whole spans, as the CoNLL tasks do; or return None if the tags are not span labels."""
    if not mark_spans({*evaluation.truth, *evaluation.predicted}):
        return None
    real, found = find_spans(evaluation.truth), find_spans(evaluation.predicted)
    counts = [Counter(kind for kind, _, _ in spans) for spans in (real, found, real & found)]
    by_kind = {
        kind: SpanScores(counts[0][kind], counts[1][kind], counts[2][kind])
        for kind in sorted(counts[0] | counts[1])
    }
    return SpanScores(len(real), len(found), len(real & found), by_kind)


def evaluate_baseline(
    train: Iterable[TaggedSentence], test: Iterable[TaggedSentence]
) -> Evaluation:
    """Score the usual baseline: each word's commonest tag, or else the commonest of new words."""
    seen = Counter(chain.from_iterable(train))
    if not seen:
        raise InputError("there are no tagged words to train on")
    commonest = {word: tag for (word, tag), _ in reversed(seen.most_common())}
    default = Counter(commonest.values()).most_common(1)[0][0]
    sentences, truth = _words_and_truth(test)
    words = list(chain.from_iterable(sentences))
    known = np.array([word in commonest for word in words])
    predicted = [commonest.get(word, default) for word in words]
    return Evaluation(truth, predicted, known, np.zeros(len(words)))


def cross_validate(
    sentences: Iterable[TaggedSentence],
    folds: int = 10,
    settings: Settings | None = None,
    *,
    threads: int | None = None,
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
            results.append(evaluate_tagger(tagger, corpus[begin:end], threads=threads))
            advance(1)
    return results


def _words_and_truth(sentences: Iterable[TaggedSentence]) -> tuple[list[list[str]], list[str]]:
    """Return each sentence's words, and all the tags in one list. A span there starts with B-."""
    words, tags = separate(sentences)
    if mark_spans({tag for each in tags for tag in each}):
        tags = list(map(with_beginnings, tags))
    return words, list(chain.from_iterable(tags))
