"""Training the models of one class: sort its sequences into styles, and fit an HMM to each."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Self

import numpy as np

from applications.recognition.class_symbols import histograms
from applications.recognition.held_out import N_FOLDS
from applications.recognition.kmeans import fit_kmeans
from hmmcore import (
    HMM,
    Counts,
    Frozen,
    Sequences,
    Streams,
    baum_welch,
    count_labelled,
    expected_counts,
    left_to_right_model,
    reestimate,
    sticky_model,
)
from hmmcore.support import Floats, Ints

STAY = 0.6  # A first guess at keeping a state; training soon forgets it.
MIN_STYLE_SIZE = 10  # Sequences for each style, on average; fewer would be learnt by heart.
STYLE_PARTS = 6  # Styles are distinguished by which symbols come in each sixth of a sequence.


@dataclass(frozen=True, eq=False)
class Trainer:
    """Fits models of one shape.

    Attributes:
        blank: The shape: a model whose every state emits all symbols alike.
        margin: What the first and last states emit, if they lie outside the pattern itself.
    """

    blank: HMM
    margin: tuple[Floats, ...] | None
    n_iter: int
    pseudocount: float

    def fit(self, data: Sequences, seed: int) -> HMM:
        """Guess which state emitted each step, count, and improve on that by Baum-Welch."""
        n_states, outer = self.blank.n_states, int(self.margin is not None)
        if self.blank.end is None:
            states = _by_first_symbol(data, n_states, seed)
        else:
            states = outer + _parts(data, n_states - 2 * outer)
        counts = count_labelled(self.blank, data, data.with_values(states))
        guess = reestimate(self.blank, counts, self.pseudocount, Frozen(True, True))
        if self.margin is not None:
            matrices = [matrix.copy() for matrix in guess.emission_parameters]
            for matrix, row in zip(matrices, self.margin, strict=True):
                matrix[[0, -1]] = row
            guess = guess.replace(emission=Streams(matrices))
        return baum_welch(
            data, guess, self.n_iter - 1, None, pseudocount=self.pseudocount, frozen=self._frozen
        ).model

    def count(self, model: HMM, data: Sequences) -> Counts:
        """Return the counts for the last update."""
        if data.values.shape[2] == 1:
            return expected_counts(model, data)
        # Baum-Welch gives a soft code to whichever of its symbols the state already prefers, so
        # the emissions grow ever sharper. Counting each by its weight alone generalises better.
        return count_labelled(self.blank, data, model.viterbi(data).states)

    def update(self, model: HMM, counts: Counts) -> HMM:
        """Return the model that the counts call for, at the precision in which it is saved."""
        model = reestimate(model, counts, self.pseudocount, self._frozen)
        rounded = [matrix.astype(np.float32) for matrix in model.emission_parameters]
        return model.replace(emission=Streams(rounded))

    @property
    def _frozen(self) -> Frozen:
        return Frozen(emission=[] if self.margin is None else [0, self.blank.n_states - 1])


@dataclass(frozen=True, eq=False)
class Style:
    """A model before its last update. Counts add, so any fold can be left out of that update."""

    trainer: Trainer
    owner: int
    size: int
    model: HMM
    counts: list[Counts]  # One for each fold.

    @classmethod
    def fit(
        cls, trainer: Trainer, owner: int, data: Sequences, chosen: Ints, folds: Ints, seed: int
    ) -> Self:
        """Train on the `chosen` sequences of class number `owner`; `folds` has the fold of each."""
        model = trainer.fit(data if len(chosen) == len(data) else data[chosen], seed)
        parts = (data[chosen[folds[chosen] == fold]] for fold in range(N_FOLDS))
        return cls(trainer, owner, len(chosen), model, [trainer.count(model, p) for p in parts])

    def without(self, fold: int | None) -> HMM:
        """Return the finished model, with one fold or none left out of its last update."""
        kept = (counts for each, counts in enumerate(self.counts) if each != fold)
        return self.trainer.update(self.model, reduce(add, kept))


def ergodic(n_states: int, sizes: list[int]) -> HMM:
    """Return a blank model that may start, move and stop anywhere."""
    return sticky_model(n_states, 1, stay=STAY).replace(emission=_flat(n_states, sizes))


def left_to_right(n_states: int, sizes: list[int], skip: int, margins: bool) -> HMM:
    """Return a blank model that runs from its first state to its last, between any margins."""
    chain = left_to_right_model(n_states, 1, stay=STAY, skip=skip, end=True)
    if not margins:
        return chain.replace(emission=_flat(n_states, sizes))
    start, end = np.zeros((2, n_states + 2))
    transition = np.pad(chain.transition, 1)
    start[:2] = 0.5
    transition[0, :2] = STAY, 1 - STAY
    transition[-2, -1] = end[-2] = (1 - STAY) / 2
    transition[-1, -1], end[-1] = STAY, 1 - STAY
    return HMM(start, transition, _flat(n_states + 2, sizes), end)


def margin_emission(data: Sequences, sizes: list[int], pseudocount: float) -> tuple[Floats, ...]:
    """Return the distribution of symbols at the very ends of the sequences, of any class."""
    ends = data.values[np.concatenate((data.offsets[:-1], data.offsets[1:] - 1))]
    counts = histograms(ends, np.zeros(len(ends), np.intp), 1, sizes)
    return tuple((row + pseudocount) / (row + pseudocount).sum() for (row,) in counts)


def styles(data: Sequences, sizes: list[int], n_styles: int, n_parts: int, seed: int) -> Ints:
    """Return the style of each sequence, by k-means on which symbols come in which part of it."""
    n_styles = min(n_styles, len(data) // MIN_STYLE_SIZE)
    if n_styles < 2:
        return np.zeros(len(data), np.intp)
    rows = np.repeat(np.arange(len(data)), data.lengths) * n_parts + _parts(data, n_parts)
    counts = np.hstack(histograms(data.values, rows, len(data) * n_parts, sizes))
    # Between square roots of frequencies, plain distance is a fair measure of difference.
    profiles = np.sqrt(counts.reshape(len(data), -1) / data.lengths[:, None])
    return _clusters(profiles, n_styles, seed)


def _flat(n_states: int, sizes: list[int]) -> Streams:
    return Streams([np.full((n_states, size), 1 / size) for size in sizes])


def _parts(data: Sequences, n_parts: int) -> Ints:
    """Return, for every step, in which of `n_parts` equal parts of its sequence it falls."""
    positions = np.arange(len(data.values)) - np.repeat(data.offsets[:-1], data.lengths)
    return (2 * positions + 1) * n_parts // (2 * np.repeat(data.lengths, data.lengths))


def _by_first_symbol(data: Sequences, n_states: int, seed: int) -> Ints:
    """Deal the symbols of the first stream out to the states, so that they start off different."""
    _, symbols = np.unique(data.values["code"][:, 0, 0], return_inverse=True)
    rng = np.random.default_rng(seed)
    states = rng.permutation(symbols.max() + 1)[symbols] % n_states
    astray = rng.random(len(states)) < 0.5  # Lest a state be tied to its symbols for good.
    return np.where(astray, rng.integers(n_states, size=len(states)), states)


def _clusters(points: Floats, n_clusters: int, seed: int) -> Ints:
    n_clusters = min(n_clusters, len({point.tobytes() for point in points}))
    found = fit_kmeans(points.astype(np.float32), n_clusters, random_state=seed).labels_
    return np.unique(found, return_inverse=True)[1]
