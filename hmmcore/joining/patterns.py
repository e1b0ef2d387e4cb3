"""Patterns of parts: one after another, one of several, optional and repeated.

A pattern is a regular expression with probabilities. It is kept as a small Markov chain whose
states are the uses of parts, that is, the places where the expression names one.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.errors import InputError
from hmmcore.support import checks
from hmmcore.support.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """The orders in which parts may come. `series`, `one_of`, `optional` and `repeated` make one.

    Attributes:
        uses: The name of the part at each of the U places in the pattern.
        first: (U,) The probability that each use comes first.
        follow: (U, U) The probability that the column's use comes after the row's.
        last: (U,) The probability that nothing comes after each use.
        empty: The probability that there is no part at all.
    """

    uses: tuple[Hashable, ...]
    first: Floats
    follow: Floats
    last: Floats
    empty: float = 0.0

    @cached_property
    def _key(self) -> Hashable:
        return self.uses, self.first.tobytes(), self.follow.tobytes(), self.last.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"<Pattern of {', '.join(map(str, self.uses))}>"


def series(*items: Pattern | Hashable) -> Pattern:
    """Return the pattern of some parts, or patterns, one after another."""
    patterns, uses, follow, places = _side_by_side("series", items)
    # Those of the series so far, to which each turn of the loop adds an item.
    first, last, empty = np.zeros(len(uses)), np.zeros(len(uses)), 1.0
    for pattern, place in zip(patterns, places, strict=True):
        first[place] = empty * pattern.first
        follow[:, place] += last[:, None] * pattern.first
        last *= pattern.empty
        last[place] = pattern.last
        empty *= pattern.empty
    return Pattern(uses, first, follow, last, empty)


def one_of(*items: Pattern | Hashable, weights: ArrayLike | None = None) -> Pattern:
    """Return the pattern of one of some parts, or patterns, chosen in proportion to `weights`."""
    patterns, uses, follow, _ = _side_by_side("one_of", items)
    shares = np.ones(len(items)) if weights is None else checks.weights("weights", weights, ndim=1)
    if len(shares) != len(items) or not shares.any():
        raise InputError(f"one_of needs {len(items)} weights, not all 0; it has {shares.tolist()}")
    choices = list(zip(shares / shares.sum(), patterns, strict=True))
    first = np.concatenate([share * pattern.first for share, pattern in choices])
    last = np.concatenate([pattern.last for pattern in patterns])
    empty = sum(share * pattern.empty for share, pattern in choices)
    return Pattern(uses, first, follow, last, empty)


def optional(item: Pattern | Hashable, probability: float = 0.5) -> Pattern:
    """Return the pattern in which a part, or a pattern, is present with this probability."""
    inner, present = as_pattern(item), checks.probability("probability", probability)
    empty = 1 - present + present * inner.empty
    return Pattern(inner.uses, present * inner.first, inner.follow, inner.last, empty)


def repeated(item: Pattern | Hashable, again: float = 0.5) -> Pattern:
    """Return the pattern of a part, or a pattern, once or more: each time, `again` is the chance.

    So every repeat costs -log(again): `again=math.exp(-25)` is a penalty of 25 nats a word.
    """
    inner, again = as_pattern(item), checks.probability("again", again)
    if again == 1:
        raise InputError("again must be below 1, or the repeats would never end")
    rounds = 1 / (1 - again * inner.empty)  # Any number of empty rounds may come in between.
    first, stop = rounds * inner.first, rounds * (1 - again)
    follow = inner.follow + np.outer(inner.last, again * first)
    return Pattern(inner.uses, first, follow, stop * inner.last, stop * inner.empty)


def as_pattern(item: Pattern | Hashable) -> Pattern:
    """Return a pattern as it is, and a part's name as the pattern of that part alone."""
    if isinstance(item, Pattern):
        return item
    if not isinstance(item, str | int | tuple | np.integer):
        raise InputError(
            f"a pattern is made of the names of parts and of other patterns, not of a "
            f"{type(item).__name__}; write series('a', 'b') or series(*names)"
        )
    name = item.item() if isinstance(item, np.generic) else item
    return Pattern((name,), np.ones(1), np.zeros((1, 1)), np.ones(1))


def slices(sizes: Iterable[int]) -> list[slice]:
    """Return where blocks of these sizes lie, if they are put one after another."""
    return [slice(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]


def _side_by_side(
    name: str, items: tuple[Pattern | Hashable, ...]
) -> tuple[list[Pattern], tuple[Hashable, ...], Floats, list[slice]]:
    """Return the items as patterns, all their uses, the moves within each, and where each lies."""
    if not items:
        raise InputError(f"{name} needs at least one part")
    patterns = list(map(as_pattern, items))
    uses = tuple(use for pattern in patterns for use in pattern.uses)
    checks.whole("the number of parts in a pattern", len(uses), 1, checks.MAX_STATES)
    follow, places = np.zeros((len(uses), len(uses))), slices(len(p.uses) for p in patterns)
    for pattern, place in zip(patterns, places, strict=True):
        follow[place, place] = pattern.follow
    return patterns, uses, follow, places
