"""The character recogniser: a few left-to-right HMMs for each character, one for each style."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

import hmm_datasets
from applications.handwriting.corpus import (
    Drawings,
    altered,
    as_drawings,
    fingerprints_of,
    labelled,
)
from applications.handwriting.drawing import UPSIDE_DOWN, Drawing
from applications.handwriting.ink import InkModels
from applications.handwriting.shortlist import Shortlist
from applications.handwriting.symbols import N_STEPS, N_STREAMS, pen_symbols
from applications.handwriting.ways import Ways, weigh_ways
from applications.recognition.answer import NONE
from applications.recognition.answer import Reading as Reading
from applications.recognition.class_models import Alignment, ClassModels, rankings
from applications.recognition.held_out import Fingerprints, checked_fingerprints, deal_folds
from hmmcore import HMM, InputError, InputWarning, storage
from hmmcore.support import FilePath, Floats, checks

KIND = "handwriting"
N_STATES = 12
N_STYLES = 8  # People start a character in different places, and go round it either way.
COPIES_IN_ALL = 2000  # A small set gets more altered copies of each drawing than a large one,
MAX_COPIES = 9  # up to this many.
# The prior probability that a drawing's y axis is the other way up. Where one character upside
# down is another, it takes strong evidence, such as that of the other drawings in a file.
EVEN, UNLIKELY = 0.5, 1e-3
N_PROBES = 20  # Drawings of each character on which such twins are looked for.
TWIN_LOSS = 0.2  # A character that loses this much probability, if y may be either way, has one.


@dataclass(frozen=True, eq=False, repr=False)
class CharacterRecognizer:
    """Recognises single characters from pen strokes. Make one with `train`, `load` or `shipped`.

    Example:
        >>> two = [[(1, 8), (3, 10), (6, 10), (7, 8), (6, 5), (1, 0), (8, 0)]]
        >>> CharacterRecognizer.shipped().recognize(two).label
        '2'
    """

    classes: ClassModels
    trained_on: Fingerprints
    either_way: bool
    y_known: bool = False  # Whether the training drawings were known to be the right way up.
    upside_down: float = UNLIKELY
    ink: InkModels | None = None  # It takes thousands of drawings; the shipped model has one.
    ignores_taps: bool = False  # Right for digits, but not if a character has a dot, as "i" does.

    @classmethod
    def train(
        cls,
        drawings: Drawings,
        *,
        n_states: int = N_STATES,
        n_styles: int = N_STYLES,
        either_way: bool = False,
        copies: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Learn any set of characters or gestures. For one writer, three of each will do.

        Args:
            drawings: Labelled drawings, or a file of them. Blank ones are left out. Those labelled
                "(none)" are examples of what to reject.
            n_states: States in each model.
            n_styles: Models for each character; fewer unless there are ten drawings for each.
            either_way: Whether a character drawn backwards is still that character. It is so for
                digits, but not for a swipe to the left.
            copies: How many slanted, stretched or jagged copies of each drawing to learn from as
                well. By default from nine, for a few drawings, to none for over 2,000.
            seed: Seed of those copies and of the grouping into styles.
            threads: By default `HMM_THREADS`, or all cores.
        """
        from applications import HMMClassifier  # It imports scikit-learn, slowly.

        checks.whole("the number of states", n_states, 1, N_STEPS)
        drawings = _usable(labelled(drawings))
        if copies is None:
            copies = min(COPIES_IN_ALL // len(drawings), MAX_COPIES)
        rng = checks.generator(seed)
        examples = drawings + altered(drawings * checks.whole("copies", copies, 0, 100), rng)
        classifier = HMMClassifier(
            n_states, n_styles=n_styles, fit_prior=False, random_state=seed, threads=threads
        )
        labels = [str(drawing.label) for drawing in drawings]
        folds = np.tile(deal_folds(labels), 1 + copies)  # Copies are held out with their original.
        classifier.fit(pen_symbols(examples), labels * (1 + copies), groups=folds)
        y_known = all(drawing.y_known for drawing in drawings)
        trained_on = np.unique(fingerprints_of(drawings))
        recognizer = cls(classifier.fitted_, trained_on, either_way, y_known, EVEN)
        if not (twins := recognizer._twins(drawings, rng, threads)):
            return recognizer
        if not y_known:
            warnings.warn(
                f"upside down, {', '.join(map(repr, twins))} can be taken for another character; "
                "keep the y axis of later drawings the same way up, or give its direction for all",
                InputWarning,
                stacklevel=2,
            )
        return replace(recognizer, upside_down=UNLIKELY)

    def _twins(
        self, drawings: list[Drawing], rng: np.random.Generator, threads: int | None
    ) -> list[str]:
        """Return the characters that are lost when the direction of y is left to likelihood."""
        labels = np.array([drawing.label for drawing in drawings])
        chosen = [rng.choice(np.flatnonzero(labels == label), N_PROBES) for label in self.labels]
        probes = altered([Drawing(drawings[i].strokes) for i in np.ravel(chosen)], rng)
        ways = self._ways(probes, threads)
        told, untold = (np.exp(self._of_characters(ways, share)) for share in (0.0, EVEN))
        own = (told - untold).reshape(len(chosen), N_PROBES, -1).mean(axis=1).diagonal()
        return [label for label, loss in zip(self.labels, own, strict=True) if loss > TWIN_LOSS]

    @property
    def labels(self) -> tuple[str, ...]:
        """The characters, sorted."""
        return tuple(label for label in self.classes.labels.tolist() if label != NONE)

    @property
    def models(self) -> dict[str, tuple[HMM, ...]]:
        """The HMMs of each character's styles."""
        return {label: self.classes.of(label) for label in self.labels}

    def recognize(self, drawing: Drawing | Iterable[Any]) -> Reading:
        """Rank the characters for a `Drawing`, or for a list of strokes.

        The `label` is None for a scribble, a shape that is no character, or a blank.
        """
        if not isinstance(drawing, Drawing):
            drawing = Drawing(drawing)
        return self.recognize_many([drawing])[0]

    def recognize_many(self, drawings: Drawings, *, threads: int | None = None) -> list[Reading]:
        """Do the same for many drawings, or a file of them, far faster than one by one.

        Where the direction of y is not given, clear drawings help to settle it for doubtful ones.
        """
        return self.read(drawings, threads=threads)[0]

    def upright(self, drawings: Drawings) -> list[Drawing]:
        """Return the drawings as they were read: those that were upside down are turned over."""
        return list(self.read(drawings)[1])

    def read(
        self, drawings: Drawings, *, threads: int | None = None
    ) -> tuple[list[Reading], Iterator[Drawing]]:
        """Return what both `recognize_many` and `upright` do, for the work of one."""
        drawings = list(map(self._tidied, as_drawings(drawings)))
        ways = self._ways(drawings, threads)
        share = ways.share(self.upside_down)
        if self.y_known and self.upside_down == UNLIKELY:
            self._warn_of_direction(ways)
        ranked = rankings(self.labels, self._of_characters(ways, share))
        readings = [Reading(() if d.blank else r) for d, r in zip(drawings, ranked, strict=True)]
        turned = zip(drawings, ways.turned(share) > 0.5, strict=True)
        return readings, (d.transformed(UPSIDE_DOWN) if turn else d for d, turn in turned)

    def align(self, drawing: Drawing, label: str) -> Alignment:
        """Return the best `style` of a character for a drawing, and its 32 `states`."""
        self.classes.of(label)  # It refuses an unknown label.
        drawing = self._tidied(drawing)
        character = self.classes.labels.tolist().index(label)
        turned, backwards = self._ways([drawing]).best(character, self.upside_down)
        read = drawing.transformed(UPSIDE_DOWN) if turned else drawing
        found = self.classes.align(pen_symbols([read], backwards=backwards)[0], label)
        return Alignment(found.style, found.states[:: -1 if backwards else 1])

    def _warn_of_direction(self, ways: Ways) -> None:
        """Say so if an answer rests on taking the drawings as they come."""
        shares = map(ways.share, (UNLIKELY, 1 - UNLIKELY))
        up, down = (self._of_characters(ways, share).argmax(axis=1) for share in shares)
        if len(differing := np.flatnonzero(up != down)):
            at = differing[0]
            warnings.warn(
                f"drawing {at + 1} is {self.labels[up[at]]!r} as it stands, but "
                f"{self.labels[down[at]]!r} upside down; say which way its y axis points, with "
                "--y-down (as on a screen) or --y-up, or y_down= in Python",
                InputWarning,
                stacklevel=4,
            )

    def _tidied(self, drawing: Drawing) -> Drawing:
        return drawing.without_taps() if self.ignores_taps else drawing

    def _ways(self, drawings: Sequence[Drawing], threads: int | None = None) -> Ways:
        doubtful = [
            not (drawing.blank or (self.y_known and drawing.y_known)) for drawing in drawings
        ]
        return weigh_ways(self._shortlist, self.ink, drawings, doubtful, self.either_way, threads)

    def _of_characters(self, ways: Ways, share: float) -> Floats:
        """Return log P(character | drawing). A class "(none)" adds to what a row lacks of 1."""
        return ways.log_probabilities(share)[:, self.classes.labels != NONE]

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.classes)

    def save(self, file: FilePath) -> None:
        """Write the recogniser to one file."""
        content = {
            "classes": self.classes.to_dict(),
            "trained_on": self.trained_on,
            "either_way": self.either_way,
            "y_known": self.y_known,
            "upside_down": self.upside_down,
            "ink": self.ink and asdict(self.ink),
            "ignores_taps": self.ignores_taps,
        }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read what `save` wrote."""
        return storage.load(file, KIND, cls._from_dict, migrations={1: _from_format_1})

    @classmethod
    def _from_dict(cls, tree: dict[str, Any]) -> Self:
        classes = ClassModels.from_dict(tree["classes"])
        if len(classes.symbols.streams) != N_STREAMS or classes.labels.dtype.kind != "U":
            raise InputError("its models do not read pen strokes")
        if not 0 < tree["upside_down"] <= EVEN:
            raise InputError("its prior on the direction of y is damaged")
        return cls(
            classes,
            checked_fingerprints(tree["trained_on"]),
            bool(tree["either_way"]),
            bool(tree["y_known"]),
            tree["upside_down"],
            InkModels.from_dict(tree["ink"], len(classes.labels)) if tree.get("ink") else None,
            bool(tree.get("ignores_taps")),
        )

    @classmethod
    def shipped(cls) -> Self:
        """Return the recogniser of the digits "0" to "9", trained on pendigits and UNIPEN."""
        return replace(cls.load(hmm_datasets.embedded("handwriting-model")), ignores_taps=True)

    def __repr__(self) -> str:
        return f"<CharacterRecognizer of {', '.join(self.labels)}>"


def _usable(drawings: list[Drawing]) -> list[Drawing]:
    kept = [drawing for drawing in drawings if not drawing.blank]
    labels = {drawing.label for drawing in kept}
    if lost := sorted({d.label for d in drawings if d.label and d.label not in labels}):
        raise InputError(f"every drawing of {lost[0]!r} is blank")
    if len(labels) < 2:
        raise InputError(f"training needs two characters or more, not only {kept[0].label!r}")
    if n_blank := len(drawings) - len(kept):
        warnings.warn(f"left out {n_blank:,} blank drawing(s)", InputWarning, stacklevel=3)
    return kept


def _from_format_1(tree: dict[str, Any]) -> dict[str, Any]:
    """Those models took y to point up, and were never searched for twins."""
    return tree | {"y_known": True, "upside_down": UNLIKELY}
