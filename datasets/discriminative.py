"""Discriminative training of the handwriting models: maximum mutual information.

Baum-Welch teaches each model its own drawings, and nothing of its rivals. Here a drawing that is
in doubt draws the styles of its own class towards it, and pushes away those that might take it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from applications.handwriting.ink import InkModels
from applications.handwriting.shortlist import Shortlist
from applications.handwriting.symbols import ink_histograms, path_symbols
from applications.recognition.class_models import ClassModels
from hmmcore import HMM, Sequences, Streams, expected_counts

MARGIN = 2  # The log odds by which the right class should win.
NEGLIGIBLE = 0.01  # A drawing that pulls a model less than this is not counted.
PEN_PSEUDOCOUNT, INK_PSEUDOCOUNT = 1, 0.2  # They damp the updates, in steps and in drawings.
INK_PASSES, INK_BATCH = 2, 1000

Round = tuple[np.ndarray, np.ndarray, np.ndarray]  # What `resample` returned, and the classes.


def pulls(scores: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Return the gradient of log P(right class) with respect to (drawings, styles) scores."""
    return softmax(np.where(own, scores, -np.inf), axis=1) - softmax(scores - MARGIN * own, axis=1)


def moved(
    rows: np.ndarray, towards: np.ndarray, away: np.ndarray, pseudocount: float, rate: float
) -> np.ndarray:
    """Move distributions towards some counts and away from others, until the gradient is zero."""
    gain = towards + rows * away.sum(axis=-1, keepdims=True) + pseudocount
    loss = away + rows * towards.sum(axis=-1, keepdims=True) + pseudocount
    rows = rows * (gain / loss) ** rate
    return rows / rows.sum(axis=-1, keepdims=True)


def growth(pull: np.ndarray, rate: float) -> np.ndarray:
    """Return the factor on each style's share."""
    return ((1 + pull.clip(0).sum(axis=0)) / (1 + (-pull).clip(0).sum(axis=0))) ** rate


def rates(count: int) -> np.ndarray:
    """Take whole steps for half of the time, and then ever smaller ones."""
    return np.minimum(1, np.linspace(2, 0, count, endpoint=False))


def refined_pen(classes: ClassModels, rounds: Sequence[Round]) -> ClassModels:
    """Update the emissions and shares of the HMMs, once for each round."""
    for (points, lifted, truth), rate in zip(rounds, rates(len(rounds)), strict=True):
        data = classes.encode(path_symbols(points, lifted))
        scores = Shortlist(classes).by_model(data, 1) + np.log(classes.shares)
        pull = pulls(classes.sharpness * scores, classes.owners == truth[:, None])
        models = (_pulled(m, data, p, rate) for m, p in zip(classes.models, pull.T, strict=True))
        classes = replace(classes, models=tuple(models), shares=classes.shares * growth(pull, rate))
    return classes


def _pulled(model: HMM, data: Sequences, pull: np.ndarray, rate: float) -> HMM:
    def counts(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        if not len(chosen := np.flatnonzero(weights > NEGLIGIBLE)):
            return tuple(map(np.zeros_like, model.emission_parameters))
        return expected_counts(model, data[chosen], weights=weights[chosen]).emission

    streams = zip(model.emission_parameters, counts(pull), counts(-pull), strict=True)
    return model.replace(emission=Streams([moved(*s, PEN_PSEUDOCOUNT, rate) for s in streams]))


def refined_ink(models: InkModels, rounds: Sequence[Round], rng: np.random.Generator) -> InkModels:
    """Do the same for the models of ink, whose updates are cheap enough to be many and small."""
    ink = np.vstack([ink_histograms(points, lifted) for points, lifted, _ in rounds])
    truth = np.concatenate([classes for _, _, classes in rounds])
    order = np.concatenate([rng.permutation(len(ink)) for _ in range(INK_PASSES)])
    batches = np.array_split(order, len(order) // INK_BATCH)
    owners = np.indices(models.shares.shape)[0].ravel()
    for rows, rate in zip(batches, rates(len(batches)), strict=True):
        scores = models.by_style(ink[rows])
        pull = pulls(scores.reshape(len(rows), -1), owners == truth[rows, None])
        pull = pull.reshape(scores.shape)
        towards, away = (np.tensordot(p.clip(0), ink[rows], (0, 0)) for p in (pull, -pull))
        emissions = moved(models.emissions, towards, away, INK_PSEUDOCOUNT, rate)
        models = replace(
            models, emissions=emissions, shares=models.shares * growth(pull, rate / 10)
        )
    return models
