"""Models saved in format version 1 must open, whole, for ever. Never write these files again."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hmm_datasets
from applications import Codebook, HMMClassifier
from applications.dna import IslandModel
from applications.handwriting import CharacterRecognizer, read_drawings
from applications.market import RegimeModel, read_prices
from applications.pos import TaggingModel
from applications.speech import WordRecognizer
from hmmcore import HMM, soft_codes

SAVED = Path(__file__).with_name("format-1")


@pytest.mark.parametrize(
    ("kind", "x", "likelihoods"),
    [
        ("plain", ["x", "y"], [[0.1, 0.8], [0.9, 0.2]]),
        ("conditional", ["y", "x"], [[1, 1], [0.3, 0.6]]),
        ("soft-codes", soft_codes([[0, 1]] * 2, [[1, 1], [0, 1]]), [[0.5, 0.5], [0.9, 0.2]]),
        ("streams", [[0, 0], [0, 1]], [[0.01, 0.64], [0.09, 0.16]]),
    ],
)
def test_core_models(kind, x, likelihoods):
    model = HMM.load(SAVED / f"{kind}.hmm")
    first, second = np.array(likelihoods)
    by_hand = ([0.6, 0.4] * first) @ [[0.7, 0.2], [0.4, 0.5]] @ (second * 0.1)
    assert_allclose(model.log_likelihood(x), np.log(by_hand))
    assert model.states == ("a", "b")


def test_tagger():
    tagger = TaggingModel.load(SAVED / "tagger.hmm")
    assert tagger.tag(["cats", "bark"]) == [("cats", "N"), ("bark", "V")]


def test_classifier_and_codebook():
    classifier = HMMClassifier.load(SAVED / "classifier.hmm")
    assert list(classifier.predict(["GGCG", "TTAT"])) == ["island", "sea"]
    (codes,) = Codebook.load(SAVED / "codebook.hmm").transform([np.array([[0.0], [0.1], [5.0]])])
    low, also_low, high = codes["code"].reshape(3, -1)[:, 0]
    assert low == also_low != high


def test_recognizers():
    words, spoken = WordRecognizer.load(SAVED / "words.hmm"), "synthetic-digits"
    for word in "67":
        unseen = hmm_datasets.embedded(spoken) / f"{word}_synthetic-m1_0.flac"
        assert words.recognize(unseen).word == word
    eight = read_drawings(hmm_datasets.embedded("pendigits-8-points"))[0]
    assert CharacterRecognizer.load(SAVED / "characters.hmm").recognize(eight).label == "8"


def test_islands():
    (island,) = IslandModel.load(SAVED / "islands.hmm").find("AT" * 500 + "CG" * 200 + "AT" * 500)
    assert (island.start, island.end) == (1000, 1400)


def test_regimes():
    prices = read_prices(hmm_datasets.embedded("wti"))
    days = RegimeModel.load(SAVED / "regimes.hmm").probabilities(prices)
    assert days.loc["2008-12-19", "turbulent"] == pytest.approx(0.999346, abs=1e-6)
