import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hmm_datasets
from applications.market import (
    Coverage,
    RegimeModel,
    backtest,
    find_regimes,
    forecast_risk,
    log_returns,
    read_prices,
)
from applications.market.bootstrap import mean_difference
from applications.market.strategy import Performance, risk_off
from applications.market.symbols import STANDARD_QUANTILES
from hmmcore.errors import InputError

FORECASTS = ["p_turbulent", "var_1", "var_5", "regime", "up", "invested"]


@pytest.fixture(scope="module")
def walked(simulated):
    return backtest(simulated[0], "2012")


@pytest.mark.parametrize("day", ["2012-01-02", "2013-12-31", "2014-01-01"])
def test_changing_later_prices_changes_no_earlier_row(walked, prices, day):
    later = prices.index >= day
    prices[later] *= np.exp(np.random.default_rng(0).normal(-0.3, 0.1, later.sum()))
    changed, original = backtest(prices, "2012").days, walked.days
    assert changed[changed.index < day].equals(original[original.index < day])
    # The day's own forecasts were made the evening before.
    assert changed.loc[day, FORECASTS].equals(original.loc[day, FORECASTS])
    assert not changed.loc[day:, "p_turbulent"].equals(original.loc[day:, "p_turbulent"])


def test_adding_prices_changes_no_earlier_row(walked, prices):
    # On some processors, BLAS rounds the last rows of a product otherwise than the rest.
    shorter, longer = backtest(prices[:"2014-03-14"]).days, walked.days[:"2014-03-14"]
    pd.testing.assert_frame_equal(shorter, longer, rtol=1e-14, atol=1e-15)


def test_a_year_is_scored_by_the_model_of_the_years_before(walked, prices):
    model, returns = RegimeModel.train(prices[:"2012"]), log_returns(prices)
    edges = np.quantile(returns[:"2012"], STANDARD_QUANTILES)
    belief, expected = model.hmm.start, {}
    for date, symbol in zip(returns.index, np.digitize(returns, edges), strict=True):
        joint = belief * model.hmm.emission[:, symbol]
        expected[date] = (belief[1], np.log(joint.sum()))
        belief = joint / joint.sum() @ model.hmm.transition
    year = walked.days.loc["2013", ["p_turbulent", "log_score"]]
    assert year.to_numpy() == pytest.approx(np.array([expected[date] for date in year.index]))


@pytest.mark.parametrize("day", ["2012-01-02", "2013-12-30", "2014-01-01", "2014-06-16"])
def test_the_other_commands_give_the_figures_that_are_tested(walked, prices, day):
    known = prices[prices.index < day]
    today, tested = find_regimes(known).today, walked.days.loc[day]
    assert (today.var_1, today.var_5) == pytest.approx((tested.var_1, tested.var_5), rel=1e-9)
    assert forecast_risk(known).lower.value_at_risk == pytest.approx(tested.var_1, rel=1e-9)
    assert forecast_risk(known, 5).lower.value_at_risk == pytest.approx(tested.var_5, rel=1e-9)


def test_the_ladder_is_scored_on_the_standard_bins(walked, prices):
    returns, day = log_returns(prices), "2013-06-03"
    edges = np.r_[-1e9, np.quantile(returns[:"2012"], STANDARD_QUANTILES), 1e9]
    ladder = forecast_risk(prices[:day]).ladder
    rungs = ladder.forecasts(returns[:day].to_numpy()[:-1]).weights[-1]
    probability = np.diff(rungs @ ladder.cdf(edges))[np.digitize(returns[day], edges) - 1]
    assert walked.days.loc[day, "risk_log_score"] == pytest.approx(np.log(probability), abs=1e-4)


def record(breaches, days, level=0.01):
    returns = pd.Series(np.where(np.isin(np.arange(days), breaches), -3.0, 1.0))
    return Coverage.of(returns, 0 * returns + 2, level)


def test_coverage_against_scipy():
    found = record([10, 11, 12, 200, 259, 260, 700, 999], 1000)
    assert (found.breaches, found.worst_250, found.zone) == (8, 5, "yellow")
    assert found.quantile_loss == pytest.approx((8 * 0.99 + 992 * 0.01 * 3) / 1000)
    kupiec = stats.power_divergence([8, 992], [10, 990], lambda_=0)
    pairs = stats.chi2_contingency([[987, 5], [4, 3]], correction=False, lambda_=0)
    assert (found.kupiec_p, found.independence_p) == pytest.approx((kupiec.pvalue, pairs.pvalue))
    assert (found.rate_verdict, found.independence_verdict) == ("as expected", "not independent")


@pytest.mark.parametrize(
    ("count", "zone"), [(0, "green"), (4, "green"), (9, "yellow"), (10, "red")]
)
def test_the_zones_are_basels(count, zone):
    assert record(np.arange(count) * 20, 250).zone == zone


def test_a_wrong_rate_is_named():
    assert record([], 20).rate_verdict == record([], 20).independence_verdict == "undecided"
    assert record([], 1000).rate_verdict == "too few"
    assert record(range(0, 1000, 40), 1000).rate_verdict == "too many"


def test_the_score_uses_the_standard_bins_whatever_the_model_uses(walked, prices):
    finer = backtest(prices, "2012", bins=20)
    assert finer.baseline_log_score == walked.baseline_log_score
    assert finer.log_score == pytest.approx(walked.log_score, abs=0.02)


def test_it_claims_what_the_simulation_holds_and_no_more(walked):
    assert walked.log_score_gain.verdict == "better"
    assert walked.direction_gain.verdict == "no clear difference"
    assert walked.strategy.volatility < walked.buy_and_hold.volatility / 1.5
    assert walked.breaches == pytest.approx({"var_1": 0.01, "var_5": 0.05}, abs=0.007)


def test_the_strategy_pays_for_each_trade():
    returns = pd.Series(100 * np.log([1.1, 0.5, 0.5, 1.2]))
    earned = risk_off(returns, pd.Series([True, False, False, True]), cost=100)
    assert np.exp(earned / 100).tolist() == pytest.approx([1.1, 0.99, 1, 1.2 * 0.99])


def test_performance_by_hand():
    record = Performance.of(pd.Series(100 * np.log([0.8, 1.4])), per_year=4)
    assert record.annual_return == pytest.approx(1.12**2 - 1)
    assert (record.volatility, record.sharpe) == pytest.approx((0.3 * 2, 0.1 / 0.3 * 2))
    assert record.max_drawdown == pytest.approx(0.2)


def test_the_bootstrap_allows_for_runs():
    draws = np.random.default_rng(4).normal(size=2000)
    scores = pd.Series(np.repeat(draws, 5))  # Five times the days, and no more evidence.
    gain = mean_difference(scores, 0 * scores, seed=0)
    assert gain.high - gain.low == pytest.approx(2 * 1.96 / np.sqrt(2000), rel=0.2)


@pytest.mark.parametrize(
    ("test_from", "message"),
    [
        ("2010-02-01", r"too short \(19 returns.*between 2010-05-25 and 2015-12-28"),
        ("2030", "the prices end before it"),
        ("01/02/2012", "write a date as 2000-01-31"),
        ("2012-13-01", "write a date as 2000-01-31"),
    ],
)
def test_an_unusable_first_date_is_refused(prices, test_from, message):
    with pytest.raises(InputError, match=message):
        backtest(prices, test_from)


@pytest.mark.parametrize(("regimes", "bins", "least"), [(2, 10, -2.001), (4, 14, -1.977)])
def test_the_sp500(corpus, regimes, bins, least):
    prices = read_prices(corpus("sp500")).loc["1990":"2022-12-28"]
    test = backtest(prices, "2000", regimes, bins)
    assert test.log_score >= least
    assert test.switches_per_year <= 6.5
    assert 0.046 <= test.breaches["var_5"] <= 0.054
    assert test.risk_log_score >= -1.945
    check_coverage(test, most_loss=0.0369 * 1.02)


def test_oil():
    test = backtest(read_prices(hmm_datasets.embedded("wti")), "1996")
    assert test.log_score == pytest.approx(-2.0061, abs=1e-4)
    assert test.risk_log_score > -1.9799  # That of arch's GJR-GARCH, as is the loss.
    check_coverage(test, most_loss=0.0797 * 1.02)


def check_coverage(test, most_loss):
    ours = test.coverage["var_1"]
    assert 0.008 <= ours.rate <= 0.012
    assert ours.worst_250 <= 9 < test.baseline_coverage["var_1"].worst_250
    assert ours.independence_verdict == "independent"
    assert ours.quantile_loss <= most_loss
    assert test.quantile_loss_gain["var_1"].verdict == "better"
