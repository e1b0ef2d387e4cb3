"""Rebuild the shipped recogniser of spoken digits from FSDD and the corpus "voices".

    python datasets/train_spoken_digits.py

FSDD's official test set, takes 0 to 4, is left out. Every speaker of "voices" is used, so the
benchmark measures a twin, which it trains by `train` without the test speakers.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import hmm_datasets
from applications.speech import Clip, WordRecognizer, find_clips, read_transcripts

N_STATES = 14
UNKNOWN = 0.15
FSDD_TAKES = range(5, 20)  # More of these six men would outweigh the other speakers.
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
THINNED = 2  # Of four-digits, one recording in this many is used, or its digits win too often.


def folder_of(clip: Clip) -> str:
    return Path(str(clip.audio)).parent.name


def quarter_of(clip: Clip) -> int:
    """Deal the speakers into quarters. Quarter 0 is for testing; settings come from the others."""
    return hashlib.sha256(str(clip.speaker).encode()).digest()[0] % 4


def voices() -> list[Clip]:
    return read_transcripts(hmm_datasets.fetch("voices") / "transcripts.tsv")


def train(clips: Iterable[Clip]) -> WordRecognizer:
    """Train on FSDD and on these clips of "voices"."""
    chosen, seen = find_clips(hmm_datasets.fetch("fsdd"), FSDD_TAKES), Counter[str]()
    for clip in clips:
        seen[folder := folder_of(clip)] += 1
        if folder != "four-digits" or seen[folder] % THINNED == 0:
            chosen.append(replace(clip, word="<unk>") if folder == "other-words" else clip)
    copies = [COPIES[folder_of(clip)] for clip in chosen]
    return WordRecognizer.train(chosen, n_states=N_STATES, copies=copies, unknown=UNKNOWN)


def main() -> None:
    file, recognizer = hmm_datasets.location("spoken-digits-model"), train(voices())
    recognizer.save(file)
    print(f"{file}: {len(recognizer.trained_on):,} recordings, {file.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
