"""From decoded bases to islands: join the runs, place their ends, and apply the limits."""

from collections.abc import Iterable

import numpy as np

from applications.dna.batches import Batch
from applications.dna.decode import FLANK
from applications.dna.islands import Island, Rules, measure
from applications.dna.spans import Spans, as_spans, covered, dense_segments, merge, runs, widen
from applications.dna.symbols import CPG, Codes

OTHER, REPEAT, ISLAND = range(3)  # What a base is decoded as.
# A dense segment may add this many bases to the calls in it. One that would add more lies where
# CpG is common everywhere; it says nothing of the ends, and the model's own stand.
MAX_EXTENSION = 10_000


def worth_decoding(batch: Batch, rules: Rules) -> Batch:
    """Return the parts that can hold an island under these rules, with their flanks.

    With UCSC's ends, every island lies in a CpG-dense segment. Those and their flanks are about
    a tenth of a human chromosome, and nothing that the model says of the rest could be reported.
    """
    if rules.ends != "ucsc":
        return batch
    dense = dense_segments(batch.array, batch.stretches, rules.min_length)
    return batch.select(merge(widen(dense, FLANK, batch.stretches)))


def call_islands(batch: Batch, decoded: Iterable[tuple[int, Codes]], rules: Rules) -> list[Island]:
    """Return the islands of a batch.

    Args:
        batch: The records.
        decoded: Starts of tiles, each with a row (label, posterior in percent) for each base.
        rules: How to turn the labels into islands.
    """
    labels, percent = np.zeros((2, len(batch.codes)), np.uint8)
    for start, tile in decoded:
        labels[start : start + len(tile)], percent[start : start + len(tile)] = tile.T
    calls = runs(labels, ISLAND, ISLAND, batch.stretches, rules.max_gap)
    if rules.ends == "ucsc":
        calls = _to_dense_segments(batch, calls, labels, rules)
    calls = _long_enough(calls, rules.min_length)
    if rules.ends != "raw":
        calls = _trimmed(batch.codes, calls)
    return list(filter(rules.accept, measure(batch, calls, percent)))


def _to_dense_segments(batch: Batch, calls: Spans, labels: Codes, rules: Rules) -> Spans:
    """Let the model say what is an island, and the density of CpGs say where it ends.

    UCSC scores a genome whose repeats are masked; here the model's repeat states are the mask.
    """
    dense = dense_segments(
        batch.array, batch.stretches, rules.min_length, hidden=labels, hide=REPEAT
    )
    called = covered(dense, calls)
    taken = (called > 0) & (dense[:, 1] - dense[:, 0] - called <= MAX_EXTENSION)
    own = runs(labels, ISLAND, ISLAND, dense[~taken], rules.max_gap)
    return merge(np.vstack((dense[taken], own)))


def _long_enough(spans: Spans, length: int) -> Spans:
    return spans[spans[:, 1] - spans[:, 0] >= length]


def _trimmed(codes: bytes, spans: Spans) -> Spans:
    """Cut each span back to its first and last CpG, and drop it if it has none."""
    ends = [(codes.find(CPG, *span), codes.rfind(CPG, *span) + 2) for span in spans.tolist()]
    return as_spans([(start, end) for start, end in ends if start >= 0])
