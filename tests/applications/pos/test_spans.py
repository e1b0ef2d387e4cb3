"""Span labels: well-formed answers, and scores of whole spans."""

import itertools
import random
import zipfile

import numpy as np
import pytest

from applications.pos import (
    Evaluation,
    Settings,
    TaggingModel,
    evaluate_spans,
    evaluate_tagger,
    read_corpus,
)

NAMES = [
    [tuple(item.split("/")) for item in line.split()]
    for line in (
        "Ann/B-PER Lee/I-PER left/O New/B-LOC York/I-LOC",
        "Bank/I-ORG of/I-ORG York/I-ORG grew/O",  # As CoNLL-2003 starts a span.
        "Ann/B-PER Bo/B-PER grew/O",
    )
]


def well_formed(tags):
    pairs = itertools.pairwise(["O", *tags])
    return all(tag[0] != "I" or before[1:] == tag[1:] for before, tag in pairs)


@pytest.mark.parametrize("settings", [Settings(), Settings.textbook()])
@pytest.mark.parametrize("sentences", [NAMES * 200, [[("New", "B-X"), ("York", "I-X")]] * 200])
def test_no_span_starts_with_an_inside_label(sentences, settings):
    tagger, rng = TaggingModel.train(sentences, settings), random.Random(0)
    words = [*tagger.vocabulary, "Zork"]
    for text in (rng.choices(words, k=rng.randrange(1, 5)) for _ in range(60)):
        assert well_formed([tag for _, tag in tagger.tag(text)])
        assert all(well_formed(each.tags) for each in tagger.best_taggings(text, 20))


def test_confidences_are_of_tags_not_of_states():
    tagger, words = TaggingModel.train(NAMES, Settings(temperature=1)), ["Ann", "York", "of", "Bo"]
    assert sorted(tagger.tags) == ["B-LOC", "B-ORG", "B-PER", "I-LOC", "I-ORG", "I-PER", "O"]
    best = tagger.best_taggings(words, 10_000)
    assert len({each.tags for each in best}) == len(best)
    summed = np.zeros((len(words), len(tagger.tags)))
    for each in best:
        summed[range(len(words)), list(map(tagger.tags.index, each.tags))] += each.probability
    np.testing.assert_allclose(tagger.tag_probabilities(words), summed, atol=1e-9)
    for at, (_, tag, confidence) in enumerate(tagger.tag_with_confidence(words)):
        assert confidence == pytest.approx(summed[at, tagger.tags.index(tag)])


def test_scores_by_hand():
    truth = ["B-A", "I-A", "O", "B-B", "B-B", "I-B", "S-A", "B-A", "E-A"]
    found = ["B-A", "I-A", "B-B", "I-B", "B-B", "I-B", "S-A", "S-A", "O"]
    scores = evaluate_spans(Evaluation(truth, found, np.ones(9, bool), np.ones(9)))
    assert (scores.spans, scores.found, scores.right) == (5, 5, 3)
    assert (scores.by_kind["A"].precision, scores.by_kind["B"].f1) == (2 / 3, 1 / 2)


def test_other_tags_have_no_span_scores(tagger, masc):
    assert evaluate_spans(evaluate_tagger(tagger, masc[1][:20])) is None


def test_conll_2000(corpus, tmp_path):
    with zipfile.ZipFile(corpus("conll2000")) as archive:
        files = [archive.extract(f"conll2000/{part}.txt", tmp_path) for part in ("train", "test")]
    train, test = map(read_corpus, files)
    scores = evaluate_spans(evaluate_tagger(TaggingModel.train(train), test))
    assert (len(train), len(test), scores.spans) == (8936, 2012, 23_852)  # As published.
    assert scores.f1 >= 0.9
