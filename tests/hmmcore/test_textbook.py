"""The textbook's recursions against every path enumerated, and the engine against the textbook."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import HMM, Sequences, baum_welch, textbook
from tests.oracles import Enumeration


def case(seed, n_states, length, ends=True):
    """Return a model, some of whose moves are forbidden, and a sequence that it can produce."""
    rng = np.random.default_rng(seed)
    has_end = ends and seed % 2
    moves = rng.random((n_states, n_states + has_end)) + 0.01
    moves[:, 1:n_states] *= rng.random((n_states, n_states - 1)) < rng.choice([0.6, 1.0])
    moves /= moves.sum(axis=1, keepdims=True)
    start, emission = rng.dirichlet(np.ones(n_states)), rng.dirichlet(np.ones(4), n_states)
    model = HMM(start, moves[:, :n_states], emission, moves[:, -1] if has_end else None)
    return model, rng.integers(4, size=length)


def arguments(model, x):
    return model.start, model.transition, textbook.likelihoods(model.emission, x), model.end


@pytest.mark.parametrize("seed", range(12))
def test_the_textbook_agrees_with_enumeration(seed):
    model, x = case(seed, n_states=2 + seed % 3, length=1 + seed % 5)
    given, truth = arguments(model, x), Enumeration.of(model, model.emission.T[x])
    assert_allclose(np.exp(textbook.log_likelihood(*given)), truth.joint.sum())
    assert_allclose(textbook.smooth(*given), truth.smoothed)
    assert_allclose(textbook.pair_posteriors(*given), truth.pairs)
    path, log_prob = textbook.viterbi(*given)
    assert_allclose([np.exp(log_prob), truth.probability(path)], truth.joint.max())


@pytest.mark.parametrize("seed", range(40))
def test_the_engine_agrees_with_the_textbook(seed):
    model, x = case(seed, [2, 3, 5, 9, 21][seed % 5], length=[1, 2, 30, 400][seed // 10])
    given = arguments(model, x)
    alpha, scales = textbook.forward(*given[:3])
    assert_allclose(model.filter(x), alpha, rtol=1e-10, atol=1e-80)
    assert_allclose(model.surprise(x), -np.log(scales), rtol=1e-10)
    assert_allclose(model.log_likelihood(x), textbook.log_likelihood(*given), rtol=1e-12)
    assert_allclose(model.smooth(x), textbook.smooth(*given), rtol=1e-10, atol=1e-80)
    assert_allclose(model.pair_posteriors(x), textbook.pair_posteriors(*given), atol=1e-12)
    path, log_prob = textbook.viterbi(*given)
    assert_allclose(model.viterbi(x).log_prob, log_prob, rtol=1e-12)
    assert_allclose(model.log_likelihood(x, allowed=path), log_prob, rtol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_baum_welch_makes_the_textbooks_updates(seed):
    model, x = case(seed, [2, 3, 5][seed % 3], length=150, ends=False)
    data = Sequences.packed(x, [60, 1, 89])
    expected = textbook.baum_welch(model.start, model.transition, model.emission, list(data), 5)
    found = baum_welch(data, model, max_iter=5, tol=None).model
    for ours, theirs in zip((found.start, found.transition, found.emission), expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-80)
