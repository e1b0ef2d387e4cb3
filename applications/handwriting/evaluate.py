"""Scoring a character recogniser on drawings that did not train it."""

import numpy as np

from applications.handwriting.model import CharacterRecognizer, Drawings, fingerprints_of, labelled
from applications.recognition.evaluation import Evaluation
from applications.recognition.held_out import to_score
from hmmcore import InputError


def evaluate_recognizer(recognizer: CharacterRecognizer, drawings: Drawings) -> Evaluation:
    """Score a recogniser on labelled drawings, or a file of them.

    Drawings that trained it are left out. If all did, they are scored, and `held_out` is false.
    """
    drawings, labels = labelled(drawings)
    if set(labels).isdisjoint(recognizer.labels):
        raise InputError(
            f"the first drawing is labelled {labels[0]!r}, and none has one of the model's "
            f"labels: {', '.join(recognizer.labels[:20])}"
        )
    indices, held_out = to_score(fingerprints_of(drawings), recognizer.trained_on)
    readings = recognizer.recognize_many([drawings[i] for i in indices])
    return Evaluation(
        [labels[i] for i in indices],
        [reading.label or "(none)" for reading in readings],
        np.isin([labels[i] for i in indices], recognizer.labels),
        np.array([reading.confidence for reading in readings]),
        n_left_out=len(drawings) - len(indices),
        held_out=held_out,
    )
