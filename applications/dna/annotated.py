"""Examples to learn from whose islands are listed, and the rules that suit those islands."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from warnings import warn

import numpy as np

from applications.dna.background import Census
from applications.dna.batches import Batch, batches
from applications.dna.intervals import Intervals
from applications.dna.islands import Island, Rules, measure
from applications.dna.records import Record
from applications.dna.regions import some_names
from applications.dna.rule import rule_segments
from applications.dna.training import Example
from hmmcore import InputWarning

END_SLACK = 2  # Bases by which an annotation's ends may differ from the rule's and still be its.
OUTLIERS = 5  # The percentage of the annotated islands that a learned limit may exclude.


class Annotated:
    """Examples whose islands are listed. Iterate once, and then ask for the `rules`."""

    def __init__(self, records: Iterable[Record], islands: Intervals, repeats: Intervals) -> None:
        self._records, self._islands, self._repeats = records, islands, repeats
        self._names: list[str] = []
        self._census = Census()
        self._measured: list[Island] = []
        self._placed_by_rule = 0

    def __iter__(self) -> Iterator[Example]:
        yield from map(self._example, batches(filter(self._is_listed, self._records)))
        self._islands.require_any(self._names, "islands")
        if self._repeats:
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
        return Example(batch, known, dense, batch.place(self._repeats))
