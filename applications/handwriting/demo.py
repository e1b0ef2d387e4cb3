"""The handwriting demo: train on pen-written digits, and read the rest."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.handwriting.drawing import Drawing
from applications.handwriting.evaluate import evaluate_recognizer
from applications.handwriting.model import N_STATES, N_STYLES, CharacterRecognizer
from applications.handwriting.plot import plot_states
from applications.handwriting.read import read_drawings
from applications.handwriting.symbols import N_STEPS, resample
from applications.recognition.answer import NONE
from applications.recognition.confusion_plot import plot_confusion
from hmmcore.support import Floats

SAMPLE_TRAINING, SAMPLE_TEST = 4000, 1000  # Of the embedded rows; enough, and quick.


def run(download: bool = False) -> DemoResult:
    """Train and score on the pen trajectories if they are on disk, or else the 8-point sample."""
    folder = hmm_datasets.fetch("pendigits") if download else hmm_datasets.locate("pendigits")
    if folder:
        name, data = "pendigits", "Pendigits pen trajectories"
        train, test = (
            read_drawings(folder / f"pendigits-{part}", y_down=False) for part in ("train", "test")
        )
        split = f"{len(train):,} digits by 30 writers and scored on {len(test):,} by 14 others"
        notes = []
    else:
        name, data = "pendigits-8-points", "Pendigits, eight points a digit (embedded sample)"
        drawings = read_drawings(hmm_datasets.embedded(name), y_down=False)
        train, test = drawings[:SAMPLE_TRAINING], drawings[-SAMPLE_TEST:]
        split = f"{len(train):,} digits and scored on {len(test):,} others"
        notes = [
            "The same writers are on both sides of this split, which suits the nearest neighbour. "
            "--download fetches the full trajectories, and scores writers who were not seen."
        ]
    recognizer = CharacterRecognizer.train(train)
    result = evaluate_recognizer(recognizer, test)
    nearest = KNeighborsClassifier(1).fit(_flat(train), [drawing.label for drawing in train])
    baseline = float(nearest.score(_flat(test), [drawing.label for drawing in test]))
    one_each = {drawing.label: drawing for drawing in reversed(test)}

    verdict = "better than" if result.accuracy > baseline else "no better than"

    return DemoResult(
        answer=(
            f"It reads {result.accuracy:.1%} of {len(result.truth):,} new digits correctly, which "
            f"is {verdict} copying the label of the most similar training digit ({baseline:.1%})."
        ),
        terms={
            "State": "One stage of writing a digit, such as the top bar of a 7.",
            "Style": "One way of writing a digit, such as a 7 with or without a crossbar.",
            "Nearest neighbour": "The baseline: it gives the label of the most similar drawing.",
            NONE: "The answer for a drawing that is like no digit. It counts as a mistake.",
        },
        title="Handwriting",
        question="Which digit did the pen write?",
        data=data,
        credit=hmm_datasets.CATALOGUE[name].credit,
        method=(
            f"The pen's path becomes {N_STEPS} steps of direction, position, turn and lift, and "
            f"each digit has {N_STYLES} left-to-right HMMs of {N_STATES} states, one for each "
            f"style of writing it. Trained on {split}."
        ),
        scores=[Score("Accuracy", f"{result.accuracy:.1%}", f"{baseline:.1%} (nearest neighbour)")],
        figures={
            "accuracy": result.accuracy,
            "baseline_accuracy": baseline,
            "training_drawings": len(train),
            "test_drawings": len(result.truth),
        },
        pictures=[
            Illustration(
                "handwriting",
                plot_states(recognizer, *(one_each[label] for label in recognizer.labels)),
                "The first held-out drawing of each digit, coloured by state from the dot on.",
            ),
            Illustration(
                "handwriting-confusion",
                plot_confusion(result.confusion, f"Pendigits: {result.accuracy:.1%} right"),
                "What each held-out digit was taken for.",
            ),
        ],
        notes=notes,
    )


def _flat(drawings: list[Drawing]) -> Floats:
    return np.reshape(resample(drawings)[0], (len(drawings), -1))
