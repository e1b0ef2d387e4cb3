"""Which rows of a file are its header and its data. Every row of data must fit the header."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from warnings import warn

import numpy as np

from applications.tables.cells import is_number, is_value
from applications.tables.extras import count_units, find_data
from applications.tables.rows import ONE_COLUMN, count_names, read_rows
from applications.tables.shape import Shape, is_numbering, is_ruled
from applications.tables.source import Source, read_source
from applications.tables.table import SAMPLE_ROWS, SEPARATORS, Row, Table, cell_at, trimmed
from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath, Ints

Header = Collection[str] | Callable[[Row], bool]

# All but the last lines of a long opening comment, which would crowd the data out of the sample.
_LONG_PREAMBLE = re.compile(r"\A(#([ #].*)?\n)+(?=(#.*\n){20})")


def read_table(
    file: FilePath | Source,
    header: Header = (),
    *,
    ragged: bool = False,
    words: bool = False,
    first_only: bool = False,
) -> Table:
    """Read delimited text or an .xlsx workbook; "-" is standard input.

    Args:
        file: The file, or its text.
        header: Names to look for in the header, or a test that recognises it, if it is optional.
        ragged: Whether any row may end early.
        words: Whether all cells are words, be they numbers or quotation marks, as in a corpus.
        first_only: Whether to leave out further tables that add no dates, and not refuse them.
    """
    names, more = ((), []) if callable(header) else (header, [ONE_COLUMN])
    source = read_source(file)
    text = _LONG_PREAMBLE.sub(lambda comments: "\n" * comments[0].count("\n"), source.text, 1)
    table = read_rows(replace(source, text=text), [*SEPARATORS, *more], names, loose_quotes=words)
    if table.width > 1 and '\n""' in table.text:  # Only in one column is "" a missing value.
        table = table.take(np.fromiter(map(any, table.rows), bool))
    shape = Shape(table, words=words)
    table = _below_header(table, shape, header)
    data = find_data(table, shape, first_only)
    _note(table, np.flatnonzero(~data), "a repeated header, a total, a remark or a further table")
    table = table.take(data)
    if _has_row_names(table):
        table = replace(table, headings=("", *table.headings))
    _check_widths(table, shape, ragged)
    return table


def _below_header(table: Table, shape: Shape, header: Header) -> Table:
    """Return the rows below the titles, the header and any units."""
    top, first = _find_header(table, shape, header)
    if top is not None:
        headings = trimmed(table.rows[top])
        if table.separator == " " and headings[0] == "#" and len(headings) > table.width:
            headings = headings[1:]  # As NumPy writes a header.
        table = replace(table, headings=headings, header_line=int(table.lines[top]))
        first = top + 1 + count_units(table.take(slice(top + 1, None)), shape)
        if not callable(header):  # A caller with a test knows what else its headers hold.
            _note(table, range(top + 1, first), "a row of units or a ruled line")
    return replace(table.take(slice(first, None)), above=table.rows[:first].tolist())


def _find_header(table: Table, shape: Shape, header: Header) -> tuple[int | None, int]:
    """Return the row of the header, if there is one, and the first row that looks like data.

    The header has the most names that were asked for. Among equals it is full, lies above the
    data with no gap between, and has the most words; then it is the last with those names.
    """
    rows, width = table.rows[:SAMPLE_ROWS].tolist(), table.width
    full = [_is_full(row, width) for row in rows]
    first = int(np.argmax([full[at] and shape.has_key(row) for at, row in enumerate(rows)]))
    # Without dates or numbers to set it off, a header that is needed is the first full row.
    last = first if shape.tests or callable(header) else first + 1
    merits: dict[int, tuple[int, ...]] = {}
    for at, row in enumerate(rows):
        # A sentence that stands apart may split by chance, but seldom into as many cells.
        fits = full[at] and (len(trimmed(row)) == width or not table.after_gap[at + 1 :][:1].any())
        names = fits and header(row) if callable(header) else count_names(row, header)
        if at > first and names and (any(map(is_value, row)) or shape.is_usual(row)):
            continue  # Below what looks like data, a name may be a mere cell of it.
        if names or (fits and at < last):
            gaps = sum(table.after_gap[n] or not full[n] for n in range(at + 1, first + 1))
            words = sum(not is_value(cell) for cell in row[:width] if cell)
            repeated = sorted(row) in (sorted(rows[earlier]) for earlier in merits)
            lowest = at if names and not (callable(header) or repeated) else 0
            merits[at] = names, fits, -max(at, first), -gaps, is_numbering(row), words, lowest
    return max(merits, key=merits.__getitem__, default=None), first


def _is_full(row: Row, width: int) -> bool:
    """Tell whether a row fills half of a table's width or more, as a title does not."""
    filled = len(row) - row.count("")
    return 2 * filled >= width and len(trimmed(row)) >= min(width, 2) and not is_ruled(row)


def _note(table: Table, rows: Sequence[int] | Ints, kinds: str) -> None:
    if len(rows):
        more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
        warn(f"{table.place(rows[0])}{more}: left out, as {kinds}", InputWarning, stacklevel=3)


def _has_row_names(table: Table) -> bool:
    """Tell whether each row begins with a name of its own, for which R writes no heading."""
    longer = len(table) > 0 and all(len(row) == table.width + 1 for row in table.rows)
    if not longer or not cell_at(table.headings, 0):
        return False
    names, first = table.column(0), table.rows[0]
    # Unquoted, the extra cell must not be part of a value, such as 12,5 or "light rain".
    split = table.separator == "," and any(map(is_number, map(",".join, pairwise(first[1:]))))
    split |= table.separator == " " and not all(map(is_value, first))
    quoted = f'\n"{names[0]}"' in table.text
    sure = quoted or table.separator == "\t" or (names[0].isdecimal() and not split)
    # An empty last cell may be a stray separator; but only R quotes row numbers and no others.
    numbered = quoted and names[0] == "1" and f'"{first[1]}"' not in table.text
    return sure and len(set(names)) == len(names) and (numbered or any(table.column(table.width)))


def _check_widths(table: Table, shape: Shape, ragged: bool) -> None:
    """Refuse a row with a cell too many or too few, for its cells may have shifted."""
    width = table.width
    lengths = np.fromiter(map(len, table.rows), int)
    odd = np.flatnonzero(lengths != width).tolist()
    padded = odd and lengths.min() == lengths.max() > width
    if padded and 2 * sum(any(row[width:]) for row in table.rows) < len(table):
        return  # A spreadsheet pads every row alike, so a few notes in its margin shift nothing.
    # Where the last column is often empty, a row may stop before it, if its cells are in place.
    empty = table.column(width - 1).count("") if odd and table.separator != " " else 0
    for at, row in zip(odd, table.rows[odd], strict=True):
        may_stop = empty > max(1, len(table) / 10) or (len(row) == 1 and 0 in shape.tests)
        short = len(row) < width and not ragged and (shape.clashes(row) or not may_stop)
        if short or any(row[width:]):
            raise InputError(
                f"{table.place(at)}: this row has {len(trimmed(row))} cells where {width} are "
                "expected; give each column a heading and each row a cell for it, and quote any "
                "value that holds the separator"
            )
