"""What the hidden chain does by itself, with no observations."""

import numpy as np

from hmmcore.errors import InputError
from hmmcore.support.arrays import Floats


def predict(next_step: Floats, transition: Floats, steps: int) -> Floats:
    """Return the state distributions of `steps` steps, given that the chain does not end."""
    states = np.empty((steps, len(next_step)))
    for step in range(steps):
        if not (total := next_step.sum()) > 0:
            raise InputError(f"no forecast {step + 1} step(s) ahead: the sequence must end sooner")
        states[step] = next_step / total
        next_step = states[step] @ transition
    return states


def stationary(start: Floats, transition: Floats, end: Floats | None) -> Floats:
    """Return the long-run share of time in each state, for a chain that restarts when it ends."""
    from scipy.sparse.csgraph import connected_components

    moves = transition if end is None else transition + np.outer(end, start)
    _, component = connected_components(moves > 0, connection="strong")
    leaves = ((moves > 0) & (component[:, None] != component)).any(axis=1)
    passing = np.isin(component, component[leaves])  # States that the chain leaves for good.

    # Remove the passing states one by one, handing on what enters them. The last row starts.
    flows = np.vstack((moves, start))
    for state in np.flatnonzero(passing):
        np.fill_diagonal(flows, 0.0)  # Only where the chain goes matters here, and not when.
        flows /= np.maximum(flows.sum(axis=1, keepdims=True), np.finfo(float).smallest_subnormal)
        flows += np.outer(flows[:, state], flows[state])
        flows[:, state] = 0.0

    shares = np.zeros(len(start))
    for closed in np.unique(component[~passing]):
        inside = component == closed
        shares[inside] = flows[-1, inside].sum() * _balance(moves[np.ix_(inside, inside)])
    return np.asarray(shares / shares.sum())


def _balance(moves: Floats) -> Floats:
    """Solve p = p @ moves for an irreducible chain, by Grassmann, Taksar and Heyman's method.

    It never subtracts, so it stays accurate when a state is left once in 1e20 steps.
    """
    leaving = np.ones(len(moves))
    for k in range(len(moves) - 1, 0, -1):
        leaving[k] = moves[k, :k].sum()
        moves[:k, :k] += np.outer(moves[:k, k], moves[k, :k] / leaving[k])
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
