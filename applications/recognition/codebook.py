"""`Codebook`: a scikit-learn transformer from sequences of measurements to sequences of symbols."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from applications.recognition.batches import Columns, batch, columns_of, saved_columns
from applications.recognition.estimator import BaseEstimator, TransformerMixin
from applications.recognition.kmeans import fit_kmeans
from applications.recognition.quantiser import MAX_CODES, Book, Quantiser, measurements
from hmmcore import InputError, Sequences, storage
from hmmcore.support import Array, FilePath, Ints, checks

KIND = "codebook"
POINTS_PER_CODE = 32  # k-means sees a sample this large; more made no better recogniser.
MIN_POINTS = 8000
ITERATIONS = 8  # Likewise. Codes need to cover the data, not to find its clusters.
SOFTNESS = 2  # The width of a soft code, in mean squared errors of one feature.
MIN_ERROR = 1e-6  # For data with so few distinct values that the codes hit them all.


class Codebook(TransformerMixin, BaseEstimator):
    """Turn measurements into symbols, by k-means on standardised features.

    `X` is a list of sequences of any lengths, each of shape (steps, features), or (steps,) for
    one feature. NaN is a missing value. The columns of DataFrames are matched by name.

    Args:
        n_codes: The number of symbols, or one number for each stream. Data with fewer distinct
            points get fewer.
        streams: Groups of columns, each with codes of its own. Several small codebooks distinguish
            far more vectors than one large one. By default all columns form one stream.
        n_nearest: How many codes share each step, weighted by nearness; 1 gives hard symbols.
        standardize: Whether to scale each feature to unit variance. Turn it off when features
            are in the same unit already.
        random_state: Seed of k-means.

    Attributes:
        centers_: For each stream, the (codes, columns) vectors that its codes stand for.

    Example:
        >>> codebook = Codebook(n_codes=2, n_nearest=1).fit([[0.0, 0.2, 5.0], [5.2, 0.1]])
        >>> sorted(codebook.centers_[0].round(1).ravel().tolist())
        [0.1, 5.1]
    """

    def __init__(
        self,
        n_codes: int | Sequence[int] = 64,
        *,
        streams: Sequence[Sequence[int]] | None = None,
        n_nearest: int = 5,
        standardize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.n_codes = n_codes
        self.streams = streams
        self.n_nearest = n_nearest
        self.standardize = standardize
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the codes. `y` is ignored."""
        given = _batch(X)
        values = measurements(given).values
        streams = self._streams(values.shape[1])
        n_nearest = checks.whole("n_nearest", self.n_nearest, 1)
        rng = checks.generator(self.random_state)
        n_points = min(len(values), _enough(max(size for _, size in streams)))
        sample = values[rng.choice(len(values), n_points, replace=False)].astype(np.float64)
        if (unknown := np.isnan(sample).all(axis=0)).any():
            raise InputError(f"feature {unknown.argmax()} is missing (nearly) everywhere")

        mean, spread = np.nanmean(sample, axis=0), np.nanstd(sample, axis=0)
        varies = np.nanmax(sample, axis=0) > np.nanmin(sample, axis=0)
        scale = np.where(varies, spread if self.standardize else spread.max(), 1.0)
        scores = ((sample - mean) / scale).astype(np.float32)
        books = tuple(_learn(scores, columns, size, rng) for columns, size in streams)
        n_nearest = min(n_nearest, max(len(book.centres) for book in books))
        self.quantiser_ = Quantiser(mean, scale, books, n_nearest)
        self.columns_ = columns_of(given)
        return self

    def transform(self, X: Any) -> Sequences:
        """Return each sequence as soft codes, of shape (steps, streams, n_nearest).

        They have the fields "code" and "weight", nearest first, and are what `HMMClassifier`
        and `hmmcore.Streams` take.
        """
        check_is_fitted(self)
        return self.quantiser_.encode(_batch(X, self.columns_))

    @property
    def centers_(self) -> list[Array]:
        mean, scale = self.quantiser_.mean, self.quantiser_.scale
        return [b.centres * scale[b.columns] + mean[b.columns] for b in self.quantiser_.books]

    def save(self, file: FilePath) -> None:
        """Write the fitted codebook to one file, with no pickle."""
        check_is_fitted(self)
        settings = self.get_params()
        if self.streams is not None:
            settings["streams"] = [np.ravel(columns).tolist() for columns in self.streams]
        content = {"quantiser": self.quantiser_.to_dict(), "columns": self.columns_}
        storage.save(file, KIND, {"settings": settings, **content})

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read what `save` wrote."""
        return storage.load(file, KIND, cls._from_dict)

    @classmethod
    def _from_dict(cls, tree: dict[str, Any]) -> Self:
        codebook = cls(**tree["settings"])
        codebook.quantiser_ = Quantiser.from_dict(tree["quantiser"])
        codebook.columns_ = saved_columns(tree, len(codebook.quantiser_.mean))
        return codebook

    def _streams(self, n_features: int) -> list[tuple[Ints, int]]:
        """Return the columns and the number of codes of each stream."""
        given = [range(n_features)] if self.streams is None else self.streams
        streams = [np.atleast_1d(columns) for columns in given]
        known = set(range(n_features))
        if not streams or not all(s.dtype.kind in "iu" and {*s.flat} <= known for s in streams):
            raise InputError(
                f"streams must be lists of columns from 0 to {n_features - 1}, not {given!r}"
            )
        sizes: Any = self.n_codes if np.ndim(self.n_codes) else [self.n_codes] * len(streams)
        if len(sizes) != len(streams):
            raise InputError(f"n_codes has {len(sizes)} entries for {len(streams)} stream(s)")
        return [
            (columns.astype(np.intp).ravel(), checks.whole("n_codes", size, 1, MAX_CODES))
            for columns, size in zip(streams, sizes, strict=True)
        ]


def _batch(X: Any, columns: Columns = None) -> Sequences:
    if getattr(X, "ndim", 0) == 2:
        raise InputError(
            f"X is one table of shape {X.shape}, not a list of sequences. If it is one sequence of "
            "(steps, features), pass [X]; if each row is a sequence, pass list(np.asarray(X))"
        )
    return batch(X, columns)


def _enough(n_codes: int) -> int:
    return max(POINTS_PER_CODE * n_codes, MIN_POINTS)


def _learn(scores: Array, columns: Ints, n_codes: int, rng: np.random.Generator) -> Book:
    points = scores[:, columns]
    points = np.ascontiguousarray(points[~np.isnan(points).any(axis=1)][: _enough(n_codes)])
    if not len(points):
        raise InputError(f"no step has a value in each of the columns {columns.tolist()}")
    # Starting from distinct points keeps a common value, such as a sensor at rest, to one code.
    _, distinct = np.unique(points.view(f"V{points[0].nbytes}"), return_index=True)
    first = points[rng.choice(np.sort(distinct), min(n_codes, len(distinct)), replace=False)]
    kmeans = fit_kmeans(points, len(first), init=first, max_iter=ITERATIONS)
    error = max(float(kmeans.inertia_) / points.size, MIN_ERROR)
    return Book(columns, kmeans.cluster_centers_.astype(np.float32), SOFTNESS * error)
