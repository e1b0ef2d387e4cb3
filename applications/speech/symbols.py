"""From speech to the 39 numbers a frame that the codebooks turn into symbols."""

import numpy as np
from scipy.fft import dct
from scipy.ndimage import correlate1d

from applications.speech.endpoints import Utterance, find_word
from applications.speech.read import MAX_WORD_SECONDS, Audio, name_of, read_audio
from applications.speech.spectrum import N_BANDS, Frames, decibels, mel_filters
from hmmcore import InputError

N_CEPSTRA = 12
FLOOR_DB = 50  # Under the strongest band. Anything weaker tells of the room, not the word.
DELTA_REACH = 3  # Frames on either side over which a slope is fitted.
# The mean cepstrum of a word is partly the microphone and partly the word, so part is removed.
MEAN_REMOVED = 0.3
LOUD_DB = -20  # The frames above this give that mean.

# Cepstra, their slopes, the slopes of those, and the same three of energy: a codebook for each.
STREAMS = (range(0, 12), range(12, 24), range(24, 36), range(36, 39))
# Finer codes tell more apart, once there are frames enough to count them.
FEW_CODES, MANY_CODES, MANY_FRAMES = (128, 128, 128, 32), (512, 256, 128, 32), 90_000

# Higher cepstra are smaller, and differ more between speakers. Weighting them part way to equal
# variance did better than either extreme. Energy's three columns are brought to the same size.
_LIFTER = np.arange(1, N_CEPSTRA + 1) ** 0.5
_COSINES = (dct(np.eye(N_BANDS), norm="ortho")[:, 1 : N_CEPSTRA + 1] * _LIFTER).astype(np.float32)
_ENERGY_WEIGHTS = np.array([1, 4, 14], np.float32)
_REACH = np.arange(-DELTA_REACH, DELTA_REACH + 1)
_SLOPE = _REACH / (_REACH**2).sum()

# Training also hears each word as other people and microphones might have made it.
WARPS = np.exp(np.linspace(-0.18, 0.18, 13)).tolist()  # From a large man to a woman or a child.
TONE_DB = 4  # The typical tilt of a microphone's response; finer ripples are weaker.
_RIPPLES = np.array([np.cos(np.pi * k * np.linspace(0, 1, N_BANDS)) / k for k in range(1, 5)])


def word_features(audio: Audio) -> Frames:
    """Return the (frames, 39) features of the word in a recording; see `STREAMS` for the columns.

    Raises:
        InputError: The recording cannot be read, or holds no speech.
    """
    utterance = find_word(read_audio(audio, MAX_WORD_SECONDS))
    if utterance is None:
        raise InputError(f"{name_of(audio)}: it holds no speech")
    return features(utterance.bands(mel_filters()))


def features(bands: Frames) -> Frames:
    """Return mel-frequency cepstral coefficients and energy, with their first two derivatives."""
    bands = bands + bands.max() * np.float32(10 ** (-FLOOR_DB / 10))
    energy = decibels(bands.sum(axis=1))
    energy -= energy.max()
    cepstra = decibels(bands) @ _COSINES
    cepstra -= MEAN_REMOVED * cepstra[energy > LOUD_DB].mean(axis=0)
    static = np.column_stack((cepstra, energy))
    slopes = correlate1d(static, _SLOPE, axis=0, mode="nearest")
    bends = correlate1d(slopes, _SLOPE, axis=0, mode="nearest")
    energies = np.column_stack((energy, slopes[:, -1], bends[:, -1])) * _ENERGY_WEIGHTS
    return np.hstack((cepstra, slopes[:, :-1], bends[:, :-1], energies))


def variations(utterance: Utterance, count: int, rng: np.random.Generator) -> list[Frames]:
    """Return the features of the word as recorded, and of `count` altered copies."""
    # One warp from each of `count` equal ranges, so that a few copies cover all voices.
    choices = ((np.arange(count) + rng.random(count)) * len(WARPS) / max(count, 1)).astype(int)
    tones = 10 ** (TONE_DB * rng.standard_normal((count, len(_RIPPLES))) @ _RIPPLES / 10)
    altered = [
        utterance.bands(mel_filters(WARPS[choice])) * tone
        for choice, tone in zip(choices, tones.astype(np.float32), strict=True)
    ]
    return [features(bands) for bands in (utterance.bands(mel_filters()), *altered)]
