"""UCSC's rule by itself, with no model and no repeat mask: the baseline that the HMM must beat."""

from applications.dna.batches import Batch, batches
from applications.dna.islands import Islands, Rules, measure
from applications.dna.read import Source, read_records
from applications.dna.regions import Region
from applications.dna.spans import dense_segments


def find_by_rule(source: Source, region: str | Region | None = None) -> Islands:
    """Return every CpG-dense segment that is within the usual limits, be it a repeat or not.

    Example:
        >>> [(island.start, island.end) for island in find_by_rule("AT" * 50 + "CG" * 150)]
        [(100, 400)]
    """
    return Islands.join(map(apply_rule, batches(read_records(source, region))))


def apply_rule(batch: Batch) -> Islands:
    """Return what the rule finds in one batch."""
    rules = Rules()
    dense = dense_segments(batch.array, batch.stretches, rules.min_length)
    return Islands.of(batch, list(filter(rules.accept, measure(batch, dense))))
