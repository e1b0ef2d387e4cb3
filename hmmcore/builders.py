"""Models of common shapes, to start learning from."""

from collections.abc import Hashable, Iterable

import numpy as np

from hmmcore.emissions.columns import Labels
from hmmcore.model import HMM, Seed
from hmmcore.support import checks


def random_model(states: Labels, symbols: Labels, seed: Seed = 0, *, end: bool = False) -> HMM:
    """Return a model whose every row is drawn uniformly from all distributions.

    Args:
        states: The number of states, or their names.
        symbols: The number of symbols, or their names.
        seed: Seed of the random numbers.
        end: Whether the model has end probabilities.

    Example:
        >>> random_model(2, "ACGT").emission.shape
        (2, 4)
    """
    (n_states, state_names), (n_symbols, symbol_names) = _sized(states), _sized(symbols)
    checks.model_size(n_states, n_symbols)
    rng = checks.generator(seed)
    start = rng.dirichlet(np.ones(n_states))
    moves = rng.dirichlet(np.ones(n_states + end), n_states)
    emission = rng.dirichlet(np.ones(n_symbols), n_states)
    stops = moves[:, -1] if end else None
    return HMM(start, moves[:, :n_states], emission, stops, state_names, symbol_names)


def sticky_model(states: Labels, symbols: Labels, seed: Seed = 0, *, stay: float = 0.95) -> HMM:
    """Return a model that keeps its state with probability `stay`, and emits at random."""
    model = random_model(states, symbols, seed)
    n_states, stay = model.n_states, checks.probability("stay", stay)
    transition = np.full((n_states, n_states), (1 - stay) / max(n_states - 1, 1))
    np.fill_diagonal(transition, stay if n_states > 1 else 1.0)
    return model.replace(start=np.full(n_states, 1 / n_states), transition=transition)


def left_to_right_model(
    states: Labels,
    symbols: Labels,
    seed: Seed = 0,
    *,
    stay: float = 0.5,
    skip: int = 0,
    end: bool = False,
) -> HMM:
    """Return a model that starts in its first state, never goes back, and emits at random.

    Args:
        states: The number of states, or their names.
        symbols: The number of symbols, or their names.
        seed: Seed of the random numbers.
        stay: The probability of keeping a state; the moves forward share the rest equally.
        skip: How many states a move may jump over.
        end: Whether a sequence must finish in the last state. If not, that state is never left.
    """
    model = random_model(states, symbols, seed)
    n_states, stay = model.n_states, checks.probability("stay", stay)
    ahead = np.arange(n_states) - np.arange(n_states)[:, None]
    moves = (ahead > 0) & (ahead <= 1 + checks.whole("skip", skip))
    transition = (1 - stay) * moves / np.maximum(moves.sum(axis=1, keepdims=True), 1)
    np.fill_diagonal(transition, stay)
    start, stops = np.zeros((2, n_states))
    start[0], stops[-1] = 1.0, 1 - stay
    if not end:
        transition[-1, -1] = 1.0
    return model.replace(start=start, transition=transition, end=stops if end else None)


def _sized(labels: Labels) -> tuple[int, tuple[Hashable, ...] | None]:
    """Return how many states or symbols there are, and any names."""
    if not isinstance(labels, Iterable):
        return labels, None
    names = tuple(labels)
    return len(names), names
