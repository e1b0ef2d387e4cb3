"""The cells of a file, by row, by column and by heading."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress, zip_longest
from operator import itemgetter
from statistics import mode
from typing import Self
from unicodedata import normalize

import numpy as np

from applications.tables.cells import is_missing, parse_numbers, readings
from applications.tables.source import Source
from hmmcore import InputError
from hmmcore.support import Array, Flags, Floats, Ints, counted

SAMPLE_ROWS = 200  # The layout is detected from this many; titles are far fewer.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

Row = tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table(Source):
    """A text split into rows, which may differ in length. The separator " " is any white space.

    Attributes:
        rows: A `Row` of cells for each, unquoted and stripped.
        lines: The line on which each row starts, counted from 1.
        headings: The name of each column, or nothing if the file has no header.
        above: All the rows above the data: titles, the header, units.
        header_line: The line of the header, or 0.
    """

    rows: Array
    lines: Ints
    headings: Row = ()
    above: Sequence[Row] = ()
    header_line: int = 0

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def width(self) -> int:
        """The number of headings, or else the commonest number of cells, without padding."""
        rows = self.rows[:SAMPLE_ROWS][::-1]  # In a tie, the later rows lie below the titles.
        reach = max(map(len, map(trimmed, rows)), default=0) or 1
        return len(self.headings) or min(mode(map(len, rows)), reach)

    @cached_property
    def decimal_marks(self) -> str:
        """The decimal marks that the file may use, the likelier first."""
        cells = set().union(*self.rows[:: len(self) // SAMPLE_ROWS + 1])
        if len(shown := {"".join(readings(cell)) for cell in cells} & {".", ","}) == 1:
            # Between commas, "1,3" may be a list and not a number.
            return ",." if shown == {self.separator} else shown.pop()
        if self.separator == ";":
            return ",."
        # Only where commas separate lists, and so mark no decimals, is 1,200 put in quotes.
        return "." if self.is_workbook or re.search(r',\d{3}"', self.text) else ".,"

    @cached_property
    def after_gap(self) -> Flags:
        """Whether empty lines lie between each row and the one before it."""
        return np.diff(self.lines, prepend=self.lines[:1]) > 1

    @property
    def description(self) -> str:
        """One line that says how the file was read."""
        parts = [f"{self.name}: {counted(len(self), 'row')} of {counted(self.width, 'column')}"]
        if self.width > 1 and not self.is_workbook:
            parts.append(f"separated by {SEPARATORS.get(self.separator, repr(self.separator))}")
        parts.append(f"header on line {self.header_line}" if self.headings else "no header")
        if self.width == 1 and self.after_gap.any():
            parts.append("empty lines skipped")
        return ", ".join(parts)

    def place(self, row: int) -> str:
        """Return the file and line of a row, with which to begin a message."""
        return f"{self.name}, line {self.lines[row] if len(self) else self.header_line}"

    def take(self, rows: slice | Array) -> Self:
        """Return the rows that a slice or a mask selects."""
        return replace(self, rows=self.rows[rows], lines=self.lines[rows])

    def mostly(self, test: Callable[[str], object]) -> list[int]:
        """Return the positions, from 0, of the columns in which most cells pass a test."""
        columns = zip_longest(*self.rows[:: len(self) // SAMPLE_ROWS + 1], fillvalue="")
        verdict = cache(lambda cell: None if is_missing(cell) else bool(test(cell)))
        passes = ([each for each in map(verdict, cells) if each is not None] for cells in columns)
        return [at for at, each in enumerate(passes) if 2 * sum(each) >= len(each) > 0]

    def find(self, *headings: str) -> int | None:
        """Return the position, from 0, of the first of these headings that the table has."""
        found = (find_heading(self.headings, heading) for heading in headings)
        return next((at for at in found if at is not None), None)

    def position(self, heading: str) -> int:
        """Return the position of the one column that has this heading."""
        if (at := self.find(heading)) is None:
            found = ", ".join(map(repr, (self.headings or self.rows[0])[:20]))
            cause = f"no column is called {heading!r}; the first row has {found}"
            raise InputError(f"{self.name}: {cause}")
        if self.headings.count(self.headings[at]) > 1:
            raise InputError(f"{self.name}: several columns are called {heading!r}; rename one")
        return at

    def column(self, column: str | int) -> list[str]:
        """Return the cells under a heading or at a position; a short row gives ""."""
        at = self.position(column) if isinstance(column, str) else column
        try:
            return list(map(itemgetter(at), self.rows))
        except IndexError:
            return [cell_at(row, at) for row in self.rows]

    def numbers(self, column: str | int, *, guess: bool = False) -> Floats:
        """Return a column as numbers; see `parse_numbers`."""
        return parse_numbers(self.column(column), self.place, self.decimal_marks, guess=guess)


def find_heading(cells: Sequence[str], heading: str) -> int | None:
    """Return the position of a heading: as it is spelt, or else in another letter case."""
    if heading in cells:
        return cells.index(heading)
    wanted, *folded = (normalize("NFKC", cell).strip().casefold() for cell in (heading, *cells))
    return folded.index(wanted) if wanted in folded else None


def cell_at(row: Row, at: int) -> str:
    """Return the cell at a position, or "" if the row ends before it."""
    return row[at] if at < len(row) else ""


def trimmed(row: Row) -> Row:
    """Return a row without the empty cells with which a spreadsheet pads it."""
    return row if row[-1] else row[: max(compress(range(1, len(row) + 1), row), default=0)]
