"""Made-up training material: recordings in other voices and rooms, and noises of many kinds.

Everything here works on the power in mel bands, where sounds simply add.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from applications.speech.read import RATE, Samples
from applications.speech.spectrum import HOP, N_BANDS, Frames, mel_bands, mel_filters
from hmmcore.support import Array, Floats

WARPS = np.exp(np.linspace(-0.18, 0.18, 13)).tolist()  # From a large man to a woman or a child.
TONE_DB = 4  # The typical tilt of a microphone's response; finer ripples are weaker.
MAX_PADDING = 30  # Frames of silence added at each end.
NOISY_SHARE, NOISE_DB = 0.6, (-45, -10)  # Copies with background noise, and its level.
ECHOING_SHARE, ECHO_DB = 0.25, (-12, 3)
N_TALKERS, N_MURMURED = 3, 200  # At once in a murmur, and the recordings to draw them from.
CLICKED_SHARE, CLICK_DB = 0.2, (-20, 25)
N_NOISES, ROOM_DB = 128, (-70, -12)  # Enough for a small corpus, and the hiss behind them.
_ACROSS = np.linspace(0, 1, N_BANDS)
_RIPPLES = np.array([np.cos(np.pi * k * _ACROSS) / k for k in range(1, 5)])


def altered_copies(
    power: Frames, count: int, noises: Sequence[Frames], talk: Frames, rng: Generator
) -> Iterator[Frames]:
    """Yield the bands of a power spectrum as other speakers, microphones and rooms would give them.

    The background is hiss, one of the recorded `noises`, or a murmur made from the bands of `talk`.
    """
    for i in range(count):
        # One warp from each of `count` equal ranges, so that a few copies cover all voices.
        warp = WARPS[int((i + rng.random()) / count * len(WARPS))]
        before, after = rng.integers(MAX_PADDING, size=2)
        bands = np.zeros((before + len(power) + after, N_BANDS))
        bands[before:][: len(power)] = power @ mel_filters(warp) * _tone(rng)
        if rng.random() < ECHOING_SHARE:
            bands += _echo(bands, rng)
        peak = bands.sum(axis=1).max()
        if rng.random() < NOISY_SHARE:
            noise = _background(len(bands), noises, talk, rng)
            bands += _at_level(noise, peak, rng.uniform(*NOISE_DB))
        if rng.random() < CLICKED_SHARE:
            pause = bands[:before] if before > after else bands[len(bands) - after :]
            if len(pause) > MAX_PADDING // 3:
                click = _hiss(len(pause), rng) * _blow(len(pause), rng.uniform(0.2, 1.5), rng)
                pause += _at_level(click, peak, rng.uniform(*CLICK_DB))
        yield bands


def murmur_source(recordings: Sequence[Samples], rng: Generator) -> Frames:
    """Return the bands of a few recordings, end to end and equally loud."""
    chosen = (mel_bands(recordings[i]) for i in rng.permutation(len(recordings))[:N_MURMURED])
    return np.vstack([np.zeros((1, N_BANDS)), *(_at_level(bands, 1, 0) for bands in chosen)])


def made_up_noises(count: int, rng: Generator) -> Iterator[Frames]:
    """Yield hiss, hum and beeps that are steady, swell, come as a burst, or die away."""
    for i in range(count):
        length = int(rng.integers(60, 150))
        course = (
            np.ones((length, 1)),
            np.hanning(length)[:, None] ** 2,
            abs(np.arange(length)[:, None] - length / 2) < rng.uniform(5, 25),
            _blow(length, rng.uniform(0.5, 8), rng),
        )[i % 4]
        sound = _hiss(length, rng) * course if i // 4 % 2 else _hum(course, rng)
        room = _at_level(_hiss(length, rng), 1, rng.uniform(*ROOM_DB))
        yield _at_level(sound, 1, 0) + room


def _background(length: int, noises: Sequence[Frames], talk: Frames, rng: Generator) -> Array:
    kind = rng.integers(3)
    if kind == 0:
        voices = rng.integers(len(talk), size=(N_TALKERS, 1)) - np.arange(length)  # Backwards.
        return np.asarray(talk.take(voices, axis=0, mode="wrap").sum(axis=0) * _tone(rng))
    if kind == 1 and noises:
        return np.resize(noises[int(rng.integers(len(noises)))], (length, N_BANDS))
    return _hiss(length, rng)


def _echo(bands: Frames, rng: Generator) -> Array:
    """Return what a room adds to a sound: copies of it, each later and weaker than the last."""
    kept = np.exp(-1 / rng.uniform(1, 6))  # From frame to frame.
    echo = np.vstack((np.zeros(N_BANDS), (1 - kept) * bands[:-1]))
    for earlier, later in pairwise(echo):
        later += kept * earlier
    return np.asarray(echo * 10 ** (rng.uniform(*ECHO_DB) / 10))


def _tone(rng: Generator) -> Floats:
    return np.asarray(10 ** (TONE_DB * rng.standard_normal(len(_RIPPLES)) @ _RIPPLES / 10))


def _hiss(length: int, rng: Generator) -> Array:
    """Return noise of any colour from white to brown."""
    white = _white_noise()
    frames = white.take(rng.integers(len(white)) + np.arange(length), axis=0, mode="wrap")
    return np.asarray(frames * _tone(rng) * 10 ** (-rng.uniform(0, 4) * _ACROSS))


def _hum(course: Array, rng: Generator) -> Frames:
    """Return a tone of 50 to 3,000 Hz, pure or with harmonics, whose power follows a course."""
    pitch, amplitude = 50 * 60 ** rng.random(), np.sqrt(course.repeat(HOP), dtype=float)
    harmonics = np.arange(1, min(RATE / 2 / pitch, rng.choice([2, 2, 4, 20])))
    phases = np.outer(np.arange(len(amplitude)) * 2 * np.pi * pitch / RATE, harmonics)
    return mel_bands((np.sin(phases) @ (1 / harmonics) * amplitude).astype(np.float32))


def _blow(length: int, decay: float, rng: Generator) -> Floats:
    """Return the course of a sound that starts at once, and falls by 4 dB in `decay` frames."""
    since = np.arange(length)[:, None] - rng.uniform(1, length / 2)
    return np.asarray(np.exp(np.minimum(3 * since, -since / decay)))


def _at_level(bands: Array, reference: float, level_db: float) -> Array:
    """Scale a sound so that its peak is `level_db` above a reference power."""
    return np.asarray(bands / (bands.sum(axis=1).max() + 1e-20) * reference * 10 ** (level_db / 10))


@cache
def _white_noise() -> Frames:
    return mel_bands(np.random.default_rng(0).standard_normal(10 * RATE, np.float32))
