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

    With `in_step`, small batches are taken in step too, and chunks are cut into pieces.
    """

    def shorten(length, in_step=False):
        def plan(offsets, longest, worth_cutting, run_up):
            if in_step and worth_cutting != problem.NEVER:
                worth_cutting, run_up = length // 2, length // 8
            return chunks.plan(offsets, length or longest, worth_cutting, run_up)

        monkeypatch.setattr(problem, "plan", plan)
        if in_step:
            monkeypatch.setattr(problem, "CUT_PRODUCTS", 0)
            monkeypatch.setattr(chunks, "LEAST_IN_STEP", 0)

    return shorten
