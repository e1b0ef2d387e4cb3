"""Sets of drawings, for training and scoring: their labels, fingerprints and altered copies."""

import os
from collections.abc import Iterable, Sequence

import numpy as np

from applications.handwriting.drawing import Drawing
from applications.handwriting.read import read_drawings
from applications.recognition.held_out import Fingerprints, fingerprints
from hmmcore import InputError
from hmmcore.support import FilePath, Floats

DISTORTION = 0.15  # The usual change in a copy's width, height and slant: about that of a hand.
JAGGED = 0.25  # The share of copies that are as a mouse or a coarse tablet would record them,
PIXELS = (10, 30)  # with about this many pixels across.

Drawings = FilePath | Iterable[Drawing]


def as_drawings(drawings: Drawings) -> list[Drawing]:
    """Return a list of drawings, read from a file if need be."""
    if isinstance(drawings, str | os.PathLike):
        return read_drawings(drawings)
    listed = list(drawings) if isinstance(drawings, Iterable) else None
    if listed is None or not all(isinstance(drawing, Drawing) for drawing in listed):
        raise InputError("give a file, or a list of Drawing(strokes, label)")
    return listed


def labelled(drawings: Drawings) -> list[Drawing]:
    """Return the drawings, of which only a blank one may lack a label."""
    drawings = as_drawings(drawings)
    if all(drawing.blank for drawing in drawings):
        raise InputError("there are no drawings, or only blank ones")
    for number, drawing in enumerate(drawings, 1):
        if drawing.label is None and not drawing.blank:
            raise InputError(f"drawing {number} has no label")
    return drawings


def altered(drawings: Sequence[Drawing], rng: np.random.Generator) -> list[Drawing]:
    """Return each drawing a little slanted, turned and stretched, and some of them jagged too."""
    copies = []
    for drawing in drawings:
        copy = drawing.transformed(np.eye(2) + rng.normal(0, DISTORTION, (2, 2)))
        if rng.random() < JAGGED:
            pixel = np.ptp(copy.points, axis=0).max() / rng.uniform(*PIXELS)
            copy = copy.with_strokes(np.rint(stroke / pixel) for stroke in copy.strokes)
        copies.append(copy)
    return copies


def fingerprints_of(drawings: Sequence[Drawing], y_sign: int = 1) -> Fingerprints:
    """Return a number for each drawing that its file format, position and size do not change."""

    def shape(drawing: Drawing) -> Floats:
        if drawing.blank:
            return np.empty(0)
        points = drawing.points * (1, y_sign)
        points -= points.min(axis=0)
        return np.asarray(points * (1e6 / points.max()))

    return fingerprints(map(shape, drawings))
