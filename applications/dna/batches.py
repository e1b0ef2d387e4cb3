"""Joining short records, so that a file of many contigs costs few calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from applications.dna.intervals import Intervals
from applications.dna.records import Record
from applications.dna.spans import (
    Spans,
    as_spans,
    between_gaps,
    covered,
    end_to_end,
    holders,
    lengths,
    merge,
    runs,
)
from applications.dna.symbols import DASH, Codes, as_array
from hmmcore import InputError
from hmmcore.support import Floats

BLOCK_SIZE = 1 << 22  # Bases handled together: enough to occupy the threads, at a few MB each.


@dataclass(frozen=True, eq=False)
class Batch:
    """Records end to end. No result depends on which records share a batch.

    A *column* counts the letters of the joined records, and a *place* counts their bases. The two
    differ only in an alignment, whose dashes are columns without a base.

    Attributes:
        codes: The bases of all the records, a byte for each place.
        names: The name of each record.
        bounds: The columns of each record.
        shifts: What to add to a column to get the position in each record.
        dashes: The columns that hold no base.
        stretches: The places between the assembly's gaps. Nothing crosses their edges.
    """

    codes: bytes
    names: list[str]
    bounds: Spans
    shifts: NDArray[np.int64]
    dashes: Spans
    stretches: Spans

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Batch":
        """Join records. A single one is not copied."""
        codes = b"".join([record.codes for record in records])
        bounds = end_to_end([len(record.codes) for record in records])
        shifts = np.array([record.start for record in records]) - bounds[:, 0]
        dashes = as_spans([])
        if DASH in codes:
            dashes = runs(as_array(codes), DASH, bounds)
            codes = codes.replace(bytes([DASH]), b"")
        stretches = between_gaps(as_array(codes), _places(bounds, dashes))
        return cls(codes, [record.name for record in records], bounds, shifts, dashes, stretches)

    @property
    def array(self) -> Codes:
        """The codes, as an array."""
        return as_array(self.codes)

    @property
    def scanned(self) -> Intervals:
        """The part of each record that the batch holds."""
        return Intervals(self.names, self.bounds + self.shifts[:, None])

    def columns(self, spans: Spans) -> Spans:
        """Return the columns from the first base of each span of places to its last."""
        last = np.array([0, 1])
        return as_spans(self._column_of(spans - last) + last)

    def in_columns(self, place: int, values: Floats, ends_stretch: bool) -> tuple[int, Floats]:
        """Return the first column of some bases' values, and a value for each column from there."""
        if not len(self.dashes):
            return place, values
        edges = self._column_of(np.arange(place, place + len(values) + 1))
        if ends_stretch:
            edges[-1] = edges[-2] + 1
        return int(edges[0]), np.repeat(values, np.diff(edges))

    def locate(self, columns: Spans) -> tuple[list[str], Spans]:
        """Return the record of each span of columns, and the span in that record's positions."""
        rows = holders(columns, self.bounds)
        return [self.names[row] for row in rows.tolist()], columns + self.shifts[rows, None]

    def place(self, intervals: Intervals) -> Spans:
        """Return the places that some intervals cover."""
        records = zip(self.names, self.bounds.tolist(), self.shifts.tolist(), strict=True)
        columns = [
            intervals.within(name, start + shift, end + shift) - shift
            for name, (start, end), shift in records
            if intervals.covers(name)
        ]
        spans = merge(_places(np.vstack([as_spans([]), *columns]), self.dashes))
        return spans[lengths(spans) > 0]

    @cached_property
    def _skipped(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The place that follows each run of dashes, and the dashes before each run and in all."""
        before = np.r_[0, lengths(self.dashes).cumsum()]
        return self.dashes[:, 0] - before[:-1], before

    def _column_of(self, places: NDArray[np.int64]) -> NDArray[np.int64]:
        follows, before = self._skipped
        return np.asarray(places + before[np.searchsorted(follows, places, "right")])


def _places(columns: Spans, dashes: Spans) -> Spans:
    """Return spans of columns as places: take from each edge the dashes before it."""
    from_the_start = np.column_stack((np.zeros(columns.size, np.int64), columns.ravel()))
    return columns - as_spans(covered(from_the_start, dashes))


def batches(records: Iterable[Record], block_size: int = BLOCK_SIZE) -> Iterator[Batch]:
    """Yield batches of about `block_size` bases. A longer record has a batch of its own."""
    if not isinstance(block_size, Integral) or block_size < 1:
        raise InputError(f"block_size must be a whole number of at least 1, not {block_size!r}")
    waiting: list[Record] = []
    size = 0
    for record in records:
        if waiting and size + len(record.codes) > block_size:
            yield Batch.of(waiting)
            waiting, size = [], 0
        waiting.append(record)
        size += len(record.codes)
        del record  # Or a chromosome would stay in memory while the next is read.
        if size >= block_size:
            yield Batch.of(waiting)
            waiting, size = [], 0
    if waiting:
        yield Batch.of(waiting)
