"""The checks of labs 1 and 2. The right values come from the library, so no solution is here."""

from collections.abc import Iterator

import numpy as np

from hmmcore import HMM, random_model
from hmmcore.support import Floats, Ints

from .marking import Answer, Wrong, exercise, expect, shaped

# The labs' running example comes first, so that a student can compare with the tables in the text.
MAGICIAN = HMM([0.8, 0.2], [[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5], [0.9, 0.1]]), np.array([0, 0, 1])
ONE_COIN_THROUGHOUT = HMM([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])


def problems(*lengths: int) -> Iterator[tuple[HMM, Ints]]:
    """Yield lopsided models and data. N, V and T all differ, so that no mix-up of them passes."""
    for seed, length in enumerate(lengths):
        rng = np.random.default_rng(seed)
        sizes = sorted(rng.permutation([n for n in range(2, 7) if n != length])[:2].tolist())
        model = random_model(*sizes[:: 1 if seed % 2 else -1], seed)
        yield model, rng.integers(model.n_symbols, size=length)


def with_unseen_symbols(*lengths: int) -> Iterator[tuple[HMM, Ints]]:
    """Yield each problem, then the same without its last symbol, and without its first."""
    for model, x in problems(*lengths):
        for some in (x, np.minimum(x, model.n_symbols - 2), np.maximum(x, 1)):
            yield model, some


def tables(model: HMM) -> tuple[Floats, Floats, Floats]:
    """Return the three tables that the exercises take."""
    return model.start, model.transition, model.emission


@exercise
def joint_probability(answer: Answer) -> None:
    for model, x in (MAGICIAN, *problems(3, 1, 4, 9)):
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
    for model, x in (MAGICIAN, *problems(3, 1, *range(4, 24))):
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
    rng = np.random.default_rng(0)
    for values, hint in (
        ([0.0, 1.0, 2.0], "Add back what you took out."),
        ([-2000.0, -2001.0], "exp(-2000) is 0 to the computer: take the largest out first."),
        ([-2000.0, 5.0], "Take out the largest value, and no other."),
        ([4.0, 5.0, -2000.0], "Take out the largest value, and no other."),
        ([-7.0], "The sum of one value is that value."),
        *((rng.normal(-20, 1, size), "Every value counts.") for size in (4, 9)),
        ([-np.inf, -3.0], "A probability of 0 adds nothing."),
        ([-np.inf, -np.inf], "If all are -inf, so is the answer; but -inf minus -inf is NaN."),
    ):
        expect(answer(np.array(values)), np.logaddexp.reduce(values), hint)


@exercise
def fool_scaling(answer: Answer) -> None:
    x, coins = np.asarray(answer(), dtype=float), ONE_COIN_THROUGHOUT
    if x.ndim != 1 or not np.isin(x, (0, 1)).all():
        raise Wrong("Return one row of 0s and 1s.")
    belief = coins.start
    for toss in x.astype(int):
        weights = belief * coins.emission[:, toss]
        belief = weights / weights.sum()
    if belief[0] > 0:
        raise Wrong(f"Scaling never rounds coin 0 to 0: it ends at {belief[0]:.3g}.")
    if 2 * x.sum() >= len(x):
        raise Wrong(
            "Coin 0 must truly end as the more probable, which takes more heads than tails."
        )


@exercise
def log_forward(answer: Answer) -> None:
    trap = ONE_COIN_THROUGHOUT, np.repeat([0, 1], [400, 500])
    zeros = HMM([1, 0], [[0.6, 0.4], [0, 1]], [[0.2, 0.8, 0], [0.5, 0.1, 0.4]]), np.arange(5) % 3
    for model, x in (MAGICIAN, *problems(3, 1, 20), trap, zeros):
        hint = "Products become sums, and sums over the earlier state become log_sum_exp."
        expect(answer(*tables(model), x), model.forward(x).log, hint)
