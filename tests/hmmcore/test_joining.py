"""Joined models against an enumeration of every way to cut a sequence into parts."""

import math
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import (
    HMM,
    InputError,
    Likelihoods,
    Segment,
    join,
    left_to_right_model,
    one_of,
    optional,
    random_model,
    repeated,
    segments,
    series,
)
from tests.oracles import Enumeration

PARTS = {
    "a": random_model(2, 3, 1, end=True),
    "b": left_to_right_model(2, 3, 2, end=True),
    "c": random_model(1, 3, 3, end=True),
}


def loop_with_gaps(names):
    """Rounds that are empty with probability 0.4, summed one by one, given that one is not."""
    n = len(names)
    rounds = (0.3 ** (k - 1) * 0.7 * math.comb(k, n) * 0.4 ** (k - n) for k in range(n, 60))
    empty = sum(0.3 ** (k - 1) * 0.7 * 0.4**k for k in range(1, 60))
    return (set(names) == {"c"}) * 0.6**n * sum(rounds) / (1 - empty)


# Each pattern, with the probability that it gives to a string of parts.
PATTERNS = [
    (series("a", "b", "a"), lambda names: names == "aba"),
    (one_of("a", series("c", "b"), weights=[1, 3]), lambda n: {"a": 0.25, "cb": 0.75}.get(n, 0)),
    (
        series(optional("c", 0.2), "b", optional("c")),
        lambda names: {"b": 0.4, "cb": 0.1, "bc": 0.4, "cbc": 0.1}.get(names, 0),
    ),
    (repeated(one_of("a", "b", "c"), 0.3), lambda names: 0.1 ** (len(names) - 1) * 0.7 / 3),
    (repeated(optional("c", 0.6), 0.3), loop_with_gaps),
]


def cuttings(x, prior):
    """Yield every list of segments of x with its prior, and the paths within each segment."""
    for n_cuts in range(len(x)):
        for cuts, names in product(
            combinations(range(1, len(x)), n_cuts), product("abc", repeat=n_cuts + 1)
        ):
            if chance := prior("".join(names)):
                spans = pairwise([0, *cuts, len(x)])
                found = [Segment(name, *span) for name, span in zip(names, spans, strict=True)]
                paths = [
                    Enumeration.of(PARTS[s.part], PARTS[s.part].emission.T[x[s.start : s.stop]])
                    for s in found
                ]
                yield found, chance, paths


@pytest.mark.parametrize(("pattern", "prior"), PATTERNS)
def test_every_segmentation_has_its_exact_probability(pattern, prior):
    x, model = [0, 2, 1, 1], join(pattern, PARTS)
    expected = {
        tuple(found): chance * math.prod(each.joint.sum() for each in paths)
        for found, chance, paths in cuttings(x, prior)
    }
    assert model.log_likelihood(x) == pytest.approx(math.log(sum(expected.values())))
    summed = dict.fromkeys(expected, 0.0)
    for path in model.best_paths(x, 5000):
        summed[tuple(segments(path, PARTS))] += math.exp(path.log_prob)
    assert_allclose(list(summed.values()), list(expected.values()))


def test_a_left_to_right_word_is_told_from_its_repeat_with_no_more_states():
    parts = {"b": PARTS["b"].replace(emission=np.eye(2, 3))}
    model = join(repeated("b"), parts)
    assert model.states == (("b", 0, 0), ("b", 0, 1))
    assert segments(model.viterbi([0, 1, 1, 0, 1]), parts) == [
        Segment("b", 0, 3),
        Segment("b", 3, 5),
    ]
    assert segments(model.viterbi([]), parts) == []


def test_a_joined_model_is_plain_and_keeps_its_names(tmp_path):
    parts = {name: part.replace(symbols="xyz") for name, part in PARTS.items()}
    join(series("c", "b", "c"), parts).save(tmp_path / "model")
    model = HMM.load(tmp_path / "model")
    assert model.states == (("c", 0, 0), ("b", 0, 0), ("b", 0, 1), ("c", 1, 0))
    assert [each.part for each in segments(model.viterbi("xyzx"), parts)] == ["c", "b", "c"]


def test_parts_may_have_no_emission_and_alternatives_need_no_end():
    parts = {name: random_model(2, 1, i).replace(emission=None) for i, name in enumerate("ab")}
    x = Likelihoods(np.random.default_rng(0).random((6, 2)))
    both = Likelihoods(np.tile(np.random.default_rng(0).random((6, 2)), 2))
    mean = np.mean([math.exp(part.log_likelihood(x)) for part in parts.values()])
    assert join(one_of("a", "b"), parts).log_likelihood(both) == pytest.approx(math.log(mean))


def test_equal_patterns_are_equal():
    assert len({series("a", optional("b")), series("a", optional("b")), series("a", "b")}) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: join(series("a", "z"), PARTS), "'z' names no model"),
        (lambda: join(series("a", "a"), {"a": random_model(2, 2)}), "end=True"),
        (lambda: join(series("a", "z"), PARTS | {"z": random_model(2, 4, end=True)}), "different"),
        (lambda: join(optional("a", 0), PARTS), "no part"),
        (lambda: series(["a", "b"]), r"series\(\*names\)"),
        (lambda: series(PARTS["a"]), "names of parts"),
        (lambda: one_of("a", "b", weights=[1]), "2 weights"),
        (lambda: repeated("a", 1), "never end"),
        (lambda: segments(PARTS["a"].viterbi([0]), PARTS), "`join` made"),
    ],
)
def test_bad_patterns_and_parts_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
