"""Each example of the article in docs/article.md, on the article's own input where it has one."""

import math
import re
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln

import hmm_datasets
from applications import HMMClassifier
from applications.dna import IslandModel
from applications.market import Bins, RegimeModel, log_returns, read_prices
from applications.pos import TaggingModel
from applications.speech import WordRecognizer
from hmmcore import HMM, InputError, baum_welch, fit_supervised, gibbs, variational_bayes

PAGE = Path(__file__).parent.parent / "docs" / "article.md"
TOY = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]])
X = [0, 1, 2, 0, 2]
LONG = X * 200


def exact_log_probability(x, combine):
    """Run the article's own recursion in fractions, which cannot underflow."""
    start, transition, emission = (
        np.vectorize(lambda p: Fraction(str(p)), otypes=[object])(table)
        for table in (TOY.start, TOY.transition, TOY.emission)
    )
    row = start * emission[:, x[0]]
    for symbol in x[1:]:
        row = combine(row[:, None] * transition, axis=0) * emission[:, symbol]
    total = combine(row)
    return math.log(total.numerator) - math.log(total.denominator)


def never_falls(history):
    return len(history) > 2 and np.diff(history).min() > -1e-9 and history[-1] > history[0]


def test_forward_tells_joint_from_posterior_and_does_not_underflow():
    assert np.exp(TOY.forward(X).log[0]) == pytest.approx([0.06, 0.28])
    assert TOY.filter(X)[0] == pytest.approx([3 / 17, 14 / 17])
    assert TOY.filter(LONG).sum(axis=1) == pytest.approx(1)
    for x in (X, LONG):
        assert TOY.log_likelihood(x) == pytest.approx(exact_log_probability(x, np.sum), rel=1e-12)


def test_backward_gives_posteriors_with_forward():
    wanted = [0.21852239, 0.691935583, 0.8226800897, 0.2911647484, 0.8134359436]
    assert TOY.smooth(X)[:, 0] == pytest.approx(wanted, abs=1e-8)
    at_each_step = np.logaddexp.reduce(TOY.forward(LONG).log + TOY.backward(LONG).log, axis=1)
    assert at_each_step == pytest.approx(-1185.6656586158765, rel=1e-12)


def test_viterbi_is_right_to_the_end_of_a_long_sequence():
    best, second = TOY.best_paths(X, 2)
    assert (best.labels, second.labels) == ([1, 0, 0, 1, 0], [1, 0, 0, 0, 0])
    assert (best.log_prob, second.log_prob) == pytest.approx((-7.32545492476, -7.86445142549))
    path = TOY.viterbi(LONG)
    assert path.labels == [1, 0, 0, 1, 0] * 200
    assert path.log_prob == pytest.approx(exact_log_probability(LONG, np.max), rel=1e-12)


@pytest.mark.parametrize(
    "data", [X, np.array(X), LONG, [X, LONG]], ids=["list", "array", "long", "many"]
)
def test_baum_welch_climbs(data):
    assert never_falls(baum_welch(data, TOY, max_iter=20).history)


def test_baum_welch_updates_emissions_from_every_step():
    visits = TOY.smooth(X).T @ np.eye(3)[X]
    updated = baum_welch(X, TOY, max_iter=1, tol=None).model
    assert updated.emission == pytest.approx(visits / visits.sum(axis=1, keepdims=True))


def test_variational_bayes_brings_the_transitions_to_the_data():
    batch = np.random.default_rng(0).integers(3, size=(32, 3)).tolist()  # The article's shape.
    fit = variational_bayes(batch, TOY, prior=1.0)
    assert never_falls(fit.history)
    assert fit.posterior.transition.sum() == pytest.approx(4 + 32 * 2)  # The prior, and each move.

    # The same symbols in two orders, which the article's model could not tell apart.
    for x, stay in (([0] * 50 + [1] * 50, 1), ([0, 1] * 50, 0)):
        assert variational_bayes(x, 2).model.transition.diagonal() == pytest.approx(stay, abs=0.05)


def test_gibbs_matches_the_exact_posterior_of_the_transitions():
    x = [0, 1, 0, 0, 1, 0, 1, 1, 0]
    weights, stays = [], []
    for path in product((0, 1), repeat=len(x)):  # With flat priors, the parameters integrate out.
        moves, shown = np.ones((2, 2)), np.ones((2, 2))
        np.add.at(moves, (path[:-1], path[1:]), 1)
        np.add.at(shown, (path, x), 1)
        weights.append(np.exp(betaln(*moves.T).sum() + betaln(*shown.T).sum()))
        stays.append(np.mean(moves.diagonal() / moves.sum(axis=1)))
    exact, tolerance = np.average(stays, weights=weights), 0.01
    assert round(exact, 3) == 0.466  # The article's sampler would give the prior's 0.5.
    draws = gibbs(x, 2, draws=4000).draws["transition"]
    assert draws.diagonal(axis1=2, axis2=3).mean() == pytest.approx(exact, abs=tolerance)


def test_tagging_has_a_row_for_the_last_tag_and_can_tag():
    words = ["I", "am", "happy", "because", "I", "am", "learning"]
    tags = ["PRP", "VBP", "JJ", "IN", "PRP", "VBP", "VBG"]
    assert fit_supervised(words, tags).transition.sum(axis=1) == pytest.approx(1)
    model = fit_supervised(words, tags, end=True)
    assert model.end[model.states.index("VBG")] == 1
    assert model.viterbi(words).labels == tags
    assert [tag for _, tag in TaggingModel.shipped().tag(words)] == tags


def test_speech_refuses_the_broken_tables_and_hears_real_audio():
    rows = [[0.2, 0.6, 0.1, 0.1], [0.1, 0.1, 0.7, 0.1], [0.3, 0.3, 0.3, 0.1]]
    onward = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]
    with pytest.raises(InputError, match="transition"):
        HMM([1, 0, 0], [[0, 1, 0], [0.5, 0, 0.5], [0, 0, 1], [0, 0, 1]], rows)
    with pytest.raises(InputError, match="emission"):
        HMM([1, 0, 0], onward, [[0, 0, 0, 0], *rows[:2]])
    model = HMM([1, 0, 0], onward, rows, symbols=["sil", "a", "b", "c"])
    likelihood = 0.6 * (0.5 * 0.1 + 0.5 * 0.7) * 0.1
    assert model.log_likelihood(["a", "b", "c"]) == pytest.approx(math.log(likelihood))
    recording = hmm_datasets.embedded("spoken-digits") / "7.wav"
    assert WordRecognizer.shipped().recognize(recording).word == "7"


def test_handwriting_has_a_model_for_each_class():
    strokes = [[0, 1, 1, 2, 3], [0, 1, 1, 3, 3], [4, 4, 4, 5, 6], [4, 5, 5, 5, 6]]
    strokes += [[7, 7, 8, 9, 9], [7, 8, 8, 9, 9]]
    with pytest.raises(InputError, match="7"):
        baum_welch(strokes, 10, symbols=7)
    for labels in ([0, 0, 1, 1, 2, 2], [5, 5, 3, 3, 4, 4]):  # The answer follows the labels.
        classifier = HMMClassifier(n_states=3).fit(strokes, labels)
        assert classifier.predict([[0, 1, 1, 2, 3], [4, 5, 6], [7, 8, 9]]).tolist() == labels[::2]


def test_dna_trains_and_has_states_that_mean_something():
    data = [[0, 1, 2, 3, 0, 1, 2, 3], [0, 0, 1, 2, 2, 3, 3, 3], *[[0, 1, 1, 2, 2, 3, 3, 3]] * 2]
    model = baum_welch(data, 4).model
    path = model.viterbi([0, 1, 2, 3]).states
    assert model.emission[path].argmax(axis=1).tolist() == [0, 1, 2, 3]  # They only copy the bases.

    islands = IslandModel.shipped().find(hmm_datasets.embedded("hg38-excerpt"))
    assert len(islands) > 10
    assert all(island.obs_exp > 0.6 and island.gc > 0.5 for island in islands)
    assert all(one.end <= next_one.start for one, next_one in pairwise(islands))


def test_finance_bins_returns_and_names_states_by_what_they_emit():
    values = [100, 102, 101, 98, 105, 104, 108, 110, 109, 115]
    prices = pd.Series(values, pd.bdate_range("2020-01-06", periods=len(values)))
    with pytest.raises(InputError, match="100"):
        baum_welch(values, 2, symbols=1)
    with pytest.raises(InputError, match="returns"):
        RegimeModel.train(prices)
    assert Bins(np.array([0.0])).encode(log_returns(prices)).tolist() == [1, 0, 0, 1, 0, 1, 1, 0, 1]

    hmm = RegimeModel.train(read_prices(hmm_datasets.embedded("wti"))).hmm
    calm, turbulent = (hmm.emission[hmm.states.index(name)] for name in ("calm", "turbulent"))
    assert (turbulent[[0, -1]] > 5 * calm[[0, -1]]).all()  # Both tails: not "down" and "up".


def test_the_page_shows_what_its_code_prints(capsys):
    pattern = r"```python\n(.*?)```\n(?:\n```text\n(.*?)```\n)?"
    blocks, namespace = re.findall(pattern, PAGE.read_text(encoding="utf-8"), re.DOTALL), {}
    assert sum(bool(shown) for _, shown in blocks) == 11
    for code, shown in blocks:
        exec(code, namespace)
        assert capsys.readouterr().out == shown
