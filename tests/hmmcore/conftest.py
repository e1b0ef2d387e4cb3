import pytest

from hmmcore import HMM
from hmmcore.engine.inference import chunks, problem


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
    """Return a function that makes chunks short, so that small problems have seams.

    With `in_step`, small batches are taken in step too, and a chunk of 64 steps is cut into pieces.
    """

    def shorten(length, in_step=False):
        def plan(offsets, longest, worth_cutting):
            sparse = worth_cutting > 1 << 40
            return chunks.plan(
                offsets, length or longest, 64 if in_step and not sparse else worth_cutting
            )

        monkeypatch.setattr(problem, "plan", plan)
        if in_step:
            monkeypatch.setattr(chunks, "LEAST_IN_STEP", 0)

    return shorten
