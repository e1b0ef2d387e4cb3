"""A problem for the kernels: a Markov chain, observations, and the likelihoods that link them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import Emission
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference.allowed import SPARSE_BELOW, restrict
from hmmcore.engine.kernels.operands import (
    TILE,
    AnyEvidence,
    Chain,
    Evidence,
    layout_for,
    make_chain,
    padded,
)
from hmmcore.engine.kernels.ranges import WELL_MIXED
from hmmcore.errors import InputError
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Flags, Floats, Ints


class Dynamics:
    """Start, transition and end weights, and their layouts for the kernels, each made once.

    The weights are at most 1, but need not sum to 1: variational Bayes uses smaller ones.
    """

    def __init__(self, start: Floats, transition: Floats, end: Floats | None) -> None:
        self.start, self.transition, self.end = start, transition, end
        self.n_states = len(start)
        self._chains: dict[tuple[bool, bool], Chain] = {}

    def chain(self, *, log: bool = False, scalar: bool = False) -> Chain:
        """Return the chain in probabilities or logarithms, by tiles or one state at a time."""
        if (key := (log, scalar)) not in self._chains:
            layout = layout_for(self.n_states, log=log, scalar=scalar)
            self._chains[key] = make_chain(layout, self.start, self.transition, self.stopping)
        return self._chains[key]

    @cached_property
    def stopping(self) -> Floats:
        """The end weights; without them, a sequence may stop anywhere at no cost."""
        return np.ones(self.n_states) if self.end is None else self.end

    @cached_property
    def well_mixed(self) -> bool:
        """Whether every state is fed so well that it cannot miss what it loses to underflow."""
        return bool(self.transition.min() >= WELL_MIXED)

    @property
    def unending(self) -> "Dynamics":
        """The same chain without its end weights."""
        return self if self.end is None else self._without_end

    @cached_property
    def _without_end(self) -> "Dynamics":
        return Dynamics(self.start, self.transition, None)

    @cached_property
    def reversed(self) -> "Dynamics":
        """The same chain run from its end to its start."""
        return Dynamics(self.stopping, self.transition.T, self.start)

    @cached_property
    def n_transitions(self) -> int:
        """The number of transitions that a step visits, zeros within a band included."""
        chain = self.chain()
        return sum(stop - first for first, stop in chain.reach.tolist()) * len(chain.layout.lanes)


@dataclass(frozen=True)
class Problem:
    """Checked and encoded observations under a model.

    Attributes:
        many: Whether the caller gave `Sequences`, and so wants an answer for each.
        allowed: (T, N) limits on the states, if any.
        weights: (S,) How many times each sequence is counted; by default once.
        backwards: Whether time is reversed, so that step 0 is the last of `data`.
    """

    dynamics: Dynamics
    source: Emission | Likelihoods[Any]
    data: Sequences
    many: bool
    allowed: Flags | None = None
    weights: Floats | None = None
    backwards: bool = False

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self.dynamics.n_states

    @property
    def size(self) -> int:
        """The number of states with their padding."""
        return padded(self.n_states)

    @property
    def n_steps(self) -> int:
        """The number of steps in all the sequences."""
        return len(self.data.values)

    @cached_property
    def mean_states(self) -> float:
        """How many states a step allows, on average."""
        if self.allowed is not None:
            return np.count_nonzero(self.allowed) / max(self.n_steps, 1)
        return self.source.mean_states if isinstance(self.source, Likelihoods) else self.n_states

    @cached_property
    def sparse(self) -> bool:
        """Whether the evidence lists each step's states."""
        if self.allowed is not None:
            return self.n_states > TILE and self.mean_states < SPARSE_BELOW * self.n_states
        return isinstance(self.source, Likelihoods) and self.source.sparse

    def evidence(self, steps: slice, *, log: bool) -> AnyEvidence:
        """Return the likelihoods of some steps, or their logarithms."""
        if self.backwards:
            steps = slice(self.n_steps - steps.stop, self.n_steps - steps.start)
        if self.allowed is None:
            evidence = self.source.evidence(self.data, steps, log)
        else:
            whole = self.dense_evidence(steps, log=log)
            evidence = restrict(whole, self.allowed[steps], log=log, sparse=self.sparse)
        return evidence._replace(rows=evidence.rows[::-1].copy()) if self.backwards else evidence

    def dense_evidence(self, steps: slice, *, log: bool) -> Evidence:
        """Return likelihoods for every state, allowed or not, with time running forwards."""
        source = self.source
        dense = source.dense_evidence if isinstance(source, Likelihoods) else source.evidence
        return dense(self.data, steps, log)

    def shifts(self) -> Floats:
        """Return the part of each step's log-likelihood that the evidence leaves out."""
        if isinstance(self.source, Likelihoods):
            return self.source.shifts(self.data)
        return np.zeros(self.n_steps)

    @cached_property
    def total_shifts(self) -> Floats:
        """The sum of `shifts` over each sequence."""
        totals = np.zeros(len(self.data))
        if isinstance(self.source, Likelihoods):
            filled = self.data.lengths > 0
            totals[filled] = np.add.reduceat(self.shifts(), self.data.offsets[:-1][filled])
        return totals

    def weighted(self, weights: ArrayLike | None) -> "Problem":
        """Return the problem in which each sequence is counted `weights` times."""
        if weights is not None:
            weights = checks.weights("weights", weights, ndim=1)
            if len(weights) != len(self.data):
                raise InputError(f"there are {len(weights)} weights for {len(self.data)} sequences")
        return replace(self, weights=weights)

    def weights_of(self, sequences: Ints) -> Floats:
        """Return the weights of some sequences."""
        return np.ones(len(sequences)) if self.weights is None else self.weights[sequences]

    def total(self, scores: Floats) -> float:
        """Return the weighted sum of a score for each sequence."""
        if self.weights is None:
            return float(scores.sum())
        return float(np.where(self.weights > 0, scores, 0.0) @ self.weights)

    def under(
        self, start: Floats, transition: Floats, end: Floats | None, emission: Sequence[Floats]
    ) -> "Problem":
        """Return the same observations under other parameters, whose rows need not sum to 1."""
        source = self.source
        if isinstance(source, Emission):
            source = source.with_parameters(emission)
        return replace(self, dynamics=Dynamics(start, transition, end), source=source)

    def reversed(self) -> "Problem":
        """Return the problem with time reversed, which has the same posteriors."""
        return replace(self, dynamics=self.dynamics.reversed, backwards=not self.backwards)

    def unending(self) -> "Problem":
        """Return the problem in which the sequences may go on after their last step."""
        return replace(self, dynamics=self.dynamics.unending)

    def sequence(self, index: int) -> "Problem":
        """Return the problem of one sequence alone."""
        steps = slice(*self.data.offsets[index : index + 2])
        allowed = None if self.allowed is None else self.allowed[steps]
        return replace(self, data=Sequences([self.data[index]]), allowed=allowed, many=False)

    def answer(self, answers: Any) -> Any:
        """Return the answers for a batch, or the only one for a single sequence."""
        return answers if self.many else answers[0]
