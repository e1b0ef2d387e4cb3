"""Rebuild the shipped recogniser of spoken digits from FSDD and the corpus "voices".

    python datasets/train_spoken_digits.py

FSDD's official test set, takes 0 to 4, is left out. Every speaker of "voices" is used, so the
benchmark measures a twin, which it trains by `train` without the test speakers.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

import hmm_datasets
from applications.speech import Clip, WordRecognizer, find_clips, read_transcripts
from applications.speech.layouts import FSDD_TRAINING_TAKES
from applications.speech.model import KIND
from hmmcore import storage

N_STATES = 14
UNKNOWN = 0.04  # Keeps about 99% of strangers' right answers, and rejects most new words.
# Altered copies of each recording: the most where there are the fewest speakers for each word.
COPIES = {
    "ten-digits": 14,
    "an4": 7,
    "children": 7,
    "four-digits": 1,
    "other-words": 1,
    "noise": 1,
    "recordings": 1,  # FSDD.
}


def folder_of(clip: Clip) -> str:
    return Path(str(clip.audio)).parent.name


def quarter_of(clip: Clip) -> int:
    """Deal the speakers into quarters. Quarter 0 is for testing; settings come from the others."""
    return hashlib.sha256(str(clip.speaker).encode()).digest()[0] % 4


def voices() -> list[Clip]:
    return read_transcripts(hmm_datasets.fetch("voices") / "transcripts.tsv")


def train(clips: Iterable[Clip]) -> WordRecognizer:
    """Train on FSDD and on these clips of "voices"."""
    chosen = find_clips(hmm_datasets.fetch("fsdd"), FSDD_TRAINING_TAKES)
    chosen += [replace(c, word="<unk>") if folder_of(c) == "other-words" else c for c in clips]
    copies = [COPIES[folder_of(clip)] for clip in chosen]
    return WordRecognizer.train(chosen, n_states=N_STATES, copies=copies, unknown=UNKNOWN)


def halve(file: Path) -> None:
    """Store the emissions as float16, for a smaller package. Loading scales each row to 1."""
    tree = storage.load(file, KIND, dict)
    for part in tree["parts"].values():
        part["emission"] = (part["emission"] * 2**15).astype(np.float16)
    storage.save(file, KIND, tree)


def main() -> None:
    file, recognizer = hmm_datasets.location("spoken-digits-model"), train(voices())
    recognizer.save(file)
    halve(file)
    print(f"{file}: {len(recognizer.trained_on):,} recordings, {file.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
