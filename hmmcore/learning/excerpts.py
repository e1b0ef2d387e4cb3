"""Evenly spaced excerpts of long data, on which a search for the best start is cheap."""

from dataclasses import replace

import numpy as np

from hmmcore.engine.inference.problem import Problem
from hmmcore.sequences import Sequences

WINDOW = 500  # An excerpt is made of runs of this many steps: long enough to show the dynamics.


def excerpt(problem: Problem, period: int, first_step: int = 0) -> Problem:
    """Return one window in every `period`, cut also where a sequence ends.

    The windows are counted from the start of all the data, of which the problem may be the part
    that begins at `first_step`; so the excerpt does not depend on how the data are shared out.
    """
    if period == 1:
        return problem
    stride, offsets = period * WINDOW, problem.data.offsets
    starts = np.arange(-(first_step % stride), problem.n_steps, stride)
    steps = (starts[:, None] + np.arange(WINDOW)).ravel()
    steps = steps[(steps >= 0) & (steps < problem.n_steps)]
    cuts = np.unique(np.searchsorted(steps, np.concatenate((starts, offsets))))
    sequences = np.searchsorted(offsets, steps[cuts[:-1]], side="right") - 1
    return replace(
        problem,
        data=Sequences.packed(problem.data.values[steps], np.diff(cuts)),
        allowed=None if problem.allowed is None else problem.allowed[steps],
        weights=None if problem.weights is None else problem.weights[sequences],
    )


def concatenated(excerpts: list[Problem]) -> Problem:
    """Return the excerpts of several parts of the data as one problem."""
    filled = [each for each in excerpts if each.n_steps]
    values = np.concatenate([each.data.values for each in filled])
    lengths = np.concatenate([each.data.lengths for each in filled])
    weights = [each.weights for each in filled if each.weights is not None]
    data = Sequences.packed(values, lengths)
    return replace(filled[0], data=data, weights=np.concatenate(weights) if weights else None)
