"""Telling a voice from hiss, hum, beeps and knocks, by tests that know no language or speaker."""

import numpy as np
from scipy.fft import dct
from scipy.ndimage import uniform_filter1d

from applications.speech.spectrum import BAND, VOWELS, Frames, decibels

MIN_FRAMES = 7
LAG = 3  # Frames this far apart share no samples, so noise gives them nothing in common.
DEPTH = 1e-3  # Detail more than 30 dB under a frame's peak belongs to the background.
OUTLINE_BINS = 13  # One cosine term for this many bins gives the outline; the rest, harmonics.

MOVING = 1.0  # In dB². Noise of any colour stays under 0.7; a typical word has over 10.
FEW_FRAMES = 20  # With fewer, noise may seem to move by chance, so more is asked.
STEADY = 4.5  # In dB². The typical jitter of noise is about 3.

SWELL_DB = 3  # A vowel rises and falls by more than this, and a machine does not.
PEAK_BINS = 10  # The share of the power in the strongest bins is
RESONANT = 0.27  # above this for a vowel,
BROADBAND = 0.36  # under this for a click,
PURE = 0.96  # and above this for a beep.
HARMONIC = 0.3  # The correlation between the harmonics of frames `LAG` apart,
HARMONIC_IN_NOISE = 0.45  # and the same over the few bins that loud hiss leaves clear.
BRIEF_FRAMES = 45  # A shorter vowel may be too creaky to show harmonics.

RING_DEPTH = 1e-2  # A ring is followed until it has lost 20 dB.
RINGING = 0.96  # How much its first and last spectra overlap. The briefest syllables reach 0.92.


def sounds_like_speech(power: Frames) -> bool:
    """Tell whether the power spectra of a sound's loud frames are those of speech.

    In nearly every word the outline of the spectrum moves smoothly, as the mouth does, whereas
    that of noise only jitters, however its loudness varies. What remains is the word of one
    steady vowel, which swells and has resonances; and the word in loud hiss, of which only the
    lowest harmonics show.
    """
    if len(power) < MIN_FRAMES:
        return False
    whole, low = power[:, BAND], power[:, VOWELS]
    outline, chance = _outline(whole), max(1.0, FEW_FRAMES / len(power))
    if (outline[LAG:] * outline[:-LAG]).sum(axis=1).mean() > MOVING * chance:
        return True
    if (resonance := _resonance(whole)) > PURE:
        return False
    vowel = resonance > RESONANT and _swells(whole)
    if vowel and (len(power) <= BRIEF_FRAMES or _harmonics(whole) > HARMONIC):
        return True
    return _swells(low) and _harmonics(low) > HARMONIC_IN_NOISE and _resonance(low) < PURE


def is_steady(power: Frames) -> bool:
    """Tell whether spectra, in any order, differ in outline no more than those of one noise do."""
    return bool(np.median((_outline(power[:, BAND]) ** 2).sum(axis=1)) < STEADY)


def is_broadband(power: Frames) -> bool:
    """Tell whether a brief sound spreads over all frequencies, as a click does and no vowel."""
    return _resonance(power[:, BAND] / power[:, BAND].sum(axis=1, keepdims=True)) < BROADBAND


def rings(power: Frames) -> bool:
    """Tell whether a dying sound keeps its spectrum, as a struck object does and no syllable."""
    spectra = power[1:, BAND]  # The first frame has the blow itself.
    totals = spectra.sum(axis=1)
    clear = np.flatnonzero(totals > RING_DEPTH * totals[0])
    if len(clear) < 2:
        return False
    first, last = (spectra[frame] / totals[frame] for frame in clear[[0, -1]])
    return bool(np.sqrt(first * last).sum() > RINGING)


def _swells(power: Frames) -> bool:
    level = decibels(np.maximum(uniform_filter1d(power.sum(axis=1), LAG + 1), 0))
    soft, loud = np.percentile(level, [15, 90])
    return bool(loud - soft >= SWELL_DB)


def _resonance(power: Frames) -> float:
    """Return the share of the power that lies in the strongest few bins."""
    mean = np.sort(power.mean(axis=0))
    return float(mean[-PEAK_BINS:].sum() / mean.sum())


def _outline(power: Frames) -> Frames:
    """Return how the broad shape of each spectrum differs from the mean shape."""
    terms, _ = _cosine_terms(power)
    return np.asarray(terms - terms.mean(axis=0))


def _harmonics(power: Frames) -> float:
    """Return how well the fine detail of the spectrum lasts, in the sound's better frames."""
    _, detail = _cosine_terms(power)
    detail = detail / (np.linalg.norm(detail, axis=1, keepdims=True) + 1e-9)
    return float(np.percentile((detail[LAG:] * detail[:-LAG]).sum(axis=1), 75))


def _cosine_terms(power: Frames) -> tuple[Frames, Frames]:
    """Write each log spectrum, less its level, as cosines: the broad ones, and the fine ones."""
    spectra = decibels(power + DEPTH * power.max(axis=1, keepdims=True))
    terms = dct(spectra, norm="ortho") / spectra.shape[1] ** 0.5
    n_broad = round(spectra.shape[1] / OUTLINE_BINS)
    return terms[:, 1:n_broad], terms[:, n_broad:]
