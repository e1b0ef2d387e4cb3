"""Price files as brokers, data vendors and spreadsheets export them."""

import re
from dataclasses import replace
from textwrap import shorten

import numpy as np
import pandas as pd

from applications.market.columns import UNKNOWN, choose_column, rank_of
from applications.market.prices import refuse_intraday
from applications.market.values import Splits, as_prices, named_column, values_with_signs
from applications.reading import about
from applications.tables import (
    Row,
    Table,
    cell_at,
    is_date,
    is_number,
    parse_dates,
    read_source,
    read_table,
)
from hmmcore import InputError
from hmmcore.support import FilePath

_DATE_HEADING = re.compile(r"<?(\w+[ _])?(date|datum|day|(date)?time(stamp)?)>?", re.IGNORECASE)
_TICKER_HEADING = re.compile(r"\W*(tickers?|symbols?|tic|isin|permno)\W*", re.IGNORECASE)
_UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.0*)?")  # From 2001 to 2033, in any unit.
_EVENT = re.compile(r"(?m)^[^\t\n]+\t[\d.:]+ (Dividend|Stock Splits?)\s*?$")  # On Yahoo's page.
_NO_VALUE = (-99.99, -999)  # In Kenneth French's data library.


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
    source = read_source(file)
    source = replace(source, text=_EVENT.sub("", source.text))
    table = read_table(source, _is_header, first_only=True)
    date = _date_column(table)
    # yfinance puts a row of tickers above or below the headings.
    header = [row for row in table.above[-3:] if _TICKER_HEADING.fullmatch(cell_at(row, date))]
    numeric = (at for at in table.mostly(is_number) if at != date)
    columns = {at: tuple(cell_at(row, at) for row in (*header, table.headings)) for at in numeric}
    rows, column = _one_ticker(table, date, None if column is None else str(column))
    at, name = choose_column(columns, column or named_column(columns, values), table.name)
    amounts = rows.numbers(at, guess=values in (None, "prices"))  # Their scale changes no return.
    priced = rows.take(known := ~np.isnan(amounts) & ~np.isin(amounts, _NO_VALUE))
    if not len(priced):
        raise InputError(f"{table.name}: {name!r} holds no prices; pass another --column")
    dates = parse_dates(priced.column(date), priced.place, date_order, time_zone)
    with about(table.name):
        series = pd.Series(amounts[known], dates, name=name)
        refuse_intraday(priced.column(date), dates)
        values = values_with_signs(values, priced.column(at))
        prices = as_prices(series, values, splits, priced.lines.tolist())
    prices.attrs.update(skipped=len(rows) - len(priced), description=table.description)
    return prices


def _is_header(row: Row) -> bool:
    """Tell the row of headings from one of tickers or of notes."""
    named = any(_DATE_HEADING.fullmatch(cell) or rank_of(cell) < UNKNOWN for cell in row)
    return named and not any(map(is_date, row)) and not is_number(cell_at(row, 1))


def _date_column(table: Table) -> int:
    """Return the position of the dates. Bare numbers need a heading, unless they are Unix times."""
    header = (table.headings, *table.above[-1:])
    headed = [at for row in header for at, cell in enumerate(row) if _DATE_HEADING.fullmatch(cell)]
    found = table.mostly(is_date) or [at for at in table.mostly(is_number) if at in headed]
    if not (found := found or table.mostly(_UNIX_TIME.fullmatch)):
        need = "each row needs a date, such as 2024-01-31, and a price"
        raise InputError(f"{table.name}: found no dates; {need}")
    return max(found, key=headed.__contains__)


def _one_ticker(table: Table, date: int, wanted: str | None) -> tuple[Table, str | None]:
    """Narrow a file with a column of tickers to one; return its rows and the column wanted."""
    days, headings = table.column(date), enumerate(table.headings)
    named = [at for at, cell in headings if _TICKER_HEADING.fullmatch(cell) and at != date]
    for at in named or sorted(set(range(table.width)) - {date, *table.mostly(is_number)}):
        names = [cell.upper() for cell in table.column(at)]
        tickers = list(filter(None, dict.fromkeys(names)))
        if wanted and wanted.upper() in tickers:
            return table.take(np.array(names) == wanted.upper()), None
        # Under any heading, a column holds tickers if it tells apart the rows of one date.
        apart = len(set(days)) < len(set(zip(days, names, strict=True))) == len(days)
        if len(tickers) > 1 and (named or (apart and tickers[0][0].isalpha())):
            listed = f"there are several tickers ({shorten(', '.join(tickers), 200)})"
            raise InputError(f"{table.name}: {listed}; choose one, as in --column {tickers[0]}")
    return table, wanted
