"""Every form in which a sequence may come, and a clear error for everything else."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from hmmcore import (
    HMM,
    Conditional,
    ImpossibleSequenceError,
    InputError,
    Likelihoods,
    Sequences,
    SoftCodes,
    Streams,
    random_model,
    soft_codes,
)
from hmmcore.sequences import as_sequences

START, MOVES, EMITS = [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]]
PLAIN = HMM(START, MOVES, EMITS)
X, LOG_LIKELIHOOD = [0, 1, 2, 0, 2], -5.856111614495196


def read_only(values):
    array = np.array(values)
    array.setflags(write=False)
    return array


@pytest.mark.parametrize(
    "x",
    [
        X,
        tuple(X),
        read_only(X),
        np.repeat(X, 2)[::2],
        np.array(X[::-1])[::-1],
        pd.Series(X, index=[9, 8, 7, 6, 5]),
        pd.Series(X, dtype="Int64"),
        pd.Series(X, dtype="category"),
        np.ma.array(X),
        *(np.array(X, kind) for kind in ("u1", "i1", "u8", ">i4", ">i8", "f4", float, object)),
    ],
)
def test_forms_of_indices(x):
    assert PLAIN.log_likelihood(x) == pytest.approx(LOG_LIKELIHOOD, rel=1e-15)
    assert PLAIN.viterbi(x).labels == [1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("symbols", "x"),
    [
        ("abc", "abcac"),
        ("abc", list("abcac")),
        ("abc", np.array(list("abcac"))),
        ("abc", pd.Series(list("abcac"))),
        ("abc", b"abcac"),
        ("😀é\0", "😀é\0😀\0"),
        (["up", "flat", "down"], np.array(["up", "flat", "down", "up", "down"])),
        ([1, 2, 3], np.array([1, 2, 3, 1, 3])),
        ([2, 1, 0], [2, 1, 0, 2, 0]),
        ([-1, 0, 10**9], [-1, 0, 10**9, -1, 10**9]),
        ([1, 2, 3], pd.Series([1.0, 2, 3, 1, 3])),
        ([1, "1", (1, 2)], [1, "1", (1, 2), 1, (1, 2)]),
    ],
)
def test_forms_of_names(symbols, x):
    assert PLAIN.replace(symbols=symbols).log_likelihood(x) == pytest.approx(LOG_LIKELIHOOD)


@pytest.mark.parametrize(
    ("symbols", "x"),
    [
        (None, [0, None, 2]),
        (None, [0, np.nan, 2]),
        (None, [0, np.ma.masked, 2]),
        (None, np.ma.array([0, 99, 2], mask=[0, 1, 0])),
        (None, pd.Series([0, None, 2], dtype="Int64")),
        ("abc", ["a", None, "c"]),
        ("abc", ["a", np.nan, "c"]),
        ("abc", pd.Series(["a", None, "c"], dtype="string")),
        ("abc", np.ma.array(list("a?c"), mask=[0, 1, 0])),
    ],
)
@pytest.mark.filterwarnings("ignore:.*converting a masked element")
def test_a_missing_symbol_is_summed_out(symbols, x):
    summed = sum(np.exp(PLAIN.log_likelihood([0, symbol, 2])) for symbol in range(3))
    assert PLAIN.replace(symbols=symbols).log_likelihood(x) == pytest.approx(np.log(summed))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 3], "3 at position 1 is not a whole number from 0 to 2"),
        ([0, 0, -1], "-1 at position 2"),
        (np.array([0, -128], np.int8), "-128 at position 1"),
        ([0, 10**30], "at position 1"),
        ([0.5], "0.5 at position 0"),
        ([0, np.inf], "inf at position 1"),
        ([0, 1j], "position"),
        ("012", "'0' at position 0 is not an index"),
        (np.zeros((4, 1), int), r"shape \(4, 1\).*ravel"),
        ([[0, 1], [1, 0]], "Sequences"),
        ([[0, 1], [1]], "Sequences"),
        (Sequences([[0], [], [1, 7]]), "position 1 of sequence 2"),
        (3, "must be a list"),
        (np.array(1), "must be a list"),
        (None, "must be a list"),
        ({0, 1}, "must be a list"),
        (Likelihoods(np.ones((2, 3))), "for 3 states, not 2"),
    ],
)
@pytest.mark.parametrize("operation", ["log_likelihood", "smooth", "viterbi"])
def test_bad_sequences(operation, x, message):
    with pytest.raises(InputError, match=message):
        getattr(PLAIN, operation)(x)


def test_a_negative_byte_is_no_index_of_a_large_alphabet():
    with pytest.raises(InputError, match="-100 at position 0"):
        random_model(2, 300).viterbi(np.array([-100], np.int8))


def test_a_model_with_names_reads_no_indices():
    die = random_model(2, range(1, 7))
    with pytest.raises(InputError, match="unknown symbol 0 at position 1"):
        die.log_likelihood([1, 0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": [0.6, 0.5]}, "start sums to 1.1"),
        ({"start": []}, "start must be 1-dimensional and not empty"),
        ({"start": np.full(10**6, 1e-6)}, "past the limit of 5,000"),
        ({"transition": [[0.7, 0.3], [0.4, 0.5]]}, "transition row 1 sums to 0.9"),
        ({"transition": [[1.1, -0.1], [0, 1]]}, r"transition\[0, 1\] is -0.1"),
        ({"transition": np.eye(3)}, r"transition has shape \(3, 3\)"),
        ({"transition": [[1], [0, 1]]}, "transition must be numbers"),
        ({"emission": [[1, 0], [np.nan, 1]]}, r"emission\[1, 0\] is nan"),
        ({"emission": np.eye(3)}, "emission has shape"),
        ({"emission": Streams([np.eye(2), np.ones((2, 2))])}, "stream 1 row 0 sums to 2"),
        ({"end": [0.1, 0.0]}, "with its end probability, transition row 0 sums to 1.1"),
        ({"end": [0.0]}, "end has shape"),
        ({"states": "abc"}, "3 state names for 2 states"),
        ({"symbols": "aba"}, "'a' is repeated"),
        ({"symbols": ["a", None, "b"]}, "None cannot name a symbol"),
    ],
)
def test_bad_parameters(changes, message):
    with pytest.raises(InputError, match=message):
        PLAIN.replace(**changes)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: Conditional(np.ones((2, 3, 2))), "not a power of 2"),
        (lambda: Streams([]), "one matrix or more"),
        (lambda: Likelihoods([[1, 1], [1, -1]]), "row 1 of the table holds -1"),
        (lambda: Likelihoods(csr_array([[0, 0], [0, np.nan]])), "row 1 of the table holds nan"),
        (lambda: Likelihoods(np.ones((2, 2)), [0, 2]), "row 2 at position 1"),
        (lambda: Likelihoods([1, 2]), "a column for each state"),
        (lambda: soft_codes([[0, 1]], [[1, -1]]), r"weights\[0, 1\]"),
        (lambda: Sequences("abc"), r"Sequences\(\[x\]\)"),
        (lambda: Sequences([0, 1]), "sequence 0 must be a list"),
        (lambda: Sequences.packed([0, 1, 2], [1, 1]), "add up to 2"),
        (lambda: HMM(START, MOVES).smooth([0]), "only Likelihoods"),
        (lambda: HMM(START, MOVES, Streams([EMITS] * 2)).smooth([0, 1]), "2 stream"),
        (lambda: HMM(START, MOVES, Streams([EMITS] * 2)).smooth([[0, 3]]), "stream 1 symbol 3"),
        (
            lambda: HMM(START, MOVES, SoftCodes(EMITS)).smooth(soft_codes([[0], [-1]], [[1], [1]])),
            "soft codes at position 1",
        ),
        (lambda: PLAIN.smooth(X, allowed=[0]), "1 steps, but the sequence has 5"),
        (lambda: PLAIN.smooth([0], allowed=[[2]]), "state 2 at position 0 of allowed"),
        (lambda: PLAIN.smooth([0, 1], allowed=[0, 5]), "allowed: state 5 at position 1"),
        (lambda: PLAIN.smooth([0, 1], allowed=[[1, 0], [0, 1]]), "not 0 and 1"),
        (lambda: PLAIN.smooth([0, 1], allowed=[True, False]), "must be booleans"),
        (lambda: PLAIN.smooth([0], allowed=[[True]]), "must be booleans"),
        (lambda: PLAIN.replace(symbols={"a": 2, "b": 1, "c": 0}), "list of names"),
        (lambda: HMM(pd.Series(START, ["b", "a"]), MOVES, states="ab"), "another order"),
        (lambda: Likelihoods(np.ma.array([[1, 2]], mask=[[0, 1]])), "holds nan"),
        (lambda: soft_codes([[0, 1], [0]], [[1, 1], [1]]), "equal length"),
        (lambda: PLAIN.smooth([0], allowed=np.ones((1, 2))), "must be booleans"),
        (lambda: PLAIN.smooth(X, threads=0), "threads"),
        (lambda: PLAIN.best_paths(X, 0), "k must be"),
        (lambda: PLAIN.sample(-1), "length must be"),
        (lambda: PLAIN.sample(10**12), "past the limit"),
        (lambda: PLAIN.sample(1, seed=-1), "seed"),
        (lambda: PLAIN.reorder([0, 0]), "each index"),
        (lambda: random_model(10**6, 2), "past the limit"),
    ],
)
def test_other_bad_input(ask, message):
    with pytest.raises(InputError, match=message):
        ask()


@pytest.mark.parametrize("x", [[], "", np.empty(0)])
def test_an_empty_sequence_carries_no_evidence(x):
    assert PLAIN.log_likelihood(x) == 0
    assert PLAIN.filter(x).shape == PLAIN.smooth(x).shape == PLAIN.backward(x).log.shape == (0, 2)
    assert PLAIN.viterbi(x).labels == PLAIN.best_paths(x, 2)[0].labels == []
    assert PLAIN.sample_paths(x, 3).shape == (3, 0)
    assert_allclose(PLAIN.forecast(x, 1).states, [START])


def test_an_empty_batch():
    assert len(PLAIN.log_likelihood(Sequences([]))) == len(PLAIN.viterbi(Sequences([]))) == 0


def test_an_impossible_sequence_is_named():
    model = HMM([1, 0], np.eye(2), np.eye(2))
    batch = Sequences([[0], [], [0, 0, 1, 0]])
    assert list(model.log_likelihood(batch)) == [0, 0, -np.inf]
    trellises = model.forward, model.backward, model.pair_posteriors, model.viterbi_trellis
    ranked = partial(model.best_paths, k=2)
    for ask in (model.viterbi, model.filter, model.smooth, ranked, *trellises):
        with pytest.raises(ImpossibleSequenceError, match=r"sequence 2 .* position 2"):
            ask(batch)


def test_forms_of_allowed(weather):
    x, mask = ["walk", "shop", "walk"], np.array([[1, 0], [1, 1], [0, 1]], bool)
    expected = weather.smooth(x, allowed=mask)
    assert_allclose(expected[[0, 2]], np.eye(2))
    for allowed in (
        mask.tolist(),
        ["rainy", None, "sunny"],
        [{"rainy"}, ["rainy", "sunny"], ("sunny",)],
        pd.Series(["rainy", None, "sunny"]),
    ):
        assert_allclose(weather.smooth(x, allowed=allowed), expected)
        both = weather.smooth(Sequences([x, x]), allowed=[None, allowed])
        assert_allclose(both[0], weather.smooth(x))
        assert_allclose(both[1], expected)


def test_forms_of_streams_and_of_missing_likelihoods():
    model = HMM(START, MOVES, Streams([EMITS] * 2))
    expected = model.smooth(np.array([[0, 1], [np.nan, np.nan], [2, 0]]))
    masked = np.ma.masked_equal([[0, 1], [9, 9], [2, 0]], 9)
    for x in ([(0, 1), None, (2, 0)], [[0, 1], [None, None], [2, 0]], masked, list(masked)):
        assert_allclose(model.smooth(x), expected)
    own = Likelihoods(np.ma.masked_equal([[0.1, 0.7], [9, 9]], 9))
    assert_allclose(PLAIN.smooth(own), PLAIN.smooth([0, None]))


def test_an_array_that_changes_after_it_was_checked():
    x = np.array(X)
    own, blocks = Likelihoods(np.transpose(EMITS), x), PLAIN.smooth_blocks(x)
    x[1] = 10**12
    assert_allclose(PLAIN.smooth(own), PLAIN.smooth(X))
    assert_allclose(next(blocks)[1], PLAIN.smooth(X))


def test_a_groupby_gives_a_sequence_for_each_group():
    frame = pd.DataFrame({"day": [1, 1, 2], "light": [0, 1, 1], "door": [5, 6, 7]})
    assert [x.tolist() for x in Sequences(frame.groupby("day").light)] == [[0, 1], [1]]
    both = Sequences(frame.groupby("day")[["light", "door"]])
    assert (both.columns, both[1].tolist()) == (("light", "door"), [[1, 7]])
    with pytest.raises(InputError, match="wrap many sequences"):
        HMM([1], [[1]], [[0.5, 0.5]]).smooth(frame.groupby("day").light)


def test_frames_are_joined_by_the_names_of_their_columns():
    frame = pd.DataFrame({"a": [0], "b": [1]})
    assert Sequences([frame, frame[["b", "a"]]]).values.tolist() == [[0, 1], [0, 1]]
    with pytest.raises(InputError, match="sequence 1 has the columns"):
        Sequences([frame, frame.rename(columns={"b": "c"})])


def test_a_ragged_array_of_objects_is_many_sequences():
    ragged = np.array([np.array([0, 1, 1]), [1, 0]], dtype=object)
    assert as_sequences(ragged).lengths.tolist() == Sequences(ragged).lengths.tolist() == [3, 2]


def test_listed_likelihoods_are_the_table_that_they_list():
    model, rows = HMM([0.2, 0.3, 0.5], np.full((3, 3), 1 / 3)), [1, None, 0]
    listed = Likelihoods.listed([2.0, 0.5, 3.0], [0, 2, 1], [0, 2, 3], 3, rows)
    assert model.log_likelihood(listed) == pytest.approx(np.log(0.3 * 3 * 2.5 / 3))
    assert np.allclose(model.smooth(listed), [[0, 1, 0], [1 / 3] * 3, [0.8, 0, 0.2]])
    logs = Likelihoods.listed(np.log([2.0, 0.5, 3.0]), [0, 2, 1], [0, 2, 3], 3, rows, log=True)
    assert model.log_likelihood(logs) == pytest.approx(np.log(0.3 * 3 * 2.5 / 3))


@pytest.mark.parametrize(
    ("states", "bounds"),
    [([0, 3], [0, 2]), ([1, 1], [0, 2]), ([0, 1], [0, 3, 2]), ([0, 1], []), ([0.0, 1.0], [0, 2])],
)
def test_listed_likelihoods_are_checked(states, bounds):
    with pytest.raises(InputError, match="bounds must cut"):
        Likelihoods.listed([1.0, 1.0], states, bounds, 3)
