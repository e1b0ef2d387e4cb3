"""What a column's numbers are: prices, or something from which returns can be had."""

import re
import warnings
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TypeAlias

import numpy as np
import pandas as pd

from applications.market.columns import Columns, words_of
from applications.market.prices import TELLING_LENGTH, Prices, clean_prices, values_of
from applications.market.splits import without_splits
from hmmcore import InputError, InputWarning

Splits: TypeAlias = "str | Iterable[str | date] | None"

MEANINGS = {
    "prices": "prices",
    "log-prices": "natural logarithms of prices",
    "rates": "rates in percent, whose changes are in basis points",
    "returns": "simple returns, as fractions",
    "percent": "simple returns, in percent",
    "log-returns": "changes in log price, as fractions",
}
_RETURNS = r"\b(returns?|ret|rets|change|chg|pct)\b|%"
_HEADINGS = {
    "returns": _RETURNS,
    "percent": rf"{_RETURNS}|^mkt rf$",  # The market, among Kenneth French's factors.
    "log-returns": r"\b(log|ln) ?ret",
    "log-prices": r"\b(log|ln)(price|close)?\b",
    # A bare "rate" is as often one of exchange, and so a price. The codes are FRED's.
    "rates": r"\b(yields?|interest|coupon|sofr|sonia|libor|euribor|fedfunds|dff|\d+ (yr|mo)|"
    r"(d?gs|dtb|dfii)\d+(mo)?)\b",
}
_NAMES_A_PRICE = r"\b(index|etf|fund|total return)\b"
RETURN_LIKE, LEVEL_LIKE = 1.0, 0.5  # `_step_to_spread` is 1.3 for returns, and small for prices.
MAX_LOG_PRICE = 50.0
MAX_USUAL_RETURN = 0.5
LONG_GAP = 20  # Periods without a price; closures of exchanges are shorter.


def as_prices(
    numbers: Prices, values: str | None = None, splits: Splits = None, lines: Sequence[int] = ()
) -> pd.Series:
    """Turn dated numbers into the series that the other functions take.

    Returns are compounded into an index that starts at 100. Rates stay as they are, and are known
    by `attrs["values"]`.

    Args:
        numbers: The numbers by date.
        values: "prices", "log-prices", "rates" (in percent), "returns" (simple, as fractions),
            "percent" or "log-returns". By default they are prices, and are refused if they or their
            name plainly say otherwise.
        splits: The first dates at a new share price, or "none". It is needed if a price that is not
            named as adjusted about halves or doubles, falls further, or rises by 172% or more.
        lines: The line of its file that each number came from, for messages.

    Example:
        >>> returns = pd.Series([10, -50], pd.to_datetime(["2024-01-03", "2024-01-04"]))
        >>> as_prices(returns, "percent").round(6).tolist()
        [100.0, 110.0, 55.0]
    """
    if values not in (None, *MEANINGS):
        raise InputError(f"--values must be one of {', '.join(MEANINGS)}, not {values!r}")
    priced = values in (None, "prices")
    if splits is not None and not priced:
        raise InputError(f"--splits applies to prices, and not to --values {values}")
    series = clean_prices(numbers, lines, signed=not priced)
    if values is None:
        _check_prices(series)
    if priced:
        series = without_splits(series, splits)
    elif values == "log-prices":
        series = _from_logs(series)
    elif values == "log-returns":
        series = _compounded(np.expm1(series.clip(upper=MAX_LOG_PRICE)))
    elif values != "rates":
        series = _compounded(series / 100 if values == "percent" else series)
    series.attrs["values"] = values or "prices"
    _warn_of_gaps(series.index)
    return series


def how_read(prices: pd.Series) -> str:
    """Say in one line how the file was read, and what its numbers were taken for."""
    parts = [
        prices.attrs.get("description"),
        f"{prices.name!r} taken for {MEANINGS[values_of(prices)]}",
    ]
    if skipped := prices.attrs.get("skipped"):
        parts.append(f"skipped {skipped:,} row{'s' * (skipped > 1)} without a number")
    for day, ratio in prices.attrs.get("splits", {}).items():
        parts.append(f"a {max(ratio, 1):.4g}-for-{max(1 / ratio, 1):.4g} split on {day}")
    return "; ".join(filter(None, parts))


def named_column(columns: Columns, values: str | None) -> str | None:
    """Return the number of the only column whose heading names these values, if there is one."""
    pattern = _HEADINGS.get(values or "")
    words = {at: words_of(" ".join(headings)) for at, headings in columns.items()}
    named = [at for at in columns if pattern and re.search(pattern, words[at])]
    return str(named[0] + 1) if len(named) == 1 else None


def values_with_signs(values: str | None, cells: Sequence[str]) -> str | None:
    """Return what the numbers are, given that a spreadsheet may show the return 0.01 as "1%"."""
    if values not in (None, "returns") or not any("%" in cell for cell in cells):
        return values
    if values is None:
        raise InputError(
            "these are percentages, not prices; pass --values percent or --values rates"
        )
    return "percent"


def _check_prices(series: pd.Series) -> None:
    """Refuse positive numbers that are plainly something else."""
    words = words_of(str(series.name))
    kinds = [kind for kind, pattern in _HEADINGS.items() if re.search(pattern, words)]
    if len(series) >= TELLING_LENGTH and _step_to_spread(series) > RETURN_LIKE:
        raise InputError(
            "the numbers do not follow on from one another as prices do; say what they are with "
            "--values returns or --values percent (subtract 1 from gross returns), or insist "
            "with --values prices"
        )
    if kinds and ("log-prices" in kinds or not re.search(_NAMES_A_PRICE, words)):
        raise InputError(
            f"{series.name!r} is not the name of a price; say what the numbers are with "
            f"{' or '.join(f'--values {kind}' for kind in kinds)}, or insist with --values prices"
        )


def _step_to_spread(numbers: pd.Series) -> float:
    """Return how far a number is from the one before it, against how far from the median."""
    ranks = numbers.rank()  # Or one mistyped price would outweigh all the others.
    spread = (ranks - ranks.median()).abs().mean()
    return float(ranks.diff().abs().mean() / spread) if spread else 0.0


def _from_logs(logs: pd.Series) -> pd.Series:
    if (largest := logs.abs().max()) > MAX_LOG_PRICE:
        raise InputError(f"{largest:g} is too large for the logarithm of a price; check --values")
    return np.exp(logs)


def _compounded(returns: pd.Series) -> pd.Series:
    """Return what 100 grows to, from one period before the first return."""
    if len(returns) < 2:
        raise InputError("the history is too short: it has fewer than two returns")
    if returns.median() > MAX_USUAL_RETURN:
        raise InputError(
            f"the usual return would be {returns.median():+.0%}; check --values and --column, "
            "and subtract 1 from gross returns"
        )
    if returns.min() <= -1:
        raise InputError(
            f"the return on {returns.idxmin():%Y-%m-%d} would be {returns.min():.0%}, which "
            "leaves nothing; for returns in percent, pass --values percent"
        )
    if len(returns) >= TELLING_LENGTH and _step_to_spread(returns) < LEVEL_LIKE:
        message = (
            "Each return is close to the one before, which the models do not expect; "
            "if these are interest rates, pass --values rates."
        )
        warnings.warn(message, InputWarning, stacklevel=3)
    eve = returns.index[0] - returns.index.to_series().diff().median().floor("D")
    growth = np.append(1, 1 + returns.to_numpy()).cumprod()
    return pd.Series(100 * growth, returns.index.insert(0, eve), name=returns.name)


def _warn_of_gaps(dates: pd.DatetimeIndex) -> None:
    gaps = dates.to_series().diff().dt.days
    if len(dates) > 2 and gaps.max() > LONG_GAP * gaps.median():
        message = (
            f"No prices for {gaps.max():,.0f} days before {gaps.idxmax():%Y-%m-%d}; "
            "the change across that gap counts as one return."
        )
        warnings.warn(message, InputWarning, stacklevel=3)
