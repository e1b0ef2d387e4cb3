"""Places to start climbing from: drawn at random, or made by moving a state of a good model."""

from itertools import cycle, islice

import numpy as np

from hmmcore.engine.inference.counting import Counts
from hmmcore.learning.rows import EMISSION, MOVES, Rows, normalised
from hmmcore.learning.update import Update
from hmmcore.support.arrays import Floats, Ints

# A climb seldom changes the character of its chain, so the starts take turns at each: the weight
# of staying in a state, against 1 for all moves together; and how even those moves are.
CHAINS = ((9.0, 5.0), (0.0, 1.0), (2.0, 1.0), (0.0, 0.3))
# How even the factors are by which a state's symbol frequencies differ from those of the data.
EVENNESS = (1.0, 4.0, 2.0)
SOFTENING = 0.01  # The share of a start that is spread evenly, so that it rules nothing out.
WINDOW = 0.1  # A state starts on ordered symbols within a few times this share of the data.
CLOSEST = 0.3  # The chance of merging the closest pair of states, or else the next, and so on.
MERGES = 2  # How many plain merges of two states to try, where emptying a state can pay.
SPLITS = (0.2, 2.0)  # How even a split is: each symbol goes mostly to one state, or is shared.
REGIMES = np.array([[0.45, 0.05], [0.05, 0.45]])  # One state's stays, as two that seldom mix.


def random_starts(update: Update, seen: Rows, count: int, rng: np.random.Generator) -> list[Rows]:
    """Return varied parameters, with emissions scattered about the frequencies in `seen`."""
    n_states, moves = update.template.n_states, update.initial[MOVES]
    frequencies = [counts.sum(axis=0) for counts in seen[EMISSION:]]
    starts = []
    for (stay, even_moves), even in islice(zip(cycle(CHAINS), cycle(EVENNESS)), count):
        chain = normalised(rng.standard_gamma(even_moves, moves.shape) + SOFTENING, moves)
        rows = [np.ones(n_states), chain + stay * np.eye(*moves.shape)]
        for i, frequency in enumerate(frequencies, EMISSION):
            if i in update.shapes:  # Each state takes the values about a random quantile.
                gaps = (_ranks(frequency) - rng.random((n_states, 1))) / (WINDOW * even)
                rows.append(frequency * np.exp(-0.5 * gaps**2))
            else:
                factors = rng.standard_gamma(even, (n_states, *frequency.shape)) + SOFTENING
                rows.append((frequency + SOFTENING) * factors)
        starts.append(update.distributions(rows))
    return starts


def rearranged(
    update: Update, counts: Counts, groups: list[Ints], count: int, rng: np.random.Generator
) -> list[Rows]:
    """Return starts that fix the usual flaw: two states doing one job, and one state doing two.

    Merging the first two frees a state, which takes part of the third one's work. All three are in
    one group of exchangeable states.
    """
    seen = update.seen(counts)
    group_of = {state: group for group in groups for state in group.tolist()}
    pairs = [(i, j) for i, j in _closest_pairs(seen) if group_of[i] is group_of[j]]
    with_a_third = [(i, j) for i, j in pairs if len(group_of[i]) > 2]
    found = []
    for turn in range(count if with_a_third else 0):
        kept, freed = with_a_third[(rng.geometric(CLOSEST) - 1) % len(with_a_third)]
        group = group_of[kept]
        if turn % 3 < 2:
            before, taker = _merged(seen, kept, freed), freed
        else:  # With no merge, a state adds part of another's work to its own.
            before, taker = seen, rng.choice(group)
        givers = group[group != taker]
        costs = _emission_costs(before)[givers] + 1e-9
        found.append(_split(update, before, rng.choice(givers, p=costs / costs.sum()), taker, rng))
    if update.empties_states:
        both_used = [pair for pair in pairs if counts.visits[list(pair)].min() >= 1]
        found += [_merged(seen, *pair) for pair in both_used[:MERGES]]
    return [softened(update, update.distributions(each)) for each in found]


def softened(update: Update, rows: Rows) -> Rows:
    """Return nearly the same parameters, with no probability of a free row at or near zero."""
    return update.distributions(
        [a if i in update.shapes else a + SOFTENING / a.shape[-1] for i, a in enumerate(rows)]
    )


def _closest_pairs(counts: Rows) -> list[tuple[int, int]]:
    """Return the pairs of states, first those whose emissions lose least by being merged."""
    table = np.hstack([array.reshape(len(array), -1) for array in counts[EMISSION:]])
    sizes = table.sum(axis=1) + 1e-9
    roots = np.sqrt(table / sizes[:, None])
    # The squared Hellinger distance, weighted as in Ward's clustering.
    losses = (1 - roots @ roots.T) * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    firsts, seconds = np.triu_indices(len(table), 1)
    order = np.argsort(losses[firsts, seconds], kind="stable")
    return list(zip(firsts[order].tolist(), seconds[order].tolist(), strict=True))


def _emission_costs(counts: Rows) -> Floats:
    """Return (N,): the log-likelihood that each state's emissions cost, which a split may save."""
    costs = (-array * np.log(normalised(array, array) + 1e-300) for array in counts[EMISSION:])
    return np.asarray(sum(cost.reshape(len(cost), -1).sum(axis=1) for cost in costs))


def _merged(counts: Rows, kept: int, freed: int) -> Rows:
    """Return the counts that would be seen if one state did the work of two."""
    rows = [array.copy() for array in counts]
    for array in (*rows, rows[MOVES].T):  # The moves out of a state, and then those into it.
        array[kept] += array[freed]
        array[freed] = 0.0
    return rows


def _split(update: Update, counts: Rows, giver: int, taker: int, rng: np.random.Generator) -> Rows:
    """Return counts in which one state takes a random share of another's work."""
    rows = [array.copy() for array in counts]
    even = rng.choice(SPLITS)
    for i, array in [*enumerate(rows), (MOVES, rows[MOVES].T)]:
        if i in update.shapes:
            ranks = _ranks(array[giver])
            share = 1 - ranks if rng.integers(2) else ranks  # The lower values, or the higher.
        else:
            share = rng.beta(even, even, array.shape[1:])
        array[taker] += share * array[giver]
        array[giver] *= 1 - share
    taker_was_free = not counts[MOVES][taker].any()
    if taker_was_free and rng.random() < 0.5:
        pair = [giver, taker]
        rows[MOVES][np.ix_(pair, pair)] = counts[MOVES][giver, giver] * REGIMES
    return rows


def _ranks(counts: Floats) -> Floats:
    """Return the share of the counts that lies below the middle of each ordered symbol."""
    return np.asarray((counts.cumsum() - counts / 2) / (counts.sum() or 1.0)).clip(0, 1)
