"""Rebuild the shipped recogniser of handwritten digits from pendigits, downloaded if need be.

    python datasets/train_handwriting.py

It learns the 30 training writers' digits in both published forms, trajectories and eight points,
so that it reads either. The 14 test writers are left out, so that it can be scored on them.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import hmm_datasets
from applications.handwriting import CharacterRecognizer, Drawing, read_drawings

N_STYLES = 12  # Half as many again as usual, for the second form.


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
    rows, kept = read_drawings(hmm_datasets.embedded("pendigits-8-points")), []
    for digit in "0123456789":
        own = [row for row in rows if row.label == digit]
        sources = [eight_points(drawing) for drawing in train + test if drawing.label == digit]
        distances = cdist([row.points.ravel() for row in own], sources)
        which, source = linear_sum_assignment(distances)
        kept += [own[i] for i in which[source < sum(drawing.label == digit for drawing in train)]]
    return kept


def main() -> None:
    folder = hmm_datasets.fetch("pendigits")
    train, test = (read_drawings(folder / f"pendigits-{part}") for part in ("train", "test"))
    drawings = train + rows_of_training_writers(train, test)
    file = hmm_datasets.location("handwriting-model")
    CharacterRecognizer.train(drawings, n_styles=N_STYLES, either_way=True).save(file)
    print(f"{file}: trained on {len(drawings):,} drawings, {file.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
