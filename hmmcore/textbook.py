"""The recursions in plain NumPy, line for line with docs/formulas.md. Read this file first.

A model is three arrays: `start` (N,), `transition` (N, N) and `emission` (N, V), and optionally
`end` (N,). A sequence `x` is T symbol indices. Inference sees it only as `likelihood` (T, N), whose
row t is b_t in the formulas.

`HMM` gives the same answers, and the tests hold it to these. It is much faster, checks
its input, and stays right where scaling alone loses a state to underflow. So use this file to learn
from and to experiment with, and `HMM` for work.

Example:
    >>> start, transition = np.array([0.6, 0.4]), np.array([[0.7, 0.3], [0.4, 0.6]])
    >>> emission = np.array([[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]])
    >>> likelihood = likelihoods(emission, [0, 1, 2])
    >>> viterbi(start, transition, likelihood)[0].tolist()
    [1, 0, 0]
    >>> smooth(start, transition, likelihood)[:, 0].round(3).tolist()
    [0.232, 0.624, 0.864]
"""

from collections.abc import Sequence

import numpy as np

from hmmcore.support.arrays import Floats, Ints

Symbols = Sequence[int] | Ints


def likelihoods(emission: Floats, x: Symbols) -> Floats:
    """Return (T, N): b[t, j] = P(symbol x[t] | state j)."""
    return emission[:, np.asarray(x)].T


def forward(start: Floats, transition: Floats, likelihood: Floats) -> tuple[Floats, Floats]:
    """Return the filtered posteriors and the scales.

    alpha[t, j] = P(state j at t | x up to t), and scales[t] = P(x[t] | x before t).
    """
    alpha, scales = np.empty(likelihood.shape), np.empty(len(likelihood))
    predicted = start
    for t in range(len(likelihood)):
        joint = predicted * likelihood[t]
        scales[t] = joint.sum()
        alpha[t] = joint / scales[t]
        predicted = alpha[t] @ transition
    return alpha, scales


def log_likelihood(
    start: Floats, transition: Floats, likelihood: Floats, end: Floats | None = None
) -> float:
    """Return log P(x): the product of the scales, and of the probability of stopping."""
    alpha, scales = forward(start, transition, likelihood)
    stopping = 1.0 if end is None else alpha[-1] @ end
    return float(np.log(scales).sum() + np.log(stopping))


def backward(
    transition: Floats, likelihood: Floats, scales: Floats, end: Floats | None = None
) -> Floats:
    """Return (T, N): P(x after t | state i at t), divided by the scales after t."""
    beta = np.empty(likelihood.shape)
    beta[-1] = 1.0 if end is None else end
    for t in reversed(range(len(likelihood) - 1)):
        beta[t] = transition @ (likelihood[t + 1] * beta[t + 1]) / scales[t + 1]
    return beta


def smooth(
    start: Floats, transition: Floats, likelihood: Floats, end: Floats | None = None
) -> Floats:
    """Return (T, N): gamma[t, i] = P(state i at t | all of x)."""
    alpha, scales = forward(start, transition, likelihood)
    gamma = alpha * backward(transition, likelihood, scales, end)
    return np.asarray(gamma / gamma.sum(axis=1, keepdims=True))


def pair_posteriors(
    start: Floats, transition: Floats, likelihood: Floats, end: Floats | None = None
) -> Floats:
    """Return (T - 1, N, N): xi[t, i, j] = P(state i at t, state j at t + 1 | all of x)."""
    alpha, scales = forward(start, transition, likelihood)
    beta = backward(transition, likelihood, scales, end)
    xi = alpha[:-1, :, None] * transition * (likelihood * beta)[1:, None, :]
    return np.asarray(xi / xi.sum(axis=(1, 2), keepdims=True))


def viterbi(
    start: Floats, transition: Floats, likelihood: Floats, end: Floats | None = None
) -> tuple[Ints, float]:
    """Return the most probable path, and log P(path, x)."""
    with np.errstate(divide="ignore"):  # The log of 0 is -inf, which is as it should be.
        log_start, log_transition, log_b = np.log(start), np.log(transition), np.log(likelihood)
        log_end = 0.0 if end is None else np.log(end)

    pointers = np.zeros(likelihood.shape, int)
    delta = log_start + log_b[0]
    for t in range(1, len(likelihood)):
        ways = delta[:, None] + log_transition  # ways[i, j] arrives in j from i.
        pointers[t] = ways.argmax(axis=0)
        delta = ways.max(axis=0) + log_b[t]

    path = np.empty(len(likelihood), int)
    path[-1] = (delta + log_end).argmax()
    for t in reversed(range(1, len(likelihood))):
        path[t - 1] = pointers[t, path[t]]
    return path, float((delta + log_end).max())


def baum_welch(
    start: Floats,
    transition: Floats,
    emission: Floats,
    sequences: Sequence[Symbols],
    n_updates: int,
) -> tuple[Floats, Floats, Floats]:
    """Return the start, transition and emission probabilities after `n_updates`."""
    for _ in range(n_updates):
        # Expectation: how often the present model expects each parameter to have been used.
        starts, moves, emitted = (np.zeros(p.shape) for p in (start, transition, emission))
        for x in sequences:
            likelihood = likelihoods(emission, x)
            gamma = smooth(start, transition, likelihood)
            starts += gamma[0]
            moves += pair_posteriors(start, transition, likelihood).sum(axis=0)
            for t, symbol in enumerate(x):
                emitted[:, symbol] += gamma[t]

        # Maximisation: each row becomes its counts, divided by their total.
        start = starts / starts.sum()
        transition = moves / moves.sum(axis=1, keepdims=True)
        emission = emitted / emitted.sum(axis=1, keepdims=True)
    return start, transition, emission
