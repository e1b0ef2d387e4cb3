"""The checks of labs 1 and 2. The right values come from the library, so no solution is here."""

from collections.abc import Iterator

import numpy as np

from hmmcore import HMM, random_model
from hmmcore.support import Floats, Ints

from .marking import Answer, Wrong, exercise, expect, shaped

# The labs' running example comes first, so that a student can compare with the tables in the text.
MAGICIAN = HMM([0.8, 0.2], [[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5], [0.9, 0.1]]), np.array([0, 0, 1])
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
    for model, x in (MAGICIAN, *problems(3, 1, 4)):
        for path in model.best_paths(x, 5):
            hint = (
                "Take the first state's start, an emission for each step, and a transition between "
                "steps, from the earlier state (row) to the later (column)."
            )
            slips = {"Return the probability, and not its logarithm.": path.log_prob}
            expect(answer(*tables(model), path.states, x), np.exp(path.log_prob), hint, slips=slips)


@exercise
def forward(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(3, 1, 8)):
        wanted = np.exp(model.forward(x).log)
        found = shaped(answer(*tables(model), x), wanted.shape)
        slips = {"Do not divide a row by its sum.": model.filter(x)[0]}
        expect(found[0], wanted[0], "Row 0 is the start times the first emission.", slips=slips)
        hint = "For row t, add alpha[t - 1, i] * transition[i, j] over i; then emit x[t] from j."
        expect(found, wanted, hint)


@exercise
def backward(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(3, 1, 8)):
        wanted = np.exp(model.backward(x).log)
        found = shaped(answer(model.transition, model.emission, x), wanted.shape)
        expect(found[-1], wanted[-1], "The last row is all ones: nothing follows the last step.")
        hint = "Row t, down to 0, adds over the next state j: move from i to j, and emit x[t + 1]."
        expect(found, wanted, hint)


@exercise
def viterbi(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(3, 1, 6, 7, 8, 9, 10, 11, 12)):
        found, best = shaped(answer(*tables(model), x), x.shape), model.viterbi(x)
        hint = "Keep the best way into each state, then follow the pointers back from the end."
        # Paths can tie, so what counts is the probability of the one that was found.
        if not np.isin(found, range(model.n_states)).all() or not np.isclose(
            model.log_likelihood(x, allowed=found.astype(int).tolist()), best.log_prob
        ):
            slips = {"The path is back to front.": best.states[::-1]}
            expect(found, best.states, hint, slips=slips)


@exercise
def scaled_forward(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(3, 1, 2000)):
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
    trap = ONE_COIN_THROUGHOUT, np.repeat([0, 1], [400, 500])
    for model, x in (MAGICIAN, *problems(3, 1, 20), trap):
        hint = "Products become sums, and sums over the earlier state become log_sum_exp."
        expect(answer(*tables(model), x), model.forward(x).log, hint)
