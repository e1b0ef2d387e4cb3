"""Baum-Welch and Viterbi training: the most probable parameters when the states are hidden."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from hmmcore.emissions.columns import Labels
from hmmcore.engine.inference import counting
from hmmcore.learning.data import Countable
from hmmcore.learning.fit import Ascent, Fit, Stopping, fit_of
from hmmcore.learning.prepare import prepare
from hmmcore.learning.rows import Rows
from hmmcore.learning.search import search
from hmmcore.learning.symmetry import refuse_identical_states
from hmmcore.learning.templates import Symbols
from hmmcore.learning.update import Frozen, Prior, Update
from hmmcore.model import HMM, Seed
from hmmcore.support.progress_bar import progress


def expectation_maximisation(
    estimate: Rows, data: Countable, update: Update, stopping: Stopping, *, best_path: bool = False
) -> Ascent:
    """Count the data under an estimate, set the estimate by the counts, and repeat.

    The counts are averaged over all paths, or with `best_path` taken along the best ones alone.
    """
    count = counting.count_best_paths if best_path else counting.expect
    score_only = counting.best_log_prob if best_path else counting.log_likelihood
    history: list[float] = []
    with progress("Fitting", stopping.max_iter) as tick:
        while True:
            parameters, log_prior = update.assess(estimate)
            last = len(history) == stopping.max_iter
            if last and history:  # No M-step follows, so the forward pass is enough.
                score = data.total(score_only, parameters)
            else:
                counts = data.total(count, parameters)  # The E-step.
                score = counts.log_likelihood
            history.append(score + log_prior)
            if last or stopping.converged(history):
                return Ascent(estimate, counts, score, history)
            estimate = update(estimate, counts)  # The M-step.
            tick(1)


def baum_welch(
    data: Any,
    initial: HMM | Labels,
    max_iter: int = 100,
    tol: float | None = 1e-6,
    seed: Seed = 0,
    *,
    pseudocount: float | Prior = 0.0,
    frozen: Frozen | None = None,
    symbols: Symbols = None,
    end: bool = False,
    clusters: int | None = None,
    allowed: Any = None,
    weights: ArrayLike | None = None,
    restarts: int | None = None,
    threads: int | None = None,
) -> Fit:
    """Learn a model from sequences whose states are hidden.

    Args:
        data: `Sequences`, a list of lists, arrays or DataFrames, one sequence, or a Dask bag of
            sequences. A sequence with several columns has a stream for each.
        initial: A model to climb from by the textbook's updates; its zeros stay zero. Or the
            number of states, or a list of their names: then many seeded starts are tried, with
            extrapolated updates, and the states come back in a stable order.
        max_iter: The most updates from one start.
        tol: Stop when an update gains less than this; `None` makes exactly `max_iter` updates.
        seed: Seed of the random starts.
        pseudocount: Added to the counts: a number or a `Prior`. The result is the mode under a
            Dirichlet prior whose concentrations are these plus 1.
        frozen: Rows that keep the values of `initial`.
        symbols: The names or the number of the symbols, `Normal()` for measurements or `Poisson()`
            for counts; by default, what the data show. For streams, a list of these, or a
            dictionary by column.
        end: Whether to learn end probabilities.
        clusters: Learn a mixture of this many models, one of which makes each whole sequence.
        allowed: Partial labels: for each step `None`, a state or several; or (T, N) booleans.
        weights: How many times each sequence counts.
        restarts: The number of starts. A model is the first, and lends the rest its zeros.
        threads: By default `HMM_THREADS`, or else all cores. It changes no result.

    Example:
        >>> fit = baum_welch("ab" * 20 + "c" * 20, 3)
        >>> fit.model.emission.round(2).tolist(), fit.converged
        ([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], True)
    """
    stopping, given = Stopping(max_iter, tol), isinstance(initial, HMM)
    template, training = prepare(
        data, initial, symbols=symbols, end=end, clusters=clusters,
        allowed=allowed, weights=weights, threads=threads,
    )  # fmt: skip
    update = Update(template, pseudocount, frozen)
    if given and restarts in (None, 1):
        refuse_identical_states(update, training.allowed)
        ascent = expectation_maximisation(update.initial, training, update, stopping)
    else:
        ascent = search(training, update, stopping, restarts, seed, given=given)
    return fit_of(ascent, update, stopping, ascent.score)


def viterbi_training(
    data: Any,
    initial: HMM | Labels,
    max_iter: int = 100,
    tol: float | None = 1e-6,
    seed: Seed = 0,
    *,
    pseudocount: float | Prior = 0.0,
    frozen: Frozen | None = None,
    symbols: Symbols = None,
    end: bool = False,
    clusters: int | None = None,
    allowed: Any = None,
    weights: ArrayLike | None = None,
    threads: int | None = None,
) -> Fit:
    """Learn a model by counting along each sequence's best path, and not over all its paths.

    The arguments are those of `baum_welch`. The objective in `history` is the log-probability of
    the data together with their best paths. Hard counts stick wherever they start, so given a
    number of states, the start is what Baum-Welch finds.

    Example:
        >>> viterbi_training("aaaabbbbaaaabbbb", 2).model.emission.round(2).tolist()
        [[1.0, 0.0], [0.0, 1.0]]
    """
    stopping = Stopping(max_iter, tol)
    template, training = prepare(
        data, initial, symbols=symbols, end=end, clusters=clusters,
        allowed=allowed, weights=weights, threads=threads,
    )  # fmt: skip
    update = Update(template, pseudocount, frozen)
    if isinstance(initial, HMM):
        refuse_identical_states(update, training.allowed)
        ascent = expectation_maximisation(
            update.initial, training, update, stopping, best_path=True
        )
    else:
        soft = search(training, update, stopping, None, seed, given=False)
        ascent = expectation_maximisation(soft.estimate, training, update, stopping, best_path=True)
        ascent = replace(ascent, n_starts=soft.n_starts, n_reached=soft.n_reached)
    score = training.total(counting.log_likelihood, ascent.estimate)
    return fit_of(ascent, update, stopping, score)
