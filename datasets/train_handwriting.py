"""Rebuild the shipped recogniser of handwritten digits from pendigits and UNIPEN.

    python datasets/train_handwriting.py

It learns pendigits' 30 training writers in both published forms, trajectories and eight points,
and UNIPEN's digits. Pendigits' 14 test writers are left out, so that it can be scored on them.
"""

import json
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import hmm_datasets
from applications.handwriting import CharacterRecognizer, Drawing, read_drawings
from applications.handwriting.corpus import altered, fingerprints_of
from applications.reading import open_text

N_STATES = 16  # More than usual, since there are drawings enough to fill them.
N_STYLES = 40  # Many hands, and rare habits need models of their own.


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
    """Return the training writers' trajectories, and half of their eight-point rows."""
    folder = hmm_datasets.fetch("pendigits")
    train, test = (
        read_drawings(folder / f"pendigits-{p}", y_down=False) for p in ("train", "test")
    )
    return train, rows_of_training_writers(train, test)[::2]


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


def train(pens: list[Drawing], rows: list[Drawing], tablets: list[Drawing]) -> CharacterRecognizer:
    """Learn pendigits in both forms and UNIPEN, with copies of the trajectories."""
    rng = np.random.default_rng(0)
    several = [drawing for drawing in pens[::4] + tablets if len(drawing.strokes) in (2, 3)]
    copies = [restroked(drawing, rng) for drawing in several] + altered(pens + tablets * 2, rng)
    drawings = pens + rows + tablets
    recognizer = CharacterRecognizer.train(
        drawings + copies, n_states=N_STATES, n_styles=N_STYLES, either_way=True
    )
    return replace(recognizer, trained_on=np.unique(fingerprints_of(drawings)))


def main() -> None:
    recognizer = train(*pendigits(), list(chain(*unipen().values())))
    recognizer.save(file := hmm_datasets.location("handwriting-model"))
    print(
        f"{file}: trained on {len(recognizer.trained_on):,} drawings, {file.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main()
