import _thread
import itertools
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import (
    HMM,
    Conditional,
    Frozen,
    ImpossibleSequenceError,
    InputError,
    Likelihoods,
    Prior,
    Sequences,
    SoftCodes,
    Streams,
    baum_welch,
    expected_counts,
    fit_supervised,
    gibbs,
    left_to_right_model,
    random_model,
    soft_codes,
    variational_bayes,
    viterbi_training,
)
from hmmcore.learning import search
from hmmcore.learning.data import LocalData
from hmmcore.support import thread_map
from tests.oracles import Enumeration


def short_gibbs(data, initial, **options):
    return gibbs(data, initial, 20, burn_in=5, chains=2, **options)


CLIMBERS = [baum_welch, viterbi_training, variational_bayes]
LEARNERS = [*CLIMBERS, short_gibbs]


def rises(history):
    return np.diff(history).min(initial=0) > -1e-9 * abs(history[0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("pseudocount", [0.0, 0.7])
def test_an_update_is_the_average_of_the_counts_of_every_path(seed, pseudocount):
    model = random_model(3, 2, seed, end=True)
    data = [[0, 1, 1, 0, 1], [1], [0, 0, 1]]
    start, moves, emission = (np.full(shape, pseudocount) for shape in (3, (3, 4), (3, 2)))
    for x in data:
        paths = Enumeration.of(model, model.emission.T[x])
        start += paths.smoothed[0]
        moves += np.column_stack((paths.pairs.sum(axis=0), paths.smoothed[-1]))
        emission += paths.smoothed.T @ np.eye(2)[x]
    found = baum_welch(data, model, 1, None, pseudocount=pseudocount).model
    assert_allclose(found.start, start / start.sum())
    assert_allclose(np.c_[found.transition, found.end], moves / moves.sum(axis=1)[:, None])
    assert_allclose(found.emission, emission / emission.sum(axis=1)[:, None])


def test_a_viterbi_update_counts_along_the_best_paths(draw, assert_same):
    model = random_model(3, 4, 1)
    data = draw(model, 5, 40)
    fit = viterbi_training(data, model, 1, None)
    paths = model.viterbi(data)
    assert_same(fit.model, fit_supervised(data, paths.states, model), 1e-12)
    assert_allclose(fit.history, [paths.log_prob.sum(), fit.model.viterbi(data).log_prob.sum()])


@pytest.mark.parametrize("learn", CLIMBERS)
@pytest.mark.parametrize("initial", [3, random_model(3, 4, 5)])
def test_the_objective_never_falls_and_the_score_is_the_models(learn, initial, draw):
    data = draw(random_model(3, 4, 2), 6, 60)
    fit = learn(data, initial, 20)
    assert rises(fit.history)
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(data).sum(), abs=1e-8)


@pytest.mark.parametrize("initial", [2, random_model(2, 4)])
@pytest.mark.parametrize("max_iter", [0, 1, 3])
def test_the_cap_is_not_convergence(initial, max_iter, draw):
    data = draw(random_model(3, 4), 5, 100)
    for tol in (1e-9, None):
        fit = baum_welch(data, initial, max_iter, tol)
        assert (fit.n_iter, fit.converged) == (max_iter, False)


def test_convergence_is_the_first_gain_below_tol(separated, draw):
    fit = baum_welch(draw(separated(2), 3, 200), separated(2), tol=1e-4)
    gains = np.diff(fit.history)
    assert fit.converged
    assert gains[-1] < 1e-4 <= gains[:-1].min()


def test_the_stopping_rule_includes_the_prior(separated, draw):
    data = draw(separated(2), 1, 100)
    likeliest = baum_welch(data, separated(2)).model
    model = baum_welch(data, likeliest, 1, pseudocount=0.01).model
    fit = baum_welch(data, model, pseudocount=5.0)
    rows = (fit.model.start, fit.model.transition, fit.model.emission)
    assert fit.log_likelihood < model.log_likelihood(data).sum()
    assert fit.converged and fit.n_iter > 2 and rises(fit.history)
    log_prior = 5.0 * sum(np.log(row).sum() for row in rows)
    assert fit.history[-1] == pytest.approx(fit.log_likelihood + log_prior)


def test_a_start_model_is_used_and_not_changed(weather, assert_same):
    x, before = ["walk", "shop", "clean", "walk"], weather.emission.copy()
    fit = baum_welch(x, weather, 5)
    assert fit.history[0] == pytest.approx(weather.log_likelihood(x))
    assert (fit.model.states, fit.model.symbols) == (weather.states, weather.symbols)
    assert_array_equal(weather.emission, before)
    assert_same(baum_welch(x, weather, 0).model, weather)


@pytest.mark.parametrize("learn", [baum_welch, viterbi_training])
def test_a_row_with_no_counts_stays_as_it_was(learn):
    # State 1 is reached only at the last step, and state 2 never.
    model = HMM(
        [1, 0, 0],
        [[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0.1, 0.1, 0.8]],
        [[1, 0], [0, 1], [0.4, 0.6]],
    )
    fitted = learn([0, 0, 0, 1], model, 3).model
    assert_array_equal(fitted.transition[1:], model.transition[1:])
    assert_array_equal(fitted.emission[2], model.emission[2])
    assert_allclose(fitted.transition[0], [2 / 3, 1 / 3, 0])


def test_a_symbol_absent_from_training_can_be_declared():
    assert baum_welch("abab", 2, symbols="abc").model.log_likelihood("abc") == -np.inf
    assert baum_welch("abab", 2, symbols="abc", pseudocount=1).model.log_likelihood("abc") > -9
    assert baum_welch([0, 1, 0], 2, symbols=5).model.n_symbols == 5


@pytest.mark.parametrize(
    ("learn", "options"),
    [
        (baum_welch, {"pseudocount": 1.0}),
        (baum_welch, {"restarts": 4}),
        (viterbi_training, {"pseudocount": 1.0}),
        (variational_bayes, {"restarts": 3}),
        (short_gibbs, {}),
        (short_gibbs, {"prior": 0.01}),
    ],
)
def test_zeros_stay_zero_and_frozen_rows_stay_put(learn, options, draw):
    emission = [[0.5, 0.5, 0], [0.2, 0.3, 0.5], [0, 0.3, 0.7]]
    model = left_to_right_model("xyz", 3, stay=0.7, end=True).replace(emission=emission)
    frozen = Frozen(transition=["x"], emission=["y"])
    fitted = learn(draw(model, 30, 500), model, frozen=frozen, **options).model
    for name in ("start", "transition", "emission", "end"):
        assert_array_equal(getattr(fitted, name) == 0, getattr(model, name) == 0)
    assert_array_equal(fitted.transition[0], model.transition[0])
    assert_array_equal(fitted.emission[1], model.emission[1])
    assert fitted.transition[1, 1] != model.transition[1, 1]


@pytest.mark.parametrize("learn", LEARNERS)
def test_an_impossible_sequence_is_named(learn):
    model = HMM([1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]])
    with pytest.raises(ImpossibleSequenceError, match=r"sequence 1 .* position 2"):
        learn([[0, 1], [0, 1, 0]], model)


@pytest.mark.parametrize("learn", LEARNERS)
def test_a_seed_gives_one_result_on_any_threads(learn, separated, draw, assert_same, monkeypatch):
    monkeypatch.setattr(search, "THREADS_PAY", 0)
    data = draw(separated(2), 4, 100)
    assert_same(*(learn(data, 2, seed=3, threads=threads).model for threads in (1, 3)))


@pytest.mark.parametrize("learn", LEARNERS)
def test_states_come_in_a_stable_order(learn, separated, draw):
    truth = separated(3)
    for seed in range(2):
        model = learn(draw(truth, 5, 400), 3, seed=seed).model
        assert_allclose(model.emission, truth.emission, atol=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_does_as_well_as_a_start_at_the_truth(seed, draw):
    rng = np.random.default_rng(seed)
    moves = 0.9 * np.eye(6) + 0.1 * rng.dirichlet(np.ones(6), 6)
    truth = HMM(np.full(6, 1 / 6), moves, rng.dirichlet(np.full(15, 0.3), 6))
    data = draw(truth, 8, 500, seed)
    assert baum_welch(data, 6).log_likelihood > baum_welch(data, truth).log_likelihood - 5


def test_long_data_are_searched_by_excerpt_and_fitted_whole(separated, monkeypatch):
    monkeypatch.setattr(search, "EXCERPT_STEPS", 2000)
    x = separated(2).sample(30_000).symbols.copy()
    x[-1] = 4  # A symbol that no excerpt holds.
    fit = baum_welch(x, 2)
    assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(x))
    assert_allclose(fit.model.emission[:, :4], separated(2).emission, atol=0.02)


@pytest.mark.parametrize(
    "spell",
    [
        lambda x: x + 1,
        lambda x: (x + 1).tolist(),
        lambda x: x.astype(float),
        lambda x: "".join("ACGT"[i] for i in x),
        lambda x: [["dry", "fog", "rain", "sun"][i] for i in x],
        lambda x: np.array(["dry", "fog", "rain", "sun"])[x],
        lambda x: list(np.array(["dry", "fog", "rain", "sun"])[x]),
    ],
)
def test_symbols_may_be_spelt_in_any_way(spell, separated):
    x = separated(2).sample(400).symbols
    fit = baum_welch(spell(x), 2)
    assert fit.log_likelihood == pytest.approx(baum_welch(x, 2).log_likelihood, abs=1e-3)
    assert fit.model.log_likelihood(spell(x)) == pytest.approx(fit.log_likelihood)


def test_full_labels_give_the_supervised_model(weather, assert_same):
    sample = weather.sample(200)
    fit = baum_welch(sample.symbols, weather, allowed=sample.labels)
    assert_same(fit.model, fit_supervised(sample.symbols, sample.labels, weather), 1e-12)


@pytest.mark.parametrize("learn", LEARNERS)
def test_a_few_labels_decide_which_state_is_which(learn, separated):
    sample = separated(2).sample(600)
    labels = [["high", "low"][1 - s] if t % 10 == 0 else None for t, s in enumerate(sample.states)]
    model = learn(sample.symbols, ["high", "low"], allowed=labels).model
    assert model.states == ("high", "low")
    assert_allclose(model.emission, separated(2).emission[::-1], atol=0.1)


def other_kinds():
    rng = np.random.default_rng(0)

    def rows(*shape):
        return rng.dirichlet(np.ones(shape[-1]), shape[:-1])

    codes = soft_codes(rng.integers(4, size=(80, 2)), rng.random((80, 2)))
    yield Streams([rows(2, 3), rows(2, 4)]), rng.integers(3, size=(80, 2))
    yield SoftCodes(rows(2, 4)), codes
    yield Conditional(rows(2, 3, 3)), rng.integers(3, size=80)
    yield rows(2, 3), [None if t % 7 == 0 else t % 3 for t in range(80)]
    yield None, Likelihoods(rng.random((80, 2)))


@pytest.mark.parametrize(("emission", "x"), list(other_kinds()))
def test_every_learner_takes_every_kind_of_emission(emission, x):
    model = random_model(2, 1).replace(emission=emission)
    for learn in CLIMBERS:
        assert rises(learn(x, model, 8).history)
    assert rises(baum_welch(x, model, 8, restarts=3).history)
    for learn in LEARNERS:
        fit = learn(x, model)
        assert fit.log_likelihood == pytest.approx(fit.model.log_likelihood(x))
        assert fit.log_likelihood > model.log_likelihood(x) - 5


@pytest.mark.parametrize("learn", LEARNERS)
@pytest.mark.parametrize(("x", "n"), [("a", 1), ("a", 3), ("aaaa", 2), ("ab", 4), ([[], [1]], 2)])
def test_tiny_data_give_a_valid_model(learn, x, n):
    assert learn(x, n).log_likelihood > -3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": []}, "nothing to learn from"),
        ({"data": [0.5, 1.5]}, "into bins"),
        ({"initial": 0}, "number of states"),
        ({"initial": 2.0}, "number of states"),
        ({"initial": "2"}, "initial must be"),
        ({"initial": 10**6}, "past the limit"),
        ({"max_iter": -1}, "max_iter"),
        ({"tol": float("nan")}, "tol"),
        ({"restarts": 0}, "restarts"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"pseudocount": -1}, "0 or more"),
        ({"pseudocount": Prior(emission=[1, 2, 3])}, "must fit"),
        ({"frozen": Frozen(emission=True)}, "start from a model"),
        ({"frozen": "start"}, "frozen must be"),
        ({"initial": random_model(2, 2), "symbols": "ab"}, "already gives"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        baum_welch(**{"data": [0, 1, 1, 0], "initial": 2} | arguments)


def test_a_long_input_is_not_copied(separated):
    x = np.random.default_rng(0).integers(4, size=20_000_000, dtype=np.uint8)
    baum_welch(x[:300_000], separated(2), 1)
    tracemalloc.start()
    baum_welch(x, separated(2), 1, None, threads=1)  # Each thread has buffers of its own.
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(x)


@pytest.mark.parametrize(
    "learn",
    [
        lambda data, model: gibbs(data, model, 50, burn_in=0, threads=2),
        lambda data, model: baum_welch(data, model, 1000, None, restarts=2, threads=2),
    ],
)
def test_an_interrupt_ends_the_fit_and_its_threads(learn, separated, draw, request, monkeypatch):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    total, passes, caught, late = LocalData.total, itertools.count(), threading.Event(), []

    def interrupt_a_pass(*arguments):
        if (n := next(passes)) == 20:
            _thread.interrupt_main()
        if n >= 20 and threading.current_thread() is not threading.main_thread():
            late.append(n)
            assert caught.wait(60)
        return total(*arguments)

    monkeypatch.setattr(LocalData, "total", interrupt_a_pass)
    with pytest.raises(KeyboardInterrupt):
        learn(draw(separated(4), 10, 3000), separated(4))
    caught.set()
    both_free = threading.Barrier(2, timeout=60)
    assert sorted(thread_map(lambda _: both_free.wait(), [0, 1], 2)) == [0, 1]
    assert len(late) <= 1  # The other thread began no further pass.


def test_supervised_learning_counts_and_divides():
    model = fit_supervised(Sequences(["abb", "ba"]), Sequences(["xyy", "yy"]), end=True)
    assert (model.states, model.symbols) == (("x", "y"), ("a", "b"))
    assert_allclose(model.start, [0.5, 0.5])
    assert_allclose(np.c_[model.transition, model.end], [[0, 1, 0], [0, 0.5, 0.5]])
    assert_allclose(model.emission, [[1, 0], [0.25, 0.75]])


def test_supervised_learning_smooths_and_leaves_an_unseen_row_uniform():
    assert_allclose(fit_supervised("aab", "xxy").transition, [[0.5, 0.5], [0.5, 0.5]])
    model = fit_supervised("aab", "xxy", symbols="abc", pseudocount=Prior(emission=1))
    assert_allclose(model.emission, [[0.6, 0.2, 0.2], [0.25, 0.5, 0.25]])
    assert_allclose(model.start, [1, 0])


@pytest.mark.parametrize(
    ("labels", "template", "message"),
    [
        ([0, 1], None, "3 steps, but 2 states"),
        ([0, None, 1], None, "position 1 is missing"),
        ([0, 1, 0], left_to_right_model(2, 2), r"transition\[1, 0\]"),
    ],
)
def test_bad_labels_are_explained(labels, template, message):
    with pytest.raises(InputError, match=message):
        fit_supervised([0, 1, 1], labels, template)


def test_flat_labels_for_several_sequences_are_explained():
    with pytest.raises(InputError, match="grouped as the data are"):
        fit_supervised([[0, 1], [1, 0, 1]], [0, 1, 0, 1, 0])


def test_the_counts_of_parts_sum_to_those_of_the_whole():
    model, parts = random_model(2, 3), [[0, 1, 2], [2, 2], [1]]
    total = sum(expected_counts(model, part) for part in parts)
    assert_allclose(total.transition, expected_counts(model, Sequences(parts)).transition)
