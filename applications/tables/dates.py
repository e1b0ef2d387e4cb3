"""A column of dates in any usual spelling. The whole column decides which part is the day."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from applications.tables.cells import MONTH, is_date, without_clock
from hmmcore import InputError

# The spellings, once the parts are set apart by single spaces, and the order that each implies.
_FORMATS = {
    "%Y %m %d": None,
    "%Y%m%d": None,
    "%d %m %Y": "dmy",
    "%m %d %Y": "mdy",
    "%d %m %y": "dmy",
    "%m %d %y": "mdy",
    "%y %m %d": "ymd",
    "%d %b %Y": None,
    "%d %b %y": None,
    "%b %d %Y": None,
    "%b %d %y": None,
    "%Y %b %d": None,
    "%Y %m": None,
    "%m %Y": None,
    "%b %Y": None,
    "%b %y": None,
}
_ZONED_CLOCK = re.compile(r"(\d\d?):(\d\d)[\d:.]*\s?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)$")
_PART = re.compile(rf"^\d{{4}}(?=\d\d$)|\d+|{MONTH}")  # 192607 is a year and a month.
_SERIALS = 367, 80_000  # The plausible numbers of a spreadsheet's days.
_UNIX_SECONDS = 1e7, 5e9
_TRIAL_ROWS = 40  # A spelling must fit one of the first rows before the whole column is tried.


@dataclass(frozen=True, eq=False)
class Dates:
    """A column of dates.

    Attributes:
        days: The dates as they are written, without their time of day.
        instants: The times in UTC, if every cell has a time zone.
        in_utc: Whether they are written in UTC.
    """

    days: pd.DatetimeIndex
    instants: pd.DatetimeIndex | None = None
    in_utc: bool = False


def parse_dates(
    cells: Sequence[str], place: Callable[[int], str], order: str | None = None
) -> Dates:
    """Read a column of dates.

    Args:
        cells: The column. Plain numbers are spreadsheet serial numbers or Unix times.
        place: Gives the file and line of a cell, for messages.
        order: "dmy", "mdy" or "ymd", for dates that do not show their order.
    """
    if order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"the order of dates must be dmy, mdy or ymd, not {order!r}")
    if not is_date(cells[0]):
        return _from_counts(cells, place)
    days = _from_text(cells, place, order)
    return Dates(days, *_instants(days, cells))


def _from_text(
    cells: Sequence[str], place: Callable[[int], str], order: str | None
) -> pd.DatetimeIndex:
    text = pd.Index([" ".join(_PART.findall(without_clock(cell))) for cell in cells])
    readings = {
        spelling: _read(text, spelling)
        for spelling, implied in _FORMATS.items()
        if (order is None or implied in (None, order))
        and _read(text[:_TRIAL_ROWS], spelling).notna().any()
    }
    whole = {spelling: dates for spelling, dates in readings.items() if not dates.hasnans}
    if not whole:
        best = min(readings.values(), key=lambda dates: dates.isna().sum(), default=None)
        row = 0 if best is None else int(best.isna().argmax())
        raise _not_a_date(cells[row], place(row))
    if "%y %m %d" in whole:
        # Nearly any 31/01/07 can be read with the year first, but then the rows jump about.
        ordered = {spelling: dates for spelling, dates in whole.items() if _in_order(dates)}
        if "%y %m %d" in ordered:
            whole = ordered
        elif ordered:
            del whole["%y %m %d"]

    (spelling, dates), *others = whole.items()
    for rival_spelling, rival in others:
        if not rival.equals(dates):
            row = int((rival != dates).argmax())
            raise InputError(
                f"{place(row)}: the dates are ambiguous throughout the file: {cells[row]!r} may be "
                f"{dates[row]:%Y-%m-%d} or {rival[row]:%Y-%m-%d}; pass --date-order "
                f"{_FORMATS[spelling]} for the first, or --date-order {_FORMATS[rival_spelling]}"
            )
    return dates


def _instants(days: pd.DatetimeIndex, cells: Sequence[str]) -> tuple[pd.DatetimeIndex | None, bool]:
    """Return the cells' times in UTC, if all have zones, and whether they are written in UTC."""
    clocks, offsets = [], []
    for cell in cells:
        if not (match := _ZONED_CLOCK.search(cell[:80])):
            return None, False
        hour, minute, sign, zone_hours, zone_minutes = match.groups("0")
        clocks.append(60 * int(hour) + int(minute))
        offsets.append((60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1))
    instants = days + pd.to_timedelta(clocks, "min") - pd.to_timedelta(offsets, "min")
    return instants, not any(offsets)


def _read(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    dates = pd.to_datetime(text, format=spelling, errors="coerce")
    if "%y" in spelling:  # Records lie in the past, so 50 is 1950 and not, as in C, 2050.
        future = dates.year > pd.Timestamp.today().year + 1
        dates = dates.where(~future, dates - pd.DateOffset(years=100))
    return dates


def _in_order(dates: pd.DatetimeIndex) -> bool:
    """Tell whether the rows run one way in time, but for a stray one or a join of two files."""
    steps = dates[1:] - dates[:-1]
    against = min((steps > pd.Timedelta(0)).sum(), (steps < pd.Timedelta(0)).sum())
    return bool(against <= len(dates) // 200)


def _from_counts(cells: Sequence[str], place: Callable[[int], str]) -> Dates:
    counts = pd.to_numeric(pd.Series(cells), errors="coerce").astype(float)
    # A column of years would pass for serial numbers of the days of 1905.
    if (plausible := counts.between(*_SERIALS)).iloc[0] and not counts.between(1600, 2200).all():
        if plausible.all():
            return Dates(
                pd.to_datetime(counts.to_numpy(), unit="D", origin="1899-12-30").floor("D")
            )
    else:
        for _ in ("nanoseconds", "microseconds", "milliseconds"):  # Vendors change in mid-file.
            counts = counts.where(counts <= _UNIX_SECONDS[1], counts / 1000)
        if (plausible := counts.between(*_UNIX_SECONDS)).all():
            times = pd.to_datetime(counts.to_numpy(int), unit="s")
            return Dates(times.normalize(), times, in_utc=True)
    row = int(plausible.argmin())
    raise _not_a_date(cells[row], place(row))


def _not_a_date(cell: str, place: str) -> InputError:
    return InputError(
        f"{place}: {cell[:40]!r} is not a date, or is not written as the others are; "
        "write every date in one way, such as 2024-01-31"
    )
