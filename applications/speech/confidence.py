"""From the words' leads over "anything else" to probabilities that can be trusted.

An HMM treats every frame as fresh evidence, so its likelihood ratios are far too large. Three
numbers, fitted to words that the models have not heard, correct that.
"""

from dataclasses import astuple, dataclass

import numpy as np

from hmmcore.support import Floats, Ints

PRIOR_WORDS = 2  # How many held-out words the default numbers are worth.


@dataclass(frozen=True)
class Calibration:
    """Turns leads into probabilities.

    Attributes:
        sharpness: The log odds between two words, for each nat a frame between them.
        slope: The same, between the best word and none of the vocabulary.
        threshold: The lead at which those two are equally probable.
    """

    sharpness: float = 2.0
    slope: float = 1.0
    threshold: float = -2.0

    def log_probabilities(self, leads: Floats, shift: Floats | float = 0.0) -> Floats:
        """Return log P(word) for each row of leads; what a row lacks is the chance of no word.

        `shift` is added to the log odds that the word is in the vocabulary.
        """
        known = -np.logaddexp(0, -self._log_odds_known(leads) - shift)
        scores = self.sharpness * leads
        return np.asarray(scores + (known - np.logaddexp.reduce(scores, axis=1))[:, None])

    def _log_odds_known(self, leads: Floats) -> Floats:
        return np.asarray(self.slope * (leads.max(axis=1) - self.threshold))

    @classmethod
    def fit(cls, leads: Floats, truth: Ints, unknown: float) -> "Calibration":
        """Maximise the probability of the truth, if a share `unknown` of words will be unknown.

        Each held-out word is an example twice: as itself, and with its own model struck out, as a
        word outside the vocabulary.
        """
        from scipy.optimize import minimize

        rows, default = np.arange(len(truth)), np.array(astuple(cls()))
        struck = leads.copy()
        struck[rows, truth] = -np.inf

        def loss(numbers: Floats) -> float:
            trial = cls(*numbers)
            as_known = -trial.log_probabilities(leads)[rows, truth].sum()
            as_unknown = np.logaddexp(0, trial._log_odds_known(struck)).sum()
            prior = PRIOR_WORDS * ((numbers - default) ** 2).sum()
            return float((1 - unknown) * as_known + unknown * as_unknown + prior)

        positive = (0.01, None)
        return cls(*minimize(loss, default, bounds=[positive, positive, (None, None)]).x.tolist())
