"""The short-time spectrum: how much power each frequency has, a hundred times a second."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from applications.speech.read import RATE, Samples

# One row for each 10 ms. Processors round differently, and k-means turns a difference in the last
# bit into another codebook. So sound is analysed in float64, and only the features are float32.
Frames = NDArray[np.floating[Any]]

WINDOW, HOP, N_FFT = 200, 80, 256  # 25 ms and 10 ms, in samples.
FRAME_SECONDS = HOP / RATE
N_BINS = N_FFT // 2 + 1
N_BANDS = 26
LOWEST_HZ, HIGHEST_HZ = 100, 3800  # Above mains hum, and below where resamplers roll off.
PRE_EMPHASIS = 0.97  # Lifts the high frequencies, where consonants are and voices are weak.
_TAPER = np.hamming(WINDOW)
_MEL_STEP = np.log(6.4) / 27
_BLOCK = 4096  # Frames transformed at once.


def power_spectrum(samples: Samples) -> Frames:
    """Return the power in each of 129 frequency bins; frame `t` is centred on `t` × 10 ms."""
    return np.concatenate(list(_blocks(samples)))


def mel_bands(samples: Samples) -> Frames:
    """Return the power in each of 26 mel bands."""
    return np.concatenate([power @ mel_filters() for power in _blocks(samples)])


def _blocks(samples: Samples) -> Iterator[Frames]:
    edge = WINDOW // 2
    emphasised = np.empty(len(samples) - 1 + WINDOW, np.float32)
    inner = emphasised[edge:-edge]
    np.multiply(samples[:-1], -PRE_EMPHASIS, out=inner)
    inner += samples[1:]
    emphasised[:edge], emphasised[-edge:] = inner[edge:0:-1], inner[-2 : -edge - 2 : -1]
    windows = sliding_window_view(emphasised, WINDOW)[::HOP]
    for first in range(0, len(windows), _BLOCK):
        spectrum = rfft(windows[first : first + _BLOCK] * _TAPER, N_FFT)
        yield spectrum.real**2 + spectrum.imag**2


@cache
def mel_filters(warp: float = 1.0) -> Frames:
    """Return the (129, 26) weights that pool frequency bins into mel bands.

    With a `warp` above 1 the bands hear every frequency that much higher, as if the speaker's
    vocal tract were shorter.
    """
    # Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
    mels = np.linspace(LOWEST_HZ * 0.015, 15 + np.log(HIGHEST_HZ / 1000) / _MEL_STEP, N_BANDS + 2)
    corners = np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * _MEL_STEP))
    # The top bands of a lowered voice lie above 4 kHz, where nothing was recorded. They are laid
    # out on a spectrum twice as wide, whose upper half is taken to mirror the lower.
    hertz = np.linspace(0, RATE * warp, N_FFT + 1)
    triangles = sliding_window_view(corners, 3)
    wide = np.column_stack([np.interp(hertz, t, [0, 2 / (t[2] - t[0]), 0]) for t in triangles])
    return np.asarray(wide[:N_BINS] + wide[: -N_BINS - 1 : -1])


def decibels(power: Frames) -> Frames:
    """Return power in decibels; digital silence is -200."""
    return np.asarray(10 * np.log10(power + 1e-20))
