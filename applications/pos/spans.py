"""Labels that mark spans, such as B-NP, I-NP and O for chunks, or B-PER and I-PER for names.

Inside the tagger, a label also says whether its span goes on. A state then knows what must follow
it, and the last word of a span is distinguished from the others.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from hmmcore.support import Flags

OUTSIDE = "O"
GOES_ON = " (goes on)"
_LABEL = re.compile(r"O|[BIESLU]-.+")  # E or L marks a span's last word, and S or U its only one.


def mark_spans(tags: Collection[str]) -> bool:
    """Tell whether `tags` are span labels."""
    distinct = set(tags)
    if {"B", "I"} <= distinct <= {"B", "I", OUTSIDE}:
        return True
    return bool(distinct - {OUTSIDE}) and all(map(_LABEL.fullmatch, distinct))


def with_beginnings(tags: Sequence[str]) -> list[str]:
    """Turn each I- that starts a span, as in CoNLL-2003, into B-."""
    return [
        "B" + tag[1:] if tag[0] in "IEL" and not _continues(before, tag) else tag
        for before, tag in pairwise([OUTSIDE, *tags])
    ]


def inner_labels(tags: Sequence[str]) -> list[str]:
    """Return a sentence's labels as the tagger counts them."""
    return [
        tag + GOES_ON if _continues(tag, after) else tag
        for tag, after in pairwise([*with_beginnings(tags), OUTSIDE])
    ]


def outer_tag(label: str) -> str:
    """Return the tag that an inner label stands for."""
    return label.removesuffix(GOES_ON)


def spare_label(labels: Sequence[str]) -> str | None:
    """Return a label that any word may fall back on, if some of `labels` need a certain neighbour.

    It needs none itself, so every sentence has a tagging with well-formed spans.
    """
    going_on = [label for label in labels if label.endswith(GOES_ON)]
    if not going_on:
        return None
    return OUTSIDE if OUTSIDE in labels else "B" + outer_tag(going_on[0])[1:]


def may_follow(labels: Sequence[str]) -> Flags:
    """Return which inner label may follow which. An extra last one is the sentence boundary."""
    labels = [*labels, OUTSIDE]
    needs = np.array([outer_tag(each)[1:] + "+" if GOES_ON in each else "" for each in labels])
    meets = np.array([outer_tag(each)[1:] + "+" if each[0] in "IEL" else "" for each in labels])
    return np.asarray(needs[:, None] == meets)


def find_spans(tags: Sequence[str]) -> set[tuple[str, int, int]]:
    """Return the kind, start and end of each span."""
    spans, begin = set(), 0
    for at, (tag, after) in enumerate(pairwise([*tags, OUTSIDE]), 1):
        if not _continues(tag, after):
            if tag != OUTSIDE:
                spans.add((tag[2:], begin, at))
            begin = at
    return spans


def _continues(before: str, tag: str) -> bool:
    return tag[0] in "IEL" and before[0] in "BI" and before[1:] == tag[1:]
