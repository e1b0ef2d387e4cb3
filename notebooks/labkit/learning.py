"""The checks of labs 3 and 4."""

import numpy as np

from hmmcore import Fit, baum_welch, fit_supervised, random_model

from .basics import MAGICIAN, problems
from .marking import Answer, Wrong, exercise, expect

DRAWS, SAMPLING_ERROR = 2000, 0.05  # A share of 2,000 draws is within 0.05 at 4.4 standard errors.


@exercise
def count_and_divide(answer: Answer) -> None:
    for model, x in problems(12, 60):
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
    for model, x in (MAGICIAN, *problems(3, 6)):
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
    for model, x in problems(10, 40):
        wanted = baum_welch(x, model, max_iter=1, tol=None).model
        found = answer(model.smooth(x), model.pair_posteriors(x), x, model.n_symbols)
        expect(found[0], wanted.start, "The start is the posterior of the first step.")
        expect(found[1], wanted.transition, "Sum xi over time, then divide each row by its sum.")
        hint = "Column k sums gamma over the steps that show k. Then divide each row by its sum."
        expect(found[2], wanted.emission, hint)


@exercise
def best_of_starts(answer: Answer) -> None:
    x = random_model(3, 4, 0).sample(60).symbols
    starts = [random_model(3, 4, seed) for seed in range(6)]
    reached = [baum_welch(x, start).log_likelihood for start in starts]
    ranked = [starts[i] for i in np.argsort(reached)]
    for some in (ranked, ranked[::-1], ranked[:3]):
        wanted = max(reached[starts.index(start)] for start in some)
        hint = "Climb from every start, and compare where the climbs end."
        if not isinstance(found := answer(x, some), Fit):
            raise Wrong("Return the whole fit, and not its model or its log-likelihood.")
        expect(found.log_likelihood, wanted, hint)


@exercise
def bic(answer: Answer) -> None:
    hint = "A distribution over k outcomes has k - 1 free numbers. Count the rows of all 3 tables."
    expect(
        answer(-100.0, 1, 1, 100), 200.0, "Here p is 0, which leaves -2 × log_likelihood. " + hint
    )
    slips = {
        "Use the natural logarithm, not base 10.": 202.0,
        "Use np.log, not np.log2.": 206.64386,
    }
    expect(answer(-100.0, 1, 2, 100), 204.60517, hint, slips=slips)
    expect(answer(-100.0, 3, 6, 1000), 358.87837, hint)


@exercise
def posterior_of_transitions(answer: Answer) -> None:
    concentrations, mean = answer(np.array([0, 0, 0, 1, 1, 2]), 3, 0.5)
    wanted = np.array([[2.5, 1.5, 0.5], [0.5, 1.5, 1.5], [0.5, 0.5, 0.5]])
    expect(concentrations, wanted, "Each entry is the prior plus the moves from row to column.")
    wanted = np.array([[5 / 9, 1 / 3, 1 / 9], [1 / 7, 3 / 7, 3 / 7], [1 / 3] * 3])
    expect(mean, wanted, "The mean of a row is its concentrations over their sum.")


@exercise
def sample_path(answer: Answer) -> None:
    model = random_model(3, 3, 0).replace(
        transition=[[0.5, 0.5, 0.0], [0.0, 0.4, 0.6], [0.7, 0.0, 0.3]]
    )
    x, rng = [0, 2, 1, 0], np.random.default_rng(0)
    filtered = model.filter(x)
    paths = np.array([answer(filtered, model.transition, rng) for _ in range(DRAWS)], dtype=int)
    visits = np.eye(model.n_states)[paths]
    shares = np.einsum("dti,dtj->tij", visits[:, :-1], visits[:, 1:]) / DRAWS
    hint = (
        f"In {DRAWS} paths, pairs of neighbouring states have the wrong frequencies. Weight each "
        "state by its filtered probability and by its move into the state that you drew last."
    )
    expect(shares, model.pair_posteriors(x), hint, SAMPLING_ERROR)


@exercise
def stay_interval(answer: Answer) -> None:
    stays = np.linspace(2, 42, 201)
    draws = np.full((201, 2, 2), 0.5)
    draws[:, 1] = np.column_stack((1 / stays, 1 - 1 / stays))
    hint = "Turn each draw into a mean stay, then leave out (1 - level) / 2 at each end."
    expect(answer(draws, 1, 0.9), (4.0, 40.0), hint, 0.01)
    expect(answer(draws, 1, 0.5), (12.0, 32.0), hint, 0.01)
    expect(answer(draws, 0, 0.9), (2.0, 2.0), "Use the state that was asked for.")


@exercise
def variational_weights(answer: Answer) -> None:
    # For whole numbers, digamma(n + k) - digamma(n) is 1 / n + ... + 1 / (n + k - 1).
    wanted = np.exp(-np.array([[1, 1], [1 / 3, 11 / 6], [5 / 6, 5 / 6]]))
    hint = "Subtract the digamma of each row's sum, and do not make the rows sum to 1."
    expect(answer(np.array([[1.0, 1.0], [3.0, 1.0], [2.0, 2.0]])), wanted, hint)
