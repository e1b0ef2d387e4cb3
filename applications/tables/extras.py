"""The rows below a header that are not data: units, totals, remarks and repeated headers."""

import re
from itertools import pairwise, takewhile

import numpy as np

from applications.tables.cells import is_date, is_missing, is_value, readings
from applications.tables.shape import TOTAL, Shape, is_alone, is_ruled
from applications.tables.table import SAMPLE_ROWS, Row, Table, cell_at, trimmed
from hmmcore import InputError
from hmmcore.support import Flags

_TIME = re.compile(r"\d\d?:\d\d")
_CODE = re.compile(r"[A-Z]+\d+|\d+[A-Z+]")  # As A7 or 10+, which stand among numbers as data.


def count_units(table: Table, shape: Shape) -> int:
    """Count the first rows that do not fit and have labels of their own, such as "Unit:,USD".

    One that has values and touches the data is a row of data with a slip in it.
    """
    if table.width == 1:
        return len(list(takewhile(is_ruled, table.rows)))
    sample = table.take(slice(SAMPLE_ROWS))
    keys = sample.column(shape.key)
    headers = 1 + sum(trimmed(row) == table.headings for row in sample.rows)
    dashed = [row for row in sample.rows if "-" in row]

    def is_units(row: Row) -> bool:
        if is_ruled(row) or ([row] == dashed and {*row} <= {"-", ""}):
            return True
        key = cell_at(row, shape.key)
        own = is_missing(key) or (keys.count(key) <= headers and not _CODE.fullmatch(key))
        label = cell_at(row, shape.start)
        return own and not (is_value(label) or _TIME.match(label)) and not shape.fits(row)

    rows = list(takewhile(is_units, table.rows[:-2]))
    while rows and shape.has_values(rows[-1]):
        rows.pop()
    return len(rows)


def find_data(table: Table, shape: Shape, first_only: bool) -> Flags:
    """Tell which rows are data. Repeated headers cut a file into parts, each with its footer."""
    doubtful = _doubtful(table, shape)
    data, dates = np.zeros(len(table), bool), set[str]()
    for header, end in pairwise([-1, *_repeated_headers(table, shape, doubtful), len(table)]):
        part = table.take(slice(header + 1, end))
        while len(part) > 1 and (footer := _count_footer(part, shape)):
            part = part.take(slice(-footer))
        own = set(part.column(shape.key)) if shape.dated and len(part) < len(table) else set()
        titled = header > 0 and not data[header - 1] and _has_own_title(table, shape, header)
        if titled and len(part) and not any(map(is_date, own - dates)):
            if first_only or (own and not any(map(is_date, own))):  # As years after months.
                break
            cause = "another table begins here, under a title of its own"
            raise InputError(f"{table.place(header - 1)}: {cause}; remove it, or its title to join")
        data[header + 1 : header + 1 + len(part)] = True
        dates |= own
    data[[at for at in doubtful if shape.is_aside(table.rows[at])]] = False
    return data


def _doubtful(table: Table, shape: Shape) -> list[int]:
    """Return the few rows that are worth a closer look, going by their first cells."""
    labels = table.column(shape.start)
    above = {cell.casefold() for row in table.above for cell in row}
    valued = shape.start in shape.tests
    odd = {
        label
        for label in set(labels)
        if (label[:1].isalpha() and valued) or label[:1] == "#" or label.casefold() in above
    }
    return [at for at, label in enumerate(labels) if label in odd] if odd else []


def _repeated_headers(table: Table, shape: Shape, doubtful: list[int]) -> list[int]:
    """Return the rows that repeat the header or a title, as in files that were joined."""
    # A short header of numbers, such as 0,1, may equal a row of data by chance.
    above = {_folded(row) for row in table.above if len(row) > 3 or not all(map(is_value, row))}
    header, found = _folded(table.headings), []
    for at in doubtful:
        if (row := _folded(table.rows[at])) in above:
            found.append(at)
        elif header in above and sorted(row) == sorted(header):
            cause = "the header is repeated with its columns in another order"
            raise InputError(f"{table.place(at)}: {cause}; give all rows the same order")
    if table.width > 1 or shape.tests:
        return found
    # In one column of text it may be a value. It is one if it would head a file with no rows.
    found = [at for at in found if table.rows[at] == table.headings]
    if not found or np.diff([-1, *found, len(table)]).min() == 1:
        return []
    raise InputError(
        f"{table.place(found[0])}: {table.headings[0]!r} is also the heading; remove such lines if "
        "files were joined, or rename the heading if this is a value"
    )


def _folded(row: Row) -> Row:
    return tuple(cell.casefold() for cell in row)


def _has_own_title(table: Table, shape: Shape, header: int) -> bool:
    """Tell whether a repeated header's title differs from the first by more than its numbers."""
    title = table.rows[header - 1]
    words, *earlier = (re.sub(r"\d+", "", "".join(row)) for row in (title, *table.above))
    titled = table.above[0] != table.rows[header] and not shape.has_values(title)
    return titled and words not in earlier


def _count_footer(table: Table, shape: Shape) -> int:
    """Count the last rows from the first that cannot be a row of data with a slip in it."""
    misfits = len(list(takewhile(lambda row: not shape.fits(row), table.rows[:0:-1])))
    if not misfits:
        return table.width > 1 and (_ends_in_sentence(table, shape) or _ends_in_total(table, shape))
    return next((n for n in range(misfits, 0, -1) if _begins_footer(table, shape, -n)), 0)


def _begins_footer(table: Table, shape: Shape, at: int) -> bool:
    row = table.rows[at]
    if shape.is_aside(row) or is_ruled(row):
        return True
    if shape.has_key(row) or table.width == 1:
        return False
    if table.after_gap[at] > table.after_gap[at - 1] and "\n" not in "".join(table.rows[at - 1]):
        return True  # An empty line sets it apart.
    if shape.has_values(row) or shape.start not in shape.tests:
        return False
    label = cell_at(row, shape.start)
    prose = " " in label or len(row) == 1 or any(label in title for title in table.above)
    return prose or shape.dated


def _ends_in_sentence(table: Table, shape: Shape) -> bool:
    """Tell whether the last row is one cell, and wordier than its column."""
    last = table.rows[-1]
    wordy = cell_at(last, shape.start).count(" ") > 1 and not shape.wordy
    return is_alone(last) and wordy and not shape.has_values(last) and not shape.is_usual(last)


def _ends_in_total(table: Table, shape: Shape) -> bool:
    """Tell whether the last row alone is called a total, or nothing, and is unlike the others."""
    label = next(filter(None, last := table.rows[-1]), "")
    total = TOTAL.fullmatch(label)
    if not total and (cell_at(last, shape.start) or len(table) < 5):  # 3 is 1 + 2 by chance.
        return False
    *labels, own = table.column(last.index(label) if total else shape.start)
    if own in labels:
        return False
    for at in range(len(last)):
        *above, cell = table.column(at)
        if cell and at in shape.tests:
            if _sums_up(cell, above, table.decimal_marks[0], mean=bool(total and total["mean"])):
                return True
        elif total and (is_value(cell) or (not cell and all(above))):
            return True  # It has a number for a word, or a gap in a full column.
    return False


def _sums_up(cell: str, above: list[str], mark: str, *, mean: bool) -> bool:
    """Tell whether a cell holds the sum, or the mean, of others that are not all the same as it."""
    *numbers, total = (readings(each).get(mark, np.nan) for each in (*above, cell))
    summary = np.nansum(numbers) / (max(1, np.isfinite(numbers).sum()) if mean else 1)
    return set(numbers) != {total} and bool(np.isclose(summary, total, atol=0.005))
