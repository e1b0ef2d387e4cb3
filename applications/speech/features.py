"""From sound to the 39 numbers a frame that the codebooks turn into symbols."""

import numpy as np
from scipy.fft import dct
from scipy.ndimage import correlate1d, maximum_filter1d, median_filter, uniform_filter1d

from applications.speech.read import MAX_WORD_SECONDS, Audio, name_of, read_audio
from applications.speech.spectrum import N_BANDS, Frames, decibels, mel_bands
from hmmcore import InputError

# Cepstra, their slopes, the slopes of those, and the same three of energy: a codebook for each.
STREAMS = (range(0, 12), range(12, 24), range(24, 36), range(36, 39))
N_CEPSTRA, ENERGY, N_FEATURES = 12, 36, 39

# Levels are measured from the peak nearby, so that it does not matter how loud the speaker is.
MEDIAN_FRAMES = 7  # A median this wide keeps a syllable's peak, and ignores a click.
WORD_FRAMES = 101  # A peak holds for half a second either way,
FADE_DB = 0.1  # then fades by this much a frame,
MAX_FADE_DB = 25  # but not so far that a long pause becomes loud.
FLOOR_DB = 53  # Anything weaker in a band is the room, not the word.

LOUD_DB = -25  # Most of a word is above this,
LONG_WORD = 70  # and lasts fewer frames than this.
LEAST_RISE_DB = 5  # Steady noise varies by less than this.

# The mean cepstrum of a word is partly the microphone and partly the word, so part is removed.
MEAN_REMOVED = 0.4
MEAN_FRAMES = 151
DELTA_REACH = 3  # Frames on either side over which a slope is fitted.

# Higher cepstra are smaller, and differ more between speakers. Weighting them part way to equal
# variance did better than either extreme. Energy's three columns are brought to the same size.
_LIFTER = np.arange(1, N_CEPSTRA + 1) ** 0.5
_COSINES = dct(np.eye(N_BANDS), norm="ortho")[:, 1 : N_CEPSTRA + 1] * _LIFTER
_ENERGY_WEIGHTS = np.array([1, 4, 14])
_REACH = np.arange(-DELTA_REACH, DELTA_REACH + 1)
_SLOPE = _REACH / (_REACH**2).sum()


def word_features(audio: Audio) -> Frames:
    """Return the (frames, 39) features of a recording's loud part; `STREAMS` lists the columns.

    Raises:
        InputError: The recording cannot be read, or is only silence or steady noise.
    """
    frames = features(mel_bands(read_audio(audio, MAX_WORD_SECONDS)))
    if not len(word := frames[loud_part(frames)]):
        raise InputError(f"{name_of(audio)}: it holds no speech")
    return word


def features(bands: Frames) -> Frames:
    """Return mel-frequency cepstral coefficients and energy, with their first two derivatives."""
    gain = 10 ** (_peak_nearby(decibels(bands.sum(axis=1))) / -10)
    bands = bands * gain[:, None] + 10 ** (-FLOOR_DB / 10)
    energy, cepstra = decibels(bands.sum(axis=1)), decibels(bands) @ _COSINES
    weights = np.where(energy > LOUD_DB, 1, 1e-3)[:, None]
    sums = uniform_filter1d(
        np.hstack((cepstra * weights, weights)), MEAN_FRAMES, 0, mode="constant"
    )
    cepstra -= MEAN_REMOVED * sums[:, :-1] / sums[:, -1:]

    static = np.column_stack((cepstra, energy))
    slopes = correlate1d(static, _SLOPE, axis=0, mode="nearest")
    bends = correlate1d(slopes, _SLOPE, axis=0, mode="nearest")
    energies = np.column_stack((energy, slopes[:, -1], bends[:, -1])) * _ENERGY_WEIGHTS
    return np.hstack((cepstra, slopes[:, :-1], bends[:, :-1], energies), dtype=np.float32)


def loud_part(frames: Frames) -> slice:
    """Return the stretch where loud frames most outweigh quiet ones; empty if the level is steady.

    It is a first guess at where the speech is. Training improves on it, and recognition does not
    use it.
    """
    energy = frames[:, ENERGY]
    # The background is the median of what a word would leave, or else nearly the lowest level.
    background = np.sort(energy)[max((len(energy) - LONG_WORD) // 2, len(energy) // 20)]
    loud = _without_clicks(energy) > max(LOUD_DB, background + LEAST_RISE_DB)
    balance = np.cumsum(np.append(0, np.where(loud, 2, -1)))
    stop = int(np.argmax(balance - np.minimum.accumulate(balance)))
    return slice(int(balance[: stop + 1].argmin()), stop)


def trimmed(frames: Frames) -> Frames:
    """Return the loud part of some frames, or all of them if their level is steady."""
    return loud if len(loud := frames[loud_part(frames)]) else frames


def _without_clicks(level: Frames) -> Frames:
    return np.asarray(median_filter(level, MEDIAN_FRAMES, mode="mirror"))


def _peak_nearby(level: Frames) -> Frames:
    held = maximum_filter1d(_without_clicks(level), WORD_FRAMES)
    ramp = FADE_DB * np.arange(len(held))
    after = np.maximum.accumulate(held + ramp) - ramp
    before = np.maximum.accumulate((held - ramp)[::-1])[::-1] + ramp
    # A lone click in digital silence leaves no peak after the median, so it gives its own.
    least = max(held.max() - MAX_FADE_DB, level.max() - FLOOR_DB)
    return np.asarray(np.maximum(np.maximum(before, after), least))
