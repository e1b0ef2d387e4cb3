"""The model that a learner fills in when it is given only data and a number of states."""

from collections.abc import Iterable

import numpy as np

from hmmcore.builders import Labels
from hmmcore.errors import InputError
from hmmcore.model import HMM
from hmmcore.names import Alphabet
from hmmcore.sequences import Sequences
from hmmcore.support import checks


def declared_alphabet(noun: str, declared: Labels) -> Alphabet:
    """Return the alphabet that a size or a list of names declares."""
    if not isinstance(declared, Iterable):
        return Alphabet(noun, checks.whole(f"the number of {noun}s", declared, 1))
    names = declared if hasattr(declared, "__len__") else tuple(declared)
    return Alphabet.checked(noun, len(names), names)  # type: ignore[arg-type]


def alphabet(noun: str, declared: Labels | None, data: Sequences) -> Alphabet:
    """Return the declared alphabet, or else the one that the data show."""
    return Alphabet.found_in(noun, data) if declared is None else declared_alphabet(noun, declared)


def uniform_model(states: Alphabet, symbols: Alphabet | None, end: bool = False) -> HMM:
    """Return the model that rules nothing out and prefers nothing."""
    n_states = checks.whole("the number of states", states.size, 1)
    checks.model_size(n_states, symbols.size if symbols else 1)
    move = 1 / (n_states + end)
    return HMM(
        np.full(n_states, 1 / n_states),
        np.full((n_states, n_states), move),
        np.full((n_states, symbols.size), 1 / symbols.size) if symbols else None,
        np.full(n_states, move) if end else None,
        states,
        symbols,
    )


def require_steps(n_steps: int) -> None:
    """Refuse to learn from nothing."""
    if not n_steps:
        raise InputError("there is nothing to learn from: the data are empty")
