import os
import platform
import subprocess
import sys
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soxr
from scipy.fft import dct
from scipy.signal import ShortTimeFFT, lfilter, savgol_filter

from applications.speech import (
    RATE,
    Clip,
    WordRecognizer,
    evaluate_by_speaker,
    evaluate_recognizer,
    find_clips,
    plot_alignment,
    read_audio,
    training,
    word_features,
)
from applications.speech.discriminative import discriminated
from applications.speech.evaluate import aligned
from applications.speech.features import FLOOR_DB, features
from applications.speech.parts import SILENCE, count_codes, ergodic_chain, with_counts
from applications.speech.spectrum import mel_bands, mel_filters, power_spectrum
from hmmcore import InputError, InputWarning, ModelFileError, Sequences, soft_codes, storage

TESTS = Path(__file__).parents[2]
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
def test_what_is_not_speech_is_no_word(shipped, own, format_1, sound):
    heard = shipped.recognize((sound, RATE))
    assert (heard.word, heard.confidence, heard.ranking) == (None, 0, ())
    assert shipped.split((sound, RATE)) == []
    assert own.recognize((sound, RATE)).word is format_1.recognize((sound, RATE)).word is None


@pytest.fixture(scope="module")
def own(synthetic):
    """Three words from three takes each, recorded as in a browser."""
    takes = [c for c in find_clips(synthetic) if c.speaker == "synthetic-f2" and c.word in "159"]
    return WordRecognizer.train(
        Clip(in_a_room(read_audio(c.audio), seed=i), c.word) for i, c in enumerate(takes)
    )


@pytest.fixture(scope="module")
def format_1():
    return WordRecognizer.load(TESTS / "format-1" / "words.hmm")


def test_three_takes_with_clicks_teach_words_and_their_strings(own, synthetic):
    words = {d: read_audio(synthetic / f"{d}_synthetic-f3_0.flac") for d in "159"}
    assert [each.word for each in own.rank((w, RATE) for w in words.values())] == list("159")
    string = np.concatenate([words[d] for d in "5919"])
    assert [each.word for each in own.split(in_a_room(string, 16_000))] == list("5919")


@pytest.mark.parametrize("digit", "67")
def test_saved_recognisers_hear_words_with_silence_around_them(format_1, synthetic, digit):
    sound = in_a_room(read_audio(synthetic / f"{digit}_synthetic-m1_0.flac"))
    for recognizer in (format_1, WordRecognizer.load(TESTS / "format-2" / "words.hmm")):
        heard = recognizer.recognize(sound)
        assert (heard.word, heard.start) == (digit, pytest.approx(1.05, abs=0.15))


def test_rate_level_noise_and_clicks_change_nothing(shipped, real):
    for digit in "01349":
        clean = shipped.recognize(real / f"{digit}.wav")
        heard = shipped.recognize(in_a_room(read_audio(real / f"{digit}.wav"), 44_100))
        assert heard.word == clean.word == digit
        assert heard.start == pytest.approx(clean.start + 1, abs=0.1)


def test_a_string_needs_no_pauses_and_is_never_one_word(shipped, extras):
    heard = shipped.split(extras / "1-2-3-4.wav")
    assert [each.word for each in heard] == list("1234")
    # Where PocketSphinx puts the words' starts.
    np.testing.assert_allclose([each.start for each in heard], [0, 0.28, 0.55, 0.84], atol=0.12)
    whole = shipped.recognize(extras / "1-2-3-4.wav")
    assert (whole.word, whole.n_parts) == (None, 4)
    assert shipped.split(extras / "1-2-3-4.wav", pause=0.2) == [whole]


def test_a_word_said_twice_is_two_words(shipped, real):
    twice = np.tile(read_audio(real / "8.wav")[700:4900], 2), RATE
    assert [each.word for each in shipped.split(twice)] == ["8", "8"]
    assert shipped.recognize(twice).word is None


def test_another_word_is_none_of_these(shipped, extras):
    heard = shipped.recognize(extras / "hello.wav")
    assert (heard.word, heard.confidence, len(heard.ranking)) == (None, 0, 11)
    assert heard.unknown == pytest.approx(1 - sum(p for _, p in heard.ranking))


def test_another_word_is_not_split_into_confident_digits(shipped, extras, real):
    assert max(each.confidence for each in shipped.split(extras / "hello.wav")) < 0.8
    assert min(each.confidence for each in shipped.split(extras / "1-2-3-4.wav")) > 0.95
    files = (real / "3.wav", extras / "hello.wav", real / "9.wav")
    first, *between, last = shipped.split((np.concatenate(list(map(read_audio, files))), RATE))
    assert (first.word, last.word) == ("3", "9")
    assert max(each.confidence for each in between) < 0.8


@pytest.mark.parametrize("hiss", [0, 3e-4])
def test_splitting_finds_each_word_and_its_time_whatever_its_level(shipped, real, hiss):
    sound, expected = np.zeros(5 * RATE), []
    for second, (digit, gain) in enumerate(zip("3190", (1, 0.1, 1, 0.3), strict=True)):
        word = gain * read_audio(real / f"{digit}.wav")
        sound[second * RATE :][: len(word)] = word
        alone = shipped.recognize(real / f"{digit}.wav")
        expected.append((second + alone.start, second + alone.end))
    heard = shipped.split((sound + hiss * noise(5), RATE))
    assert [each.word for each in heard] == list("3190")
    times = [(each.start, each.end) for each in heard]
    # The quietest word loses its weak ends to silence.
    (start, end), (earliest, latest) = times.pop(1), expected.pop(1)
    assert earliest <= start < end <= latest
    np.testing.assert_allclose(times, expected, atol=0.1)


def test_an_alignment_runs_from_silence_through_the_word(shipped, real):
    states = shipped.align((np.pad(read_audio(real / "9.wav"), 2000), RATE), "9")
    names = [shipped.models["9"].states[state] for state in states]
    inside = [state for part, _, state in names if part == "9"]
    assert names[0][0] == names[-1][0] == "<silence>"
    assert inside == sorted(inside) and (inside[0], inside[-1]) == (0, 13)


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


@pytest.mark.filterwarnings("error")
def test_arbitrary_audio_gets_an_answer_or_an_input_error(shipped, own, format_1, real):
    rng, word, n_answered = np.random.default_rng(0), read_audio(real / "7.wav"), 0
    for recognizer in (shipped, own, format_1) * 100:
        sound, rate = audio = arbitrary_audio(rng, word)
        try:
            answers = [recognizer.recognize(audio), *recognizer.split(audio)]
        except InputError:
            continue
        n_answered += 1
        for each in answers:
            assert 0 <= each.confidence <= sum(p for _, p in each.ranking) <= 1 + 1e-9
            assert not each.ranking or 0 <= each.start <= each.end <= len(sound) / rate + 0.01
    assert n_answered > 80


@pytest.mark.filterwarnings("error", "ignore::hmmcore.InputWarning")
def test_arbitrary_audio_trains_a_recogniser_or_gets_an_input_error(real):
    rng, word, n_trained = np.random.default_rng(0), read_audio(real / "7.wav"), 0
    for n_states in (1, 2, 5, 12, 40) * 6:
        sounds = (arbitrary_audio(rng, word) for _ in range(12))
        usable = [(s, rate) for s, rate in sounds if len(s) > rate / 9 and abs(s).max() < 1e9]
        clips = [Clip(audio, "ab"[i % 2]) for i, audio in enumerate(usable)]
        try:
            recognizer = WordRecognizer.train(clips, n_states=n_states, copies=1)
        except InputError as error:
            assert "no recording" in str(error) or "two words" in str(error)
            continue
        assert 0 <= recognizer.recognize((word, RATE)).confidence <= 1
        if (n_trained := n_trained + 1) == 6:
            break
    assert n_trained == 6


def test_a_few_takes_teach_a_vocabulary_that_survives_saving(synthetic, tmp_path):
    clips = [clip for clip in find_clips(synthetic) if clip.speaker == "synthetic-f2"]
    silent = Clip((np.zeros(RATE), RATE), "0")
    with pytest.warns(InputWarning, match="no speech"):
        recognizer = WordRecognizer.train([silent, *(clip for clip in clips if clip.take < 2)])
    recognizer.save(tmp_path / "model")
    loaded = WordRecognizer.load(tmp_path / "model")
    result = evaluate_recognizer(loaded, [*clips, silent])
    assert (result.n_left_out, result.held_out) == (20, True)
    assert result.predicted == [*"0123456789", "(no word)"]
    assert (result.accuracy, result.word_error_rate) == (10 / 11, 1 / 11)
    before, after = (dict(r.recognize(clips[2].audio).ranking) for r in (recognizer, loaded))
    assert after == pytest.approx(before, rel=1e-4)


def test_strings_alone_can_teach_their_words(synthetic):
    def say(words, take):
        files = (synthetic / f"{word}_synthetic-m2_{take}.flac" for word in words)
        return Clip((np.concatenate(list(map(read_audio, files))), RATE), words)

    strings = [say(words, i % 2) for i, words in enumerate(product("147", repeat=2))]
    result = evaluate_recognizer(WordRecognizer.train(strings), [say(tuple("71447"), 2)])
    assert result.predicted == list("71447")


def test_many_speakers_get_a_discriminant_and_other_words_a_model(synthetic, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "MANY_SPEAKERS", 10)
    clips = [
        Clip(c.audio, c.word if c.word in "146" else "<unk>", c.speaker)
        for c in find_clips(synthetic, [0])
    ]
    train = [clip for clip in clips if clip.speaker != "synthetic-m3"]
    WordRecognizer.train(train, copies=1).save(tmp_path / "model")
    recognizer = WordRecognizer.load(tmp_path / "model")
    assert (recognizer.words, recognizer.coder.discriminant.shape[1]) == (("1", "4", "6"), 36)
    assert evaluate_recognizer(recognizer, clips).accuracy == 1


def test_discriminative_training_discounts_streams_that_repeat_one_another():
    # One stream is right 90% of the time. Five copies of one that is right 70% outvote it.
    rng, sizes = np.random.default_rng(0), [2] * 6
    states = rng.integers(2, size=4000)
    good, poor = (states ^ (rng.random(len(states)) > right) for right in (0.9, 0.7))
    symbols = np.column_stack([good, *[poor] * 5])[..., None]
    codes = soft_codes(symbols, np.ones(symbols.shape))
    chains = dict.fromkeys(("a", SILENCE), ergodic_chain(1))
    counts = count_codes(chains, sizes, Sequences([codes]), Sequences([states]))
    counted = with_counts(chains, sizes, counts)

    def accuracy(parts):
        frames = Sequences(codes[:, None])
        return np.mean(np.argmax([p.log_likelihood(frames) for p in parts.values()], 0) == states)

    assert accuracy(counted) == np.mean(poor == states)
    trained = discriminated(counted, codes, states, np.arange(len(states)), rng)
    assert accuracy(trained) == np.mean(good == states)


def test_word_errors_are_counted_by_kind_and_names_match_digits(shipped, extras, real):
    string = extras / "1-2-3-4.wav"
    clips = [
        Clip(string, ("One", "nine", "3", "four", "5")),
        Clip(string, ("1", "3", "4")),
        Clip(real / "8.wav", "EIGHT"),
        Clip(extras / "hello.wav", "hello"),
        Clip((noise(), RATE), ()),
    ]
    with pytest.warns(InputWarning, match="not in the vocabulary.*hello"):
        result = evaluate_recognizer(shipped, clips)
    errors = result.word_errors
    assert (errors.substitutions, errors.deletions, errors.insertions, errors.words) == (1, 1, 1, 9)
    assert result.truth[-3:] == result.predicted[-3:] == ["8", "(no word)", "(no word)"]


def test_strings_are_aligned_with_the_fewest_edits():
    def distance(a, b):
        if not a or not b:
            return len(a) + len(b)
        by_gap = 1 + min(distance(a[1:], b), distance(a, b[1:]))
        return min((a[0] != b[0]) + distance(a[1:], b[1:]), by_gap)

    strings = [s for n in range(4) for s in product("abc", repeat=n)]
    for a, b in product(strings, repeat=2):
        pairs = aligned(a, b)
        assert [i for i, _ in pairs if i is not None] == list(range(len(a)))
        assert [j for _, j in pairs if j is not None] == list(range(len(b)))
        assert sum(None in (i, j) or a[i] != b[j] for i, j in pairs) == distance(a, b)


@pytest.mark.parametrize(("n_speakers", "n_folds"), [(3, 3), (12, 5)])
def test_a_speaker_who_is_scored_is_never_trained_on(shipped, real, n_speakers, n_folds):
    speakers, unheard = {f"s{i}" for i in range(n_speakers)}, []

    def train(examples):
        unheard.append(speakers - {example.speaker for example in examples})
        return shipped

    result = evaluate_by_speaker([Clip(real / "8.wav", "8", s) for s in speakers], train)
    assert len(unheard) == n_folds
    assert sorted(result.groups) == sorted(speakers)
    start = 0
    for fold in unheard:
        assert set(result.groups[start : (start := start + len(fold))]) == fold


def test_training_needs_two_words_that_can_be_heard(real):
    with pytest.raises(InputError, match="two words"):
        WordRecognizer.train([Clip(real / "1.wav", "one")])
    with pytest.raises(InputError, match="no recording of 'hush'"), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        WordRecognizer.train([Clip(real / "1.wav", "one"), Clip((noise(), RATE), "hush")])


def test_a_model_whose_parts_do_not_fit_is_refused(own, tmp_path):
    own.save(file := tmp_path / "model")
    tree = storage.load(file, "speech", dict)
    del tree["parts"]["<silence>"]
    storage.save(file, "speech", tree)
    with pytest.raises(ModelFileError, match="do not fit"):
        WordRecognizer.load(file)


def test_the_picture_says_what_was_heard(shipped, extras):
    strings = plot_alignment(shipped, extras / "1-2-3-4.wav", (np.zeros(RATE), RATE), split=True)
    panels = [*strings.axes, *plot_alignment(shipped, extras / "hello.wav").axes]
    assert [axes.get_title("left") or axes.get_title() for axes in panels] == [
        "1-2-3-4.wav: 4 words",
        "Recording: (no word)",
        "hello.wav: (no word)",
    ]


def test_the_shipped_model_has_not_heard_fsdds_test_takes(corpus, shipped):
    result = evaluate_recognizer(shipped, find_clips(corpus("fsdd"), range(5)))
    assert (result.n_left_out, len(result.truth)) == (0, 300)
    assert result.accuracy >= 0.98


def test_fsdd_unseen_speakers_and_their_confidences(corpus):
    clips = find_clips(corpus("fsdd"), range(5, 10))
    result = evaluate_by_speaker(clips, lambda train: WordRecognizer.train(train, copies=3))
    assert result.accuracy >= 0.85
    assert result.calibration_error < 0.1


TRAINING = """
import hmm_datasets
from applications.speech import WordRecognizer, find_clips
recognizer = WordRecognizer.train(find_clips(hmm_datasets.embedded("synthetic-digits"), takes=[0]))
print(f"{recognizer.recognize(hmm_datasets.embedded('spoken-digits') / '7.wav').unknown:.6g}")
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an older x86 processor")
def test_training_does_not_depend_on_how_the_processor_rounds():
    def trained(**settings):
        command = [sys.executable, "-c", TRAINING]
        return subprocess.check_output(command, env=os.environ | settings)

    assert trained(OPENBLAS_CORETYPE="Nehalem") == trained()
