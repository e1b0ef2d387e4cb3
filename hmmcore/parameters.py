"""The parameters of a hidden Markov model: checked, named, immutable and saved."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hmmcore import storage
from hmmcore.emissions.base import Emission
from hmmcore.emissions.categorical import Categorical
from hmmcore.emissions.conditional import Conditional
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.emissions.streams import SoftCodes, Streams
from hmmcore.engine.inference.allowed import read_allowed
from hmmcore.engine.inference.problem import Dynamics, Problem
from hmmcore.errors import InputError
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences, as_array
from hmmcore.support import checks, display
from hmmcore.support.arrays import Floats
from hmmcore.support.files import FilePath

Names = Iterable[Hashable] | None

# These names are written to model files, so they may never change.
_KINDS: dict[str, type[Emission]] = {
    "categorical": Categorical,
    "conditional": Conditional,
    "soft-codes": SoftCodes,
    "streams": Streams,
}


class Parameters:
    """What a model is. Its subclass `HMM` adds what a model does."""

    def __init__(
        self,
        start: ArrayLike,
        transition: ArrayLike,
        emission: ArrayLike | Emission | None = None,
        end: ArrayLike | None = None,
        states: Names | Alphabet = None,
        symbols: Names | Alphabet = None,
    ) -> None:
        given = {"start": start, "transition": transition, "emission": emission, "end": end}
        start = checks.weights("start", start, ndim=1)
        n_states = checks.whole("the number of states", len(start), 1, checks.MAX_STATES)
        transition = checks.weights("transition", transition, ndim=2)
        checks.shape("transition", transition, (n_states, n_states))
        checks.sums_to_one("start", start.sum())
        if end is None:
            checks.sums_to_one("transition", transition.sum(axis=1))
        else:
            end = checks.weights("end", end, ndim=1)
            checks.shape("end", end, (n_states,))
            checks.sums_to_one("with its end probability, transition", transition.sum(axis=1) + end)

        if emission is not None:
            emission = emission if isinstance(emission, Emission) else Categorical(emission)
            several = len(emission.parameters) > 1
            for s, array in enumerate(emission.parameters):
                name = f"emission of stream {s}" if several else "emission"
                checks.shape(name, array, (n_states, *array.shape[1:]))
                checks.sums_to_one(name, array.sum(axis=-1))

        self._dynamics = Dynamics(start, transition, end)
        self._emission = emission
        self._states = _alphabet("state", n_states, states)
        self._symbols = _alphabet("symbol", emission.n_symbols if emission else 0, symbols)
        for name, table in given.items():
            columns = self._symbols if name == "emission" else self._states
            self._states.check_order(name, getattr(table, "index", None))
            columns.check_order(name, getattr(table, "columns", None))
        if type(emission) is Streams and self.symbols is not None:
            raise InputError("several streams have no symbol names; they read indices")

    @property
    def start(self) -> Floats:
        """(N,) The probability of starting in each state."""
        return self._dynamics.start

    @property
    def transition(self) -> Floats:
        """(N, N) The probability of moving from the row's state to the column's."""
        return self._dynamics.transition

    @property
    def emission(self) -> Any:
        """The (N, V) probability of each symbol in each state, or the emission object."""
        plain = type(self._emission) is Categorical
        return self.emission_parameters[0] if plain else self._emission

    @property
    def emission_parameters(self) -> tuple[Floats, ...]:
        """The arrays of any kind of emission, each with a state on its first axis."""
        return self._emission.parameters if self._emission else ()

    @property
    def end(self) -> Floats | None:
        """(N,) The probability of stopping after each state, or `None`."""
        return self._dynamics.end

    @property
    def states(self) -> tuple[Hashable, ...] | None:
        """The names of the states, or `None`."""
        return self._states.names

    @property
    def symbols(self) -> tuple[Hashable, ...] | None:
        """The names of the symbols, or `None`."""
        return self._symbols.names

    @property
    def n_states(self) -> int:
        """The number of hidden states."""
        return self._states.size

    @property
    def n_symbols(self) -> int:
        """The size of the alphabet; for several streams, of the largest."""
        return self._symbols.size

    def replace(self, **changes: Any) -> Self:
        """Return a model that differs in the given arguments, as in `replace(states="AB")`."""
        arguments: dict[str, Any] = {
            "start": self.start,
            "transition": self.transition,
            "emission": self._emission,
            "end": self.end,
            "states": self._states,
            "symbols": self._symbols,
        }
        return type(self)(**arguments | changes)

    def with_emission_parameters(self, parameters: Sequence[Floats]) -> Emission | None:
        """Return an emission of this model's kind with other parameters."""
        return self._emission.from_parameters(parameters) if self._emission else None

    def reorder(self, order: Sequence[int] | ArrayLike) -> Self:
        """Return the same model with its states in another order: new state k is `order[k]`."""
        order = np.asarray(order)
        whole = order.ndim == 1 and order.dtype.kind in "iu"
        if not whole or sorted(order.tolist()) != list(range(self.n_states)):
            raise InputError(f"order must list each index from 0 to {self.n_states - 1} once")
        return self.replace(
            start=self.start[order],
            transition=self.transition[np.ix_(order, order)],
            emission=self.with_emission_parameters([a[order] for a in self.emission_parameters]),
            end=None if self.end is None else self.end[order],
            states=None if self.states is None else self._states.labels(order),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the model as plain values and arrays, to nest in what `storage.save` writes."""
        kinds = {kind: name for name, kind in _KINDS.items()}
        return {
            "start": self.start,
            "transition": self.transition,
            "end": self.end,
            "emission_kind": kinds[type(self._emission)] if self._emission else None,
            "emission": list(self.emission_parameters),
            "states": self.states,
            "symbols": self.symbols,
        }

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> Self:
        """Return the model that `to_dict` described, checked like any other."""
        kind = content["emission_kind"]
        emission = None if kind is None else _KINDS[kind].from_parameters(content["emission"])
        states, symbols = _tuples(content["states"]), _tuples(content["symbols"])
        return cls(
            content["start"], content["transition"], emission, content["end"], states, symbols
        )

    def save(self, file: FilePath) -> None:
        """Write the model to exactly this path, atomically and with no pickle."""
        storage.save(file, "HMM", self.to_dict())

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read a model that `save` wrote. Nothing in the file is run."""
        return storage.load(file, "HMM", cls.from_dict)

    def _problem(self, x: Any, allowed: Any = None) -> Problem:
        """Check and encode observations: the one gate on the way to the kernels."""
        source: Emission | Likelihoods
        if isinstance(x, Likelihoods):
            if x.n_states != self.n_states:
                raise InputError(f"likelihoods for {x.n_states} states, not {self.n_states}")
            source, data, many = x, x.rows, x.many
        elif self._emission is None:
            raise InputError("this model has no emission, so it reads only Likelihoods")
        else:
            source, many = self._emission, isinstance(x, Sequences)
            data = source.encode(x if many else Sequences([as_array(x)]), self._symbols)
        mask = None if allowed is None else read_allowed(allowed, data, self._states, many)
        return Problem(self._dynamics, source, data, many, mask)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def _alphabet(noun: str, size: int, names: Names | Alphabet) -> Alphabet:
    if isinstance(names, Alphabet):  # From another model, so already checked.
        return names if names.size == size else Alphabet.checked(noun, size, names.names)
    return Alphabet.checked(noun, size, names)


def _tuples(value: Any) -> Any:
    """Undo JSON's turning of tuples into lists."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
