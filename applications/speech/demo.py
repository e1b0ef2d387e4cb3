"""The speech demo: train on spoken digits, score the rest, and listen to ten real recordings."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Recording, Score
from applications.recognition.confusion_plot import plot_confusion
from applications.speech.corpus import Example, read_examples
from applications.speech.evaluate import evaluate_recognizer
from applications.speech.features import N_CEPSTRA, word_features
from applications.speech.layouts import FSDD_TEST_TAKES, find_clips
from applications.speech.model import N_STATES, NO_WORD, WordRecognizer
from applications.speech.plot import plot_alignment
from applications.speech.read import RATE
from applications.terminal import percent
from hmmcore.support import Array

TEMPLATE_FRAMES = 20
N_TEST_VOICES = 4


def run(download: bool = False) -> DemoResult:
    """Train and score on FSDD if it is on disk, and otherwise on synthetic voices."""
    fsdd = hmm_datasets.fetch("fsdd") if download else hmm_datasets.locate("fsdd")
    clips = find_clips(fsdd or hmm_datasets.embedded("synthetic-digits"))
    if fsdd:
        data, short = "FSDD, the Free Spoken Digit Dataset: six men", "FSDD"
        held = [clip.take in FSDD_TEST_TAKES for clip in clips]
        rest = "the official test set"
    else:
        data, short = "Synthetic digits in twelve eSpeak NG voices (embedded)", "Synthetic voices"
        voices = sorted({str(clip.speaker) for clip in clips})
        held = [clip.speaker in voices[:: len(voices) // N_TEST_VOICES] for clip in clips]
        rest = f"all from {N_TEST_VOICES} other synthetic voices"
    examples = read_examples(clips)
    train = [e for e, out in zip(examples, held, strict=True) if not out]
    test = [e for e, out in zip(examples, held, strict=True) if out]
    result = evaluate_recognizer(WordRecognizer.train(train), test)
    baseline = _nearest_template(train, test)

    shipped, real = WordRecognizer.shipped(), hmm_datasets.embedded("spoken-digits")
    files = sorted(real.glob("*.wav"))
    heard = {file: shipped.recognize(file) for file in files}
    n_right = sum(each.word == file.stem for file, each in heard.items())
    notes = [
        "The ten real recordings are by a woman. The shipped model, trained on FSDD's six men, "
        f"hears them as {' '.join(each.word or NO_WORD for each in heard.values())}."
    ]
    if not fsdd:
        notes.append("Synthetic speech is easier than real speech; --download fetches FSDD.")

    names = ("fsdd" if fsdd else "synthetic-digits", "spoken-digits")
    return DemoResult(
        title="Spoken words",
        question="Which digit was said?",
        data=data,
        credit="; ".join(hmm_datasets.CATALOGUE[name].credit for name in names),
        method=(
            "Every 10 ms, mel cepstra become symbols from four codebooks, and each word has a "
            f"left-to-right HMM of {N_STATES} states. Trained on {len(train):,} recordings and "
            f"scored on {len(test):,}, {rest}."
        ),
        scores=[
            Score(
                "Accuracy" if fsdd else "Accuracy on synthetic voices",
                f"{result.accuracy:.1%}",
                f"{baseline:.1%} (nearest template)",
            ),
            Score(
                "Real recordings, shipped model", f"{n_right} of {len(files)}", "1 of 10 (guessing)"
            ),
        ],
        figures={
            "accuracy": result.accuracy,
            "baseline_accuracy": baseline,
            "training_recordings": len(train),
            "test_recordings": len(test),
            "real_recordings_right": n_right,
        },
        pictures=[
            Illustration(
                "speech",
                plot_alignment(shipped, real / "6.wav", real / "7.wav"),
                "Two real recordings, and the states that the shipped model passes through.",
            ),
            Illustration(
                "speech-confusion",
                plot_confusion(result.confusion, f"{short}: {result.accuracy:.1%} right"),
                "What each held-out recording was taken for.",
            ),
        ],
        notes=notes,
        recordings=[
            Recording(file, f"{file.stem}, heard as {each.word} ({percent(each.confidence)})")
            for file, each in heard.items()
        ],
    )


def _nearest_template(train: list[Example], test: list[Example]) -> float:
    """Return the accuracy of stretching all words to one length, and taking the most similar."""

    def template(example: Example) -> Array:
        cepstra = word_features((example.samples, RATE))[:, :N_CEPSTRA]
        return cepstra[np.arange(TEMPLATE_FRAMES) * len(cepstra) // TEMPLATE_FRAMES].ravel()

    nearest = KNeighborsClassifier(1).fit(list(map(template, train)), [e.words[0] for e in train])
    return float(nearest.score(list(map(template, test)), [e.words[0] for e in test]))
