"""What the recognisers' commands print alike: an evaluation, and a ranking of answers."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from applications.recognition.answer import NONE
from applications.terminal import note, percent, say, say_json, say_table

if TYPE_CHECKING:
    from applications.recognition.evaluation import Evaluation

MAX_SPEAKERS = 20  # Of more, the table shows the least accurate.


def runners_up(ranking: Sequence[tuple[str, float]], top: int) -> str:
    """Write the answers after the best, as in "nine 2.1%, one 0.3%"."""
    return ", ".join(f"{label} ({percent(probability)})" for label, probability in ranking[1:top])


def show_evaluation(
    evaluation: "Evaluation", noun: str, as_json: bool, plot: Path | None, none: str = NONE
) -> None:
    """Print the scores of recordings or drawings, as `noun` calls them, and draw the confusions.

    `none` is the predicted label of an item that was rejected.
    """
    rejected = sum(label == none for label in evaluation.predicted)
    edits = evaluation.word_errors
    confusion = evaluation.confusion
    headline = f"{confusion.accuracy:.2%} ({confusion.correct:,} of {confusion.total:,} {noun})"
    if not evaluation.held_out:
        headline += ", on the training data"
        note(f"All of these {noun} trained the model, so the score says little about new ones.")
    if evaluation.n_left_out:
        note(f"Left out {evaluation.n_left_out:,} {noun} that trained the model.")
    if plot:
        from applications.recognition.confusion_plot import plot_confusion

        plot_confusion(confusion, f"Accuracy {headline}").save(plot)
    if as_json:
        say_json(
            {
                "accuracy": confusion.accuracy,
                "correct": confusion.correct,
                "total": confusion.total,
                "rejected": rejected,
                "held_out": evaluation.held_out,
                "left_out": evaluation.n_left_out,
                "mean_confidence": evaluation.confidences.mean(),
                "calibration_error": evaluation.calibration_error,
                "labels": confusion.labels,
                "confusion": confusion.counts,
            }
            | ({"speakers": evaluation.accuracy_by_group} if evaluation.groups else {})
            | ({"word_error_rate": edits.rate, **asdict(edits)} if edits else {})
        )
        return
    say(f"Accuracy: {headline}")
    if edits:
        say(
            f"Word error rate: {edits.rate:.2%} ({edits.substitutions:,} substituted, "
            f"{edits.deletions:,} missed, {edits.insertions:,} inserted, of {edits.words:,} words)"
        )
    if rejected:
        say(f"Given no answer: {rejected:,}")
    say(f"Mean confidence: {percent(evaluation.confidences.mean())}")
    if speakers := list(evaluation.accuracy_by_group.items()):
        say()
        if len(speakers) > MAX_SPEAKERS:
            say(f"The {MAX_SPEAKERS // 2} least accurate of {len(speakers):,} speakers:")
            speakers = sorted(speakers, key=lambda speaker: speaker[1])[: MAX_SPEAKERS // 2]
        say_table(["Speaker left out", "Accuracy"], [(s, f"{a:.1%}") for s, a in speakers])
    if errors := confusion.commonest_errors():
        say()
        say_table(["True", "Taken for", "Times"], errors)
