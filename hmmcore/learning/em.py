"""Baum-Welch: expect the counts under the current model, update it, and repeat."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmcore import checks
from hmmcore.arrays import Floats
from hmmcore.builders import Labels, random_model
from hmmcore.errors import InputError
from hmmcore.inference.posteriors import log_likelihoods
from hmmcore.learning.counts import expect, training_problem
from hmmcore.learning.supervised import alphabet
from hmmcore.learning.update import Frozen, Prior, Update
from hmmcore.model import HMM, Seed
from hmmcore.sequences import as_sequences


@dataclass(frozen=True, eq=False)
class Fit:
    """A learned model, and how it was reached.

    Attributes:
        model: The model.
        log_likelihood: Of the data under that model.
        history: The objective of the initial model and after each update.
        converged: Whether the last update gained less than `tol`.
    """

    model: HMM
    log_likelihood: float
    history: Floats
    converged: bool


def baum_welch(
    data: Any,
    initial: HMM | int,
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
    """Learn a model from sequences whose states are hidden."""
    max_iter = checks.whole("max_iter", max_iter)
    if not isinstance(initial, HMM):
        data = as_sequences(data)
        found = alphabet("symbol", symbols, data)
        initial = random_model(initial, found.names or found.size, seed)
    model, update = initial, Update(initial, pseudocount, frozen)
    problem = training_problem(model, data, allowed)
    if not problem.n_steps:
        raise InputError("there is nothing to learn from: the data are empty")

    history: list[float] = []
    while True:
        if last := 0 < len(history) == max_iter:
            log_likelihood = float(log_likelihoods(problem, threads).sum())
        else:
            counts = expect(problem, threads)
            log_likelihood = counts.log_likelihood
        history.append(log_likelihood + update.log_prior(model))
        converged = tol is not None and len(history) > 1 and history[-1] - history[-2] < tol
        if converged or last or not max_iter:
            return Fit(model, log_likelihood, np.array(history), converged)
        model = update(model, counts)
        source = problem.source if not counts.emission else model._emission
        problem = replace(problem, dynamics=model._dynamics, source=source)
