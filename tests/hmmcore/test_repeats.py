import numpy as np
import pytest

from hmmcore.support.repeats import BLOCK, distinct, without_repeats

WORDS = np.array(["walk", "shop", None, 1.5, (1, 2), ""], object)
KINDS = {
    "bytes": lambda picks: (picks % 251).astype(np.uint8),
    "negative": lambda picks: picks - 7,
    "big-endian": lambda picks: picks.astype(">i4"),
    "floats": lambda picks: picks / 4,
    "letters": lambda picks: np.array(list("acgté"))[picks % 5],
    "long strings": lambda picks: picks.astype(str),
    "shared objects": lambda picks: WORDS[picks % len(WORDS)],
    "fresh objects": lambda picks: np.array([f"w{pick}" for pick in picks], object),
    "every other": lambda picks: picks[::2],
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("length", "variety"), [(0, 1), (50, 9), (3000, 9), (BLOCK + 9, 40_000)])
def test_the_array_can_be_put_together_again(kind, length, variety):
    values = KINDS[kind](np.random.default_rng(0).integers(variety, size=length))
    kept, places = without_repeats(values)
    assert kept[places].tolist() == values.tolist()
    assert distinct(values) == set(values.tolist())


@pytest.mark.parametrize("kind", ["bytes", "floats", "letters"])
def test_repeats_are_dropped(kind):
    values = KINDS[kind](np.arange(3000) % 5)
    assert without_repeats(values)[0].tolist() == values[:5].tolist()
