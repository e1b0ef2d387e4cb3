"""Joining parts into one HMM by a pattern, and reading its paths as parts again."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from hmmcore.emissions.streams import Streams
from hmmcore.errors import InputError
from hmmcore.joining.patterns import Pattern, as_pattern, slices
from hmmcore.model import HMM
from hmmcore.results import Path
from hmmcore.sequences import as_sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Floats

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class Segment:
    """One pass through a part: the steps from `start` up to, but not including, `stop`."""

    part: Hashable
    start: int
    stop: int


def join(pattern: Pattern | Hashable, parts: Mapping[Name, HMM]) -> HMM:
    """Return the HMM that passes through `parts` in the orders that `pattern` allows.

    A part is left by its end probabilities, and entered by its start probabilities. All the parts
    must read the same observations. The states are named (part, use, state): the part's name, which
    of its uses this is, and the state's index in the part.

    Example:
        >>> from hmmcore import repeated, one_of
        >>> parts = {
        ...     "a": HMM([1], [[0.5]], [[0.9, 0.1]], end=[0.5]),
        ...     "b": HMM([1], [[0.5]], [[0.1, 0.9]], end=[0.5]),
        ... }
        >>> model = join(repeated(one_of("a", "b")), parts)
        >>> segments(model.viterbi([0, 0, 0, 1, 1]), parts)
        [Segment(part='a', start=0, stop=3), Segment(part='b', start=3, stop=5)]
    """
    pattern = as_pattern(pattern)
    stack = Stack({name: _part(name, parts) for name in pattern.uses})
    wiring = Wiring(pattern, stack)
    start, transition, end = wiring.chain(stack.start, stack.transition, stack.end)
    emission = stack.like.with_emission_parameters([a[wiring.source] for a in stack.emission])
    return stack.like.replace(
        start=start, transition=transition, end=end, emission=emission, states=wiring.names()
    )


def segments(path: Path, parts: Mapping[Name, HMM]) -> list[Segment]:
    """Return a path of a joined model as its passes through `parts`, in order.

    A part that comes twice in a row gives two segments.
    """
    if not isinstance(path, Path):
        raise InputError("segments reads one Path; for many, call it on each")
    if not len(path.states):
        return []
    changes = ((path.states[1:] != path.states[:-1]).nonzero()[0] + 1).tolist()
    stays: list[Any] = replace(path, states=path.states[[0, *changes]]).labels
    if not (isinstance(stays[0], tuple) and len(stays[0]) == 3):
        raise InputError("segments needs a path of a model that `join` made")
    moves = {name: _part(name, parts).transition for name in dict.fromkeys(s[0] for s in stays)}
    starts = [(stays[0][0], 0)]
    for step, (before, after) in zip(changes, pairwise(stays), strict=True):
        # A move within one use, but which the part itself forbids, has left it and begun it again.
        if before[:2] != after[:2] or not moves[after[0]].item(before[2], after[2]):
            starts.append((after[0], step))
    stops = [step for _, step in starts[1:]] + [len(path.states)]
    return [Segment(*start, stop) for start, stop in zip(starts, stops, strict=True)]


def memberships(model: HMM, data: Any, *, threads: int | None = None) -> Floats:
    """Return (sequences, parts): the probability that each sequence begins in each part.

    For a mixture, as `clusters=` or `one_of` makes, that is the probability of each cluster. The
    parts come in the order of the model's states.
    """
    names = [name[0] for name in model.states or () if isinstance(name, tuple)]
    if len(names) != model.n_states:
        raise InputError("memberships needs a model that was joined, or learned with clusters=")
    posteriors = model.smooth(as_sequences(data), threads=threads)
    # An empty sequence has no first step, and keeps the prior.
    firsts, filled = np.tile(model.start, (len(posteriors), 1)), posteriors.lengths > 0
    firsts[filled] = posteriors.values[posteriors.offsets[:-1][filled]]
    belongs = [[own == part for part in dict.fromkeys(names)] for own in names]
    return np.asarray(firsts @ belongs)


class Stack:
    """The parameters of several parts, as arrays over all their S states.

    Attributes:
        parts: The models, by name.
        like: One of them, for its kind of emission and its symbols.
        n_states: S.
        places: Where the states of each part lie.
        start: (S,) It sums to 1 within each part.
        transition: (S, S) It is zero between parts.
        end: (S,) Or `None`, if the parts have no end probabilities.
        emission: Arrays with S rows.
    """

    def __init__(self, parts: Mapping[Name, HMM]) -> None:
        if not isinstance(parts, Mapping) or not parts:
            raise InputError("parts must be a dictionary from names to models")
        models = [_part(name, parts) for name in parts]
        first, self.like = next(iter(parts.items()))
        for name, part in parts.items():
            if _observations(part) != _observations(self.like):
                raise InputError(
                    f"the parts {first!r} and {name!r} read different observations; make them with "
                    "the same symbols=, which for measurements is Normal().covering(all the values)"
                )
            if (part.end is None) != (self.like.end is None):
                raise InputError(f"of the parts {first!r} and {name!r}, only one has an end")
        sizes = [part.n_states for part in models]
        size = checks.whole("the number of states in the parts", sum(sizes), 1, checks.MAX_STATES)
        self.parts: dict[Hashable, HMM] = dict(zip(parts, models, strict=True))
        self.n_states, self.places = size, dict(zip(self.parts, slices(sizes), strict=True))
        self.start = np.concatenate([part.start for part in models])
        self.transition = np.zeros((size, size))
        for place, part in zip(self.places.values(), models, strict=True):
            self.transition[place, place] = part.transition
        ends = [part.end for part in models if part.end is not None]
        self.end = np.concatenate(ends) if ends else None
        streams = zip(*(part.emission_parameters for part in models), strict=True)
        self.emission = list(map(np.concatenate, streams))


class Wiring:
    """How the N states and the moves of a joined model come from those of a `Stack`.

    Attributes:
        source: (N,) The state of the stack that each one copies.
        uses: For each use of a part, where its states lie here and in the stack.
    """

    def __init__(self, pattern: Pattern, stack: Stack) -> None:
        if stack.end is None and pattern.follow.any():
            raise InputError("a part needs end probabilities to be left: build it with end=True")
        if not pattern.first.any():
            raise InputError("the pattern has no part with a probability above 0")

        self._stack, self._pattern = stack, _with_twins(pattern, stack)
        first = self._pattern.first
        self._first = first / first.sum()  # An HMM cannot be empty, though a pattern may.

        places = [stack.places[name] for name in self._pattern.uses]
        self.source = np.concatenate([np.arange(place.start, place.stop) for place in places])
        checks.whole("the number of joined states", len(self.source), 1, checks.MAX_STATES)
        sizes = [place.stop - place.start for place in places]
        self.uses = list(zip(slices(sizes), places, strict=True))
        self._use = np.repeat(np.arange(len(places)), sizes)

    def names(self) -> list[tuple[Hashable, int, int]]:
        """Return (part, use, state) for each state."""
        names, seen = [], Counter[Hashable]()
        for name in self._pattern.uses:
            names += [(name, seen[name], i) for i in range(self._stack.parts[name].n_states)]
            seen[name] += 1
        return names

    def chain(
        self, start: Floats, transition: Floats, end: Floats | None
    ) -> tuple[Floats, Floats, Floats | None]:
        """Return the joined start, transition and end, given those of the stack."""
        source, use = self.source, self._use
        entering = start[source]
        inside = transition[source][:, source] * (use[:, None] == use)
        if end is None:
            return self._first[use] * entering, inside, None
        leaving = end[source]
        across = leaving[:, None] * self._pattern.follow[use][:, use] * entering
        return self._first[use] * entering, inside + across, leaving * self._pattern.last[use]

    def share_out(
        self, start: Floats, transition: Floats, end: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the counts of the joined chain as counts of its parts, still by joined state.

        A move across parts counts as an end of the one, and as a start of the other.
        """
        source, use = self.source, self._use
        within = (use[:, None] == use) & (self._stack.transition[source][:, source] > 0)
        across = transition * ~within
        return start + across.sum(axis=0), transition * within, end + across.sum(axis=1)


def _part(name: Hashable, parts: Mapping[Name, HMM]) -> HMM:
    if not isinstance(parts, Mapping):
        raise InputError("parts must be a dictionary from names to models")
    if not isinstance(part := parts.get(name), HMM):  # type: ignore[arg-type]
        raise InputError(f"{name!r} names no model among the parts {list(parts)!r:.200}")
    return part


def _with_twins(pattern: Pattern, stack: Stack) -> Pattern:
    """Return an equivalent pattern in which a path always shows where a part begins again.

    If a part follows itself by a move that it could also make inside, a path would not show which
    was meant. Such a use gets a twin, and the two take turns.
    """
    parts = [_part(name, stack.parts) for name in pattern.uses]
    looping = np.flatnonzero(pattern.follow.diagonal())
    twinned = np.array([use for use in looping if _restarts_unseen(parts[use])], np.intp)
    original = np.concatenate((np.arange(len(parts)), twinned))
    twins = np.arange(len(parts), len(original))
    first, follow = pattern.first[original], pattern.follow[np.ix_(original, original)]
    # A twin is entered only from its original, and in place of that one's loop.
    first[twins] = follow[:, twins] = follow[twinned, twinned] = 0.0
    follow[twinned, twins] = pattern.follow[twinned, twinned]
    uses = tuple(pattern.uses[use] for use in original)
    return Pattern(uses, first, follow, pattern.last[original], pattern.empty)


def _restarts_unseen(part: HMM) -> bool:
    """Return whether ending and starting again could look like staying, or like a move inside."""
    assert part.end is not None
    inside = (part.transition > 0) | np.eye(part.n_states, dtype=bool)
    return bool(inside[part.end > 0][:, part.start > 0].any())


def _observations(part: HMM) -> object:
    """Return what two models have in common if they read the same observations."""
    emission, shapes = part.emission_model, [array.shape[1:] for array in part.emission_parameters]
    streams = (emission.names, emission.symbols) if isinstance(emission, Streams) else None
    return type(emission), shapes, part.symbols, streams
