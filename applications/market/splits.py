"""Share splits: leaps in an unadjusted price that are no gain or loss."""

import re
from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from applications.market.columns import words_of
from applications.market.prices import TELLING_LENGTH, log_returns
from hmmcore import InputError

# As 100 × the change in log price: a two-for-one split is -69, and a one-for-three is 110.
SPLIT_FALL, SPLIT_RISE = -60.0, 100.0
DOUBLING = (64.0, 74.0)  # Real prices do double, so only a rise near one-for-two is asked about.
SPLIT_RATIOS = np.array([5 / 4, 4 / 3, 3 / 2, 2, 5 / 2, *range(3, 1001)])


def without_splits(prices: pd.Series, splits: str | Iterable[str | date] | None) -> pd.Series:
    """Scale the prices before each split by the usual ratio that is nearest to its leap."""
    returns = log_returns(prices)
    if splits is None:
        doubles = returns.between(*DOUBLING) & (len(prices) >= TELLING_LENGTH)
        leaps = returns[(returns < SPLIT_FALL) | (returns > SPLIT_RISE) | doubles]
        if len(leaps) and not re.search(r"\badj", words_of(str(prices.name))):
            moves = [
                f"{np.expm1(leap / 100):+.0%} on {day:%Y-%m-%d}" for day, leap in leaps.items()
            ]
            raise InputError(
                f"the price moves {', '.join(moves)}, which may be a split or a real move; name "
                f"the splits, as in --splits {','.join(leaps.index.strftime('%Y-%m-%d'))}, or pass "
                "--splits none, or use adjusted closes"
            )
        return prices
    ratios = {}
    for day in _split_dates(splits, returns.index):
        leap = returns[day] / 100
        if abs(leap) < np.log(SPLIT_RATIOS[0]) / 2:
            raise InputError(
                f"the price moves only {np.expm1(leap):+.1%} on {day:%Y-%m-%d}, which is no split; "
                "give --splits the first date at the new price"
            )
        nearest = SPLIT_RATIOS[np.abs(np.log(SPLIT_RATIOS) - abs(leap)).argmin()]
        ratios[f"{day:%Y-%m-%d}"] = ratio = float(nearest ** -np.sign(leap))
        prices = prices.where(prices.index >= day, prices / ratio)
    prices.attrs["splits"] = ratios
    return prices


def _split_dates(splits: str | Iterable[str | date], dates: pd.DatetimeIndex) -> list[pd.Timestamp]:
    texts = [
        str(each).strip() for each in (splits.split(",") if isinstance(splits, str) else splits)
    ]
    if [text.lower() for text in texts] == ["none"]:
        return []
    days = pd.to_datetime(texts, format="ISO8601", errors="coerce")
    for text, day in zip(texts, days, strict=True):
        if day not in dates:
            raise InputError(
                f"there is no return on {text!r}; give --splits the first date at each new price, "
                "as 2020-08-31, or none"
            )
    return sorted(set(days))
