"""UCSC's rule by itself, with no model: the baseline that the HMM must beat."""

from applications.dna.batches import BLOCK_SIZE, Batch
from applications.dna.islands import Island, Islands, Rules, measure
from applications.dna.read import read_records
from applications.dna.regions import Region
from applications.dna.search import search
from applications.dna.sources import Source
from applications.dna.spans import Spans, dense_segments


def find_by_rule(
    source: Source,
    region: str | Region | None = None,
    *,
    masked: bool = False,
    rules: Rules | None = None,
) -> Islands:
    """Return every CpG-dense segment that is within the limits.

    Args:
        source: The DNA; see `read_records`.
        region: Search this part alone.
        masked: Take lower case as repeats, as UCSC does. Otherwise repeats are called too.
        rules: The limits, and `any_genome`. The other rules concern a model.

    Example:
        >>> [(island.start, island.end) for island in find_by_rule("AT" * 50 + "CG" * 150)]
        [(100, 400)]
    """
    limits = rules or Rules()

    def call(batch: Batch) -> list[Island]:
        return measure(batch, rule_segments(batch, limits))

    return search(read_records(source, region, masked=masked), call, limits, BLOCK_SIZE)


def rule_segments(batch: Batch, rules: Rules) -> Spans:
    """Return the places in one batch that meet the rule."""
    dense = dense_segments(batch.array, batch.stretches, rules.min_length)
    return dense[[rules.accept(island) for island in measure(batch, dense)]]
