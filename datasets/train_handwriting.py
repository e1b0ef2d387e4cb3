"""Rebuild the shipped recogniser of handwritten digits from pendigits and UNIPEN.

    python datasets/train_handwriting.py

It learns pendigits' 30 training writers in both published forms, trajectories and eight points,
and UNIPEN's digits. Pendigits' 14 test writers are left out, so that it can be scored on them.
Synthetic doodles teach it what is no digit.
"""

import json
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
from discriminative import refined_ink, refined_pen
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from synthetic_strokes import doodle, restroked, varied

import hmm_datasets
from applications import HMMClassifier
from applications.handwriting import CharacterRecognizer, Drawing, read_drawings, resample
from applications.handwriting.corpus import fingerprints_of
from applications.handwriting.ink import InkModels
from applications.handwriting.model import EVEN
from applications.handwriting.symbols import ink_histograms, path_symbols
from applications.reading import open_text
from applications.recognition.answer import NONE
from applications.recognition.class_models import ClassModels
from applications.recognition.kmeans import fit_kmeans
from hmmcore import HMM, Streams

N_STATES = 16  # More than usual, since there are drawings enough to fill them.
N_STYLES, N_INK_STYLES = 48, 24  # Many hands, and rare habits need models of their own.
N_ROUNDS = 10  # Of discriminative training, each on fresh examples.
N_FIRST = 4  # The rounds whose examples also give the first models.
DOODLE_SHARE = 1e-6  # At first. The sharpness weakens it with the likelihoods, to about 1 to 4.
# These three were chosen on writers and tablets that were held out of training.
PEN_SHARPNESS, INK_SHARPNESS = 0.1, 0.4
NONE_ODDS = 0.03  # Training sees far more doodles than users will draw.


def eight_points(drawing: Drawing) -> np.ndarray:
    """Imitate the published reduction: equal steps along the path, each axis from 0 to 100."""

    def spread(points: np.ndarray) -> np.ndarray:
        return 100 * (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)

    points = drawing.points
    walked = np.concatenate(([0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()))
    marks = np.linspace(0, walked[-1], 8)
    return spread(np.column_stack([np.interp(marks, walked, axis) for axis in points.T])).ravel()


def rows_of_training_writers(train: list[Drawing], test: list[Drawing]) -> list[Drawing]:
    """The embedded rows do not say who wrote them, so pair each with its trajectory."""
    rows, kept = read_drawings(hmm_datasets.embedded("pendigits-8-points"), y_down=False), []
    for digit in "0123456789":
        own = [row for row in rows if row.label == digit]
        sources = [eight_points(drawing) for drawing in train + test if drawing.label == digit]
        distances = cdist([row.points.ravel() for row in own], sources)
        which, source = linear_sum_assignment(distances)
        kept += [own[i] for i in which[source < sum(drawing.label == digit for drawing in train)]]
    return kept


def pendigits() -> tuple[list[Drawing], list[Drawing]]:
    """Return the training writers' trajectories, and their eight-point rows."""
    folder = hmm_datasets.fetch("pendigits")
    train, test = (
        read_drawings(folder / f"pendigits-{p}", y_down=False) for p in ("train", "test")
    )
    return train, rows_of_training_writers(train, test)


def unipen() -> dict[str, list[Drawing]]:
    """Return UNIPEN's digits by the owner of the tablet, whose code begins a writer's name."""
    owners = defaultdict(list)
    with open_text(hmm_datasets.fetch("unipen")) as lines:
        for row in map(json.loads, lines):
            owners[row["writer"][:3]].append(Drawing(row["strokes"], row["label"], y_down=False))
    return owners


def examples(
    pens: list[Drawing], rows: list[Drawing], tablets: list[Drawing], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw one round of digits and doodles: their points, where the pen is up, and their labels."""

    def some(drawings: list[Drawing], count: int) -> list[Drawing]:
        return [drawings[i] for i in rng.choice(len(drawings), count, replace=False)]

    several = [restroked(d, rng) for d in some(pens + tablets, 1500) if len(d.strokes) in (2, 3)]
    doodles = [doodle(rng) for _ in range(3000)]
    drawings = varied(some(pens, 3000) + some(tablets, 3500) + several + doodles, rng)
    drawings += some(pens, 1000) + some(rows, 1000) + some(tablets, 1000)
    return *resample(drawings), np.array([drawing.label for drawing in drawings])


def merged(labels: np.ndarray) -> np.ndarray:
    """Make one class of all the kinds of doodle."""
    return np.where(np.char.isdigit(labels), labels, NONE)


def first_pen(points: np.ndarray, lifted: np.ndarray, labels: np.ndarray) -> ClassModels:
    """Learn the styles of each digit, and of each kind of doodle, by maximum likelihood."""
    classifier = HMMClassifier(N_STATES, n_styles=N_STYLES, n_iter=3)
    fitted = classifier.fit(path_symbols(points, lifted), labels).fitted_
    names = merged(fitted.labels[fitted.owners])
    order = np.argsort(names, kind="stable")
    labels, owners = np.unique(names[order], return_inverse=True)
    odds = np.where(labels == NONE, NONE_ODDS, 1)
    return replace(
        fitted,
        labels=labels,
        models=tuple(fitted.models[m] for m in order),
        owners=owners,
        shares=(fitted.shares * np.where(names == NONE, DOODLE_SHARE, 1))[order],
        priors=odds / odds.sum(),
        sharpness=PEN_SHARPNESS,
        background=None,  # The doodles do its work, and reject fewer digits.
    )


def first_ink(ink: np.ndarray, labels: np.ndarray) -> InkModels:
    """Group each class's histograms of ink into styles."""
    counts = []
    for own in (ink[labels == label] for label in np.unique(labels)):
        styles = fit_kmeans(np.sqrt(own), N_INK_STYLES, max_iter=15, random_state=0).labels_
        counts.append(np.eye(N_INK_STYLES)[styles].T @ own + 0.01)
    emissions = counts / np.sum(counts, axis=2, keepdims=True)
    return InkModels(emissions, np.ones(emissions.shape[:2]), INK_SHARPNESS)


def rounded(rows: np.ndarray) -> np.ndarray:
    """Keep eight bits of each probability, which halves the file. The largest takes the rest."""
    fractions, exponents = np.frexp(rows)
    rows = np.ldexp(np.rint(fractions * 256) / 256, exponents)
    largest = np.arange(rows.shape[-1]) == rows.argmax(axis=-1, keepdims=True)
    return rows + largest * (1 - rows.sum(axis=-1, keepdims=True))


def train(pens: list[Drawing], rows: list[Drawing], tablets: list[Drawing]) -> CharacterRecognizer:
    """Learn models of the pen's path and of the ink, and then teach each to tell classes apart."""
    rng = np.random.default_rng(0)
    rounds = [examples(pens, rows, tablets, rng) for _ in range(N_ROUNDS)]
    points, lifted, labels = map(np.concatenate, zip(*rounds[:N_FIRST], strict=True))
    pen = first_pen(points, lifted, labels)
    ink = first_ink(ink_histograms(points, lifted), merged(labels))

    rounds = [(points, lifted, pen.labels.searchsorted(merged(y))) for points, lifted, y in rounds]
    pen, ink = refined_pen(pen, rounds), refined_ink(ink, rounds, rng)

    def compact(model: HMM) -> HMM:
        return model.replace(emission=Streams(list(map(rounded, model.emission_parameters))))

    return CharacterRecognizer(
        replace(pen, models=tuple(map(compact, pen.models))),
        np.unique(fingerprints_of(pens + rows + tablets)),
        either_way=True,
        y_known=True,
        upside_down=EVEN,
        ink=replace(ink, emissions=rounded(ink.emissions)),
    )


def main() -> None:
    recognizer = train(*pendigits(), list(chain(*unipen().values())))
    recognizer.save(file := hmm_datasets.location("handwriting-model"))
    print(
        f"{file}: trained on {len(recognizer.trained_on):,} drawings, {file.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main()
