"""`HMMClassifier`: a scikit-learn classifier of sequences, with one or several HMMs a class."""

from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from applications.recognition import class_training
from applications.recognition.answer import Reading
from applications.recognition.batches import batch, columns_of, saved_columns
from applications.recognition.calibration import calibrated
from applications.recognition.class_models import (
    Alignment,
    ClassModels,
    log_posteriors,
    log_sigmoid,
    rankings,
    stretched,
)
from applications.recognition.class_symbols import Symbols, observations
from applications.recognition.class_training import Style, Trainer
from applications.recognition.estimator import BaseEstimator, ClassifierMixin
from applications.recognition.held_out import deal_folds
from hmmcore import HMM, InputError, Sequences, storage
from hmmcore.support import Array, FilePath, Floats, checks, progress, thread_map

KIND = "classifier"
MAX_STATES = 500
ITERATIONS = {"left-to-right": 5, "ergodic": 50}  # Equal segments are a good start; chance is not.
CALIBRATION_SIZE = 1500  # Held-out sequences enough to fix a sharpness and a threshold.


class HMMClassifier(ClassifierMixin, BaseEstimator):
    """Classify sequences by which class's hidden Markov models explain them best.

    `X` is a list of sequences of any lengths. A sequence is symbols (whole numbers or strings),
    of shape (steps,) or (steps, streams), or the output of a `Codebook`. None and NaN are missing.
    The columns of DataFrames are matched by name.

    Args:
        n_states: States in each model.
        n_styles: Models for each class, for classes that come in several forms. A class with
            fewer than ten sequences for each gets fewer.
        topology: "left-to-right" for patterns with a beginning and an end, such as words and
            gestures; "ergodic" for textures that go on and on, such as walking or DNA.
        skip: How many states a left-to-right move may jump over.
        margins: Whether to put an optional state before and after each left-to-right model, for
            the silence or rest around a pattern. All classes share what these states emit.
        n_iter: Updates of each model: by default 5, or 50 if it is ergodic.
        pseudocount: Added to every count, so that nothing unseen is impossible.
        fit_prior: Whether classes that are commoner in training are more probable.
        random_state: Seed of the styles and of ergodic models.
        threads: By default `HMM_THREADS`, or all cores. Results do not depend on it.

    Attributes:
        classes_: The labels, sorted; the columns of `predict_proba`.
        models_: For each label, its models, as `hmmcore.HMM`s with `Streams` of emissions.
        symbols_: For each stream, the symbol that each emission column stands for.

    Example:
        >>> X, y = ["aab", "abb", "bba", "baa"], ["rise", "rise", "fall", "fall"]
        >>> HMMClassifier(n_states=2).fit(X, y).predict(["aaab", "ba"]).tolist()
        ['rise', 'fall']
    """

    def __init__(
        self,
        n_states: int = 8,
        *,
        n_styles: int = 1,
        topology: Literal["left-to-right", "ergodic"] = "left-to-right",
        skip: int = 1,
        margins: bool = False,
        n_iter: int | None = None,
        pseudocount: float = 0.1,
        fit_prior: bool = True,
        random_state: int | None = 0,
        threads: int | None = None,
    ) -> None:
        self.n_states = n_states
        self.n_styles = n_styles
        self.topology = topology
        self.skip = skip
        self.margins = margins
        self.n_iter = n_iter
        self.pseudocount = pseudocount
        self.fit_prior = fit_prior
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Train the models, and calibrate their probabilities by three-fold cross-validation.

        Args:
            X: The sequences.
            y: The label of each.
            groups: The source of each, such as its speaker. If given, calibration holds out whole
                groups, so that the probabilities are honest for a new one.
        """
        self._check_settings()
        given = batch(X)
        data = observations(given)
        labels, classes = np.unique(_column("y", y, len(data)), return_inverse=True)
        if len(labels) < 2:
            raise InputError(f"there must be two classes or more, not only {labels.tolist()}")
        groups = None if groups is None else _column("groups", groups, len(data))
        folds = deal_folds(classes.tolist(), groups)
        symbols = Symbols.found_in(data)
        data = stretched(symbols.encode(data), self._min_length)
        rng = checks.generator(self.random_state)
        seed, trainer = int(rng.integers(1 << 31)), self._trainer(data, symbols.sizes)
        n_parts = 1 if self.topology == "ergodic" else class_training.STYLE_PARTS

        def train(owner: int) -> list[Style]:
            members = np.flatnonzero(classes == owner)
            own = data[members]
            found = class_training.styles(own, symbols.sizes, self.n_styles, n_parts, seed)
            chosen = (np.flatnonzero(found == style) for style in range(found.max() + 1))
            trained = [Style.fit(trainer, owner, own, c, folds[members], seed) for c in chosen]
            advance(1)
            return trained

        with progress("Training", len(labels)) as advance:
            by_class = thread_map(train, range(len(labels)), self.threads)
            styles = [style for trained in by_class for style in trained]

        class_sizes, owners = np.bincount(classes), np.array([style.owner for style in styles])
        weights = class_sizes if self.fit_prior else np.ones(len(labels))
        fitted = ClassModels(
            labels=labels,
            symbols=symbols,
            models=tuple(style.without(None) for style in styles),
            owners=owners,
            shares=np.array([style.size for style in styles]) / class_sizes[owners],
            priors=weights / weights.sum(),
            min_length=self._min_length,
            sharpness=1.0,
        )
        sample = rng.permutation(len(data))[:CALIBRATION_SIZE]
        self.fitted_ = calibrated(fitted, styles, data, classes, folds, sample, self.threads)
        self.columns_ = columns_of(given)
        return self

    def recognize(self, X: Any) -> list[Reading]:
        """Rank the classes for each sequence, allowing that it may belong to none of them.

        The `label` of such a sequence is None. `predict` always chooses a class.
        """
        check_is_fitted(self)
        fitted = self.fitted_
        data = fitted.encode(self._batch(X))
        scores = fitted.log_likelihoods(data, self.threads)
        known = fitted.log_odds_known(data, scores)
        scores = log_posteriors(scores, fitted.priors, fitted.sharpness)
        ranked = rankings(fitted.labels.tolist(), scores + log_sigmoid(known)[:, None])
        return list(map(Reading, ranked))

    def predict(self, X: Any) -> Array:
        """Return the most probable label of each sequence."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Floats:
        """Return the calibrated probability of each class, with a row for each sequence."""
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithms of `predict_proba`."""
        return log_posteriors(self.log_likelihood(X), self.fitted_.priors, self.fitted_.sharpness)

    def log_likelihood(self, X: Any) -> Floats:
        """Return log P(sequence | class), uncalibrated, with a row for each sequence."""
        check_is_fitted(self)
        return self.fitted_.log_likelihoods(self.fitted_.encode(self._batch(X)), self.threads)

    def align(self, x: Any, label: Any) -> Alignment:
        """Return the best path of one sequence through a class's models: `.style`, `.states`."""
        check_is_fitted(self)
        return self.fitted_.align(self._batch([x])[0], label)

    @property
    def classes_(self) -> Array:
        return self.fitted_.labels

    @property
    def models_(self) -> dict[Any, tuple[HMM, ...]]:
        return {label: self.fitted_.of(label) for label in self.classes_.tolist()}

    @property
    def symbols_(self) -> tuple[Array, ...]:
        return self.fitted_.symbols.streams

    def save(self, file: FilePath) -> None:
        """Write the fitted classifier to one file, with no pickle."""
        check_is_fitted(self)
        settings = self.get_params() | {"threads": None}  # That belongs to the machine.
        content = {"classes": self.fitted_.to_dict(), "columns": self.columns_}
        storage.save(file, KIND, {"settings": settings, **content})

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read what `save` wrote."""
        return storage.load(file, KIND, cls._from_dict)

    @classmethod
    def _from_dict(cls, tree: dict[str, Any]) -> Self:
        classifier = cls(**tree["settings"])
        classifier.fitted_ = ClassModels.from_dict(tree["classes"])
        classifier.columns_ = saved_columns(tree, len(classifier.symbols_))
        return classifier

    def _batch(self, X: Any) -> Sequences:
        data = batch(X, self.columns_)
        if data.values.dtype == "U1" and self.symbols_[0].dtype.itemsize > data.values.itemsize:
            # Strings were split into letters, but the symbols are longer than that.
            words = set(self.symbols_[0].tolist())
            if all(isinstance(x, str) and x in words for x in X):
                raise InputError("X is a list of symbols; for one sequence x, pass [x]")
        return data

    def _check_settings(self) -> None:
        checks.whole("n_states", self.n_states, 1, MAX_STATES)
        checks.whole("n_styles", self.n_styles, 1)
        checks.whole("skip", self.skip)
        if self.n_iter is not None:
            checks.whole("n_iter", self.n_iter, 1)
        if self.topology not in ITERATIONS:
            raise InputError(f"topology must be one of {list(ITERATIONS)}, not {self.topology!r}")
        if self.margins and self.topology == "ergodic":
            raise InputError("an ergodic model has no beginning or end, and so no margins")
        if not (isinstance(self.pseudocount, Real) and 1e-12 <= self.pseudocount < np.inf):
            raise InputError(f"pseudocount must be at least 1e-12, not {self.pseudocount!r}")

    @property
    def _min_length(self) -> int:
        n_moves = -(-(self.n_states - 1) // (self.skip + 1))
        return 1 if self.topology == "ergodic" else 1 + n_moves

    def _trainer(self, data: Sequences, sizes: list[int]) -> Trainer:
        checks.model_size(self.n_states, sum(sizes))
        if self.topology == "ergodic":
            blank = class_training.ergodic(self.n_states, sizes)
        else:
            blank = class_training.left_to_right(self.n_states, sizes, self.skip, self.margins)
        margin = None
        if self.margins:
            margin = class_training.margin_emission(data, sizes, self.pseudocount)
        return Trainer(blank, margin, self.n_iter or ITERATIONS[self.topology], self.pseudocount)


def _column(name: str, values: Any, n_sequences: int) -> Array:
    entries = np.asarray(values, object)  # Among strings, NumPy would turn a NaN into "nan".
    if entries.shape not in ((n_sequences,), (n_sequences, 1)):
        raise InputError(f"{name} needs one entry for each of the {n_sequences} sequences")
    column = np.array(entries.ravel().tolist())
    fractional = any(
        isinstance(x, float | np.floating) and not x.is_integer() for x in entries.flat
    )
    if fractional or column.dtype.kind not in "biufU":
        raise InputError(f"{name} must be strings or whole numbers, with none missing")
    return column
