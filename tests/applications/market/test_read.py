import numpy as np
import pandas as pd
import pytest

from applications.market import log_returns, read_prices
from applications.market.prices import Period
from hmmcore.errors import InputError

DATES = pd.bdate_range("2011-01-03", periods=30)
CLOSES = [980.25 + 1.5 * day for day in range(30)]  # They pass 1,000, where grouping begins.


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "p.csv").write_text(text, encoding)
        return read_prices(tmp_path / "p.csv", **options)

    return read


def export(header, row, step=1):
    """Lay the prices out: d is the date, p the close, g its German form, and o another number."""
    rows = [
        row.format(
            d=date,
            p=close,
            g=f"{close:,.2f}".translate(str.maketrans(",.", ".,")),
            o=500.0 + 7 * (number % 3),
            n=number,
            serial=(date - pd.Timestamp("1899-12-30")).days,
            unix=int(date.timestamp()),
            utc=date.tz_localize("Asia/Tokyo").tz_convert("UTC"),
        )
        for number, (date, close) in enumerate(zip(DATES, CLOSES, strict=True))
    ]
    return "\n".join([header, *rows[::step], ""])


CLEAN = export("Date,Close", "{d:%F},{p}")
LAYOUTS = {
    "clean": CLEAN,
    "no header": export("", "{d:%F},{p}"),
    "day first": export("date,close", "{d:%d/%m/%Y},{p}"),
    "short years": export("date,close", "{d:%d/%m/%y},{p}"),
    "short years first": export("date,close", "{d:%y-%m-%d},{p}"),
    "fred": export("observation_date,SP500\n2010-12-31,.", "{d:%F},{p}") + "2011-02-14,\n",
    "german": export("Datum;Eröffnung;Schlusskurs", "{d:%d.%m.%Y};{o:.0f},00;{g} €", -1),
    "investing": export(
        '"Date","Price","Open","Change %"', '"{d:%m/%d/%Y}","{p:,}","{o}","1%"', -1
    ),
    "nasdaq": export("Date, Close/Last, Volume", "{d:%m/%d/%Y}, ${p}, {o}", -1),
    "titles": export("Oil, daily\n\nDate\tClose", "{d:%d-%b-%y}\t{p}") + "Total\t1\nSource: me\n",
    "metadata": export("Exported,2024-01-01\nDate,Close\n,USD", "{d:%F},{p}"),
    "metadata alone": export("Site,Roof\nExported,2024-01-01\n", "{d:%F},{p}"),
    "metadata above a series": export("Rows,30\n,0", "{d:%F},{p}"),
    "central bank": export("Series,Euro\nMultiplier:,1\nUpdated,2024-01-05\nId,X1", "{d:%F},{p}"),
    "statistics": CLEAN + "Min,980.25\nHighest:,1023.75\nRows,30\n",
    "small print": CLEAN + '\n"Source: Us, Inc."\n2024 Copyright, all rights reserved\n',
    "java": export("Date,Close", "{d:%a %b %d} 00:00:00 EST {d:%Y},{p}"),
    "days as fractions": export("Date,Close", "{d:%Y%m%d}.0,{p}"),
    "dividend": export("Date\tOpen\tClose\nJan 01, 2020\t0.24 Dividend", "{d:%b %d, %Y}\t{o}\t{p}"),
    "adjusted": export("Date,Close,Adj Close", "{d.month}/{d.day}/{d.year},{o},{p}"),
    "tiingo": export("date,close,adjOpen,adjClose", "{d:%F}T00:00:00.000Z,{o},{o},{p}"),
    "quantmod": export("Index X.Open X.Close X.Adjusted", "{d:%F} {o} {o} {p}"),
    "exchange": export("Date,Prev Close,Last,Close", "{d:%d %B %Y},{o},{o},{p}"),
    "stooq": export("<TICKER>,<DATE>,<TIME>,<OPEN>,<CLOSE>", "X,{d:%Y%m%d},000000,{o},{p}"),
    "yfinance": export("Price,Close,Low\nTicker,LOW,LOW\nDate,,", "{d:%F},{p},{o}"),
    "yfinance reversed": export("Low,Close,Price\nX,X,Ticker\n,,Date", "{o},{p},{d:%F}"),
    "tokyo": export("Date,Open,Close", "{d:%F} 00:00:00+09:00,{o},{p}"),
    "closing time": export("Date,Close", "{d:%F}T16:00:00-05:00,{p}"),
    "row numbers": export(",Date,AAPL,Volume", "{n},{d:%F},{p},{o}"),
    "unnamed series": export(",0", "{d:%F},{p}"),
    "weekday": export("Date,Close", '"{d:%A, %B %d, %Y}",{p}'),
    "japanese": export("日付,始値,終値", "{d:%Y年%m月%d日},{o},{p}"),
    "serial": export("Date;Close", "{serial};{g}"),
    "unix": export("time,open,close", "{unix},{o},{p}"),
    "finnhub": export("t,open,close", "{unix},{o},{p}"),
    "units of time change": export("time,close", "{unix}000,{p}").replace("000,10", "000000,10"),
    "joined twice": CLEAN + CLEAN,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_prices(read, layout):
    prices = read(LAYOUTS[layout])
    assert prices.tolist() == CLOSES
    assert prices.index.tolist() == DATES.tolist()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read(LAYOUTS["german"].replace(" €", ""), encoding).tolist() == CLOSES


@pytest.mark.parametrize("clock", ["17:30:00+02:00", "15:00:00+03:00", "15:25:00Z", "23:59:59Z"])
def test_a_week_from_sunday_to_thursday_keeps_its_dates(read, clock):
    days = DATES - pd.Timedelta(days=1)
    text = "".join(f"{day:%F}T{clock},{close}\n" for day, close in zip(days, CLOSES, strict=True))
    assert read(text).index.tolist() == days.tolist()


@pytest.mark.parametrize("unix", [False, True])
def test_utc_times_that_may_be_a_day_early_need_a_zone(tmp_path, unix):
    instants = DATES.tz_localize("Asia/Tokyo").tz_convert("UTC")
    prices = pd.Series(CLOSES, instants.as_unit("s").astype(int) if unix else instants)
    prices.to_csv(file := tmp_path / "utc.csv", index_label="time", header=["close"])
    with pytest.raises(InputError, match=r"ambiguous.*15:00 UTC.*--time-zone"):
        read_prices(file)
    with pytest.raises(InputError, match="tz_convert"):
        log_returns(prices.set_axis(instants))
    with pytest.raises(InputError, match="no time zone is called"):
        read_prices(file, time_zone="Tokio")
    assert read_prices(file, time_zone="Asia/Tokyo").index.tolist() == DATES.tolist()
    assert read_prices(file, time_zone="utc").index.tolist() == list(DATES - pd.Timedelta(days=1))


def test_rows_without_a_price_are_counted(read):
    assert read(LAYOUTS["fred"]).attrs["skipped"] == 2


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["998", "1,002"], [998, 1002]),
        (["998", "1.002"], [998, 1002]),
        (["2", "2,001"], [2, 2.001]),
        (["1.234", "1.236"], [1.234, 1.236]),
        (["1,23,456.5", "1'234.5"], [123456.5, 1234.5]),
    ],
)
def test_the_whole_column_decides_the_decimal_mark(read, cells, expected):
    text = "Date\tClose\n2020-01-02\t{}\n2020-01-03\t{}".format(*cells)
    assert read(text, splits="none").tolist() == expected


@pytest.mark.parametrize("spelling", ["%m/%d/%Y", "%d/%m/%Y"])
def test_first_days_of_months_show_their_order(read, spelling):
    months = pd.date_range("2001-01-01", periods=30, freq="MS")
    rows = (f"{month:{spelling}},{close}\n" for month, close in zip(months, CLOSES, strict=True))
    assert read("".join(rows)).index.tolist() == months.tolist()


def test_short_years_lie_in_the_past(read):
    assert read("Date,Close\n31-Dec-68,1\n02-Jan-69,2\n").index.year.tolist() == [1968, 1969]


@pytest.mark.parametrize(("order", "last"), [("dmy", "2020-03-01"), ("mdy", "2020-01-03")])
def test_ambiguous_dates_need_their_order(read, order, last):
    text = "Date,Close\n01/01/2020,1\n01/02/2020,2\n01/03/2020,3\n"
    with pytest.raises(InputError, match=r"line 3.*ambiguous.*2020-02-01 or 2020-01-02.*--date-o"):
        read(text)
    assert read(text, date_order=order).index[-1] == pd.Timestamp(last)


@pytest.mark.parametrize(
    "text",
    [
        export("Date,AAA,BBB", "{d:%F},{o},{p}"),
        export("Price,Close,Close,Low,Low\nTicker,AAA,BBB,AAA,BBB\nDate", "{d:%F},{o},{p},1,2"),
        export("Ticker,AAA,AAA,BBB,BBB\nPrice,Low,Close,Low,Close\nDate", "{d:%F},1,{o},2,{p}"),
        export("Date,Close,Stock", "{d:%F},{o},AAA\n{d:%F},{p},BBB"),
        export("Date,Symbol,Close", "{d:%F},AAA,{o}\n{d:%F},BBB,{p}"),
    ],
)
def test_several_tickers_need_a_choice(read, text):
    with pytest.raises(InputError, match=r"several tickers.*AAA.*BBB.*--column"):
        read(text)
    assert read(text, column="bbb").tolist() == CLOSES


def test_a_column_can_be_chosen_by_number(read):
    assert read(export("", "{d:%F},{o},{p}"), column="3").tolist() == CLOSES
    assert read(export("", "{unix}000,{o},{p},{unix}999"), column="3").tolist() == CLOSES


def test_a_workbook(tmp_path):
    pd.DataFrame({"Date": DATES, "Close": CLOSES}).to_excel(tmp_path / "p.xlsx", index=False)
    prices = read_prices(tmp_path / "p.xlsx")
    assert (prices.tolist(), prices.index.tolist()) == (CLOSES, DATES.tolist())


def test_months_in_sections_under_a_preamble(read):
    text = (
        "Made from the 202401 database.\nThe rate is from A, B and C, Inc.\n\n  Monthly\n,Lo,Hi\n"
        "192607,   2.96,  1.0\n192608, -99.99,  1.0\n192609,   0.36,  1.0\n\n"
        " Annual: January-December \n,Lo,Hi\n  1927,  29.47,  1.0\n\nCopyright 2024\n"
    )
    with pytest.warns(UserWarning, match="line 10 and 3 more: left out"):
        values = read(text, column="Lo", values="rates")
    assert values.to_dict() == {pd.Timestamp("1926-07"): 2.96, pd.Timestamp("1926-09"): 0.36}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "2011-01-04,5\n", r"2011-01-04 has conflicting.*\(line 3\) and 5 \(line 32\)"),
        (CLEAN + "2011-03-01,0\n", r"2011-03-01 is 0 \(line 32\).*positive"),
        (CLEAN + "2011-03-01,(37.63)\n", r"2011-03-01 is -37.63"),
        (CLEAN + "2011-03-01,about 5\n", r"line 32: 'about 5' is not a number"),
        (CLEAN + "2011-03-01,1e999\n", r"line 32: '1e999' is not a number"),
        (CLEAN + "2011-02-30,5\n", r"line 32: '2011-02-30' is not a date"),
        (CLEAN + "01/03/2011,5\n", r"line 32: '01/03/2011' is not a date, or is not written as"),
        (CLEAN.replace("2011-01-03", "Monday"), r"line 2: 'Monday' is not a date"),
        (export("Date,Close", "{d:%F},{p:,}"), r"line 16: this row has 3 cells"),
        (export("Date,Close,", "{d:%F},{p:,},"), r"line 16: this row has 3 cells"),
        (export("Date,Open,Volume", "{d:%F},{p},{o}"), r"no column holds closing prices"),
        (export("Date,HD,LOW", "{d:%F},{p},{o}"), r"several tickers.*'HD', 'LOW'"),
        (export("Close", "{p}"), r"found no dates"),
        (export("Date", "{d:%F}"), r"no column holds prices"),
    ],
)
def test_bad_files_get_the_place_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=r"p\.csv.*" + message):
        read(text)


def test_pandas_objects_of_any_kind_give_the_same_returns():
    prices = pd.Series(CLOSES, DATES)
    tokyo = prices.tz_localize("Asia/Tokyo")
    for other in (
        prices[::-1],
        tokyo,
        prices.to_period("D"),
        prices.set_axis(DATES.strftime("%F")),
        prices.set_axis(DATES.date),
        prices.asfreq("D").astype("Float64"),
        pd.DataFrame({"Close": 1.0, "Adj Close": prices, "Volume": 5}),
        pd.DataFrame({("Open", "X"): 1.0, ("Close", "X"): prices}),
    ):
        returns = log_returns(other)
        assert returns.index.tolist() == DATES[1:].tolist()
        assert returns.tolist() == pytest.approx(100 * np.log(np.divide(CLOSES[1:], CLOSES[:-1])))


@pytest.mark.parametrize("prices", [CLOSES, pd.Series(CLOSES), pd.Series("1", DATES)])
def test_prices_must_be_numbers_by_date(prices):
    with pytest.raises(InputError, match="date"):
        log_returns(prices)


@pytest.mark.parametrize(
    ("frequency", "name", "per_year"),
    [("B", "day", 252), ("D", "day", 365), ("W", "week", 52), ("BME", "month", 12)],
)
def test_the_period_survives_a_holiday(frequency, name, per_year):
    dates = pd.date_range("2000-01-01", periods=120, freq=frequency).delete(50)
    assert Period.of(dates) == Period(name, per_year)
