import numpy as np
import pytest

from hmmcore import HMM, Sequences


@pytest.fixture
def separated():
    """Return a maker of sticky models in which each state has two symbols of its own."""

    def model(n):
        emission = np.kron(np.eye(n), [0.45, 0.45]) + 0.05 / n
        return HMM(np.full(n, 1 / n), 0.85 * np.eye(n) + 0.15 / n, emission)

    return model


@pytest.fixture
def draw():
    def sequences(model, count, length, seed=0):
        rng = np.random.default_rng(seed)
        return Sequences([model.sample(length, rng).symbols for _ in range(count)])

    return sequences


@pytest.fixture
def assert_same():
    def check(a, b, atol=0.0):
        for x, y in zip(
            (a.start, a.transition, *a.emission_parameters),
            (b.start, b.transition, *b.emission_parameters),
            strict=True,
        ):
            np.testing.assert_allclose(x, y, rtol=0, atol=atol)

    return check
