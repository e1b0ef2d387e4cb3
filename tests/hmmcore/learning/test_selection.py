import math

import numpy as np
import pytest

from hmmcore import InputError, Sequences, fit_supervised, select_states
from hmmcore.plots.selection import plot_selection


@pytest.mark.parametrize(("n", "sequences"), [(2, 1), (3, 40), (5, 1)])
def test_the_true_count_is_found(n, sequences, separated, draw):
    data = draw(separated(n), sequences, 3000 // sequences, seed=n)
    selection = select_states(data, range(n - 1, n + 2))
    assert selection.n_states == selection.model.n_states == selection.best("bic").n_states == n


def test_a_large_gain_counts_though_two_pieces_have_it_all():
    rng = np.random.default_rng(0)
    x = np.concatenate((rng.integers(2, size=280), np.full(20, 2)))
    selection = select_states(x, [1, 2])
    one, two = selection.candidates
    assert 8 < two.held_out - one.held_out < 2 * one.held_out_error
    assert selection.n_states == 2


def test_one_state_scores_as_counting_does():
    x = [1, 2, 2, 3] * 25  # Symbol 0 never occurs, and is no parameter.
    selection = select_states(x, [1], criterion="bic", folds=None)
    total = 50 * math.log(0.25) + 50 * math.log(0.5)
    assert selection.table() == [
        {
            "states": 1,
            "log_likelihood": pytest.approx(total),
            "n_parameters": 2,
            "aic": pytest.approx(4 - 2 * total),
            "bic": pytest.approx(2 * math.log(100) - 2 * total),
            "held_out": None,
            "held_out_error": None,
        }
    ]


def test_a_fold_is_scored_by_a_model_that_never_saw_it():
    # Each sequence has a symbol of its own, which in the other folds has only its pseudocount.
    (row,) = select_states([[i] * 8 for i in range(4)], [1], folds=4).table()
    assert row["held_out"] == pytest.approx(32 * math.log(0.1 / 24.4))


def test_the_markov_chain_scores_as_counting_does():
    data = [list("aab"), ["a", None, "b", "b"]]
    chain = select_states(data, [1], criterion="bic", folds=None, weights=[2, 1]).chain
    # Starts: a three times, b once after the gap. From a: a twice, b twice. From b: b.
    total = 3 * math.log(0.75) + math.log(0.25) + 4 * math.log(0.5)
    assert (chain.n_parameters, chain.log_likelihood) == (3, pytest.approx(total))
    assert chain.bic == pytest.approx(3 * math.log(9) - 2 * total)


def test_the_markov_chain_is_the_hmm_whose_states_are_seen():
    data = list(np.random.default_rng(0).integers(3, size=(12, 5)))
    selection = select_states(data, [1], folds=12, end=True)
    seen = fit_supervised(data, data, end=True)
    assert selection.chain.log_likelihood == pytest.approx(
        seen.log_likelihood(Sequences(data)).sum()
    )
    assert selection.chain.held_out < selection.chain.log_likelihood
    assert str(selection).splitlines()[-1].startswith("Markov chain")


def test_noise_gets_one_state_and_a_picture():
    selection = select_states(np.random.default_rng(0).integers(3, size=600), [1, 2])
    assert "chosen" in str(selection).splitlines()[1]
    assert "1 state" in plot_selection(selection).axes[0].get_title("left")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"states": 3}, "must list"),
        ({"states": []}, "must list"),
        ({"states": [0, 1]}, "at least 1"),
        ({"criterion": "best"}, "criterion must be"),
        ({"folds": None}, "needs folds"),
        ({"folds": 1}, "folds"),
        ({"data": "abab"}, "too few for 5 folds"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        select_states(**{"data": "ab" * 50} | arguments)
