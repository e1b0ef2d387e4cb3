"""A table: the one place that finds the header, and holds every row to it."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, pairwise
from warnings import warn

import numpy as np

from applications.tables.cells import is_missing, is_number, is_value, parse_numbers
from applications.tables.rows import SAMPLE_ROWS, Row, Rows, read_rows, trimmed, usual_width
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
        gaps = self.widths.max(initial=0) == 1 and self.after_blank[1:].any()
        return f"{super().description}, {header}" + ", empty lines skipped" * bool(gaps)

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
    folded, wanted = [cell.casefold() for cell in cells], heading.strip().casefold()
    return folded.index(wanted) if wanted in folded else None


def read_table(
    file: FilePath | Source,
    header: Collection[str] | Callable[[Row], bool] = (),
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

    def score(row: Row) -> int:
        """Count how well a row answers to `header`."""
        if callable(header):
            return header(row)
        return sum(find_heading(row, name) is not None for name in header)

    test = (lambda row: score(row) > 0) if header else None
    rows = read_rows(file, test, loose_quotes=loose_quotes, ragged=ragged, comment=comment)
    sample = list(rows.take(slice(SAMPLE_ROWS)))
    reach = max(1, *(len(trimmed(row)) for row in sample))
    sample = [row[:reach] for row in sample]
    width, valued = usual_width(sample), _valued(sample)
    top, first = _find_header(rows, sample, valued, list(map(score, sample)), callable(header))
    while top is not None and width > 1 and _is_units(sample[first:], valued, callable(header)):
        if not callable(header):  # A caller with a test knows what else its headers hold.
            warn(f"{rows.place(first)}: left out, as a row of units", InputWarning, stacklevel=2)
        first += 1
    headings, line = ((), 0) if top is None else (trimmed(sample[top]), int(rows.lines[top]))
    data = vars(rows.take(slice(first, None)))
    table = Table(**data, headings=headings, above=tuple(sample[:first]), header_line=line)
    return _fitted(_without_extras(table, valued), valued, width, ragged)


def _find_header(
    rows: Rows, sample: list[Row], valued: list[int], scores: list[int], optional: bool
) -> tuple[int | None, int]:
    """Return the row of the header, if there is one, and the first row below it or the titles."""
    width = usual_width(sample)
    # R leaves one heading out, and pandas leaves one empty.
    full = [
        2 * sum(map(bool, row)) >= width and len(trimmed(row)) >= min(width, 2) for row in sample
    ]
    keyed = [is_value("".join(row[valued[0] :][:1])) if valued else True for row in sample]
    first = next((at for at in range(len(sample)) if full[at] and keyed[at]), 0)

    def is_named(at: int) -> bool:
        row = sample[at]
        prose = rows.separator == " " and len(row) > width and rows.after_blank[at + 1 :][:1].any()
        if prose or not scores[at] or not (full[at] or (len(row) == width - 1 and not optional)):
            return False
        # Below what looks like data, a name may be a mere cell of it.
        others = (other for other in sample[at + 1 :] if other != row or width == 1)
        return at <= first or not (any(map(is_value, row)) or _shares(row, others))

    def merit(at: int) -> tuple[int, ...]:
        breaks = sum(not full[n] or rows.after_blank[n] for n in range(at + 1, first + 1))
        words = sum(not is_value(cell) for cell in sample[at][:width])
        return scores[at], -breaks, len(trimmed(sample[at])) >= width, words, -at

    # Without numbers or dates, only names tell a header from data.
    unnamed = [at for at in range(first) if full[at]] if valued or optional else [first]
    top = max(list(filter(is_named, range(len(sample)))) or unnamed, key=merit, default=None)
    return top, first if top is None else top + 1


def _valued(sample: list[Row]) -> list[int]:
    """Return the columns that hold numbers or dates, in rows of the usual width."""
    width = usual_width(sample)
    body = [row for row in sample if len(row) == width]
    body = body[(len(body) - 1) // 2 :] if len(body) > 3 else body[-1:]
    columns = (list(filterfalse(is_missing, column)) for column in zip(*body, strict=True))
    return [at for at, cells in enumerate(columns) if 2 * sum(map(is_value, cells)) > len(cells)]


def _clashes(row: Row, valued: list[int]) -> bool:
    """Tell whether a row has text where the others have numbers or dates."""
    return any(not (is_value(row[at]) or is_missing(row[at])) for at in valued if at < len(row))


def _is_units(rows: list[Row], valued: list[int], in_header: bool) -> bool:
    """Tell whether the first row has words or dashes where the others have numbers or dates."""
    if len(rows) < (2 if in_header else 4) or not valued or any(map(is_value, rows[0])):
        return False
    wordy = _clashes(rows[0], valued) or set(rows[0]) <= {"", "-"}
    return wordy and (in_header or not _shares(rows[0], rows[1:]))


def _shares(row: Row, others: Iterable[Row]) -> bool:
    """Tell whether a cell of a row recurs in its column, as data do."""
    pairs = (pair for other in others for pair in zip(row, other, strict=False))
    return any(cell == same and cell not in ("", "-") for cell, same in pairs)


def _without_extras(table: Table, valued: list[int]) -> Table:
    """Leave out, with a note, repeated headers, totals, footnotes and any further table."""
    if not len(table) or table.widths.max() < 2:
        return table
    keep = np.ones(len(table), bool)
    above = {trimmed(row) for row in table.above}
    firsts = {row[0] for row in above if row}
    for row in [row for row, cell in enumerate(table.at(0)) if cell in firsts]:
        keep[row] = trimmed(table.row(row)) not in above
        titled = row and keep[row - 1] and _is_remark(table, row - 1, valued)
        if titled and trimmed(table.row(row)) == table.headings:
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
        sentence = " " in text and not any(map(is_value, rest))
        return 0 in valued and (table.after_blank[row] if table.separator == " " else sentence)
    apart = 0 in valued or table.after_blank[row] or ": " in text or (" " in text and not rest)
    return apart and table.at(0).count(text) == 1


def _is_total(table: Table, valued: list[int]) -> bool:
    """Tell whether the last row is called a total, and is also unlike the rows above it."""
    last, rest = table.row(-1), table.take(slice(-1))
    label = next(filter(None, last), "")
    if not _TOTAL.fullmatch(label) or label in rest.at(last.index(label)):
        return False
    for at, cell in enumerate(last):
        cells = rest.at(at)
        if is_missing(cell):
            if not cell and all(cells):
                return True
        elif is_value(cell) != (at in valued):
            return True
        elif len(cells) > 1 and all(map(is_number, [cell, *cells])):
            *numbers, total = parse_numbers([*cells, cell], table.place, table.separator)
            summary = np.mean if label.lower().startswith(("mean", "av")) else np.sum
            if set(numbers) != {total} and np.isclose(summary(numbers), total, atol=0.005):
                return True
    return False


def _fitted(table: Table, valued: list[int], usual: int, ragged: bool) -> Table:
    """Return the table with its row names recognised, or refuse a row that does not fit."""
    if _has_row_names(table):
        table = replace(table, headings=("", *table.headings))
    width = len(table.headings) or (int(table.widths.max()) if ragged else usual)
    wrong = np.zeros(len(table), bool)
    for row in np.flatnonzero(table.widths > width).tolist():
        wrong[row] = any(table.row(row)[width:])
    if not ragged and (short := np.flatnonzero(table.widths < width).tolist()):
        # Where the last column is often empty, a row may stop before it, if its cells are in place.
        often = table.at(width - 1).count("") > max(1, len(table) / 10) and table.separator != " "
        for row in short:
            only_key = table.widths[row] == 1 and 0 in valued
            wrong[row] = _clashes(table.row(row), valued) or not (often or only_key)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.place(row)}: this row has {len(trimmed(table.row(row)))} cells where {width} "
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
