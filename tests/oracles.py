"""Independent truth for the core's tests: every path enumerated, and plain log-space recursions."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import fsum

import numpy as np

log_sum = np.logaddexp.reduce


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, float))


def log_end(model):
    return log(np.ones(model.n_states) if model.end is None else model.end)


@dataclass
class Enumeration:
    """Every path of a short sequence with its joint probability, given (T, N) likelihoods."""

    paths: np.ndarray
    joint: np.ndarray
    n_states: int

    @classmethod
    def of(cls, model, likelihoods, ends=True):
        paths = np.array(list(product(range(model.n_states), repeat=len(likelihoods))))
        joint = model.start[paths[:, 0]] * model.transition[paths[:, :-1], paths[:, 1:]].prod(
            axis=1
        )
        joint = joint * likelihoods[np.arange(len(likelihoods)), paths].prod(axis=1)
        if ends and model.end is not None:
            joint = joint * model.end[paths[:, -1]]
        return cls(paths, joint, model.n_states)

    @cached_property
    def posterior(self):
        return self.joint / self.joint.sum()

    @cached_property
    def smoothed(self):
        return np.einsum("p,pti->ti", self.posterior, np.eye(self.n_states)[self.paths])

    @cached_property
    def pairs(self):
        visits = np.eye(self.n_states)[self.paths]
        return np.einsum("p,pti,ptj->tij", self.posterior, visits[:, :-1], visits[:, 1:])

    def probability(self, path):
        return self.joint[(self.paths == path).all(axis=1)].item()


def normalised(logs, axis=-1):
    """Shift logarithms so that their weights sum to one, if any can. Return the shift too."""
    total = log_sum(logs, axis=axis, keepdims=True)
    shift = np.where(total > -np.inf, total, 0.0)
    return logs - shift, shift.squeeze()


class LogSpace:
    """The textbook recursions on logarithms, for long sequences.

    Each step's total is set aside, so that doubles are exact enough. Windows and Apple's processors
    have nothing longer.
    """

    def __init__(self, model, log_likelihoods):
        moves, length = log(model.transition), len(log_likelihoods)
        alpha, beta = np.empty((2, *log_likelihoods.shape))
        alpha_shifts, beta_shifts, delta_shifts = np.zeros((3, length))
        alpha[0], alpha_shifts[0] = normalised(log(model.start) + log_likelihoods[0])
        delta, delta_shifts[0], beta[-1] = alpha[0], alpha_shifts[0], log_end(model)
        for t in range(1, length):
            into = log_sum(alpha[t - 1, :, None] + moves, axis=0)
            alpha[t], alpha_shifts[t] = normalised(into + log_likelihoods[t])
            onward = log_sum(moves + log_likelihoods[-t] + beta[-t], axis=1)
            beta[-1 - t], beta_shifts[t] = normalised(onward)
            best_into = (delta[:, None] + moves).max(axis=0)
            delta, delta_shifts[t] = normalised(best_into + log_likelihoods[t])
        self.alpha = alpha + alpha_shifts.cumsum()[:, None]
        self.beta = beta + beta_shifts.cumsum()[::-1, None]
        self.log_likelihood = fsum([*alpha_shifts, log_sum(alpha[-1] + beta[-1])])
        self.best = fsum([*delta_shifts, (delta + beta[-1]).max()])
        if self.log_likelihood > -np.inf:
            self.filtered, self.smoothed = np.exp(alpha), np.exp(normalised(alpha + beta)[0])
            pairs = alpha[:-1, :, None] + moves + (log_likelihoods + beta)[1:, None, :]
            self.transitions = np.exp(normalised(pairs, axis=(1, 2))[0]).sum(axis=0)
