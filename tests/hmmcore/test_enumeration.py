"""Every operation, with every kind of emission, against the enumeration of all paths."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from hmmcore import (
    HMM,
    Conditional,
    ImpossibleSequenceError,
    Likelihoods,
    Sequences,
    SoftCodes,
    Streams,
    count_labelled,
    expected_counts,
    soft_codes,
)
from hmmcore.engine.inference import chunks
from tests.oracles import Enumeration

KINDS = ["plain", "conditional", "streams", "soft", "soft streams", "own", "own logs", "own sparse"]
N_SYMBOLS = 3


def rows(rng, *shape, zeros=0.2):
    weights = rng.random(shape) * (rng.random(shape) > zeros)
    weights[..., 0] += weights.sum(axis=-1) == 0
    return weights / weights.sum(axis=-1, keepdims=True)


@dataclass(eq=False)
class Case:
    model: HMM
    x: Any
    likelihoods: np.ndarray
    allowed: Any
    uses: list  # For each step: (parameter array, index after the state, weight).

    @cache  # noqa: B019 (the cases are kept too)
    def truth(self, steps=None, ends=True):
        return Enumeration.of(self.model, self.likelihoods[:steps], ends)


def observe(kind, rng, n_states, length):
    """Return an emission, a sequence, and the parameters that each step's streams mix."""
    n_streams, n_codes = 1 + ("streams" in kind), 1 + ("soft" in kind)
    shape = (length, n_streams, n_codes)
    codes, weights = rng.integers(N_SYMBOLS, size=shape), rows(rng, *shape, zeros=0)
    missing = rng.random(shape[:2]) < 0.15
    weights[missing] = 0
    symbols = np.where(missing, np.nan, codes[..., 0])
    if kind == "conditional":
        x = symbols[:, 0]
        uses = [
            [[(0, (int(x[t - 2] * N_SYMBOLS + x[t - 1]), int(x[t])), 1.0)]]
            if t >= 2 and not missing[t - 2 : t + 1].any()
            else []
            for t in range(length)
        ]
        return Conditional(rows(rng, n_states, N_SYMBOLS**2, N_SYMBOLS)), x, uses

    matrices = rows(rng, n_streams, n_states, N_SYMBOLS)
    uses = [
        [
            [(s, (code,), weight) for code, weight in zip(codes[t, s], weights[t, s], strict=True)]
            for s in np.flatnonzero(~missing[t])
        ]
        for t in range(length)
    ]
    emission, x = {
        "streams": (Streams(matrices), symbols),
        "soft": (SoftCodes(matrices[0]), soft_codes(codes[:, 0], weights[:, 0])),
        "soft streams": (Streams(matrices), soft_codes(codes, weights)),
    }.get(kind, (matrices[0], symbols[:, 0]))
    return emission, x, uses


def parts(model, stream):
    return [weight * model.emission_parameters[s][:, *index] for s, index, weight in stream]


@cache
def make_case(kind, seed):
    rng = np.random.default_rng([KINDS.index(kind), seed])
    n_states, length = [(1, 4), (2, 7), (3, 5), (4, 1), (5, 4), (9, 3), (17, 3), (33, 2)][seed % 8]
    has_end = rng.random() < 0.4
    moves = rows(rng, n_states, n_states + has_end)
    emission, x, uses = observe(kind, rng, n_states, length)
    end = moves[:, -1] if has_end else None
    model = HMM(rows(rng, n_states), moves[:, :n_states], emission, end)

    likelihoods = np.ones((length, n_states))
    for t, streams in enumerate(uses):
        for stream in streams:
            likelihoods[t] *= sum(parts(model, stream))
    if kind.startswith("own"):
        likelihoods, uses = 7 * likelihoods, []
        with np.errstate(divide="ignore"):
            x = {
                "own": Likelihoods(likelihoods),
                "own logs": Likelihoods(np.log(likelihoods), log=True),
                "own sparse": Likelihoods(csr_array(likelihoods[::-1]), np.arange(length)[::-1]),
            }[kind]

    allowed = None
    if seed % 3 == 0:
        allowed = rng.random(likelihoods.shape) < (0.8 if n_states < 17 else 0.03)
        allowed[np.arange(length), likelihoods.argmax(axis=1)] = True
        likelihoods = likelihoods * allowed
    return Case(model, x, likelihoods, allowed, uses)


def possible_cases(kind):
    cases = [make_case(kind, seed) for seed in range(32)]
    possible = [case for case in cases if case.truth().joint.sum() > 0]
    assert len(possible) > 15
    return possible


@pytest.fixture(params=[None, 1, 2], ids=["whole", "pieces of 1", "pieces of 2"], autouse=True)
def pieces(request, chunk_length):
    chunk_length(request.param)


@pytest.mark.parametrize("kind", KINDS)
def test_likelihood_and_posteriors(kind):
    for case in possible_cases(kind):
        model, x, limit, truth = case.model, case.x, {"allowed": case.allowed}, case.truth()
        assert_allclose(np.exp(model.log_likelihood(x, **limit)), truth.joint.sum(), rtol=1e-12)
        assert_allclose(model.smooth(x, **limit), truth.smoothed, rtol=1e-11)
        blocks = list(model.smooth_blocks(x, **limit))
        assert_allclose(np.concatenate([block for _, block in blocks]), truth.smoothed, rtol=1e-11)
        assert [first for first, _ in blocks[1:]] == [first + len(b) for first, b in blocks[:-1]]
        assert_allclose(model.pair_posteriors(x, **limit), truth.pairs, rtol=1e-11)

        prefixes = [case.truth(t + 1, ends=False) for t in range(len(case.likelihoods))]
        filtered = np.array([prefix.smoothed[-1] for prefix in prefixes])
        totals = np.array([prefix.joint.sum() for prefix in prefixes])
        assert_allclose(model.filter(x, **limit), filtered, rtol=1e-11)
        if (ahead := filtered[-1] @ model.transition).any():
            assert_allclose(model.forecast(x, 1, **limit).states[0], ahead / ahead.sum())
        alpha, beta = model.forward(x, **limit), model.backward(x, **limit)
        assert_allclose(alpha.scaled, filtered, rtol=1e-11)
        assert_allclose(np.exp(-model.surprise(x, **limit).cumsum()), totals, rtol=1e-11)
        assert_allclose(np.cumprod(alpha.scales), totals, rtol=1e-11)
        assert_allclose(np.exp(alpha.log), filtered * totals[:, None], rtol=1e-11)
        assert_allclose(alpha.scaled * beta.scaled, truth.smoothed, rtol=1e-11)
        assert_allclose(
            np.exp(alpha.log + beta.log) / truth.joint.sum(), truth.smoothed, rtol=1e-11
        )


@pytest.mark.parametrize("kind", KINDS)
def test_paths(kind):
    for case in possible_cases(kind):
        model, x, limit, truth = case.model, case.x, {"allowed": case.allowed}, case.truth()
        ranked = np.sort(truth.joint[truth.joint > 0])[::-1]
        paths = model.best_paths(x, 12, **limit)
        assert_allclose(np.exp([path.log_prob for path in paths]), ranked[:12], rtol=1e-11)
        assert len({tuple(path.states) for path in paths}) == len(paths)
        best, likeliest = model.viterbi(x, **limit), model.posterior_decode(x, **limit)
        assert list(best.states) == list(paths[0].states)
        for path in (best, likeliest, *paths):
            assert_allclose(np.exp(path.log_prob), truth.probability(path.states), rtol=1e-11)
        table = model.viterbi_trellis(x, **limit)
        unending = case.truth(ends=False)
        for state, log_prob in enumerate(table.log[-1]):
            best_there = unending.joint[unending.paths[:, -1] == state].max()
            assert_allclose(np.exp(log_prob), best_there, rtol=1e-11)
        steps = np.arange(len(best.states))
        assert list(table.previous[steps, best.states]) == [-1, *best.states[:-1]]
        chosen = truth.smoothed[np.arange(len(likeliest.states)), likeliest.states]
        assert_allclose(chosen, truth.smoothed.max(axis=1))


@pytest.mark.parametrize("kind", KINDS)
def test_sampled_paths_follow_the_posterior(kind):
    for case in possible_cases(kind):
        truth, n = case.truth(), 4000
        draws = case.model.sample_paths(case.x, n, allowed=case.allowed)
        numbers = np.ravel_multi_index(draws.T, (case.model.n_states,) * draws.shape[1])
        seen, expected = np.bincount(numbers, minlength=len(truth.paths)), n * truth.posterior
        assert not seen[expected == 0].any()
        assert (abs(seen - expected) < 5 * np.sqrt(expected) + 4).all()


@pytest.mark.parametrize("kind", KINDS)
def test_expected_counts(kind):
    for case in possible_cases(kind):
        model, truth = case.model, case.truth()
        counts = expected_counts(model, case.x, allowed=case.allowed)
        assert_allclose(np.exp(counts.log_likelihood), truth.joint.sum(), rtol=1e-11)
        assert_allclose(counts.start, truth.smoothed[0], rtol=1e-11)
        assert_allclose(counts.end, truth.smoothed[-1], rtol=1e-11)
        assert_allclose(counts.transition, truth.pairs.sum(axis=0), rtol=1e-11)
        emission = [np.zeros(array.shape) for array in counts.emission]
        for posterior, streams in zip(truth.smoothed, case.uses, strict=False):
            for stream in streams:
                shares = parts(model, stream)
                for (s, index, _), share in zip(stream, shares, strict=True):
                    emission[s][:, *index] += posterior * share / np.maximum(sum(shares), 1e-300)
        assert_allclose(counts.emission, emission, rtol=1e-11)


@pytest.mark.parametrize("kind", KINDS[:5])
def test_emission_counts_along_a_known_path(kind):
    for case in possible_cases(kind):
        model, states = case.model, case.model.viterbi(case.x).states
        emission = [np.zeros_like(array) for array in model.emission_parameters]
        for state, streams in zip(states, case.uses, strict=True):
            for stream in streams:
                shares = [part[state] for part in parts(model, stream)]
                for (s, index, _), share in zip(stream, shares, strict=True):
                    emission[s][state, *index] += share / sum(shares)
        counts = count_labelled(model, Sequences([case.x]), Sequences([states]))
        assert_allclose(counts.emission, emission, rtol=1e-11)


@pytest.mark.parametrize("kind", KINDS)
def test_impossible_sequences_are_refused_at_the_first_step_that_fails(kind):
    cases = [make_case(kind, seed) for seed in range(96) if seed % 8 < 4]
    impossible = [case for case in cases if case.truth().joint.sum() == 0]
    assert impossible
    for case in impossible:
        model, length = case.model, len(case.likelihoods)
        position = sum(case.truth(t + 1, ends=False).joint.sum() > 0 for t in range(length))
        assert model.log_likelihood(case.x, allowed=case.allowed) == -np.inf
        for ask in (model.viterbi, model.smooth, model.backward, model.smooth_blocks):
            with pytest.raises(ImpossibleSequenceError) as caught:
                list(ask(case.x, allowed=case.allowed))
            assert caught.value.position == position


@pytest.mark.parametrize("kind", KINDS[:5])
def test_a_batch_answers_as_its_sequences_do_alone(kind, monkeypatch):
    monkeypatch.setattr(chunks, "LEAST_IN_STEP", 20)
    rng = np.random.default_rng(5)
    emission, x, _ = observe(kind, rng, 3, 30)
    model = HMM(rows(rng, 3, zeros=0), rows(rng, 3, 3, zeros=0), emission)
    flat = [(array + 0.1) / 1.3 for array in model.emission_parameters]
    model = model.replace(emission=model.with_emission_parameters(flat))
    batch = Sequences.packed(x, [0, 1, 7, 0, 2, 1, 1, 12, 6, 0])

    scores = [model.log_likelihood(x) for x in batch]
    assert_allclose(model.log_likelihood(batch), scores, atol=1e-14)
    for ask in (model.filter, model.smooth, model.pair_posteriors):
        for together, x in zip(ask(batch), batch, strict=True):
            assert_allclose(together, ask(x))
    for ask in (model.forward, model.backward):
        for together, x in zip(ask(batch), batch, strict=True):
            for field in ("scaled", "scales", "log"):
                assert_allclose(getattr(together, field), getattr(ask(x), field), atol=1e-14)
    for ask in (model.viterbi, model.posterior_decode):
        for together, x in zip(ask(batch), batch, strict=True):
            assert list(together.states) == list(ask(x).states)
            assert_allclose(together.log_prob, ask(x).log_prob)
    blocks = np.concatenate([block for _, block in model.smooth_blocks(batch)])
    assert_allclose(blocks, model.smooth(batch).values)
    assert [draws.shape for draws in model.sample_paths(batch, 2)] == [(2, len(x)) for x in batch]
    alone = [expected_counts(model, Sequences([x])) for x in batch]
    total, together = sum(alone[1:], alone[0]), expected_counts(model, batch)
    for field in ("start", "transition", "end", "emission", "log_likelihood"):
        assert_allclose(getattr(together, field), getattr(total, field))
