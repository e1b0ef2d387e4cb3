"""A sound price history, its returns, and the period between them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from applications.market.columns import choose_column
from applications.tables import check_utc_days, parse_dates
from hmmcore import InputError

Prices: TypeAlias = "pd.Series | pd.DataFrame"

DAYS_A_YEAR = 365.25
TRADING_DAYS = 252  # The convention for annualising; markets that never close have 365.
# The usual periods: the least and the most days from one date to the next, and how many a year.
_PERIODS = {"week": (6, 8, 52), "month": (28, 31, 12), "quarter": (89, 92, 4)}
_BARS_A_DAY = 1.5  # A daily export may have one more row, for the price at the moment.
TELLING_LENGTH = 50  # A few prices may jump about by chance.
HALT = 5  # Unchanged prices in a row. Holidays that were filled in seldom last so long.
_TELLING_GAPS = 5  # Among fewer dates, a weekend and a holiday may be the usual gap.


@dataclass(frozen=True)
class Period:
    """The time from one price to the next: the unit of durations, and the key to annualising."""

    name: str
    per_year: float

    @classmethod
    def of(cls, dates: pd.DatetimeIndex) -> "Period":
        """Tell the period from the usual gap between dates, so that holidays do not matter."""
        gaps = (dates[1:] - dates[:-1]).days.to_numpy()
        usual = float(np.median(gaps))
        if usual == 1:
            return cls("day", 365 if np.mean(gaps == 1) > 0.95 else TRADING_DAYS)
        for name, (least, most, per_year) in _PERIODS.items():
            if least <= usual <= most:
                return cls(name, per_year)
        return cls("period", DAYS_A_YEAR / float(gaps.mean()))

    def check(self, returns: pd.Series) -> None:
        """Refuse returns that a model of this period cannot be applied to."""
        if returns.empty:
            raise InputError("there is no return to apply the model to; supply two prices or more")
        if len(returns) > _TELLING_GAPS and (name := Period.of(returns.index).name) != self.name:
            raise InputError(
                f"the model was trained on a price every {self.name}, but these come "
                f"every {name}; resample them, or train a model on them"
            )

    def count(self, number: float) -> str:
        """Return, say, "1 day" or "12 weeks"."""
        return f"{number:,.0f} {self.name}{'' if round(number) == 1 else 's'}"


def log_returns(prices: Prices) -> pd.Series:
    """Return 100 × the change in log price, dated by the later of its two prices.

    For rates (see `as_prices`) it is 100 × the change in the rate, which is in basis points.

    Example:
        >>> prices = pd.Series([100, 110], pd.to_datetime(["2024-01-02", "2024-01-03"]))
        >>> log_returns(prices).round(2).tolist()
        [9.53]
    """
    prices = clean_prices(prices)
    levels = prices if values_of(prices) == "rates" else np.log(prices)
    returns = (100 * levels.diff()).iloc[1:].rename("return")
    # Returns and rates are published to a few decimals, and equal ones must fall in the same bin.
    return returns if values_of(prices) == "prices" else returns.round(9)


def traded_returns(prices: Prices) -> pd.Series:
    """Return the `log_returns`, with NaN from where a price has stood so long that trade is halted.

    A rate that stands still is no halt: it is truly calm.
    """
    returns = log_returns(prices)
    if values_of(prices) == "rates":
        return returns
    return returns.mask(returns.eq(0).rolling(HALT).sum() == HALT)


def values_of(prices: Prices) -> str:
    """Return what `as_prices` took the numbers for."""
    return str(prices.attrs.get("values", "prices"))


def unit_of(prices: Prices) -> str:
    """Return the unit of the returns: "%", or "bp" for the changes of a rate."""
    return "bp" if values_of(prices) == "rates" else "%"


def clean_prices(prices: Prices, lines: Sequence[int] = (), signed: bool = False) -> pd.Series:
    """Return one positive price for each date that has one, oldest first.

    Args:
        prices: Prices by date. Of a table, such as yfinance's, the best close is taken.
        lines: The line of its file that each price came from, for messages.
        signed: Allow numbers at or below zero, as rates always are allowed.
    """
    if isinstance(prices, pd.DataFrame):
        prices = _closes(prices)
    if not isinstance(prices, pd.Series) or not pd.api.types.is_numeric_dtype(prices):
        raise InputError("prices must be a pandas Series of numbers, indexed by date")
    values, dates = prices.to_numpy(float, na_value=np.nan), _days(prices.index)
    refuse_intraday(prices.index, dates)
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[dates[rows].argsort(kind="stable")]
    values, dates = values[rows], dates[rows]

    def quote(at: int) -> str:
        return f"{values[at]:.12g}" + (f" (line {lines[rows[at]]})" if lines else "")

    least = -np.inf if signed or values_of(prices) == "rates" else 0
    if (bad := np.flatnonzero((values <= least) | np.isinf(values))).size:
        raise InputError(
            f"the number on {dates[bad[0]]:%Y-%m-%d} is {quote(bad[0])}, and a price must be "
            "positive and finite; remove such rows or, if these are not prices, pass --values "
            "returns, percent, rates or log-prices"
        )
    repeated = dates.duplicated()
    if (clash := np.flatnonzero(repeated[1:] & (values[1:] != values[:-1]))).size:
        raise InputError(
            f"the duplicate date {dates[clash[0]]:%Y-%m-%d} has conflicting prices, "
            f"{quote(clash[0])} and {quote(clash[0] + 1)}; keep one ticker, and one closing price "
            "for each date"
        )
    cleaned = pd.Series(values[~repeated], dates[~repeated].rename("date"), name=prices.name)
    cleaned.attrs.update(prices.attrs)
    return cleaned


def refuse_intraday(stamps: Iterable[Hashable], days: pd.DatetimeIndex) -> None:
    """Refuse times of which most days have several."""
    if days.has_duplicates and (a_day := len(set(stamps)) / days.nunique()) > _BARS_A_DAY:
        raise InputError(
            f"these are intraday bars, about {a_day:,.0f} a day, and the models take one price a "
            "day or fewer; export daily bars, or keep the last bar of each day"
        )


def _closes(frame: pd.DataFrame) -> pd.Series:
    columns = {
        at: tuple(map(str, label if isinstance(label, tuple) else [label]))
        for at, (label, dtype) in enumerate(frame.dtypes.items())
        if pd.api.types.is_numeric_dtype(dtype)
    }
    try:
        at, name = choose_column(columns, None, "the table")
    except InputError:
        raise InputError(
            "the table has several tickers, or no column of closing prices; pass one column of it"
        ) from None
    return frame.iloc[:, at].rename(name)


def _days(index: pd.Index) -> pd.DatetimeIndex:
    """Return the dates at the exchange, whatever kind of index holds them."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp(how="end")
    elif len(index) and index.inferred_type in ("string", "date", "datetime"):
        index = parse_dates(list(map(str, index)), lambda row: f"row {row} of the index")
    if not isinstance(index, pd.DatetimeIndex) or index.hasnans:
        raise InputError("every price needs a date in the index, as from frame.set_index('Date')")
    times = index.tz_localize(None)
    if index.tz and times.equals(index.tz_convert(None)):
        way_out = "use tz_convert with the exchange's zone, or tz_localize(None) to keep them"
        check_utc_days(times, "the index", way_out)
    return times.floor("D").as_unit("s")
