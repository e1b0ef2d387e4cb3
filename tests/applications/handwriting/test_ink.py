from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import hmm_datasets
from applications.handwriting import (
    CharacterRecognizer,
    Drawing,
    pen_symbols,
    read_drawings,
    resample,
)
from applications.handwriting.ink import InkModels
from applications.handwriting.symbols import ink_histograms
from hmmcore import InputError

TESTS = Path(__file__).parents[2]
LEVEL, UPRIGHT = 0, 2


def ink_of(strokes):
    """Return the shares of ink by row, column and slope."""
    return ink_histograms(*resample([Drawing(strokes)])).reshape(6, 6, 4)


def test_ink_lies_where_the_pen_was_down_in_any_order():
    left, right = [(0, 1), (0, 0)], [(2, 0), (2, 1)]
    ink = ink_of([left, right])
    np.testing.assert_allclose(ink[:, :, UPRIGHT].sum(axis=0), [0.5, 0, 0, 0, 0, 0.5], atol=1e-12)
    np.testing.assert_allclose(ink_of([right[::-1], left[::-1]]), ink, atol=1e-12)
    assert ink_of([[(0, 0), (1, 0)]])[..., LEVEL].sum() == pytest.approx(1)
    assert not ink_of([[(0, 0)], [(1, 1)]]).any()


def test_a_file_with_models_of_ink_keeps_its_answers():
    # Its two classes have the same model of the path, so the ink alone decides.
    recognizer = CharacterRecognizer.load(TESTS / "format-2" / "characters-ink.hmm")
    dash, bar = (recognizer.recognize([[(0, 0), end]]) for end in [(1, 0), (0, 1)])
    assert (dash.label, bar.label) == ("level", "upright")
    # A slope is twice as likely in its own class, over 12 pieces at a sharpness of 1/4.
    assert dash.confidence == bar.confidence == pytest.approx(8 / 9)


@pytest.mark.parametrize(
    "damage",
    [
        {"sharpness": np.nan},
        {"shares": np.ones((2, 3))},
        {"shares": np.zeros((2, 1))},
        {"emissions": np.ones((2, 1, 5))},
    ],
)
def test_damaged_models_of_ink_are_refused(damage):
    tree = asdict(InkModels(np.full((2, 1, 144), 1 / 144), np.ones((2, 1)), 0.5))
    InkModels.from_dict(tree, 2)
    with pytest.raises(InputError):
        InkModels.from_dict(tree | damage, 2)


def test_discriminative_training_corrects_mistakes_on_other_drawings(monkeypatch):
    monkeypatch.syspath_prepend(TESTS.parent / "datasets")
    recipe, discriminative = map(import_module, ["train_handwriting", "discriminative"])
    rows = read_drawings(hmm_datasets.embedded("pendigits-8-points"), y_down=False)
    train, test = rows[:1500], rows[1500:2500]
    classes, truth = (np.array([int(row.label) for row in part]) for part in (train, test))
    rounds = [(*resample(train), classes)] * 4

    def pen_errors(pen):
        return (pen.log_likelihoods(pen.encode(pen_symbols(test))).argmax(axis=1) != truth).sum()

    def ink_errors(ink):
        return (ink.evidence(ink_histograms(*resample(test))).argmax(axis=1) != truth).sum()

    pen = replace(CharacterRecognizer.train(train, n_styles=1, copies=0).classes, sharpness=0.1)
    assert pen_errors(discriminative.refined_pen(pen, rounds)) < 0.7 * pen_errors(pen)
    monkeypatch.setattr(recipe, "N_INK_STYLES", 1)
    ink = recipe.first_ink(ink_histograms(*resample(train)), classes)
    refined = discriminative.refined_ink(ink, rounds, np.random.default_rng(0))
    assert ink_errors(refined) < 0.7 * ink_errors(ink)
