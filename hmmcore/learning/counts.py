"""Counting the starts, transitions, ends and emissions in some data, for a learner of one's own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.engine.inference.counting import Counts, count_paths, expect
from hmmcore.errors import InputError
from hmmcore.learning.data import per_sequence, training_problem
from hmmcore.model import HMM
from hmmcore.sequences import Sequences


def expected_counts(
    model: HMM,
    data: Any,
    *,
    allowed: Any = None,
    weights: ArrayLike | None = None,
    threads: int | None = None,
) -> Counts:
    """Return the counts that `model` expects, given `data`: the E-step of Baum-Welch."""
    return expect(training_problem(model, data, allowed, weights), threads)


def count_labelled(
    model: HMM, data: Any, state_sequences: Any, *, weights: ArrayLike | None = None
) -> Counts:
    """Return the counts of data whose states are known. `model` gives the shapes and names."""
    problem = training_problem(model, data, None, weights)
    labels = Sequences(per_sequence(state_sequences, problem.data))
    if len(labels) != len(problem.data):
        raise InputError(f"{len(problem.data)} sequences, but {len(labels)} sequences of states")
    if len(differing := np.flatnonzero(labels.lengths != problem.data.lengths)):
        i = differing[0]
        lengths = f"{len(problem.data[i])} steps, but {len(labels[i])} states"
        raise InputError(f"sequence {i} has {lengths}")
    states = model.state_alphabet.encode(labels).values
    if len(states) and states.max() == model.n_states:  # That index means missing.
        raise InputError(
            f"the state at {labels.place(int(states.argmax()))} is missing; for partly labelled "
            "data, pass the labels to baum_welch as `allowed`"
        )
    return count_paths(problem, states, None)
