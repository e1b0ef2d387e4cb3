"""Price files as brokers, data vendors and spreadsheets export them."""

import re

import numpy as np
import pandas as pd

from applications.market.columns import Column, choose_column
from applications.market.prices import refuse_intraday
from applications.market.values import Splits, as_prices, named_column, values_with_signs
from applications.market.zones import exchange_days
from applications.reading import about
from applications.tables import SAMPLE_ROWS, Row, Table, is_date, is_number, read_table
from hmmcore import InputError
from hmmcore.support import FilePath

_DATE_HEADING = re.compile(r"<?(\w+[ _])?(date|datum|day|(date)?time(stamp)?)>?", re.IGNORECASE)
_TICKER_HEADING = re.compile(r"\W*(tickers?|symbols?|tic|isin|permno)\W*", re.IGNORECASE)
_UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.0*)?")  # From 2001 to 2033, in any unit.
_NO_VALUE = ("-99.99", "-999")  # In Kenneth French's data library.


def read_prices(
    file: FilePath,
    column: str | None = None,
    date_order: str | None = None,
    time_zone: str | None = None,
    values: str | None = None,
    splits: Splits = None,
) -> pd.Series:
    """Read the closing prices in delimited text or a workbook; adjusted closes, if it has them.

    Args:
        file: The file, which may be gzipped, or "-" for standard input.
        column: The heading or number (from 1) of the prices, or one of the file's tickers.
        date_order: "dmy", "mdy" or "ymd", for dates that are ambiguous throughout the file.
        time_zone: The exchange's, such as "Asia/Tokyo", for times that are written in another.
        values: What the numbers are, if not prices; see `as_prices`.
        splits: The dates of share splits, or "none"; see `as_prices`.

    Returns:
        Prices by date, oldest first, named after their column. Days without a price
        are left out, and `attrs["skipped"]` counts them; `attrs["description"]` says how the file
        was read.

    Example:
        >>> import hmm_datasets
        >>> prices = read_prices(hmm_datasets.embedded("wti"))
        >>> float(prices["1986-01-03"])
        26.0
    """
    table = read_table(file, _is_header)
    sample = table.take(slice(None, None, len(table) // SAMPLE_ROWS + 1))
    cells = [list(filter(None, sample.at(at))) for at in range(sample.widths.max(initial=0))]
    date = _date_column(table, cells)
    header = [row for row in table.above[-3:] if _names_tickers(row, date)] + [table.headings]
    columns = [
        Column(at, tuple("".join(row[at : at + 1]) for row in header))
        for at in range(len(cells))
        if at != date and any(map(is_number, cells[at]))
    ]
    rows, column = _one_ticker(table, date, columns, None if column is None else str(column))
    chosen = choose_column(columns, column or named_column(columns, values), table.name)
    amounts = rows.numbers(chosen.position, _NO_VALUE)
    priced = rows.take(~np.isnan(amounts))
    if not len(priced):
        raise InputError(f"{table.name}: {chosen.name!r} holds no prices; pass another --column")
    dates = exchange_days(priced.column(date), priced.place, date_order, time_zone)
    with about(table.name):
        series = pd.Series(amounts[~np.isnan(amounts)], dates, name=chosen.name)
        refuse_intraday(priced.column(date), dates)
        values = values_with_signs(values, priced.column(chosen.position))
        prices = as_prices(series, values, splits, priced.lines.tolist())
    prices.attrs.update(skipped=len(rows) - len(priced), description=table.description)
    return prices


def _is_header(row: Row) -> bool:
    """Tell the row of headings from one of tickers or of notes."""
    named = any(_DATE_HEADING.fullmatch(cell) or Column(0, (cell,)).is_price for cell in row)
    return named and not any(map(is_date, row)) and not any(map(is_number, row[1:2]))


def _names_tickers(row: Row, date: int) -> bool:
    return bool(_TICKER_HEADING.fullmatch("".join(row[date : date + 1])))


def _date_column(table: Table, cells: list[list[str]]) -> int:
    """Return the position of the dates. Bare numbers need a heading, unless they are Unix times."""
    header = (table.headings, *table.above[-1:])
    headed = [at for row in header for at, cell in enumerate(row) if _DATE_HEADING.fullmatch(cell)]
    everywhere = range(len(cells))
    for test, positions in (
        (is_date, [*headed, *everywhere]),
        (is_number, headed),
        (_UNIX_TIME.fullmatch, everywhere),
    ):
        for at in filter(everywhere.__contains__, positions):
            if 2 * sum(bool(test(cell)) for cell in cells[at]) > len(cells[at]):
                return at
    raise InputError(
        f"{table.name}: found no dates; each row needs a date, such as 2024-01-31, and a price"
    )


def _one_ticker(
    table: Table, date: int, numeric: list[Column], wanted: str | None
) -> tuple[Table, str | None]:
    """Narrow a file with a column of tickers to one; return its rows and the column wanted."""
    days, numbers = table.column(date), [column.position for column in numeric]
    for at in range(table.widths.max()):
        named = _names_tickers(table.headings, at)
        if at == date or (at in numbers and not named):
            continue
        names = [cell.upper() for cell in table.column(at)]
        tickers = list(filter(None, dict.fromkeys(names)))
        if wanted and wanted.upper() in tickers:
            return table.take(np.array(names) == wanted.upper()), None
        # Under any heading, a column holds tickers if it tells apart the rows of one date.
        apart = len(set(days)) < len(set(zip(days, names, strict=True))) == len(days)
        if len(tickers) > 1 and (named or (apart and tickers[0][0].isalpha())):
            raise InputError(
                f"{table.name}: there are several tickers ({', '.join(tickers[:12])}"
                f"{', ...' if tickers[12:] else ''}); choose one, as in --column {tickers[0]}"
            )
    return table, wanted
