import numpy as np
import pytest
import soxr
from librosa.filters import mel
from scipy.fft import dct
from scipy.signal import ShortTimeFFT, lfilter, savgol_filter

from applications.speech import (
    RATE,
    Clip,
    WordRecognizer,
    evaluate_by_speaker,
    evaluate_recognizer,
    find_clips,
    read_audio,
    symbols,
)
from applications.speech.endpoints import find_word
from applications.speech.spectrum import mel_filters, power_spectrum
from hmmcore import InputError, ModelFileError, storage

TIME = np.arange(RATE) / RATE


def noise(seconds=1.0, slope=0.0, seed=0):
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=int(seconds * RATE)))
    samples = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** (slope / 2))
    return samples / samples.std()


def test_features_agree_with_scipy_and_librosa(real):
    samples = read_audio(real / "7.wav")
    transform = ShortTimeFFT(np.hamming(200), 80, RATE, mfft=256)
    power = power_spectrum(samples)
    expected = transform.spectrogram(lfilter([1, -0.97], 1, samples)[1:], p0=0, p1=len(power))
    bands = (mel(sr=RATE, n_fft=256, n_mels=26, fmin=100, fmax=3800) @ expected).T[2:-2]
    decibels = 10 * np.log10(bands + bands.max() * 1e-5)
    cepstra = dct(decibels, norm="ortho")[:, 1:13] * np.sqrt(np.arange(1, 13))
    found = symbols.features((power @ mel_filters())[2:-2])
    np.testing.assert_allclose(np.diff(found[:, :12], axis=0), np.diff(cepstra, axis=0), atol=0.01)
    slopes = savgol_filter(cepstra, 7, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(found[:, 12:24], slopes, atol=0.01)


def test_a_warp_hears_a_tone_that_much_higher():
    def band(hertz, warp):
        power = power_spectrum(np.sin(2 * np.pi * hertz * TIME).astype(np.float32))
        return (power @ mel_filters(warp)).sum(axis=0).argmax()

    assert band(2000, 1.2) == band(2400, 1.0) == band(3000, 0.8) != band(2000, 1.0)


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(np.zeros(RATE), id="silence"),
        pytest.param(np.full(RATE, 0.3), id="offset"),
        pytest.param(noise(), id="white"),
        pytest.param(noise(slope=2), id="brown"),
        pytest.param(np.pad(noise(0.4, slope=1), 4000), id="burst"),
        pytest.param(noise(slope=1) * np.hanning(RATE), id="swell"),
        pytest.param(np.sign(np.sin(2 * np.pi * 50 * TIME)) + 0.01 * noise(), id="hum"),
        pytest.param(np.pad(np.sin(2 * np.pi * 880 * TIME[:2400]), 4000), id="beep"),
        pytest.param(np.eye(1, RATE, 3000)[0] + 1e-4 * noise(), id="click"),
        pytest.param(np.pad(noise() * np.exp(-TIME / 0.03), 4000), id="clap"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_what_is_not_speech_is_no_word(shipped, sound):
    heard = shipped.recognize((sound, RATE))
    assert (heard.word, heard.confidence, heard.ranking) == (None, 0, ())
    assert shipped.split((sound, RATE)) == []


def test_every_embedded_word_is_speech_and_so_is_one_steady_vowel(real, synthetic):
    files = [*real.glob("*.wav"), *synthetic.glob("*.flac")]
    assert [file.name for file in files if find_word(read_audio(file)) is None] == []
    pulses = np.diff(np.floor(np.cumsum(np.linspace(130, 110, 3000)) / RATE))
    vowel = lfilter([1], [1, -1.9 * np.cos(2 * np.pi * 700 / RATE), 0.9], pulses)
    assert find_word(read_audio((np.pad(vowel * np.hanning(2999), 2000), RATE))) is not None


def test_a_word_in_loud_hiss_is_still_speech(synthetic):
    words = [read_audio(file) for file in sorted(synthetic.glob("*-[mf]2_0.flac"))]
    noisy = [word + word.std() / 3 * noise(2)[: len(word)] for word in words]
    assert all(find_word(read_audio((sound, RATE))) for sound in noisy)


@pytest.mark.parametrize("ring", [None, 0.001, 0.02])
def test_rate_level_noise_and_a_click_change_nothing(shipped, real, ring):
    for digit in "03479":
        clean = shipped.recognize(real / f"{digit}.wav")
        word = 0.1 * soxr.resample(read_audio(real / f"{digit}.wav"), RATE, 44100)
        rng = np.random.default_rng(0)
        sound = np.pad(word, 22050)[:, None] + rng.normal(0, 2e-4, (len(word) + 44100, 2))
        if ring:
            sound[13000:22000] += (
                rng.normal(0, 0.3, 9000) / np.exp(np.arange(9000) / ring / 44100)
            )[:, None]
        heard = shipped.recognize((sound, 44100))
        assert heard.word == clean.word == digit
        assert heard.start == pytest.approx(clean.start + 0.5, abs=0.06)


@pytest.mark.parametrize("dither", [0, 1e-3])
def test_silence_added_around_a_noisy_recording_changes_nothing(synthetic, dither):
    for file in sorted(synthetic.glob("*-f2_0.flac")):
        word = read_audio(file)
        noisy = np.pad(word / word.std(), 4000) + 0.05 * noise(3)[: len(word) + 8000]
        padded = np.pad(noisy, 12_000) + dither * noise(6, seed=1)[: len(noisy) + 24_000]
        plain, found = (find_word(read_audio((sound, RATE))) for sound in (noisy, padded))
        assert (found.start - 1.5, found.end - 1.5) == pytest.approx(
            (plain.start, plain.end), abs=0.03
        )


def test_a_long_final_hiss_is_not_taken_for_the_background(synthetic):
    word = np.trim_zeros(read_audio(next(iter(sorted(synthetic.glob("9*-f2_0.flac"))))))
    spoken = np.r_[word / word.std(), 0.1 * noise(0.4)]
    found = find_word(read_audio((np.pad(spoken, 4000), RATE)))
    assert found.end == pytest.approx(0.5 + len(spoken) / RATE, abs=0.05)


@pytest.mark.parametrize("pitches", [[150], [1100], [600, 1700, 2900]])
def test_a_ringing_tap_before_the_word_is_left_out(synthetic, pitches):
    tap = np.sin(2 * np.pi * np.outer(TIME[:1600], pitches)).sum(1) * np.exp(-TIME[:1600] / 0.02)
    for file in sorted(synthetic.glob("*-f2_0.flac")):
        sound = np.pad(0.1 * read_audio(file), 4000)
        sound = sound + 1e-4 * noise(3)[: len(sound)]
        plain = find_word(read_audio((sound, RATE)))
        sound[1200:2800] += 0.3 * tap
        assert find_word(read_audio((sound, RATE))).start == pytest.approx(plain.start, abs=0.05)


@pytest.mark.parametrize("hiss", [0, 3e-4])
def test_splitting_finds_each_word_and_its_time_whatever_its_level(shipped, real, hiss):
    sound, expected = np.zeros(5 * RATE), []
    for second, (digit, gain) in enumerate(zip("3790", (1, 0.1, 1, 0.3), strict=True)):
        word = gain * read_audio(real / f"{digit}.wav")
        sound[second * RATE :][: len(word)] = word
        alone = shipped.recognize(real / f"{digit}.wav")
        expected.append((second + alone.start, second + alone.end))
    heard = shipped.split((sound + hiss * noise(5), RATE))
    assert [each.word for each in heard] == list("3790")
    np.testing.assert_allclose([(each.start, each.end) for each in heard], expected, atol=0.1)


def test_a_few_takes_teach_a_vocabulary_that_survives_saving(synthetic, tmp_path):
    clips = [clip for clip in find_clips(synthetic) if clip.speaker == "synthetic-f2"]
    silent = Clip((np.zeros(RATE), RATE), "0")
    with pytest.warns(UserWarning, match="no speech"):
        recognizer = WordRecognizer.train([silent, *(clip for clip in clips if clip.take < 2)])
    recognizer.save(tmp_path / "model")
    loaded = WordRecognizer.load(tmp_path / "model")
    result = evaluate_recognizer(loaded, [*clips, silent])
    assert (result.n_left_out, result.held_out) == (20, True)
    assert result.predicted == [*"0123456789", "(no word)"]
    assert result.accuracy == 10 / 11
    assert loaded.recognize(clips[2].audio) == recognizer.recognize(clips[2].audio)
    assert sum(p for _, p in loaded.recognize(clips[2].audio).ranking) == pytest.approx(1)


def test_a_speaker_who_is_scored_is_never_trained_on(synthetic):
    voices = ("synthetic-m1", "synthetic-m2", "synthetic-m3")
    clips = [c for c in find_clips(synthetic, [0]) if c.speaker in voices and c.word in "146"]
    seen = []

    def train(examples):
        seen.append({example.speaker for example in examples})
        return WordRecognizer.train(examples)

    result = evaluate_by_speaker(clips, train)
    assert seen == [set(voices) - {voice} for voice in voices]
    assert result.accuracy_by_group == dict.fromkeys(voices, 1.0)


def test_training_needs_two_words_that_can_be_heard(real):
    with pytest.raises(InputError, match="two words"):
        WordRecognizer.train([Clip(real / "1.wav", "one")])
    with pytest.raises(InputError, match="no recording of 'hush'"):
        WordRecognizer.train([Clip(real / "1.wav", "one"), Clip((noise(), RATE), "hush")])


def test_a_model_whose_parts_do_not_fit_is_refused(shipped, tmp_path):
    shipped.save(file := tmp_path / "model")
    storage.save(file, "speech", storage.load(file, "speech", dict) | {"filters": np.ones((3, 3))})
    with pytest.raises(ModelFileError, match="do not fit"):
        WordRecognizer.load(file)


def test_fsdd_official_split(corpus, shipped):
    result = evaluate_recognizer(shipped, corpus("fsdd"))
    assert (result.n_left_out, len(result.truth)) == (2700, 300)
    assert result.accuracy >= 0.98


def test_fsdd_unseen_speakers_and_their_confidences(corpus):
    result = evaluate_by_speaker(find_clips(corpus("fsdd"), range(10)))
    assert result.accuracy >= 0.90
    assert result.calibration_error < 0.06
