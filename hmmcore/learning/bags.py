"""Training data in a Dask bag. The sequences stay on the workers; parameters and counts travel."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate, repeat
from operator import add
from typing import Any

import dask
import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.columns import is_soft
from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import InputError
from hmmcore.learning.data import (
    NOTHING,
    LocalData,
    Measure,
    Result,
    TrainingData,
    require_moves,
    training_problem,
)
from hmmcore.learning.excerpts import concatenated, excerpt
from hmmcore.learning.rows import Rows
from hmmcore.learning.templates import Outline
from hmmcore.model import HMM
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Array, Floats, Ints

FAN_IN = 8  # Counts are added this many at a time, so that no worker holds all of them.
MOST_EXAMPLES = 20_000  # Of a partition's measurements, enough to place their bins.


class BagData(TrainingData):
    """`TrainingData` as one encoded `Problem` for each partition, kept in the workers' memory.

    Dask remembers how each was made, and makes it again elsewhere if its worker dies.
    """

    def __init__(self, parts: Sequence[Any], sizes: Sequence[int]) -> None:
        self.parts, self.sizes = parts, sizes
        self.n_steps, self.allowed, self.threads = sum(sizes), None, None

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        shared = dask.delayed(rows, traverse=False)  # One copy for a worker, not one for a task.
        sums = _each(_measure, self.parts, repeat(measure), repeat(shared))
        while len(sums) > 1:
            groups = (sums[i : i + FAN_IN] for i in range(0, len(sums), FAN_IN))
            sums = [dask.delayed(reduce)(add, group) for group in groups]
        result: Result = sums[0].compute()
        return result

    def on_excerpt(self, work: Callable[[TrainingData], Result], period: int) -> Result:
        excerpts = _each(excerpt, self.parts, repeat(period), accumulate(self.sizes, initial=0))
        result: Result = dask.delayed(_on_all)(work, excerpts).compute()
        return result


def prepare_bag(
    bag: Any, plan: HMM | Outline, allowed: object, weights: ArrayLike | None
) -> tuple[HMM, BagData]:
    """Return the model to fill in, and the sequences of a bag encoded where they are."""
    if hasattr(bag, "shape"):
        raise InputError("Dask data must be a bag of sequences, not an array or a data frame")
    if allowed is not None:
        raise InputError("allowed cannot be used with a Dask bag")
    packed = dask.persist(*_each(Sequences, bag.to_delayed()))
    n_sequences, n_steps, longest = zip(*dask.compute(*_each(_extent, packed)), strict=True)
    if not sum(n_steps):
        raise InputError(NOTHING)
    template = plan if isinstance(plan, HMM) else plan.template(_gather_examples(packed))
    if max(longest) == 1:
        require_moves(np.ones(sum(n_steps), int), template)

    shares: Iterable[Floats | None] = repeat(None)
    if weights is not None:
        weights = checks.weights("weights", weights, ndim=1)
        if len(weights) != sum(n_sequences) or not weights.any():
            raise InputError(f"the bag needs {sum(n_sequences)} weights, not all 0")
        shares = np.split(weights, np.cumsum(n_sequences)[:-1])
    shared = dask.delayed(template, traverse=False)
    parts = dask.persist(*_each(_encoded, packed, shares, repeat(shared)))
    return template, BagData(parts, n_steps)


def _each(function: Callable[..., object], *arguments: Iterable[Any]) -> list[Any]:
    """Return `map(function, *arguments)` as a Dask task for each partition."""
    task = dask.delayed(_in_partition)
    return [task(i, function, *own) for i, own in enumerate(zip(*arguments, strict=False))]


def _in_partition(index: int, function: Callable[..., Result], *arguments: object) -> Result:
    try:
        return function(*arguments)
    except InputError as error:  # It counts sequences from the start of the partition.
        error.args = (f"partition {index} of the bag: {error}",)
        raise


def _extent(data: Sequences) -> tuple[int, int, int]:
    return len(data), len(data.values), int(data.lengths.max(initial=0))


def _gather_examples(partitions: Iterable[Any]) -> Sequences:
    """Return the `_examples` of all the partitions, from which to find the symbols and the bins."""
    examples = [each for each in dask.compute(*_each(_examples, partitions)) if len(each)]
    gathered = Sequences([each.values for each in examples])
    gathered.columns = examples[0].columns
    if any(each.columns != gathered.columns for each in examples):
        raise InputError("the bag's DataFrames must have the same columns, in the same order")
    return gathered


def _examples(data: Sequences) -> Sequences:
    """Return a few steps that show what each column holds, as sequences of one step."""
    if not (n_steps := len(data.values)):
        return Sequences([])
    table = data.values["code"] if is_soft(data.values) else data.values
    steps = np.unique(np.concatenate([*map(_telling_steps, table.reshape(n_steps, -1).T)]))
    examples = Sequences.packed(data.values[steps], np.ones_like(steps))
    examples.columns = data.columns
    return examples


def _telling_steps(column: Array) -> Ints:
    """Return a step for each distinct value; of very many measurements, an even selection."""
    if column.dtype == object:
        step_of = {value: step for step, value in enumerate(column.tolist())}
        return np.array(list(step_of.values()))
    values, steps = np.unique(column, return_index=True)
    if len(steps) > MOST_EXAMPLES and values.dtype.kind == "f" and (values > values // 1).any():
        last = np.count_nonzero(~np.isnan(values)) - 1
        steps = steps[np.linspace(0, last, MOST_EXAMPLES).astype(int)]
    return steps


def _encoded(data: Sequences, weights: Floats | None, model: HMM) -> Problem:
    # One partition's weights may all be 0, which `training_problem` would refuse.
    return training_problem(model, data, None, None).weighted(weights if len(data) else None)


def _measure(problem: Problem, measure: Measure[Result], rows: Rows) -> Result:
    return LocalData(problem, 1).total(measure, rows)  # Dask already runs a task on every core.


def _on_all(work: Callable[[TrainingData], Result], excerpts: list[Problem]) -> Result:
    return work(LocalData(concatenated(excerpts), None))
