"""The character recogniser beside hmmlearn and scikit-learn, on pendigits' unseen writers.

python -m benchmarks.handwriting
"""

import time

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import hmm_datasets
from applications import HMMClassifier
from applications.handwriting import (
    CharacterRecognizer,
    evaluate_recognizer,
    pen_symbols,
    read_drawings,
    resample,
)
from applications.handwriting.model import N_STATES, N_STYLES
from applications.handwriting.symbols import DIRECTION, GRID, N_ANGLES, POSITION
from benchmarks import harness, hmmlearn_classifier
from benchmarks.hmmlearn_classifier import HmmlearnClassifier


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


SYSTEMS = {
    "hmm-suite": (
        HMMClassifier(N_STATES, n_styles=N_STYLES, fit_prior=False, threads=1),
        pen_symbols,
    ),
    "hmmlearn categorical": (HmmlearnClassifier("categorical", N_ANGLES * GRID**2), symbols),
    "hmmlearn Gaussian": (HmmlearnClassifier("gaussian"), vectors),
    "scikit-learn nearest neighbour": (KNeighborsClassifier(1), flat),
    "scikit-learn SVC": (SVC(C=10), flat),
}


def main():
    flags = harness.parser(__doc__)
    flags.parse_args()
    folder = hmm_datasets.locate("pendigits") or flags.error("run `hmm data fetch pendigits` first")
    train, test = (read_drawings(folder / f"pendigits-{part}") for part in ("train", "test"))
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
    shipped = evaluate_recognizer(CharacterRecognizer.shipped(), test)
    reduced = evaluate_recognizer(
        CharacterRecognizer.shipped(), hmm_datasets.embedded("pendigits-8-points")
    )
    run = harness.run_process(
        [*harness.HMM, "handwriting", "evaluate", folder / "pendigits-test"], 2
    )
    harness.publish(
        "handwriting",
        f"""
## Handwritten digits

Pendigits' trajectories: {len(train):,} digits by 30 writers train, and {len(test):,} by 14 others
test. One thread, from strokes to answers. All systems see the same 32 steps of each drawing.
hmmlearn has one left-to-right model of {hmmlearn_classifier.N_STATES} states for each digit, over
pairs of direction and position, or Gaussians of both; scikit-learn gets both as one vector, and
its SVC has C = 10.

{harness.table(["", "Accuracy", "Training", "Recognising a digit"], rows)}

The shipped model scores {shipped.accuracy:.2%} on those writers, with a mean confidence of
{shipped.confidences.mean():.1%}, and {reduced.accuracy:.2%} on the 8-point form of their digits.
`hmm handwriting evaluate` on the test file takes {harness.duration(run.seconds)} and
{run.peak_mb:.0f} MB, start-up included.

{harness.machine("hmmlearn", "scikit-learn")}
""",
    )


if __name__ == "__main__":
    main()
