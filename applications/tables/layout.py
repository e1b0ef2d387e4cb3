"""Which rows of a file are its header and its data. Every row of data must fit the header."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from warnings import warn

import numpy as np

from applications.tables.cells import is_missing, is_number, is_value, readings
from applications.tables.rows import ONE_COLUMN, count_names, read_rows
from applications.tables.source import Source, read_source
from applications.tables.table import SAMPLE_ROWS, SEPARATORS, Row, Table, cell_at, trimmed
from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath, Ints

Header = Collection[str] | Callable[[Row], bool]

_RULE = re.compile(r"-?|[-:=+]{3,}")  # A cell of the line under a header, as in Markdown.
_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|(?P<mean>mean|average)) ?:?", re.IGNORECASE)


def read_table(
    file: FilePath | Source, header: Header = (), *, ragged: bool = False, words: bool = False
) -> Table:
    """Read delimited text or an .xlsx workbook; "-" is standard input.

    Args:
        file: The file, or its text.
        header: Names to look for in the header, or a test that recognises it, if it is optional.
        ragged: Whether any row may end early.
        words: Whether all cells are words, be they numbers or quotation marks, as in a corpus.
    """
    names, more = ((), []) if callable(header) else (header, [ONE_COLUMN])
    table = read_rows(read_source(file), [*SEPARATORS, *more], names, loose_quotes=words)
    if not words:  # The later rows of the sample lie below any titles.
        later = table.take(slice(min(len(table), SAMPLE_ROWS) // 3, SAMPLE_ROWS))
        table = replace(table, valued=later.mostly(is_value))
    table = _without_extras(_below_header(table, header))
    if _has_row_names(table):
        table = replace(table, headings=("", *table.headings))
    _check_widths(table, ragged)
    return table


def _below_header(table: Table, header: Header) -> Table:
    """Return the rows below the titles, the header and any units."""
    rows = table.rows[:SAMPLE_ROWS].tolist()
    top, first = _find_header(table, rows, header)
    if top is not None:
        headings = trimmed(rows[top])
        if table.separator == " " and headings[0] == "#" and len(headings) > table.width:
            headings = headings[1:]  # As NumPy writes a header.
        while first + 2 < len(rows) and _is_units(table, rows[first], rows[first:]):
            first += 1
        if not callable(header):  # A caller with a test knows what else its headers hold.
            _note(table, range(top + 1, first), "a row of units or a ruled line")
        table = replace(table, headings=headings, header_line=int(table.lines[top]))
    return replace(table.take(slice(first, None)), above=rows[:first])


def _find_header(table: Table, rows: list[Row], header: Header) -> tuple[int | None, int]:
    """Return the row of the header, if there is one, and the first row below it or the titles."""
    width, keys = table.width, table.valued[:1]
    full = [2 * sum(map(bool, row)) >= width and len(trimmed(row)) >= min(width, 2) for row in rows]
    keyed = [all(is_value(cell_at(row, at)) for at in keys) for row in rows]
    first, merits = int(np.logical_and(full, keyed).argmax()), {}
    for at, row in enumerate(rows):
        # A sentence that stands apart may split by chance, but seldom into as many cells.
        fits = full[at] and (len(trimmed(row)) == width or not table.after_gap[at + 1 :][:1].any())
        names = fits and header(row) if callable(header) else count_names(row, header)
        if names and at > first and (any(map(is_value, row)) or _recurs(row, rows)):
            continue  # Below what looks like data, a name may be a mere cell of it.
        # Without numbers or dates, a header that is needed is the first full row.
        if names or (fits and at < first + (not keys and not callable(header))):
            gaps = sum(table.after_gap[n] or not full[n] for n in range(at + 1, first + 1))
            words = sum(not is_value(cell) for cell in row[:width] if cell)
            merits[at] = names, fits, -max(at, first), -gaps, gaps and at, words
    top = max(merits, key=merits.__getitem__, default=None)
    return top, first if top is None else top + 1


def _is_units(table: Table, row: Row, rows: list[Row]) -> bool:
    """Tell whether a row is a ruled line, or has labels of its own where the data have values."""
    if table.width < 2 or any(map(is_value, row)):
        return False
    labels = _clashes(table, row) or all(map(_RULE.fullmatch, row))
    return labels and (len(table.valued) > 1 or not _recurs(row, rows))


def _clashes(table: Table, row: Row) -> bool:
    """Tell whether a row has text where the data have values."""
    return not all(is_value(row[at]) or is_missing(row[at]) for at in table.valued if at < len(row))


def _recurs(row: Row, rows: list[Row]) -> bool:
    """Tell whether a cell of a row recurs in its column, as data do. A header may recur whole."""
    others = (other for other in rows if other is not row and (other != row or len(row) == 1))
    cells = {(at, cell) for at, cell in enumerate(row) if cell not in ("", "-")}
    return any(cells.intersection(enumerate(other)) for other in others)


def _without_extras(table: Table) -> Table:
    """Leave out repeated headers, the footers above them and at the end, and a further table."""
    kept, begin = np.zeros(len(table), bool), 0
    for end in [*_repeated_headers(table), len(table)]:
        body = section = table.take(slice(begin, end))
        while len(body) > 1 and table.width > 1 and (_ends_in_remark(body) or _ends_in_total(body)):
            body = body.take(slice(-1))
        kept[begin : begin + len(body)], begin = True, end + 1
        headed = table.headings in map(trimmed, table.rows[end:begin])
        if headed and len(body) < len(section) and _ends_in_remark(section):
            break  # A header under a title of its own begins a further table.
    _note(table, np.flatnonzero(~kept), "a repeated header, a total, a footnote or a further table")
    return table.take(kept)


def _repeated_headers(table: Table) -> list[int]:
    """Return the rows that repeat the header or a title, as in files that were joined."""
    above = set(table.above) if table.width > 1 else {table.headings}
    found = [at for at, row in enumerate(table.rows.tolist()) if row in above]
    if not found or table.width > 1 or _clashes(table, table.headings):
        return found
    # In one column of text it may be a value. It is one if it would head a file with no rows.
    if np.diff([-1, *found, len(table)]).min() == 1:
        return []
    raise InputError(
        f"{table.place(found[0])}: {table.headings[0]!r} is also the heading; remove such lines if "
        "files were joined, or rename the heading if this is a value"
    )


def _ends_in_remark(table: Table) -> bool:
    """Tell whether the last row is a line of text that cannot be a row of data cut short."""
    start = min(table.mostly(bool), default=0)  # A sheet's first columns may be empty.
    text, *rest = table.rows[-1][start:] or [""]
    if is_missing(text) or text[0].isdigit() or any(map(is_value, (text, *rest))):
        return False
    if start in table.valued:  # A sentence may hold the separator.
        apart = table.separator == " " and bool(table.after_gap[-1])
        return apart or not any(rest) or " " in text or ":" in text
    # Padded with empty cells, it may be data, unless it is wordier than its column.
    labels = table.column(start)[: len(table) // 2]
    wordy = (": " in text or text.count(" ") > 1) and all(cell.count(" ") < 2 for cell in labels)
    return not any(rest) and (wordy or (" " in text and not rest)) and text not in labels


def _ends_in_total(table: Table) -> bool:
    """Tell whether the last row is called a total, and is also unlike the rows above it."""
    last = table.rows[-1]
    label = _TOTAL.fullmatch(next(filter(None, last), ""))
    if not label or table.column(last.index(label[0])).count(label[0]) > 1:
        return False

    def is_unlike(at: int) -> bool:
        *above, cell = cells = table.column(at)
        if at not in table.valued or not cell:
            return is_value(cell) or (not cell and all(above))
        *numbers, total = (readings(each).get(table.decimal_marks[0], np.nan) for each in cells)
        summary = np.nansum(numbers) / (max(1, np.isfinite(numbers).sum()) if label["mean"] else 1)
        return set(numbers) != {total} and bool(np.isclose(summary, total, atol=0.005))

    return _clashes(table, last) or any(map(is_unlike, range(len(last))))


def _note(table: Table, rows: Sequence[int] | Ints, kinds: str) -> None:
    if len(rows):
        more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
        warn(f"{table.place(rows[0])}{more}: left out, as {kinds}", InputWarning, stacklevel=4)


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
    return sure and len(set(names)) == len(names) and any(table.column(table.width))


def _check_widths(table: Table, ragged: bool) -> None:
    """Refuse a row with a cell too many or too few, for its cells may have shifted."""
    width = table.width
    odd = np.flatnonzero(np.fromiter(map(len, table.rows), int) != width).tolist()
    # Where the last column is often empty, a row may stop before it, if its cells are in place.
    empty = table.column(width - 1).count("") if odd and table.separator != " " else 0
    for at, row in zip(odd, table.rows[odd], strict=True):
        may_stop = empty > max(1, len(table) / 10) or (len(row) == 1 and 0 in table.valued)
        short = len(row) < width and not ragged and (_clashes(table, row) or not may_stop)
        if short or any(row[width:]):
            raise InputError(
                f"{table.place(at)}: this row has {len(trimmed(row))} cells where {width} are "
                "expected; give each column a heading and each row a cell for it, and quote any "
                "value that holds the separator"
            )
