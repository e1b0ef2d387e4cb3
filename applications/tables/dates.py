"""A column of dates in any usual spelling. The whole column decides which part is the day."""

import re
from collections.abc import Sequence

import pandas as pd

from applications.tables.cells import MONTH, Place, is_date, without_clock
from hmmcore import InputError

Readings = dict[str, pd.DatetimeIndex]  # Under each spelling, with NaT where it does not fit.

# The spellings, once the parts are set apart by single spaces, and the order that each implies.
_SURE = "%Y %m %d,%Y%m%d,%d %b %Y,%d %b %y,%b %d %Y,%b %d %y,%Y %b %d,%Y %m,%m %Y,%b %Y,%b %y"
_FORMATS = {"%d %m %Y": "dmy", "%m %d %Y": "mdy", "%d %m %y": "dmy", "%m %d %y": "mdy"}
_FORMATS |= {"%y %m %d": "ymd"} | dict.fromkeys(_SURE.split(","), "")
_ZONED_CLOCK = r"(\d\d?:\d\d[\d:.]*\s?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?))$"
_PART = re.compile(rf"^\d{{4}}(?=\d\d$)|\d+|{MONTH}")  # 192607 is a year and a month.
_SERIALS = 367, 80_000  # The plausible numbers of a spreadsheet's days.
_UNIX_SECONDS = 1e7, 5e9
_TRIAL_ROWS = 40  # A spelling must fit one of the first rows before the whole column is tried.
_FIRST_MIDNIGHT = 10  # The hour, in UTC, at which tomorrow begins in the easternmost zone.


def parse_dates(
    cells: Sequence[str], place: Place, order: str | None = None, zone: str | None = None
) -> pd.DatetimeIndex:
    """Return the days that a column names: as they are written, or else in the time zone `zone`.

    `order` is "dmy", "mdy" or "ymd", for dates that do not show theirs.
    """
    if order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"the order of dates must be dmy, mdy or ymd, not {order!r}")
    readings = _as_text(cells, order) if is_date(cells[0]) else _as_counts(cells)
    instants = _best(readings, cells, place)
    days = instants.tz_localize(None).normalize()
    clocks = pd.Index(cells).str[:80].str.extract(_ZONED_CLOCK, expand=False).dropna()
    if len(clocks) == len(cells):
        stamps = days.strftime("%Y-%m-%d ") + clocks
        instants = pd.to_datetime(stamps, format="mixed", utc=True, errors="coerce")
    if zone is None:
        if instants.tz and not clocks.str.contains("[-+].*[1-9]").any():  # They are written in UTC.
            way_out = "pass --time-zone UTC, or the exchange's, such as --time-zone Asia/Tokyo"
            check_utc_days(instants, place(0), way_out)
        return days
    if not instants.tz or instants.hasnans:
        raise InputError(f"{place(0)}: not every date has a time and a zone; leave out --time-zone")
    try:
        return instants.tz_convert(zone).tz_localize(None).normalize()
    except (LookupError, ValueError, OSError):
        raise InputError(f"no time zone is called {zone!r}; name one such as Asia/Tokyo") from None


def check_utc_days(instants: pd.DatetimeIndex, place: str, way_out: str) -> None:
    """Refuse UTC's `instants` if their dates may well be a day before the exchange's.

    Tokyo's midnights, in UTC, run from Sunday to Thursday, but so do the closes of Riyadh.
    """
    weekdays = instants.day_name()
    midnights = (instants.hour >= _FIRST_MIDNIGHT) & (instants == instants.floor("15min"))
    if midnights.all() and set(weekdays) & {"Friday", "Saturday", "Sunday"} == {"Sunday"}:
        raise InputError(
            f"{place}: the dates are ambiguous: {instants[weekdays == 'Sunday'][0]:%Y-%m-%d %H:%M} "
            f"UTC may be that Sunday, or the start of Monday at an exchange further east; {way_out}"
        )


def _as_text(cells: Sequence[str], order: str | None) -> Readings:
    text = pd.Index([" ".join(_PART.findall(without_clock(cell))) for cell in cells])
    allowed = (each for each, implied in _FORMATS.items() if implied in ("", order or implied))
    likely = (each for each in allowed if _read(text[:_TRIAL_ROWS], each).notna().any())
    return {each: _read(text, each) for each in likely}


def _read(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    dates = pd.to_datetime(text, format=spelling, errors="coerce")
    # Records lie in the past, so 50 is 1950 and not, as in C, 2050.
    future = (dates.year > pd.Timestamp.today().year + 1) & ("%y" in spelling)
    return dates.where(~future, dates - pd.DateOffset(years=100)) if future.any() else dates


def _as_counts(cells: Sequence[str]) -> Readings:
    counts = seconds = pd.to_numeric(pd.Series(cells), errors="coerce").astype(float)
    for _ in ("nanoseconds", "microseconds", "milliseconds"):  # Vendors change in mid-file.
        seconds = seconds.where(seconds <= _UNIX_SECONDS[1], seconds / 1000)
    # A column of years would pass for serial numbers of the days of 1905.
    days = counts.where(counts.between(*_SERIALS) & ~counts.between(1600, 2200).all())
    seconds = seconds.where(seconds.between(*_UNIX_SECONDS))
    return {
        "serial numbers": pd.to_datetime(days.to_numpy() // 1, unit="D", origin="1899-12-30"),
        "Unix times": pd.to_datetime(seconds.to_numpy() // 1, unit="s", utc=True),
    }


def _best(readings: Readings, cells: Sequence[str], place: Place) -> pd.DatetimeIndex:
    """Return the one reading that fits every cell. Orderly, even ones are preferred."""
    if not (whole := [spelling for spelling, dates in readings.items() if not dates.hasnans]):
        faults = min((dates.isna() for dates in readings.values()), key=sum, default=[True])
        row = list(faults).index(True)
        raise InputError(
            f"{place(row)}: {cells[row][:40]!r} is not a date, or is not written as the others "
            "are; write every date in one way, such as 2024-01-31"
        )
    ordered = [spelling for spelling in whole if _in_order(readings[spelling])] or whole
    best, *rivals = [spelling for spelling in ordered if _is_even(readings[spelling])] or ordered
    for rival in rivals:
        if (differs := readings[rival] != readings[best]).any():
            row = int(differs.argmax())
            raise InputError(
                f"{place(row)}: the dates are ambiguous throughout the file: {cells[row]!r} may be "
                f"{readings[best][row]:%Y-%m-%d} or {readings[rival][row]:%Y-%m-%d}; pass "
                f"--date-order {_FORMATS[best]} for the first, or --date-order {_FORMATS[rival]}"
            )
    return readings[best]


def _is_even(dates: pd.DatetimeIndex) -> bool:
    """Tell months from their other reading: twelve days of each January, and then a long gap."""
    steps = abs(dates[1:] - dates[:-1])
    return len(dates) < 3 or bool(steps.max() <= 100 * steps.median())


def _in_order(dates: pd.DatetimeIndex) -> bool:
    """Tell whether the rows run one way in time, but for a stray one or a join of two files."""
    against = min((dates[1:] > dates[:-1]).sum(), (dates[1:] < dates[:-1]).sum())
    return bool(against <= len(dates) // 200)
