from itertools import product

import pytest

from applications.speech import (
    RATE,
    Clip,
    WordRecognizer,
    evaluate_by_speaker,
    evaluate_recognizer,
    find_clips,
)
from applications.speech.evaluate import aligned
from hmmcore import InputWarning
from tests.applications.speech.sounds import noise


def test_word_errors_are_counted_by_kind_and_names_match_digits(shipped, extras, real):
    string = extras / "1-2-3-4.wav"
    clips = [
        Clip(string, ("One", "nine", "3", "four", "5")),
        Clip(string, ("1", "3", "4")),
        Clip(real / "8.wav", "EIGHT"),
        Clip(extras / "hello.wav", "hello"),
        Clip((noise(), RATE), ()),
    ]
    with pytest.warns(InputWarning, match="not in the vocabulary.*hello"):
        result = evaluate_recognizer(shipped, clips)
    errors = result.word_errors
    assert (errors.substitutions, errors.deletions, errors.insertions, errors.words) == (1, 1, 1, 9)
    assert result.truth[-3:] == result.predicted[-3:] == ["8", "(no word)", "(no word)"]


def test_strings_are_aligned_with_the_fewest_edits():
    def distance(a, b):
        if not a or not b:
            return len(a) + len(b)
        by_gap = 1 + min(distance(a[1:], b), distance(a, b[1:]))
        return min((a[0] != b[0]) + distance(a[1:], b[1:]), by_gap)

    strings = [s for n in range(4) for s in product("abc", repeat=n)]
    for a, b in product(strings, repeat=2):
        pairs = aligned(a, b)
        assert [i for i, _ in pairs if i is not None] == list(range(len(a)))
        assert [j for _, j in pairs if j is not None] == list(range(len(b)))
        assert sum(None in (i, j) or a[i] != b[j] for i, j in pairs) == distance(a, b)


@pytest.mark.parametrize(("n_speakers", "n_folds"), [(3, 3), (12, 5)])
def test_a_speaker_who_is_scored_is_never_trained_on(shipped, real, n_speakers, n_folds):
    speakers, unheard = {f"s{i}" for i in range(n_speakers)}, []

    def train(examples):
        unheard.append(speakers - {example.speaker for example in examples})
        return shipped

    result = evaluate_by_speaker([Clip(real / "8.wav", "8", s) for s in speakers], train)
    assert len(unheard) == n_folds
    assert sorted(result.groups) == sorted(speakers)
    start = 0
    for fold in unheard:
        assert set(result.groups[start : (start := start + len(fold))]) == fold


def test_the_shipped_model_has_not_heard_fsdds_test_takes(corpus, shipped):
    result = evaluate_recognizer(shipped, find_clips(corpus("fsdd"), range(5)))
    assert (result.n_left_out, len(result.truth)) == (0, 300)
    assert result.accuracy >= 0.98


def test_fsdd_unseen_speakers_and_their_confidences(corpus):
    clips = find_clips(corpus("fsdd"), range(5, 10))
    result = evaluate_by_speaker(clips, lambda train: WordRecognizer.train(train, copies=3))
    assert result.accuracy >= 0.85
    assert result.calibration_error < 0.1
