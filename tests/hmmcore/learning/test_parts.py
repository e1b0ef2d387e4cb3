"""Tied parameters, against an enumeration of every cut into parts and every path within them."""

import math
from itertools import combinations, pairwise, product

import dask.bag
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hmmcore import (
    ImpossibleSequenceError,
    InputError,
    Prior,
    Streams,
    baum_welch,
    fit_parts,
    join,
    left_to_right_model,
    one_of,
    optional,
    random_model,
    repeated,
    series,
    variational_bayes,
)
from tests.oracles import Enumeration

PARTS = {"a": random_model(2, 3, 1, end=True), "b": left_to_right_model(2, 3, 2, end=True)}
# A sequence, its pattern, the probability that this gives to a string of parts, and its weight.
CASES = [
    ([0, 2, 1, 1, 0], series("a", "b", "a"), lambda names: names == "aba", 1.0),
    ([1, 0, 2], series(optional("a", 0.3), "b"), lambda n: {"ab": 0.3, "b": 0.7}.get(n, 0), 2.5),
    ([2, 2, 0, 1], repeated(one_of("a", "b"), 0.4), lambda n: 0.2 ** (len(n) - 1) * 0.3, 0.5),
    ([1, 1, 0, 2], series("a", "b", "a"), lambda names: names == "aba", 3.0),
]
DATA, PATTERNS, _, WEIGHTS = map(list, zip(*CASES, strict=True))


def explanations(x, prior):
    """Yield the probability of every explanation of x, and its (part, symbols, path) pieces."""
    for n in range(len(x)):
        for cuts, names in product(combinations(range(1, len(x)), n), product("ab", repeat=n + 1)):
            options = []
            for name, (start, stop) in zip(names, pairwise([0, *cuts, len(x)]), strict=True):
                paths = Enumeration.of(PARTS[name], PARTS[name].emission.T[x[start:stop]])
                pairs = zip(paths.joint, paths.paths, strict=True)
                options.append([(p, (name, x[start:stop], path)) for p, path in pairs])
            for choice in product(*options):
                chances, pieces = zip(*choice, strict=True)
                yield prior("".join(names)) * math.prod(chances), pieces


@pytest.mark.parametrize("best_path", [False, True])
def test_an_update_pools_the_counts_of_every_use(best_path):
    counts = {n: [np.full(2, 0.1), np.full((2, 3), 0.2), np.full((2, 3), 0.3)] for n in PARTS}
    for x, _, prior, weight in CASES:
        found = list(explanations(x, prior))
        found = [max(found, key=lambda each: each[0])] if best_path else found
        total = sum(chance for chance, _ in found)
        for chance, pieces in found:
            for name, symbols, path in pieces:
                places = path[0], (path, [*path[1:], 2]), (path, symbols)
                for array, place in zip(counts[name], places, strict=True):
                    np.add.at(array, place, weight * chance / total)

    options = {"pseudocount": Prior(0.1, 0.2, 0.3), "weights": WEIGHTS, "best_path": best_path}
    fit = fit_parts(DATA, PATTERNS, PARTS, 1, None, **options)
    for name, part in fit.parts.items():
        before = PARTS[name]
        rows = [[m.start, np.c_[m.transition, m.end], m.emission] for m in (before, part)]
        for seen, old, new in zip(counts[name], *rows, strict=True):
            seen = seen * (old > 0)
            assert_allclose(new, seen / seen.sum(axis=-1, keepdims=True))
    scores = [join(p, fit.parts).log_likelihood(x) for x, p in zip(DATA, PATTERNS, strict=True)]
    assert fit.log_likelihood == pytest.approx(np.dot(scores, WEIGHTS))


def test_words_are_learned_from_transcripts_with_no_boundaries():
    rng = np.random.default_rng(0)
    flat = left_to_right_model(2, 6, end=True).replace(emission=Streams([np.full((2, 6), 1 / 6)]))
    rows = (0.88 * np.eye(6) + 0.02).reshape(3, 2, 6)
    truth = {w: flat.replace(emission=Streams([rows[w]])) for w in range(3)}
    patterns = [series(*rng.integers(3, size=3)) for _ in range(150)]
    data = [join(pattern, truth).sample(500, rng).symbols for pattern in patterns]
    fit = fit_parts(data, patterns, dict.fromkeys(truth, flat), 15, threads=2)
    assert np.diff(fit.history).min() > -1e-9
    assert_allclose([part.emission.matrices[0] for part in fit.parts.values()], rows, atol=0.06)


def test_frozen_and_unused_parts_stay_as_they_were():
    parts = PARTS | {"unused": random_model(3, 3, end=True)}
    fitted = fit_parts(DATA, PATTERNS, parts, 3, frozen=["a"]).parts
    for name, attribute in product(["a", "unused"], ["start", "transition", "end", "emission"]):
        assert_array_equal(getattr(fitted[name], attribute), getattr(parts[name], attribute))
    assert abs(fitted["b"].emission - PARTS["b"].emission).max() > 0.01


def test_what_cannot_be_tied_is_explained():
    with pytest.raises(ImpossibleSequenceError, match="sequence 1 is too short"):
        fit_parts([[0, 1], [0]], ["a", "b"], PARTS)
    with pytest.raises(InputError, match="1 patterns for 4 sequences"):
        fit_parts(DATA, ["a"], PARTS)
    with pytest.raises(InputError, match="in memory"):
        fit_parts(dask.bag.from_sequence(DATA), "a", PARTS)
    for learn in (baum_welch, variational_bayes):
        with pytest.raises(InputError, match="fit_parts"):
            learn(DATA, PARTS)
