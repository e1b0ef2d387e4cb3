"""Vector quantisation: each step's measurements become the nearest of a few typical vectors.

This is what a `Codebook` learns. It stands apart so that using one does not import scikit-learn.
"""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from hmmcore import InputError, Sequences, soft_codes
from hmmcore.support import Array, Floats, Ints, compiled

MAX_CODES = 4096  # A power of two: `_nearest` keeps a code in the low bits of its distance.
MAX_SCORE = 1e9  # In standard units. Anything further is as far, and its square stays finite.
SOFT_CODE = soft_codes([[0]], [[1]]).dtype
_LAST_KEY = np.iinfo(np.int32).max
_BLOCK = 2048  # Steps coded at once, few enough to stay in the processor's cache.


@dataclass(frozen=True, eq=False)
class Book:
    """The codes of one stream.

    Attributes:
        columns: (D,) The features that the stream sees.
        centres: (V, D) The vector that each code stands for, in standard units.
        width: A code at squared distance d weighs exp(-d / width).
    """

    columns: Ints
    centres: Array
    width: float


@dataclass(frozen=True, eq=False)
class Quantiser:
    """Standardises features by `mean` and `scale`, then finds their nearest codes in each book."""

    mean: Floats
    scale: Floats
    books: tuple[Book, ...]
    n_nearest: int

    def encode(self, sequences: Any) -> Sequences:
        """Return soft codes of shape (T, streams, n_nearest) for each (T, features) sequence."""
        data = measurements(sequences)
        if data.values.shape[1] != len(self.mean):
            raise InputError(
                f"the codebook was fitted on {len(self.mean)} feature(s) a step, "
                f"but these sequences have {data.values.shape[1]}; for one sequence x, pass [x]"
            )
        soft = np.zeros((len(data.values), len(self.books), self.n_nearest), SOFT_CODE)
        for first in range(0, len(soft), _BLOCK):
            self._fill(soft[first : first + _BLOCK], data.values[first : first + _BLOCK])
        return data.with_values(soft)

    def _fill(self, soft: Array, values: Array) -> None:
        scores = np.clip((values - self.mean) / self.scale, -MAX_SCORE, MAX_SCORE).astype("f4")
        for book, stream in zip(self.books, soft.swapaxes(0, 1), strict=True):
            points = scores.take(book.columns, axis=1)
            centres = np.ascontiguousarray(book.centres.T, np.float32)
            _nearest(points, centres, book.width, stream["code"], stream["weight"])

    def to_dict(self) -> dict[str, Any]:
        """Return a tree that `hmmcore.storage` can save."""
        return asdict(self)

    @classmethod
    def from_dict(cls, tree: dict[str, Any]) -> Self:
        """Rebuild from `to_dict`, checking all that the compiled search takes on trust."""
        mean, scale = np.array([tree["mean"], tree["scale"]], np.float64)
        books = tuple(
            Book(
                book["columns"].astype(np.intp, casting="safe"),
                book["centres"],
                book["width"] + 0.0,
            )
            for book in tree["books"]
        )
        sound = mean.ndim == 1 and np.isfinite(mean + scale).all() and scale.min() > 0
        for book in books:
            sound &= book.columns.ndim == 1 and book.columns.min() >= 0
            sound &= book.columns.max() < len(mean) and 0 < len(book.centres) <= MAX_CODES
            sound &= book.centres.shape[1:] == book.columns.shape and book.width > 0
            sound &= (abs(book.centres) <= MAX_SCORE).all()
        if not (sound and books and 0 < tree["n_nearest"] <= max(len(b.centres) for b in books)):
            raise InputError("its codebook is damaged")
        return cls(mean, scale, books, int(tree["n_nearest"]))


def measurements(sequences: Any) -> Sequences:
    """Pack sequences of numbers, with a row for each step and a column for each feature."""
    data = Sequences(sequences)
    values = data.values if data.values.ndim > 1 else data.values[:, None]
    if not values.size:
        raise InputError("there are no measurements: the sequences are empty")
    try:
        if values.ndim != 2 or values.dtype.kind not in "biufO":
            raise TypeError
        values = values if values.dtype.kind == "f" else values.astype(np.float64)
    except (TypeError, ValueError):
        raise InputError("each sequence must be numbers, of shape (steps, features)") from None
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"the value at {data.place(int(infinite.any(axis=1).argmax()))} is infinite"
        )
    return data.with_values(values)


@compiled
def _nearest(points: Array, centres: Array, width: float, codes: Ints, weights: Floats) -> None:
    """Fill `codes` and `weights` (T, K), nearest first. A point with a NaN is left at zero."""
    n_codes = centres.shape[1]
    n_nearest = min(codes.shape[1], n_codes)
    distances, keys = np.empty(n_codes, np.float32), np.empty(n_codes, np.int32)
    bits = distances.view(np.int32)
    for t in range(len(points)):
        _measure(points[t], centres, distances)
        if np.isnan(distances[0]):
            continue
        # Positive floats sort as their bits do. With the code in the last bits, one integer
        # minimum, which vectorises where a search with branches cannot, finds distance and code.
        for code in range(n_codes):
            keys[code] = bits[code] & -MAX_CODES | code
        least = np.int32(-1)
        for k in range(n_nearest):
            previous, least = least, np.int32(_LAST_KEY)
            for code in range(n_codes):
                least = min(least, keys[code] if keys[code] > previous else np.int32(_LAST_KEY))
            codes[t, k] = least & (MAX_CODES - 1)
        total = 0.0
        for k in range(n_nearest):
            further = max(np.float64(distances[codes[t, k]] - distances[codes[t, 0]]), 0.0)
            weights[t, k] = np.exp(-further / width)
            total += weights[t, k]
        for k in range(n_nearest):
            weights[t, k] /= total


@partial(compiled, inline="always")
def _measure(point: Array, centres: Array, distances: Array) -> None:
    """Fill `distances` with those of a point from each column of `centres`, squared."""
    distances[:] = 0
    n_grouped = len(point) // 4 * 4  # Four features to a pass over `distances` is much faster.
    for f in range(0, n_grouped, 4):
        group = point[f], point[f + 1], point[f + 2], point[f + 3]
        for code in range(len(distances)):
            total = distances[code]
            for i in range(4):
                total += np.square(centres[f + i, code] - group[i])
            distances[code] = total
    for f in range(n_grouped, len(point)):
        value = point[f]
        for code in range(len(distances)):
            distances[code] += np.square(centres[f, code] - value)
