"""Published values (Eisner's ice creams, Beal's cycle, a tutorial's coins), and hmmlearn's."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hmm_datasets
from hmmcore import HMM, Prior, Sequences, baum_welch, variational_bayes

CASES = json.loads(Path(__file__).with_name("worked_examples.json").read_text())
PARAMETERS = ("start", "transition", "emission")


@pytest.fixture
def tosses(corpus):
    return Sequences(corpus("coin").read_text().split())


@pytest.mark.parametrize("name", ["eisner_em_1", "eisner_em_1_biased_start"])
def test_one_update_on_the_ice_creams(name):
    case = CASES[name]
    fit = baum_welch(case["observations"], HMM(**case["model"]), max_iter=1, tol=None)
    for parameter, published in case["published"].items():
        assert_allclose(getattr(fit.model, parameter), published["value"], atol=published["atol"])
    for parameter in (*PARAMETERS, "end"):
        assert_allclose(getattr(fit.model, parameter), case["hmmlearn"][parameter], atol=1e-12)
    assert fit.log_likelihood == pytest.approx(case["hmmlearn"]["log_likelihood"], abs=1e-10)


def test_the_tutorials_thirty_updates(tosses):
    case = CASES["coin_em_30"]
    fit = baum_welch(tosses, HMM(**case["model"], symbols="TH"), max_iter=30, tol=None)
    expected = case["hmmlearn"]
    assert_allclose(fit.history, [*expected["history"], expected["log_likelihood"]], atol=1e-8)
    for parameter in PARAMETERS:
        assert_allclose(getattr(fit.model, parameter), expected[parameter], atol=1e-10)


@pytest.mark.parametrize("seed", range(10))
def test_the_default_leaves_the_tutorials_plateau(tosses, seed):
    assert baum_welch(tosses, 2, seed=seed).log_likelihood >= -1027.5


def test_variational_bayes_on_beals_cycle():
    case = CASES["variational_beal_cycle"]
    prior, start = (
        Prior(*(case["model"][f"{name}_{kind}"] for name in PARAMETERS))
        for kind in ("prior", "posterior")
    )
    data, expected = [np.arange(100) % 3] * 7, case["hmmlearn"]
    updates = len(expected["elbo_history"])
    fit = variational_bayes(data, 4, updates, None, prior=prior, posterior=start)
    assert_allclose(fit.history[:-1], expected["elbo_history"], atol=1e-8)
    for name in PARAMETERS:
        assert_allclose(getattr(fit.posterior, name), expected[f"{name}_posterior"], atol=1e-8)
    unused = fit.occupancy.argmin()
    for name in PARAMETERS[1:]:
        published = case["published"][f"unused_{name}_row"]
        found = getattr(fit.posterior, name)[unused]
        assert_allclose(found, published["value"], atol=published["atol"])


@pytest.mark.parametrize("seed", range(3))
def test_two_states_part_vowels_from_consonants(seed):
    with gzip.open(hmm_datasets.embedded("masc"), "rt", encoding="utf-8") as file:
        words = " ".join(line.split("\t")[0] for line in file)
    letters = re.sub("[^a-z]+", " ", words.lower())[seed * 100_000 :][:20_000]
    model = baum_welch(letters, 2, seed=seed).model
    state = dict(zip(model.symbols, model.emission.argmax(axis=0), strict=True))
    assert {state[vowel] for vowel in "aeiou"} == {state["e"]}
    assert {state[consonant] for consonant in "bcdfglmnprstvw"} == {1 - state["e"]}
