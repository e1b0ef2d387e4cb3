"""The character recogniser: a few left-to-right HMMs for each character, one for each style."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import hmm_datasets
from applications.handwriting.drawing import Drawing
from applications.handwriting.read import read_drawings
from applications.handwriting.symbols import N_STEPS, N_STREAMS, pen_symbols
from applications.recognition.answer import Reading as Reading
from applications.recognition.class_models import (
    Alignment,
    ClassModels,
    log_posteriors,
    rankings,
)
from applications.recognition.held_out import Fingerprints, checked_fingerprints, fingerprints
from hmmcore import HMM, InputError, storage
from hmmcore.support import FilePath, Floats, checks

KIND = "handwriting"
N_STATES = 12
N_STYLES = 8  # People start a character in different places, and go round it either way.
BACKWARDS = 0.1  # If `either_way`, the prior odds that a character was drawn in reverse.
_BATCH = 2000  # Drawings coded at once.

Drawings = FilePath | Iterable[Drawing]


@dataclass(frozen=True, eq=False, repr=False)
class CharacterRecognizer:
    """Recognises single characters from pen strokes. Make one with `train`, `load` or `shipped`.

    Example:
        >>> two = [[(1, 8), (3, 10), (6, 10), (7, 8), (6, 5), (1, 0), (8, 0)]]
        >>> CharacterRecognizer.shipped().recognize(two).label
        '2'
    """

    classes: ClassModels
    trained_on: Fingerprints
    either_way: bool

    @classmethod
    def train(
        cls,
        drawings: Drawings,
        *,
        n_states: int = N_STATES,
        n_styles: int = N_STYLES,
        either_way: bool = False,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Learn any set of characters or gestures.

        Args:
            drawings: Labelled drawings, or a file of them.
            n_states: States in each model.
            n_styles: Models for each character; fewer unless there are ten drawings for each.
            either_way: Whether a character drawn backwards is still that character. It is so for
                digits, but not for a swipe to the left.
            seed: Seed of the grouping into styles.
            threads: By default `HMM_THREADS`, or all cores.
        """
        from applications import HMMClassifier  # It imports scikit-learn, slowly.

        checks.whole("the number of states", n_states, 1, N_STEPS)
        drawings, labels = labelled(drawings)
        classifier = HMMClassifier(
            n_states, n_styles=n_styles, fit_prior=False, random_state=seed, threads=threads
        )
        classifier.fit(pen_symbols(drawings), labels)
        return cls(classifier.fitted_, np.unique(fingerprints_of(drawings)), either_way)

    @property
    def labels(self) -> tuple[str, ...]:
        """The characters, sorted."""
        return tuple(self.classes.labels.tolist())

    @property
    def models(self) -> dict[str, tuple[HMM, ...]]:
        """The HMMs of each character's styles."""
        return {label: self.classes.of(label) for label in self.labels}

    def recognize(self, drawing: Drawing | Iterable[Any]) -> Reading:
        """Rank the characters for a `Drawing`, or for a list of strokes whose y axis points up."""
        if not isinstance(drawing, Drawing):
            drawing = Drawing(drawing)
        return self.recognize_many([drawing])[0]

    def recognize_many(self, drawings: Drawings) -> list[Reading]:
        """Do the same for many drawings, or a file of them, far faster than one by one."""
        drawings, readings = as_drawings(drawings), []
        for first in range(0, len(drawings), _BATCH):
            joint = np.logaddexp.reduce(self._evidence(drawings[first : first + _BATCH]), axis=0)
            scores = log_posteriors(joint, self.classes.priors, sharpness=1)
            readings += [Reading(ranking) for ranking in rankings(self.labels, scores)]
        return readings

    def align(self, drawing: Drawing, label: str) -> Alignment:
        """Return the best `style` of a character for a drawing, and its 32 `states`."""
        forwards = self.classes.align(pen_symbols([drawing])[0], label)
        if self._evidence([drawing])[:, 0, self.labels.index(label)].argmax() == 0:
            return forwards
        found = self.classes.align(pen_symbols([drawing], backwards=True)[0], label)
        return Alignment(found.style, found.states[::-1])

    def _evidence(self, drawings: Sequence[Drawing]) -> Floats:
        """Return calibrated log-likelihoods, of shape (ways of reading, drawings, characters)."""
        odds = {False: 1.0, True: BACKWARDS} if self.either_way else {False: 1.0}
        scores = (self.classes.log_likelihoods(pen_symbols(drawings, backwards=b)) for b in odds)
        return (
            self.classes.sharpness * np.array([*scores]) + np.log([*odds.values()])[:, None, None]
        )

    def save(self, file: FilePath) -> None:
        """Write the recogniser to one file."""
        content = {"trained_on": self.trained_on, "either_way": self.either_way}
        storage.save(file, KIND, {"classes": self.classes.to_dict(), **content})

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read what `save` wrote."""
        return storage.load(file, KIND, cls._from_dict)

    @classmethod
    def _from_dict(cls, tree: dict[str, Any]) -> Self:
        classes = ClassModels.from_dict(tree["classes"])
        if len(classes.symbols.streams) != N_STREAMS or classes.labels.dtype.kind != "U":
            raise InputError("its models do not read pen strokes")
        return cls(classes, checked_fingerprints(tree["trained_on"]), bool(tree["either_way"]))

    @classmethod
    def shipped(cls) -> Self:
        """Return the recogniser of the digits "0" to "9", trained on pendigits' 30 writers."""
        return cls.load(hmm_datasets.embedded("handwriting-model"))

    def __repr__(self) -> str:
        return f"<CharacterRecognizer of {', '.join(self.labels)}>"


def as_drawings(drawings: Drawings) -> list[Drawing]:
    """Return a list of drawings, read from a file if need be."""
    if isinstance(drawings, str | os.PathLike):
        return read_drawings(drawings)
    drawings = list(drawings)
    if not all(isinstance(drawing, Drawing) for drawing in drawings):
        raise InputError("give a file, or a list of Drawing(strokes, label)")
    return drawings


def labelled(drawings: Drawings) -> tuple[list[Drawing], list[str]]:
    """Return the drawings and their labels, none of which may be missing."""
    drawings = as_drawings(drawings)
    if not drawings:
        raise InputError("there are no drawings")
    for number, drawing in enumerate(drawings, 1):
        if drawing.label is None:
            raise InputError(f"drawing {number} has no label")
    return drawings, [str(drawing.label) for drawing in drawings]


def fingerprints_of(drawings: Sequence[Drawing]) -> Fingerprints:
    """Return a number for each drawing that its file format, position and size do not change."""
    shapes = (drawing.points - drawing.points.min(axis=0) for drawing in drawings)
    return fingerprints(shape * (1e6 / shape.max()) for shape in shapes)
