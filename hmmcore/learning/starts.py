"""Places to start climbing from: drawn at random, or made by moving a state of a good model."""

from itertools import cycle, islice

import numpy as np

from hmmcore.learning.update import Rows, Update, normalised
from hmmcore.support.arrays import Floats

# A climb seldom changes the character of its chain, so the starts take turns at each: the weight
# of staying in a state, against 1 for all moves together; and how even those moves are.
CHAINS = ((9.0, 5.0), (0.0, 1.0), (2.0, 1.0), (0.0, 0.3))
# How even the factors are by which a state's symbol frequencies differ from those of the data.
EMISSIONS = (1.0, 4.0, 2.0)
SOFTENING = 0.01  # The share of a start that is spread evenly, so that it rules nothing out.


def random_starts(update: Update, seen: Rows, count: int, rng: np.random.Generator) -> list[Rows]:
    """Return varied parameters, with emissions scattered about the frequencies in `seen`."""
    start, moves, *_ = update.fixed
    n_states = len(start)
    frequencies = [counts.sum(axis=0) + SOFTENING for counts in seen[2:]]
    starts = []
    kinds = zip(cycle(CHAINS), cycle(EMISSIONS))
    for (stay, even_moves), even_symbols in islice(kinds, count):
        chain = normalised((rng.standard_gamma(even_moves, moves.shape) + SOFTENING), moves)
        chain += stay * np.eye(*moves.shape)
        emission = [
            each * (rng.standard_gamma(even_symbols, (n_states, *each.shape)) + SOFTENING)
            for each in frequencies
        ]
        starts.append(_distributions(update, [np.ones(n_states), chain, *emission]))
    return starts


def softened(update: Update, rows: Rows) -> Rows:
    """Return nearly the same parameters, with no probability at or near zero."""
    return _distributions(update, [array + SOFTENING / array.shape[-1] for array in rows])


def closest_pairs(counts: Rows) -> list[tuple[int, int]]:
    """Return the pairs of states, first those whose emissions lose least by being merged."""
    table = np.hstack([array.reshape(len(array), -1) for array in counts[2:]])
    sizes = table.sum(axis=1) + 1e-9
    roots = np.sqrt(table / sizes[:, None])
    losses = (1 - roots @ roots.T) * np.outer(sizes, sizes) / np.add.outer(sizes, sizes)
    firsts, seconds = np.triu_indices(len(table), 1)
    order = np.argsort(losses[firsts, seconds], kind="stable")
    return list(zip(firsts[order].tolist(), seconds[order].tolist(), strict=True))


def merged(counts: Rows, kept: int, freed: int) -> Rows:
    """Return the counts that would be seen if one state did the work of two."""
    rows = [array.copy() for array in counts]
    for array in (*rows, rows[1].T):
        array[kept] += array[freed]
        array[freed] = 0.0
    return rows


def split(counts: Rows, state: int, unused: int, rng: np.random.Generator) -> Rows:
    """Return counts in which an unused state takes a random share of another's work."""
    rows = [array.copy() for array in counts]
    start, moves, *emission = rows
    stays = moves[state, state]
    for array in (start, moves, moves.T, *emission):
        share = rng.beta(2.0, 2.0, array.shape[1:])
        array[unused] = share * array[state]
        array[state] *= 1 - share
    if rng.random() < 0.5:  # Two lasting regimes, rather than two states that mix freely.
        pair = [state, unused]
        moves[np.ix_(pair, pair)] = stays * np.array([[0.45, 0.05], [0.05, 0.45]])
    return rows


def from_counts(update: Update, counts: Rows) -> Rows:
    """Return parameters in proportion to counts."""
    return softened(update, _distributions(update, counts))


def _distributions(update: Update, weights: list[Floats]) -> Rows:
    # The plain rule's repair, whatever the learner: a start is always a model.
    return Update.repaired(update, weights)
