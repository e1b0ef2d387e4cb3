"""Folds for cross-validation, which one long sequence can fill as well as many short ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hmmcore.errors import InputError
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Flags, Floats, Ints

PIECES_PER_FOLD = 6  # Long sequences are cut up, so that a fold samples all parts of them.
SHORTEST_PIECE = 10  # But no finer than this: each cut loses a transition.
FOLD_PSEUDOCOUNT = 0.1  # Without one, a symbol that only the held-out fold has is impossible.


@dataclass(frozen=True)
class Folds:
    """The data as pieces, each with its sequence's weight and its fold."""

    pieces: Sequences
    weights: Floats
    fold_of: Ints

    def __iter__(self) -> Iterator[Flags]:
        """Yield which pieces each fold holds."""
        return (self.fold_of == fold for fold in np.unique(self.fold_of))


def deal(
    data: Sequences, weights: Floats, n_folds: int, rng: np.random.Generator, *, whole: bool
) -> Folds:
    """Cut long sequences into pieces, unless they must stay `whole`, and deal them at random."""
    counted = (data.lengths > 0) & (weights > 0)
    data, weights = data[counted], weights[counted]
    aim = max(len(data.values) // (n_folds * PIECES_PER_FOLD), SHORTEST_PIECE)
    n_pieces = np.ones(len(data), int) if whole else np.maximum(data.lengths // aim, 1)
    if n_pieces.sum() < n_folds:
        few = f"{len(data)} sequences" if whole else f"{len(data.values)} steps"
        raise InputError(
            f"{few} are too few for {n_folds} folds; use fewer folds, or choose by BIC with none"
        )
    # Of T steps cut into n pieces, piece k gets (T + k) // n, and those add up to T.
    sequence = np.repeat(np.arange(len(data)), n_pieces)
    k = np.arange(len(sequence)) - (n_pieces.cumsum() - n_pieces)[sequence]
    pieces = Sequences.packed(data.values, (data.lengths[sequence] + k) // n_pieces[sequence])
    pieces.columns = data.columns
    return Folds(pieces, weights[sequence], rng.permutation(len(pieces)) % n_folds)
