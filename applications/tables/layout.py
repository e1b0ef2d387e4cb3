"""Which rows of a file are its header and its data. Every row of data must fit the header."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import filterfalse, pairwise
from statistics import mode
from warnings import warn

import numpy as np

from applications.tables.cells import is_missing, is_number, is_value
from applications.tables.rows import ONE_COLUMN, SAMPLE_ROWS, count_names, read_rows
from applications.tables.source import Source
from applications.tables.table import SEPARATORS, Row, Table, trimmed
from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath

MOST_FOOTERS = 20  # Rows of totals and footnotes below a table.
_RULE = re.compile(r"-?|[-:=+]{3,}")  # A cell of the line under a header, as in Markdown.
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|(?P<mean>mean|average)) ?:?", re.IGNORECASE)


def read_table(
    file: FilePath | Source,
    header: Collection[str] | Callable[[Row], bool] = (),
    *,
    loose_quotes: bool = False,
    ragged: bool = False,
    words: bool = False,
) -> Table:
    """Read delimited text or an .xlsx workbook; "-" is standard input.

    Args:
        file: The file, or its text.
        header: Names to look for in the header, or a test that recognises it, if it is optional.
        loose_quotes: Whether a quotation mark is an ordinary character, unless a pair wraps a cell.
        ragged: Whether any row may end early.
        words: Whether all cells are words, so that numbers do not show where the data begin.

    Raises:
        InputError: The file is empty or is not text, or a row does not fit the header.
    """
    optional = callable(header)
    names, more = ((), []) if callable(header) else (header, [ONE_COLUMN])
    table = read_rows(file, [*SEPARATORS, *more], names, loose_quotes=loose_quotes)
    sample = list(table.take(slice(SAMPLE_ROWS)))
    reach = max(1, *(len(trimmed(row)) for row in sample))
    sample = [row[:reach] for row in sample]
    shape = replace(_Shape.of(sample), valued=[]) if words else _Shape.of(sample)
    scores = [header(row) if callable(header) else count_names(row, header) for row in sample]
    top, first = _find_header(table, sample, shape, scores, optional)
    if top is not None:
        while _is_units(sample[first:], shape, optional):
            if not optional:  # A caller with a test knows what else its headers hold.
                why = "left out, as a row of units or a ruled line"
                warn(f"{table.place(first)}: {why}", InputWarning, stacklevel=2)
            first += 1
        headings = trimmed(sample[top])
        if table.separator == " " and headings[0] == "#" and len(headings) > shape.width:
            headings = headings[1:]  # As NumPy writes a header.
        table = replace(table, headings=headings, header_line=int(table.lines[top]))
    table = replace(table.take(slice(first, None)), above=tuple(sample[:first]))
    return _fitted(_without_extras(table, shape), shape, ragged)


@dataclass(frozen=True)
class _Shape:
    """What a row of data is like: its width, and the columns that hold numbers or dates."""

    width: int
    valued: list[int]

    @classmethod
    def of(cls, sample: list[Row]) -> "_Shape":
        """Find the shape from the later rows of the commonest width, which are below any titles."""
        width = mode(map(len, reversed(sample)))
        body = [row for row in sample if len(row) == width]
        body = body[max(1, (len(body) - 1) // 2) :] or body
        columns = (list(filterfalse(is_missing, column)) for column in zip(*body, strict=True))
        mostly = [2 * sum(map(is_value, cells)) > len(cells) for cells in columns]
        return cls(width, np.flatnonzero(mostly).tolist())

    def is_filled(self, row: Row) -> bool:
        """Tell whether a row has cells in most columns, as a title does not."""
        return 2 * sum(map(bool, row)) >= self.width and len(trimmed(row)) >= min(self.width, 2)

    def is_data(self, row: Row) -> bool:
        """Tell whether a row is filled, and has a value in the first column that should."""
        keys = ("".join(row[at : at + 1]) for at in self.valued[:1])
        return self.is_filled(row) and all(map(is_value, keys))

    def clashes(self, row: Row) -> bool:
        """Tell whether a row has text where the data have values."""
        cells = (row[at] for at in self.valued if at < len(row))
        return not all(is_value(cell) or is_missing(cell) for cell in cells)


def _is_units(rows: list[Row], shape: _Shape, expected: bool) -> bool:
    """Tell whether the first row is a ruled line, or has labels where the data have values."""
    if len(rows) < 2 or shape.width < 2 or any(map(is_value, rows[0])):
        return False
    labels = shape.clashes(rows[0]) or all(map(_RULE.fullmatch, rows[0]))
    return labels and (expected or (len(rows) > 3 and not _recurs(rows)))


def _recurs(rows: list[Row]) -> bool:
    """Tell whether a cell of the first row recurs in its column, as data do."""
    first = rows[0]
    others = (row for row in rows[1:] if row != first or len(row) == 1)  # A header may be repeated.
    pairs = (pair for row in others for pair in zip(first, row, strict=False))
    return any(cell == same and cell not in ("", "-") for cell, same in pairs)


def _find_header(
    table: Table, sample: list[Row], shape: _Shape, scores: list[int], optional: bool
) -> tuple[int | None, int]:
    """Return the row of the header, if there is one, and the first row below it or the titles."""
    first = next((at for at, row in enumerate(sample) if shape.is_data(row)), 0)

    def is_title(at: int) -> bool:
        """Too empty for a header, or a sentence that stands apart and splits by chance."""
        extra = len(sample[at]) - shape.width
        odd = extra < 0 or (extra > 0 and table.separator == " ")
        return not shape.is_filled(sample[at]) or (odd and any(table.after_blank[at + 1 :][:1]))

    def is_named(at: int) -> bool:
        as_in_r = len(sample[at]) == shape.width - 1 and not optional  # Row names have no heading.
        if not scores[at] or (is_title(at) and not as_in_r):
            return False
        # Below what looks like data, a name may be a mere cell of it.
        return at <= first or not (any(map(is_value, sample[at])) or _recurs(sample[at:]))

    def merit(at: int) -> tuple[int, ...]:
        """The most names, then the fewest breaks before the data, then the fullest row of words."""
        breaks = sum(is_title(n) or table.after_blank[n] for n in range(at + 1, first + 1))
        words = sum(not is_value(cell) for cell in sample[at][: shape.width])
        return scores[at], -breaks, len(trimmed(sample[at])) >= shape.width, words, -at

    # Without numbers or dates, only names tell a header from data.
    unnamed = filterfalse(is_title, range(first)) if shape.valued or optional else [first]
    top = max(list(filter(is_named, range(len(sample)))) or unnamed, key=merit, default=None)
    return top, first if top is None else top + 1


def _without_extras(table: Table, shape: _Shape) -> Table:
    """Leave out, with a note, repeated headers, totals, footnotes and any further table."""
    if table.widths.max(initial=0) < 2:
        return table
    keep = np.ones(len(table), bool)
    above = set(map(trimmed, table.above))
    firsts = {row[0] for row in above if row}
    for row in [row for row, cell in enumerate(table.at(0)) if cell in firsts]:
        cells = trimmed(table.row(row))
        keep[row] = cells not in above
        if cells == table.headings and row and keep[row - 1] and _is_remark(table, row - 1, shape):
            keep[row:] = False  # The remark is the title of a further table.
            break
    for row in np.flatnonzero(keep)[:0:-1][:MOST_FOOTERS]:
        if not (_is_remark(table, row, shape) or _ends_in_total(table.take(keep), shape)):
            break
        keep[row] = False
    if count := int((~keep).sum()):
        more = f" and {count - 1:,} more" if count > 1 else ""
        why = "left out, as a repeated header, a total, a footnote or a further table"
        warn(f"{table.place(int(keep.argmin()))}{more}: {why}", InputWarning, stacklevel=3)
    return table.take(keep)


def _is_remark(table: Table, row: int, shape: _Shape) -> bool:
    """Tell whether a row is a line of text that cannot be a row of data cut short."""
    text, *rest = table.row(row)
    if not text or text[0].isdigit() or is_value(text) or is_missing(text):
        return False
    clashes, after_blank = 0 in shape.valued, table.after_blank[row]
    if any(rest):  # A sentence may hold the separator.
        sentence = (" " in text or ":" in text) and not any(map(is_value, rest))
        return clashes and (after_blank or sentence)
    apart = clashes or after_blank or ": " in text or (" " in text and not rest)
    return apart and table.at(0).count(text) == 1


def _ends_in_total(table: Table, shape: _Shape) -> bool:
    """Tell whether the last row is called a total, and is also unlike the rows above it."""
    last, rest = table.row(-1), table.take(slice(-1))
    label = next(filter(None, last), "")
    if not (match := _TOTAL.fullmatch(label)) or label in rest.at(last.index(label)):
        return False
    for at, cell in enumerate(last):
        if is_missing(cell):
            unlike = not cell and all(rest.at(at))
        elif at in shape.valued and len(rest) > 1 and all(map(is_number, table.at(at))):
            *numbers, total = table.numbers(at)
            summary = np.mean(numbers) if match["mean"] else np.sum(numbers)
            unlike = set(numbers) != {total} and bool(np.isclose(summary, total, atol=0.005))
        else:
            unlike = is_value(cell) != (at in shape.valued)
        if unlike:
            return True
    return False


def _fitted(table: Table, shape: _Shape, ragged: bool) -> Table:
    """Return the table with its row names recognised, or refuse a row that does not fit."""
    if _has_row_names(table):
        table = replace(table, headings=("", *table.headings))
    width = len(table.headings) or (int(table.widths.max()) if ragged else shape.width)
    odd = np.flatnonzero(table.widths > width if ragged else table.widths != width).tolist()
    # Where the last column is often empty, a row may stop before it, if its cells are in place.
    empty = table.at(width - 1).count("") if odd and table.separator != " " else 0
    for row in odd:
        cells = table.row(row)
        may_stop = empty > max(1, len(table) / 10) or (len(cells) == 1 and 0 in shape.valued)
        if any(cells[width:]) or (len(cells) < width and (shape.clashes(cells) or not may_stop)):
            raise InputError(
                f"{table.place(row)}: this row has {len(trimmed(cells))} cells where {width} are "
                "expected; give each column a heading and each row a cell for it, and quote any "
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
    # Unquoted, the extra cell must not be part of a value, such as 12,5 or "light rain".
    split = table.separator == "," and any(map(is_number, map(",".join, pairwise(first[1:]))))
    split |= table.separator == " " and not all(map(is_value, first))
    quoted = f'\n"{names[0]}"' in table.source.text
    return quoted or table.separator == "\t" or (all(map(str.isdecimal, names)) and not split)
