import pytest

import hmm_datasets
from applications.speech import WordRecognizer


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
