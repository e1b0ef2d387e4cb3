import io
import json
import os

import numpy as np
import pandas as pd
import pytest

from applications.market import backtest, demo, find_regimes, forecast_risk, plot_regimes, plot_risk


def test_regimes_answers_in_one_screen(hmm, price_file, tmp_path):
    result = hmm("market", "regimes", price_file, "--plot", tmp_path / "r.png")
    assert "On 2015-12-28: turbulent" in result.out
    assert "in-sample" in result.out
    assert len(result.out.splitlines()) <= 24
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("output", ["-"] + ["/dev/stdout"] * (os.name == "posix"))
def test_the_days_are_written_at_full_precision(hmm, price_file, prices, output):
    result = hmm("market", "regimes", "-", "-o", output, stdin=price_file.read_bytes())
    assert result.out.startswith("date,return,p_turbulent,")
    days = pd.read_csv(io.StringIO(result.out), converters={"p_turbulent": float})
    assert days["date"].tolist() == prices.index[1:].strftime("%F").tolist()
    assert days["p_turbulent"].tolist() == find_regimes(prices).days["p_turbulent"].tolist()


def test_backtest_reports_what_the_library_finds(hmm, price_file, prices, tmp_path):
    days = tmp_path / "days.csv"
    result = hmm(
        "market", "backtest", price_file, "--test-from", "2014-03-03", "--json", "-o", days
    )
    assert json.loads(result.out)["log_score"] == backtest(prices, "2014-03-03").log_score
    header, first, *_ = days.read_text().splitlines()
    assert header.startswith("date,return,p_turbulent,var_1,var_5,")
    assert first.startswith("2014-03-03,")


def test_a_test_of_one_day_claims_nothing(hmm, price_file, tmp_path):
    picture = tmp_path / "b.svg"
    result = hmm("market", "backtest", price_file, "--test-from", "2015-12-28", "--plot", picture)
    assert result.out.count("too short to judge") == 6
    assert "nan" not in result.out


def test_weekly_prices_are_reported_in_weeks(hmm, prices, price_file):
    prices.resample("W").last().to_csv(price_file)
    assert "next week" in hmm("market", "regimes", price_file).out
    assert "weeks" in hmm("market", "backtest", price_file).out


def test_holes_and_gaps_are_pointed_out(hmm, prices, price_file):
    prices["2011-03-01"] = np.nan
    prices.drop(prices["2012-01":"2012-03"].index).to_csv(price_file)
    notes = hmm("market", "regimes", price_file).err
    assert "'Close' taken for prices; skipped 1 row " in notes
    assert "94 days before 2012-04-02" in notes


def test_risk_reports_what_the_library_finds(hmm, price_file, prices, tmp_path):
    rows, picture = tmp_path / "ahead.tsv", tmp_path / "risk.png"
    question = ["market", "risk", price_file, "--level", 2.5, "--horizon", 10]
    summary = json.loads(hmm(*question, "--json", "-o", rows, "--plot", picture).out)
    risk = forecast_risk(prices, 2.5, 10)
    assert summary["value_at_risk"] == risk.lower.value_at_risk
    assert summary["upper"]["expected_shortfall"] == risk.upper.expected_shortfall
    pd.testing.assert_frame_equal(pd.read_table(rows, index_col="horizon"), risk.ahead)
    assert picture.read_bytes().startswith(b"\x89PNG")
    shown = hmm(*question).out
    assert f"{risk.lower.expected_shortfall:.2f}" in shown
    assert f"are -{1 - np.exp(-risk.lower.value_at_risk / 100):.2%} and +" in shown


def test_a_ticker_given_as_a_file_is_pointed_to_its_option(hmm):
    assert "--ticker" in hmm("market", "risk", "AAPL").err


def test_a_wide_fan_is_drawn_on_a_log_scale(prices):
    risks = (forecast_risk(prices**5, horizon=horizon) for horizon in (1, 250))
    near, far = (plot_risk(risk).axes[0] for risk in risks)
    assert far.get_yscale() == "log"
    assert far.get_ylim()[0] < near.dataLim.ymin < near.dataLim.ymax < far.get_ylim()[1]


def test_a_saved_model_is_applied_to_later_prices(hmm, price_file, prices, tmp_path):
    def run(command, *options):
        return json.loads(hmm("market", command, price_file, "--json", *options).out)

    model = tmp_path / "m.hmm"
    trained = run("train", "-o", model)
    assert run("risk", "--model", model) == run("risk")
    assert run("regimes", "--model", model) == run("regimes") | {"in_sample": False}

    prices["2015-12":].to_csv(price_file)  # Far too few to fit to.
    later = run("regimes", "--model", model)
    assert (later["regime"], later["regimes"]) == ("turbulent", trained["regimes"])
    assert hmm("market", "regimes", price_file, "--model", model, "--regimes", 3).code == 2
    as_rates = hmm("market", "risk", price_file, "--model", model, "--values", "rates")
    assert "trained on prices" in as_rates.err


def test_rates_are_in_basis_points_and_are_not_traded(hmm, prices, price_file, tmp_path):
    rates = np.log(prices / prices.median()).round(3).rename("DGS2")
    rates.to_csv(price_file)
    options = [price_file, "--values", "rates", "--plot", tmp_path / "p.png"]
    test = hmm("market", "backtest", *options, "--test-from", "2015")
    assert "as rates" in test.out.splitlines()[0]
    assert "Sharpe" not in test.out
    assert " bp at 1%" in hmm("market", "regimes", *options).out
    assert "Value at risk, bp" in hmm("market", "risk", *options).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--ticker", "X"], "either a file"),
        (["--regimes", 1_000_000], "from 2 to 8"),
        (["--bins", 2], "from 4 to 50"),
        (["--cost", "nan"], "the cost must be"),
        (["--column", "Open"], "one of 'Close'"),
        (["--date-order", "sideways"], "dmy, mdy or ymd"),
        (["--test-from", "1999"], "prices.csv: cannot test from 1999-01-01"),
        (["--values", "guess"], "one of prices, log-prices"),
        (["--values", "rates", "--cost", 1], "no effect"),
        (["--splits", "2012-01-01"], "no return on '2012-01-01'"),
        (["--json", "-o", "-"], "cannot share"),
    ],
)
def test_bad_options_get_one_message(hmm, price_file, options, message):
    result = hmm("market", "backtest", price_file, *options)
    assert (result.code != 0, result.out) == (True, "")
    assert message in result.err


def test_the_shade_covers_the_turbulent_spells(prices):
    found = find_regimes(prices, smooth=True)
    shades = plot_regimes(found).axes[0].collections[-1].get_paths()
    ends = [pd.Timestamp(path.vertices[:, 0].max(), unit="D") for path in shades]
    assert ends == found.spells.query("regime == 'turbulent'")["end"].tolist()


def test_the_demo_names_its_data_and_beats_its_baseline(offline_demo):
    result = offline_demo(demo)
    assert "WTI" in result.data
    assert result.figures["log_score"] > result.figures["baseline_log_score"] + 0.02
    assert f"2019-01-03, the market was {result.figures['regime']}" in result.answer
