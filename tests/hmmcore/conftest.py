import pytest

from hmmcore import HMM
from hmmcore.engine.inference import chunks, decoding


@pytest.fixture
def weather():
    return HMM(
        [0.6, 0.4],
        [[0.7, 0.3], [0.4, 0.6]],
        [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
        states=["rainy", "sunny"],
        symbols=["walk", "shop", "clean"],
    )


@pytest.fixture
def chunk_length(monkeypatch):
    """Return a function that makes chunks short, so that small problems have seams."""

    def shorten(length):
        if length:
            monkeypatch.setattr(chunks, "chunk_length", lambda problem: length)
            monkeypatch.setattr(decoding, "KEPT_POINTERS", 8)

    return shorten
