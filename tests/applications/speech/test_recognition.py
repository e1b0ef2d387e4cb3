import numpy as np
import pytest

from applications.speech import (
    RATE,
    plot_alignment,
    read_audio,
)
from hmmcore import InputError
from tests.applications.speech.sounds import TIME, arbitrary_audio, in_a_room, noise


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


def test_the_picture_says_what_was_heard(shipped, extras):
    strings = plot_alignment(shipped, extras / "1-2-3-4.wav", (np.zeros(RATE), RATE), split=True)
    panels = [*strings.axes, *plot_alignment(shipped, extras / "hello.wav").axes]
    assert [axes.get_title("left") or axes.get_title() for axes in panels] == [
        "1-2-3-4.wav: 4 words",
        "Recording: (no word)",
        "hello.wav: (no word)",
    ]
