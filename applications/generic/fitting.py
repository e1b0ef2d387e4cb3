"""Fitting a model to steps: from labels, or by any of the learners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import hmmcore
from applications.generic.columns import Steps
from applications.generic.symbols import Coded, in_order
from hmmcore import HMM, InputError, Normal, Poisson, Sequences, Streams

LEARNERS = {"em": "baum_welch", "vb": "variational_bayes", "gibbs": "gibbs"}
# Labelled data often start in one state only, and lack some pairs of state and symbol. This much
# keeps those possible, and hardly moves the rest.
LABELLED_PSEUDOCOUNT = 0.01
# The likeliest model of one sequence is certain of its first state. This much probability lets
# another sequence begin elsewhere, and is about the most that the log-likelihood loses by it.
OTHER_STARTS = 1e-5


@dataclass(frozen=True)
class Learned:
    """A model with the table's names, and how it was reached.

    Attributes:
        model: The model; for the Bayesian methods, the posterior mean.
        log_likelihood: That of the data under the model.
        fit: What the learner returned, unless the states were labelled.
        selection: The comparison of numbers of states, if there were several.
    """

    model: HMM
    log_likelihood: float
    fit: "hmmcore.Fit | hmmcore.GibbsFit | None" = None
    selection: "hmmcore.Selection | None" = None


def learn(
    steps: Steps,
    states: Sequence[int] | Coded,
    method: str = "em",
    symbols: Sequence[str] = (),
    criterion: str = "held-out",
    folds: int = 5,
    **options: Any,
) -> Learned:
    """Fit a model, having chosen among several numbers of states by Baum-Welch.

    Args:
        steps: The sequences.
        states: The numbers of states to consider, or the known state of each step.
        method: A key of `LEARNERS`.
        symbols: Symbols to allow though the data lack them.
        criterion: What chooses among the numbers of states.
        folds: For the held-out likelihood.
        options: For the learner.
    """
    if method not in LEARNERS:
        raise InputError(f"the method must be one of {', '.join(LEARNERS)}, not {method!r}")
    if method != "em" and set(steps.kinds) != {"symbols"}:
        raise InputError(f"the method {method} learns symbols only; for numbers, use em")
    data, declared = _encoded(steps, symbols)
    sizes = {name: len(each) if isinstance(each, list) else each for name, each in declared.items()}
    plain = list(steps.kinds) == ["symbols"]
    options["symbols"] = next(iter(sizes.values())) if plain else sizes

    def named(model: HMM) -> HMM:
        if plain:
            return model.replace(symbols=next(iter(declared.values())))
        assert isinstance(model.emission_model, Streams)
        pairs = zip(declared.items(), model.emission_model.symbols, strict=True)
        found = {name: own if isinstance(own, list) else bins for (name, own), bins in pairs}
        return model.replace(emission=Streams(model.emission_parameters, found))

    def total_of(model: HMM) -> float:
        each = model.log_likelihood(data, threads=options.get("threads"))
        return float(np.sum(each * options.get("weights", 1.0)))

    if isinstance(states, Coded):
        options = {"pseudocount": LABELLED_PSEUDOCOUNT, "states": len(states.symbols)} | options
        counting = {key: value for key, value in options.items() if key != "threads"}
        model = hmmcore.fit_supervised(data, steps.sequences(states.codes), **counting)
        return Learned(named(model).replace(states=states.symbols), total_of(model))

    if (most := max(states)) > steps.n_steps:
        raise InputError(
            f"{steps.name}: {most:,} states are past the limit of one for each of its "
            f"{steps.n_steps:,} steps"
        )
    selection, count = None, states[0]
    if len(states) > 1:
        common = ("symbols", "seed", "threads", "weights", "end", "clusters")
        shared = {key: value for key, value in options.items() if method == "em" or key in common}
        held_out = folds if criterion == "held-out" else None
        selection = hmmcore.select_states(
            data, states, criterion=criterion, folds=held_out, **shared
        )
        count = selection.n_states
    if selection and method == "em":
        fit = selection.best().fit
    else:
        fit = getattr(hmmcore, LEARNERS[method])(data, count, **options)
    if method == "em" and len(data) == 1 and "pseudocount" not in options:
        start = np.maximum(fit.model.start, OTHER_STARTS / fit.model.n_states)
        model = fit.model.replace(start=start / start.sum())
        fit = replace(fit, model=model, log_likelihood=total_of(model))
    return Learned(named(fit.model), fit.log_likelihood, fit, selection)


def _encoded(steps: Steps, extra: Sequence[str]) -> tuple[Sequences, dict[str, Any]]:
    """Return the steps with indices for symbols, and each stream's symbols or shape."""
    if extra and list(steps.kinds).count("symbols") != 1:
        raise InputError("--symbol needs exactly one column of symbols to add to")
    columns, declared = [], dict[str, Any]()
    for (name, values), kind in zip(steps.streams.items(), steps.kinds, strict=True):
        if values.missing.all() if isinstance(values, Coded) else np.isnan(values).all():
            raise InputError(f"{steps.name}: there are no {kind} to read in {name!r}")
        if isinstance(values, Coded):
            declared[name] = in_order({*values.symbols, *extra})
            columns.append(values.indices(declared[name])[0])
        else:
            declared[name] = Poisson() if kind == "counts" else Normal()
            columns.append(values)
    plain = list(steps.kinds) == ["symbols"]
    return steps.sequences(columns[0] if plain else np.column_stack(columns)), declared
