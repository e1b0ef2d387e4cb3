"""Places to start climbing from: drawn at random, or made by moving a state of a good model."""

from itertools import cycle, islice

import numpy as np

from hmmcore.engine.inference.counting import Counts
from hmmcore.learning.rows import Rows, normalised
from hmmcore.learning.update import Update
from hmmcore.support.arrays import Floats, Ints

# A climb seldom changes the character of its chain, so the starts take turns at each: the weight
# of staying in a state, against 1 for all moves together; and how even those moves are.
CHAINS = ((9.0, 5.0), (0.0, 1.0), (2.0, 1.0), (0.0, 0.3))
# How even the factors are by which a state's symbol frequencies differ from those of the data.
EMISSIONS = (1.0, 4.0, 2.0)
SOFTENING = 0.01  # The share of a start that is spread evenly, so that it rules nothing out.
WINDOW = 0.1  # A state starts on ordered symbols within a few times this share of the data.
CLOSEST = 0.3  # The chance of merging the closest pair of states, or else the next, and so on.
MERGES = 2  # How many plain merges of two states to try, where emptying a state can pay.


def random_starts(update: Update, seen: Rows, count: int, rng: np.random.Generator) -> list[Rows]:
    """Return varied parameters, with emissions scattered about the frequencies in `seen`."""
    n_states, moves = update.template.n_states, update.fixed[1]
    frequencies = {i: counts.sum(axis=0) for i, counts in enumerate(seen) if i >= 2}
    starts = []
    for (stay, even_moves), even in islice(zip(cycle(CHAINS), cycle(EMISSIONS)), count):
        chain = normalised((rng.standard_gamma(even_moves, moves.shape) + SOFTENING), moves)
        rows = [np.ones(n_states), chain + stay * np.eye(*moves.shape)]
        for i, each in frequencies.items():
            if i in update.shapes:
                gaps = (_ranks(each) - rng.random((n_states, 1))) / (WINDOW * even)
                rows.append(each * np.exp(-0.5 * gaps**2))
            else:
                factors = rng.standard_gamma(even, (n_states, *each.shape)) + SOFTENING
                rows.append((each + SOFTENING) * factors)
        starts.append(_distributions(update, rows))
    return starts


def moves(
    update: Update, counts: Counts, groups: list[Ints], count: int, rng: np.random.Generator
) -> list[Rows]:
    """Return starts that fix the usual flaw: two states doing one job, and one state doing two.

    A state moves only within its group of exchangeable states.
    """
    seen = update.seen(counts)
    group_of = {state: group for group in groups for state in group.tolist()}
    pairs = [(i, j) for i, j in _closest_pairs(seen) if group_of[i] is group_of[j]]
    moved = []
    movable = [pair for pair in pairs if len(group_of[pair[0]]) > 2]
    for turn in range(count if movable else 0):
        kept, freed = movable[(rng.geometric(CLOSEST) - 1) % len(movable)]
        rest, group = _merged(seen, kept, freed), group_of[kept]
        if turn % 3 == 2:  # With no merge, a state adds part of another's job to its own.
            rest, freed = seen, rng.choice(group)
        group = group[group != freed]
        doubt = _doubt(rest)[group] + 1e-9
        moved.append(_split(update, rest, rng.choice(group, p=doubt / doubt.sum()), freed, rng))
    if update.empties_states:
        both_used = [pair for pair in pairs if counts.visits[list(pair)].min() >= 1]
        moved += [_merged(seen, *pair) for pair in both_used[:MERGES]]
    return [softened(update, _distributions(update, each)) for each in moved]


def softened(update: Update, rows: Rows) -> Rows:
    """Return nearly the same parameters, with no probability of a free row at or near zero."""
    extras = (SOFTENING / a.shape[-1] * (i not in update.shapes) for i, a in enumerate(rows))
    return _distributions(update, [a + extra for a, extra in zip(rows, extras, strict=True)])


def _closest_pairs(counts: Rows) -> list[tuple[int, int]]:
    """Return the pairs of states, first those whose emissions lose least by being merged."""
    table = np.hstack([array.reshape(len(array), -1) for array in counts[2:]])
    sizes = table.sum(axis=1) + 1e-9
    roots = np.sqrt(table / sizes[:, None])
    losses = (1 - roots @ roots.T) * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    firsts, seconds = np.triu_indices(len(table), 1)
    order = np.argsort(losses[firsts, seconds], kind="stable")
    return list(zip(firsts[order].tolist(), seconds[order].tolist(), strict=True))


def _doubt(counts: Rows) -> Floats:
    """Return (N,): the log-likelihood that each state's emissions cost, which a split may save."""
    costs = (-array * np.log(normalised(array, array) + 1e-300) for array in counts[2:])
    return np.asarray(sum(cost.reshape(len(cost), -1).sum(axis=1) for cost in costs))


def _merged(counts: Rows, kept: int, freed: int) -> Rows:
    """Return the counts that would be seen if one state did the work of two."""
    rows = [array.copy() for array in counts]
    for array in (*rows, rows[1].T):
        array[kept] += array[freed]
        array[freed] = 0.0
    return rows


def _split(update: Update, counts: Rows, state: int, taker: int, rng: np.random.Generator) -> Rows:
    """Return counts in which one state takes a random share of another's work."""
    rows = [array.copy() for array in counts]
    stays, even = rows[1][state, state], rng.choice((0.2, 2.0))
    for i, array in [*enumerate(rows), (1, rows[1].T)]:
        if i in update.shapes:  # The lower values, or the higher.
            share = abs(rng.integers(2) - _ranks(array[state]))
        else:
            share = rng.beta(even, even, array.shape[1:])
        array[taker] += share * array[state]
        array[state] *= 1 - share
    if not counts[1][taker].any() and rng.random() < 0.5:  # Two lasting regimes, that seldom mix.
        pair = [state, taker]
        rows[1][np.ix_(pair, pair)] = stays * np.array([[0.45, 0.05], [0.05, 0.45]])
    return rows


def _ranks(counts: Floats) -> Floats:
    """Return the share of the counts that lies below the middle of each ordered symbol."""
    return np.asarray((counts.cumsum() - counts / 2) / (counts.sum() or 1.0)).clip(0, 1)


def _distributions(update: Update, weights: Rows) -> Rows:
    # The plain rule's repair, whatever the learner: a start is always a model.
    return Update.repaired(update, weights)
