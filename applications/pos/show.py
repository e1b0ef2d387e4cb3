"""A tagger's scores, for the screen and for `--json`."""

from typing import Any

from applications.pos.evaluate import Evaluation, SpanScores, evaluate_spans
from applications.terminal import say, say_table

MEASURES = ("precision", "recall", "f1")


def summary(result: Evaluation, by_fold: list[float]) -> dict[str, Any]:
    """Return every figure as plain numbers."""
    figures = result.summary() | ({"folds": by_fold} if by_fold else {})
    if spans := evaluate_spans(result):
        figures |= {f"span_{name}": getattr(spans, name) for name in MEASURES}
        figures["spans"] = spans.spans
        figures["per_span"] = {kind: _plain(each) for kind, each in spans.by_kind.items()}
    return figures


def say_scores(result: Evaluation, by_fold: list[float]) -> None:
    """Print the scores of each tag, of groups of words, and of any spans and folds."""
    scores = sorted(result.summary()["per_tag"].items(), key=lambda item: -item[1]["tokens"])
    _say_measures("Tag", "tokens", scores)
    say()
    groups = [
        ("All", len(result.truth), result.accuracy),
        ("Known words", result.known.sum(), result.known_accuracy),
        ("Unknown words", (~result.known).sum(), result.unknown_accuracy),
        ("Confidence 0.99 or more", result.sure.sum(), result.sure_accuracy),
    ]
    say_table(["", "Tokens", "Accuracy"], [[name, f"{n:,}", _percent(x)] for name, n, x in groups])
    if spans := evaluate_spans(result):
        say()
        kinds = [*spans.by_kind.items(), ("All spans", spans)]
        _say_measures("Span", "spans", [(kind, _plain(each)) for kind, each in kinds])
    if by_fold:
        say("\nFolds: " + " ".join(map(_percent, by_fold)))


def _say_measures(heading: str, unit: str, rows: list[tuple[str, dict[str, float]]]) -> None:
    say_table(
        [heading, unit.title(), "Precision", "Recall", "F1"],
        [[name, f"{of[unit]:,}", *(_percent(of[each]) for each in MEASURES)] for name, of in rows],
    )


def _plain(scores: SpanScores) -> dict[str, float]:
    return {name: getattr(scores, name) for name in (*MEASURES, "spans")}


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
