import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import InputError, MultinomialHMM

A, B = [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]


def test_published_values():
    hmm = MultinomialHMM(A, B, [0.6, 0.4])
    assert (hmm.N, hmm.V) == (2, 3)
    assert hmm.log_likelihood(np.array([[0, 1, 2]])) == pytest.approx(np.log(0.033612))
    assert hmm.decode(np.array([0, 1, 2])) == ([1, 0, 0], pytest.approx(0.01344))


@pytest.mark.parametrize("labels", [["H", "T"], [0, 1], [1, 2]])
def test_fit_recovers_what_generate_drew(labels):
    truth = MultinomialHMM([[0.9, 0.1], [0.2, 0.8]], [[0.9, 0.1], [0.1, 0.9]])
    rows = np.array([truth.generate(100, ["a", "b"], labels)[1] for _ in range(200)])
    assert len({tuple(row) for row in rows}) == 200
    hmm = MultinomialHMM()
    transition, emission, _ = hmm.fit(rows, ["a", "b"], labels)
    order = np.argsort(-emission[:, 0])
    assert_allclose(transition[order][:, order], truth.A, atol=0.03)
    assert_allclose(emission[order], truth.B, atol=0.03)
    assert (hmm.I, hmm.T) == (200, 100)
    assert hmm.log_likelihood(rows[0]) > 100 * np.log(0.5)


def test_fit_adds_no_counts_of_its_own():
    hmm = MultinomialHMM(np.full((2, 2), 0.5), np.eye(2))
    transition, _, start = hmm.fit([[0, 0, 0, 1, 1]], "ab", "xy")
    assert_allclose(transition, [[2 / 3, 1 / 3], [0, 1]])
    assert_allclose(start, [1, 0])


def test_it_needs_parameters():
    with pytest.raises(InputError, match="call fit"):
        MultinomialHMM().decode([0])
