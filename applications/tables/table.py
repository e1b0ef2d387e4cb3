"""The cells of a file, by row, by column and by heading."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from operator import not_
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from applications.tables.cells import parse_numbers
from applications.tables.source import Source
from hmmcore import InputError
from hmmcore.support import Array, Flags, Floats, Ints, counted

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

Row = tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows of cells, which may differ in length. A million rows are one array, for speed.

    Attributes:
        source: The text that was split.
        separator: What separates the cells; a space stands for any run of spaces and tabs.
        cells: Every cell of the file, unquoted, and then an empty one.
        starts: Where each row begins in `cells`.
        widths: How many cells each row has.
        lines: The line on which each row starts, counted from 1.
        after_blank: Whether an empty line or row comes just before each row.
        headings: The name of each column, or nothing if the file has no header.
        above: All the rows above the data: titles, the header, units.
        header_line: The line of the header, or 0.
    """

    source: Source
    separator: str
    cells: Array
    starts: Ints
    widths: Ints
    lines: Ints
    after_blank: Flags
    headings: Row = ()
    above: tuple[Row, ...] = ()
    header_line: int = 0

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Row]:
        spans = zip(self.starts.tolist(), (self.starts + self.widths).tolist(), strict=True)
        return (tuple(map(str.strip, self.cells[start:stop].tolist())) for start, stop in spans)

    @property
    def name(self) -> str:
        """What messages call the file."""
        return self.source.name

    @property
    def description(self) -> str:
        """One line that says how the file was read."""
        width = int(self.widths.max(initial=0))
        parts = [f"{self.name}: {counted(len(self), 'row')} of {counted(width, 'column')}"]
        if self.source.sheet:
            parts.append(f"from the sheet {self.source.sheet!r}")
        elif width > 1:
            parts.append(f"separated by {SEPARATORS.get(self.separator, repr(self.separator))}")
        parts.append(f"header on line {self.header_line}" if self.headings else "no header")
        if width == 1 and self.after_blank[1:].any():
            parts.append("empty lines skipped")
        return ", ".join(parts)

    def place(self, row: int) -> str:
        """Return the file and line of a row, with which to begin a message."""
        return f"{self.name}, line {self.lines[row]}"

    def row(self, row: int) -> Row:
        """Return the cells of a row."""
        return tuple(map(str.strip, self.cells[self.starts[row] :][: self.widths[row]]))

    def at(self, position: int) -> list[str]:
        """Return each row's cell at a position, counted from 0; a short row gives ""."""
        where = np.where(position < self.widths, self.starts + position, -1)
        return list(map(str.strip, self.cells[where].tolist()))

    def take(self, rows: Any) -> Self:
        """Return the rows that indices, a mask or a slice select."""
        fields = ("starts", "widths", "lines", "after_blank")
        return replace(self, **{field: getattr(self, field)[rows] for field in fields})

    def find(self, *headings: str) -> int | None:
        """Return the position of the first of these headings that the table has."""
        found = (find_heading(self.headings, heading) for heading in headings)
        return next((at for at in found if at is not None), None)

    def position(self, column: str | int) -> int:
        """Return the position, from 0, of the one column that has this heading or position."""
        if isinstance(column, int):
            return column
        rows = (self.headings, *(row for row in self.above if len(row) == len(self.headings)))
        places = (find_heading(row, column) for row in rows)  # A header may have several rows.
        if (at := next((at for at in places if at is not None), None)) is None:
            found = ", ".join(map(repr, (self.headings or self.row(0))[:20]))
            cause = f"no column is called {column!r}; the first row has {found}"
            raise InputError(f"{self.name}: {cause}")
        if self.headings.count(self.headings[at]) > 1:
            raise InputError(f"{self.name}: several columns are called {column!r}; rename one")
        return at

    def column(self, column: str | int) -> list[str]:
        """Return the cells under a heading, in any letter case, or at a position from 0."""
        return self.at(self.position(column))

    def numbers(self, column: str | int, missing: Collection[str] = ()) -> Floats:
        """Return a column as numbers, with NaN for empty cells, NA and the like, and `missing`."""
        return parse_numbers(self.column(column), self.place, self.separator, missing)


def find_heading(cells: Sequence[str], heading: str) -> int | None:
    """Return the position of a heading: as it is spelt, or else in another letter case."""
    if heading in cells:
        return cells.index(heading)
    wanted, *folded = (normalize("NFKC", cell).strip().casefold() for cell in (heading, *cells))
    return folded.index(wanted) if wanted in folded else None


def trimmed(row: Row) -> Row:
    """Return a row without the empty cells with which a spreadsheet pads it."""
    return row if not row or row[-1] else tuple(dropwhile(not_, row[::-1]))[::-1]
