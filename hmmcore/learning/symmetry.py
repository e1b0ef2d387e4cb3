"""Which states are told apart only by their numbers, and how to number those."""

from dataclasses import replace

import numpy as np

from hmmcore.errors import InputError
from hmmcore.learning.fit import Ascent
from hmmcore.learning.rows import EMISSION, MOVES, Rows
from hmmcore.learning.update import Update
from hmmcore.support.arrays import Flags, Ints


def refuse_identical_states(update: Update, allowed: Flags | None) -> None:
    """Refuse a start with states that no update could ever make different.

    Equal emissions are a fine start if zeros, labels, a prior or frozen rows tell the states apart.
    """
    start, moves, *emission = update.initial
    n_states = len(start)
    told_apart = allowed is not None or EMISSION in update.free or not moves.all()
    if told_apart or n_states == 1 or update.template.n_symbols < 2:
        return
    # One number stands for a state's emissions: a weighted sum that other rows hardly ever have.
    emits = np.zeros(n_states)
    for i, array in enumerate(emission, EMISSION):
        rows = (array + update.prior[i] if i in update.prior else array).reshape(n_states, -1)
        emits += np.einsum("iv,v", rows, np.sqrt(np.arange(i, i + rows.shape[1])))
    stays, arrivals = moves.diagonal(), moves.sum(axis=0)[:n_states]
    traits = np.column_stack((emits, start, stays, arrivals)).round(12).tolist()
    all_alike = np.ptp(emits) < 1e-12
    if all_alike or len(set(map(tuple, traits))) < n_states:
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
        for i, array in enumerate(update.initial)
    ]
    start, moves, *emission = marks

    def alike(i: int, j: int) -> bool:
        """Return whether swapping the two states would change nothing."""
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
    keys = [-moves.diagonal(), *np.round(means[::-1], 6)]  # `lexsort` goes by the last key first.
    ranks = np.lexsort(keys if last is None else [*keys, last]).argsort()
    order = np.arange(len(start))
    for group in groups:
        order[group] = group[ranks[group].argsort()]
    return order


def _are_clusters(update: Update, groups: list[Ints]) -> bool:
    """Return whether the groups never meet, and nothing but their numbers tells them apart."""
    if len(groups) < 2 or update.initial[MOVES][np.ix_(groups[0], groups[1])].any():
        return False
    priors = (np.unique(prior[prior > 0]) for prior in update.prior.values())
    return all(len(values) <= 1 for values in priors)
