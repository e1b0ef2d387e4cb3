"""Scoring a drawing with hundreds of models, of which only a few can matter.

Suppose that a drawing spends equal time in each state of a model, give or take a state or two.
Its score under that rough model takes one matrix product, for all the models at once. The forward
algorithm then replaces the highest of the rough scores with exact ones.
"""

import numpy as np

from applications.handwriting.symbols import N_STEPS
from applications.recognition.class_models import ClassModels
from applications.recognition.class_symbols import histograms
from hmmcore import Sequences
from hmmcore.support import Flags, Floats

N_EXACT = 20  # Exact scores for each drawing, besides that of each character's best model.
BLUR = 1 / 8  # How far a drawing may run ahead or lag behind, as a share of a model's states.


class Shortlist:
    """Scores the ways of reading a drawing with the left-to-right models of `classes`."""

    def __init__(self, classes: ClassModels) -> None:
        self.classes, self._n_states = classes, classes.models[0].n_states
        self._path = path = np.arange(N_STEPS) * self._n_states // N_STEPS
        moves = [model.transition[path[:-1], path[1:]] for model in classes.models]
        self._log_path = np.log(moves).sum(axis=1)

        places = np.arange(self._n_states) / self._n_states
        nearness = np.exp(-0.5 * ((places[:, None] - places) / BLUR) ** 2)
        emissions = np.array([np.hstack(model.emission_parameters) for model in classes.models])
        blurred = nearness / nearness.sum(axis=1, keepdims=True) @ emissions
        self._log_emissions = np.log(blurred).reshape(len(blurred), -1)

    def by_model(self, data: Sequences, n_ways: int) -> Floats:
        """Return log P(sequence | model). `data` has `n_ways` sequences in a row for a drawing."""
        scores = self._rough(data)
        wanted = self._wanted(scores.reshape(-1, n_ways, scores.shape[1])).reshape(scores.shape)
        for m in np.flatnonzero(wanted.any(axis=0)):
            rows = np.flatnonzero(wanted[:, m])
            scores[rows, m] = self.classes.models[m].log_likelihood(data[rows], threads=1)
        return scores

    def _rough(self, data: Sequences) -> Floats:
        """Return an estimate of log P(sequence | model), with a row for each sequence."""
        rows = (np.arange(len(data))[:, None] * self._n_states + self._path).ravel()
        sizes = self.classes.symbols.sizes
        counts = np.hstack(histograms(data.values, rows, len(data) * self._n_states, sizes))
        return np.asarray(counts.reshape(len(data), -1) @ self._log_emissions.T + self._log_path)

    def _wanted(self, rough: Floats) -> Flags:
        """Choose among (drawings, ways, models) rough scores."""
        flat = rough.reshape(len(rough), -1)
        rank = min(N_EXACT, flat.shape[1])
        overall = np.partition(flat, -rank, axis=1)[:, [-rank]]
        of_class = np.maximum.reduceat(rough.max(axis=1), self.classes.firsts, axis=1)
        return np.asarray(rough >= np.minimum(overall, of_class)[:, None, self.classes.owners])
