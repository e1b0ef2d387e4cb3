import numpy as np
import pytest
from scipy.fft import dct
from scipy.signal import ShortTimeFFT, lfilter, savgol_filter

from applications.speech import (
    RATE,
    read_audio,
    word_features,
)
from applications.speech.features import FLOOR_DB, features
from applications.speech.spectrum import mel_bands, mel_filters, power_spectrum
from hmmcore import InputError
from tests.applications.speech.sounds import TIME, in_a_room, noise


def test_the_mel_filters_are_librosas():
    mel = pytest.importorskip("librosa.filters").mel
    expected = mel(sr=RATE, n_fft=256, n_mels=26, fmin=100, fmax=3800)
    np.testing.assert_allclose(mel_filters().T, expected, atol=1e-7)


def test_features_agree_with_scipy(real, monkeypatch):
    monkeypatch.setattr("applications.speech.features.MEAN_REMOVED", 0)
    samples = read_audio(real / "7.wav")[1000:5000]
    transform = ShortTimeFFT(np.hamming(200), 80, RATE, mfft=256)
    power = transform.spectrogram(lfilter([1, -0.97], 1, samples)[1:], p0=0, p1=50)
    bands = (power.T @ mel_filters())[2:-2]
    np.testing.assert_allclose(mel_bands(samples)[2:-2], bands, rtol=1e-3)
    peak = np.median(np.lib.stride_tricks.sliding_window_view(bands.sum(1), 7), axis=1).max()
    decibels = 10 * np.log10(bands / peak + 10 ** (-FLOOR_DB / 10))
    cepstra = dct(decibels, norm="ortho")[:, 1:13] * np.sqrt(np.arange(1, 13))
    found = features(bands.astype(np.float32))
    np.testing.assert_allclose(found[:, :12], cepstra, atol=0.01)
    slopes = savgol_filter(cepstra, 7, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(found[:, 12:24], slopes, atol=0.01)


def test_word_features_leave_out_the_silence(real):
    word = read_audio(real / "9.wav")
    assert len(word_features(in_a_room(word))) == pytest.approx(
        len(word_features((word, RATE))), abs=5
    )
    with pytest.raises(InputError, match="no speech"):
        word_features((noise(), RATE))


def test_a_warp_hears_a_tone_that_much_higher():
    def band(hertz, warp):
        power = power_spectrum(np.sin(2 * np.pi * hertz * TIME).astype(np.float32))
        return (power @ mel_filters(warp)).sum(axis=0).argmax()

    assert band(2000, 1.2) == band(2400, 1.0) == band(3000, 0.8) != band(2000, 1.0)
