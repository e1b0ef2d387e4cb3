"""Joining short records, so that a file of many contigs costs few calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from applications.dna.read import Record
from applications.dna.spans import Spans, between_gaps
from applications.dna.symbols import Codes, as_array
from hmmcore import InputError

BLOCK_SIZE = 1 << 22  # Bases handled together: enough to occupy the threads, at a few MB each.


@dataclass(frozen=True, eq=False)
class Batch:
    """Records end to end. No result depends on which records share a batch.

    Attributes:
        codes: The bases of all the records.
        names: The name of each record.
        bounds: Where each record lies in `codes`.
        shifts: What to add to a place in `codes` to get the position in each record.
        stretches: The parts of the records between their gaps. Nothing crosses their edges.
    """

    codes: bytes
    names: list[str]
    bounds: Spans
    shifts: NDArray[np.int64]
    stretches: Spans

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Batch":
        """Join records. A single one is not copied."""
        codes = b"".join([record.codes for record in records])
        ends = np.cumsum([len(record.codes) for record in records], dtype=np.int64)
        bounds = np.column_stack((np.r_[0, ends[:-1]], ends))
        shifts = np.array([record.start for record in records]) - bounds[:, 0]
        names = [record.name for record in records]
        return cls(codes, names, bounds, shifts, between_gaps(as_array(codes), bounds))

    @property
    def array(self) -> Codes:
        """The codes, as an array."""
        return as_array(self.codes)

    def select(self, spans: Spans) -> "Batch":
        """Return a batch of these spans alone, which must lie within the stretches."""
        lengths = spans[:, 1] - spans[:, 0]
        if 2 * lengths.sum() > len(self.codes):  # A copy would cost more memory than it saves.
            return replace(self, stretches=spans)
        codes = b"".join([self.codes[start:end] for start, end in spans.tolist()])
        bounds = np.column_stack((lengths.cumsum() - lengths, lengths.cumsum()))
        names, located = self.locate(spans)
        return Batch(codes, names, bounds, located[:, 0] - bounds[:, 0], bounds)

    def locate(self, spans: Spans) -> tuple[list[str], Spans]:
        """Return the record of each span, and the span in that record's own positions."""
        rows = np.searchsorted(self.bounds[:, 0], spans[:, 0], "right") - 1
        return [self.names[row] for row in rows.tolist()], spans + self.shifts[rows, None]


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
