"""What the recognisers' commands print alike: an evaluation, and a ranking of answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from applications.terminal import note, percent, say, say_json, say_table

if TYPE_CHECKING:
    from applications.recognition.evaluation import Evaluation


def runners_up(ranking: Sequence[tuple[str, float]], top: int) -> str:
    """Write the answers after the best, as in "nine 2.1%, one 0.3%"."""
    return ", ".join(f"{label} ({percent(probability)})" for label, probability in ranking[1:top])


def show_evaluation(evaluation: "Evaluation", noun: str, as_json: bool, plot: Path | None) -> None:
    """Print the scores of recordings or drawings, as `noun` calls them, and draw the confusions."""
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
                "held_out": evaluation.held_out,
                "left_out": evaluation.n_left_out,
                "mean_confidence": evaluation.confidences.mean(),
                "calibration_error": evaluation.calibration_error,
                "labels": confusion.labels,
                "confusion": confusion.counts,
            }
            | ({"speakers": evaluation.accuracy_by_group} if evaluation.groups else {})
        )
        return
    say(f"Accuracy: {headline}")
    say(f"Mean confidence: {percent(evaluation.confidences.mean())}")
    if by_group := evaluation.accuracy_by_group:
        say()
        say_table(["Speaker left out", "Accuracy"], [(g, f"{a:.1%}") for g, a in by_group.items()])
    if errors := confusion.commonest_errors():
        say()
        say_table(["True", "Taken for", "Times"], errors)
