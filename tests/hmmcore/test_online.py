import gc
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hmmcore import (
    HMM,
    Conditional,
    ImpossibleSequenceError,
    Likelihoods,
    OnlineFilter,
    SoftCodes,
    Streams,
    random_model,
    soft_codes,
)

RNG = np.random.default_rng(0)
BASE = random_model(3, 2, end=True)


@pytest.mark.parametrize(
    ("emission", "x"),
    [
        (BASE.emission, [0, 1, None, 1, 0, 0]),
        (Conditional(RNG.dirichlet([1, 1], (3, 4))), [0, 1, 1, 0, 0, 1]),
        (Streams([BASE.emission] * 2), [[0, 1], [1, None], [1, 1]] * 2),
        (SoftCodes(BASE.emission), soft_codes([[0, 1]] * 6, RNG.random((6, 2)))),
    ],
)
def test_it_follows_the_batch_filter(emission, x):
    model, allowed = BASE.replace(emission=emission), [None, [0, 1], None, 2, None, None]
    online = OnlineFilter(model)
    found = [online.update(step, allowed=limit) for step, limit in zip(x, allowed, strict=True)]
    assert_allclose(found, model.filter(x, allowed=allowed))
    assert_allclose(online.log_likelihood, np.log(model.forward(x, allowed=allowed).scales).sum())
    assert_allclose(online.forecast(3).symbols, model.forecast(x, 3, allowed=allowed).symbols)


def test_own_likelihoods():
    table, online = 9 * RNG.random((4, 3)), OnlineFilter(model := random_model(3, 2))
    found = [online.update(Likelihoods([row])) for row in table]
    assert_allclose(found, model.filter(Likelihoods(table)))
    assert_allclose(online.log_likelihood, model.log_likelihood(Likelihoods(table)))


def test_a_lost_state_returns_and_memory_stays_flat():
    online = OnlineFilter(HMM([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]]))
    for _ in range(400):
        online.update(0)
    assert online.probabilities[1] == 0
    tracemalloc.start()
    for _ in range(10_000):
        online.update(1)
    gc.collect()
    grown, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert online.probabilities[1] == pytest.approx(1)
    assert grown < 200_000  # The interpreter's own caches fill up to about half of this.


def test_a_refused_observation_changes_nothing():
    online = OnlineFilter(HMM([0.5, 0.5], np.eye(2), np.eye(2)))
    online.update(0)
    with pytest.raises(ImpossibleSequenceError, match="position 1"):
        online.update(1)
    with pytest.raises(ValueError, match="7 at position 1"):
        online.update(7)
    assert list(online.update(0)) == [1, 0]
    assert (online.n_steps, online.log_likelihood) == (2, np.log(0.5))
