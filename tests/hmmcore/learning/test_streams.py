"""Streams, DataFrames, and rows of a stated shape."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from hmmcore import (
    HMM,
    Frozen,
    InputError,
    InputWarning,
    Normal,
    OnlineFilter,
    Poisson,
    Sequences,
    SoftCodes,
    Streams,
    baum_welch,
    fit_supervised,
    gibbs,
    select_states,
    soft_codes,
    variational_bayes,
    viterbi_training,
)
from tests.oracles import Enumeration

RNG = np.random.default_rng(0)
STATES = np.repeat(np.arange(20) % 2, 20)
FRAME = pd.DataFrame(
    {
        "heat": RNG.normal(20 + 4 * STATES, 1 + STATES),
        "calls": RNG.poisson(2 + 6 * STATES),
        "door": np.where(RNG.random(400) < 0.2 + 0.6 * STATES, "open", "shut"),
    }
)
KINDS = {"heat": Normal(), "calls": Poisson(), "door": None}


@pytest.fixture(scope="module")
def room():
    return baum_welch(FRAME, 2, symbols=KINDS, restarts=4)


def test_mixed_streams_are_learned_from_a_frame(room):
    summary = room.model.emission.summary()
    assert_allclose(summary["heat"]["mean"], [20, 24], atol=0.3)
    assert_allclose(summary["heat"]["sd"], [1, 2], atol=0.2)
    assert_allclose(summary["calls"]["rate"], [2, 8], atol=0.4)
    assert room.model.emission.symbols[2] == ("open", "shut")
    assert (room.model.viterbi(FRAME).states == STATES).mean() > 0.99
    assert room.n_parameters == 1 + 2 + 2 * (2 + 1 + 1)
    assert np.diff(room.history).min() > -1e-9


def test_an_update_is_that_of_the_continuous_densities():
    x = np.array([[-1.25, 0], [0.5, 4], [2.0, 2], [np.nan, 7], [0.75, np.nan]])
    normal, poisson = Normal(low=-20, width=0.25, size=161), Poisson(60)
    emission = Streams([normal.rows([0, 1], [1, 2]), poisson.rows([1, 4])], [normal, poisson])
    model = HMM([0.3, 0.7], [[0.8, 0.2], [0.4, 0.6]], emission)
    densities = 0.25 * stats.norm.pdf(x[:, :1], [0, 1], [1, 2]), stats.poisson.pmf(x[:, 1:], [1, 4])
    paths = Enumeration.of(model, np.nan_to_num(densities, nan=1).prod(axis=0))
    assert model.log_likelihood(x) == pytest.approx(np.log(paths.joint.sum()))
    assert model.viterbi(x).log_prob == pytest.approx(np.log(paths.joint.max()))

    def average(values):
        shares = paths.smoothed * ~np.isnan(values)
        return np.nansum(shares * values, axis=0) / shares.sum(axis=0)

    found = baum_welch(x, model, 1, None).model.emission.summary()
    assert_allclose(found[0]["mean"], mean := average(x[:, :1]))
    assert_allclose(found[0]["sd"] ** 2, average((x[:, :1] - mean) ** 2))
    assert_allclose(found[1]["rate"], average(x[:, 1:]))


def test_columns_are_picked_by_name(room):
    model, expected = room.model, room.model.smooth(FRAME)
    assert_array_equal(model.smooth(FRAME[["door", "calls", "heat"]].assign(day=1)), expected)
    assert_array_equal(model.smooth(list(FRAME.itertuples(index=False))), expected)
    assert_array_equal(model.smooth(FRAME[::-1][::-1].to_dict("records")), expected)
    assert_allclose(
        OnlineFilter(model).update((19.5, 2, "shut")), model.filter([(19.5, 2, "shut")])[0]
    )
    with pytest.raises(InputError, match="no columns named 'calls'"):
        model.smooth(FRAME[["heat", "door"]])


def test_names_and_bins_are_saved(room, tmp_path):
    room.model.save(tmp_path / "room")
    for model in (HMM.load(tmp_path / "room"), pickle.loads(pickle.dumps(room.model))):
        assert model.log_likelihood(FRAME) == pytest.approx(room.log_likelihood)
        assert model.emission.names == ("heat", "calls", "door")


def test_a_sample_holds_what_the_model_reads(room):
    sample = room.model.sample(3000)
    assert sample.symbols[sample.states == 1, 0].mean() == pytest.approx(24, abs=0.4)
    assert np.isfinite(room.model.log_likelihood(sample.symbols))


def test_no_measurement_is_impossible(room):
    x = [(-1e9, 10**7, None), (60.0, None, None), (pd.NA, 0, "open")]
    assert np.isfinite(room.model.log_likelihood(x))
    assert room.model.viterbi(x).states[1] == 1
    with pytest.raises(InputError, match="beyond the model's bins"):
        baum_welch(Sequences([x]), room.model)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-9), (1e9, 1), (-5, 1e12)])
def test_the_unit_of_measurement_does_not_matter(offset, scale):
    model = fit_supervised(offset + scale * FRAME.heat, STATES, symbols=Normal())
    found = model.emission.summary()[0]
    assert_allclose((found["mean"] - offset) / scale, FRAME.heat.groupby(STATES).mean(), atol=0.01)
    assert_allclose(found["sd"] / scale, FRAME.heat.groupby(STATES).std(ddof=0), atol=0.01)
    assert model.sample(5).symbols.shape == (5,)


def test_rare_large_values_keep_their_size_and_absurd_ones_are_reported():
    x = np.append(FRAME.heat, [900.5, 901.5])
    model = fit_supervised(x, [0] * 400 + [1, 1], symbols=Normal())
    assert_allclose(model.emission.summary()[0]["mean"], [FRAME.heat.mean(), 901], atol=0.05)
    with pytest.warns(InputWarning, match="outliers"):
        Normal().covering(np.append(x, 1e9))


@pytest.mark.parametrize("shape", [Normal(), Poisson()])
@pytest.mark.parametrize("x", [[0] * 9, [7] * 9, [0] * 9 + [50] * 9, [3, None, 3]])
def test_constant_values_give_a_valid_model(shape, x):
    assert np.isfinite(baum_welch(x, 3, symbols=shape, restarts=2).log_likelihood)


def test_frozen_shaped_rows_stay_put_and_pseudocounts_pass_them_by(room):
    options = {"frozen": Frozen(emission=[0]), "pseudocount": 50.0}
    model = viterbi_training(FRAME[:200], room.model, 2, **options).model
    assert_array_equal(model.emission.matrices[0][0], room.model.emission.matrices[0][0])
    assert model.emission.summary()["heat"]["sd"][1] == pytest.approx(2, abs=0.4)


def short_gibbs(data, initial):
    return gibbs(data, initial, 20, burn_in=5, chains=1)


@pytest.mark.parametrize("learn", [baum_welch, viterbi_training, variational_bayes, short_gibbs])
def test_every_learner_takes_streams_and_soft_codes_from_a_number_of_states(learn):
    codes = np.column_stack((STATES, 2 * STATES))[:100]
    soft = soft_codes(np.stack((codes, 0 * codes), axis=-1), np.tile([0.95, 0.05], (100, 2, 1)))
    for x, kind in ((codes, Streams), (soft, Streams), (soft[:, 0], SoftCodes)):
        model = learn([x], 2).model
        assert type(model.emission) is kind
        assert_array_equal(model.viterbi(x).states, STATES[:100])


def test_selection_and_supervised_learning_take_groups_of_a_frame():
    days = FRAME.assign(day=np.arange(400) // 80, state=STATES).groupby("day")
    assert select_states(days, [1, 2], symbols=KINDS, folds=2, restarts=2).n_states == 2
    model = fit_supervised(days[["heat", "door"]], days.state)
    assert model.emission.summary().keys() == {"heat"}
    assert_allclose(model.emission.matrices[1][:, 0], (FRAME.door == "open").groupby(STATES).mean())


def test_published_optima_are_reached(corpus):
    quakes = pd.read_csv(corpus("tables") / "earthquakes.csv").earthquakes
    selection = select_states(quakes, [1, 2, 3], criterion="bic", folds=None, symbols=Poisson())
    assert selection.candidates[2].fit.log_likelihood == pytest.approx(-328.527, abs=1e-3)
    assert selection.n_states == 2
    assert select_states(quakes, [1, 2], symbols=Poisson()).n_states == 2
    waits = pd.read_csv(corpus("tables") / "faithful.csv").waiting
    means = baum_welch(waits, 2, symbols=Normal()).model.emission.summary()[0]["mean"]
    assert_allclose(means, [55, 81], atol=1)


def test_the_pinned_file_still_answers():
    model = HMM.load(Path(__file__).parents[2] / "format-2" / "shaped-streams.hmm")
    x = pd.DataFrame({"door": ["open"], "calls": [3], "heat": [21.0]})
    density = 0.5 * stats.norm.pdf(21, [20, 24], [1, 2]) * stats.poisson.pmf(3, [2, 8])
    assert model.states == (("room", 0, 0), ("room", 0, 1))
    assert model.log_likelihood(x) == pytest.approx(np.log(density @ [0.1, 0.4] / 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: variational_bayes(FRAME, 2), "no Dirichlet prior"),
        (lambda: gibbs(FRAME, 2), "no Dirichlet prior"),
        (lambda: baum_welch(np.zeros((9, 3), int), 2), r"shape \(9, 3\)"),
        (lambda: baum_welch(pd.DataFrame({"lux": range(99)}), 2), "99 different whole numbers"),
        (lambda: baum_welch(FRAME, 2, symbols={"heat": Poisson()}), "is not a count"),
        (lambda: baum_welch(FRAME, 2, symbols={"door": Normal()}), "'door' is not a number"),
        (lambda: baum_welch(FRAME, 2, symbols=[Normal()]), "1 entries for 3"),
        (lambda: baum_welch([1.5, np.inf], 2, symbols=Normal()), "position 1 .* too large"),
        (lambda: baum_welch([1.5, 2.5], 2, symbols=Normal), r"Normal\(\)"),
        (lambda: baum_welch(Sequences([[10**6, 3]]), 2, symbols=Poisson()), "past the limit"),
        (lambda: HMM([1], [[1]], Streams([np.eye(1, 9, 2)], [Normal(size=9)])), "not Normal"),
        (lambda: HMM([1], [[1]], Streams([[[1]]], ["ab"])), "symbols, but their matrices"),
    ],
)
def test_bad_streams_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.filterwarnings("error::hmmcore.InputWarning")
def test_whole_readings_do_not_pass_silently_for_indices():
    readings = np.random.default_rng(0).normal(900, 150, 200).round()
    with pytest.warns(InputWarning, match=r"unordered symbols; pass symbols=Normal\(\)"):
        baum_welch(pd.Series(readings), 2, 1)
    assert baum_welch(readings, 2, 1, symbols=2000).model.n_symbols == 2000
    assert baum_welch(np.arange(200) % 80, 2, 1).model.n_symbols == 80


def test_means_and_deviations_must_pair_up():
    with pytest.raises(InputError, match="2 means, but 3"):
        Normal().covering(np.arange(9.0), "x").rows([0, 1], [1, 2, 3])
