"""What the panels of the two recognisers share."""

from collections.abc import Sequence

from applications.play.exchange import Form
from hmmcore import InputError

MOST_EXAMPLES = 200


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
