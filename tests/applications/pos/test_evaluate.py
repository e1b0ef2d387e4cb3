"""Scores, and the accuracy that the tagger must keep."""

import numpy as np
import pytest

from applications.pos import (
    Evaluation,
    Settings,
    TaggingModel,
    cross_validate,
    evaluate_baseline,
    evaluate_tagger,
    read_corpus,
)
from hmmcore import InputError


def test_scores_by_hand():
    known, confidences = np.array([True, True, True, False]), np.array([1, 0.99, 0.5, 0.9])
    summary = Evaluation(list("NNVV"), list("NVVN"), known, confidences).summary()
    assert (summary["accuracy"], summary["unknown_accuracy"]) == (0.5, 0)
    assert summary["known_accuracy"] == pytest.approx(2 / 3)
    assert (summary["sure_tokens"], summary["sure_accuracy"]) == (2, 0.5)
    assert summary["per_tag"]["N"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5, "tokens": 2}


def test_baseline():
    train = [[("a", "D"), ("fish", "V"), ("fish", "N"), ("fish", "N"), ("dog", "N")]]
    result = evaluate_baseline(train, [[("a", "D"), ("fish", "V"), ("cat", "N")]])
    assert (result.predicted, result.known.tolist()) == (["D", "N", "N"], [True, True, False])


def test_each_sentence_is_tested_once_and_unseen():
    sentences = [[(f"word{n}", f"T{n % 3}")] for n in range(11)]
    folds = cross_validate(sentences, 3)
    pooled = Evaluation.pooled(folds)
    assert [len(fold.truth) for fold in folds] == [3, 4, 4]
    assert pooled.truth == [sentence[0][1] for sentence in sentences]
    assert pooled.known_accuracy is None
    with pytest.raises(InputError, match="from 2 to the number of sentences, 11"):
        cross_validate(sentences, 12)


def test_refinements_pay_and_confidences_hold(masc, tagger):
    train, test = masc
    result = evaluate_tagger(tagger, test)
    plain = evaluate_tagger(TaggingModel.train(train, Settings.textbook()), test)
    assert result.accuracy > 0.95 > 0.9 > plain.accuracy
    assert result.unknown_accuracy > 0.85
    assert result.sure.mean() > 0.6
    assert result.sure_accuracy >= 0.99


def test_treebank(corpus):
    corpus("treebank")
    treebank = read_corpus("treebank")
    folds = cross_validate(treebank, 10)  # The last fold is the usual split.
    assert folds[-1].accuracy >= 0.962
    assert folds[-1].unknown_accuracy >= 0.87
    assert Evaluation.pooled(folds).accuracy >= 0.96


@pytest.mark.parametrize(
    ("name", "part", "least"),
    [("ewt", "train", 0.945), ("ud-greek", "train", 0.969), ("ud-finnish", "dev", 0.868)],
)
def test_universal_dependencies(corpus, name, part, least):
    train, test = (read_corpus(next(corpus(name).glob(f"*{p}.conllu"))) for p in (part, "test"))
    result = evaluate_tagger(TaggingModel.train(train), test)
    assert result.accuracy >= least
    assert result.sure_accuracy >= 0.99


@pytest.mark.parametrize(
    ("name", "part", "tagset", "least"),
    [
        ("treebank", "treebank", "penn", 0.945),
        ("ewt", "ewt-test", "penn", 0.939),
        ("ewt", "ewt-test", "universal", 0.945),
    ],
)
def test_shipped_taggers_on_text_that_they_never_saw(corpus, name, part, tagset, least):
    corpus(name)
    result = evaluate_tagger(TaggingModel.shipped(tagset), read_corpus(part, tagset))
    assert result.accuracy >= least
