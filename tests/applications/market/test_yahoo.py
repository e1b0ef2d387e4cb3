"""The real yfinance, talking to a fake Yahoo that lives in its HTTP session."""

import json
from urllib.parse import urlencode

import pandas as pd
import pytest
import yfinance
from curl_cffi import requests
from yfinance.data import SingletonMeta

import hmm_datasets
from applications.market import DownloadError, demo, fetch_prices

TELLS_STATUS = hasattr(yfinance, "config")  # Version 0.2 swallows the status of a look-up.


class FakeYahoo:
    def __init__(self, prices):
        self.prices, self.trouble, self.quote_status, self.urls = prices, None, 200, []

    def request(self, method, url, params=None, **_):
        self.urls.append(f"{url}?{urlencode(params or {})}")
        if self.trouble == "offline":
            raise requests.exceptions.ConnectionError("no route")
        response = requests.Response()
        response.status_code, body = self.answer(url)
        response.content = (body if isinstance(body, str) else json.dumps(body)).encode()
        response.url, response.ok = url, response.status_code < 400
        return response

    def answer(self, url):
        if self.trouble:
            return {"limit": (429, "Too Many Requests"), "down": (503, "<html>")}[self.trouble]
        if "/finance/quote" in url:
            return self.quote_status, {"quoteResponse": {"result": [], "error": None}}
        if "/timeseries/" in url:
            return 200, {"timeseries": {"result": [{}], "error": None}}
        if "/chart/" not in url:
            return 200, "crumb"
        if "NOSUCH" in url:
            error = {"code": "Not Found", "description": "No data found"}
            return 404, {"chart": {"result": None, "error": error}}
        opens = (self.prices.index + pd.Timedelta(hours=9)).tz_localize("Asia/Tokyo")
        raw = (self.prices + 100).tolist()
        result = {
            "meta": {
                "currency": "JPY",
                "instrumentType": "EQUITY",
                "exchangeTimezoneName": "Asia/Tokyo",
                "validRanges": ["1d", "max"],
            },
            "timestamp": [int(time.timestamp()) for time in opens],
            "indicators": {
                "quote": [dict.fromkeys(["open", "high", "low", "close", "volume"], raw)],
                "adjclose": [{"adjclose": self.prices.tolist()}],
            },
        }
        return 200, {"chart": {"result": [result], "error": None}}


@pytest.fixture
def yahoo(prices, monkeypatch, tmp_path):
    """Make every session that yfinance opens the fake one, with nothing remembered."""
    fake = FakeYahoo(prices)
    monkeypatch.setattr(requests.Session, "request", fake.request)
    monkeypatch.setattr("requests.Session.send", lambda *_, **__: pytest.fail("requests was used"))
    monkeypatch.setattr("curl_cffi.Curl.perform", lambda *_, **__: pytest.fail("curl was used"))
    monkeypatch.setattr(SingletonMeta, "_instances", {})
    monkeypatch.setattr("yfinance.base._tz_info_fetch_ctr", 0)
    yfinance.set_tz_cache_location(str(tmp_path / "yfinance"))
    return fake


def test_the_whole_adjusted_history_comes_on_the_exchanges_dates(yahoo, prices):
    fetched = fetch_prices("7203.t")
    assert fetched.index.tolist() == prices.index.tolist()
    assert fetched.tolist() == pytest.approx(prices.tolist())
    assert "period1=-" in yahoo.urls[-1]  # From before 1970, and not the default month.
    assert not hasattr(yfinance, "config") or yfinance.config.debug.hide_exceptions


@pytest.mark.parametrize(
    ("ticker", "trouble", "quote_status", "message"),
    [
        ("NOSUCH", None, 200, "unknown ticker"),
        ("NOSUCH", None, 401, "unknown ticker" if TELLS_STATUS else "spelling"),
        ("NOSUCH", None, 404, "unknown ticker" if TELLS_STATUS else "spelling"),
        ("AAPL", "limit", 200, "rate limit"),
        ("AAPL", "offline", 200, "offline"),
        ("AAPL", "down", 200, "a reply that yfinance could not use"),
        ("AAPL MSFT", None, 200, "is not a ticker"),
    ],
)
def test_each_failure_has_its_own_message(
    yahoo, hmm, tmp_path, ticker, trouble, quote_status, message
):
    yahoo.trouble, yahoo.quote_status = trouble, quote_status
    result = hmm("market", "regimes", "--ticker", ticker, "-o", tmp_path / "days.csv")
    assert result.code != 0
    assert message in result.err
    assert result.out == ""
    assert not (tmp_path / "days.csv").exists()


def test_a_ticker_gives_what_its_file_gives(yahoo, hmm, price_file):
    fetched = json.loads(hmm("market", "regimes", "--ticker", "X", "--json").out)
    read = json.loads(hmm("market", "regimes", price_file, "--json").out)
    assert (fetched["since"], fetched["var_1"]) == (read["since"], pytest.approx(read["var_1"]))


def test_the_demo_saves_the_index_and_uses_it(yahoo, no_corpora, prices):
    yahoo.prices = prices.set_axis(pd.bdate_range("1996-01-02", periods=len(prices)))
    assert demo.run(download=True).data == "S&P 500 daily closes, 1996 to 2001"
    assert "^GSPC" in yahoo.urls[-1]
    assert hmm_datasets.locate("sp500")


def test_offline_the_demo_says_where_the_index_belongs(yahoo, no_corpora):
    yahoo.trouble = "offline"
    with pytest.raises(DownloadError, match=r"offline.*sp500\.csv"):
        demo.run(download=True)
    assert not any(no_corpora.iterdir())
