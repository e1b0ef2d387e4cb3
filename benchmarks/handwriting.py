"""The character recogniser beside hmmlearn and scikit-learn, on writers that it has not seen.

python -m benchmarks.handwriting             # pendigits
python -m benchmarks.handwriting --tablets   # UNIPEN, and drawings that are no digit
"""

import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import hmm_datasets
from applications.handwriting import (
    CharacterRecognizer,
    Drawing,
    evaluate_recognizer,
    pen_symbols,
    read_drawings,
    resample,
)
from applications.handwriting.corpus import altered
from applications.handwriting.symbols import DIRECTION, GRID, N_ANGLES, POSITION
from benchmarks import harness, hmmlearn_classifier
from benchmarks.hmmlearn_classifier import HmmlearnClassifier

sys.path.append(str(Path(__file__).parents[1] / "datasets"))  # Its scripts are not installed.
recipe, MARKS = import_module("train_handwriting"), import_module("synthetic_strokes").MARKS

FOLDS = {"syn": {"syn"}, "apa, apb, app": {"apa", "apb", "app"}}  # The other owners are a third.
TURNS = np.linspace(0, 1, 60)
SHAPES = {
    "star": [[(np.sin(a), np.cos(a)) for a in np.arange(6) * 0.8 * np.pi]],
    "spiral": [np.c_[TURNS * np.cos(18 * TURNS), TURNS * np.sin(18 * TURNS)]],
    "wave": [np.c_[3 * TURNS, 0.6 * np.sin(12 * TURNS)]],
    "dash": [[(0, 0), (1, 0)]],
    "A": [[(0, 0), (1, 3), (2, 0)], [(0.4, 1), (1.6, 1)]],
    "H": [[(0, 3), (0, 0)], [(2, 3), (2, 0)], [(0, 1.5), (2, 1.5)]],
    "W": [[(0, 3), (1, 0), (2, 2), (3, 0), (4, 3)]],
    "house": [[(0, 0), (0, 2), (1, 3), (2, 2), (2, 0), (0, 0)]],
    "K": [[(0, 3), (0, 0)], [(2, 3), (0, 1.5), (2, 0)]],
    "N": [[(0, 0), (0, 3), (2, 0), (2, 3)]],
    "T": [[(0, 3), (2, 3)], [(1, 3), (1, 0)]],
    "E": [[(2, 3), (0, 3), (0, 0), (2, 0)], [(0, 1.5), (1.5, 1.5)]],
    "M": [[(0, 0), (0, 3), (1.5, 1), (3, 3), (3, 0)]],
    "#": [[(1, 3), (1, 0)], [(2, 3), (2, 0)], [(0, 2), (3, 2)], [(0, 1), (3, 1)]],
}
UNSEEN = {  # Scored only after the model was fixed.
    "square": [[(0, 2), (2, 2), (2, 0), (0, 0), (0, 2)]],
    "diamond": [[(1, 3), (0, 1.5), (1, 0), (2, 1.5), (1, 3)]],
    "hourglass": [[(0, 3), (2, 3), (0, 0), (2, 0), (0, 3)]],
    "flag": [[(0, 0), (0, 4), (2, 3), (0, 2)]],
    "stairs": [[(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, 3), (3, 3)]],
    "envelope": [[(0, 2), (0, 0), (3, 0), (3, 2), (0, 2)], [(0, 2), (1.5, 1), (3, 2)]],
    "fish": [np.c_[np.cos(5 * TURNS - 2.5), 0.4 * np.sin(10 * TURNS - 5)]],
    "U": [[(0, 3), (0, 1), (0.3, 0.3), (1, 0), (1.7, 0.3), (2, 1), (2, 3)]],
    "R": [[(0, 3), (0, 0)], [(0, 3), (1.4, 2.9), (1.8, 2.3), (1.4, 1.6), (0, 1.5), (2, 0)]],
    "π": [[(0, 2), (3, 2)], [(1, 2), (0.8, 0)], [(2, 2), (2.2, 0)]],
}


def symbols(drawings):
    """Return one symbol a step: the pair of direction and position."""
    codes = pen_symbols(drawings)["code"][..., 0]
    return (codes[..., DIRECTION] * GRID**2 + codes[..., POSITION])[..., None]


def vectors(drawings):
    """Return the position and the unit direction at each step."""
    points = resample(drawings)[0]
    moves = np.diff(points, axis=1)
    headings = np.arctan2(moves[..., 1:], moves[..., :1])
    return np.concatenate((points[:, 1:], np.cos(headings), np.sin(headings)), axis=-1)


def flat(drawings):
    return vectors(drawings).reshape(len(drawings), -1)


class Ours:
    """The recogniser with its default settings, in the shape of its peers."""

    def fit(self, drawings, labels):
        self.recognizer = CharacterRecognizer.train(drawings, threads=1)

    def predict(self, drawings):
        return labels_of(self.recognizer.recognize_many(drawings, threads=1))


def labels_of(items):
    return np.array([item.label for item in items])


def untold(drawings, y_sign):
    """Return drawings that do not say which way their y axis points."""
    return [Drawing([s * (1, y_sign) for s in d.strokes], d.label) for d in drawings]


SYSTEMS = {
    "hmm-suite": (Ours(), list),
    "hmmlearn categorical": (HmmlearnClassifier("categorical", N_ANGLES * GRID**2), symbols),
    "hmmlearn Gaussian": (HmmlearnClassifier("gaussian"), vectors),
    "scikit-learn nearest neighbour": (KNeighborsClassifier(1), flat),
    "scikit-learn SVC": (SVC(C=10), flat),
}


def pendigits(folder):
    train, test = (
        read_drawings(folder / f"pendigits-{p}", y_down=False) for p in ("train", "test")
    )
    labels, truth = ([drawing.label for drawing in part] for part in (train, test))
    CharacterRecognizer.train(train[:100]).recognize(test[0])  # Compile before any timing.

    rows = []
    with threadpool_limits(1):
        for name, (model, encode) in SYSTEMS.items():
            begin = time.perf_counter()
            model.fit(encode(train), labels)
            trained = time.perf_counter()
            accuracy = np.mean(model.predict(encode(test)) == np.array(truth))
            times = trained - begin, (time.perf_counter() - trained) / len(test)
            rows.append([name, f"{accuracy:.2%}", *map(harness.duration, times)])
    recognizer = CharacterRecognizer.shipped()
    shipped, turned = (evaluate_recognizer(recognizer, untold(test, sign)) for sign in (1, -1))
    seconds = harness.best_of(lambda: recognizer.recognize_many(untold(test, 1), threads=1), 2)
    alone = harness.best_of(lambda: recognizer.recognize(test[0].strokes))
    points = read_drawings(hmm_datasets.embedded("pendigits-8-points"))
    theirs = recipe.rows_of_training_writers(train, test)
    seen = {row.points.tobytes() for row in theirs}
    reduced = evaluate_recognizer(recognizer, [p for p in points if p.points.tobytes() not in seen])
    run = harness.run_process(
        [*harness.HMM, "handwriting", "evaluate", folder / "pendigits-test"], 2
    )
    harness.publish(
        "handwriting",
        f"""
## Handwritten digits

Pendigits' trajectories: {len(train):,} digits by 30 writers train, and {len(test):,} by 14 others
test. One thread, from strokes to answers. All systems see the same 32 steps of each drawing, the
right way up. Ours may answer "none of these", which counts as wrong.
hmmlearn has one left-to-right model of {hmmlearn_classifier.N_STATES} states for each digit, over
pairs of direction and position, or Gaussians of both; scikit-learn gets both as one vector, and
its SVC has C = 10.

{harness.table(["", "Accuracy", "Training", "Recognising a digit"], rows)}

The shipped model, not told the direction of y, scores {shipped.accuracy:.2%} on those writers with
y up and {turned.accuracy:.2%} with y down, at a mean confidence of
{shipped.confidences.mean():.1%}, and {reduced.accuracy:.2%} on the 8-point form of their digits. It
takes {harness.duration(seconds / len(test))} for a digit in a batch, and {harness.duration(alone)}
for one alone.
Six candidates for the shipped model have been scored on these writers. The last, which is shipped,
was chosen beforehand by cross-validation over the training writers and UNIPEN's tablets. It is not
the best of them here: the fifth, which did worse in that cross-validation, scored 99.29%.
`hmm handwriting evaluate` on the test file takes {harness.duration(run.seconds)} and
{run.peak_mb:.0f} MB, start-up included.

{harness.machine("hmmlearn", "scikit-learn")}
""",
    )


def strangers():
    """Return synthetic drawings that are no digit, by kind."""
    rng = np.random.default_rng(1)
    headings = rng.normal(0, 0.6, (300, 80)).cumsum(axis=1) + rng.uniform(0, 7, (300, 1))
    shapes = {f"{name} †": strokes for name, strokes in MARKS.items()} | SHAPES
    shapes |= {f"{name} ‡": strokes for name, strokes in UNSEEN.items()}
    return {
        "Random curves": [Drawing([np.c_[np.cos(a), np.sin(a)].cumsum(axis=0)]) for a in headings],
        "Random zigzags": [Drawing([rng.random((rng.integers(6, 14), 2))]) for _ in range(300)],
        **{name: altered([Drawing(strokes)] * 50, rng) for name, strokes in shapes.items()},
    }


def tablets():
    (pens, reduced), owners = recipe.pendigits(), recipe.unipen()
    rest = owners.keys() - set().union(*FOLDS.values())
    columns = {}
    for name, held in (FOLDS | {f"{len(rest)} others": rest}).items():
        train = [d for owner in owners if owner not in held for d in owners[owner]]
        test = [d for owner in owners if owner in held for d in owners[owner]]
        recognizer = recipe.train(pens, reduced, train)
        told = labels_of(recognizer.recognize_many(test))
        answers = {
            "Told the direction of y": told,
            "Not told, y up": labels_of(recognizer.recognize_many(untold(test, 1))),
            "Not told, y down": labels_of(recognizer.recognize_many(untold(test, -1))),
            "Not told, one drawing at a time": labels_of(
                map(recognizer.recognize, untold(test, -1))
            ),
        }
        for peer in ("scikit-learn nearest neighbour", "scikit-learn SVC"):
            model = SYSTEMS[peer][0].fit(flat(pens + train), labels_of(pens + train))
            answers[f"{peer}, told"] = model.predict(flat(test))
        column = {row: found == labels_of(test) for row, found in answers.items()}
        column['Answered "none of these", when told'] = np.equal(told, None)
        columns[f"{name} ({len(test):,})"] = column
    rows = []
    for row in column:
        parts = [each[row] for each in columns.values()]
        rows.append([row, *(f"{part.mean():.2%}" for part in (*parts, np.concatenate(parts)))])

    shipped, refused = CharacterRecognizer.shipped(), []
    for kind, drawings in strangers().items():
        confidences = np.array([shipped.recognize(drawing).confidence for drawing in drawings])
        refused.append([kind, *(f"{x.mean():.0%}" for x in (confidences == 0, confidences > 0.9))])
    harness.publish(
        "handwriting-tablets",
        f"""
## Other tablets

UNIPEN's digits come from {len(owners)} owners of tablets. Each column is scored by a model trained
as the shipped one is, but without those owners. The last two groups were used to choose settings,
so their figures are a little optimistic; the first was not. "None of these" counts as wrong. The
peers learn the same real trajectories, without altered copies.

{harness.table(["Accuracy", *columns, "All"], rows)}

## Drawings that are no digit

How often the shipped model answers "none of these" for synthetic drawings, given one at a time with
no direction of y. The named shapes are randomly slanted and stretched. The model learned from
other copies of those marked †, so their figures flatter it. It also learned from random curves,
polygons and lines, some of which resemble the rest. Those marked ‡ were first scored after the
model was fixed; the others were looked at while settings were chosen. No real drawings of other
characters were scored.

{harness.table(["Drawing", "Rejected", "A digit at over 90%"], refused)}
""",
    )


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("--tablets", action="store_true", help="score UNIPEN, which is slower")
    chosen = flags.parse_args()
    folder = hmm_datasets.locate("pendigits") or flags.error("run `hmm data fetch pendigits` first")
    if chosen.tablets:
        tablets()
    else:
        pendigits(folder)


if __name__ == "__main__":
    main()
