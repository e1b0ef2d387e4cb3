import re

import numpy as np
import pytest

from applications.dna import Rules, calling, read_records, spans
from applications.dna.batches import Batch
from applications.dna.composition import composition
from applications.dna.symbols import as_array, to_codes


def whole(letters):
    return as_array(to_codes(letters)), spans.as_spans([(0, len(letters))])


def maximal_segments(scores, offset=0):
    """By the definition: take the best segment (the first, and shortest), then look either side."""
    sums = np.r_[0, np.cumsum(scores)]
    gains = np.triu(sums[None, :] - sums[:, None])
    if gains.max() <= 0:
        return []
    start, end = min(np.argwhere(gains == gains.max()).tolist(), key=lambda s: (s[1], -s[0]))
    return [
        *maximal_segments(scores[:start], offset),
        [offset + start, offset + end + 1],
        *maximal_segments(scores[end:], offset + end),
    ]


def test_dense_segments_are_the_maximal_scoring_ones(dna):
    for _ in range(40):
        letters = dna(400, 0.42)
        scores = [17 if letters[at : at + 2] == "CG" else -1 for at in range(len(letters) - 1)]
        assert spans.dense_segments(*whole(letters), 0).tolist() == maximal_segments(scores)


def test_cpgs_in_a_repeat_do_not_extend_an_island():
    batch = Batch.of(list(read_records("CG" * 30)))
    labels = np.repeat(np.uint8([calling.REPEAT, calling.ISLAND, calling.REPEAT]), 20)
    decoded = calling.Decoded(batch.stretches, batch.array, labels, np.zeros(60, np.uint8))
    (island,) = calling.call_islands(batch, decoded, Rules(min_length=0))
    assert (island.start, island.end) == (20, 40)


@pytest.mark.parametrize("window", [1, 7, 50])
@pytest.mark.parametrize("with_masked", [False, True])
def test_composition_matches_counting_the_letters(window, with_masked):
    letters = "ACGcgNCGRCgTTCGCGacgtCCGG-C"
    counted = letters.upper() if with_masked else letters
    expected = [
        [
            len(re.findall("[ACGT]", part := counted[at : at + window])),
            part.count("C"),
            part.count("G"),
            counted[at : at + window + 1].count("CG"),
        ]
        for at in range(0, len(letters), window)
    ]
    assert composition(as_array(to_codes(letters, True)), window, with_masked).tolist() == expected


def test_two_unknown_bases_are_a_gap_and_one_is_not():
    assert spans.between_gaps(*whole("NACNGRRTNNACN")).tolist() == [[1, 8], [10, 12]]


@pytest.mark.parametrize("max_gap", [0, 1, 3])
def test_runs_match_a_regular_expression(max_gap, dna):
    letters = dna(500, 0.5)
    expected = [list(m.span()) for m in re.finditer(f"C([^C]{{0,{max_gap}}}C)*", letters)]
    codes, within = whole(letters)
    assert spans.runs(codes, 1, within, max_gap).tolist() == expected


def test_merging_covering_and_cutting_match_sets_of_bases():
    rng = np.random.default_rng(1)

    def bases(pairs):
        return [base for start, end in pairs for base in range(start, end)]

    for count in range(12):
        starts = rng.integers(60, size=(2, count, 1))
        a, b = np.concatenate((starts, starts + rng.integers(1, 12, starts.shape)), axis=2)
        assert bases(spans.merge(a)) == sorted(set(bases(a)))
        shared = [len(set(range(*span)) & set(bases(b))) for span in a]
        assert spans.covered(a, spans.merge(b)).tolist() == shared
        assert bases(spans.cut(a, 4)) == bases(a)
        assert (np.diff(spans.cut(a, 4)) <= 4).all()
