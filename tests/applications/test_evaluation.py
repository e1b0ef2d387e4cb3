import json

import numpy as np
import pytest

from applications import Evaluation, Reading
from applications.recognition.evaluation import WordErrors
from applications.recognition.show import show_evaluation


@pytest.mark.parametrize(
    ("ranking", "label", "confidence", "unknown"),
    [
        ((("a", 0.5), ("b", 0.25)), "a", 0.5, 0.25),
        ((("a", 0.25), ("b", 0.25)), None, 0, 0.5),
        ((), None, 0, 1),
    ],
)
def test_none_of_these_competes_with_the_best_label(ranking, label, confidence, unknown):
    reading = Reading(ranking)
    assert (reading.label, reading.confidence, reading.unknown) == (label, confidence, unknown)


def test_pooled_word_errors_and_rejections_are_shown(capsys):
    def part(predicted, errors):
        return Evaluation(["1", "2"], predicted, np.ones(2, bool), np.ones(2), word_errors=errors)

    parts = part(["1", "?"], WordErrors(0, 1, 0, 2)), part(["7", "2"], WordErrors(1, 0, 1, 2))
    show_evaluation(Evaluation.pooled(parts), "words", True, None, none="?")
    shown = json.loads(capsys.readouterr().out)
    assert (shown["word_error_rate"], shown["words"], shown["rejected"]) == (0.75, 4, 1)
    show_evaluation(Evaluation.pooled(parts), "words", False, None)
    assert "75.00% (1 substituted, 1 missed, 1 inserted, of 4 words)" in capsys.readouterr().out
