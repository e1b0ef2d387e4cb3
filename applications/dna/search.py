"""One pass over some DNA, whichever method calls the islands."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from warnings import warn

from applications.dna.background import Census
from applications.dna.batches import Batch, batches
from applications.dna.islands import Island, Islands, Rules
from applications.dna.records import Record
from applications.dna.symbols import UNKNOWN
from hmmcore import InputWarning


def search(
    records: Iterable[Record], call: Callable[[Batch], list[Island]], rules: Rules, block_size: int
) -> Islands:
    """Return what `call` finds in each batch, except in DNA that is not poor in CpG."""

    def islands_of(batch: Batch) -> Islands:  # Unlike a loop, `map` lets go of each batch at once.
        return Islands.of(batch, call(batch))

    census = Census()
    searched = batches(screened(records, rules, census), block_size)
    found = Islands.join(map(islands_of, searched))
    if census.short_records_are_rich:
        return Islands([each for each in found if each.chrom in census.poor_names], found.scanned)
    return found


def screened(records: Iterable[Record], rules: Rules, census: Census) -> Iterator[Record]:
    """Yield the records, with each that can have no islands turned into one gap, and say so."""

    def screen(record: Record) -> Record:
        if rules.any_genome or census.admits(record.name, record.codes, record.cpg_ratio):
            return record
        return replace(record, codes=bytes([UNKNOWN]) * len(record.codes))

    yield from map(screen, records)
    if remark := census.remark():
        warn(remark, InputWarning, stacklevel=2)
