"""A ticker's prices from Yahoo Finance, through yfinance."""

import re
from functools import partial
from types import ModuleType
from typing import Any

import pandas as pd

from applications.market.values import as_prices
from applications.reading import about
from hmmcore import InputError

_TICKER = re.compile(r"[\w^][\w.=&^-]{0,39}")  # yfinance puts it into an address unescaped.
_BY_HAND = "or use a CSV file of prices instead"


class DownloadError(InputError):
    """Prices that could not be fetched. No other data are ever put in their place."""


def fetch_prices(ticker: str, session: Any = None, values: str = "prices") -> pd.Series:
    """Download the whole history of a ticker's daily closes, adjusted for splits and dividends.

    Args:
        ticker: Yahoo's symbol, such as "^GSPC", "AAPL" or "7203.T".
        session: An HTTP session for yfinance to use; by default it makes its own.
        values: What the closes are, such as "rates" for ^TNX; see `as_prices`.

    Raises:
        DownloadError: The ticker is unknown, Yahoo limits the rate, or it cannot be reached.
    """
    ticker = ticker.strip().upper()
    if not _TICKER.fullmatch(ticker):
        raise DownloadError(f"{ticker!r} is not a ticker; name one, such as ^GSPC or AAPL")

    import yfinance
    from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

    try:
        history = _history(yfinance, ticker, session)
    except YFRateLimitError as error:
        raise DownloadError(
            f"{ticker}: Yahoo Finance's rate limit was reached (too many requests); "
            f"try again in a few minutes, {_BY_HAND}"
        ) from error
    except Exception as error:  # An odd reply surfaces as any error of yfinance's parsing.
        status = getattr(getattr(error, "response", None), "status_code", None)
        # Only yfinance's second look-up, after Yahoo has denied having a chart, raises a status.
        if isinstance(error, YFTickerMissingError) or status in (401, 404):
            raise _unknown(ticker) from error
        # Both of yfinance's HTTP clients raise kinds of OSError; for bad JSON, also a ValueError.
        if isinstance(error, OSError) and not isinstance(error, ValueError) and not status:
            raise DownloadError(
                f"{ticker}: cannot reach Yahoo Finance, so this machine may be offline; "
                f"check the network connection, {_BY_HAND}"
            ) from error
        raise DownloadError(
            f"{ticker}: Yahoo Finance sent a reply that yfinance could not use "
            f"({type(error).__name__}); check the spelling of the ticker, try again later, "
            f"upgrade yfinance, {_BY_HAND}"
        ) from error
    if history.empty:
        raise _unknown(ticker)
    with about(ticker):
        return as_prices(history["Close"].rename("adjusted close"), values).rename(ticker)


def _history(yfinance: ModuleType, ticker: str, session: Any) -> pd.DataFrame:
    """Ask for errors to be raised: left to itself, yfinance turns most into an empty table."""
    download = partial(yfinance.Ticker(ticker, session=session).history, "max", auto_adjust=True)
    if not hasattr(yfinance, "config"):  # Before version 1.0.
        return download(raise_errors=True)
    debug = yfinance.config.debug
    hidden, debug.hide_exceptions = debug.hide_exceptions, False
    try:
        return download()
    finally:
        debug.hide_exceptions = hidden


def _unknown(ticker: str) -> DownloadError:
    return DownloadError(
        f"{ticker}: unknown ticker: Yahoo Finance has no prices for it; check the spelling "
        "(an index starts with ^, as in ^GSPC, and most exchanges add a suffix, as in SAP.DE)"
    )
