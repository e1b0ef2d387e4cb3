import numpy as np
import pandas as pd
import pytest

from applications.market import Bins, RegimeModel, find_regimes, log_returns
from hmmcore import storage
from hmmcore.errors import InputError, ModelFileError


@pytest.fixture(scope="module")
def found(simulated):
    return find_regimes(simulated[0])


def test_the_standard_bins_hold_their_shares():
    returns = np.random.default_rng(0).normal(size=1000)
    counts = Bins.from_returns(returns).counts(returns)
    assert counts.tolist() == [10, 40, 100, 150, 200, 200, 150, 100, 40, 10]


def test_other_bins_are_evenly_spaced_in_normal_score():
    returns = np.random.default_rng(0).normal(size=200_000)
    edges = Bins.from_returns(returns, 14).edges
    assert edges == pytest.approx(np.linspace(-2.326, 2.326, 13), abs=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_ties_leave_no_bin_empty(seed):
    random = np.random.default_rng(seed)
    returns = random.choice([-1.0, 0.0, 1.0], 150, p=random.dirichlet([0.5, 3, 0.5]))
    assert Bins.from_returns(returns).counts(returns).all()


def test_the_planted_regimes_are_found(found, simulated):
    assert np.mean((found.days["regime"] == "turbulent") == simulated[1]) > 0.95
    volatility = found.model.describe()["volatility"]
    assert volatility.tolist() == pytest.approx([0.6 * 252**0.5, 2.4 * 252**0.5], rel=0.08)
    assert found.evidence > 0


@pytest.mark.parametrize("factor", [0.25, 0.5, 3])
def test_one_leap_on_a_calm_day_does_not_swap_the_regimes(prices, simulated, factor):
    prices.iloc[100:] *= factor
    leapt = find_regimes(prices)
    assert np.mean((leapt.days["regime"] == "turbulent") == simulated[1]) > 0.95
    assert leapt.model.deviations[0] == pytest.approx(0.6, rel=0.08)


def test_smoothing_dates_the_spells_better(found, prices, simulated):
    smoothed = find_regimes(prices, smooth=True)
    assert smoothed.spells["length"].tolist() == pytest.approx(
        [250, 120, 300, 150, 260, 130, 250, 100], abs=12
    )
    assert smoothed.today.probability == pytest.approx(found.today.probability)


def test_the_outlook_and_the_spells_agree_with_the_days(found, prices):
    today, days = found.today, found.days
    assert (today.date, today.regime) == (prices.index[-1], "turbulent")
    assert (
        days["regime"].iloc[-today.lasted - 1 :].tolist() == ["calm"] + ["turbulent"] * today.lasted
    )
    assert today.since == days.index[-today.lasted]
    assert (today.var_1, today.var_5) == pytest.approx((2.326 * 2.4, 1.645 * 2.4), rel=0.3)
    growth = (1 + found.spells["change"] / 100).prod()
    assert growth == pytest.approx(prices.iloc[-1] / prices.iloc[0])


def test_the_expected_stay_counts_the_chance_that_the_regime_is_over(found, prices):
    doubtful = (found.days.loc["2014":, "p_turbulent"] - 0.7).abs().idxmin()
    found = find_regimes(prices[:doubtful])
    today, hmm = found.today, found.model.hmm
    assert 0.5 < today.probability < 0.9
    # Add up the chances of being in the regime now and on each of the next 1, 2, ... days.
    state = found.model.names.index(today.regime)
    unbroken = today.probability * hmm.transition[state, state] ** np.arange(1, 20_000)
    assert today.expected_remaining == pytest.approx(unbroken.sum())


def test_noise_is_not_passed_off_as_regimes(prices):
    noise = np.exp(np.random.default_rng(1).normal(0, 0.01, len(prices)).cumsum())
    assert find_regimes(pd.Series(noise, prices.index)).evidence < 0


def test_more_regimes_are_ordered_by_volatility(prices):
    table = RegimeModel.train(prices, regimes=4, bins=14).describe()
    assert table.index.tolist() == ["calm", "normal", "nervous", "turbulent"]
    assert table["volatility"].is_monotonic_increasing


def test_weekly_prices_are_annualised_by_the_week(prices):
    model = RegimeModel.train(prices.resample("W").last())
    assert model.period.name == "week"
    assert model.describe()["volatility"].tolist() == pytest.approx([9.5, 38.1], rel=0.2)
    with pytest.raises(InputError, match="every week, but these come every day"):
        model.probabilities(prices)


def test_many_zero_returns_work(prices, simulated):
    returns = log_returns(prices).where(np.random.default_rng(2).random(len(prices) - 1) < 0.4, 0)
    found = find_regimes(np.exp(returns.cumsum() / 100))
    assert len(found.model.bins) < 10
    assert np.mean((found.days["regime"] == "turbulent") == simulated[1][1:]) > 0.9


@pytest.mark.parametrize("first", [600, -160])
def test_a_halt_is_no_regime(found, prices, simulated, first):
    returns = log_returns(prices)
    returns.iloc[first : first + 150] = 0
    halted = find_regimes(np.exp(returns.cumsum() / 100))
    assert halted.model.deviations == pytest.approx(found.model.deviations, rel=0.05)
    right = (halted.days["regime"] == "turbulent") == simulated[1][1:]
    assert right[halted.days["return"] != 0].mean() > 0.9


def test_the_shortest_history_may_be_mostly_halted(prices):
    short = prices[:101]
    short.iloc[12:] = short.iloc[11]
    assert len(RegimeModel.train(short).sample) == 11 + 4  # The fifth zero starts the halt.


def test_forecasts_are_the_training_returns_reweighted(found, prices):
    forecasts = found.model.forecasts(prices)[::97]
    sample, symbols = forecasts.sample, forecasts.bins.encode(forecasts.sample)
    weights = forecasts.symbols[:, symbols] / np.bincount(symbols)[symbols]
    below = forecasts.probabilities(Bins(np.array([0.3])))[:, 0]
    assert below == pytest.approx(weights[:, sample < 0.3].sum(axis=1))


def test_a_saved_model_answers_the_same(found, prices, tmp_path):
    found.model.save(tmp_path / "m.hmm")
    loaded = RegimeModel.load(tmp_path / "m.hmm")
    assert loaded.probabilities(prices).equals(found.model.probabilities(prices))
    assert loaded.describe().equals(found.model.describe())

    content = storage.load(tmp_path / "m.hmm", "market regimes", dict)
    storage.save(tmp_path / "m.hmm", "market regimes", content | {"edges": content["edges"][1:]})
    with pytest.raises(ModelFileError, match="do not fit together"):
        RegimeModel.load(tmp_path / "m.hmm")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda prices: prices[:60], "too short: it has 59 returns"),
        (lambda prices: prices[:0], "too short: it has 0 returns"),
        (lambda prices: prices * 0 + 5, "price is constant from 2010-01-05"),
        (lambda prices: prices * 0 + 1.001 ** np.arange(len(prices)), "all but constant"),
    ],
)
def test_a_history_without_regimes_is_refused(prices, change, message):
    with pytest.raises(InputError, match=message):
        RegimeModel.train(change(prices))


def test_the_model_of_one_result_applies_to_other_prices(found, prices):
    again = find_regimes(prices, model=found.model)
    assert (again.today, again.in_sample) == (found.today, False)
