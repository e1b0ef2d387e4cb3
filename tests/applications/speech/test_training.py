import os
import platform
import subprocess
import sys
import warnings
from itertools import product

import numpy as np
import pytest

from applications.speech import (
    RATE,
    Clip,
    WordRecognizer,
    evaluate_recognizer,
    find_clips,
    read_audio,
    training,
)
from applications.speech.discriminative import discriminated
from applications.speech.parts import SILENCE, count_codes, ergodic_chain, with_counts
from hmmcore import InputError, InputWarning, Sequences, soft_codes
from tests.applications.speech.sounds import arbitrary_audio, in_a_room, noise


def test_three_takes_with_clicks_teach_words_and_their_strings(own, synthetic):
    words = {d: read_audio(synthetic / f"{d}_synthetic-f3_0.flac") for d in "159"}
    assert [each.word for each in own.rank((w, RATE) for w in words.values())] == list("159")
    string = np.concatenate([words[d] for d in "5919"])
    assert [each.word for each in own.split(in_a_room(string, 16_000))] == list("5919")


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


def test_training_needs_two_words_that_can_be_heard(real):
    with pytest.raises(InputError, match="two words"):
        WordRecognizer.train([Clip(real / "1.wav", "one")])
    with pytest.raises(InputError, match="no recording of 'hush'"), warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        WordRecognizer.train([Clip(real / "1.wav", "one"), Clip((noise(), RATE), "hush")])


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


TRAINING = """
import hmm_datasets
from applications.speech import WordRecognizer, find_clips
recognizer = WordRecognizer.train(find_clips(hmm_datasets.embedded("synthetic-digits"), takes=[0]))
print(f"{recognizer.recognize(hmm_datasets.embedded('spoken-digits') / '7.wav').unknown:.6g}")
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names an older x86 processor")
def test_training_does_not_depend_on_how_the_processor_rounds(capsys):
    older = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    there = subprocess.check_output([sys.executable, "-c", TRAINING], env=older, text=True)
    exec(TRAINING, {})
    assert capsys.readouterr().out == there
