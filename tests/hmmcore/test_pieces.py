"""Long sequences in checked pieces, and batches in step, against plain log-space recursions."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import HMM, ImpossibleSequenceError, Sequences, expected_counts, random_model
from hmmcore.engine.inference import counting, relay
from hmmcore.engine.kernels import steps
from tests.oracles import LogSpace, log


def scattered(n_states):
    """Return a model in which each state has four moves, and some symbols rule a state out."""
    rng, model = np.random.default_rng(1), random_model(n_states, 6)
    moves = np.roll(np.eye(n_states), 1, axis=1)
    moves[np.arange(n_states).repeat(3), rng.integers(n_states, size=3 * n_states)] = 1
    emission = model.emission**4 * (np.arange(n_states)[:, None] % 7 != np.arange(6))
    rows = (table / table.sum(axis=1, keepdims=True) for table in (moves, emission))
    return HMM(model.start, *rows)


def with_end(model):
    end = np.linspace(0.001, 0.002, model.n_states)
    return model.replace(transition=model.transition * (1 - end[:, None]), end=end)


SLOW = np.full((3, 3), 1e-6) + np.eye(3) * (1 - 3e-6)
MODELS = {
    "dense": random_model(3, 4),
    "ending": with_end(random_model(3, 4)),
    "large": random_model(19, 4),
    "scattered": scattered(40),
    "slow": HMM([0.2, 0.3, 0.5], SLOW, [[0.5, 0.5], [0.51, 0.49], [0.48, 0.52]]),
    # With no padding it is smoothed in place, which a wrong guess must not spoil.
    "unpadded": HMM([0.4, 0.6], np.eye(2) * (1 - 2e-6) + 1e-6, [[0.5, 0.5], [0.51, 0.49]]),
    "patchy": HMM([0.2, 0.3, 0.5], SLOW, np.eye(3) * 0.97 + 0.01),
}


def observe(name, length, seed=0):
    x = np.random.default_rng(seed).integers(MODELS[name].n_symbols, size=length).astype(float)
    if name == "patchy":  # Across a long gap, nothing is forgotten.
        x[length // 2 : length // 2 + 300] = np.nan
    return x


def truth_of(model, x):
    table = np.vstack((model.emission.T, np.ones(model.n_states)))
    return LogSpace(model, log(table)[np.nan_to_num(x, nan=-1).astype(int)])


@pytest.fixture
def verdicts(monkeypatch, chunk_length):
    """Cut into chunks of 1,000 steps, and record whether each chunk's guesses were right."""
    chunk_length(1000, in_step=True)
    found, agree = [], relay.agree
    monkeypatch.setattr(relay, "agree", lambda *a: found.append(agree(*a)) or found[-1])
    return found


@pytest.mark.parametrize("length", [900, 3001])
@pytest.mark.parametrize("name", MODELS)
def test_pieces_change_no_answer(name, length, verdicts):
    model, x = MODELS[name], observe(name, length)
    truth = truth_of(model, x)
    assert model.log_likelihood(x) == pytest.approx(truth.log_likelihood, rel=1e-13)
    assert_allclose(model.filter(x), truth.filtered, rtol=1e-10, atol=1e-80)
    assert_allclose(model.smooth(x), truth.smoothed, rtol=1e-10, atol=1e-80)
    blocks = [block for _, block in model.smooth_blocks(x, 700)]
    assert_allclose(np.concatenate(blocks), truth.smoothed, rtol=1e-10, atol=1e-80)
    assert_allclose(expected_counts(model, x).transition, truth.transitions, rtol=1e-10)
    ahead = truth.filtered[-1] @ model.transition
    assert_allclose(model.forecast(x).states[0], ahead / ahead.sum(), rtol=1e-10)
    path = model.viterbi(x)
    assert path.log_prob == pytest.approx(truth.best, rel=1e-13)
    assert model.log_likelihood(x, allowed=path.states) == pytest.approx(truth.best, rel=1e-13)


@pytest.mark.parametrize(
    ("name", "expected"), [("dense", {True}), ("slow", {False}), ("patchy", {True, False})]
)
def test_guesses_are_used_where_the_chain_forgets_and_only_there(name, expected, verdicts):
    MODELS[name].smooth(observe(name, 6000))
    assert set(verdicts) == expected


@pytest.mark.parametrize("length", [40, 400, 3001])
def test_a_search_of_delta_breaks_ties_as_pointers_do(length, chunk_length):
    """A large dense model keeps no pointers, except for the trellis that it shows."""
    chunk_length(1000)
    rng, n_states = np.random.default_rng(0), 33
    moves = np.array([rng.permutation(np.arange(n_states) % 3) for _ in range(n_states)])
    emission = np.eye(2)[np.arange(n_states) % 2] / 2 + 0.25
    model = HMM(np.full(n_states, 1 / n_states), moves / moves.sum(axis=1)[:, None], emission)
    x = rng.integers(2, size=length)
    states, previous = model.viterbi(x).states, model.viterbi_trellis(x).previous
    assert_array_equal(states[:-1], previous[np.arange(1, length), states[1:]])


def test_a_late_step_can_turn_the_whole_path(verdicts):
    model = HMM([0.5, 0.5], np.eye(2), [[0.6, 0.4, 0], [0.4, 0.5, 0.1]])
    assert set(model.viterbi([0] * 3000 + [2]).states) == {1}


def test_viterbi_keeps_no_trellis_of_a_long_sequence(chunk_length):
    chunk_length(256)
    model, x = random_model(64, 4), np.arange(100_000) % 4
    model.viterbi(x[:1000])
    tracemalloc.start()
    path = model.viterbi(x, threads=1).states
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.nbytes + 12 * len(x)  # One step of the trellis has 512 bytes.


def test_an_impossible_step_is_found_in_any_piece(verdicts):
    model = MODELS["dense"].replace(emission=[[0.2, 0.8, 0], [0.5, 0.5, 0], [0.9, 0.1, 0]])
    for position in (0, 249, 250, 1000, 2999):
        x = np.arange(3000) % 2
        x[position] = 2
        assert model.log_likelihood(x) == -np.inf
        trellises = model.forward, model.backward, model.viterbi_trellis
        for ask in (model.viterbi, model.smooth, model.filter, *trellises):
            with pytest.raises(ImpossibleSequenceError) as caught:
                ask(x)
            assert caught.value.position == position


@pytest.mark.parametrize("name", ["dense", "slow", "patchy"])
def test_threads_change_no_bit(name, verdicts):
    model, x = MODELS[name], observe(name, 9000)

    def answers(threads):
        counts = expected_counts(model, x, threads=threads)
        yield from (counts.transition, *counts.emission, counts.log_likelihood)
        yield from (model.smooth(x, threads=threads), model.viterbi(x, threads=threads).states)
        yield model.sample_paths(x, 2, threads=threads)

    for one, three in zip(answers(1), answers(3), strict=True):
        assert_array_equal(one, three)


@pytest.mark.parametrize("name", ["ending", "scattered"])
def test_sequences_of_any_lengths_run_in_step(name, verdicts):
    model, lengths = MODELS[name], [40, 1, 0, 200, 7, 199, 2, 120, 1500, 33, 90, 60]
    batch = Sequences([observe(name, length, seed) for seed, length in enumerate(lengths)])
    assert any(group.chunks[0].in_step for group in model.problem(batch).groups())
    truths = [truth_of(model, x) for x in batch if len(x)]
    filled = batch.lengths > 0
    assert_allclose(model.log_likelihood(batch)[filled], [t.log_likelihood for t in truths])
    assert_allclose(model.viterbi(batch).log_prob[filled], [t.best for t in truths])
    paths = model.viterbi(batch).states
    assert_allclose(model.log_likelihood(batch, allowed=paths)[filled], [t.best for t in truths])
    expected = np.concatenate([t.smoothed for t in truths])
    assert_allclose(model.smooth(batch).values, expected, atol=1e-12)
    assert_allclose(expected_counts(model, batch).transition, sum(t.transitions for t in truths))


@pytest.mark.parametrize("count", [counting.expect, counting.count_best_paths])
def test_a_weight_counts_a_sequence_that_many_times(count, verdicts):
    model = HMM([0.5, 0.3, 0.2], np.eye(3), [[0.9, 0.1], [0.1, 0.9], [0.3, 0.7]])
    underflowing = [0] * 400 + [1] * 500
    parts, weights = [[0, 1, 1], [1] * 2500, [0] * 9, underflowing, [1, 0]], [2, 3, 0, 2, 1]
    weighted = count(model.problem(Sequences(parts)).weighted(weights), 1)
    copies = [x for x, weight in zip(parts, weights, strict=True) for _ in range(weight)]
    repeated = count(model.problem(Sequences(copies)), 1)
    for field in ("start", "transition", "end", "emission", "log_likelihood"):
        assert_allclose(getattr(weighted, field), getattr(repeated, field), atol=1e-9)


def test_a_layout_settles_the_types_of_all_a_kernels_arguments(verdicts, monkeypatch):
    """The kernels are called with no look at their other arguments, so those must never vary."""

    class Checking(dict):
        def get(self, key):
            return None

        def __setitem__(self, key, value):
            assert self.setdefault(key, value)[0] is value[0]

    monkeypatch.setattr(steps, "MACHINE_CODE", seen := Checking())
    model, x = MODELS["dense"], np.arange(2400) % 4
    frozen = x.copy()
    frozen.setflags(write=False)
    inputs = x[:9], x[::2], frozen, x.astype(np.uint8), Sequences.packed(x[:90], [30] * 3)
    for data in inputs:
        for ask in (model.smooth, model.filter, model.surprise, model.viterbi, model.backward):
            ask(data)
        model.best_paths(data, 2)
        model.forecast(data)
        expected_counts(model, data)
    assert len(seen) >= 6
