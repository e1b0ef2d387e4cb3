"""The short-time spectrum: how much power each frequency has, a hundred times a second."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from applications.speech.read import RATE, Samples

Frames = NDArray[np.float32]  # One row for each 10 ms.

WINDOW, HOP, N_FFT = 200, 80, 256  # 25 ms and 10 ms, in samples.
FRAME_SECONDS = HOP / RATE
N_BINS = N_FFT // 2 + 1
N_BANDS = 26
LOWEST_HZ, HIGHEST_HZ = 100, 3800  # Above mains hum, and below where resamplers roll off.
BAND = slice(round(LOWEST_HZ * N_FFT / RATE), round(HIGHEST_HZ * N_FFT / RATE))  # Their bins.
VOWELS = slice(BAND.start, N_BINS // 4)  # Those up to 1 kHz, where a voice is strongest.
PRE_EMPHASIS = 0.97  # Lifts the high frequencies, where consonants are and voices are weak.
_TAPER = np.hamming(WINDOW).astype(np.float32)
_BLOCK = 4096  # Frames transformed at once.


def power_spectrum(samples: Samples) -> Frames:
    """Return the power in each of 129 frequency bins; frame `t` is centred on `t` × 10 ms."""
    emphasised = samples[1:] - np.float32(PRE_EMPHASIS) * samples[:-1]
    windows = sliding_window_view(np.pad(emphasised, WINDOW // 2, "reflect"), WINDOW)[::HOP]
    power = np.empty((len(windows), N_BINS), np.float32)
    for first in range(0, len(windows), _BLOCK):
        block = slice(first, first + _BLOCK)
        power[block] = np.abs(rfft(windows[block] * _TAPER, N_FFT)) ** 2
    return power


@cache
def mel_filters(warp: float = 1.0) -> Frames:
    """Return the (129, 26) weights that pool frequency bins into mel bands.

    With a `warp` above 1 the bands hear every frequency that much higher, as if the speaker's
    vocal tract were shorter.
    """
    from librosa.filters import mel  # A second to import, so a saved model carries its filters.

    # The top bands of a lowered voice lie above 4 kHz, where nothing was recorded. They are laid
    # out on a spectrum twice as wide, whose upper half is taken to mirror the lower.
    wide = mel(sr=2 * RATE * warp, n_fft=2 * N_FFT, n_mels=N_BANDS, fmin=LOWEST_HZ, fmax=HIGHEST_HZ)
    return np.ascontiguousarray((wide[:, :N_BINS] + wide[:, : -N_BINS - 1 : -1]).T, np.float32)


def decibels(power: Frames) -> Frames:
    """Return power in decibels; digital silence is -200."""
    return np.asarray(10 * np.log10(power + np.float32(1e-20)))
