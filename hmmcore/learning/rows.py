"""A model as the learners see it: a list of arrays, the last axis of each a distribution.

`Rows` are the start vector, the transition matrix with any end probabilities as a last column, and
the emission arrays. Counts and priors take the same form.
"""

from itertools import accumulate

import numpy as np

from hmmcore.model import HMM
from hmmcore.support.arrays import Floats

Rows = list[Floats]
START, MOVES, EMISSION = range(3)  # Their places in `Rows`. Stream s is at EMISSION + s.


def name_of(place: int) -> str:
    """Return what a message calls the array at some place in `Rows`."""
    return ("start", "transition", "emission")[min(place, EMISSION)]


def rows_of(model: HMM) -> Rows:
    """Return a model's parameters."""
    end = model.end
    moves = model.transition if end is None else np.column_stack((model.transition, end))
    return [model.start, moves, *model.emission_parameters]


def with_rows(model: HMM, rows: Rows) -> HMM:
    """Return `model` with other parameters."""
    start, moves, *emission = rows
    transition, end = split_moves(moves)
    emitter = model.with_emission_parameters(emission)
    return model.replace(start=start, transition=transition, end=end, emission=emitter)


def split_moves(moves: Floats) -> tuple[Floats, Floats | None]:
    """Return the transition matrix and any end probabilities; leading axes are kept."""
    if moves.shape[-1] == moves.shape[-2]:
        return moves, None
    return moves[..., :-1], moves[..., -1]


def normalised(weights: Floats, otherwise: Floats) -> Floats:
    """Scale each row to sum to 1, and take a row that holds nothing from `otherwise`."""
    totals: Floats = np.add.reduce(weights, -1, keepdims=True)
    if np.count_nonzero(totals) == totals.size:  # Much quicker than `all` on a small model.
        return weights / totals
    return np.where(totals > 0, weights / np.where(totals > 0, totals, 1.0), otherwise)


def flattened(rows: Rows) -> Floats:
    """Return all the entries in one vector, on which small models pay NumPy's overhead once."""
    return np.concatenate(rows, axis=None)


def shaped_like(rows: Rows, vector: Floats) -> Rows:
    """Undo `flattened`."""
    stops = accumulate(array.size for array in rows)
    return [vector[n - a.size : n].reshape(a.shape) for a, n in zip(rows, stops, strict=True)]
