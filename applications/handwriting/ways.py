"""The ways to read a drawing: as it is or upside down, and forwards or backwards.

Which way is right is one more hidden variable. Each is scored, and the probabilities are summed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from applications.handwriting.drawing import Drawing
from applications.handwriting.ink import InkModels
from applications.handwriting.shortlist import Shortlist
from applications.handwriting.symbols import ink_histograms, path_symbols, resample
from applications.recognition.class_models import log_sigmoid, log_sum
from hmmcore.support import Flags, Floats, Ints, thread_map

BACKWARDS = 0.02  # The prior odds that a character was drawn in reverse, if it may be.
N_ROUNDS = 5  # Of EM on the share of drawings that are upside down; it settles quickly.
_BATCH = 500  # Drawings coded at once.


@dataclass(frozen=True, eq=False)
class Ways:
    """The evidence about N drawings of C characters.

    Attributes:
        scores: (N, 2, 2, C) Calibrated log-likelihoods: as it is and upside down, then forwards and
            backwards, with the odds of the latter and of the class. A way ruled out has -inf.
        known: (N, 2, 2) The log odds that the drawing, read in that way, is any character at all.
        doubtful: (N,) Whether a drawing may be upside down.
    """

    scores: Floats
    known: Floats
    doubtful: Flags

    def share(self, prior: float) -> float:
        """Estimate the share of drawings that are upside down, from a `prior` worth one drawing.

        One drawing alone leaves the prior as it is, or it would count as its own evidence.
        """
        share, count = prior, int(self.doubtful.sum())
        for _ in range(N_ROUNDS if count > 1 else 0):
            share = (self.turned(share).sum() + prior) / (count + 1)
        return share

    def turned(self, share: float) -> Floats:
        """Return the probability that each drawing is upside down."""
        return np.asarray(np.exp(self._posterior(share)[:, 1]).sum(axis=(1, 2)))

    def log_probabilities(self, share: float) -> Floats:
        """Return (N, C): log P(character | drawing). What a row lacks of 1 is "none of these"."""
        joint = self._posterior(share) + log_sigmoid(self.known)[..., None]
        return log_sum(joint, (1, 2))

    def best(self, character: int, share: float) -> tuple[bool, bool]:
        """Return whether the first drawing, if it is that character, is upside down; backwards."""
        turned, backwards = divmod(int(self._posterior(share)[0, ..., character].argmax()), 2)
        return bool(turned), bool(backwards)

    def _posterior(self, share: float) -> Floats:
        with np.errstate(divide="ignore"):
            joint = self.scores + np.log([1 - share, share])[:, None, None]
        return np.asarray(joint - log_sum(joint, (1, 2, 3))[:, None, None, None])


def weigh_ways(
    shortlist: Shortlist,
    ink: InkModels | None,
    drawings: Sequence[Drawing],
    doubtful: Sequence[bool],
    either_way: bool,
    threads: int | None,
) -> Ways:
    """Score each drawing as it is, upside down if `doubtful`, and backwards if `either_way`."""
    classes, n_directions = shortlist.classes, 1 + either_way
    scores = np.full((len(drawings), 2, 2, len(classes.labels)), -np.inf)
    ways = Ways(scores, np.zeros(scores.shape[:3]), np.array(doubtful, bool))

    def weigh(rows: Ints) -> None:
        points, lifted = resample([drawings[i] for i in rows])
        views = [points, points * (1, -1) + (0, 1)][: 1 + int(ways.doubtful[rows[0]])]
        tried = product(views, [False, True][:n_directions])
        symbols = np.stack([path_symbols(view, lifted, backwards=b) for view, b in tried], axis=1)
        data = classes.encode(symbols.reshape(-1, *symbols.shape[2:]))
        found = classes.by_class(shortlist.by_model(data, symbols.shape[1]))
        shape = len(rows), len(views), n_directions
        place = rows, slice(len(views)), slice(n_directions)
        ways.scores[place] = classes.sharpness * found.reshape(*shape, -1) + np.log(classes.priors)
        ways.known[place] = classes.log_odds_known(data, found).reshape(shape)
        if ink is not None:
            for turned, view in enumerate(views):
                ways.scores[rows, turned] += ink.evidence(ink_histograms(view, lifted))[:, None]

    kinds = np.flatnonzero(ways.doubtful), np.flatnonzero(~ways.doubtful)
    batches = [rows[i : i + _BATCH] for rows in kinds for i in range(0, len(rows), _BATCH)]
    list(thread_map(weigh, batches, threads))
    ways.scores[:, :, 1] += np.log(BACKWARDS)
    return ways
