"""One handwritten character, as the pen recorded it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore import InputError
from hmmcore.support import Floats

MAX_COORDINATE = 1e15  # Far beyond any tablet, and its square is still finite.
MAX_COLUMNS = 5  # After x and y may come time, pressure or tilt.


@dataclass(frozen=True, eq=False, init=False)
class Drawing:
    """Strokes in the order in which they were made, at any position and size.

    Args:
        strokes: For each stroke, its (x, y) points. Further columns, such as time, are dropped.
        label: The character, if it is known.
        y_down: Whether y grows downwards, as on a screen. In `strokes` it always grows upwards.

    Example:
        >>> seven = Drawing([[(0, 9), (6, 9), (2, 0)], [(2, 4), (6, 4)]], "7")
        >>> len(seven.strokes), seven.points.shape
        (2, (5, 2))
    """

    strokes: tuple[Floats, ...]
    label: str | None

    def __init__(
        self, strokes: Iterable[ArrayLike], label: object = None, *, y_down: bool = False
    ) -> None:
        if not isinstance(strokes, Iterable):
            raise InputError("a drawing must be a list of strokes")
        checked = (_stroke(stroke, number) for number, stroke in enumerate(strokes, 1))
        kept = tuple(points * (1, -1) if y_down else points for points in checked if len(points))
        object.__setattr__(self, "strokes", kept)
        object.__setattr__(self, "label", None if label is None else str(label))
        if not kept:
            raise InputError("the drawing has no points")
        if ((points := self.points) == points[0]).all():
            raise InputError("the drawing is a single point, which has no shape")

    @property
    def points(self) -> Floats:
        """The points of all strokes, in order."""
        return np.concatenate(self.strokes)


def _stroke(stroke: Any, number: int) -> Floats:
    try:
        points = np.array(stroke, np.float64)
    except (TypeError, ValueError, OverflowError):
        points = np.zeros(1)
    if points.ndim and not len(points):
        return points
    if points.ndim != 2 or not 2 <= points.shape[1] <= MAX_COLUMNS:
        raise InputError(f"stroke {number} must be a list of points, like [[x, y], [x, y], ...]")
    if not abs(points[:, :2]).max() < MAX_COORDINATE:
        raise InputError(f"stroke {number} has a coordinate that is missing or absurdly large")
    return points[:, :2]
