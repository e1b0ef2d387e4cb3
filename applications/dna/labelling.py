"""Examples to learn from with no annotation: the genome labels itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from warnings import warn

import numpy as np

from applications.dna.background import Census, cpg_ratio
from applications.dna.batches import BLOCK_SIZE, Batch, batches
from applications.dna.intervals import Intervals
from applications.dna.islands import Rules
from applications.dna.records import Record
from applications.dna.repeats import find_repeats
from applications.dna.rule import rule_segments
from applications.dna.spans import covered, lengths
from applications.dna.symbols import unmasked
from applications.dna.training import Example
from hmmcore import InputError, InputWarning

# Words are counted in sections of about this many bases. That bounds the memory, and a tandem
# repeat, whose copies are all in one place, stands out in a genome as it does in a chromosome.
SECTION = 60_000_000
FEWEST_BASES, FEWEST_ISLANDS = 1_000_000, 10
AMPLE_BASES = 8_000_000  # In less, most repeats have too few copies to be recognised.


def self_labelled(
    records: Iterable[Record], repeats: Intervals, any_genome: bool
) -> Iterator[Example]:
    """Yield examples whose islands are the segments of UCSC's rule that are no repeats.

    Raises:
        InputError: The genome is not poor in CpG, or there is too little of it.
    """
    census, names, n_bases, n_islands = Census(), list[str](), 0, 0

    def can_have_islands(batch: Batch) -> bool:
        # This is a genome, so its short contigs can be judged together.
        names.extend(batch.names)
        return any_genome or census.admits(batch.names[0], batch.codes, cpg_ratio(batch.codes))

    for section in _sections(filter(can_have_islands, batches(_in_pieces(records)))):
        for example in _label_section(section, repeats):
            n_bases += int(lengths(example.batch.stretches).sum())
            n_islands += len(example.islands)
            yield example

    if census.genome_is_rich:
        raise InputError(census.verdict())
    if repeats:
        repeats.require_any(names, "repeats")
    if n_bases < FEWEST_BASES or n_islands < FEWEST_ISLANDS:
        raise InputError(
            f"too little sequence to learn from: {n_bases:,} bases, with {n_islands:,} islands "
            f"outside repeats, where it takes {FEWEST_BASES:,} and {FEWEST_ISLANDS}. Give more of "
            "the genome, or its islands with --islands; or use the shipped model, with --masked if "
            "the repeats are in lower case"
        )
    if census.rich.bases:
        message = f"Left out {census.rich.bases:,} bases that are not poor in CpG."
        warn(message, InputWarning, stacklevel=2)
    if n_bases < AMPLE_BASES:
        message = (
            f"{n_bases:,} bases is little sequence to learn from: in less than {AMPLE_BASES:,}, "
            "many repeats have too few copies to be recognised."
        )
        warn(message, InputWarning, stacklevel=2)


def _label_section(section: Sequence[Batch], repeats: Intervals) -> Iterator[Example]:
    candidates = [(batch.array, rule_segments(batch, Rules())) for batch in section]
    verdicts = find_repeats(candidates)
    for batch, (_, dense), copied in zip(section, candidates, verdicts, strict=True):
        listed = batch.place(repeats)
        mostly_listed = 2 * covered(dense, listed) > lengths(dense)
        islands = dense[~copied & ~mostly_listed]
        # The model learns from the repeats' own bases too, so that it works without a mask.
        plain = replace(batch, codes=unmasked(batch.codes))
        by_rule = dense if plain.codes == batch.codes else rule_segments(plain, Rules())
        yield Example(plain, islands, by_rule, listed)


def _in_pieces(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        for at in range(0, len(record.codes), BLOCK_SIZE):
            yield Record(record.name, record.codes[at : at + BLOCK_SIZE], record.start + at)
        del record  # Or a chromosome would stay in memory while the next is read.


def _sections(pieces: Iterable[Batch]) -> Iterator[list[Batch]]:
    """Group batches into sections. Half a section is held back, so that the last is never small."""
    waiting: list[Batch] = []
    for batch in pieces:
        waiting.append(batch)
        reached = np.cumsum([len(each.codes) for each in waiting])
        if reached[-1] >= 1.5 * SECTION:
            count = int(np.searchsorted(reached, SECTION)) + 1
            yield waiting[:count]
            del waiting[:count]
    if waiting:
        yield waiting
