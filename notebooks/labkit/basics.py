"""The checks of labs 1 and 2. The right values come from the library, so no solution is here."""

from collections.abc import Iterator

import numpy as np

from hmmcore import HMM, random_model
from hmmcore.arrays import Floats, Ints

from .marking import Answer, Wrong, exercise, expect

ONE_COIN_THROUGHOUT = HMM([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
LOG_SMALLEST = -745.2  # The logarithm of a number that rounds to zero.


def problems(*lengths: int) -> Iterator[tuple[HMM, Ints]]:
    """Yield lopsided models of several sizes, so that no mix-up of rows and columns passes."""
    for seed, length in enumerate(lengths):
        model = random_model(2 + seed % 3, 3 + seed % 2, seed)
        yield model, np.random.default_rng(seed).integers(model.n_symbols, size=length)


def tables(model: HMM) -> tuple[Floats, Floats, Floats]:
    """Return the three tables that the exercises take."""
    return model.start, model.transition, model.emission


@exercise
def joint_probability(answer: Answer) -> None:
    for model, x in problems(3, 1, 4):
        for path in model.best_paths(x, 5):
            hint = "Take one start, one emission for each step, and one transition between steps."
            expect(answer(*tables(model), path.states, x), np.exp(path.log_prob), hint)


@exercise
def forward(answer: Answer) -> None:
    for model, x in problems(3, 1, 8):
        found, wanted = answer(*tables(model), x), np.exp(model.forward(x).log)
        expect(found[0], wanted[0], "Row 0 must include the first emission.")
        expect(found, wanted, "Sum over the earlier state, which is the row of `transition`.")


@exercise
def backward(answer: Answer) -> None:
    for model, x in problems(3, 1, 8):
        found, wanted = answer(model.transition, model.emission, x), np.exp(model.backward(x).log)
        expect(found[-1], wanted[-1], "Nothing follows the last step.")
        expect(found, wanted, "Row t sums over the next state, and uses the symbol at t + 1.")


@exercise
def viterbi(answer: Answer) -> None:
    for model, x in problems(3, 1, 6, 7, 8, 9, 10, 11, 12):
        found, best = np.asarray(answer(*tables(model), x)), model.viterbi(x)
        hint = "Keep the best way into each state, then follow the pointers back from the end."
        # Paths can tie, so what counts is the probability of the one that was found.
        if found.shape != x.shape or not np.isclose(
            model.log_likelihood(x, allowed=found.astype(int).tolist()), best.log_prob
        ):
            expect(found, best.states, hint)


@exercise
def scaled_forward(answer: Answer) -> None:
    for model, x in problems(3, 1, 2000):
        (filtered, score), wanted = answer(*tables(model), x), model.filter(x)
        expect(filtered, wanted, "Divide each row by its sum before you work out the next.")
        expect(score, model.log_likelihood(x), "Add the logs of all T scale factors.")


@exercise
def log_sum_exp(answer: Answer) -> None:
    for values, hint in (
        ([0.0, 1.0, 2.0], "Add back what you took out."),
        ([-2000.0, -2001.0], "exp(-2000) is 0 to the computer: take the largest out first."),
        ([-2000.0, 5.0], "Take out the largest value, and no other."),
        ([-np.inf, -3.0], "A probability of 0 adds nothing."),
        ([-np.inf, -np.inf], "If all are -inf, so is the answer; but -inf minus -inf is NaN."),
    ):
        expect(answer(np.array(values)), np.logaddexp.reduce(values), hint)


@exercise
def fool_scaling(answer: Answer) -> None:
    logs = ONE_COIN_THROUGHOUT.forward(np.asarray(answer())).log
    lead = logs[:, 0] - logs[:, 1]
    if not (lead[-1] > 1 and lead.min() < LOG_SMALLEST):
        raise Wrong(
            f"log(P(coin 0) / P(coin 1)) must fall below {LOG_SMALLEST} and end above 1. "
            f"Yours falls to {lead.min():.0f} and ends at {lead[-1]:.0f}."
        )


@exercise
def log_forward(answer: Answer) -> None:
    for model, x in (*problems(3, 1, 20), (ONE_COIN_THROUGHOUT, np.repeat([0, 1], [400, 500]))):
        hint = "Products become sums, and sums over the earlier state become log_sum_exp."
        expect(answer(*tables(model), x), model.forward(x).log, hint)
