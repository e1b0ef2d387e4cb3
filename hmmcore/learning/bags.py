"""Training data in a Dask bag. The sequences stay on the workers; parameters and counts travel."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any

import dask
import numpy as np
from numpy.typing import ArrayLike

from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import InputError
from hmmcore.learning.counts import NOTHING, require_moves, training_problem
from hmmcore.learning.data import LocalData, Measure, Result, TrainingData, excerpt
from hmmcore.learning.rows import Rows
from hmmcore.learning.templates import Outline
from hmmcore.model import HMM
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Array, Floats, Ints

FAN_IN = 8  # Counts are added this many at a time, so that no worker holds all of them.
MOST_EXAMPLES = 20_000  # Of a partition's measurements, enough to place their bins.


@dataclass(frozen=True)
class BagData:
    """`TrainingData` as one encoded `Problem` for each partition, kept in the workers' memory.

    Dask remembers how each was made, and makes it again elsewhere if its worker dies.
    """

    parts: list[Any]
    sizes: list[int]
    allowed = None
    threads = None

    @property
    def n_steps(self) -> int:
        return sum(self.sizes)

    def total(self, measure: Measure[Result], rows: Rows) -> Result:
        shared = dask.delayed(rows, traverse=False)  # One copy for a worker, not one for a task.
        sums = _each(_measure, self.parts, measure, shared)
        while len(sums) > 1:
            groups = (sums[i : i + FAN_IN] for i in range(0, len(sums), FAN_IN))
            sums = [dask.delayed(reduce)(add, group) for group in groups]
        result: Result = sums[0].compute()
        return result

    def on_excerpt(self, work: Callable[[TrainingData], Result], period: int) -> Result:
        firsts = accumulate(self.sizes, initial=0)
        pieces = [dask.delayed(excerpt)(p, period, next(firsts)) for p in self.parts]
        result: Result = dask.delayed(_on_joined)(work, pieces).compute()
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
    counts, sizes, longest = np.transpose(dask.compute(*_each(_extent, packed))).tolist()
    if not sum(sizes):
        raise InputError(NOTHING)
    if isinstance(plan, Outline):
        examples = [each for each in dask.compute(*_each(_examples, packed)) if len(each)]
        gathered = Sequences([each.values for each in examples])
        gathered.columns = examples[0].columns
        if any(each.columns != gathered.columns for each in examples):
            raise InputError("the bag's DataFrames must have the same columns, in the same order")
        plan = plan.template(gathered)
    if max(longest) == 1:
        require_moves(np.ones(sum(sizes), int), plan)

    shares: list[Floats | None] = [None] * len(packed)
    if weights is not None:
        weights = checks.weights("weights", weights, ndim=1)
        if len(weights) != sum(counts) or not weights.any():
            raise InputError(f"the bag needs {sum(counts)} weights, not all 0")
        shares = list(np.split(weights, np.cumsum(counts)[:-1]))
    pairs = [dask.delayed(tuple)(list(pair)) for pair in zip(packed, shares, strict=True)]
    parts = dask.persist(*_each(_encoded, pairs, dask.delayed(plan, traverse=False)))
    return plan, BagData(list(parts), sizes)


def _each(function: Callable[..., object], parts: Iterable[Any], *arguments: object) -> list[Any]:
    task = dask.delayed(_in_partition)
    return [task(i, function, part, *arguments) for i, part in enumerate(parts)]


def _in_partition(index: int, function: Callable[..., Result], *arguments: object) -> Result:
    try:
        return function(*arguments)
    except InputError as error:  # It counts sequences from the start of the partition.
        error.args = (f"partition {index} of the bag: {error}",)
        raise


def _extent(data: Sequences) -> tuple[int, int, int]:
    return len(data), len(data.values), int(data.lengths.max(initial=0))


def _examples(data: Sequences) -> Sequences:
    """Return a few steps that show what each column holds, as sequences of one step."""
    if not (n_steps := len(data.values)):
        return Sequences([])
    table = data.values["code"] if data.values.dtype.names else data.values
    steps = np.unique(np.concatenate([*map(_telling_steps, table.reshape(n_steps, -1).T)]))
    examples = Sequences.packed(data.values[steps], np.ones_like(steps))
    examples.columns = data.columns
    return examples


def _telling_steps(column: Array) -> Ints:
    """Return a step for each distinct value; of very many measurements, an even selection."""
    if column.dtype == object:
        return np.array([*{value: step for step, value in enumerate(column.tolist())}.values()])
    values, steps = np.unique(column, return_index=True)
    if len(steps) > MOST_EXAMPLES and values.dtype.kind == "f" and (values > values // 1).any():
        last = np.count_nonzero(~np.isnan(values)) - 1
        steps = steps[np.linspace(0, last, MOST_EXAMPLES).astype(int)]
    return steps


def _encoded(part: tuple[Sequences, Floats | None], model: HMM) -> Problem:
    data, weights = part
    problem = training_problem(model, data, None, None)
    return problem.weighted(weights if len(data) else None)


def _measure(problem: Problem, measure: Measure[Result], rows: Rows) -> Result:
    return LocalData(problem, 1).total(measure, rows)  # Dask already runs a task on every core.


def _on_joined(work: Callable[[TrainingData], Result], pieces: list[Problem]) -> Result:
    filled = [piece for piece in pieces if piece.n_steps]
    values = np.concatenate([piece.data.values for piece in filled])
    lengths = np.concatenate([piece.data.lengths for piece in filled])
    weights = [piece.weights for piece in filled if piece.weights is not None]
    data = Sequences.packed(values, lengths)
    joined = replace(filled[0], data=data, weights=np.concatenate(weights) if weights else None)
    return work(LocalData(joined, None))
