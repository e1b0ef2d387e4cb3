"""The speech demo: train on spoken digits and score the rest, then listen to a real voice."""

from pathlib import Path

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Recording, Score
from applications.recognition.confusion_plot import plot_confusion
from applications.speech.corpus import Example, read_examples
from applications.speech.evaluate import evaluate_recognizer
from applications.speech.features import N_CEPSTRA, features, trimmed
from applications.speech.layouts import FSDD_TEST_TAKES, find_clips
from applications.speech.model import N_STATES, NO_WORD, Recognition, WordRecognizer
from applications.speech.plot import plot_alignment
from applications.speech.spectrum import mel_bands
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

    shipped, extras = WordRecognizer.shipped(), hmm_datasets.embedded("spoken-extras")
    string, other = extras / "1-2-3-4.wav", extras / "hello.wav"
    files = sorted(hmm_datasets.embedded("spoken-digits").glob("*.wav"))
    digits = [_caption(file, file.stem, [shipped.recognize(file)]) for file in files]
    read = _caption(string, string.stem.replace("-", " "), shipped.split(string))
    refused = _caption(other, NO_WORD, [shipped.recognize(other)])
    n_right = sum(not recording.wrong for recording in digits)
    notes = ["The real recordings are by one woman, whom the shipped model was not trained on."]
    if not fsdd:
        notes.append("Synthetic speech is easier than real speech; --download fetches FSDD.")

    names = ("fsdd" if fsdd else "synthetic-digits", "spoken-digits")
    return DemoResult(
        title="Spoken words",
        question="Which digit was said?",
        answer=(
            f"It names {result.accuracy:.1%} of the held-out {'real' if fsdd else 'synthetic'} "
            f"digits, which is {_compared(result.accuracy, baseline)} matching them with stored "
            f"examples ({baseline:.1%}), and the shipped model gets {n_right} of a stranger's "
            f"{len(files)}."
        ),
        data=data,
        credit="; ".join(hmm_datasets.CATALOGUE[name].credit for name in names),
        method=(
            "Every 10 ms, mel cepstra become symbols from four codebooks, and each word has a "
            f"left-to-right HMM of {N_STATES} states, joined with models of silence, noise and "
            f"any other word. Trained on {len(train):,} recordings and scored on {len(test):,}, "
            f"{rest}."
        ),
        scores=[
            Score(
                "Accuracy" if fsdd else "Accuracy on synthetic voices",
                f"{result.accuracy:.1%}",
                f"{baseline:.1%} (nearest template)",
            ),
            Score("Real digits, shipped model", f"{n_right} of {len(files)}", "1 of 10 (guessing)"),
            Score("A real string, with no pauses", "wrong" if read.wrong else "right"),
            Score("A real word that is no digit", "accepted" if refused.wrong else "rejected"),
        ],
        figures={
            "accuracy": result.accuracy,
            "baseline_accuracy": baseline,
            "training_recordings": len(train),
            "test_recordings": len(test),
            "real_recordings_right": n_right,
            "real_string_right": int(not read.wrong),
            "other_word_rejected": int(not refused.wrong),
        },
        pictures=[
            Illustration(
                "speech",
                plot_alignment(shipped, string, split=True),
                "The shipped model listens to a string of digits.",
            ),
            Illustration(
                "speech-confusion",
                plot_confusion(result.confusion, f"{short}: {result.accuracy:.1%} right"),
                "What each held-out recording was taken for.",
            ),
        ],
        notes=notes,
        recordings=[read, refused, *digits],
        terms={
            "Spectrogram": "A picture of sound: time runs across, pitch runs up, and dark is loud.",
            "State": "One step of a word, about a third of a speech sound.",
            "Nearest template": "The label of the most similar training recording.",
            NO_WORD: "Silence, noise, or a word outside the vocabulary.",
        },
    )


def _caption(file: Path, right: str, heard: list[Recognition]) -> Recording:
    words = " ".join(each.word or NO_WORD for each in heard) or NO_WORD
    sure = ", ".join(percent(each.confidence) for each in heard if each.word)
    caption = f"{file.stem}, heard as {words}" + (f" ({sure})" if sure else "")
    return Recording(file, caption, wrong=words != right)


def _compared(ours: float, theirs: float) -> str:
    return "better than" if ours > theirs else "worse than" if ours < theirs else "as good as"


def _nearest_template(train: list[Example], test: list[Example]) -> float:
    """Return the accuracy of stretching all words to one length, and taking the most similar."""

    def template(example: Example) -> Array:
        frames = features(mel_bands(example.samples))
        cepstra = trimmed(frames)[:, :N_CEPSTRA]
        return cepstra[np.arange(TEMPLATE_FRAMES) * len(cepstra) // TEMPLATE_FRAMES].ravel()

    nearest = KNeighborsClassifier(1).fit(list(map(template, train)), [e.words[0] for e in train])
    return float(nearest.score(list(map(template, test)), [e.words[0] for e in test]))
