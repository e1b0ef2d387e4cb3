"""Variational Bayes and Gibbs sampling, against posteriors found by listing every path."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import gammaln, logsumexp

from hmmcore import HMM, Frozen, InputError, Prior, gibbs, random_model, variational_bayes

X = [0, 0, 1, 0, 1, 1, 1]
# It tells the states apart, so that their labels mean something.
PRIOR = Prior([2.0, 1.0], [[3.0, 1.0], [0.5, 2.0]], [[3.0, 0.05], [1.0, 2.0]])
NAMES = ("start", "transition", "emission")


def posterior_given(path, x, prior):
    start, moves, emission = (np.array(getattr(prior, name)) for name in NAMES)
    start[path[0]] += 1
    np.add.at(moves, (path[:-1], path[1:]), 1)
    np.add.at(emission, (path, x), 1)
    return start, moves, emission


def log_beta(arrays):
    return sum(gammaln(a).sum() - gammaln(np.sum(a, axis=-1)).sum() for a in arrays)


def exact(x, prior):
    """Return the log evidence, each path's posterior probability, and the Dirichlets given it."""
    given = [posterior_given(list(path), x, prior) for path in product((0, 1), repeat=len(x))]
    joint = np.array([log_beta(each) for each in given]) - log_beta(vars(prior).values())
    return logsumexp(joint), np.exp(joint - logsumexp(joint)), given


def test_gibbs_matches_the_exact_posterior():
    _, weights, given = exact(X, PRIOR)
    fit = gibbs(X, random_model(2, 2), 4000, burn_in=50, chains=2, prior=PRIOR)
    for i, name in enumerate(NAMES):
        a = np.array([each[i] for each in given])
        total = a.sum(axis=-1, keepdims=True)
        mean = np.tensordot(weights, a / total, 1)
        square = np.tensordot(weights, a * (a + 1) / (total * (total + 1)), 1)
        assert_allclose(getattr(fit.model, name), mean, atol=0.015)
        assert_allclose(fit.draws[name].std(axis=(0, 1)), np.sqrt(square - mean**2), atol=0.012)


def test_gibbs_is_calibrated():
    """Parameters drawn from the prior rank uniformly among the draws given their own data."""
    rng, ranks = np.random.default_rng(0), []
    prior = Prior([1.0, 1.0], [[4.0, 1.0], [1.0, 2.0]], [[4.0, 1.0], [1.0, 3.0]])
    for _ in range(150):
        rows = (np.apply_along_axis(rng.dirichlet, -1, getattr(prior, name)) for name in NAMES)
        truth = HMM(*rows)
        x = truth.sample(25, rng).symbols
        fit = gibbs(x, random_model(2, 2), 9, burn_in=15, thin=6, chains=1, prior=prior, seed=rng)
        ranks.append(
            [
                (fit.draws["transition"][0, :, 0, 0] < truth.transition[0, 0]).sum(),
                (fit.draws["emission"][0, :, 1, 1] < truth.emission[1, 1]).sum(),
                (fit.log_likelihoods < truth.log_likelihood(x)).sum(),
            ]
        )
    for column in np.transpose(ranks):
        assert stats.chisquare(np.bincount(column, minlength=10)).pvalue > 0.005


def test_chains_are_aligned_and_diagnosed(separated, draw):
    truth, data = separated(3), draw(separated(3), 10, 150)
    fit = gibbs(data, 3, 200, burn_in=20)
    assert fit.draws["emission"].shape == (4, 200, 3, 6)
    assert max(value.max() for value in fit.r_hat.values()) < 1.1
    assert min(value.min() for value in fit.ess.values()) > 40
    interval = fit.interval(0.99)["emission"]
    assert ((interval.low < truth.emission) & (truth.emission < interval.high)).mean() > 0.85
    assert fit.draw(2, 7).log_likelihood(data).sum() == pytest.approx(fit.log_likelihoods[2, 7])


def test_states_that_swap_within_a_chain_are_swapped_back():
    model = HMM([0.5, 0.5], np.full((2, 2), 0.5), [[0.1, 0.9], [0.9, 0.1]])
    emission = gibbs([0, 0, 0, 1, 1, 1], model, 500, chains=1).model.emission
    assert emission[0, 1] > 0.6 and emission[1, 0] > 0.6  # Unaligned, both would be 0.5.


def test_burn_in_and_thinning_pick_from_the_same_sweeps():
    options = {"chains": 1, "prior": PRIOR}
    every = gibbs(X, random_model(2, 2), 12, burn_in=0, **options).draws["start"]
    some = gibbs(X, random_model(2, 2), 3, burn_in=3, thin=3, **options).draws["start"]
    assert_allclose(some, every[:, 5::3])


def test_a_constant_has_no_diagnostics():
    fit = gibbs(X, random_model(2, 2, end=True), 20, burn_in=0, frozen=Frozen(start=True))
    assert np.isnan(fit.r_hat["start"]).all() and np.isfinite(fit.r_hat["end"]).all()


def test_predictive_samples_carry_the_doubt_about_parameters():
    # With one state, one head and one tail, the chance of heads is Beta(2, 2): variance 1/20.
    samples = gibbs("HT", 1, 1000, burn_in=0, chains=1).sample(200, n=400)
    shares = [np.mean(sample.symbols == "H") for sample in samples]
    assert np.var(shares) == pytest.approx(1 / 20, rel=0.2)


def test_the_bound_is_below_the_evidence():
    evidence = exact(X, PRIOR)[0]
    assert evidence - 2 < variational_bayes(X, 2, prior=PRIOR).bound < evidence


def test_with_the_path_known_variational_bayes_is_exact():
    path = [0, 0, 1, 1, 1, 0, 1]
    fit = variational_bayes(X, 2, prior=PRIOR, allowed=path)
    given = posterior_given(path, X, PRIOR)
    assert fit.bound == pytest.approx(log_beta(given) - log_beta(vars(PRIOR).values()))
    for name, a in zip(NAMES, given, strict=True):
        low, high = stats.beta(a, a.sum(axis=-1, keepdims=True) - a).interval(0.9)
        assert_allclose(getattr(fit.posterior, name), a)
        assert_allclose(fit.interval(0.9)[name].low, low)
        assert_allclose(fit.interval(0.9)[name].high, high)


@pytest.mark.parametrize("n", [2, 3])
def test_surplus_states_empty_out(n, separated, draw):
    fit = variational_bayes(draw(separated(n), 5, 400), n + 3)
    assert (fit.occupancy[:n] > 0.2).all() and (fit.occupancy[n:] < 1e-3).all()


def test_a_fit_goes_on_from_its_posterior():
    model = random_model(2, 2)
    whole, half = (variational_bayes(X, model, updates, None) for updates in (6, 3))
    rest = variational_bayes(X, model, 3, None, posterior=half.posterior)
    assert_allclose(rest.history, whole.history[3:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: variational_bayes(X, 2, prior=0), "above 0"),
        (lambda: variational_bayes(X, 2, posterior=Prior(start=1)), "transition posterior"),
        (lambda: variational_bayes(X, 2, 1).interval(95), "between 0 and 1"),
        (lambda: gibbs(X, 2, prior=Prior(emission=0)), "emission prior"),
        (lambda: gibbs(X, 2, draws=10**9), "past the limit"),
        (lambda: gibbs(X, 2, thin=0), "thin"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_left_to_itself_gibbs_sweeps_on_until_the_chains_agree():
    dice = [[1 / 6] * 6, [0.1] * 5 + [0.5]]
    rolls = HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], dice).sample(300, seed=1).symbols
    brief, default = gibbs(rolls, 2, thin=1), gibbs(rolls, 2)
    assert max(r_hat.max() for r_hat in brief.r_hat.values()) > 1.02
    assert max(r_hat.max() for r_hat in default.r_hat.values()) <= 1.02
    assert default.draws["start"].shape == brief.draws["start"].shape
    for place in ((0, 0), (3, 999)):
        assert_allclose(default.draw(*place).log_likelihood(rolls), default.log_likelihoods[place])
