"""Reading training sequences, and counting their starts, transitions, ends and emissions."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.columns import declares_streams
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.emissions.shapes import Shape
from hmmcore.emissions.streams import Streams
from hmmcore.engine.inference.counting import Counts, count_paths, expect
from hmmcore.engine.inference.problem import Problem
from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.sequences import Sequences, as_sequences
from hmmcore.support.arrays import Ints

NOTHING = "there is nothing to learn from: the data are empty"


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
    if len(states) and states.max() == model.n_states:
        raise InputError(
            f"the state at {labels.place(int(states.argmax()))} is missing; for partly labelled "
            "data, pass the labels to baum_welch as `allowed`"
        )
    return count_paths(problem, states, None)


def training_sequences(data: Any, symbols: object) -> Sequences:
    """Return many sequences, or one, as `Sequences` that are not empty.

    `symbols` is what the caller said of the observations, or the model that will read them.
    """
    sequences = as_sequences(data)
    if not len(sequences.values):
        raise InputError(NOTHING)
    bare_table = isinstance(data, np.ndarray) and data.ndim == 2 and not data.dtype.names
    if bare_table and not (isinstance(symbols, HMM) or declares_streams(symbols)):
        raise InputError(
            f"an array of shape {data.shape} can be read in several ways: pass list(x) if each row "
            "is a sequence, [x] if each column is a stream, or x.ravel() for one flat column"
        )
    return sequences


def training_problem(model: HMM, data: Any, allowed: Any, weights: ArrayLike | None) -> Problem:
    """Check and encode training data: many sequences, one sequence, or `Likelihoods`."""
    if not isinstance(data, Likelihoods | Sequences):
        data = as_sequences(data)
    if allowed is not None and isinstance(data, Sequences):
        allowed = per_sequence(allowed, data)
    problem = model.problem(data, allowed)
    if isinstance(problem.source, Streams):
        _require_covered(problem.source.shapes, problem.data)
    if weights is None:
        return problem
    problem = problem.weighted(weights)
    if len(problem.data.values) and not problem.total(problem.data.lengths.astype(float)):
        raise InputError("there is nothing to learn from: the weights are all 0")
    return problem


def _require_covered(shapes: dict[int, Shape], data: Sequences) -> None:
    """Refuse values whose size the bins have lost, since their mean would come out wrong."""
    if data.values.dtype.names:
        return
    for s, shape in shapes.items():
        for end in shape.open_ends:
            if (beyond := data.values[:, s] == end % shape.size).any():
                raise InputError(
                    f"the value of stream {s} at {data.place(int(beyond.argmax()))} lies beyond "
                    "the model's bins, so it cannot be learned from; start from a number of states"
                )


def require_moves(lengths: Ints, model: HMM) -> None:
    """Refuse to learn from nothing, or to learn transitions from sequences that have none."""
    longest = lengths.max(initial=0)
    if not longest:
        raise InputError(NOTHING)
    if longest == 1 and lengths.sum() > 1 and model.n_states > 1 and model.end is None:
        raise InputError(
            f"the data have shape ({len(lengths)}, 1): sequences of one step each, with no "
            "transitions to learn from; if they are one sequence in a column, flatten it"
        )


def per_sequence(labels: Any, data: Sequences) -> Iterable[Any]:
    """Return `labels` with an entry for each sequence, though one alone may come unwrapped."""
    listed = len(data) != 1 or isinstance(labels, Sequences) or hasattr(type(labels), "get_group")
    if not listed and isinstance(labels, list | tuple) and len(labels) == 1:
        listed = len(data.values) > 1 or np.ndim(labels[0]) > 0
    return cast(Iterable[Any], labels) if listed else [labels]
