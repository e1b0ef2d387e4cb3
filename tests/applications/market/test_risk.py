from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import hmm_datasets
from applications.market import (
    Ladder,
    MarketModel,
    backtest,
    forecast_risk,
    log_returns,
    read_prices,
)
from applications.market.correction import corrections, losses
from applications.market.ladder import PRIOR_DEVIATION, PRIOR_MEAN, Parameters
from applications.market.mixtures import Mixtures
from applications.market.prices import Period
from hmmcore import InputError, ModelFileError, storage

TESTS = Path(__file__).parents[2]
TRUE = Ladder(Parameters(-0.1, 0.04, -0.7, -0.4, -4.3, -0.4, -0.8), 1.1, Period("day", 252))


def distribution(ladder, rungs):
    """Return SciPy's Johnson SU with the ladder's shape and drift, and the rungs' volatilities."""
    shape = stats.johnsonsu(-ladder.parameters.skew / ladder.tail, 1 / ladder.tail)
    scale = ladder.volatilities[rungs] / shape.std()
    middle = ladder.scale * ladder.parameters.drift - scale * shape.mean()
    return stats.johnsonsu(*shape.args, middle, scale)


def simulate(ladder, rungs, steps, random):
    """Draw returns from each of `rungs`, and move as the plain HMM's tables say."""
    hmm, returns = ladder.hmm, []
    of_move = hmm.start.reshape(-1, 3, 1) * hmm.emission.reshape(-1, 3, hmm.n_symbols)
    below = of_move.cumsum(axis=1) / of_move.sum(axis=1, keepdims=True)
    following = hmm.transition.argmax(axis=1) // 3
    for _ in range(steps):
        traded = random.random(len(rungs)) >= ladder.idle
        returns.append(traded * distribution(ladder, rungs).rvs(rungs.shape, random))
        chances = below[rungs, :2, ladder.bins.encode(returns[-1])]
        moves = (random.random((len(rungs), 1)) > chances).sum(axis=1)
        rungs = np.where(traded, following[3 * rungs + moves], rungs)
    return np.array(returns)


@pytest.fixture(scope="module")
def drawn():
    symbols = TRUE.hmm.sample(3000, seed=1).symbols
    edges = TRUE.bins.edges
    middles = np.r_[1.1 * edges[0], (edges[1:] + edges[:-1]) / 2, 1.1 * edges[-1]]
    return pd.Series(middles[symbols], pd.bdate_range("2000-01-03", periods=3000))


@pytest.fixture(scope="module")
def oil():
    return read_prices(hmm_datasets.embedded("wti"))


def test_a_rung_has_scipys_distribution():
    values = np.linspace(-9, 9, 37)
    expected = distribution(TRUE, np.arange(len(TRUE.volatilities))[:, None]).cdf(values)
    assert TRUE.cdf(values) == pytest.approx(expected, abs=1e-12)


def test_the_fit_recovers_the_parameters(drawn):
    fitted = Ladder.fit(drawn)
    assert fitted.volatilities == pytest.approx(TRUE.volatilities, rel=0.2)
    assert fitted.parameters[2:] == pytest.approx(TRUE.parameters[2:], abs=0.2)


def test_the_fit_is_the_top_of_the_posterior(drawn):
    fitted = Ladder.fit(drawn)

    def posterior(numbers):
        hmm = replace(fitted, parameters=Parameters(*numbers)).hmm
        prior = stats.norm.logpdf(numbers, PRIOR_MEAN, PRIOR_DEVIATION).sum()
        return prior + hmm.log_likelihood(fitted.bins.encode(drawn))

    for step in 1e-4 * np.diag(PRIOR_DEVIATION):
        slope = (posterior(fitted.parameters + step) - posterior(fitted.parameters - step)) / 2e-4
        assert abs(slope) < 1e-3


def test_rounding_noise_does_not_move_the_answer(oil):
    noisy = oil * 1.1  # The same returns, but for their last digits.
    assert forecast_risk(noisy).ahead.to_numpy() == pytest.approx(
        forecast_risk(oil).ahead.to_numpy(), rel=1e-7
    )


@pytest.mark.parametrize("level", [0.01, 1, 20])
def test_one_period_agrees_with_quadrature(oil, level):
    risk = forecast_risk(oil[:"1990"], level, ladder=TRUE)
    weights = TRUE.forecasts(log_returns(oil[:"1990"]).to_numpy()).weights[-1]
    rungs = distribution(TRUE, np.arange(len(weights))[:, None])
    edge = optimize.brentq(lambda x: weights @ rungs.cdf(x)[:, 0] - level / 100, -200, 0)
    beyond = edge * np.geomspace(1, 1000, 4001)
    shortfall = np.trapezoid(beyond * (weights @ rungs.pdf(beyond)), beyond) / (level / 100)
    figures = np.divide(
        [risk.lower.value_at_risk, risk.lower.expected_shortfall], risk.lower.correction
    )
    assert figures == pytest.approx([-edge, shortfall], rel=1e-3)
    assert risk.volatility == pytest.approx(np.sqrt(weights @ TRUE.volatilities**2), rel=1e-3)


@pytest.mark.parametrize(("until", "idle"), [("1991-01-17", 0), ("1993", 0.3)])
def test_ten_days_agree_with_simulation(oil, until, idle):
    ladder = replace(TRUE, idle=idle)
    risk, random = forecast_risk(oil[:until], 1, 10, ladder), np.random.default_rng(0)
    weights = TRUE.forecasts(log_returns(oil[:until]).to_numpy()).weights[-1]
    rungs = random.choice(len(weights), 200_000, p=weights)
    totals = simulate(ladder, rungs, 10, random).cumsum(axis=0)
    assert risk.ahead["volatility"].tolist() == pytest.approx(totals.std(axis=1), rel=0.01)
    for tail, moves in ((risk.lower, -totals[-1]), (risk.upper, totals[-1])):
        worst = np.sort(moves)[-2000:] * tail.correction
        assert tail.value_at_risk == pytest.approx(worst[0], rel=0.02)
        assert tail.expected_shortfall == pytest.approx(worst.mean(), rel=0.02)


def test_risk_grows_with_rarity_and_with_time(oil):
    tables = np.array([forecast_risk(oil, level, 30, TRUE).ahead for level in (10, 5, 2, 1, 0.1)])
    assert (np.diff(tables[..., 1:], axis=0) > 0).all()
    assert (np.diff(tables, axis=1) > 0).all()


def test_a_forecast_reaches_beyond_the_worst_training_return(prices):
    worst = -log_returns(prices).min()
    prices.iloc[-6:] *= np.exp(np.cumsum([-0.05, 0.05, -0.07, 0.07, -0.07, -0.07]))
    assert forecast_risk(prices).lower.value_at_risk > worst


def after_a_peg(fold):
    """Synthetic prices that move by 0.02% a day, and from March 2014 on by `fold` times that."""
    dates = pd.bdate_range("2010", "2015-12-31")
    returns = np.random.default_rng(5).normal(0, np.where(dates < "2014-03", 0.02, 0.02 * fold))
    return pd.Series(np.exp(returns.cumsum() / 100), dates)


@pytest.mark.parametrize("fold", [8, 40, 200])
def test_the_forecast_follows_the_end_of_a_peg(fold):
    prices = after_a_peg(fold)
    for until in ("2014-03-14", "2014-11", "2015-06"):
        risk = forecast_risk(prices[:until], horizon=4)
        assert 0.5 < risk.volatility / (2 * 0.02 * fold) < 2
        assert risk.lower.expected_shortfall > risk.lower.value_at_risk > 1.5 * risk.volatility
    test = backtest(prices, "2014")
    assert test.coverage["var_1"].zone != "red"


def test_a_halt_is_not_taken_for_calm(prices):
    later = pd.bdate_range(prices.index[-1], periods=60)[1:]
    halted = pd.concat([prices, pd.Series(prices.iloc[-1], later)])
    before, after = (forecast_risk(each, ladder=TRUE).volatility for each in (prices, halted))
    assert after == pytest.approx(before)
    assert forecast_risk(halted[-30:], ladder=TRUE).volatility > 0


def test_filled_in_weekends_leave_the_risk_of_a_trading_day(prices):
    filled, plain = forecast_risk(prices.asfreq("D").ffill()), forecast_risk(prices)
    assert filled.ladder.idle == pytest.approx(2 / 7, abs=0.02)
    assert filled.annual_volatility == pytest.approx(plain.annual_volatility, rel=0.05)


def test_the_correction_fixes_a_value_at_risk_that_is_too_low():
    returns, points = np.random.default_rng(3).normal(size=20_000), np.linspace(-6, 6, 500)
    scales = np.full(len(returns) + 1, 0.7)
    narrow = Mixtures(np.ones((len(scales), 1)), points, stats.norm.cdf([points]), scales)
    at_risk = (losses(narrow) * corrections(narrow, returns))[:-1]
    assert (returns[:, None] < -at_risk).mean(axis=0) == pytest.approx([0.01, 0.05], abs=0.001)
    assert (at_risk[:, 0] >= at_risk[:, 1]).all()


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"level": 99}, "for 99% confidence, it is 1"),
        ({"level": float("nan")}, "the level is"),
        ({"horizon": 0}, "from 1 to 366"),
        ({"horizon": 2.5}, "whole number"),
    ],
)
def test_a_question_out_of_range_is_refused(prices, question, message):
    with pytest.raises(InputError, match=message):
        forecast_risk(prices, **question)


def test_the_pinned_file_answers_as_it_did(oil):
    model = MarketModel.load(TESTS / "format-2" / "market.hmm")
    risk = forecast_risk(oil[:"2008"], ladder=model.ladder)
    assert risk.lower.value_at_risk == pytest.approx(19.32366, rel=1e-5)
    turbulent = model.regimes.probabilities(oil).loc["2008-12-19", "turbulent"]
    assert turbulent == pytest.approx(0.999673, abs=1e-6)


def test_a_file_of_regimes_alone_has_no_ladder():
    assert MarketModel.load(TESTS / "format-1" / "regimes.hmm").ladder is None


@pytest.mark.parametrize("change", [{"scale": 0}, {"log_tail": 50}, {"skew": np.nan}, {"x": 1}])
def test_a_damaged_ladder_is_refused(tmp_path, change):
    content = storage.load(TESTS / "format-2" / "market.hmm", "market regimes", dict)
    content["ladder"] |= change
    storage.save(tmp_path / "m.hmm", "market regimes", content)
    with pytest.raises(ModelFileError):
        MarketModel.load(tmp_path / "m.hmm")
