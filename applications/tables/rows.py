"""Delimited text as people save it: the one place that turns such a file into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

from applications.reading import name_of, read_text
from hmmcore import InputError
from hmmcore.support import FilePath

SAMPLE_ROWS = 200  # The separator and the width are told from this many; titles are far fewer.
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_NUMBER_WITH_COMMA = re.compile(r"[^\w,]*\d[\d.\s']*(,\d{2,3})*,\d[\d.]*[^\d,]*")
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|mean|average) ?:?", re.IGNORECASE)

Row = tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """The rows of a file that hold anything, titles and header included.

    Attributes:
        name: What messages call the file.
        rows: The cells of each row, unquoted and stripped. Rows may differ in length.
        lines: The line on which each row starts, counted from 1.
        separator: What parts the cells; a space stands for any run of spaces.
    """

    name: str
    rows: list[Row]
    lines: list[int]
    separator: str

    def place(self, row: int) -> str:
        """Return the file and line of a row, with which to begin a message."""
        return f"{self.name}, line {self.lines[row]}"

    def without_titles(self) -> "Table":
        """Drop the rows above the first that fills most of the table's width."""
        filled = [sum(map(bool, row)) for row in self.rows[:SAMPLE_ROWS]]
        usual = Counter(reversed(filled)).most_common(1)[0][0]
        first = next(row for row, count in enumerate(filled) if 2 * count > usual)
        return replace(self, rows=self.rows[first:], lines=self.lines[first:])

    def column(self, heading: str) -> list[str]:
        """Return the cells under a heading, in any letter case; a short row gives ""."""
        for row, cells in enumerate(self.rows[:SAMPLE_ROWS]):
            if (at := find_heading(cells, heading)) is not None:
                return [below[at] if at < len(below) else "" for below in self.rows[row + 1 :]]
        found = ", ".join(map(repr, self.without_titles().rows[0][:20]))
        raise InputError(f"{self.name}: no column is called {heading!r}; the first row has {found}")


def find_heading(cells: Row, heading: str) -> int | None:
    """Return the position of a heading: as it is spelt, or else in another letter case."""
    if heading in cells:
        return cells.index(heading)
    folded, wanted = [cell.casefold() for cell in cells], heading.strip().casefold()
    return folded.index(wanted) if wanted in folded else None


def is_total(cells: Row) -> bool:
    """Tell whether a row begins as a spreadsheet's summary of the rows above it does."""
    return bool(_TOTAL.fullmatch(next(filter(None, cells), "")))


def read_table(file: FilePath) -> Table:
    """Read cells parted by commas, semicolons, tabs, bars or spaces; "-" is standard input.

    Raises:
        InputError: The file is empty, is not text, or has a quotation mark that never closes.
    """
    return parse_table(read_text(file), name_of(file))


def parse_table(text: str, name: str) -> Table:
    """Do what `read_table` does, for text that has been read from the file called `name`."""
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text[: SAMPLE_ROWS * 5000])
    rows, lines = [], []
    for line, cells in _split(text, separator):
        if cells is None:
            raise InputError(f"{name}, line {line}: a quotation mark opens here and never closes")
        rows.append(cells)
        lines.append(line)
    if not rows:
        raise InputError(f"{name}: the file is empty")
    return Table(name, rows, lines, separator)


def _split(text: str, separator: str) -> Iterator[tuple[int, Row | None]]:
    """Yield each filled row with its line; None, and no more, for one that has no end."""
    source = map(str.strip, io.StringIO(text)) if separator == " " else io.StringIO(text)
    ended: list[bool] = []

    def feed() -> Iterator[str]:
        yield from source
        ended.append(True)  # The reader asks for more in mid-row only inside quotation marks.

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if ended:
                yield line, None
            elif any(cells := tuple(map(str.strip, row))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:  # The open quotation outgrew the limit on a cell's size.
        yield line, None


def _separator(text: str) -> str:
    """Return the separator that parts the longest unbroken run of rows."""
    samples = {
        mark: [cells for _, cells in islice(_split(text, mark), SAMPLE_ROWS) if cells]
        for mark in "\t;|, "
    }
    runs = {mark: _longest_run(rows) for mark, rows in samples.items()}
    rare = max("\t;|", key=runs.__getitem__)
    if 2 * runs[rare] > runs[","] and (runs[rare] >= runs[","] or _in_numbers(samples[rare])):
        return rare
    # Spaces also occur inside cells, so they must give rows of one width and explain any commas.
    widths = {len(row) for row in _lower_half(samples[" "])}
    even = len(widths) == 1 and widths != {1}
    return " " if even and runs[" "] > runs[","] and _in_numbers(samples[" "]) else ","


def _longest_run(rows: list[Row]) -> int:
    runs = groupby(len(row) > 1 for row in rows)
    return max((len(list(run)) for parted, run in runs if parted), default=0)


def _in_numbers(rows: list[Row]) -> bool:
    """Tell whether all commas below the titles are decimal commas or group thousands."""
    cells = (cell for row in _lower_half(rows) for cell in row if "," in cell)
    return all(len(cell) < 50 and _NUMBER_WITH_COMMA.fullmatch(cell) for cell in cells)


def _lower_half(rows: list[Row]) -> list[Row]:
    return rows[len(rows) // 2 :]
