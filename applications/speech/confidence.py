"""From the words' leads over "anything else" to probabilities that can be trusted.

An HMM treats every frame as fresh evidence, so its likelihood ratios are far too large. Three
numbers, fitted to words that the models have not heard, correct that.
"""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from applications.recognition.class_models import log_sigmoid, log_sum
from hmmcore import InputError
from hmmcore.support import Floats, Ints

PRIOR_WORDS = 2  # How many held-out words the default numbers are worth.
GAP_WEIGHT, MAX_GAP = 0.6, 4
LEAST_ODDS_APART = 1.0  # Strong accents gain as little from a boundary as a long word's syllables.


@dataclass(frozen=True)
class Calibration:
    """Turns leads into probabilities.

    Attributes:
        sharpness: The log odds between two words, for each nat a frame between them.
        slope: The log odds that a word is in the vocabulary, for each nat of `evidence`.
        threshold: The `evidence` at which those odds are even.
    """

    sharpness: float = 2.0
    slope: float = 1.0
    threshold: float = 0.0

    def __post_init__(self) -> None:
        if not (np.isfinite(astuple(self)).all() and min(self.sharpness, self.slope) > 0):
            raise InputError("the recogniser's calibration is damaged")

    def log_probabilities(self, leads: Floats, shift: Floats | float = 0.0) -> Floats:
        """Return log P(word) for each row of leads; what a row lacks is the chance of no word.

        `shift` is added to the log odds that the word is in the vocabulary.
        """
        known = log_sigmoid(self.slope * (evidence(leads) - self.threshold) + shift)
        scores = self.sharpness * leads
        return np.asarray(scores + (known - log_sum(scores, 1))[:, None])

    def log_apart(self, gains: Floats) -> Floats:
        """Return log P(a word is not part of a longer one), from `gains_apart`."""
        return log_sigmoid(np.maximum(self.sharpness * gains, LEAST_ODDS_APART))

    @classmethod
    def fit(cls, leads: Floats, truth: Ints, strange: Floats, unknown: float) -> Self:
        """Make the right answers to some held-out words most probable.

        Args:
            leads: A row for each word of the vocabulary that was said.
            truth: The column of the right answer in each.
            strange: The `evidence` for words that were outside the vocabulary.
            unknown: The share of such words to expect.
        """
        from scipy.optimize import minimize

        rows, default = np.arange(len(truth)), np.array(astuple(cls()))
        weight = unknown * len(truth) / max(len(strange), 1)

        def loss(numbers: Floats) -> float:
            trial = cls(*numbers)
            of_known = -trial.log_probabilities(leads)[rows, truth].sum()
            of_strange = -log_sigmoid(trial.slope * (trial.threshold - strange)).sum()
            prior = PRIOR_WORDS * ((numbers - default) ** 2).sum()
            return float((1 - unknown) * of_known + weight * of_strange + prior)

        positive = (0.01, None)
        return cls(*minimize(loss, default, bounds=[positive, positive, (None, None)]).x.tolist())


def evidence(leads: Floats) -> Floats:
    """Return how much each row speaks for a word of the vocabulary.

    That is the best word's lead, and part of its gap to the runner-up: an unknown word tends to fit
    two words about equally.
    """
    ordered = np.sort(leads, axis=1)
    gap = np.diff(ordered, prepend=-np.inf)[:, -1]
    return np.asarray(ordered[:, -1] + GAP_WEIGHT * np.minimum(gap, MAX_GAP))
