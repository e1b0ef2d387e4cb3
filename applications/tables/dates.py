"""A column of dates in any usual spelling. The whole column decides which part is the day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from applications.tables.cells import MONTH, Place, is_date, without_clock
from hmmcore import InputError

# The spellings, once the parts are set apart by single spaces, and the order that each implies.
_SURE = "%Y %m %d,%Y%m%d,%d %b %Y,%d %b %y,%b %d %Y,%b %d %y,%Y %b %d,%Y %m,%m %Y,%b %Y,%b %y"
_FORMATS = {"%d %m %Y": "dmy", "%m %d %Y": "mdy", "%d %m %y": "dmy", "%m %d %y": "mdy"}
_FORMATS |= {"%y %m %d": "ymd"} | dict.fromkeys(_SURE.split(","), "")
_ZONED_CLOCK = re.compile(r"(\d\d?):(\d\d)[\d:.]*\s?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)$")
_PART = re.compile(rf"^\d{{4}}(?=\d\d$)|\d+|{MONTH}")  # 192607 is a year and a month.
_SERIALS = 367, 80_000  # The plausible numbers of a spreadsheet's days.
_UNIX_SECONDS = 1e7, 5e9
_TRIAL_ROWS = 40  # A spelling must fit one of the first rows before the whole column is tried.


@dataclass(frozen=True, eq=False)
class Dates:
    """The days of a column as written; if all have a zone, their times in UTC too."""

    days: pd.DatetimeIndex
    instants: pd.DatetimeIndex | None = None
    in_utc: bool = False  # Whether UTC is the zone that they are written in.


def parse_dates(cells: Sequence[str], place: Place, order: str | None = None) -> Dates:
    """Read a column of dates. Plain numbers are spreadsheet serial numbers or Unix times.

    `order` is "dmy", "mdy" or "ymd", for dates that do not show theirs.
    """
    if order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"the order of dates must be dmy, mdy or ymd, not {order!r}")
    if not is_date(cells[0]):
        return _from_counts(cells, place)
    days, clocks, offsets = _from_text(cells, place, order), [], []
    for cell in cells:
        if not (match := _ZONED_CLOCK.search(cell[:80])):
            return Dates(days)
        hour, minute, sign, zone_hours, zone_minutes = match.groups("0")
        offsets.append((60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1))
        clocks.append(60 * int(hour) + int(minute) - offsets[-1])
    return Dates(days, days + pd.to_timedelta(clocks, "min"), in_utc=not any(offsets))


def _from_text(cells: Sequence[str], place: Place, order: str | None) -> pd.DatetimeIndex:
    text = pd.Index([" ".join(_PART.findall(without_clock(cell))) for cell in cells])
    readings = {
        spelling: _read(text, spelling)
        for spelling, implied in _FORMATS.items()
        if (order is None or implied in ("", order))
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


def _from_counts(cells: Sequence[str], place: Place) -> Dates:
    counts = pd.to_numeric(pd.Series(cells), errors="coerce").astype(float)
    # A column of years would pass for serial numbers of the days of 1905.
    if (plausible := counts.between(*_SERIALS)).all() and not counts.between(1600, 2200).all():
        return Dates(pd.to_datetime(counts.to_numpy(int), unit="D", origin="1899-12-30"))
    for _ in ("nanoseconds", "microseconds", "milliseconds"):  # Vendors change in mid-file.
        counts = counts.where(counts <= _UNIX_SECONDS[1], counts / 1000)
    if (unix := counts.between(*_UNIX_SECONDS)).all():
        times = pd.to_datetime(counts.to_numpy(int), unit="s")
        return Dates(times.normalize(), times, in_utc=True)
    row = int(max(plausible, unix, key=sum).argmin())
    raise _not_a_date(cells[row], place(row))


def _not_a_date(cell: str, place: str) -> InputError:
    return InputError(
        f"{place}: {cell[:40]!r} is not a date, or is not written as the others are; "
        "write every date in one way, such as 2024-01-31"
    )
