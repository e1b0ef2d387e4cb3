"""Rebuild the synthetic spoken digits that the speech demo uses when FSDD is not on disk.

    python datasets/synthesise_digits.py

It needs the program espeak-ng. A "speaker" is one of its voice variants in one of its English
accents, and each take has another speed and pitch.
"""

import io
import shutil
import subprocess
import sys

import numpy as np
import soundfile

import hmm_datasets
from applications.speech import RATE, read_audio

VOICES = {
    "synthetic-m1": "en-us+m1",
    "synthetic-m2": "en-gb+m2",
    "synthetic-m3": "en-gb-scotland+m3",
    "synthetic-m4": "en-029+m4",
    "synthetic-m6": "en-gb-x-rp+m6",
    "synthetic-m7": "en-us-nyc+m7",
    "synthetic-f1": "en-gb-x-gbclan+f1",
    "synthetic-f2": "en-us+f2",
    "synthetic-f3": "en-gb+f3",
    "synthetic-f4": "en-gb-x-gbcwmd+f4",
    "synthetic-klatt": "en-us+klatt",
    "synthetic-klatt3": "en-gb+klatt3",
}
TAKES = 3
WORDS_A_MINUTE = (150, 220)
PITCH = (30, 70)  # Of espeak-ng's 0 to 99.
PEAK = 0.06  # Quiet samples need fewer bits, which keeps the set small; 66 dB of range remain.
AUDIBLE = 0.005  # Of the peak. The silence and echo that follow a word are cut off.


def speak(text: str, voice: str, speed: int, pitch: int) -> np.ndarray:
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(speed), "-p", str(pitch), text]
    sound = subprocess.run(command, capture_output=True, check=True).stdout
    samples = read_audio(soundfile.read(io.BytesIO(sound)))
    samples /= abs(samples).max()
    audible = np.flatnonzero(abs(samples - np.median(samples[-100:])) > AUDIBLE)
    return PEAK * samples[audible[0] : audible[-1] + 1]


def main() -> None:
    if not shutil.which("espeak-ng"):
        sys.exit("This script needs the program espeak-ng.")
    folder = hmm_datasets.location("synthetic-digits")
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.flac"):
        old.unlink()
    rng = np.random.default_rng(0)
    for speaker, voice in VOICES.items():
        for digit in range(10):
            for take in range(TAKES):
                speed, pitch = int(rng.integers(*WORDS_A_MINUTE)), int(rng.integers(*PITCH))
                samples = speak(str(digit), voice, speed, pitch)
                soundfile.write(folder / f"{digit}_{speaker}_{take}.flac", samples, RATE)
    sizes = [file.stat().st_size for file in folder.glob("*.flac")]
    print(f"{folder}: {len(sizes)} recordings, {sum(sizes):,} bytes")


if __name__ == "__main__":
    main()
