"""Training data, checked and encoded once, and then counted under one estimate after another."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.columns import declares_streams, is_soft
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.emissions.streams import Streams
from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import InputError
from hmmcore.learning.excerpts import excerpt
from hmmcore.learning.rows import Rows, split_moves
from hmmcore.model import HMM
from hmmcore.sequences import Sequences, as_sequences
from hmmcore.support.arrays import Flags, Ints
from hmmcore.support.threads import stop_if_abandoned

Result = TypeVar("Result")
Measure = Callable[[Problem, int | None], Result]  # Of a problem and threads. Its results add.

NOTHING = "there is nothing to learn from: the data are empty"


class Countable(Protocol):
    """All that an E-step asks of its data."""

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        """Return the counts, or the score, of all the data under some parameters."""


class TrainingData(Countable, Protocol):
    """What a search asks of its data, wherever they are."""

    n_steps: int  # In all the sequences.
    allowed: Flags | None  # (T, N) limits on the states.
    threads: int | None

    def on_excerpt(self, work: Callable[["TrainingData"], Result], period: int) -> Result:
        """Return what `work` makes of one window of the data in every `period`."""


class LocalData(TrainingData):
    """`TrainingData` in this process."""

    def __init__(self, problem: Problem, threads: int | None) -> None:
        self.problem, self.threads = problem, threads
        self.n_steps, self.allowed = problem.n_steps, problem.allowed

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        stop_if_abandoned()  # Every climb and every chain comes by here, once an update.
        start, moves, *emission = rows
        transition, end = split_moves(moves)
        return measure(self.problem.under(start, transition, end, emission), self.threads)

    def on_excerpt(self, work: Callable[[TrainingData], Result], period: int) -> Result:
        return work(LocalData(excerpt(self.problem, period), self.threads))


def is_bag(data: object) -> bool:
    """Return whether the data are a Dask collection, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")


def training_sequences(data: Any, symbols: object) -> Sequences:
    """Return many sequences, or one, as `Sequences` that are not empty.

    `symbols` is what the caller said of the observations, or the model that will read them.
    """
    sequences = as_sequences(data)
    if not len(sequences.values):
        raise InputError(NOTHING)
    bare_table = isinstance(data, np.ndarray) and data.ndim == 2 and not is_soft(data)
    if bare_table and not (isinstance(symbols, HMM) or declares_streams(symbols)):
        raise InputError(
            f"an array of shape {data.shape} can be read in several ways: pass list(x) if each row "
            "is a sequence, [x] if each column is a stream, or x.ravel() for one flat column"
        )
    return sequences


def training_problem(model: HMM, data: Any, allowed: Any, weights: ArrayLike | None) -> Problem:
    """Check and encode training data: many sequences, one sequence, or `Likelihoods`."""
    if not isinstance(data, Likelihoods | Sequences):
        data = as_sequences(data)
    if allowed is not None and isinstance(data, Sequences):
        allowed = per_sequence(allowed, data)
    problem = model.problem(data, allowed)
    if isinstance(problem.source, Streams):
        problem.source.require_covered(problem.data)
    if weights is None:
        return problem
    problem = problem.weighted(weights)
    if len(problem.data.values) and not problem.total(problem.data.lengths.astype(float)):
        raise InputError("there is nothing to learn from: the weights are all 0")
    return problem


def require_moves(lengths: Ints, model: HMM) -> None:
    """Refuse to learn from nothing, or to learn transitions from sequences that have none."""
    longest = lengths.max(initial=0)
    if not longest:
        raise InputError(NOTHING)
    if longest == 1 and lengths.sum() > 1 and model.n_states > 1 and model.end is None:
        raise InputError(
            f"the data have shape ({len(lengths)}, 1): sequences of one step each, with no "
            "transitions to learn from; if they are one sequence in a column, flatten it"
        )


def per_sequence(labels: Any, data: Sequences) -> Iterable[Any]:
    """Return `labels` with an entry for each sequence, though one alone may come unwrapped."""
    is_groupby = hasattr(type(labels), "get_group")
    wrapped = len(data) != 1 or isinstance(labels, Sequences) or is_groupby
    if not wrapped and isinstance(labels, list | tuple) and len(labels) == 1:
        # A list of one entry wraps a sequence's labels, unless it is the label of its only step.
        wrapped = len(data.values) > 1 or np.ndim(labels[0]) > 0
    entries: Iterable[Any] = labels if wrapped else [labels]
    return entries
