"""A table: the one place that finds the header, and holds every row to it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from warnings import warn

import numpy as np

from applications.tables.cells import is_missing, is_number, is_value, parse_numbers
from applications.tables.rows import SAMPLE_ROWS, Row, Rows, RowTest, read_rows, usual_width
from applications.tables.source import Source
from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath, Floats

MOST_FOOTERS = 20  # Rows of totals and footnotes below a table.
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|mean|average) ?:?", re.IGNORECASE)


@dataclass(frozen=True, eq=False, repr=False)
class Table(Rows):
    """The rows of data in a file.

    Attributes:
        headings: The name of each column, or nothing if the file has no header.
        above: All the rows above the data: titles, the header, units.
        header_line: The line of the header, or 0.
    """

    headings: Row = ()
    above: tuple[Row, ...] = ()
    header_line: int = 0

    @property
    def description(self) -> str:
        """One line that says how the file was read."""
        header = f"header on line {self.header_line}" if self.headings else "no header"
        return f"{super().description}, {header}"

    def find(self, *headings: str) -> int | None:
        """Return the position of the first of these headings that the table has."""
        found = (find_heading(self.headings, heading) for heading in headings)
        return next((at for at in found if at is not None), None)

    def position(self, column: str | int) -> int:
        """Return the position, from 0, of the one column that has this heading or position."""
        if isinstance(column, int):
            return column
        rows = (self.headings, *(row for row in self.above if len(row) == len(self.headings)))
        if (
            at := next((n for row in rows if (n := find_heading(row, column)) is not None), None)
        ) is None:
            found = ", ".join(map(repr, (self.headings or self.row(0))[:20]))
            raise InputError(
                f"{self.name}: no column is called {column!r}; the first row has {found}"
            )
        if self.headings.count(self.headings[at]) > 1:
            raise InputError(f"{self.name}: several columns are called {column!r}; rename one")
        return at

    def column(self, column: str | int) -> list[str]:
        """Return the cells under a heading, in any letter case, or at a position from 0."""
        return self.at(self.position(column))

    def numbers(self, column: str | int, missing: Collection[str] = ()) -> Floats:
        """Return a column as numbers, with NaN for empty cells, NA and the like, and `missing`."""
        cells = self.column(column)
        cells = ["" if cell in missing else cell for cell in cells] if missing else cells
        return parse_numbers(cells, self.place, self.separator)


def find_heading(cells: Sequence[str], heading: str) -> int | None:
    """Return the position of a heading: as it is spelt, or else in another letter case."""
    if heading in cells:
        return cells.index(heading)
    folded, wanted = [cell.casefold() for cell in cells], heading.strip().casefold()
    return folded.index(wanted) if wanted in folded else None


def read_table(
    file: FilePath | Source,
    header: Collection[str] | RowTest = (),
    *,
    loose_quotes: bool = False,
    ragged: bool = False,
    comment: str | None = None,
) -> Table:
    """Read delimited text or an .xlsx workbook; "-" is standard input.

    Args:
        file: The file, or its text.
        header: Names to look for in the header, or a test that recognises it.
        loose_quotes: Whether a quotation mark is an ordinary character, unless a pair wraps a cell.
        ragged: Whether any row may end early.
        comment: How the lines that are to be skipped begin.

    Raises:
        InputError: The file is empty or is not text, or a row does not fit the header.
    """

    def named(row: Row) -> int:
        if callable(header):
            return header(row)
        return sum(find_heading(row, name) is not None for name in header)

    test = (lambda row: named(row) > 0) if header else None
    rows = read_rows(file, test, loose_quotes=loose_quotes, comment=comment)
    sample = list(rows.take(slice(SAMPLE_ROWS)))
    width, valued = usual_width(sample), _valued(sample)
    first = next((at for at, row in enumerate(sample) if _is_data(row, valued, width)), 0)

    full = [at for at, row in enumerate(sample) if _is_full(row, width)]

    def merit(at: int) -> tuple[int, bool, int, int, int]:
        row = sample[at]
        breaks = sum(n not in full or rows.after_blank[n] for n in range(at + 1, first + 1))
        words = sum(not is_value(cell) for cell in row[:width])
        return named(row), len(_trimmed(row)) >= width, -breaks, words, -at

    # Only names tell a header from data of its own kind, and a title from a header of its width.
    if callable(header):
        known = [at for at in full if at <= first + (0 if valued else 10) and named(sample[at])]
    else:
        known = [at for at, row in enumerate(sample) if len(row) >= width - 1 and named(row)]
    unknown = [at for at in full if at < first] if valued or callable(header) else full[:1]
    top = max(known or unknown, key=merit, default=None)
    if top is not None:
        first = top + 1
        while first < len(sample) - 1 and width > 1 and _is_wordy(sample[first], valued):
            if not callable(header):  # A caller with a test knows what else its headers hold.
                if any(_share(sample[first], row) for row in sample[first + 1 :]):
                    break
                warn(
                    f"{rows.place(first)}: left out, as a row of units", InputWarning, stacklevel=2
                )
            first += 1
    headings = () if top is None else _trimmed(sample[top])
    table = Table(**vars(rows), headings=headings, above=tuple(sample[:first]))
    table = replace(
        table.take(slice(first, None)), header_line=0 if top is None else rows.lines[top]
    )
    return _fitted(_without_extras(table, valued), valued, width, ragged)


def _trimmed(row: Row) -> Row:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell), default=0)]


def _is_full(row: Row, width: int) -> bool:
    """Tell whether a row has cells enough for a header; R leaves one out, and pandas one empty."""
    return 2 * sum(map(bool, row)) >= width and (len(_trimmed(row)) > 1 or width == 1)


def _valued(sample: list[Row]) -> list[int]:
    """Return the columns that hold numbers or dates, in rows of the usual width."""
    width = usual_width(sample)
    body = [row for row in sample if len(row) == width]
    body = body[(len(body) - 1) // 2 :] if len(body) > 3 else body[-1:]
    columns = (
        [cell for cell in column if not is_missing(cell)] for column in zip(*body, strict=True)
    )
    return [at for at, cells in enumerate(columns) if 2 * sum(map(is_value, cells)) > len(cells)]


def _clashes(row: Row, valued: list[int]) -> bool:
    """Tell whether a row has text where the others have numbers or dates."""
    return any(not (is_value(row[at]) or is_missing(row[at])) for at in valued if at < len(row))


def _is_data(row: Row, valued: list[int], width: int) -> bool:
    if not valued:
        return _is_full(row, width)
    has_key = valued[0] < len(row) and is_value(row[valued[0]])
    return has_key and (len(_trimmed(row)) > 1 or width == 1)


def _is_wordy(row: Row, valued: list[int]) -> bool:
    """Tell whether a row has words where the data have numbers or dates, and none of those."""
    return _clashes(row, valued) and not any(map(is_value, row))


def _share(row: Row, other: Row) -> bool:
    return any(cell and cell == same for cell, same in zip(row, other, strict=False))


def _without_extras(table: Table, valued: list[int]) -> Table:
    """Leave out, with a note, repeated headers, totals, footnotes and any further table."""
    if not len(table) or table.widths.max() < 2:
        return table
    keep = np.ones(len(table), bool)
    above = {_trimmed(row) for row in table.above}
    firsts = {row[0] for row in above if row}
    for row in [row for row, cell in enumerate(table.at(0)) if cell in firsts]:
        keep[row] = _trimmed(table.row(row)) not in above
        titled = row and keep[row - 1] and _is_remark(table, row - 1, valued)
        if titled and _trimmed(table.row(row)) == table.headings:
            keep[row:] = False
            break
    for row in np.flatnonzero(keep)[:0:-1][:MOST_FOOTERS]:
        if not (_is_remark(table, row, valued) or _is_total(table.take(keep), valued)):
            break
        keep[row] = False
    if not keep.all():
        more = f" and {(~keep).sum() - 1:,} more" * int((~keep).sum() > 1)
        why = "left out, as a repeated header, a total, a footnote or a further table"
        warn(f"{table.place(int(keep.argmin()))}{more}: {why}", InputWarning, stacklevel=3)
    return table.take(keep)


def _is_remark(table: Table, row: int, valued: list[int]) -> bool:
    """Tell whether a row is a line of text that cannot be a row of data cut short."""
    text, *rest = table.row(row)
    if not text or text[0].isdigit() or is_value(text) or is_missing(text):
        return False
    if any(rest):  # A sentence may hold the separator.
        return " " in text and 0 in valued and not any(map(is_value, rest))
    apart = 0 in valued or table.after_blank[row] or ": " in text or (" " in text and not rest)
    return apart and table.at(0).count(text) == 1


def _is_total(table: Table, valued: list[int]) -> bool:
    """Tell whether the last row is called a total, and is also unlike the rows above it."""
    last, rest = table.row(-1), table.take(slice(-1))
    if not _TOTAL.fullmatch(label := next(filter(None, last), "")):
        return False
    if label in rest.at(last.index(label)):
        return False
    for at, cell in enumerate(last):
        cells = rest.at(at)
        if at in valued and is_number(cell) and all(map(is_number, cells)) and len(cells) > 2:
            *numbers, total = parse_numbers([*cells, cell], table.place, table.separator)
            if np.isclose(sum(numbers), total):
                return True
        elif (is_value(cell) != (at in valued)) if cell else all(cells):
            return True
    return False


def _fitted(table: Table, valued: list[int], usual: int, ragged: bool) -> Table:
    """Return the table with its row names recognised, or refuse a row that does not fit."""
    if _has_row_names(table):
        table = replace(table, headings=("", *table.headings))
    width = len(table.headings) or usual
    if not table.headings and (ragged or table.separator != ","):
        width = table.widths.max() if ragged else width
    wrong = np.zeros(len(table), bool)
    for row in np.flatnonzero(table.widths > width).tolist():
        wrong[row] = any(table.row(row)[width:])
    short = np.flatnonzero(table.widths < width).tolist()
    if short and not ragged:
        # Where the last column is often empty, a row may stop before it, if its cells are in place.
        optional = table.separator != " " and table.at(width - 1).count("") > max(
            1, len(table) / 10
        )
        for row in short:
            cells = table.row(row)
            wrong[row] = _clashes(cells, valued) or not (
                optional or (len(cells) == 1 and 0 in valued)
            )
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.place(row)}: this row has {len(_trimmed(table.row(row)))} cells where {width} "
            "are expected; give each column a heading and each row a cell for it, and quote any "
            "value that holds the separator"
        )
    return replace(table, widths=np.minimum(table.widths, width))


def _has_row_names(table: Table) -> bool:
    """Tell whether each row begins with a name of its own, for which R writes no heading."""
    width = len(table.headings)
    if not width or table.headings[0] == "" or not len(table) or (table.widths != width + 1).any():
        return False
    names, first = table.at(0), table.row(0)
    if len(set(names)) < len(names) or not any(table.at(width)):
        return False
    # Unquoted, they must not be a value that the separator has split, as it does 12,5.
    split = table.separator == "," and any(map(is_number, map(",".join, pairwise(first[1:]))))
    quoted = f'\n"{names[0]}"' in table.source.text
    return quoted or table.separator == "\t" or (all(map(str.isdecimal, names)) and not split)
