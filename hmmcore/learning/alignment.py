"""Undoing label switching: giving each state the same number in all the draws of a sampler."""

import numpy as np

from hmmcore.learning.rows import START, Rows
from hmmcore.learning.symmetry import reordered, stable_order
from hmmcore.support.arrays import Floats, Ints


def align(draws: Rows, best: int, groups: list[Ints], given: Rows | None) -> None:
    """Renumber each draw's states in place: to match the likeliest draw, and then their mean.

    The posterior does not care which state is called which, so a chain may swap them at any time.
    In the end they follow the `given` parameters, or else the stable order.
    """
    if all(len(group) == 1 for group in groups):
        return
    _renumber(draws, _matching_orders(draws, [array[best] for array in draws], groups))
    mean = [array.mean(axis=0) for array in draws]
    if given is None:
        order = stable_order(mean, groups)
    else:
        order = _matching_orders([array[None] for array in mean], given, groups)[0]
    _renumber(draws, _matching_orders(draws, reordered(mean, order), groups))


def _renumber(draws: Rows, orders: Ints) -> None:
    for i in np.flatnonzero((orders != np.arange(orders.shape[1])).any(axis=1)):
        moved = reordered([array[i] for array in draws], orders[i])
        for array, values in zip(draws, moved, strict=True):
            array[i] = values


def _matching_orders(draws: Rows, reference: Rows, groups: list[Ints]) -> Ints:
    """Return (D, N): for each of D sets of parameters, the order that best matches `reference`.

    States are compared by the Hellinger affinity of what does not depend on the other states'
    numbers: the emissions, and the probability of staying.
    """
    from scipy.optimize import linear_sum_assignment  # It is slow to import.

    n_draws, n_states = draws[START].shape
    target = _portraits([array[None] for array in reference])[0]
    orders = np.tile(np.arange(n_states), (n_draws, 1))
    affinities = target @ _portraits(draws).swapaxes(1, 2)
    for group in groups:
        if len(group) > 1:
            within = affinities[:, group[:, None], group]
            matches = [linear_sum_assignment(each, maximize=True)[1] for each in within]
            orders[:, group] = group[matches]
    return orders


def _portraits(draws: Rows) -> Floats:
    """Return (D, N, K): the roots of each state's probabilities, whose products are affinities."""
    start, moves, *emission = draws
    stay = moves.diagonal(axis1=1, axis2=2)[..., None]
    parts = [stay, 1 - stay, *(array.reshape(*start.shape, -1) for array in emission)]
    portraits = np.concatenate(parts, axis=2)
    return np.sqrt(portraits, out=portraits)
