"""Rebuild the shipped recogniser of handwritten digits from pendigits and UNIPEN.

    python datasets/train_handwriting.py

It learns pendigits' 30 training writers in both published forms, trajectories and eight points,
and UNIPEN's digits. Pendigits' 14 test writers are left out, so that it can be scored on them.
Synthetic doodles teach it what is no digit.
"""

import json
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import hmm_datasets
from applications.handwriting import CharacterRecognizer, Drawing, read_drawings
from applications.handwriting.corpus import altered, fingerprints_of
from applications.reading import open_text
from applications.recognition.answer import NONE
from applications.recognition.class_models import ClassModels

N_STATES = 16  # More than usual, since there are drawings enough to fill them.
N_STYLES = 40  # Many hands, and rare habits need models of their own.
N_PENDIGITS_STYLES = 16  # Learned apart as well, or UNIPEN and its copies would outnumber them.
N_DOODLES, N_MARKS = 8000, 2000
DOODLE_WEIGHT = 1e-6  # Calibration weakens it with the likelihoods, to odds of about 1 to 8.
MARKS = {  # People draw these far more often than chance does.
    "tick": [[(0, 1), (1, 0), (3, 3)]],
    "cross": [[(0, 1), (1, 0)], [(1, 1), (0, 0)]],
    "plus": [[(1, 2), (1, 0)], [(0, 1), (2, 1)]],
    "triangle": [[(0, 0), (1, 2), (2, 0), (0, 0)]],
    "arrow": [[(0, 0), (3, 0)], [(2, 1), (3, 0), (2, -1)]],
    "heart": [[(0, 3), (-1, 4), (-2, 3.5), (-2, 2.5), (0, 0), (2, 2.5), (2, 3.5), (1, 4), (0, 3)]],
}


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


def restroked(drawing: Drawing, rng: np.random.Generator) -> Drawing:
    """Write a digit as others might: in another order of strokes, or without lifting the pen."""
    if rng.random() < 0.3:
        strokes = [drawing.points]
    else:
        shuffled = (drawing.strokes[i] for i in rng.permutation(len(drawing.strokes)))
        strokes = [stroke[::-1] if rng.random() < 0.25 else stroke for stroke in shuffled]
    return Drawing(strokes, drawing.label, y_down=False)


def doodle(rng: np.random.Generator) -> Drawing:
    """Draw a curve, or up to three strokes on a 3 × 3 grid. The label is the number of strokes."""
    if rng.random() < 0.25:
        bends = np.linspace(*rng.normal(0, 0.25, 2), 60) + rng.normal(0, rng.uniform(0, 0.4), 60)
        headings = bends.cumsum() + rng.uniform(0, 2 * np.pi)
        return Drawing([np.c_[np.cos(headings), np.sin(headings)].cumsum(axis=0)], 1, y_down=False)
    strokes, count = [], rng.choice([1, 2, 3], p=[0.5, 0.35, 0.15])
    for _ in range(count):
        corners = rng.choice(9, 2 + rng.binomial(4, 0.4 / count**1.5), replace=False)
        if len(corners) > 2 and rng.random() < 0.2:
            corners = np.append(corners, corners[0])
        strokes.append(np.column_stack(divmod(corners, 3)) + rng.normal(0, 0.1, (len(corners), 2)))
    return Drawing(strokes, count, y_down=False)


def mark(rng: np.random.Generator) -> Drawing:
    """Draw one of the common marks, a little out of shape, and at times in another order."""
    strokes = MARKS[rng.choice(list(MARKS))]
    shaken = [stroke + rng.normal(0, 0.1, np.shape(stroke)) for stroke in strokes]
    drawing = Drawing(shaken, "mark", y_down=False)
    return restroked(drawing, rng) if rng.random() < 0.5 else drawing


def pooled(*parts: ClassModels) -> ClassModels:
    """Return the styles of all the parts, with the calibration and background of the first."""
    names = np.concatenate([part.labels[part.owners] for part in parts])
    labels, owners = np.unique(names, return_inverse=True)
    models = [model for part in parts for model in part.models]
    order = np.argsort(owners, kind="stable")
    return replace(
        parts[0],
        labels=labels,
        models=tuple(models[m] for m in order),
        owners=owners[order],
        shares=np.concatenate([part.shares for part in parts])[order],
        priors=np.full(len(labels), 1 / len(labels)),
    )


def train(pens: list[Drawing], rows: list[Drawing], tablets: list[Drawing]) -> CharacterRecognizer:
    """Learn styles of all the digits, of pendigits alone and of doodles, and pool them."""
    learn = partial(CharacterRecognizer.train, n_states=N_STATES, either_way=True)
    rng = np.random.default_rng(0)
    several = [drawing for drawing in pens[::4] + tablets if len(drawing.strokes) in (2, 3)]
    copies = [restroked(drawing, rng) for drawing in several] + altered(pens + tablets * 2, rng)
    everyone = learn(pens + rows[::2] + tablets + copies, n_styles=N_STYLES)
    apart = learn(pens + rows + altered(pens, rng), n_styles=N_PENDIGITS_STYLES).classes

    doodles = [doodle(rng) for _ in range(N_DOODLES)] + [mark(rng) for _ in range(N_MARKS)]
    kinds = learn(altered(doodles, rng), n_styles=N_STYLES).classes
    labels = np.full(len(kinds.labels), NONE)
    none = replace(kinds, labels=labels, shares=DOODLE_WEIGHT * kinds.shares)
    trained_on = np.unique(fingerprints_of(pens + rows + tablets))
    return replace(everyone, classes=pooled(everyone.classes, apart, none), trained_on=trained_on)


def main() -> None:
    recognizer = train(*pendigits(), list(chain(*unipen().values())))
    recognizer.save(file := hmm_datasets.location("handwriting-model"))
    print(
        f"{file}: trained on {len(recognizer.trained_on):,} drawings, {file.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main()
