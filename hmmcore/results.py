"""What inference returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np

from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Array, Floats, Ints

STATE = np.int32  # The type of a state's index in a path.


@dataclass(frozen=True, eq=False)
class Path:
    """A sequence of states.

    Attributes:
        states: (T,) Their indices.
        log_prob: log P(path, observations).
    """

    states: Ints
    log_prob: float
    _names: Alphabet = field(repr=False)

    @property
    def labels(self) -> list[Any]:
        """The states' names, or their indices if the model has no names."""
        return list(self._names.labels(self.states).tolist())


@dataclass(frozen=True, eq=False)
class Paths(Sequence[Path]):
    """A list of one `Path` for each sequence of a batch, which also shows them packed.

    Attributes:
        states: The indices of every path.
        log_prob: The log-probability of each path.
    """

    states: Sequences
    log_prob: Floats
    _names: Alphabet = field(repr=False)

    @property
    def labels(self) -> list[list[Any]]:
        """The names of the states of every path."""
        return [path.labels for path in self]

    def __len__(self) -> int:
        return len(self.states)

    @overload
    def __getitem__(self, index: int) -> Path: ...
    @overload
    def __getitem__(self, index: slice) -> "Paths": ...
    def __getitem__(self, index: int | slice) -> "Path | Paths":
        if not isinstance(index, int | np.integer):
            return Paths(self.states[index], self.log_prob[index], self._names)
        return Path(self.states[index], float(self.log_prob[index]), self._names)


@dataclass(frozen=True, eq=False)
class Trellis:
    """The forward or the backward variables of a sequence.

    Attributes:
        scaled: (T, N) Forward, the filtered posteriors; backward, what turns them into the
            smoothed posteriors when multiplied with them.
        scales: (T,) P(step t | steps before t).
        log: (T, N) The logarithms of the unscaled variables.
    """

    scaled: Floats
    scales: Floats
    log: Floats


@dataclass(frozen=True, eq=False)
class ViterbiTrellis:
    """The table that Viterbi fills in.

    Attributes:
        log: (T, N) The log-probability of the best path to each state, with the steps so far.
        previous: (T, N) The state before on that path; -1 at the first step, or if there is none.
    """

    log: Floats
    previous: Ints


@dataclass(frozen=True, eq=False)
class Forecast:
    """The distributions of the steps to come, given that the sequence goes on.

    Attributes:
        states: (steps, N) Row 0 is the next step.
        symbols: (steps, V), or one such array for each stream; `None` without an emission.
    """

    states: Floats
    symbols: Floats | Any


@dataclass(frozen=True, eq=False)
class Sample:
    """A draw from a model.

    Attributes:
        states: (T,) The indices of the hidden states.
        symbols: The observations as the model reads them: names if it has them, else indices.
    """

    states: Ints
    symbols: Array
    _names: Alphabet = field(repr=False)

    @property
    def labels(self) -> list[Any]:
        """The states' names, or their indices if the model has no names."""
        return list(self._names.labels(self.states).tolist())


@dataclass(frozen=True, eq=False)
class Samples:
    """Many draws from a model.

    Attributes:
        states: The indices of the hidden states of each.
        symbols: The observations of each, as the model reads them.
    """

    states: Sequences
    symbols: Sequences
