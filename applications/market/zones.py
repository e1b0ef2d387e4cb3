"""The date of a price that is stamped with an instant, which depends on where one stands."""

from collections.abc import Callable, Sequence
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pandas as pd

from applications.tables import parse_dates
from hmmcore import InputError

_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6
_FIRST_MIDNIGHT = 10  # The hour, in UTC, at which tomorrow begins in the easternmost zone.


def exchange_days(
    cells: Sequence[str],
    place: Callable[[int], str],
    order: str | None = None,
    zone: str | None = None,
) -> pd.DatetimeIndex:
    """Return the days that a column names: as written, or in a zone. See `parse_dates`."""
    dates = parse_dates(cells, place, order)
    if zone is None:
        if dates.in_utc:
            way_out = "pass --time-zone UTC, or the exchange's, such as --time-zone Asia/Tokyo"
            check_utc_days(dates.instants, place(0), way_out)
        return dates.days
    if dates.instants is None:
        raise InputError(f"{place(0)}: the dates have no time zone; leave out --time-zone")
    try:
        clock = ZoneInfo("UTC" if zone.upper() == "UTC" else zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        message = f"no time zone is called {zone!r}; name one such as Asia/Tokyo or UTC"
        raise InputError(message) from None
    return dates.instants.tz_localize("UTC").tz_convert(clock).tz_localize(None).normalize()


def check_utc_days(instants: pd.DatetimeIndex, place: str, way_out: str) -> None:
    """Refuse UTC's `instants` if their dates may well be a day before the exchange's.

    Tokyo's midnights, in UTC, run from Sunday to Thursday, but so do the closes of Riyadh.
    """
    weekdays = set(instants.day_of_week)
    midnights = (instants.hour >= _FIRST_MIDNIGHT) & (instants == instants.floor("15min"))
    if midnights.all() and _SUNDAY in weekdays and not weekdays & {_FRIDAY, _SATURDAY}:
        sunday = instants[instants.day_of_week == _SUNDAY][0]
        raise InputError(
            f"{place}: the dates are ambiguous: {sunday:%Y-%m-%d %H:%M} UTC may be that Sunday, "
            f"or the start of Monday at an exchange further east; {way_out}"
        )
