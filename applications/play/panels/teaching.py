"""What the panels of the two recognisers share."""

from collections.abc import Sequence

from applications import Reading
from applications.play.exchange import Form, Table
from applications.terminal import percent
from hmmcore import InputError

MOST_EXAMPLES = 200
TOP = 3


def labels_for(form: Form, examples: Sequence[object]) -> list[str]:
    """Return the label of each example."""
    labels = [str(label) for label in form.items("labels", MOST_EXAMPLES)]
    if not labels:
        raise InputError("there are no examples yet; add a few of each of two kinds or more")
    if len(labels) != len(examples):
        raise InputError(f"there are {len(labels)} labels for {len(examples)} examples")
    return labels


def learned(labels: Sequence[str]) -> str:
    """Say what a new model knows."""
    return f"Learned {', '.join(sorted(set(labels)))} from {len(labels)} examples. Try it."


def ranking(reading: Reading, noun: str) -> Table:
    """Return the likeliest answers, and the chance that it was none of them."""
    rows = [*reading.ranking[:TOP], (f"(no {noun} that it knows)", reading.unknown)]
    rows.sort(key=lambda row: -row[1])
    cells = [(label, percent(probability)) for label, probability in rows]
    return Table("The likeliest answers", [noun.title(), "Probability"], cells)
