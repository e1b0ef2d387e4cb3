"""Which states are told apart only by their numbers, and how to number those."""

from dataclasses import replace

import numpy as np

from hmmcore.errors import InputError
from hmmcore.learning.fit import Ascent
from hmmcore.learning.rows import Rows
from hmmcore.learning.update import Update
from hmmcore.support.arrays import Flags, Floats, Ints


def refuse_identical_states(update: Update, allowed: Flags | None) -> None:
    """Refuse a start with states that no update could ever make different.

    Equal emissions are a fine start if zeros, labels, a prior or frozen rows tell the states apart.
    """
    start, moves, *emission = update.fixed
    if allowed is not None or not emission or 2 in update.free or not moves.all():
        return
    # Equal rows have equal sums against any ramp, and other rows almost never do.
    prints = np.zeros(len(start))
    for i, array in enumerate(emission, 2):
        rows = (array + update.prior[i] if i in update.prior else array).reshape(len(start), -1)
        prints += np.einsum("iv,v", rows, np.sqrt(np.arange(i, i + rows.shape[1])))
    marks = np.array((prints, start, moves.diagonal(), moves.sum(axis=0)[: len(start)]))
    states = list(zip(*marks.round(12).tolist(), strict=True))
    all_alike = len(states) > 1 and np.ptp(prints) < 1e-12
    if (all_alike or len(set(states)) < len(states)) and update.template.n_symbols > 1:
        which = "all the states" if all_alike else "two states"
        raise InputError(
            f"{which} of the starting model are alike, and updates cannot tell them apart; make "
            "their emissions differ, or start from a number of states"
        )


def reordered(rows: Rows, order: Ints) -> Rows:
    """Return parameters, or counts, in which state k is what state `order[k]` was."""
    start, moves, *emission = (array[order] for array in rows)
    moves[:, : len(order)] = moves[:, order]
    return [start, moves, *emission]


def exchangeable(update: Update, allowed: Flags | None) -> list[Ints]:
    """Group the states that no zero, frozen row, prior or label tells apart."""
    # A learnable entry is marked by its prior, made negative, and any other by its own value.
    marks = [
        np.where(update.learnable(i), -1.0 - update.prior.get(i, 0.0), array)
        for i, array in enumerate(update.fixed)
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


def in_stable_order(ascent: Ascent, update: Update, allowed: Flags | None) -> Ascent:
    """Return an ascent with its states in the stable order, unused ones and small clusters last."""
    counts, groups = ascent.counts, exchangeable(update, allowed)
    order = stable_order(update.parameters(ascent.estimate), groups, last=counts.visits < 1)
    if allowed is None and _are_clusters(update, groups):
        largest_first = np.argsort([-counts.start[group].sum() for group in groups], kind="stable")
        order = np.concatenate([order[groups[k]] for k in largest_first])
    start, transition, end, *emission = reordered(
        [counts.start, counts.transition, counts.end, *counts.emission], order
    )
    counts = replace(counts, start=start, transition=transition, end=end, emission=tuple(emission))
    return replace(ascent, estimate=reordered(ascent.estimate, order), counts=counts)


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


def _matching_orders(draws: Rows, reference: Rows, groups: list[Ints]) -> Ints:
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


def _are_clusters(update: Update, groups: list[Ints]) -> bool:
    """Return whether the groups never meet, and nothing but their numbers tells them apart."""
    if len(groups) < 2 or update.fixed[1][np.ix_(groups[0], groups[1])].any():
        return False
    priors = (np.unique(prior[prior > 0]) for prior in update.prior.values())
    return all(len(values) <= 1 for values in priors)


def _portraits(draws: Rows) -> Floats:
    start, moves, *emission = draws
    stay = moves.diagonal(axis1=1, axis2=2)[..., None]
    parts = [stay, 1 - stay, *(array.reshape(*start.shape, -1) for array in emission)]
    portraits = np.concatenate(parts, axis=2)
    return np.sqrt(portraits, out=portraits)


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
