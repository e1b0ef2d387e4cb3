"""Synthetic workloads for the core: random models, and data sampled from them."""

from dataclasses import dataclass

import numpy as np

from hmmcore import Sequences, baum_welch, random_model


@dataclass(frozen=True)
class Workload:
    name: str
    n_states: int
    n_symbols: int
    n_sequences: int
    lengths: tuple[int, int]
    band: tuple[int, int] | None = None  # The diagonals on which transitions are allowed.
    overfitted: bool = False
    scattered: int = 0  # The number of moves out of each state, to states drawn at random.

    @property
    def dense(self):
        return not (self.band or self.scattered)

    def model(self):
        model = random_model(self.n_states, self.n_symbols, seed=1)
        if self.band:
            moves = np.triu(np.tril(model.transition, self.band[1]), self.band[0])
            start = model.start if self.band[0] else np.eye(self.n_states)[0]
            model = model.replace(start=start, transition=moves / moves.sum(axis=1, keepdims=True))
        if self.scattered:
            order = np.random.default_rng(2).random(model.transition.shape).argsort(axis=1)
            moves = model.transition * (order < self.scattered)
            model = model.replace(transition=moves / moves.sum(axis=1, keepdims=True))
        if self.overfitted:
            few = model.sample(12 * self.n_states, seed=2).symbols
            few[: self.n_symbols] = np.arange(self.n_symbols)
            model = baum_welch(few, model, max_iter=1000, tol=None).model
        return model

    def data(self, model, equal_lengths=False):
        rng = np.random.default_rng(3)
        lengths = rng.integers(*self.lengths, endpoint=True, size=self.n_sequences)
        if equal_lengths:
            lengths[:] = lengths.mean()
        return Sequences([model.sample(length, rng).symbols for length in lengths])

    def __str__(self):
        low, high = self.lengths
        data = f"{self.n_sequences:,} of {low}-{high}" if low < high else f"one of {low:,}"
        return f"{self.name}: {self.n_states} states, {self.n_symbols:,} symbols, {data}"


def _one(name, n_states, n_symbols, length, **shape):
    return Workload(name, n_states, n_symbols, 1, (length, length), **shape)


MAIN = [
    _one("regimes", 2, 4, 10_000_000),
    _one("genome", 8, 4, 5_000_000),
    Workload("sentences", 45, 12_000, 20_000, (5, 45)),
    Workload("words", 8, 256, 3_000, (30, 60), band=(0, 1)),
    _one("medium", 64, 256, 200_000),
    _one("dense", 256, 64, 4_000),
    _one("banded", 512, 64, 2_000, band=(-2, 2)),
]


def _random(n_states, length=None):
    return _one("random", n_states, 16, length or min(1_000_000, 100_000_000 // n_states**2))


OTHERS = [
    *map(_random, (2, 3, 5, 9, 12, 17, 33, 100, 200)),
    *(_one("overfitted", n, 8, 500_000, overfitted=True) for n in (3, 6, 12)),
    _one("scattered", 300, 16, 5_000, scattered=4),
]


def few_states(length=None):
    """Return random dense models of 2 to 64 states, each with one sequence: by default, long."""
    return [_random(n, length) for n in (2, 5, 9, 12, 17, 33, 64)]
