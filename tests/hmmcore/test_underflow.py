"""Cases in which textbook scaling is silently wrong, against exact and log-space arithmetic."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from hmmcore import (
    HMM,
    Likelihoods,
    Sequences,
    Streams,
    baum_welch,
    expected_counts,
    left_to_right_model,
)
from hmmcore.engine.inference.passes import BACKWARD, exact_passes
from hmmcore.engine.kernels.operands import Layout
from tests.oracles import LogSpace, log, log_sum

NOISY = [[0.9, 0.1], [0.1, 0.9]]
STAY = np.eye(2)


@pytest.mark.parametrize(
    ("model", "x", "log_likelihood", "first_posterior"),
    [
        (HMM([0.5, 0.5], STAY, NOISY), [0] * 400 + [1] * 1200 + [0] * 400, -1969.193840365188, 1),
        (HMM([1, 0], [[0.5, 0.5], [0, 1]], NOISY), [1] * 400 + [0] * 2000, -2794.481623283955, 0),
        (
            HMM([0.5, 0.5], STAY, [[0.9, 0.1, 0], [0.1, 0.8, 0.1]]),
            [0] * 400 + [2],
            -924.029769471172,
            1,
        ),
        (HMM([1, 0], STAY, NOISY), [1] * 400, -921.034037197618, 0),
    ],
)
def test_known_failures_of_scaling(model, x, log_likelihood, first_posterior):
    assert model.log_likelihood(x) == pytest.approx(log_likelihood, rel=1e-13)
    assert_allclose(model.smooth(x)[:300], [STAY[first_posterior]] * 300, atol=1e-12)
    assert (model.sample_paths(x, 5)[:, :300] == first_posterior).all()


def test_against_rational_arithmetic():
    model = HMM([0.5, 0.5], [[0.75, 0.25], [0, 1]], [[0.875, 0.125], [2**-20, 1 - 2**-20]])
    x = [1] * 500 + [0] * 100
    fractions = np.vectorize(Fraction, otypes=[object])
    transition, emission = fractions(model.transition), fractions(model.emission)
    alpha = fractions(model.start) * emission[:, x[0]]
    for symbol in x[1:]:
        alpha = alpha @ transition * emission[:, symbol]
    exact = float((Decimal(alpha.sum().numerator) / alpha.sum().denominator).ln())
    assert model.log_likelihood(x) == pytest.approx(exact, rel=1e-13)


def hard_rows(rng, allowed, tiny):
    weights = rng.random(allowed.shape) * allowed
    if tiny:
        small = rng.random(allowed.shape) < 0.4
        weights = weights * np.where(small, 10.0 ** -rng.uniform(0, 300, allowed.shape), 1)
    return weights / weights.sum(axis=-1, keepdims=True)


def hard_case(seed):
    rng = np.random.default_rng(seed)
    n = [2, 3, 4, 5, 9, 33][seed % 6]
    block = np.arange(n) // 2
    shape = [
        np.ones((n, n), bool),
        rng.random((n, n)) < 0.3,
        np.triu(np.ones((n, n), bool)),
        block[:, None] == block,
        np.eye(n, k=1, dtype=bool),
    ][seed % 5] | np.eye(n, dtype=bool)
    has_end = rng.random() < 0.3
    if has_end:
        shape = np.column_stack((shape, (rng.random(n) < 0.3) | (np.arange(n) == n - 1)))
    moves = hard_rows(rng, shape, tiny=rng.random() < 0.5)
    emits = (rng.random((n, 3)) < 0.85) | (np.arange(n)[:, None] % 3 == np.arange(3))
    emission = hard_rows(rng, emits, tiny=rng.random() < 0.5) ** rng.choice([1, 1, 4])
    emission /= emission.sum(axis=1, keepdims=True)
    start = hard_rows(rng, (rng.random(n) < 0.7) | (np.arange(n) == 0), tiny=rng.random() < 0.3)
    model = HMM(start, moves[:, :n], emission, moves[:, -1] if has_end else None)
    runs = rng.choice([1, 3, 40, 300 if n < 10 else 60], size=6)
    return model, np.repeat(rng.integers(3, size=6), runs)


@pytest.mark.parametrize("seed", range(120))
def test_hard_models(seed, chunk_length):
    if seed // 6 % 2:
        chunk_length(97, in_step=seed % 6 in (1, 5))
    model, symbols = hard_case(seed)
    truth = LogSpace(model, log(model.emission.T)[symbols])
    x = Likelihoods(csr_array(model.emission.T), symbols) if seed % 7 == 0 else symbols
    assert model.log_likelihood(x) == pytest.approx(truth.log_likelihood, rel=1e-12, abs=1e-11)
    if truth.log_likelihood == -np.inf:
        return
    assert model.viterbi(x).log_prob == pytest.approx(truth.best, rel=1e-12, abs=1e-11)
    assert_allclose(model.filter(x), truth.filtered, atol=1e-9)
    assert_allclose(model.smooth(x), truth.smoothed, atol=1e-9)
    blocks = [block for _, block in model.smooth_blocks(x)]
    assert_allclose(np.concatenate(blocks), truth.smoothed, atol=1e-9)
    assert_allclose(model.forward(x).log, truth.alpha, rtol=1e-11, atol=1e-9)
    assert_allclose(model.backward(x).log, truth.beta, rtol=1e-11, atol=1e-9)
    assert_allclose(model.pair_posteriors(x).sum(axis=0), truth.transitions, atol=1e-8)
    counts = expected_counts(model, x)
    assert_allclose(counts.transition, truth.transitions, atol=1e-8)
    for found in counts.emission:
        assert_allclose(found, truth.smoothed.T @ np.eye(3)[symbols], atol=1e-8)
    visits = np.eye(model.n_states)[model.sample_paths(x, 200)].mean(axis=0)
    assert_allclose(visits, truth.smoothed, atol=0.2)
    assert not visits[truth.smoothed < 1e-12].any()


@pytest.mark.parametrize("length", [None, 97])
def test_trellises_of_a_batch_keep_entries_that_scaling_loses(length, chunk_length):
    chunk_length(length)
    model = HMM([0.5, 0.5], 0.9 * STAY, NOISY, end=[0.1, 0.1])
    batch = Sequences([[0, 1] * 40, [0] * 400, [1], [0, 1] * 100 + [1] * 400, [1, 0] * 100])
    for x, alpha, beta in zip(batch, model.forward(batch), model.backward(batch), strict=True):
        truth = LogSpace(model, log(model.emission.T)[x])
        assert_allclose(alpha.log, truth.alpha, rtol=1e-12)
        assert_allclose(beta.log, truth.beta, rtol=1e-12)


def test_the_hard_models_do_defeat_textbook_scaling():
    def textbook(model, x):
        alpha, total = model.start, 0.0
        for t, symbol in enumerate(x):
            alpha = (alpha @ model.transition if t else alpha) * model.emission[:, symbol]
            total, alpha = total + np.log(alpha.sum()), alpha / alpha.sum()
        return total

    cases = [case for case in map(hard_case, range(120)) if case[0].end is None]
    with np.errstate(all="ignore"):
        wrong = [not np.isclose(textbook(m, x), m.log_likelihood(x)) for m, x in cases]
    assert sum(wrong) >= 5


def test_easy_and_hard_sequences_share_a_batch():
    model = HMM([0.5, 0.5], STAY, NOISY)
    hard = [0] * 400 + [1] * 1200
    batch = Sequences([[0, 1, 1], hard, [], [1], hard[::-1], [0, 0]])
    truths = [LogSpace(model, log(model.emission.T)[x]) for x in batch if len(x)]
    for field, found in (("filtered", model.filter(batch)), ("smoothed", model.smooth(batch))):
        expected = np.concatenate([getattr(truth, field) for truth in truths])
        assert_allclose(found.values, expected, atol=1e-10)
    counts = expected_counts(model, batch)
    assert_allclose(counts.transition, sum(truth.transitions for truth in truths), atol=1e-8)
    assert_allclose(counts.log_likelihood, sum(truth.log_likelihood for truth in truths))


def test_wide_mantissas_stay_in_range_while_the_total_hardly_falls():
    """Each move is 1.6 / 8, so that five equal terms multiply a mantissa by 8 at every step."""
    transition = np.zeros((9, 9))
    transition[:4, :4], transition[4:, 4:] = 0.25, 0.2
    model = HMM(np.full(9, 1 / 9), transition, [NOISY[0]] * 4 + [NOISY[1]] * 5)
    x = [0] * 400 + [np.nan] * 1000 + [1] * 401
    assert_allclose(model.smooth(x)[:, 4:].sum(axis=1), 45 / 49)
    assert expected_counts(model, x).transition[4:].sum() == pytest.approx(1800 * 45 / 49)


def test_a_product_of_streams_that_underflows():
    rare = [[1 - 1e-200, 1e-200], [1 - 1e-190, 1e-190]]
    model = HMM([0.5, 0.5], np.full((2, 2), 0.5), Streams([rare] * 3))
    x = np.ones((2, 3), int)
    assert model.log_likelihood(x) == pytest.approx(2 * (np.log(0.5) + 3 * np.log(1e-190)))
    assert list(model.viterbi(x).states) == [1, 1]
    assert_allclose(model.smooth(x)[:, 0], 1e-30)


def test_log_likelihoods_far_beyond_the_range_of_a_float():
    model = HMM([0.5, 0.5], STAY)
    table = np.array([[5000.0, 0.0], [-9000.0, -3999.0]])
    x, totals = Likelihoods(table, log=True), table.sum(axis=0)
    assert model.log_likelihood(x) == pytest.approx(np.log(0.5) + log_sum(totals))
    assert_allclose(model.smooth(x)[0], np.exp(totals - log_sum(totals)))


def test_harmless_underflow_stays_on_the_scaled_route(monkeypatch):
    model = left_to_right_model(5, 6, stay=0.9)
    x = model.sample(20_000).symbols
    assert model.forward(x).log[-1, 0] - model.log_likelihood(x) < np.log(1e-323)
    problem = model.problem(x)
    (only,) = exact_passes(problem, problem.groups()[0], BACKWARD, 1)
    assert only.form is Layout


def test_a_state_with_vanishing_counts_is_still_learned():
    model = HMM([0.5, 0.5], STAY, [[0.09, 0.01, 0.9], [0.01, 0.09, 0.9]])
    x = [0] * 280 + [1] * 239
    assert model.smooth(x)[-1, 1] == pytest.approx(9.0**-41, rel=1e-9, abs=0)
    learned = baum_welch(x, model, max_iter=1).model
    assert_allclose(learned.emission[1], [280 / 519, 239 / 519, 0])


def test_huge_logarithms_still_give_distributions():
    model, x = HMM([0.5, 0.5], STAY), Likelihoods([[0, -1e30], [-1e30, 0]], log=True)
    assert_allclose(model.smooth(x), 0.5)
    assert_allclose(model.filter(x)[1], 0.5)


def test_the_kernels_leave_subnormal_arithmetic_as_they_found_it():
    HMM([0.5, 0.5], STAY, NOISY).smooth([0, 1])
    assert (np.array([1e-300]) * 1e-15).item() > 0
