"""Which states are told apart only by their numbers, and how to number those."""

import numpy as np

from hmmcore.learning.update import Rows, Update
from hmmcore.support.arrays import Flags, Floats, Ints


def reordered(rows: Rows, order: Ints) -> Rows:
    """Return parameters, or counts, in which state k is what state `order[k]` was."""
    start, moves, *emission = (array[order] for array in rows)
    moves[:, : len(order)] = moves[:, order]
    return [start, moves, *emission]


def exchangeable(update: Update, allowed: Flags | None) -> list[Ints]:
    """Group the states that no zero, frozen row, prior or label tells apart."""
    # A learnable entry is marked by its prior, made negative, and any other by its own value.
    marks = [
        np.where(update.learnable(i), -1.0 if prior is None else -1.0 - prior, update.fixed[i])
        for i, prior in enumerate(update.prior)
    ]
    start, moves, *emission = marks

    def alike(i: int, j: int) -> bool:
        swap = np.arange(moves.shape[1])
        swap[[i, j]] = j, i
        return (
            all(np.array_equal(array[i], array[j]) for array in (start, *emission))
            and np.array_equal(moves[i], moves[j, swap])
            and np.array_equal(moves[:, i], moves[swap[: len(start)], j])
            and (allowed is None or np.array_equal(allowed[:, i], allowed[:, j]))
        )

    groups: list[list[int]] = []
    for state in range(len(start)):
        if group := next((group for group in groups if alike(group[0], state)), None):
            group.append(state)
        else:
            groups.append([state])
    return [np.array(group) for group in groups]


def stable_order(rows: Rows, groups: list[Ints], last: Flags | None = None) -> Ints:
    """Order exchangeable states by the mean index of the symbols that they emit.

    For ordered symbols, such as bins, that runs from low to high. Ties go to the longer stay.
    """
    start, moves, *emission = rows
    means = [(a @ np.arange(a.shape[-1])).reshape(len(start), -1).mean(axis=1) for a in emission]
    keys = [-moves.diagonal(), *np.round(means[::-1], 6)]
    ranks = np.lexsort(keys if last is None else [*keys, last]).argsort()
    order = np.arange(len(start))
    for group in groups:
        order[group] = group[ranks[group].argsort()]
    return order


def matching_orders(draws: Rows, reference: Rows, groups: list[Ints]) -> Ints:
    """Return (D, N): for each of D sets of parameters, the order that best matches `reference`.

    States are compared by the Hellinger affinity of what does not depend on the other states'
    numbers: the emissions, and the probability of staying.
    """
    from scipy.optimize import linear_sum_assignment

    n_draws, n_states = draws[0].shape
    target = _portraits([array[None] for array in reference])[0]
    orders = np.tile(np.arange(n_states), (n_draws, 1))
    affinities = target @ _portraits(draws).swapaxes(1, 2)
    for group in (group for group in groups if len(group) > 1):
        within = affinities[:, group[:, None], group]
        orders[:, group] = group[[linear_sum_assignment(each, True)[1] for each in within]]
    return orders


def _portraits(draws: Rows) -> Floats:
    start, moves, *emission = draws
    stay = moves.diagonal(axis1=1, axis2=2)[..., None]
    parts = [stay, 1 - stay, *(array.reshape(*start.shape, -1) for array in emission)]
    portraits = np.concatenate(parts, axis=2)
    return np.sqrt(portraits, out=portraits)
