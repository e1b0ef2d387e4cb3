"""The checks of labs 3 and 4."""

from itertools import permutations

import numpy as np

from hmmcore import Fit, baum_welch, count_labelled, fit_supervised, random_model

from .basics import MAGICIAN, problems, with_unseen_symbols
from .marking import Answer, Wrong, exercise, expect, shaped

DRAWS, SAMPLING_ERROR = 2000, 0.05  # A share of 2,000 draws is within 0.05 at 4.4 standard errors.


@exercise
def count_and_divide(answer: Answer) -> None:
    for model, x in with_unseen_symbols(13, 60, 31):
        path = np.random.default_rng(1).permutation(np.arange(len(x)) % model.n_states)
        wanted = fit_supervised(x, path, symbols=model.n_symbols)
        transition, emission = answer(path, x, model.n_states, model.n_symbols)
        hint = (
            "Row i counts the moves out of state i, and is divided by its own sum. Count in a "
            "loop: `table[rows, columns] += 1` counts a repeated pair only once."
        )
        expect(transition, wanted.transition, hint)
        hint = "Count the symbol of every step, the last one too, and divide each row by its sum."
        expect(emission, wanted.emission, hint)


@exercise
def pair_posteriors(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(3, 2, 8)):
        alpha, beta = np.exp(model.forward(x).log), np.exp(model.backward(x).log)
        found = answer(alpha, beta, model.transition, model.emission, x)
        wanted = model.pair_posteriors(x)
        hint = "Alpha is for state i at step t; the emission and beta are for j at t + 1."
        slips = {
            "Divide by P(x).": wanted * alpha[-1].sum(),
            "Divide by P(x), and not by each row's sum.": wanted / wanted.sum(2, keepdims=True),
            "The earlier state is the row: xi[t, i, j].": wanted.swapaxes(1, 2),
        }
        expect(found, wanted, hint, slips=slips)


@exercise
def update(answer: Answer) -> None:
    for model, x in with_unseen_symbols(10, 40, 23):
        wanted = baum_welch(x, model, max_iter=1, tol=None).model
        found = answer(model.smooth(x), model.pair_posteriors(x), x, model.n_symbols)
        expect(found[0], wanted.start, "The start is the posterior of the first step.")
        expect(found[1], wanted.transition, "Sum xi over time, then divide each row by its sum.")
        hint = "Column k sums gamma over the steps that show k. Then divide each row by its sum."
        expect(found[2], wanted.emission, hint)


@exercise
def best_of_starts(answer: Answer) -> None:
    for model, x in problems(40, 70):
        starts = [random_model(model.n_states, model.n_symbols, seed) for seed in range(12)]
        # Keep one start for each height, so that only the best of a list can pass.
        hills = {round(baum_welch(x, start).log_likelihood): start for start in starts}
        first, *others = (hills[height] for height in sorted(hills, reverse=True))
        best = baum_welch(x, first).log_likelihood
        lists = [*permutations([first, *others[:2]]), [first], [*others, first, *others[::-1]]]
        for some in lists:
            if not isinstance(found := answer(x, list(some)), Fit):
                raise Wrong("Return the whole fit, and not its model or its log-likelihood.")
            hint = "Climb from every start, and compare each climb's end with the best so far."
            expect(found.log_likelihood, best, hint)


@exercise
def bic(answer: Answer) -> None:
    hint = "A distribution over k outcomes has k - 1 free numbers. Count the rows of all 3 tables."
    expect(answer(-10.0, 1, 1, 1000), 20.0, f"Here p is 0, which leaves -2 × log P(x). {hint}")
    slips = {
        "That is AIC. BIC charges log T for each parameter.": 22.0,
        "Use the natural logarithm, not base 10.": 23.0,
        "Use np.log, not np.log2.": 29.96578,
    }
    expect(answer(-10.0, 1, 2, 1000), 26.90776, hint, slips=slips)
    for model, x in problems(60, 90, 120):
        fit = baum_welch(x, model, max_iter=1, tol=None)
        expect(answer(fit.log_likelihood, model.n_states, model.n_symbols, len(x)), fit.bic, hint)


@exercise
def posterior_of_transitions(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    for path, n_states, prior in (
        (np.array([0, 0, 0, 1, 1, 2]), 3, 0.5),
        (rng.integers(2, size=9), 2, 3),
        (rng.choice([0, 2, 3], size=20), 5, 0.1),  # Two states are never visited.
    ):
        concentrations, mean = answer(path, n_states, prior)
        counts = count_labelled(random_model(n_states, n_states, 0), path, path).transition
        hint = "Each entry is the prior plus the moves from row to column."
        expect(concentrations, counts + prior, hint)
        wanted = fit_supervised(path, path, states=n_states, pseudocount=prior).transition
        expect(mean, wanted, "The mean of a row is its concentrations over their sum.")


@exercise
def sample_path(answer: Answer) -> None:
    ring = random_model(3, 5, 0).replace(transition=[[0.5, 0.5, 0], [0, 0.4, 0.6], [0.7, 0, 0.3]])
    hint = (
        f"In {DRAWS} paths, pairs of neighbouring states have the wrong frequencies. Weight each "
        "state by its filtered probability and by its move into the state that you drew last."
    )
    for model, x in ((ring, [0, 2, 1, 4]), (MAGICIAN[0], [0, 0, 0, 1, 0])):
        filtered, generators = model.filter(x), map(np.random.default_rng, range(DRAWS))
        paths = [shaped(answer(filtered, model.transition, rng), (len(x),)) for rng in generators]
        visits = np.equal.outer(paths, range(model.n_states)).astype(float)
        shares = np.einsum("dti,dtj->tij", visits[:, :-1], visits[:, 1:]) / DRAWS
        expect(shares, model.pair_posteriors(x), hint, SAMPLING_ERROR)


@exercise
def stay_interval(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    hint = "Turn each draw into a mean stay, then leave out (1 - level) / 2 at each end."
    for n_draws, n_states, state, level in (
        (2001, 2, 1, 0.9),
        (3001, 3, 0, 0.5),
        (4001, 5, 3, 0.8),
    ):
        # The stay at quantile q is 2 + 30 q²: skewed, and so dense that any kind of quantile does.
        stays = 2 + 30 * rng.permutation(np.linspace(0, 1, n_draws)) ** 2
        draws = rng.dirichlet(np.ones(n_states), (n_draws, n_states))
        exits = rng.dirichlet(np.ones(n_states - 1), n_draws) / stays[:, None]
        draws[:, state] = np.insert(exits, state, 1 - 1 / stays, axis=1)
        wanted = 2 + 30 * (0.5 + np.array([-level, level]) / 2) ** 2
        expect(answer(draws, state, level), wanted, hint, 0.05)


@exercise
def variational_weights(answer: Answer) -> None:
    hint = "Subtract the digamma of each row's sum, and do not make the rows sum to 1."
    expect(answer(np.array([[0.5, 0.5]])), np.full((1, 2), 0.25), hint)
    # For a whole number n, digamma(n) is 1 + 1/2 + ... + 1/(n - 1), less a constant.
    harmonic, rng = np.append([0, 0], np.cumsum(1 / np.arange(1, 50))), np.random.default_rng(0)
    for shape in ((3, 2), (4, 5)):
        table = rng.integers(1, 9, shape)
        wanted = np.exp(harmonic[table] - harmonic[table.sum(axis=1)][:, None])
        expect(answer(table.astype(float)), wanted, hint)
