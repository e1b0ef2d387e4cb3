"""One handwritten character, as the pen recorded it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore import InputError
from hmmcore.support import Floats

MAX_COORDINATE = 1e15  # Far beyond any tablet, and its square is still finite.
MAX_COLUMNS = 5  # After x and y may come time, pressure or tilt; more only in long strokes.
TAP_SIZE = 0.02  # A stroke under this share of its drawing's size is a tap of the pen.
UPSIDE_DOWN = ((1, 0), (0, -1))


@dataclass(frozen=True, eq=False, init=False)
class Drawing:
    """Strokes in the order in which they were made, at any position and size.

    Args:
        strokes: For each stroke, its (x, y) points. Further columns, such as time, are dropped.
        label: The character, if it is known.
        y_down: Whether y grows downwards, as on a screen; `strokes` are then turned so that it
            grows upwards. By default a recogniser finds the direction for itself.

    Attributes:
        y_known: Whether `y_down` was given.

    Example:
        >>> seven = Drawing([[(0, 9), (6, 9), (2, 0)], [(2, 4), (6, 4)]], "7")
        >>> len(seven.strokes), seven.points.shape
        (2, (5, 2))
    """

    strokes: tuple[Floats, ...]
    label: str | None
    y_known: bool

    def __init__(
        self, strokes: Iterable[ArrayLike], label: object = None, *, y_down: bool | None = None
    ) -> None:
        if not isinstance(strokes, Iterable):
            raise InputError("a drawing must be a list of strokes")
        checked = (_stroke(stroke, number) for number, stroke in enumerate(strokes, 1))
        filled = [points for points in checked if len(points)]
        if len({points.shape[1] for points in filled}) > 1:
            raise InputError("the points differ in length; each must be [x, y] or [x, y, time]")
        if filled and not is_point_width(filled[0].shape[1], map(len, filled)):
            raise InputError("each stroke must be a list of points, like [[x, y], [x, y], ...]")
        kept = tuple(points[:, :2] * (1, -1 if y_down else 1) for points in filled)
        object.__setattr__(self, "strokes", kept)
        object.__setattr__(self, "label", None if label is None else str(label))
        object.__setattr__(self, "y_known", y_down is not None)

    @property
    def points(self) -> Floats:
        """The points of all strokes, in order."""
        return np.concatenate(self.strokes) if self.strokes else np.empty((0, 2))

    @cached_property
    def blank(self) -> bool:
        """Whether it has no shape to read, being empty or a single point."""
        points = self.points
        return bool((points == points[:1]).all())

    def transformed(self, matrix: ArrayLike) -> "Drawing":
        """Return the drawing with each point (x, y) multiplied by a 2 × 2 matrix."""
        return self.with_strokes(stroke @ np.asarray(matrix) for stroke in self.strokes)

    def without_taps(self) -> "Drawing":
        """Return the drawing without the strokes that are only dots, unless it has no others."""
        if len(self.strokes) < 2:
            return self
        least = TAP_SIZE * np.ptp(self.points, axis=0).max()
        lines = [stroke for stroke in self.strokes if np.ptp(stroke, axis=0).max() >= least]
        return self.with_strokes(lines) if 0 < len(lines) < len(self.strokes) else self

    def with_strokes(self, strokes: Iterable[ArrayLike]) -> "Drawing":
        """Return a drawing with this one's label and direction of y, and other strokes."""
        return Drawing(strokes, self.label, y_down=False if self.y_known else None)


def is_point_width(width: int, lengths: Iterable[int]) -> bool:
    """Return whether rows this wide can be points, and not lists of x and y, in strokes so long."""
    return 2 <= width <= max([MAX_COLUMNS, *lengths])


def _stroke(stroke: Any, number: int) -> Floats:
    try:
        points = np.array(stroke, np.float64)
    except (TypeError, ValueError, OverflowError):
        points = np.zeros(1)
    if points.ndim and not len(points):
        return points
    if points.ndim != 2 or points.shape[1] < 2:
        raise InputError(f"stroke {number} must be a list of points, like [[x, y], [x, y], ...]")
    if not abs(points[:, :2]).max() < MAX_COORDINATE:
        raise InputError(f"stroke {number} has a coordinate that is missing or absurdly large")
    return points
