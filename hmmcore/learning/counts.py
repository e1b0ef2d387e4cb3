"""Counting the starts, transitions, ends and emissions in training data."""

from typing import Any

import numpy as np

from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference.counting import Counts, count_paths, expect
from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.sequences import Sequences, as_sequences


def training_problem(model: HMM, data: Any, allowed: Any = None) -> Problem:
    """Check and encode training data: many sequences, one sequence, or `Likelihoods`."""
    if isinstance(data, Likelihoods):
        return model.problem(data, allowed)
    sequences = as_sequences(data)
    return model.problem(sequences, None if allowed is None else per_sequence(allowed, sequences))


def per_sequence(labels: Any, data: Sequences) -> Any:
    """Return `labels` with an entry for each sequence, though one alone may come unwrapped."""
    if len(data) != 1 or isinstance(labels, Sequences):
        return labels
    wrapped = isinstance(labels, list | tuple) and len(labels) == 1
    return labels if wrapped and (len(data.values) > 1 or np.ndim(labels[0])) else [labels]


def expected_counts(
    model: HMM, data: Any, *, allowed: Any = None, threads: int | None = None
) -> Counts:
    """Return the counts that `model` expects, given `data`: the E-step of Baum-Welch."""
    return expect(training_problem(model, data, allowed), threads)


def count_labelled(model: HMM, data: Any, state_sequences: Any) -> Counts:
    """Return the counts of data whose states are known. `model` gives the shapes and names."""
    problem = training_problem(model, data)
    labels = Sequences(per_sequence(state_sequences, problem.data))
    if len(labels) != len(problem.data):
        raise InputError(f"{len(problem.data)} sequences, but {len(labels)} sequences of states")
    if len(differing := np.flatnonzero(labels.lengths != problem.data.lengths)):
        i = differing[0]
        lengths = f"{len(problem.data[i])} steps, but {len(labels[i])} states"
        raise InputError(f"sequence {i} has {lengths}")
    states = model.state_alphabet.encode(labels).values
    if len(states) and states.max() == model.n_states:
        raise InputError(
            f"the state at {labels.place(int(states.argmax()))} is missing; for partly labelled "
            "data, pass the labels to baum_welch as `allowed`"
        )
    return count_paths(problem, states, None)
