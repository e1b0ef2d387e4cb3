"""A plain Markov chain on the observed symbols: the baseline that hidden states have to beat."""

import math
from dataclasses import dataclass

import numpy as np

from hmmcore.emissions.columns import is_soft
from hmmcore.learning.folds import FOLD_PSEUDOCOUNT, Folds
from hmmcore.model import HMM
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Floats


@dataclass(frozen=True)
class ChainScore:
    """How well a first-order Markov chain does; for several streams, one chain for each.

    Attributes:
        n_parameters: The number of free parameters.
        log_likelihood: Of all the data.
        aic: As for an HMM. Lower is better.
        bic: The same.
        held_out: The log-likelihood of each fold under a chain counted on the others; or `None`.
    """

    n_parameters: int
    log_likelihood: float
    aic: float
    bic: float
    held_out: float | None


def chain_score(
    reader: HMM, data: Sequences, weights: Floats, folds: Folds | None, n_steps: float, *, end: bool
) -> ChainScore | None:
    """Score the likeliest chain on each stream that `reader` reads, if all are plain symbols."""
    if is_soft(data.values) or (reader.emission_model and reader.emission_model.shapes):
        return None
    streams = _streams(reader, data, end)
    score = sum(stream.log_likelihood(weights, weights) for stream in streams)
    count = sum(stream.n_parameters for stream in streams)
    held_out = None
    if folds is not None:
        streams = _streams(reader, folds.pieces, end)
        held_out = sum(
            stream.log_likelihood(folds.weights * ~held, folds.weights * held, FOLD_PSEUDOCOUNT)
            for held in folds
            for stream in streams
        )
    aic, bic = 2 * count - 2 * score, math.log(n_steps) * count - 2 * score
    return ChainScore(count, score, aic, bic, held_out)


class _Transitions:
    """The pairs of successive symbols in one stream of indices, of which `size` means missing.

    A symbol that begins a sequence, or follows a gap, is drawn from the chain's start.
    """

    def __init__(self, data: Sequences, size: int, *, end: bool) -> None:
        symbols, filled = data.values.astype(np.int64), np.flatnonzero(data.lengths)
        before, sequence = np.roll(symbols, 1), np.repeat(np.arange(len(data)), data.lengths)
        before[data.offsets[filled]] = size
        seen = symbols < size
        before, after, sequence = before[seen], symbols[seen], sequence[seen]
        n_seen = len(np.unique(after))
        self.n_parameters = (n_seen - 1) + n_seen * (n_seen - 1 + end)  # The start, and each row.
        if end:  # Stopping is one more symbol.
            lasts = symbols[data.offsets[filled + 1] - 1]
            before, sequence = np.append(before, lasts), np.append(sequence, filled)
            after = np.append(after, np.full(len(filled), size))
        self._pair = np.unique(before * (size + 1) + after, return_inverse=True)[1]
        self._before, self._sequence, self._choices = before, sequence, size + end

    def log_likelihood(self, counted: Floats, scored: Floats, pseudocount: float = 0.0) -> float:
        """Count the sequences with one set of weights, and score them with another."""
        counted, scored = counted[self._sequence], scored[self._sequence]
        pairs = np.bincount(self._pair, counted)[self._pair] + pseudocount
        totals = np.bincount(self._before, counted)[self._before] + pseudocount * self._choices
        used = scored > 0
        return float((scored[used] * np.log(pairs[used] / totals[used])).sum())


def _streams(reader: HMM, data: Sequences, end: bool) -> list[_Transitions]:
    """Return the transitions of each stream. A sequence ends once, so only one counts the ends."""
    indices = reader.problem(data).data.values.reshape(len(data.values), -1)
    return [
        _Transitions(data.with_values(indices[:, s]), array.shape[1], end=end and s == 0)
        for s, array in enumerate(reader.emission_parameters)
    ]
