"""Delimited text as people save it: the one place that finds the separator and splits rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, groupby
from operator import not_
from typing import Any, Self

import numpy as np

from applications.tables.cells import is_number, is_value
from applications.tables.source import Source, read_source
from hmmcore import InputError
from hmmcore.support import Array, FilePath, Flags, Ints, counted

SAMPLE_ROWS = 200  # The layout is detected from this many; titles are far fewer.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
ONE_COLUMN = "\x1f"  # A separator that no text holds.
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)

Row = tuple[str, ...]
RowTest = Callable[[Row], bool]


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """Rows of cells, which may differ in length. A million rows are one list, for speed.

    Attributes:
        source: The text that was split.
        separator: What separates the cells; a space stands for any run of spaces and tabs.
        cells: Every cell of the file, unquoted.
        starts: Where each row begins in `cells`.
        widths: How many cells each row has.
        lines: The line on which each row starts, counted from 1.
        after_blank: Whether an empty line or row comes just before each row.
    """

    source: Source
    separator: str
    cells: Array
    starts: Ints
    widths: Ints
    lines: Ints
    after_blank: Flags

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
        how = f", separated by {SEPARATORS.get(self.separator, repr(self.separator))}" * (width > 1)
        how = f", from the sheet {self.source.sheet!r}" if self.source.sheet else how
        return f"{self.name}: {counted(len(self), 'row')} of {counted(width, 'column')}{how}"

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


def read_rows(
    file: FilePath | Source,
    is_header: RowTest | None = None,
    *,
    loose_quotes: bool = False,
    ragged: bool = False,
    comment: str | None = None,
) -> Rows:
    """Split a file into the rows that hold anything. The arguments are those of `read_table`."""
    source = read_source(file)
    text = re.sub(r"(?s)\A```\w*(\n.*)```\s*\Z", r"\1", source.text)  # Pasted from Markdown.
    if comment:  # A NUL, which no text holds, stands in for the line and keeps its number.
        text = re.sub(f"(?m)^{re.escape(comment)}.*", "\0", text)
    if " \n" in text or text.endswith(" "):
        text = re.sub(r"(?m)(?<! ) +$", "", text)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = "\t" if source.sheet else _separator(text, is_header, loose_quotes, ragged)
    prose = ragged and separator == " " and not is_header
    reader = _reader(text, separator, (loose_quotes or prose) and not source.sheet, strict=True)
    cells: list[str] = []
    widths, lines, gaps, line, gap = [], [], [], 1, False
    try:
        for row in reader:
            if not row or (not row[0] and len(row) > 1 and not "".join(row).strip()):
                gap = True
            elif row[0] != "\0":
                cells += row
                widths.append(len(row))
                lines.append(line)
                gaps.append(gap)
                gap = False
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quotation mark is misplaced or never closes ({error})"
        raise InputError(f"{source.name}, line {line}: {cause}") from None
    if not cells:
        raise InputError(f"{source.name}: the file is empty")
    flat, sizes = np.array([*cells, ""], object), np.array(widths)
    return Rows(
        source, separator, flat, sizes.cumsum() - sizes, sizes, *map(np.array, (lines, gaps))
    )


def trimmed(row: Row) -> Row:
    """Return a row without the empty cells with which a spreadsheet pads it."""
    return row if not row or row[-1] else tuple(dropwhile(not_, row[::-1]))[::-1]


def usual_width(rows: list[Row]) -> int:
    """Return the commonest number of cells; of several, the one that comes last."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0] if rows else 0


def _reader(text: str, separator: str, loose: bool, *, strict: bool = False) -> Any:
    """Return a `csv.reader`. If `loose`, only a pair of quotation marks around a cell counts."""
    mark, inside = re.escape(separator), r'[^"\s]' if separator == " " else r'[^"\t\n]'
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    if (loose or separator == ONE_COLUMN) and '"' in text:
        cell = rf'(?m)(?<![^{mark}\n]) *(?:("(?:{inside}|"")*") *?(?={mark}|$)|("[^{mark}\n]*))'
        text = re.sub(cell, lambda m: m[1] or '"' + m[2].replace('"', '""') + '"', text)
    text = re.sub(f'" +(?={mark})', '"', text) if '" ' in text else text
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str, is_header: RowTest | None, loose: bool, ragged: bool) -> str:
    """Return the separator that splits the longest unbroken run of rows."""
    head = "\n".join(text[: csv.field_size_limit() // 2].lstrip().split("\n")[:SAMPLE_ROWS])
    body, run, headed, numeric, prose = {}, {}, {}, {}, {}
    for mark in (*SEPARATORS, ONE_COLUMN):
        found = (tuple(map(str.strip, row)) for row in _reader(head, mark, loose))
        rows = [row for row in found if any(row) and row[0] != "\0"]
        runs = groupby(len(row) > 1 for row in rows)
        run[mark] = max((len(list(each)) for split, each in runs if split), default=0)
        body[mark] = rows[len(rows) // 2 :]  # Below any titles.
        numeric[mark] = all(is_number(cell) for cell in chain(*body[mark]) if "," in cell)
        split = usual_width(body[mark]) > 1
        headers = (row for row in rows if mark == ONE_COLUMN or (split and len(row) > 1))
        headed[mark] = is_header is not None and any(map(is_header, headers))
        spaces = sum(len(cell.split()[1:]) for cell in chain(*rows))
        prose[mark] = spaces > 2 * sum(len(row) - 1 for row in rows) and not headed[mark]
    if ragged and all(prose[mark] for mark in "\t;|,"):
        return " "
    # Spaces also occur inside cells, so they must give rows of one width and explain any commas.
    width = usual_width(body[" "])
    even = width > 1 and 5 * sum(len(row) != width for row in body[" "]) <= len(body[" "])
    words = " " not in head.lstrip("\0\n").partition("\n")[0] and is_header is None
    even &= not words or any(map(is_value, chain(*body[" "])))
    rare = max("\t;|", key=run.__getitem__)
    likely = 2 * run[rare] > run[","] and (run[rare] >= run[","] or numeric[rare])
    likely &= any(len(row) > 1 for row in body[rare]) and not (even and run[" "] > 2 * run[rare])
    if likely and headed[rare] >= headed[","]:
        return rare
    if headed[","] or (headed[ONE_COLUMN] and not headed[" "]):
        whole = not headed[","] and (numeric[ONE_COLUMN] or usual_width(body[","]) < 2)
        return ONE_COLUMN if whole else ","
    free = run[" "] > 2 * run[","] or (run[" "] > run[","] and numeric[" "])
    return " " if free and (headed[" "] or even) else ","
