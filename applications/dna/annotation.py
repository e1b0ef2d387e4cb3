"""Reading intervals, such as known islands or repeats, from BED, GFF or one of UCSC's tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from applications.dna.regions import name_key, some_names
from applications.tables import SAMPLE_ROWS, Row, Rows, read_rows
from hmmcore import InputError
from hmmcore.support import FilePath

# A position is whole, so a mark before three digits can only group thousands.
_POSITION = re.compile(r"\d{1,15}([.,]00?)?|\d{1,3}([,.' \xa0\u202f]\d{3}){1,4}", re.ASCII)
_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
_REMARK = re.compile(r"#|(track|browser)\b|(?i:total)$")
_HEADINGS = (
    ("chrom", "chr", "chromosome", "genoname", "seqnames"),
    ("chromstart", "start", "genostart"),
    ("chromend", "end", "genoend", "stop"),
)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Intervals on named records.

    Attributes:
        names: The record of each interval.
        spans: Shape (n, 2): each start and end, counted as BED does.
    """

    names: Sequence[str]
    spans: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Iterable[tuple[str, int, int]]) -> "Intervals":
        """Gather (name, start, end) rows."""
        listed = list(rows)
        spans = np.array([row[1:3] for row in listed], np.int64).reshape(-1, 2)
        if (spans[:, 0] < 0).any() or (spans[:, 0] > spans[:, 1]).any():
            raise InputError("an interval must start at 0 or later, and not after its end")
        return cls([str(row[0]) for row in listed], spans)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def bases(self) -> int:
        """The sum of the lengths."""
        return int(np.diff(self.spans).sum())

    def covers(self, name: str) -> bool:
        """Tell whether any interval is on this record; "20" and "chr20" are the same."""
        return name_key(name) in self._rows

    def within(self, name: str, start: int, end: int) -> NDArray[np.int64]:
        """Return the spans that reach into a part of a record, cut to fit it."""
        spans = self.spans[self._rows.get(name_key(name), [])].clip(start, end)
        return spans[spans[:, 0] < spans[:, 1]]

    def shared_names(self, other: "Intervals") -> list[str]:
        """Return the records of `other` on which it overlaps these intervals."""
        rows = zip(other.names, other.spans.tolist(), strict=True)
        return [name for name, span in rows if self.covers(name) and len(self.within(name, *span))]

    def require_any(self, names: Sequence[str], what: str) -> None:
        """Refuse intervals that lie on none of these records: they describe something else."""
        if not any(map(self.covers, names)):
            raise InputError(
                f"the sequences and the {what} share no name: the sequences have "
                f"{some_names(names)} and the {what} {some_names(self.names)}"
            )

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, name in enumerate(self.names):
            rows[name_key(name)].append(row)
        return dict(rows)


Annotation = Intervals | FilePath | Iterable[Any]


@dataclass(frozen=True)
class _Layout:
    """The columns of a table that hold an interval, and the number given to the first base."""

    name: int
    start: int
    end: int
    origin: int = 0

    def fits(self, row: Row) -> bool:
        columns = (self.start, self.end)
        return len(row) > max(self.name, *columns) and all(
            _POSITION.fullmatch(row[column]) for column in columns
        )


_BED = _Layout(0, 1, 2)
_UCSC = _Layout(1, 2, 3)  # Its database tables start with an index, "bin".
_GFF = _Layout(0, 3, 4, origin=1)
_REPEAT_MASKER = _Layout(5, 6, 7)  # UCSC's rmsk table.


def read_intervals(source: Annotation) -> Intervals:
    """Read a BED, GFF or UCSC table file; or take `Islands`, or (name, start, end) rows.

    Raises:
        InputError: The file holds no intervals, or a line of it is not one.

    Example:
        >>> read_intervals([("chr20", 100, 400)]).within("20", 0, 250).tolist()
        [[100, 250]]
    """
    if isinstance(source, Intervals):
        return source
    if isinstance(source, str) or not isinstance(source, Iterable):
        return _from_table(read_rows(source, loose_quotes=True))
    # A DataFrame would give its headings, not its rows.
    rows: Any = source.itertuples(index=False) if hasattr(source, "itertuples") else source
    return Intervals.of((r.chrom, r.start, r.end) if hasattr(r, "gc") else r for r in rows)


def _from_table(table: Rows) -> Intervals:
    first, layout = _find_layout(table)
    rows = []
    for index, row in enumerate(table.take(slice(first, None)), first):
        if row[0] == "##FASTA":  # In GFF3, only sequences follow.
            break
        if _REMARK.match(row[0]):
            continue
        if not (layout.fits(row) and row[layout.name]):
            raise _bad_row(table, index, layout)
        start, end = _position(row[layout.start]) - layout.origin, _position(row[layout.end])
        if start < 0:
            raise InputError(f"{table.place(index)}: GFF counts from 1, but this starts at 0")
        if start > end:
            raise InputError(f"{table.place(index)}: the interval ends before it starts")
        rows.append((row[layout.name], start, end))
    return Intervals.of(rows)


def _find_layout(table: Rows) -> tuple[int, _Layout]:
    """Return the first row of data, below any titles, and the layout of its columns."""
    for index, row in enumerate(table.take(slice(SAMPLE_ROWS))):
        cells = [cell.lstrip("# ").casefold().replace("_", "") for cell in row]
        found = [[cells.index(word) for word in words if word in cells] for words in _HEADINGS]
        if all(found):
            return index + 1, _Layout(*(columns[0] for columns in found))
        if _REMARK.match(row[0]):
            continue
        # Under Ensembl's names, "585 20 100 400 CpG: 9" would pass for BED as well.
        if _UCSC.fits(row) and (not _BED.fits(row) or "".join(row[4:5]).startswith("CpG")):
            return index, _UCSC
        if _REPEAT_MASKER.fits(row) and row[0].isdecimal() and row[9:10] in (("+",), ("-",)):
            return index, _REPEAT_MASKER
        for layout in (_BED, _GFF):
            if layout.fits(row):
                return index, layout
        if table.separator != " " and any(map(_NUMBER.fullmatch, row[1:3])):
            raise _bad_row(table, index, _BED)  # A damaged first row is not a title.
    raise InputError(
        f"{table.name}: found no intervals; expected BED (name, start, end), GFF or a UCSC table"
    )


def _bad_row(table: Rows, index: int, layout: _Layout) -> InputError:
    return InputError(
        f"{table.place(index)}: expected a name in column {layout.name + 1} and whole positions in "
        f"columns {layout.start + 1} and {layout.end + 1}, not {' '.join(table.row(index))[:80]!r}"
    )


def _position(cell: str) -> int:
    return int(cell) if cell.isdecimal() else int(re.sub(r"[.,]00?$|\D", "", cell))
