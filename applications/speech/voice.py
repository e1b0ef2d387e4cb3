"""Telling a voice from hiss, hum, beeps and knocks, by tests that know no language or speaker."""

import numpy as np
from scipy.fft import dct
from scipy.ndimage import uniform_filter1d

from applications.speech.spectrum import BAND, Frames, decibels

MIN_FRAMES = 7
LAG = 3  # Frames this far apart share no samples, so noise gives them nothing in common.
DEPTH = 1e-3  # Detail more than 30 dB under a frame's peak belongs to the background.
N_SHAPE_TERMS = 9  # The first cosine terms of a spectrum are its outline; the rest, harmonics.

MOVING = 1.0  # In dB². Noise of any colour stays under 0.7; a typical word has over 10.
FEW_FRAMES = 20  # With fewer, noise may seem to move by chance, so more is asked.
STEADY = 4.5  # In dB². The typical jitter of noise is about 3.
SWELL_DB = 3  # A vowel rises and falls by more than this, and a machine does not.
PEAK_BINS = 10
RESONANT = (0.27, 0.96)  # The share of power in those bins: noise has less, a beep more.
BROADBAND = 0.36
HARMONIC = 0.3
BRIEF_FRAMES = 45  # A shorter vowel may be too creaky to show harmonics.


def sounds_like_speech(power: Frames) -> bool:
    """Tell whether the power spectra of a sound's loud frames are those of speech.

    In nearly every word the outline of the spectrum moves smoothly, as the mouth does, whereas
    that of noise only jitters, however its loudness varies. What remains is the word of one
    steady vowel, which swells, and has resonances and harmonics.
    """
    if len(power) < MIN_FRAMES:
        return False
    outline = _outline(power)
    chance = max(1.0, FEW_FRAMES / len(power))
    if (outline[LAG:] * outline[:-LAG]).sum(axis=1).mean() > MOVING * chance:
        return True

    level = decibels(uniform_filter1d(power[:, BAND].sum(axis=1), LAG + 1))
    soft, loud = np.percentile(level, [15, 90])
    if loud - soft < SWELL_DB:
        return False
    if not RESONANT[0] < _resonance(power) < RESONANT[1]:
        return False
    detail = _cosine_terms(power)[:, N_SHAPE_TERMS:]
    detail = detail / (np.linalg.norm(detail, axis=1, keepdims=True) + 1e-9)
    persistence = np.percentile((detail[LAG:] * detail[:-LAG]).sum(axis=1), 75)
    return len(power) <= BRIEF_FRAMES or bool(persistence > HARMONIC)


def is_steady(power: Frames) -> bool:
    """Tell whether spectra, in any order, differ in outline no more than those of one noise do."""
    return bool(np.median((_outline(power) ** 2).sum(axis=1)) < STEADY)


def is_broadband(power: Frames) -> bool:
    """Tell whether a brief sound spreads over all frequencies, as a click does and no vowel."""
    return _resonance(power / power[:, BAND].sum(axis=1, keepdims=True)) < BROADBAND


def _resonance(power: Frames) -> float:
    """Return the share of the power that lies in the strongest few bins."""
    mean = np.sort(power[:, BAND].mean(axis=0))
    return float(mean[-PEAK_BINS:].sum() / mean.sum())


def _outline(power: Frames) -> Frames:
    """Return how the broad shape of each spectrum differs from the mean shape."""
    terms = _cosine_terms(power)[:, 1:N_SHAPE_TERMS]
    return np.asarray(terms - terms.mean(axis=0))


def _cosine_terms(power: Frames) -> Frames:
    """Return each log spectrum as a sum of cosines, whose squares add up to its mean square."""
    power = power[:, BAND]
    spectra = decibels(power + DEPTH * power.max(axis=1, keepdims=True))
    return np.asarray(dct(spectra, norm="ortho") / spectra.shape[1] ** 0.5)
