"""Cutting sequences into calls of a kernel.

A call is kept short, so that its trellis stays in the cache, memory does not grow with the length
of a sequence, and Ctrl-C is heard between calls. The cuts depend on the problem and never on the
number of threads, so neither does any result.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from hmmcore.engine.kernels.operands import FIRST, MOST_RUNS, STOP
from hmmcore.support.arrays import Flags, Ints
from hmmcore.support.jit import compiled

LEAST_IN_STEP = 2048  # Fewer steps do not repay compiling a kernel for several runs.
LONGEST_RUN_UP = 2048


@dataclass(frozen=True, slots=True)
class Chunk:
    """The steps of one call: several whole sequences, or a stretch of a long one.

    Attributes:
        steps: Its place among all the steps of the problem.
        window: Those steps and, within a long sequence, a margin on each side.
        spans: (S, 4) Its runs, as `kernels.operands` describes them, counted from the window.
        in_step: Whether its runs are alike enough to be taken several at a time.
        pieces: The same stretch as several runs, or `None` if it is too short for that.
        margin: The steps in each margin.
    """

    steps: slice
    window: slice
    spans: Ints
    in_step: bool = False
    pieces: Ints | None = None
    margin: int = 0

    @property
    def inner(self) -> slice:
        """Its own steps, counted from the window."""
        return slice(self.steps.start - self.window.start, self.steps.stop - self.window.start)


@dataclass(frozen=True, slots=True)
class Group:
    """Work that depends on no other: one chunk of `whole` sequences, or all chunks of a long one.

    Attributes:
        sequences: Their indices, in the order of the spans.
    """

    sequences: Ints
    chunks: list[Chunk]
    whole: bool

    def part(self, chosen: Flags) -> "Group":
        """Return the group of only some of its whole sequences."""
        chunk = replace(self.chunks[0], spans=self.chunks[0].spans[chosen])
        return Group(self.sequences[chosen], [chunk], whole=True)


def plan(offsets: Ints, longest: int, worth_cutting: int, run_up: int) -> list[Group]:
    """Return the groups of the sequences that lie between `offsets`.

    Args:
        offsets: Where each sequence begins, and where the last one ends.
        longest: The most steps in a chunk.
        worth_cutting: The fewest steps that are quicker to take as several pieces.
        run_up: The fewest steps in which a piece may forget how it began.
    """
    n_steps = offsets.item(-1)
    if not n_steps:
        return []
    if len(offsets) == 2 and n_steps <= longest:
        return _alone(n_steps, run_up if n_steps >= worth_cutting else 0)

    # A sequence is long if no chunk can hold it together with enough others of its length.
    lengths = offsets[1:] - offsets[:-1]
    limit = min(max(min(longest, n_steps) // MOST_RUNS, worth_cutting - 1), longest)
    # An even number of even shares, each a little over so that no crumb is left at the end.
    n_shares = 1 if n_steps <= longest else -(-n_steps // (2 * longest)) * 2
    share = min(longest, n_steps // n_shares + 2 * n_steps // len(lengths))

    groups, i = [], 0
    for long in [*(lengths > limit).nonzero()[0].tolist(), len(lengths)]:
        while i < long:
            after = min(
                max(int(offsets.searchsorted(offsets[i] + share, "right")) - 1, i + 1), long
            )
            if offsets[after] > offsets[i]:
                groups.append(_batch(offsets, lengths[i:after], i))
            i = after
        if long < len(lengths):
            chunks = _stretches(
                offsets.item(i), offsets.item(i + 1), longest, worth_cutting, run_up
            )
            groups.append(Group(np.array([i]), chunks, whole=False))
            i += 1
    return groups


@lru_cache(maxsize=1024)
def _alone(n_steps: int, run_up: int) -> list[Group]:
    """Return the group of a lone sequence that fits a chunk. With a `run_up`, it is cut."""
    chunks = _stretches(0, n_steps, n_steps, 0 if run_up else n_steps + 1, run_up)
    return [Group(np.array([0]), chunks, whole=not run_up)]


def _batch(offsets: Ints, lengths: Ints, i: int) -> Group:
    """Return sequences from `i` on in order of length, so that runs in step end together."""
    steps = slice(offsets.item(i), offsets.item(i + len(lengths)))
    longest = lengths.item(lengths.argmax())
    order, spans = np.empty(len(lengths), np.intp), np.zeros((len(lengths), 4), np.intp)
    count = _sort(lengths, i, np.zeros(longest + 1, np.intp), order, spans)
    in_step = steps.stop - steps.start >= max(LEAST_IN_STEP, 2 * longest)
    return Group(order[:count], [Chunk(steps, steps, spans[:count], in_step)], whole=True)


@compiled
def _sort(lengths: Ints, i: int, places: Ints, order: Ints, spans: Ints) -> int:
    """List the sequences that have steps, by a counting sort, and return their number."""
    for s in range(len(lengths)):
        places[lengths[s]] += 1
    count = first = 0
    for length in range(1, len(places)):
        places[length], count = count, count + places[length]
    for s in range(len(lengths)):
        if lengths[s]:
            k = places[lengths[s]]
            order[k], spans[k, FIRST], spans[k, STOP] = i + s, first, first + lengths[s]
            places[lengths[s]], first = k + 1, first + lengths[s]
    return count


def _stretches(first: int, stop: int, longest: int, worth_cutting: int, run_up: int) -> list[Chunk]:
    """Cut one sequence into chunks of equal length."""
    chunks = []
    for start, end in _shares(first, stop, -(-(stop - first) // longest)):
        cut = end - start >= worth_cutting
        margin = min(max((end - start) // 64, run_up), LONGEST_RUN_UP) if cut else 1
        window = slice(max(start - margin, first), min(end + margin, stop))
        shares = [(start, end), *(_shares(start, end, MOST_RUNS) if cut else ())]
        runs = np.array(
            [(a - window.start, b - window.start, a > first, b < stop) for a, b in shares]
        )
        pieces = runs[1:] if cut else None
        chunks.append(Chunk(slice(start, end), window, runs[:1], False, pieces, margin))
    return chunks


def _shares(first: int, stop: int, count: int) -> list[tuple[int, int]]:
    return list(pairwise(first + (stop - first) * i // count for i in range(count + 1)))
