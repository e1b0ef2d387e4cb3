from pathlib import Path

import pytest

import hmm_datasets
from applications.speech import Clip, WordRecognizer, find_clips, read_audio
from tests.applications.speech.sounds import in_a_room


@pytest.fixture(scope="session")
def shipped():
    return WordRecognizer.shipped()


@pytest.fixture(scope="session")
def real():
    """The folder of ten real recordings, 0.wav to 9.wav."""
    return hmm_datasets.embedded("spoken-digits")


@pytest.fixture(scope="session")
def synthetic():
    return hmm_datasets.embedded("synthetic-digits")


@pytest.fixture(scope="session")
def extras():
    """The folder of a real string, 1-2-3-4.wav, and of hello.wav."""
    return hmm_datasets.embedded("spoken-extras")


@pytest.fixture(scope="session")
def own(synthetic):
    """Three words from three takes each, recorded as in a browser."""
    takes = [c for c in find_clips(synthetic) if c.speaker == "synthetic-f2" and c.word in "159"]
    return WordRecognizer.train(
        Clip(in_a_room(read_audio(c.audio), seed=i), c.word) for i, c in enumerate(takes)
    )


@pytest.fixture(scope="session")
def format_1():
    return WordRecognizer.load(Path(__file__).parents[2] / "format-1" / "words.hmm")
