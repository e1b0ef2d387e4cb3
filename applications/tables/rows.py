"""Delimited text as people save it: the one place that finds the separator and splits rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from applications.tables.cells import is_number, is_value
from applications.tables.source import Source, read_source
from hmmcore import InputError
from hmmcore.support import FilePath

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
    cells: NDArray[np.object_]
    starts: NDArray[np.int64]
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]
    after_blank: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Row]:
        return map(self.row, range(len(self)))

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
        rows = f"{len(self):,} row{'s' * (len(self) != 1)}"
        return f"{self.name}: {rows} of {width:,} column{'s' * (width != 1)}{how}"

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
    comment: str | None = None,
) -> Rows:
    """Split a file into the rows that hold anything. The arguments are those of `read_table`."""
    source = read_source(file)
    text = source.text
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
    if comment:  # A NUL, which no text holds, stands in for the line and keeps its number.
        text = re.sub(f"(?m)^{re.escape(comment)}.*", "\0", text)
    if " \n" in text or text.endswith(" "):
        text = re.sub(r"(?m)(?<! ) +$", "", text)

    def split(text: str, separator: str) -> Rows:
        return _split(source, text, separator, loose_quotes and not source.sheet)

    if hint or source.sheet:
        rows = split(text, hint[1] if hint else "\t")
    else:
        head = "\n".join(text[: SAMPLE_ROWS * 5000].lstrip().split("\n")[:SAMPLE_ROWS])
        samples = {mark: list(split(head, mark)) for mark in (*SEPARATORS, ONE_COLUMN)}
        rows = split(text, _separator(samples, is_header))
    if not len(rows):
        raise InputError(f"{source.name}: the file is empty")
    if rows.row(-1)[-1].endswith("\0"):
        raise InputError(f"{rows.place(-1)}: a quotation mark opens here and never closes")
    return rows


def usual_width(rows: list[Row]) -> int:
    """Return the commonest number of cells; of several, the one that comes last."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0] if rows else 0


def _split(source: Source, text: str, separator: str, loose: bool) -> Rows:
    # A last line of NUL is a row of its own, unless an open quotation swallows it.
    lines: Iterable[str] = chain(io.StringIO(text), ["\0"])
    if separator == " ":
        lines = (" ".join(line.split()) + "\n" for line in lines)
    if loose or separator == ONE_COLUMN:
        lines = _requoted(lines, separator) if '"' in text else lines
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    cells: list[str] = []
    widths, numbers, gaps = [], [], []
    line, gap = 1, False
    try:
        for row in reader:
            if not row or (not row[0] and len(row) > 1 and not "".join(row).strip()):
                gap = True
            elif row[0] != "\0":
                cells += row
                widths.append(len(row))
                numbers.append(line)
                gaps.append(gap)
                gap = False
            line = reader.line_num + 1
    except csv.Error:  # The open quotation outgrew the limit on a cell's size.
        cells, widths, numbers, gaps = [*cells, "\0"], [*widths, 1], [*numbers, line], [*gaps, gap]
    sizes, flat = np.array(widths, np.int64), np.array([*cells, ""], object)
    starts = sizes.cumsum() - sizes
    return Rows(
        source, separator, flat, starts, sizes, np.array(numbers, int), np.array(gaps, bool)
    )


def _requoted(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Escape each quotation mark that is not one of a pair around a whole cell."""
    mark = re.escape(separator)
    inside = r'[^"\s]' if separator == " " else r'[^"\t]'
    cell = re.compile(rf' *(?:("(?:{inside}|"")*") *?|([^{mark}]*)){mark}')
    for line in lines:
        if '"' in line:
            found = cell.findall(line.rstrip("\n") + separator)
            line = separator.join(
                pair or '"' + bare.replace('"', '""') + '"' for pair, bare in found
            )
        yield line


def _separator(samples: dict[str, list[Row]], is_header: RowTest | None) -> str:
    """Return the separator that splits the longest unbroken run of rows."""

    def run(mark: str) -> int:
        runs = groupby(len(row) > 1 for row in samples[mark])
        return max((len(list(rows)) for split, rows in runs if split), default=0)

    def body(mark: str) -> list[Row]:
        return samples[mark][len(samples[mark]) // 2 :]

    def commas_in_numbers(mark: str) -> bool:
        return all(is_number(cell) for row in body(mark) for cell in row if "," in cell)

    def headed(mark: str) -> bool:
        split = usual_width(body(mark)) > 1
        rows = (row for row in samples[mark] if mark == ONE_COLUMN or (split and len(row) > 1))
        return is_header is not None and any(map(is_header, rows))

    rare = max("\t;|", key=run)
    likely = 2 * run(rare) > run(",") and (run(rare) >= run(",") or commas_in_numbers(rare))
    if likely and any(len(row) > 1 for row in body(rare)) and headed(rare) >= headed(","):
        return rare
    if headed(","):
        return ","
    if headed(ONE_COLUMN) and not headed(" "):
        return ONE_COLUMN if commas_in_numbers(ONE_COLUMN) or usual_width(body(",")) < 2 else ","
    # Spaces also occur inside cells, so they must give rows of one width and explain any commas.
    width = usual_width(body(" "))
    even = width > 1 and 5 * sum(len(row) != width for row in body(" ")) <= len(body(" "))
    words = even and len(samples[" "][0]) == 1 and not any(map(is_value, chain(*body(" "))))
    free = run(" ") > 2 * run(",") or (run(" ") > run(",") and commas_in_numbers(" "))
    return " " if free and (headed(" ") or (even and not (words and is_header is None))) else ","
