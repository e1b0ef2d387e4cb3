"""Scoring a character recogniser on drawings that did not train it."""

import numpy as np

from applications.handwriting.corpus import Drawings, fingerprints_of, labelled
from applications.handwriting.model import CharacterRecognizer
from applications.recognition.answer import NONE
from applications.recognition.evaluation import Evaluation
from applications.recognition.held_out import to_score
from hmmcore import InputError


def evaluate_recognizer(
    recognizer: CharacterRecognizer, drawings: Drawings, *, threads: int | None = None
) -> Evaluation:
    """Score a recogniser on labelled drawings, or a file of them.

    Drawings that trained it are left out. If all did, they are scored, and `held_out` is false.
    A drawing that gets no answer counts as wrong, and is predicted as "(none)".
    """
    drawings = labelled(drawings)
    labels = [drawing.label or NONE for drawing in drawings]
    if set(labels).isdisjoint(recognizer.classes.labels):
        raise InputError(
            f"the first drawing is labelled {labels[0]!r}, and none has one of the model's "
            f"labels: {', '.join(recognizer.labels[:20])}"
        )
    given, turned = fingerprints_of(drawings), fingerprints_of(drawings, y_sign=-1)
    either = np.where(np.isin(turned, recognizer.trained_on), turned, given)
    indices, held_out = to_score(either, recognizer.trained_on)
    if all(drawings[i].blank for i in indices):  # Those never train a model.
        indices, held_out = np.arange(len(drawings)), False
    readings = recognizer.recognize_many([drawings[i] for i in indices], threads=threads)
    return Evaluation(
        [labels[i] for i in indices],
        [reading.label or NONE for reading in readings],
        np.isin([labels[i] for i in indices], recognizer.classes.labels),
        np.array([reading.confidence for reading in readings]),
        n_left_out=len(drawings) - len(indices),
        held_out=held_out,
    )
