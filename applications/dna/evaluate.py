"""Scoring calls against a reference, by base and by island."""

import math
from dataclasses import dataclass

import numpy as np

from applications.dna.annotation import Annotation, read_intervals
from applications.dna.intervals import Intervals
from applications.dna.islands import Islands
from applications.dna.regions import name_key
from applications.dna.spans import Spans, as_spans, covered, lengths, merge
from hmmcore import InputError


@dataclass(frozen=True)
class Agreement:
    """How far calls and a reference agree, in bases or in islands. A share of nothing is NaN.

    Attributes:
        called: How many were called.
        confirmed: How many of those the reference has.
        known: How many the reference has.
        recovered: How many of those were called.
    """

    called: int
    confirmed: int
    known: int
    recovered: int

    @property
    def precision(self) -> float:
        """The share of the calls that are right."""
        return self.confirmed / self.called if self.called else math.nan

    @property
    def recall(self) -> float:
        """The share of the reference that was found."""
        return self.recovered / self.known if self.known else math.nan

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        if not self.confirmed:
            return 0.0 if self.called or self.known else math.nan
        return 2 * self.precision * self.recall / (self.precision + self.recall)


@dataclass(frozen=True)
class Evaluation:
    """The agreement by base, and by island, where sharing any base counts as a match.

    Attributes:
        by_base: Counted in bases.
        by_island: Counted in islands.
        unlisted: The records on which the reference has nothing. Any call on them is wrong.
    """

    by_base: Agreement
    by_island: Agreement
    unlisted: tuple[str, ...] = ()

    @property
    def base_f1(self) -> float:
        """The F1 score by base."""
        return self.by_base.f1

    @property
    def island_f1(self) -> float:
        """The F1 score by island."""
        return self.by_island.f1

    def summary(self) -> dict[str, float]:
        """Return the scores, and the numbers of islands, by name."""
        scores = {
            f"{level}_{measure}": getattr(agreement, measure)
            for level, agreement in (("base", self.by_base), ("island", self.by_island))
            for measure in ("f1", "precision", "recall")
        }
        return {
            **scores,
            "islands": self.by_island.called,
            "reference_islands": self.by_island.known,
        }


def evaluate_islands(islands: Islands, reference: Annotation) -> Evaluation:
    """Compare calls with a reference, over the records or the region that were searched.

    Args:
        islands: What `IslandModel.find` returned.
        reference: The known islands; see `read_intervals`. It may cover a whole genome.

    Raises:
        InputError: The reference has nothing in the DNA searched, or two records have one name.

    Example:
        >>> from applications.dna import find_by_rule
        >>> calls = find_by_rule("AT" * 50 + "CG" * 150)  # One island, from 100 to 400.
        >>> evaluate_islands(calls, [("sequence", 200, 400)]).base_f1
        0.8
    """
    return compare(read_intervals(islands), read_intervals(reference), islands.scanned)


def compare(calls: Intervals, reference: Intervals, scanned: Intervals) -> Evaluation:
    """Compare two sets of intervals within `scanned`, which has at most one span on a record."""
    reference.require_any(scanned.names, "reference")
    seen: set[str] = set()
    for name in scanned.names:
        if name_key(name) in seen:
            raise InputError(f"two records are called {name!r}; give each a name of its own")
        seen.add(name_key(name))

    called, known = _on_one_line(calls, scanned), _on_one_line(reference, scanned)
    if not len(known):
        name = next(filter(reference.covers, scanned.names))
        start, end = scanned.spans[scanned.names.index(name)].tolist()
        raise InputError(
            f"the reference shares no position with the sequence: none of its intervals lies in "
            f"{name[:60]}:{start + 1:,}-{end:,}. An excerpt counts from its own first base, and "
            "the reference must count from the same one"
        )
    called_bases, known_bases = merge(called), merge(known)
    n_called, n_known = int(lengths(called_bases).sum()), int(lengths(known_bases).sum())
    shared = int(covered(called_bases, known_bases).sum())
    return Evaluation(
        Agreement(n_called, shared, n_known, shared),
        Agreement(
            len(called),
            int(np.count_nonzero(covered(called, known_bases))),
            len(known),
            int(np.count_nonzero(covered(known, called_bases))),
        ),
        tuple(name for name in scanned.names if not reference.covers(name)),
    )


def _on_one_line(intervals: Intervals, scanned: Intervals) -> Spans:
    """Return the spans that the intervals take when the scanned records are laid end to end."""
    spans, shift = [as_spans([])], 0
    for name, (start, end) in zip(scanned.names, scanned.spans.tolist(), strict=True):
        if intervals.covers(name):
            spans.append(intervals.within(name, start, end) + shift)
        shift += end
    return np.vstack(spans)
