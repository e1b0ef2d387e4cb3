"""Cutting a problem into calls of a kernel.

A call is kept short, so that its trellis stays in the cache, memory does not grow with the length
of a sequence, and Ctrl-C is heard between calls. The cuts depend on the problem and never on the
number of threads, so neither does any result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np

from hmmcore.engine.inference.problem import Problem
from hmmcore.support.arrays import Ints
from hmmcore.support.threads import thread_map

CHUNK_CELLS = 1 << 19  # Steps times states: 4 MB of trellis.
CHUNK_PRODUCTS = 1 << 25  # Steps times transitions: under a second even in log space.
MAX_JOBS = 16

Result = TypeVar("Result")


@dataclass(frozen=True)
class Chunk:
    """The steps of one call: several whole sequences, or a piece of a long one.

    Attributes:
        steps: Its place among all the steps of the problem.
        spans: (S, 2) Where each of its sequences starts and stops, counted from its first step.
        resumed: It begins with the last step of the piece before it.
        closes: Its sequences end in it.
    """

    steps: slice
    spans: Ints
    resumed: bool = False
    closes: bool = True

    def __len__(self) -> int:
        return int(self.steps.stop - self.steps.start)

    @property
    def own_steps(self) -> slice:
        """Its steps, less the one that it shares with the piece before it."""
        return slice(self.steps.start + self.resumed, self.steps.stop)


@dataclass(frozen=True)
class Group:
    """Work that depends on no other: one chunk of whole sequences, or all pieces of a long one."""

    sequences: Ints
    chunks: list[Chunk]


def chunk_length(problem: Problem) -> int:
    """Return the most steps that one call should take."""
    if problem.sparse:  # Most of each row of the trellis is never touched.
        cells, products = 4 * CHUNK_CELLS, problem.mean_states**2
    else:
        cells, products = CHUNK_CELLS, problem.dynamics.n_transitions
    return max(2, min(cells // problem.size, int(CHUNK_PRODUCTS / max(products, 1))))


def groups_of(problem: Problem, length: int | None = None) -> list[Group]:
    """Cut a problem into groups whose chunks have at most `length` steps of their own."""
    length = length or chunk_length(problem)
    (filled, spans), n_steps = problem.data._spans, problem.n_steps
    if problem.backwards:
        filled, spans = filled[::-1], np.ascontiguousarray(n_steps - spans[::-1, ::-1])
    if n_steps <= length:
        return [Group(filled, [Chunk(slice(0, n_steps), spans)])] if n_steps else []

    # An even number of even shares, each a little over so that no crumb is left at the end.
    n_shares = -(-n_steps // (2 * length)) * 2
    share = min(length, n_steps // n_shares + 2 * n_steps // len(spans))
    stops = np.ascontiguousarray(spans[:, 1])
    groups, i = [], 0
    while i < len(spans):
        first = int(spans[i, 0])
        after = max(int(stops.searchsorted(first + share, side="right")), i + 1)
        stop = int(stops[after - 1])
        if stop - first > length:
            chunks = _pieces(first, stop, length)
        else:
            chunks = [Chunk(slice(first, stop), spans[i:after] - first)]
        groups.append(Group(filled[i:after], chunks))
        i = after
    return groups


def _pieces(first: int, stop: int, length: int) -> list[Chunk]:
    pieces = []
    for start, end in pairwise([*range(first, stop, length), stop]):
        resumed = start > first
        span = np.array([[0, end - start + resumed]])
        pieces.append(Chunk(slice(start - resumed, end), span, resumed, closes=end == stop))
    return pieces


def map_jobs(
    work: Callable[[list[Group]], Result],
    problem: Problem,
    threads: int | None,
    most_jobs: int = MAX_JOBS,
) -> Iterator[Result]:
    """Deal the problem's groups out to jobs of about equal size, and yield their results."""
    groups = groups_of(problem)
    n_jobs = 1 << (max(min(most_jobs, MAX_JOBS), 1).bit_length() - 1)
    jobs: dict[int, list[Group]] = {}
    for group in groups:
        middle = (group.chunks[0].steps.start + group.chunks[-1].steps.stop) // 2
        jobs.setdefault(middle * n_jobs // problem.n_steps, []).append(group)
    return thread_map(work, list(jobs.values()), threads)


def for_each_group(work: Callable[[Group], None], problem: Problem, threads: int | None) -> None:
    """Call `work` on every group of the problem, on several threads."""
    for _ in map_jobs(lambda groups: list(map(work, groups)), problem, threads):
        pass
