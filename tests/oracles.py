"""Independent truth for the core's tests: every path enumerated, and plain log-space recursions."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

log_sum = np.logaddexp.reduce


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, np.longdouble))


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


class LogSpace:
    """The textbook recursions on logarithms in extended precision, for long sequences."""

    def __init__(self, model, log_likelihoods):
        moves = log(model.transition)
        alpha = np.empty(log_likelihoods.shape, np.longdouble)
        beta, delta = alpha.copy(), log(model.start) + log_likelihoods[0]
        alpha[0], beta[-1] = delta, log_end(model)
        for t in range(1, len(alpha)):
            alpha[t] = log_sum(alpha[t - 1, :, None] + moves, axis=0) + log_likelihoods[t]
            beta[-1 - t] = log_sum(moves + log_likelihoods[-t] + beta[-t], axis=1)
            delta = (delta[:, None] + moves).max(axis=0) + log_likelihoods[t]
        total = log_sum(alpha[-1] + beta[-1])
        self.alpha, self.beta = alpha.astype(float), beta.astype(float)
        self.log_likelihood, self.best = float(total), float((delta + beta[-1]).max())
        if total > -np.inf:
            self.filtered = np.exp(alpha - log_sum(alpha, axis=1, keepdims=True)).astype(float)
            self.smoothed = np.exp(alpha + beta - total).astype(float)
            pairs = alpha[:-1, :, None] + moves + (log_likelihoods + beta)[1:, None, :] - total
            self.transitions = np.exp(pairs).sum(axis=0).astype(float)
