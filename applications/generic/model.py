"""Fitting a plain model to a file's symbols by any method, and loading one to read a file with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import hmmcore
from applications.generic.symbols import Observations, are_numbers
from hmmcore import HMM, ImpossibleSequenceError, InputError, SoftCodes, Streams
from hmmcore.support import FilePath

LEARNERS = {"em": "baum_welch", "vb": "variational_bayes", "gibbs": "gibbs"}
MANY_VALUES = 100  # More distinct numbers than this, most of them seen once, are measurements.


@dataclass(frozen=True)
class Learned:
    """A model with the file's symbol names, and how it was reached.

    Attributes:
        model: The model; for the Bayesian methods, the posterior mean.
        fit: What the learner returned.
        selection: The comparison of numbers of states, if there were several.
    """

    model: HMM
    fit: "hmmcore.Fit | hmmcore.GibbsFit"
    selection: "hmmcore.Selection | None"


def learn(
    data: Observations,
    alphabet: Sequence[str],
    states: Sequence[int],
    method: str,
    options: dict[str, Any],
    choice: dict[str, Any],
) -> Learned:
    """Fit a model, having chosen among several numbers of states by Baum-Welch.

    Args:
        data: The sequences.
        alphabet: The model's symbols, which include those of the data.
        states: The numbers of states to consider.
        method: A key of `LEARNERS`.
        options: For the learner; they include `seed` and `threads`.
        choice: For `select_states`.
    """
    distinct = len(data.symbols)
    if distinct > max(MANY_VALUES, data.n_steps / 2) and are_numbers(data.symbols):
        raise InputError(
            f"{data.name}: {distinct:,} different numbers in {data.n_steps:,} steps look like "
            "measurements and not symbols; put them into a few bins first"
        )
    if (most := max(states)) > data.n_steps:
        raise InputError(
            f"{data.name}: {most:,} states are past the limit of one for each of its "
            f"{data.n_steps:,} steps"
        )
    indices, selection, count = data.indices(alphabet), None, states[0]
    if len(states) > 1:
        shared = options if method == "em" else {key: options[key] for key in ("seed", "threads")}
        selection = hmmcore.select_states(
            indices, states, symbols=len(alphabet), **shared, **choice
        )
        count = selection.n_states
    if selection and method == "em":
        fit = selection.best().fit
    else:
        fit = getattr(hmmcore, LEARNERS[method])(indices, count, symbols=len(alphabet), **options)
    return Learned(fit.model.replace(symbols=alphabet), fit, selection)


def load(file: FilePath) -> HMM:
    """Load a model that reads one symbol at each step."""
    model = HMM.load(file)
    several = isinstance(model.emission, Streams) and not isinstance(model.emission, SoftCodes)
    if several or model.emission is None:
        raise InputError(f"{file}: this model does not emit one symbol a step; use it from Python")
    return model


@contextmanager
def placing(data: Observations) -> Iterator[None]:
    """Say where in its file an impossible sequence fails."""
    try:
        yield
    except ImpossibleSequenceError as error:
        position = min(error.position, len(data.codes[error.sequence]) - 1)
        raise InputError(
            f"{data.place(error.sequence, position)}: the model gives the sequence probability 0 "
            "here; fit with --pseudocount to allow what training never saw"
        ) from None
