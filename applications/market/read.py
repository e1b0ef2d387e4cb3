"""Price files as brokers, data vendors and spreadsheets export them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from applications.market.amounts import is_missing, looks_like_amount, parse_amounts
from applications.market.columns import Column, choose_column
from applications.market.dates import looks_like_date, parse_dates
from applications.market.prices import clean_prices
from applications.reading import about
from applications.tables import SAMPLE_ROWS, Row, Table, read_table
from hmmcore import InputError
from hmmcore.support import FilePath

_DATE_HEADING = re.compile(r"<?(\w+[ _])?(date|datum|day|(date)?time(stamp)?)>?", re.IGNORECASE)
_TICKER_HEADING = re.compile(r"\W*(tickers?|symbols?|tic|isin|permno)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    """Where things are in a table: the column of dates, the header, and the rows of data."""

    date: int
    header: list[Row]
    body: list[int]


def read_prices(
    file: FilePath,
    column: str | None = None,
    date_order: str | None = None,
    time_zone: str | None = None,
) -> pd.Series:
    """Read the closing prices in a delimited text file; adjusted closes, if it has them.

    Args:
        file: The file, which may be gzipped, or "-" for standard input.
        column: The heading or number (from 1) of the prices, or one of the file's tickers.
        date_order: "dmy", "mdy" or "ymd", for dates that are ambiguous throughout the file.
        time_zone: The exchange's, such as "Asia/Tokyo", for times that are written in another.

    Returns:
        Positive prices by date, oldest first, named after their column. Days without a price
        are left out, and `attrs["skipped"]` counts them.

    Example:
        >>> import hmm_datasets
        >>> prices = read_prices(hmm_datasets.embedded("wti"))
        >>> float(prices["1986-01-03"])
        26.0
    """
    table = read_table(file)
    layout = _find_layout(table)
    _check_widths(table, layout)
    body, column = _one_ticker(table, layout, None if column is None else str(column))
    chosen = choose_column(_numeric_columns(table, layout), column, table.name)
    rows = [row for row in body if not is_missing(_cell(table.rows[row], chosen.position))]
    if not rows:
        raise InputError(f"{table.name}: {chosen.name!r} holds no prices; pass another --column")

    def place(index: int) -> str:
        return table.place(rows[index])

    def cells(position: int) -> list[str]:
        return [_cell(table.rows[row], position) for row in rows]

    dates = parse_dates(cells(layout.date), place, date_order, time_zone)
    amounts = parse_amounts(cells(chosen.position), place, table.separator)
    with about(table.name):
        lines = [table.lines[row] for row in rows]
        prices = clean_prices(pd.Series(amounts, dates, name=chosen.name), lines)
    prices.attrs["skipped"] = len(body) - len(rows)
    return prices


def _find_layout(table: Table) -> _Layout:
    rows = table.rows
    date, is_date = _date_column(table)

    def dated(row: int) -> bool:
        return is_date(_cell(rows[row], date))

    def priced(row: int) -> bool:
        return any(looks_like_amount(cell) for at, cell in enumerate(rows[row]) if at != date)

    def starts_data(row: int) -> bool:
        # A date in a title has no number beside it and no date below it.
        if dated(row):
            return priced(row) or row + 1 == len(rows) or dated(row + 1)
        # Numbers just below the header are data, and a slip in their date must be reported.
        headed = row > 0 and _DATE_HEADING.fullmatch(_cell(rows[row - 1], date))
        return bool(headed and priced(row) and row + 1 < len(rows) and dated(row + 1))

    first = next(filter(starts_data, range(len(rows))), len(rows) - 1)
    last = len(rows) - 1
    while last > first and not (dated(last) or _cell(rows[last], date)[:1].isdigit()):
        last -= 1  # Totals and footnotes.
    above = set(rows[:first])  # Files that were joined end to end repeat their header.
    body = [row for row in range(first, last + 1) if rows[row] not in above]
    widths = sorted(_width(rows[row]) for row in body[:SAMPLE_ROWS])
    return _Layout(date, _header(rows[:first], widths[len(widths) // 2], date), body)


def _check_widths(table: Table, layout: _Layout) -> None:
    """Refuse a row with cells to spare, such as an unquoted 1,215.40 makes."""
    if layout.header:
        width = max(map(_width, layout.header))
    elif table.separator == ",":
        width = min(len(table.rows[row]) for row in layout.body)
    else:
        return
    width = max(width, layout.date + 1, 2)
    for row in layout.body:
        if any(map(looks_like_amount, table.rows[row][width:])):
            raise InputError(
                f"{table.place(row)}: this row has {_width(table.rows[row])} cells where {width} "
                "are expected; name every column, and quote any value that holds the separator"
            )


def _date_column(table: Table) -> tuple[int, Callable[[str], bool]]:
    """Return the position of the dates, and the test that tells a date from a heading."""
    sample = table.rows[:SAMPLE_ROWS]
    positions = range(max(map(len, sample)))
    dates = [
        {cell for row in sample if looks_like_date(cell := _cell(row, at))} for at in positions
    ]
    most = max(map(len, dates))
    # Bare numbers are dates only under a heading that says so.
    headed = [at for row in sample for at, cell in enumerate(row) if _DATE_HEADING.fullmatch(cell)]
    for at in headed:
        if sum(looks_like_amount(_cell(row, at)) for row in sample) > 2 * most:
            return at, looks_like_amount
    if not most:
        raise InputError(
            f"{table.name}: found no dates; each row needs a date, such as 2024-01-31, and a price"
        )
    return next(at for at in [*headed, *positions] if 2 * len(dates[at]) > most), looks_like_date


def _header(above: list[Row], width: int, date: int) -> list[Row]:
    """Pick the row of headings from among titles, notes and units; before it, any of tickers."""
    full = [row for row in above if 2 * sum(map(bool, row)) >= width and _width(row) > 1]
    tickers = [row for row in full[-3:] if _TICKER_HEADING.fullmatch(_cell(row, date))]

    def merit(row: Row) -> tuple[bool, int]:
        ranks = (Column(at, (cell,)).rank for at, cell in enumerate(row) if at != date)
        return bool(_DATE_HEADING.fullmatch(_cell(row, date))), -min(ranks)

    names = [row for row in reversed(full) if row not in tickers]
    best = max(names, key=merit, default=None)
    # A comma in the title of a file without a header must not make it one.
    if best is None or (len(best) < width and not merit(best)[0]):
        return tickers[-1:]
    return [*tickers[-1:], best]


def _numeric_columns(table: Table, layout: _Layout) -> list[Column]:
    """Return the columns that hold numbers, judged from rows spread over the whole file."""
    sample = [table.rows[row] for row in layout.body[:: len(layout.body) // SAMPLE_ROWS + 1]]
    return [
        Column(at, tuple(_cell(row, at) for row in layout.header))
        for at in range(max(map(len, sample)))
        if at != layout.date and any(looks_like_amount(_cell(row, at)) for row in sample)
    ]


def _one_ticker(table: Table, layout: _Layout, wanted: str | None) -> tuple[list[int], str | None]:
    """Narrow a file with a column of tickers to one; return its rows and the column wanted."""
    names = layout.header[-1] if layout.header else ()
    at = next((at for at, name in enumerate(names) if _TICKER_HEADING.fullmatch(name)), None)
    if at is None or at == layout.date:
        return layout.body, wanted
    rows: dict[str, list[int]] = {}
    for row in layout.body:
        rows.setdefault(_cell(table.rows[row], at).upper(), []).append(row)
    if wanted and wanted.upper() in rows:
        return rows[wanted.upper()], None
    if len(tickers := list(filter(None, rows))) > 1:
        raise InputError(
            f"{table.name}: there are several tickers ({', '.join(tickers[:12])}"
            f"{', ...' if tickers[12:] else ''}); choose one, as in --column {tickers[0]}"
        )
    return layout.body, wanted


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def _width(row: Row) -> int:
    """Count the cells up to the last that is filled."""
    return max(at for at, cell in enumerate(row) if cell) + 1
