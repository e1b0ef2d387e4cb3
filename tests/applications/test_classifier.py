from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

from applications import Codebook, HMMClassifier
from hmmcore import HMM, InputError, ModelFileError, storage


def gestures(count, seed=0):
    """Circles drawn either way round, and zigzags: the first two differ only in order."""
    rng, X, y = np.random.default_rng(seed), [], []
    for i in range(count):
        t = np.linspace(0, 2 * np.pi, rng.integers(20, 50))
        shapes = {"left": np.sin(t), "right": -np.sin(t), "zigzag": np.sin(3 * t)}
        y.append(list(shapes)[i % 3])
        X.append(np.column_stack((np.cos(t), shapes[y[-1]])) + rng.normal(0, 0.2, (len(t), 2)))
    return X, y


def test_it_works_in_pipelines_and_searches():
    X, y = gestures(45)
    pipeline = make_pipeline(Codebook(16), HMMClassifier())
    assert is_classifier(pipeline)
    assert cross_val_score(pipeline, X, y, cv=3).min() == 1
    grid = {"hmmclassifier__n_states": [1, 6]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss").fit(X, pd.Series(y))
    assert search.best_params_ == {"hmmclassifier__n_states": 6}  # One state is blind to order.
    assert search.predict(gestures(3, seed=1)[0]).tolist() == ["left", "right", "zigzag"]
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[-1]).predict([[0]])


def test_likelihoods_are_sums_over_styles_and_paths():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(50, 6)), np.arange(50) % 2
    classifier = HMMClassifier(2, n_styles=2, margins=True).fit(X, y)
    x, expected = [2, 0, 1, 1], np.zeros(2)
    fitted = classifier.fitted_
    for model, owner, share in zip(fitted.models, fitted.owners, fitted.shares, strict=True):
        (emission,) = model.emission_parameters
        for path in map(np.array, product(range(4), repeat=len(x))):
            moves = model.start[path[0]] * model.transition[path[:-1], path[1:]].prod()
            expected[owner] += share * moves * emission[path, x].prod() * model.end[path[-1]]
    assert len(fitted.models) == 4
    np.testing.assert_allclose(classifier.log_likelihood([x])[0], np.log(expected))


def test_styles_keep_apart_what_one_model_would_blend():
    X, y = ["aaabbb", "cccddd", "aaaddd", "cccbbb"] * 10, ["same", "same", "mixed", "mixed"] * 10
    assert HMMClassifier(2, skip=0).fit(X, y).score(X, y) == 0.5
    assert HMMClassifier(2, skip=0, n_styles=2).fit(X, y).score(X, y) == 1


def test_ergodic_models_tell_textures_with_the_same_symbol_counts():
    def texture(stay, seed):
        model = HMM([0.5, 0.5], [[stay, 1 - stay], [1 - stay, stay]], [[0.9, 0.1], [0.1, 0.9]])
        return model.sample(80, seed=seed).symbols

    y = np.arange(40) % 2
    X = [texture((0.9, 0.1)[label], seed) for seed, label in enumerate(y)]
    assert HMMClassifier(2, topology="ergodic").fit(X[:20], y[:20]).score(X[20:], y[20:]) == 1


def test_probabilities_are_honest_when_steps_repeat_their_evidence():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    X = np.repeat(rng.random((2000, 3)) < 0.35 + 0.3 * y[:, None], 10, axis=1).astype(int)
    classifier = HMMClassifier(1).fit(X, y)
    # Three independent tosses, each told ten times: Bayes' rule gives these exactly.
    exact = [0.65**3 / (0.65**3 + 0.35**3), 0.65]
    asked = np.repeat([[1, 1, 1], [1, 1, 0]], 10, axis=1)
    np.testing.assert_allclose(classifier.predict_proba(asked)[:, 1], exact, atol=0.03)
    assert np.diff(classifier.log_likelihood(asked))[0] > 15  # Raw odds of millions to one.


def test_groups_make_it_wary_of_what_holds_only_within_a_group():
    groups = np.arange(120) // 10
    X, y = np.repeat(groups[:, None], 8, axis=1), groups % 2
    assert HMMClassifier(1).fit(X, y).predict_proba(X[:1]).max() > 0.95
    X[:, 0] = 20 + (np.arange(120) // 2 % 2) * (groups % 3 - 1) * (2 * y - 1)  # Fickle evidence.
    wary = HMMClassifier(1).fit(X, y, groups)
    assert wary.fitted_.sharpness < HMMClassifier(1).fit(X, y).fitted_.sharpness


def test_the_prior_decides_when_nothing_else_does():
    X, y = ["ab"] * 3 + ["ba"], [0, 0, 0, 1]
    for fit_prior, expected in ((True, 0.75), (False, 0.5)):
        classifier = HMMClassifier(1, topology="ergodic", fit_prior=fit_prior).fit(X, y)
        assert classifier.predict_proba(["??"])[0, 0] == pytest.approx(expected)


def test_short_sequences_and_missing_or_new_symbols_are_classified():
    X = [[10, 10, -3, 10**9], [10**9, -3, 10, 10]]
    classifier = HMMClassifier(12).fit(X, ["up", "down"])
    asked = [[10, 10**9], [10**9, None, 77, 10], [10.0, np.nan, 1e9]]
    assert classifier.predict(asked).tolist() == ["up", "down", "up"]
    assert classifier.symbols_[0].tolist() == [-3, 10, 10**9]
    assert len(classifier.align([10, 10**9], "up").states) == 2


def test_alignment_follows_the_pattern_and_its_margins():
    X = ["__aabbcc__", "_aaabbbc_", "_abbcc___", "_ccbbaa_", "__cbbaa__"]
    classifier = HMMClassifier(3, margins=True).fit(X, [0, 0, 0, 1, 1])
    assert classifier.align("___abbbcc_", 0).states.tolist() == [0, 0, 0, 1, 2, 2, 2, 3, 3, 4]


def test_threads_and_saving_change_nothing(tmp_path):
    X, y = gestures(66)
    codes = Codebook(16).fit_transform(X)
    one, two = (HMMClassifier(n_styles=2, threads=n).fit(codes, y) for n in (1, 2))
    two.save(tmp_path / "model")
    loaded = HMMClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(codes), one.predict_proba(codes))
    assert loaded.n_styles == len(loaded.models_["left"]) == 2


def test_training_on_threads_leaves_numpy_its_own_threads(request):
    # Not in a `with` block, within which threadpoolctl ignores the limits of other threads.
    request.addfinalizer(threadpool_limits(2, "blas").restore_original_limits)
    before, X = threadpool_info(), np.random.default_rng(0).integers(4, size=(400, 8))
    for _ in range(3):
        HMMClassifier(2, n_styles=2, threads=8).fit(X, np.arange(400) % 16)
        assert threadpool_info() == before


@pytest.mark.parametrize(
    "damage", [{"owners": [1, 0]}, {"sharpness": 9}, {"labels": ["a"]}, {"symbols": [["a"]]}]
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    tree = HMMClassifier(2).fit(["ab", "ba"], [0, 1]).fitted_.to_dict() | damage
    storage.save(tmp_path / "model", "classifier", {"settings": {}, "classes": tree})
    with pytest.raises(ModelFileError, match="damaged"):
        HMMClassifier.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("settings", "X", "y", "message"),
    [
        ({}, [[0.5, 1], [1.5]], [0, 1], "put a Codebook"),
        ({}, [[0], []], [0, 1], "sequence 1 is empty"),
        ({}, [[0, 1], [1]], [0], "one entry for each"),
        ({}, [[0, 1], [1]], [0, 0], "two classes"),
        ({}, [[0, 1], [1]], [0, np.nan], "none missing"),
        ({"n_states": 10**6}, [[0, 1], [1]], [0, 1], "limit"),
        ({"pseudocount": 0}, [[0, 1], [1]], [0, 1], "pseudocount"),
        ({"topology": "ring"}, [[0, 1], [1]], [0, 1], "topology"),
    ],
)
def test_bad_input_is_named(settings, X, y, message):
    with pytest.raises(InputError, match=message):
        HMMClassifier(**settings).fit(X, y)


def test_labels_may_be_a_column_but_none_may_be_missing():
    reads = ["aab", "bba", "abb"]
    assert HMMClassifier(2).fit(reads, [["x"], ["y"], ["x"]]).classes_.tolist() == ["x", "y"]
    with pytest.raises(InputError, match="none missing"):
        HMMClassifier(2).fit(reads, ["x", "y", np.nan])


def test_a_stranger_is_none_of_the_classes(tmp_path):
    X, y = gestures(45)
    codebook = Codebook(16).fit(X)
    HMMClassifier().fit(codebook.transform(X), y).save(tmp_path / "model")
    classifier, rng = HMMClassifier.load(tmp_path / "model"), np.random.default_rng(1)
    known, truth = gestures(60, seed=1)
    readings = classifier.recognize(codebook.transform(known))
    assert [reading.label for reading in readings] == truth
    shuffled = [rng.permutation(x) for x in known]
    reversed_in_x = [x * (-1, 1) for x in known]
    strangers = codebook.transform(shuffled + reversed_in_x)
    assert np.mean([r.label is None for r in classifier.recognize(strangers)]) > 0.95
    np.testing.assert_allclose(classifier.predict_proba(strangers).sum(axis=1), 1)


def test_classes_that_barely_differ_are_not_all_rejected():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = (rng.random((600, 20)) < 0.45 + 0.1 * y[:, None]).astype(int)
    readings = HMMClassifier(2, topology="ergodic").fit(X[:400], y[:400]).recognize(X[400:])
    assert {reading.label for reading in readings} >= {0, 1}
    assert np.mean([reading.label is None for reading in readings]) < 0.06


def test_columns_are_matched_by_name(tmp_path):
    X = [pd.DataFrame({"a": [a] * 4, "b": [1 - a] * 4}) for a in (0, 1)]
    HMMClassifier(2).fit(X, ["b", "a"]).save(tmp_path / "model")
    classifier = HMMClassifier.load(tmp_path / "model")
    assert classifier.predict([x[["b", "a"]] for x in X]).tolist() == ["b", "a"]
    with pytest.raises(InputError, match=r"were \['a', 'b'\]; these are \['a', 'c'\]"):
        classifier.predict([X[0].rename(columns={"b": "c"})])


@pytest.mark.parametrize("x", [["walk", "shop"], [["walk"], ["shop"]], np.array(["walk", "shop"])])
def test_one_sequence_is_not_taken_for_many(x):
    classifier = HMMClassifier(2).fit([["walk", "shop"], ["shop", "walk"]], [0, 1])
    with pytest.raises(InputError, match=r"pass \[x\]"):
        classifier.predict(x)


def test_format_2_files_answer_as_they_did():
    saved = Path(__file__).parents[1] / "format-2"
    codebook = Codebook.load(saved / "codebook.hmm")
    classifier = HMMClassifier.load(saved / "classifier.hmm")
    X, y = gestures(3, seed=1)
    frames = [pd.DataFrame(x, columns=["x", "y"])[["y", "x"]] for x in [*X, X[0] * (-1, 1)]]
    assert [r.label for r in classifier.recognize(codebook.transform(frames))] == [*y, None]
