"""Made-up sounds for the tests of speech."""

import numpy as np
import soxr

from applications.speech import RATE

TIME = np.arange(RATE) / RATE


def noise(seconds=1.0, slope=0.0, seed=0):
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=int(seconds * RATE)))
    samples = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** (slope / 2))
    return samples / samples.std()


def in_a_room(samples, rate=48_000, seed=0):
    """Return a word as a browser records it: after digital silence, in hiss, between two clicks."""
    rng, word = np.random.default_rng(seed), soxr.resample(samples / abs(samples).max(), RATE, rate)
    sound = np.pad(0.1 * word, rate) + rng.normal(0, 3e-4, len(word) + 2 * rate)
    click = rng.normal(0, 0.3, rate // 20) * np.exp(-np.arange(rate // 20) / rate / 0.003)
    sound[rate // 4 :][: len(click)] += click
    sound[-len(click) :] += click
    sound[: rate // 10] = 0
    return sound, rate


def arbitrary_audio(rng, word):
    length = int(rng.choice([0, 1, 799, 800, 801, 900, rng.integers(1000, 20_000)]))
    time = np.arange(length)
    sounds = [
        rng.standard_cauchy(length),
        np.resize(word[:: rng.choice([-1, 1])], length),
        np.sin(time * rng.uniform(0, np.pi) * (1 + time * rng.choice([0, 1e-4]))),
        (rng.random(length) < rng.choice([1e-4, 1e-2])) * 1.0,
        np.ones(length),
    ]
    dying = np.exp(-abs(time - rng.uniform(0, length)) / 10 ** rng.uniform(0, 5))
    sound = sounds[rng.integers(len(sounds))] * dying * 10 ** rng.uniform(-30, 10)
    return sound, int(rng.choice([4000, 8000, 8000, 11_025, 48_000]))
