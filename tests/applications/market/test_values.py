import numpy as np
import pandas as pd
import pytest

from applications.market import as_prices, log_returns, read_prices
from hmmcore import InputError, InputWarning


@pytest.fixture
def read(tmp_path):
    def read(numbers, name=None, **options):
        (numbers.rename(name) if name else numbers).to_csv(tmp_path / "p.csv")
        return read_prices(tmp_path / "p.csv", **options)

    return read


def gains(prices):
    return prices.pct_change().iloc[1:]


def shown_as_percent(prices):
    return (100 * gains(prices)).map("{:.12f}%".format)


@pytest.mark.parametrize(
    ("form", "name", "values"),
    [
        (gains, "return", "returns"),
        (gains, "AAPL", "returns"),
        (lambda prices: 100 * gains(prices), "Mkt-RF", "percent"),
        (shown_as_percent, "Fund", "percent"),
        (shown_as_percent, "Fund", "returns"),
        (lambda prices: np.log(prices).diff().iloc[1:], "log_return", "log-returns"),
        (np.log, "log_price", "log-prices"),
        (np.log, "LnClose", "log-prices"),
    ],
)
def test_other_values_are_asked_about_and_then_give_the_same(read, prices, form, name, values):
    with pytest.raises(InputError, match="--values"):
        read(form(prices), name)
    returns = log_returns(read(form(prices), name, values=values))
    pd.testing.assert_series_equal(returns, log_returns(prices), atol=1e-8, check_freq=False)


def test_the_values_choose_their_column(read, prices):
    table = pd.DataFrame({"Close": prices, "Return": gains(prices)})
    assert (read(table).name, read(table, values="returns").name) == ("Close", "Return")
    factors = pd.DataFrame({"SMB": gains(prices), "Mkt-RF": 100 * gains(prices)})
    assert read(factors, values="percent").name == "Mkt-RF"


@pytest.mark.parametrize("name", ["Rate", "Total Return Index", "High Yield ETF", "GS", "EURUSD"])
def test_prices_under_other_names_are_prices(read, prices, name):
    assert read(prices, name, column=name).tolist() == prices.tolist()


@pytest.mark.parametrize("name", ["DGS10", "10 Yr", "Yield", "FEDFUNDS"])
def test_a_rate_above_zero_is_not_taken_for_a_price(read, prices, name):
    with pytest.raises(InputError, match="--values rates"):
        read(prices / 400, name)
    assert read(prices, name, values="prices").tolist() == prices.tolist()


def test_rates_that_are_given_as_returns_are_remarked_on(prices):
    with pytest.warns(InputWarning, match="--values rates"):
        as_prices(prices / 400, "percent")


def test_a_rate_changes_by_basis_points_through_zero_and_in_any_slice():
    rates = pd.Series([0.31, 0.29, 0.0, -0.02], pd.bdate_range("2020-01-06", periods=4))
    rates = as_prices(rates, "rates")
    assert log_returns(rates).tolist() == [-2, -29, -2]
    assert log_returns(rates["2020-01-07":]).tolist() == [-29, -2]


@pytest.mark.parametrize(
    ("form", "values", "message"),
    [
        (lambda prices: 1 + gains(prices), None, "do not follow on.*--values"),
        (lambda prices: 1 + gains(prices), "returns", "subtract 1"),
        (lambda prices: 100 * gains(prices), "returns", "--values percent"),
        (lambda prices: prices, "percent", "check --values"),
        (lambda prices: prices, "log-prices", "too large"),
    ],
)
def test_numbers_that_cannot_be_such_values_are_refused(read, prices, form, values, message):
    with pytest.raises(InputError, match=message):
        read(form(prices), "X", values=values)


def test_splits_are_asked_about_and_then_are_no_moves(read, prices):
    quoted = prices.copy()
    for day, ratio in (("2010-06-01", 2), ("2011-09-01", 3), ("2013-06-03", 1 / 10)):
        quoted[day:] /= ratio
    with pytest.raises(InputError, match="--splits 2010-06-01,2011-09-01,2013-06-03"):
        read(quoted)
    adjusted = read(quoted, splits="2011-09-01, 2010-06-01,2013-06-03")
    assert log_returns(adjusted).tolist() == pytest.approx(log_returns(prices).tolist(), abs=1e-9)
    assert adjusted.iloc[-1] == pytest.approx(quoted.iloc[-1])
    assert log_returns(read(quoted, splits="2010-06-01"))["2011-09-01"] < -100
    with pytest.raises(InputError, match="on 2010-05-28, which is no split"):
        read(quoted, splits="2010-05-28")


@pytest.mark.parametrize(
    ("factor", "name", "splits"),
    [(0.6, "Close", None), (0.2, "Adj Close", None), (0.5, "X", "none"), (2.3, "Close", None)],
)
def test_other_crashes_are_moves(read, prices, factor, name, splits):
    prices["2010-06-01":] *= factor
    assert read(prices, name, splits=splits).tolist() == pytest.approx(prices.tolist())


def test_a_one_for_two_split_is_asked_about(read, prices):
    prices["2010-06-01":] *= 2
    with pytest.raises(InputError, match="--splits 2010-06-01,"):
        read(prices)


def test_a_mistyped_price_is_named_by_its_date(read, prices):
    prices["2010-06-01"] *= 1000
    with pytest.raises(InputError, match="on 2010-06-01, -100% on 2010-06-02"):
        read(prices)


def test_intraday_bars_are_named(read, prices):
    bars = prices.set_axis(pd.date_range("2024-01-01", periods=len(prices), freq="h"))
    for use in (read, log_returns):
        with pytest.raises(InputError, match="intraday bars, about 24 a day"):
            use(bars)
