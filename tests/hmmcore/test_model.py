"""Sampling, forecasts, the chain's long run, builders, saving and showing."""

import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import (
    HMM,
    Conditional,
    InputError,
    Sequences,
    SoftCodes,
    Streams,
    left_to_right_model,
    random_model,
    sticky_model,
)

RNG = np.random.default_rng(0)
BASE = random_model(3, 2)
KINDS = {
    "plain": BASE,
    "conditional": BASE.replace(emission=Conditional(RNG.dirichlet([1, 1], (3, 4)))),
    "soft": BASE.replace(emission=SoftCodes(BASE.emission)),
    "streams": BASE.replace(emission=Streams([BASE.emission, RNG.dirichlet([1, 1], 3)])),
    "ending": random_model(3, 2, end=True),
}


@pytest.mark.parametrize("kind", KINDS)
def test_samples_are_as_frequent_as_they_are_likely(kind):
    model, rng, n = KINDS[kind], np.random.default_rng(1), 3000
    draws = [model.sample(1000 if kind == "ending" else 4, rng).symbols for _ in range(n)]
    seen = {}
    for draw in draws:
        seen.setdefault(draw.tobytes(), [draw, 0])[1] += 1
    sequences, counts = zip(*seen.values(), strict=True)
    expected = n * np.exp(model.log_likelihood(Sequences(sequences)))
    expected /= 4 if kind == "conditional" else 1  # Its first two symbols are uniform.
    common = expected > 5
    assert expected[common].sum() > n / 2
    assert (abs(counts - expected) < 4.5 * np.sqrt(expected))[common].all()


def test_a_long_sample_follows_its_parameters(weather):
    sample = weather.sample(200_000)
    pairs = np.histogram2d(sample.states[:-1], sample.states[1:], 2)[0]
    assert_allclose(pairs / pairs.sum(axis=1, keepdims=True), weather.transition, atol=0.01)
    assert np.mean(sample.symbols[sample.states == 1] == "walk") == pytest.approx(0.6, abs=0.01)
    assert set(sample.labels) == {"rainy", "sunny"}


def test_seeds(weather):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert_array_equal(weather.sample(50, 3).states, weather.sample(50, 3).states)
    assert list(weather.sample(50, 3).states) != list(weather.sample(50, 4).states)
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize("kind", ["plain", "conditional", "soft"])
def test_a_forecast_sums_over_all_futures(kind):
    model, x = KINDS[kind], [0, 1, 1, 0, 1]
    futures = np.array(list(product(range(2), repeat=4)))
    batch = Sequences([[*x, *future] for future in futures])
    weights = np.exp(model.log_likelihood(batch) - model.log_likelihood(x))
    forecast = model.forecast(x, 4)
    assert_allclose(forecast.symbols, np.einsum("f,ftv->tv", weights, np.eye(2)[futures]))
    assert_allclose(forecast.states, model.smooth([*x, *[None] * 4])[-4:])


def test_forecasts_of_streams_and_of_a_model_that_ends():
    streams = KINDS["streams"]
    likely = np.exp(streams.log_likelihood([[0, 1], [None, 1]]) - streams.log_likelihood([[0, 1]]))
    assert streams.forecast([[0, 1]], 1).symbols[1][0, 1] == pytest.approx(likely)
    ending = KINDS["ending"]
    assert_allclose(ending.forecast([0, 1], 2).states[1], ending.filter([0, 1, None, None])[-1])
    with pytest.raises(InputError, match="must end sooner"):
        left_to_right_model(2, 2, stay=0, end=True).forecast([0], 2)


def test_filtering_never_sees_the_future():
    x = BASE.sample(50).symbols
    assert_array_equal(BASE.filter(x)[:30], BASE.filter(x[:30]))


@pytest.mark.parametrize(
    ("start", "transition", "end", "shares"),
    [
        ([1, 0], [[0.7, 0.3], [0.4, 0.6]], None, [4 / 7, 3 / 7]),
        ([1, 0], [[0, 1], [1, 0]], None, [0.5, 0.5]),
        ([0.2, 0.8], np.eye(2), None, [0.2, 0.8]),
        ([1, 0, 0], [[0.6, 0.1, 0.3], [0, 1, 0], [0, 0, 1]], None, [0, 0.25, 0.75]),
        ([0, 1, 0], [[0, 1, 1e-200], [1e-200, 1, 0], [0, 0, 1]], None, [0, 0, 1]),
        ([1, 0], [[1, 1e-30], [3e-30, 1]], None, [0.75, 0.25]),
        ([1, 0], [[0.5, 0.5], [0, 0.75]], [0, 0.25], [1 / 3, 2 / 3]),
    ],
)
def test_stationary(start, transition, end, shares):
    assert_allclose(HMM(start, transition, end=end).stationary(), shares)


def test_stationary_is_the_limit_of_a_random_chain():
    model = random_model(7, 2)
    assert_allclose(model.stationary(), np.linalg.matrix_power(model.transition, 200)[0])


def test_builders_and_durations():
    assert_allclose(sticky_model(3, "ab", stay=0.9).expected_durations(), 10)
    assert_allclose(left_to_right_model(3, 2, stay=0.75).expected_durations(), [4, 4, np.inf])
    model = left_to_right_model("abcd", 2, skip=1, end=True)
    assert_allclose(model.transition[[0, 2]], [[0.5, 0.25, 0.25, 0], [0, 0, 0.5, 0.5]])
    assert_allclose(model.expected_durations(), 2)
    assert model.viterbi([0, 0, 0]).labels[::2] == ["a", "d"]


def test_a_model_never_changes():
    start = np.array([0.5, 0.5])
    model = HMM(start, np.eye(2), np.eye(2))
    start[0] = 1
    assert model.start[0] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        model.emission[0, 0] = 0
    with pytest.raises(AttributeError):
        model.start = start


@pytest.mark.parametrize("kind", KINDS)
def test_saving_pickling_and_reordering_keep_the_model(kind, tmp_path):
    model = KINDS[kind].replace(states=["é", 7, ("a", 1)])
    x = model.sample(20).symbols
    expected = model.log_likelihood(x)
    model.save(tmp_path / "model")
    for copy in (HMM.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert (copy.states, copy.log_likelihood(x)) == (model.states, expected)
        assert type(copy.emission) is type(model.emission)
    assert model.reorder([2, 0, 1]).viterbi(x).labels == model.viterbi(x).labels


def test_results_do_not_depend_on_threads(chunk_length):
    chunk_length(50)
    batch = Sequences([BASE.sample(length, length).symbols for length in range(0, 130, 7)])
    for ask in (
        lambda n: BASE.log_likelihood(batch, threads=n),
        lambda n: BASE.smooth(batch, threads=n).values,
        lambda n: BASE.viterbi(batch, threads=n).states.values,
        lambda n: np.hstack(BASE.sample_paths(batch, 2, threads=n)),
    ):
        assert_array_equal(ask(1), ask(3))


def test_a_path_through_more_states_than_fit_a_byte():
    model = HMM(np.eye(300)[0], np.roll(np.eye(300), 1, axis=1), np.ones((300, 1)))
    assert_array_equal(model.viterbi([0] * 400).states, np.arange(400) % 300)


def test_sequences_behave_as_a_list():
    batch = Sequences([[0, 1], [], [2, 3, 4]])
    assert [list(x) for x in batch[[2, 0]]] == [[2, 3, 4], [0, 1]]
    assert list(batch[-1]) == [2, 3, 4]
    assert list(batch[1:].lengths) == [0, 3]
    assert list(Sequences([[1], ["1"]]).values) == [1, "1"]


def test_tables_show_names_as_text(weather):
    assert "sunny       0.400  0.600" in repr(weather)
    hostile = weather.replace(states=["<b>", "\x1b[2J"])
    assert "\x1b" not in repr(hostile)
    assert "&lt;b&gt;" in hostile._repr_html_()
    assert len(repr(random_model(100, 5000))) < 4000


def test_many_draws_each_start_afresh_and_stop_as_one_does():
    model = HMM([1, 0], [[0, 1], [0, 0.5]], np.eye(2), end=[0, 0.5], symbols="ab")
    drawn = model.sample_many(4000, 4)
    assert {"".join(x) for x in drawn.symbols} == {"ab", "abb", "abbb"}
    assert np.array_equal(drawn.states.values, drawn.symbols.values == "b")
    assert np.allclose(np.bincount(drawn.states.lengths) / 4000, [0, 0, 0.5, 0.25, 0.25], atol=0.03)


def test_the_stationary_shares_of_many_states_are_the_limit_of_the_chain():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=300)  # Two closed sets, and states that lead into both.
    moves = rng.random((300, 300)) * ((kind[:, None] == kind) | (kind[:, None] == 0))
    model = HMM(rng.dirichlet(np.ones(300)), moves / moves.sum(axis=1, keepdims=True))
    limit = model.start @ np.linalg.matrix_power(model.transition, 256)
    assert np.allclose(model.stationary(), limit, rtol=1e-10, atol=1e-30)
