from pathlib import Path

import pytest

from applications.speech import (
    WordRecognizer,
    read_audio,
)
from hmmcore import ModelFileError, storage
from tests.applications.speech.sounds import in_a_room

TESTS = Path(__file__).parents[2]


@pytest.mark.parametrize("digit", "67")
def test_saved_recognisers_hear_words_with_silence_around_them(format_1, synthetic, digit):
    sound = in_a_room(read_audio(synthetic / f"{digit}_synthetic-m1_0.flac"))
    for recognizer in (format_1, WordRecognizer.load(TESTS / "format-2" / "words.hmm")):
        heard = recognizer.recognize(sound)
        assert (heard.word, heard.start) == (digit, pytest.approx(1.05, abs=0.15))


def test_a_model_whose_parts_do_not_fit_is_refused(own, tmp_path):
    own.save(file := tmp_path / "model")
    tree = storage.load(file, "speech", dict)
    del tree["parts"]["<silence>"]
    storage.save(file, "speech", tree)
    with pytest.raises(ModelFileError, match="do not fit"):
        WordRecognizer.load(file)
