"""Weights, ends and clusters, what a fit reports, and data of the wrong shape."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import (
    HMM,
    Frozen,
    InputError,
    Normal,
    Poisson,
    Prior,
    baum_welch,
    expected_counts,
    fit_supervised,
    gibbs,
    left_to_right_model,
    memberships,
    random_model,
    reestimate,
    variational_bayes,
    viterbi_training,
)
from hmmcore.learning import search

CLIMBERS = [baum_welch, viterbi_training, variational_bayes]


@pytest.mark.parametrize("learn", CLIMBERS)
def test_a_weight_counts_as_so_many_copies(learn, draw, assert_same):
    model, weights = random_model(3, 4, 1), [2, 0, 1, 3]
    data = draw(random_model(3, 4), 4, 30)
    weighted = learn(data, model, 5, None, weights=weights)
    copied = learn(data[np.repeat(range(4), weights)], model, 5, None)
    assert_same(weighted.model, copied.model, 1e-10)
    assert_allclose(weighted.history, copied.history)
    assert weighted.bic == pytest.approx(copied.bic)


def test_weights_that_are_shares_find_the_same_optimum(separated, draw):
    data = draw(separated(5), 10, 100)
    plain, shares = (baum_welch(data, 5, weights=np.full(10, w), restarts=8) for w in (1, 1e-4))
    assert 1e4 * shares.log_likelihood == pytest.approx(plain.log_likelihood, abs=0.5)
    assert shares.n_reached < shares.n_starts


def test_the_search_finds_the_best_grouping_of_life_courses(corpus):
    lives = list(pd.read_csv(corpus("tables") / "mvad.csv").iloc[:, 1:].to_numpy())
    assert baum_welch(lives, 5).log_likelihood > -16_251


def test_supervised_learning_takes_weights():
    model = fit_supervised([[0, 0], [1, 1]], [[0, 0], [0, 0]], weights=[1, 3])
    assert_allclose(model.emission, [[0.25, 0.75]])


def test_an_excerpt_keeps_the_weights(separated, monkeypatch):
    monkeypatch.setattr(search, "EXCERPT_STEPS", 1000)
    data = [np.arange(4000) % 4, separated(2).sample(4000).symbols]
    model = baum_welch(data, 2, weights=[0, 1], restarts=4).model
    assert_allclose(model.transition, separated(2).transition, atol=0.03)


@pytest.mark.parametrize("learn", [*CLIMBERS, lambda *a, **k: gibbs(*a, 20, chains=1, **k)])
def test_ends_are_learned_from_a_number_of_states(learn):
    model = learn([list("aaab"), list("aab"), list("aaaab")] * 30, 2, end=True).model
    assert_allclose(model.end, [0, 1], atol=0.05)


@pytest.mark.parametrize("learn", CLIMBERS)
def test_clusters_that_differ_only_in_their_dynamics_are_found(learn):
    emission, rng = [[0.95, 0.05], [0.05, 0.95]], np.random.default_rng(0)
    kinds = [HMM([0.5, 0.5], [[p, 1 - p], [1 - p, p]], emission) for p in (0.9, 0.2)]
    truth = np.arange(30) % 3 == 0
    data = [kinds[k].sample(50, rng).symbols for k in truth.tolist()]
    model = learn(data, 2, clusters=2).model
    assert model.states == ((0, 0, 0), (0, 0, 1), (1, 0, 0), (1, 0, 1))
    assert not model.transition[:2, 2:].any() and not model.transition[2:, :2].any()
    assert_array_equal(memberships(model, data).argmax(axis=1), truth)  # The larger comes first.


def test_memberships_are_those_of_bayes_rule():
    moves = np.kron(np.eye(2), [[0.7, 0.3], [0.4, 0.6]])
    model = random_model([(k, 0, i) for k in "ab" for i in (0, 1)], 3).replace(transition=moves)
    x, starts = [0, 2, 1], model.start * np.repeat(np.eye(2), 2, axis=1)
    joint = [s.sum() * math.exp(model.replace(start=s / s.sum()).log_likelihood(x)) for s in starts]
    assert_allclose(memberships(model, [x, []]), [joint / np.sum(joint), starts.sum(axis=1)])


def test_only_free_parameters_and_observed_steps_count():
    x = [0, 1, None, 2, 2, 1, 0, 2]
    fit = baum_welch(x, left_to_right_model(3, 4), 2, frozen=Frozen(emission=[0]))
    assert (fit.n_parameters, fit.n_steps) == (2 + 2 * 2, 7)
    assert fit.aic == pytest.approx(12 - 2 * fit.log_likelihood)
    assert fit.bic == pytest.approx(6 * math.log(7) - 2 * fit.log_likelihood)


@pytest.mark.parametrize("mask", [[True, False, False], np.arange(3) == 0])
def test_booleans_say_which_rows_are_frozen(mask, draw, assert_same):
    model, data = random_model(3, 4), draw(random_model(3, 4, 1), 2, 50)
    fits = [baum_welch(data, model, 2, frozen=Frozen(False, rows, rows)) for rows in (mask, [0])]
    assert_same(fits[0].model, fits[1].model)


def test_streams_may_be_declared_in_a_tuple():
    x = np.random.default_rng(0).poisson(5, (40, 2))
    model = baum_welch(x, 1, symbols=[Normal(), Poisson()]).model
    again = baum_welch(x, 1, symbols=model.emission.symbols).model
    assert again.log_likelihood(x) == model.log_likelihood(x)


def test_a_model_of_one_sequence_can_be_made_to_start_anywhere(separated):
    x, other = [0] * 30 + [3] * 30 + [1] * 30, [3, 2, 3, 3]
    likeliest = baum_welch(x, separated(2), pseudocount=Prior(emission=0.5)).model
    assert likeliest.viterbi(other).labels[0] == 0
    uniform = fit_supervised(x, np.array(x) // 2, pseudocount=0.5, frozen=Frozen(start=True))
    assert_allclose(uniform.start, 0.5)
    for model in (likeliest.replace(start=likeliest.stationary()), uniform):
        assert model.viterbi(other).labels == [1] * 4


def test_a_fit_says_how_many_starts_reached_it(separated, draw):
    data = draw(separated(2), 2, 300)
    fit = baum_welch(data, 2, restarts=8)
    assert fit.n_starts == 8 and 2 <= fit.n_reached <= 8
    assert f"reached by {fit.n_reached} of 8 starts" in repr(fit)
    hard = baum_welch(draw(separated(6), 2, 300), 6, restarts=8)
    assert 1 <= hard.n_reached < hard.n_starts


@pytest.mark.parametrize("learn", [*CLIMBERS, gibbs])
@pytest.mark.parametrize("initial", [2, random_model(2, 2)])
def test_a_column_of_lists_is_refused(learn, initial):
    with pytest.raises(InputError, match=r"shape \(4, 1\)"):
        learn([[0], [1], [1], [0]], initial)
    with pytest.raises(InputError, match=r"shape \(2, 1\)"):
        fit_supervised([[0], [1]], [[0], [1]])


@pytest.mark.parametrize("learn", CLIMBERS)
@pytest.mark.parametrize(
    "model",
    [
        HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.3, 0.7]] * 2),
        HMM([0.8, 0.2], [[0.9, 0.1], [0.4, 0.6]], [[0.3, 0.7]] * 2),
        HMM([0.2, 0.4, 0.4], np.full((3, 3), 1 / 3), [[0.9, 0.1], [0.3, 0.7], [0.3, 0.7]]),
    ],
)
def test_states_that_would_stay_alike_are_refused(learn, model):
    with pytest.raises(InputError, match="are alike"):
        learn([0, 0, 0, 1, 1, 1], model)


def test_equal_emissions_will_do_if_something_else_breaks_the_tie():
    x, flat = [0, 0, 0, 1, 1, 1], np.full((2, 2), 0.5)
    for model, options in (
        (left_to_right_model(2, 2), {}),
        (HMM(flat[0], flat), {"allowed": [0, *[None] * 4, 1]}),
        (HMM(flat[0], flat), {"restarts": 4}),
    ):
        assert baum_welch(x, model.replace(emission=flat), **options).log_likelihood > -2


def test_ragged_arrays_and_groups_are_sequences():
    data = [[0, 1, 1], [1, 0], [0, 0, 1, 1]]
    frame = pd.DataFrame({"day": np.repeat([1, 2, 3], [3, 2, 4]), "light": np.concatenate(data)})
    expected = baum_welch(data, random_model(2, 2), 3).history
    for x in (np.array(data, object), frame.groupby("day").light):
        assert_array_equal(baum_welch(x, random_model(2, 2), 3).history, expected)


@pytest.mark.parametrize(
    ("labels", "states"),
    [
        ([1, 1, 2, 2], (1, 2)),
        (np.array([-1.0, -1.0, 1.0, 1.0]), (-1, 1)),
        (pd.Series([9, 9, 10, 10], dtype="Int64"), (9, 10)),
        ([0, 0, 1, 1], None),
        ([False, False, True, True], None),
    ],
)
def test_each_label_is_one_state(labels, states):
    model = fit_supervised("aabb", labels)
    assert (model.n_states, model.states) == (2, states)
    assert model.viterbi("aabb").labels == list(labels)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: baum_welch(x, 2, weights=[1]), "1 weights for 2"),
        (lambda x: baum_welch(x, 2, weights=[0, 0]), "all 0"),
        (lambda x: baum_welch(x, 2, weights=[1, -1]), "0 or more"),
        (lambda x: baum_welch(x, random_model(2, 2), end=True), "already gives"),
        (lambda x: baum_welch(x, 2, clusters=0), "clusters"),
        (lambda x: gibbs(x, 2, weights=[1, 2]), "takes no weights"),
        (lambda x: gibbs(x, 2, clusters=2), "cannot align clusters"),
        (lambda x: baum_welch(x, random_model(2, 2), frozen=Frozen(emission=[True])), "1 booleans"),
        (
            lambda x: reestimate(random_model(2, 2), expected_counts(random_model(3, 2), x)),
            "shapes",
        ),
        (
            lambda x: reestimate(random_model(2, 2), expected_counts(random_model(2, 3), x)),
            "shapes",
        ),
        (lambda x: memberships(random_model(2, 2), x), "joined"),
    ],
)
def test_bad_options_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call([[0, 1], [1, 1]])
