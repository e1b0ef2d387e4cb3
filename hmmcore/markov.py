"""What the hidden chain does by itself, with no observations."""

import numpy as np

from hmmcore.errors import InputError
from hmmcore.support.arrays import Floats
from hmmcore.support.jit import compiled

_PANEL = 64  # States removed between two matrix products.


def predict(next_step: Floats, transition: Floats, steps: int) -> Floats:
    """Return the state distributions of `steps` steps, given that the chain does not end."""
    states = np.zeros((steps, len(next_step)))
    states[0] = next_step
    if (reached := _propagate(states, np.ascontiguousarray(transition))) < steps:
        raise InputError(f"no forecast {reached + 1} step(s) ahead: the sequence must end sooner")
    return states


@compiled
def _propagate(states: Floats, transition: Floats) -> int:
    """Fill the zero rows of `states` from the first; return how many the chain can reach."""
    n_steps, n_states = states.shape
    for step in range(n_steps):
        total = 0.0
        for i in range(n_states):
            total += states[step, i]
        if not total > 0:
            return step
        for i in range(n_states):
            states[step, i] = share = states[step, i] / total
            for j in range(n_states if step + 1 < n_steps else 0):
                states[step + 1, j] += share * transition[i, j]
    return int(n_steps)


def stationary(start: Floats, transition: Floats, end: Floats | None) -> Floats:
    """Return the long-run share of time in each state, for a chain that restarts when it ends."""
    from scipy.sparse.csgraph import connected_components

    moves = transition if end is None else transition + np.outer(end, start)
    _, component = connected_components(moves > 0, connection="strong")
    leaves = ((moves > 0) & (component[:, None] != component)).any(axis=1)
    passing = np.isin(component, component[leaves])  # States that the chain leaves for good.

    # Remove the passing states, handing on what enters them. The first state here only starts.
    order = np.argsort(passing, kind="stable")
    flows = np.zeros((len(start) + 1, len(start) + 1))
    flows[0, 1:], flows[1:, 1:] = start[order], moves[np.ix_(order, order)]
    _remove_states(flows, 1 + int(np.count_nonzero(~passing)))
    arriving = flows[0, 1:][np.argsort(order)]

    shares = np.zeros(len(start))
    for closed in np.unique(component[~passing]):
        inside = component == closed
        shares[inside] = arriving[inside].sum() * _balance(moves[np.ix_(inside, inside)])
    return np.asarray(shares / shares.sum())


def _remove_states(moves: Floats, kept: int) -> Floats:
    """Reroute the moves through all but the first `kept` states; return how each of those is left.

    This is Grassmann, Taksar and Heyman's elimination, last state first. It never subtracts, so it
    stays accurate when a state is left once in 1e20 steps.
    """
    leaving = np.ones(len(moves))
    for stop in range(len(moves), kept, -_PANEL):
        first = max(stop - _PANEL, kept)
        for k in range(stop - 1, first - 1, -1):  # Row and column k catch up with the panel.
            moves[k, :k] += moves[k, k + 1 : stop] @ moves[k + 1 : stop, :k]
            moves[:k, k] += moves[:k, k + 1 : stop] @ moves[k + 1 : stop, k]
            leaving[k] = moves[k, :k].sum()
            moves[k, :k] /= leaving[k] or 1.0
        moves[:first, :first] += moves[:first, first:stop] @ moves[first:stop, :first]
    return leaving


def _balance(moves: Floats) -> Floats:
    """Solve p = p @ moves for an irreducible chain."""
    leaving = _remove_states(moves, 1)
    shares = np.ones(len(moves))
    for k in range(1, len(moves)):
        shares[k] = shares[:k] @ moves[:k, k]
        shares[:k] *= leaving[k]
        shares[: k + 1] /= shares[: k + 1].sum()
    return shares


def expected_durations(transition: Floats, end: Floats | None) -> Floats:
    """Return the mean length of a stay in each state: 1 / P(leaving it)."""
    leaving = transition.sum(axis=1, where=~np.eye(len(transition), dtype=bool))
    with np.errstate(divide="ignore"):
        return np.asarray(1.0 / (leaving if end is None else leaving + end))
