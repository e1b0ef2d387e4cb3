"""Baum-Welch and Viterbi training: the most probable parameters when the states are hidden."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmcore.builders import Labels
from hmmcore.engine.inference.counting import Counts, count_paths
from hmmcore.engine.inference.decoding import best_paths
from hmmcore.engine.inference.problem import Problem
from hmmcore.learning.loop import Climb, Learner
from hmmcore.learning.search import begin, final_order, finish, learn
from hmmcore.learning.symmetry import reordered
from hmmcore.learning.training import Training, log_likelihood, prepare
from hmmcore.learning.update import Frozen, Prior, Update, with_rows
from hmmcore.model import HMM, Seed
from hmmcore.support import checks
from hmmcore.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """A learned model, and how it was reached.

    Attributes:
        model: The model.
        log_likelihood: Of the data under that model.
        history: The objective at the start that won, and after each of its updates. For
            Baum-Welch without pseudocounts, the objective is the log-likelihood.
        converged: Whether the last update gained less than `tol`.
    """

    model: HMM
    log_likelihood: float
    history: Floats
    converged: bool

    @property
    def n_iter(self) -> int:
        """The number of updates that were made."""
        return len(self.history) - 1

    def __repr__(self) -> str:
        ending = "converged after" if self.converged else "not converged after"
        return (
            f"<{type(self).__name__}: {self.model.n_states} states, log-likelihood "
            f"{self.log_likelihood:.3f}, {ending} {self.n_iter} updates>"
        )


def baum_welch(
    data: Any,
    initial: HMM | Labels,
    max_iter: int = 100,
    tol: float | None = 1e-6,
    seed: Seed = 0,
    *,
    pseudocount: float | Prior = 0.0,
    frozen: Frozen | None = None,
    symbols: Labels | None = None,
    allowed: Any = None,
    restarts: int | None = None,
    threads: int | None = None,
) -> Fit:
    """Learn a model from sequences whose states are hidden.

    Args:
        data: `Sequences`, a list of lists or arrays, one sequence, or a Dask bag of sequences.
        initial: A model to climb from by the textbook's updates; its zeros stay zero. Or the
            number of states, or a list of their names: then many seeded starts are tried, with
            extrapolated updates, and the states come back in a stable order.
        max_iter: The most updates from one start.
        tol: Stop when an update gains less than this; `None` makes exactly `max_iter` updates.
        seed: Seed of the random starts.
        pseudocount: Added to the counts: a number or a `Prior`. The result is the mode under a
            Dirichlet prior whose concentrations are these plus 1.
        frozen: Rows that keep the values of `initial`.
        symbols: The names or the number of the symbols; by default, those in the data.
        allowed: Partial labels: for each step `None`, a state or several; or (T, N) booleans.
        restarts: The number of starts. A model is the first, and lends the rest its zeros.
        threads: By default `HMM_THREADS`, or else all cores. It changes no result.

    Example:
        >>> fit = baum_welch("ab" * 20 + "c" * 20, 3)
        >>> fit.model.emission.round(2).tolist(), fit.converged
        ([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], True)
    """
    given, rng = isinstance(initial, HMM), checks.generator(seed)
    template, training = prepare(data, initial, symbols, allowed, threads)
    learner = Learner(Update(template, pseudocount, frozen), max_iter, tol)
    climb = learn(learner, training, given=given, restarts=restarts, rng=rng)
    return _fit(climb, training, climb.point.log_likelihood, given=given)


def viterbi_training(
    data: Any,
    initial: HMM | Labels,
    max_iter: int = 100,
    tol: float | None = 1e-6,
    seed: Seed = 0,
    *,
    pseudocount: float | Prior = 0.0,
    frozen: Frozen | None = None,
    symbols: Labels | None = None,
    allowed: Any = None,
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
    given, rng = isinstance(initial, HMM), checks.generator(seed)
    template, training = prepare(data, initial, symbols, allowed, threads)
    soft = Learner(Update(template, pseudocount, frozen), max_iter, tol)
    rows = soft.update.fixed
    if not given:
        rows = learn(soft, training, given=False, restarts=None, rng=rng).point.estimate
    hard = replace(soft, count=_count_best_paths, score=_score_best_paths)
    climb = finish(begin(hard, training, rows), training)
    return _fit(climb, training, training.total(log_likelihood, climb.point.estimate), given=given)


def _fit(climb: Climb, data: Training, score: float, *, given: bool) -> Fit:
    rows = climb.point.estimate
    if not given:
        rows = reordered(rows, final_order(climb, data))
    model = with_rows(climb.learner.update.template, rows)
    return Fit(model, score, np.array(climb.history), climb.settled(climb.learner.tol))


def _count_best_paths(problem: Problem, threads: int | None) -> Counts:
    states, log_probs = best_paths(problem, threads)
    return replace(count_paths(problem, states, threads), log_likelihood=float(log_probs.sum()))


def _score_best_paths(problem: Problem, threads: int | None) -> float:
    return float(best_paths(problem, threads)[1].sum())
