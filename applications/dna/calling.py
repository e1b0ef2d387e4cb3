"""From decoded bases to islands: join the runs, place their ends, and apply the limits."""

from dataclasses import dataclass

import numpy as np

from applications.dna.batches import Batch
from applications.dna.islands import PERCENT, Island, Rules, measure
from applications.dna.spans import (
    Spans,
    as_spans,
    covered,
    dense_segments,
    end_to_end,
    holders,
    lengths,
    merge,
    runs,
)
from applications.dna.symbols import AMBIGUOUS, CPG, C, Codes

OTHER, REPEAT, ISLAND = range(3)  # What a base is decoded as.
# A dense segment may add this many bases to the calls in it. One that would add more lies where
# CpG is common everywhere; it says nothing of the ends, and the model's own stand.
MAX_EXTENSION = 10_000


@dataclass(frozen=True, eq=False)
class Decoded:
    """What the model says of some parts of a batch. The arrays hold those parts end to end.

    Attributes:
        parts: Their places in the batch.
        codes: Their bases.
        labels: What each base is decoded as.
        percent: The posterior of an island at each base.
    """

    parts: Spans
    codes: Codes
    labels: Codes
    percent: Codes


def call_islands(batch: Batch, decoded: Decoded, rules: Rules) -> list[Island]:
    """Return the islands of a batch."""
    within = end_to_end(lengths(decoded.parts))
    calls = runs(decoded.labels, ISLAND, within, rules.max_gap)
    if rules.ends == "ucsc":
        calls = _to_dense_segments(decoded, within, calls, rules)
    calls = calls[lengths(calls) >= rules.min_length]
    if rules.ends != "raw":
        calls = _trimmed(decoded.codes, calls)
    means = [decoded.percent[start:end].mean() / PERCENT for start, end in calls.tolist()]
    places = calls + (decoded.parts - within)[holders(calls, within)]
    return list(filter(rules.accept, measure(batch, places, means)))


def _to_dense_segments(decoded: Decoded, within: Spans, calls: Spans, rules: Rules) -> Spans:
    """Let the model say what is an island, and the density of CpGs say where it ends.

    UCSC scores a genome whose repeats are masked; here the model's repeat states are a mask too.
    """
    unrepeated = decoded.codes.copy()
    unrepeated[(unrepeated == C) & (decoded.labels == REPEAT)] = AMBIGUOUS
    dense = dense_segments(unrepeated, within, rules.min_length)
    called = covered(dense, calls)
    taken = (called > 0) & (lengths(dense) - called <= MAX_EXTENSION)
    own = runs(decoded.labels, ISLAND, dense[~taken], rules.max_gap)
    return merge(np.vstack((dense[taken], own)))


def _trimmed(codes: Codes, spans: Spans) -> Spans:
    """Cut each span back to its first and last CpG, and drop it if it has none."""
    pieces = ((start, codes[start:end].tobytes()) for start, end in spans.tolist())
    return as_spans(
        [(at + bases.find(CPG), at + bases.rfind(CPG) + 2) for at, bases in pieces if CPG in bases]
    )
