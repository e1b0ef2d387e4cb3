import numpy as np
import pytest
from sklearn import metrics

from applications.confusion import Confusion
from applications.recognition.confusion_plot import plot_confusion
from hmmcore import InputError


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(list("abcd"), 200), rng.choice(list("bcde"), 200)
    confusion = Confusion.of(truth, predicted)
    expected = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    assert confusion.labels == tuple("abcde")
    np.testing.assert_array_equal(confusion.counts, metrics.confusion_matrix(truth, predicted))
    assert confusion.accuracy == metrics.accuracy_score(truth, predicted)
    found = confusion.precision, confusion.recall, confusion.f1, confusion.support
    np.testing.assert_allclose(found, expected)


def test_commonest_errors_come_first():
    confusion = Confusion.of("aabbbc", "abaacc")
    assert confusion.commonest_errors(2) == [("b", "a", 2), ("a", "b", 1)]


@pytest.mark.parametrize(("truth", "predicted"), [("ab", "a"), ("", "")])
def test_unequal_or_empty_lists_are_refused(truth, predicted):
    with pytest.raises(InputError):
        Confusion.of(truth, predicted)


def test_the_picture_keeps_the_commonest_labels_and_says_so():
    truth = [f"{i:02}" for i in range(60) for _ in range(1 + (i >= 10))]
    axes = plot_confusion(Confusion.of(truth, truth)).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == truth[10::2]
    assert "50 of 60" in axes.get_title("left")
