"""A plain Markov chain on the observed symbols: the baseline that hidden states have to beat."""

import math
from dataclasses import dataclass

import numpy as np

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


class Transitions:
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
        self.n_parameters = n_seen - 1 + n_seen * (n_seen - 1 + end)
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


def chain_score(
    streams: list[Transitions], weights: Floats, n_steps: float, held_out: float | None
) -> ChainScore:
    """Return the scores of the likeliest chain on each stream, taken together."""
    score = sum(stream.log_likelihood(weights, weights) for stream in streams)
    count = sum(stream.n_parameters for stream in streams)
    aic, bic = (cost * count - 2 * score for cost in (2, math.log(n_steps)))
    return ChainScore(count, score, aic, bic, held_out)
