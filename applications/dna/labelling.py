"""The examples to learn from: islands from an annotation, or from the genome itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from warnings import warn

import numpy as np

from applications.dna.background import Census, cpg_ratio
from applications.dna.batches import BLOCK_SIZE, Batch, batches
from applications.dna.intervals import Intervals
from applications.dna.islands import Island, Rules, measure
from applications.dna.read import Record
from applications.dna.regions import some_names
from applications.dna.repeats import find_repeats
from applications.dna.rule import rule_segments
from applications.dna.spans import Spans, as_spans, covered, lengths
from applications.dna.symbols import unmasked
from hmmcore import InputError, InputWarning

END_SLACK = 2  # Bases by which an annotation's ends may differ from the rule's and still be its.
OUTLIERS = 5  # The percentage of the annotated islands that a learned limit may exclude.

# Words are counted in sections of about this many bases. That bounds the memory, and a tandem
# repeat, whose copies are all in one place, stands out in a genome as it does in a chromosome.
SECTION = 60_000_000
FEWEST_BASES, FEWEST_ISLANDS = 1_000_000, 10
AMPLE_BASES = 8_000_000  # In less, most repeats have too few copies to be recognised.


@dataclass(frozen=True, eq=False)
class Example:
    """A batch, and the places of its islands, of all that meets UCSC's rule, and of its repeats."""

    batch: Batch
    islands: Spans
    by_rule: Spans
    repeats: Spans


class Annotated:
    """Examples whose islands are listed. Iterate once, and then ask for the `rules`."""

    def __init__(
        self, records: Iterable[Record], islands: Intervals, repeats: Intervals | None
    ) -> None:
        self._records, self._islands, self._repeats = records, islands, repeats
        self._names: list[str] = []
        self._census = Census()
        self._measured: list[Island] = []
        self._placed_by_rule = 0

    def __iter__(self) -> Iterator[Example]:
        yield from map(self._example, batches(filter(self._is_listed, self._records)))
        self._islands.require_any(self._names, "islands")
        if self._repeats is not None:
            self._repeats.require_any(self._names, "repeats")
        if skipped := [name for name in self._names if not self._islands.covers(name)]:
            # Their islands may simply be unlisted, and would then be learned as background.
            warn(
                f"Left out {len(skipped):,} record(s) with no listed island: {some_names(skipped)}",
                InputWarning,
                stacklevel=2,
            )

    def rules(self) -> Rules:
        """Return the usual rules, eased where they would reject the annotation's own islands."""
        usual = Rules(any_genome=self._census.genome_is_rich)
        if 2 * self._placed_by_rule > len(self._measured):
            return usual
        measures = [(island.length, island.gc, island.obs_exp) for island in self._measured]
        length, gc, obs_exp = np.percentile(measures, OUTLIERS, axis=0).tolist()
        return replace(
            usual,
            ends="trim",
            min_length=min(usual.min_length, int(length)),
            min_gc=min(usual.min_gc, round(gc, 2)),
            min_obs_exp=min(usual.min_obs_exp, round(obs_exp, 2)),
        )

    def _is_listed(self, record: Record) -> bool:
        self._names.append(record.name)
        if listed := self._islands.covers(record.name):
            self._census.admits(record.name, record.codes, record.cpg_ratio)
        return listed

    def _example(self, batch: Batch) -> Example:
        known, dense = batch.place(self._islands), rule_segments(batch, Rules())
        self._measured += measure(batch, known)
        if len(dense):
            nearest = np.searchsorted(dense[:, 0], known[:, 0] - END_SLACK).clip(max=len(dense) - 1)
            self._placed_by_rule += int((abs(dense[nearest] - known) <= END_SLACK).all(1).sum())
        return Example(batch, known, dense, _listed(self._repeats, batch))


def self_labelled(
    records: Iterable[Record], repeats: Intervals | None, any_genome: bool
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
    if repeats is not None:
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


def _label_section(section: Sequence[Batch], repeats: Intervals | None) -> Iterator[Example]:
    candidates = [(batch.array, rule_segments(batch, Rules())) for batch in section]
    for batch, (_, dense), copied in zip(
        section, candidates, find_repeats(candidates), strict=True
    ):
        listed = _listed(repeats, batch)
        islands = dense[~copied & (2 * covered(dense, listed) <= lengths(dense))]
        # The model learns from the repeats' own bases too, so that it works without a mask.
        plain = replace(batch, codes=unmasked(batch.codes))
        by_rule = dense if plain.codes == batch.codes else rule_segments(plain, Rules())
        yield Example(plain, islands, by_rule, listed)


def _listed(repeats: Intervals | None, batch: Batch) -> Spans:
    return as_spans([]) if repeats is None else batch.place(repeats)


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
