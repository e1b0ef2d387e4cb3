"""Running the HMM over stretches of DNA, in bounded memory and on several threads."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from applications.dna.batches import BLOCK_SIZE
from applications.dna.spans import Spans, cut, gather, groups, widen
from applications.dna.symbols import Codes, T
from hmmcore import Sequences
from hmmcore.support import thread_count, thread_map

# A long span is decoded in tiles, each with a flank of its neighbours' bases on either side. The
# model forgets what lies beyond the flank, and the tiles depend on the sequence alone, so that
# neither the block size nor the threads can change a result. `HMM.smooth_blocks` needs no flanks,
# but takes a span on one thread, and Viterbi has nothing like it.
TILE = 1 << 18
FLANK = 3000
MOST_THREADS = 8  # By default. Each takes about 20 MB, and more would only wait for the reader.
_JOBS_PER_BLOCK = BLOCK_SIZE // TILE

Answer = NDArray[Any]


def decode(
    infer: Callable[[Sequences], Answer],
    codes: Codes,
    spans: Spans,
    threads: int | None = None,
    block_size: int = BLOCK_SIZE,
) -> Iterator[tuple[int, Answer]]:
    """Yield, in order, the start of each tile of `spans` and what `infer` says of its bases.

    Args:
        infer: Takes sequences, and returns an array with a row for each of their bases.
        codes: The bases.
        spans: What to decode, each span as a sequence of its own.
        threads: How many jobs run at once.
        block_size: Sets how many tiles make one job.
    """
    tiles = cut(spans, TILE)
    flanked = widen(tiles, FLANK, spans)
    lengths = flanked[:, 1] - flanked[:, 0]

    def run(job: slice) -> list[tuple[int, Answer]]:
        bases = gather(codes, flanked[job])
        answer = infer(Sequences.packed(observations(bases), lengths[job]))
        shifts = lengths[job].cumsum() - flanked[job, 1]
        rows = (tiles[job] + shifts[:, None]).tolist()
        starts = tiles[job, 0].tolist()
        return [
            (start, answer[first:last]) for start, (first, last) in zip(starts, rows, strict=True)
        ]

    jobs = groups(flanked, max(block_size // _JOBS_PER_BLOCK, 1))
    workers = min(thread_count(), MOST_THREADS) if threads is None else threads
    for answers in thread_map(run, jobs, workers):
        yield from answers


def observations(codes: Codes) -> Any:
    """Return codes as the core reads them, with each base that is not known marked as missing."""
    return np.ma.masked_greater(codes, T) if codes.max() > T else codes
