"""One or several HMMs for each class: a sequence belongs to the class that explains it best.

This is what an `HMMClassifier` learns. It stands apart so that using one does not import
scikit-learn.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from applications.recognition.answer import Ranking
from applications.recognition.background import Background
from applications.recognition.class_symbols import Symbols, observations
from hmmcore import HMM, InputError, Sequences, Streams
from hmmcore.support import Array, Floats, Ints, checks, thread_map

_BATCH = 1 << 13  # Steps that every model scores in turn, while they are in the cache.


@dataclass(frozen=True, eq=False)
class Alignment:
    """The best path of a sequence through the models of one class.

    Attributes:
        style: Which of the class's models it takes.
        states: The state at each step.
    """

    style: int
    states: Ints


@dataclass(frozen=True, eq=False)
class ClassModels:
    """The fitted models of all classes.

    Attributes:
        labels: (C,) The classes, sorted.
        symbols: What the models' emission columns stand for.
        models: M HMMs, those of one class together.
        owners: (M,) The index of each model's class.
        shares: (M,) The share of its class's training sequences that each model stands for.
        priors: (C,) The probability of each class before any evidence.
        min_length: The fewest steps in which a path can cross a model.
        sharpness: What log-likelihoods are multiplied by to give honest probabilities.
        background: The model of "none of these". Without one, every sequence is of some class.
    """

    labels: Array
    symbols: Symbols
    models: tuple[HMM, ...]
    owners: Ints
    shares: Floats
    priors: Floats
    min_length: int
    sharpness: float
    background: Background | None = None

    def log_likelihoods(self, data: Sequences, threads: int | None = None) -> Floats:
        """Return log P(sequence | class), with a row for each sequence that `encode` returned."""
        return self.by_class(score_all(self.models, data, threads))

    def by_class(self, scores: Floats) -> Floats:
        """Turn log-likelihoods with a column for each model into those of each class."""
        best = np.maximum.reduceat(scores, self.firsts, axis=1)
        relative = self.shares * np.exp(scores - best[:, self.owners])
        return np.asarray(best + np.log(np.add.reduceat(relative, self.firsts, axis=1)))

    @property
    def firsts(self) -> Ints:
        """The index of each class's first model."""
        return self.owners.searchsorted(np.arange(len(self.labels)))

    def log_odds_known(self, data: Sequences, log_likelihoods: Floats) -> Floats:
        """Return the log odds that each encoded sequence is of some class, rather than of none."""
        if self.background is None:
            return np.full(len(data), np.inf)
        return self.background.log_odds_known(data, log_likelihoods.max(axis=1))

    def of(self, label: Any) -> tuple[HMM, ...]:
        """Return the models of one class."""
        return tuple(self.models[m] for m in self._indices(label))

    def align(self, sequence: Any, label: Any) -> Alignment:
        """Return the most probable model and path of one sequence, given its class."""
        encoded, indices = self.encode([sequence])[0], self._indices(label)
        paths = [self.models[m].viterbi(encoded) for m in indices]
        style = int(np.argmax([path.log_prob for path in paths] + np.log(self.shares[indices])))
        return Alignment(style, paths[style].states[_evenly(len(encoded), len(sequence))])

    def _indices(self, label: Any) -> Ints:
        if label not in (labels := self.labels.tolist()):
            raise InputError(f"{label!r} is not one of the classes, {labels}")
        return np.flatnonzero(self.owners == labels.index(label))

    def encode(self, sequences: Any) -> Sequences:
        """Return soft codes that are long enough to cross the models."""
        return stretched(self.symbols.encode(observations(sequences)), self.min_length)

    def to_dict(self) -> dict[str, Any]:
        """Return a tree that `hmmcore.storage` can save. The models' arrays are stacked."""
        emissions = zip(*(model.emission_parameters for model in self.models), strict=True)
        return {
            "labels": self.labels.tolist(),
            "symbols": [symbols.tolist() for symbols in self.symbols.streams],
            "start": np.array([model.start for model in self.models]),
            "transition": np.array([model.transition for model in self.models]),
            "end": None if self.models[0].end is None else np.array([m.end for m in self.models]),
            "emission": [np.array(stream, np.float32) for stream in emissions],
            "owners": self.owners.tolist(),
            "shares": self.shares,
            "priors": self.priors,
            "min_length": self.min_length,
            "sharpness": self.sharpness,
            "background": self.background and asdict(self.background),
        }

    @classmethod
    def from_dict(cls, tree: dict[str, Any]) -> Self:
        """Rebuild from `to_dict`, and check that the parts fit together."""
        labels, owners = np.array(tree["labels"]), np.array(tree["owners"], np.intp)
        symbols = Symbols(tuple(map(np.array, tree["symbols"])))
        ends = [None] * len(owners) if tree["end"] is None else tree["end"]
        parts = zip(tree["start"], tree["transition"], ends, *tree["emission"], strict=True)
        models = tuple(HMM(start, moves, Streams(rest), end) for start, moves, end, *rest in parts)
        shares, priors = (checks.weights(key, tree[key], 1) for key in ("shares", "priors"))
        min_length = checks.whole("min_length", tree["min_length"], 1, models[0].n_states)
        sound = (
            labels.shape == priors.shape == np.unique(labels).shape
            and owners.shape == shares.shape == (len(models),)
            and np.array_equal(np.unique(owners), np.arange(len(labels)))
            and (np.diff(owners) >= 0).all()
            and all(np.array_equal(stream, np.unique(stream)) for stream in symbols.streams)
            and symbols.sizes == [stream.shape[2] for stream in tree["emission"]]
            and all(array.min() > 0 for array in (shares, priors, *tree["emission"]))
            and 0 < tree["sharpness"] <= 1
        )
        if not sound:
            raise InputError("its class models are damaged")
        saved = tree.get("background")  # Format 1 has none.
        background = Background.from_dict(saved, symbols.sizes) if saved else None
        sharpness = tree["sharpness"]
        return cls(
            labels, symbols, models, owners, shares, priors, min_length, sharpness, background
        )


def score_all(models: Sequence[HMM], sequences: Iterable[Array], threads: int | None) -> Floats:
    """Return log P(sequence | model), with a row for each sequence and a column for each model."""

    def score(batch: Sequences) -> Floats:
        return np.column_stack([model.log_likelihood(batch, threads=1) for model in models])

    return np.vstack([np.empty((0, len(models))), *thread_map(score, _batches(sequences), threads)])


def log_posteriors(log_likelihoods: Floats, priors: Floats, sharpness: float) -> Floats:
    """Apply Bayes' rule to each row, with the evidence weakened by `sharpness`."""
    joint = sharpness * log_likelihoods + np.log(priors)
    return joint - log_sum(joint, 1)[:, None]


def log_sum(logs: Floats, axis: int | tuple[int, ...]) -> Floats:
    """Add numbers that are given as logarithms, several times faster than `np.logaddexp`."""
    best = logs.max(axis, keepdims=True)
    return np.asarray(best.squeeze(axis) + np.log(np.exp(logs - best).sum(axis)))


def log_sigmoid(log_odds: Floats) -> Floats:
    """Return the log probability that goes with log odds."""
    return np.asarray(-np.logaddexp(0, -log_odds))


def rankings(labels: Sequence[str], log_probabilities: Floats) -> list[Ranking]:
    """Return the labels in order of probability, for each row."""
    order = np.argsort(-log_probabilities, axis=1, kind="stable")
    names = np.array(labels, object)[order].tolist()
    probabilities = np.exp(np.take_along_axis(log_probabilities, order, axis=1)).tolist()
    return [tuple(zip(*row, strict=True)) for row in zip(names, probabilities, strict=True)]


def stretched(data: Sequences, min_length: int) -> Sequences:
    """Repeat the steps of any sequence that is too short to cross a left-to-right model."""
    if data.lengths.min() >= min_length:
        return data
    return Sequences(x if len(x) >= min_length else x[_evenly(len(x), min_length)] for x in data)


def _evenly(length: int, count: int) -> Ints:
    """Return `count` indices spread evenly over `length`."""
    return (2 * np.arange(count) + 1) * length // (2 * count)


def _batches(sequences: Iterable[Array]) -> Iterator[Sequences]:
    batch, size = [], 0
    for sequence in sequences:
        batch.append(sequence)
        if (size := size + len(sequence)) >= _BATCH:
            yield Sequences(batch)
            batch, size = [], 0
    if batch:
        yield Sequences(batch)
