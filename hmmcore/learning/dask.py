"""Training data in a Dask bag. The sequences stay on the workers; weights and counts travel."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any

import dask
import numpy as np

from hmmcore.builders import Labels
from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import InputError
from hmmcore.learning.counts import training_problem
from hmmcore.learning.templates import declared_alphabet, require_steps, uniform_model
from hmmcore.learning.training import LocalData, Measure, Result, Training, excerpt, reweighted
from hmmcore.learning.update import Rows
from hmmcore.model import HMM
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences

FAN_IN = 8  # Counts are added this many at a time, so that no worker holds all of them.


@dataclass(frozen=True)
class ClusterData:
    """`Training` data as one encoded `Problem` for each partition, kept in the workers' memory.

    Dask remembers how each was made, and makes it again elsewhere if its worker dies.
    """

    parts: list[Any]
    sizes: list[int]
    allowed = None
    threads = None

    @property
    def n_steps(self) -> int:
        return sum(self.sizes)

    def total(self, measure: Measure[Result], weights: Rows) -> Result:
        shared = dask.delayed(weights, traverse=False)  # One copy for a worker, not one for a task.
        sums = [
            dask.delayed(_in_partition)(i, _measure, part, measure, shared)
            for i, part in enumerate(self.parts)
        ]
        while len(sums) > 1:
            groups = (sums[i : i + FAN_IN] for i in range(0, len(sums), FAN_IN))
            sums = [dask.delayed(reduce)(add, group) for group in groups]
        result: Result = sums[0].compute()
        return result

    def on_excerpt(self, work: Callable[[Training], Result], period: int) -> Result:
        firsts = accumulate(self.sizes, initial=0)
        pieces = [dask.delayed(excerpt)(p, period, next(firsts)) for p in self.parts]
        result: Result = dask.delayed(_on_joined)(work, pieces).compute()
        return result


def prepare_bag(
    bag: Any, initial: HMM | Labels, symbols: Labels | None, allowed: Any
) -> tuple[HMM, ClusterData]:
    """Return the model to fill in, and the sequences of a bag encoded where they are."""
    if hasattr(bag, "shape"):
        raise InputError("Dask data must be a bag of sequences, not an array or a data frame")
    if allowed is not None:
        raise InputError("allowed cannot be used with a Dask bag")

    def each(function: Callable[..., Any], parts: Iterable[Any], *arguments: Any) -> list[Any]:
        task = dask.delayed(_in_partition)
        return [task(i, function, part, *arguments) for i, part in enumerate(parts)]

    packed = dask.persist(*each(Sequences, bag.to_delayed()))
    sizes = list(dask.compute(*each(_n_steps, packed)))
    require_steps(sum(sizes))
    if not isinstance(initial, HMM):
        if symbols is None:
            seen = dask.compute(*each(_distinct, packed))
            found = Alphabet.found_in("symbol", Sequences(seen))
        else:
            found = declared_alphabet("symbol", symbols)
        initial = uniform_model(declared_alphabet("state", initial), found)
    parts = dask.persist(*each(_encoded, packed, dask.delayed(initial, traverse=False)))
    return initial, ClusterData(list(parts), sizes)


def _in_partition(index: int, function: Callable[..., Result], *arguments: Any) -> Result:
    try:
        return function(*arguments)
    except InputError as error:  # It counts sequences from the start of the partition.
        error.args = (f"partition {index} of the bag: {error}",)
        raise


def _n_steps(data: Sequences) -> int:
    return len(data.values)


def _distinct(data: Sequences) -> list[Any]:
    values = data.values
    return list(set(values.tolist() if values.dtype == object else np.unique(values).tolist()))


def _encoded(data: Sequences, model: HMM) -> Problem:
    return training_problem(model, data)


def _measure(problem: Problem, measure: Measure[Result], weights: Rows) -> Result:
    return measure(reweighted(problem, weights), 1)  # Dask already runs a task on every core.


def _on_joined(work: Callable[[Training], Result], pieces: list[Problem]) -> Result:
    filled = [piece.data for piece in pieces if piece.n_steps]
    values = np.concatenate([data.values for data in filled])
    lengths = np.concatenate([data.lengths for data in filled])
    return work(LocalData(replace(pieces[0], data=Sequences.packed(values, lengths)), None))
