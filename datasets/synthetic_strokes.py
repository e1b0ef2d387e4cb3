"""Drawings that nobody drew: digits as other hands might write them, and doodles."""

import numpy as np

from applications.handwriting import Drawing
from applications.handwriting.corpus import altered

MARKS = {  # People draw these far more often than chance does.
    "tick": [[(0, 1), (1, 0), (3, 3)]],
    "cross": [[(0, 1), (1, 0)], [(1, 1), (0, 0)]],
    "plus": [[(1, 2), (1, 0)], [(0, 1), (2, 1)]],
    "triangle": [[(0, 0), (1, 2), (2, 0), (0, 0)]],
    "arrow": [[(0, 0), (3, 0)], [(2, 1), (3, 0), (2, -1)]],
    "heart": [[(0, 3), (-1, 4), (-2, 3.5), (-2, 2.5), (0, 0), (2, 2.5), (2, 3.5), (1, 4), (0, 3)]],
}
GRID = np.column_stack(divmod(np.arange(9), 3))


def varied(drawings: list[Drawing], rng: np.random.Generator) -> list[Drawing]:
    """Return altered copies, most of them also bent a little, as if drawn on rubber."""

    def bent(drawing: Drawing) -> Drawing:
        size = np.ptp(drawing.points, axis=0).max()
        waves, phases = rng.normal(0, 4 / size, (2, 2)), rng.uniform(0, 2 * np.pi, 2)
        shifts = rng.normal(0, 0.04 * size, (2, 2))
        return drawing.with_strokes(
            s + np.sin(s @ waves + phases) @ shifts for s in drawing.strokes
        )

    return altered([bent(drawing) if rng.random() < 0.7 else drawing for drawing in drawings], rng)


def restroked(drawing: Drawing, rng: np.random.Generator) -> Drawing:
    """Write it in another order of strokes, or without lifting the pen."""
    if rng.random() < 0.3:
        return drawing.with_strokes([drawing.points])
    shuffled = (drawing.strokes[i] for i in rng.permutation(len(drawing.strokes)))
    return drawing.with_strokes(s[::-1] if rng.random() < 0.25 else s for s in shuffled)


def doodle(rng: np.random.Generator) -> Drawing:
    """Draw something that is most unlikely to be a digit. Its label is its kind."""
    kind = rng.choice([curve, polygon, lines, mark], p=[0.2, 0.3, 0.42, 0.08])
    return Drawing(kind(rng), kind.__name__)


def curve(rng: np.random.Generator) -> list[np.ndarray]:
    """Anything from an arc or a spiral to a scribble, but not so straight as to be a 1."""
    while True:
        bends = np.linspace(*rng.normal(0, 0.25, 2), 60) + rng.normal(0, rng.uniform(0, 0.9), 60)
        if np.ptp(bends.cumsum()) > 2:
            return [_moves(bends, rng).cumsum(axis=0)]


def polygon(rng: np.random.Generator) -> list[np.ndarray]:
    """Three to seven straight sides that go round about once, and close half of the time."""
    n_sides = rng.integers(3, 8)
    corners = rng.normal(rng.choice([-2, 2]) * np.pi / n_sides, rng.uniform(0.2, 1.5), n_sides)
    sides = _moves(corners, rng) * rng.uniform(0.4, 1, (n_sides, 1))
    if rng.random() < 0.5:
        sides -= sides.mean(axis=0)
    return [_traced(np.vstack(([0, 0], sides.cumsum(axis=0))), rng, 0)]


def lines(rng: np.random.Generator) -> list[np.ndarray]:
    """Up to three strokes on a 3 × 3 grid. People favour long lines, level or upright."""
    strokes, count = [], rng.choice([1, 2, 3], p=[0.35, 0.45, 0.2])
    for _ in range(count):
        corners = [rng.integers(9)]
        for _ in range(1 + (count == 1) + rng.binomial(3, 0.4 / count**1.5)):
            gaps = abs(GRID - GRID[corners[-1]])
            odds = gaps.max(axis=1) ** 2 * np.where(gaps.all(axis=1), 1, 3)
            odds[corners] = 0
            corners.append(rng.choice(9, p=odds / odds.sum()))
        strokes.append(_traced(GRID[corners], rng, 0.1))
    return strokes


def mark(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """One of the common marks, at times in another order."""
    drawing = Drawing(_traced(stroke, rng, 0.1) for stroke in MARKS[rng.choice(list(MARKS))])
    return (restroked(drawing, rng) if rng.random() < 0.5 else drawing).strokes


def _moves(turns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    headings = turns.cumsum() + rng.uniform(0, 2 * np.pi)
    return np.column_stack((np.cos(headings), np.sin(headings)))


def _traced(corners: np.ndarray, rng: np.random.Generator, miss: float) -> np.ndarray:
    """Aim at the corners, and put points between them, so that the sides can be bent."""
    hit = rng.normal(corners, miss)
    sides = np.linspace(hit[:-1], hit[1:], 6, endpoint=False, axis=1)
    return np.vstack((*sides, hit[-1]))
