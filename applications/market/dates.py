"""A column of dates in any usual spelling. The whole column decides which part is the day."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import pandas as pd

from applications.market.zones import check_utc_days, days_in_zone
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
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CLOCK = re.compile(r"[t\s,]+\d\d?:\d\d.*|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_ZONED_CLOCK = re.compile(r"(\d\d?):(\d\d)[\d:.]*\s?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)$")
_PART = re.compile(rf"\d+|{_MONTH}")
_SHAPE = re.compile(
    r"\d{1,4}[-/.\s年]\s?\d\d?[-/.\s月]\s?\d{1,4}[.日]?|(1[6-9]|2\d)\d\d(-\d\d|[01]\d[0-3]\d)"
    rf"|\d\d?/\d{{4}}|(\d{{1,4}}(st|nd|rd|th)?\W{{0,2}})?({_MONTH})[a-z]*\W{{0,2}}\d[\w\s,/-]{{1,9}}"
)
# Counts of time from an origin: their least and greatest plausible values, unit and origin.
_COUNTS = ((367, 80_000, "D", "1899-12-30"), (1e7, 5e9, "s", "unix"), (1e11, 5e12, "ms", "unix"))
_TRIAL_ROWS = 40  # A spelling must fit one of the first rows before the whole column is tried.


def looks_like_date(cell: str) -> bool:
    """Tell whether a cell has the shape of a date, be it a day of the calendar or not."""
    return bool(_SHAPE.fullmatch(_without_clock(cell)))


def parse_dates(
    cells: Sequence[str],
    place: Callable[[int], str],
    order: str | None = None,
    zone: str | None = None,
) -> pd.DatetimeIndex:
    """Return the days that `cells` name, without their time of day.

    Args:
        cells: The column. Plain numbers are spreadsheet serial numbers or Unix times.
        place: Gives the file and line of a cell, for messages.
        order: "dmy", "mdy" or "ymd", for dates that do not show their order.
        zone: The time zone in which to date instants; by default, the one they are written in.
    """
    if order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"the order of dates must be dmy, mdy or ymd, not {order!r}")
    if looks_like_date(cells[0]):
        days = _from_text(cells, place, order)
        instants, in_utc = _instants(days, cells)
    else:
        times, in_utc = _from_counts(cells, place)
        days, instants = times.normalize(), times if in_utc else None
    if zone is not None:
        if instants is None:
            raise InputError(f"{place(0)}: the dates have no time zone; leave out --time-zone")
        return days_in_zone(instants, zone)
    if in_utc:
        way_out = "pass --time-zone UTC, or the exchange's, such as --time-zone Asia/Tokyo"
        check_utc_days(instants, place(0), way_out)
    return days


def _from_text(
    cells: Sequence[str], place: Callable[[int], str], order: str | None
) -> pd.DatetimeIndex:
    text = pd.Index([" ".join(_PART.findall(_without_clock(cell))) for cell in cells])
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


def _without_clock(cell: str) -> str:
    return _CLOCK.sub("", unicodedata.normalize("NFKC", cell[:80]).lower()).strip(" ,'")


def _read(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    dates = pd.to_datetime(text, format=spelling, errors="coerce")
    if "%y" in spelling:  # Prices lie in the past, so 50 is 1950 and not, as in C, 2050.
        future = dates.year > pd.Timestamp.today().year + 1
        dates = dates.where(~future, dates - pd.DateOffset(years=100))
    return dates


def _in_order(dates: pd.DatetimeIndex) -> bool:
    """Tell whether the rows run one way in time, but for a stray one or a join of two files."""
    steps = dates[1:] - dates[:-1]
    against = min((steps > pd.Timedelta(0)).sum(), (steps < pd.Timedelta(0)).sum())
    return bool(against <= len(dates) // 200)


def _from_counts(
    cells: Sequence[str], place: Callable[[int], str]
) -> tuple[pd.DatetimeIndex, bool]:
    """Return the times that plain numbers count, and whether they are UTC's."""
    counts = pd.to_numeric(pd.Series(cells), errors="coerce")
    for least, greatest, unit, origin in _COUNTS:
        plausible = counts.between(least, greatest)
        # A column of years would pass for serial numbers of the days of 1905.
        if plausible.all() and not counts.between(1600, 2200).all():
            times = pd.DatetimeIndex(pd.to_datetime(counts, unit=unit, origin=origin))
            return times, origin == "unix"
    row = int(counts.isna().argmax())
    raise _not_a_date(cells[row], place(row))


def _not_a_date(cell: str, place: str) -> InputError:
    return InputError(
        f"{place}: {cell[:40]!r} is not a date, or is not written as the others are; "
        "write every date in one way, such as 2024-01-31"
    )
