"""A problem for the kernels: a Markov chain, observations, and the likelihoods that link them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from hmmcore.emissions.base import Emission
from hmmcore.emissions.likelihoods import Likelihoods
from hmmcore.engine.inference.allowed import SPARSE_BELOW, restrict
from hmmcore.engine.inference.chunks import Group, plan
from hmmcore.engine.kernels.operands import (
    MOST_RUNS,
    TILE,
    AnyEvidence,
    Chain,
    Evidence,
    Form,
    Layout,
    layout_for,
    make_chain,
    padded,
)
from hmmcore.engine.kernels.ranges import WELL_MIXED
from hmmcore.errors import InputError
from hmmcore.sequences import Sequences
from hmmcore.support import checks
from hmmcore.support.arrays import Flags, Floats, Ints
from hmmcore.support.threads import thread_count, thread_map

CHUNK_CELLS = 1 << 20  # Steps times states: 8 MB of trellis.
CHUNK_PRODUCTS = 1 << 28  # Steps times transitions: under a second even in wide arithmetic.
CUT_PRODUCTS = 3 << 18  # With less work, pieces gain less than they cost in Python.
RUN_UP, SLOW_RUN_UP = 128, 512  # The steps in which a chain is expected to forget how it began.
STICKY = 0.8  # A chain forgets slowly if any move is likelier than this, or is forbidden.
STEP_PRODUCTS = 64  # What a step costs besides its transitions.
NEVER = 1 << 62
MAX_JOBS = 16

Result = TypeVar("Result")


class Dynamics:
    """Start, transition and end weights, and their layouts for the kernels, each made once.

    The weights are at most 1, but need not sum to 1: variational Bayes uses smaller ones.

    Attributes:
        size: The number of states with their padding.
        well_mixed: Whether every state is fed so well that it cannot miss what underflow takes.
        products: About how many multiplications a step costs.
    """

    def __init__(self, start: Floats, transition: Floats, end: Floats | None) -> None:
        self.start, self.transition, self.end = start, transition, end
        self.n_states, self.size = len(start), padded(len(start))
        self.well_mixed = transition.item(transition.argmin()) >= WELL_MIXED
        n_moves = transition.size if self.well_mixed else int(np.count_nonzero(transition))
        self.products = STEP_PRODUCTS + min(transition.size, TILE * n_moves)
        self._chains: dict[tuple[Form, bool, bool], Chain] = {}

    def chain(self, form: Form, sparse: bool = False, in_step: bool = False) -> Chain:
        """Return the chain for dense or `sparse` evidence, and for one run or several `in_step`."""
        if (chain := self._chains.get(key := (form, sparse, in_step))) is None:
            layout = layout_for(
                self.n_states,
                form,  # type: ignore[arg-type]
                sparse=sparse,
                in_step=in_step,
                dense_moves=self.products > self.n_states**2,
            )
            if in_step:
                chain = self.chain(form, sparse)._replace(layout=layout)
            else:
                chain = make_chain(layout, self.start, self.transition, self.end)
            self._chains[key] = chain
        return chain

    @property
    def stopping(self) -> Floats:
        """The end weights; without them, a sequence may stop anywhere at no cost."""
        return np.ones(self.n_states) if self.end is None else self.end

    @cached_property
    def one_way(self) -> bool:
        """Whether it runs only left to right, or only back, and so never forgets how it began."""
        if self.well_mixed:
            return False
        return not (np.tril(self.transition, -1).any() and np.triu(self.transition, 1).any())

    @cached_property
    def run_up(self) -> int:
        """The steps to allow it to forget how it began."""
        return RUN_UP if self.well_mixed and self.transition.max() <= STICKY else SLOW_RUN_UP

    @cached_property
    def unending(self) -> "Dynamics":
        """The same chain without its end weights."""
        return Dynamics(self.start, self.transition, None)

    @cached_property
    def reversed(self) -> "Dynamics":
        """The same chain run from its end to its start."""
        return Dynamics(self.stopping, self.transition.T, self.start)


@dataclass(slots=True)
class Problem:
    """Checked and encoded observations under a model.

    Attributes:
        many: Whether the caller gave `Sequences`, and so wants an answer for each.
        allowed: (T, N) limits on the states, if any.
        weights: (S,) How many times each sequence is counted; by default once.
        backwards: Whether time is reversed, so that step 0 is the last of `data`.
        n_steps: The number of steps in all the sequences.
        listed: If the evidence lists each step's states, how many on average; or else 0.
    """

    dynamics: Dynamics
    source: Emission | Likelihoods[Any]
    data: Sequences
    many: bool
    allowed: Flags | None = None
    weights: Floats | None = None
    backwards: bool = False
    n_steps: int = field(init=False)
    listed: float = field(init=False)
    _groups: list[Group] | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.n_steps, self.listed = len(self.data.values), 0.0
        if self.allowed is not None:
            mean = max(np.count_nonzero(self.allowed) / max(self.n_steps, 1), 1.0)
            if self.n_states > 2 * TILE and mean < SPARSE_BELOW * self.n_states:
                self.listed = mean
        elif isinstance(self.source, Likelihoods) and self.source.sparse:
            self.listed = self.source.mean_states

    @property
    def n_states(self) -> int:
        """The number of states."""
        return self.dynamics.n_states

    def groups(self, longest: int | None = None) -> list[Group]:
        """Return the sequences as groups of chunks, each of at most `longest` steps."""
        if self._groups is not None and longest is None:
            return self._groups
        dynamics, worth_cutting, run_up = self.dynamics, NEVER, RUN_UP
        cells = CHUNK_CELLS // max(dynamics.size, 4)  # On two states, the symbols need room too.
        if self.listed:  # Most of each row of the trellis is never touched.
            most = min(2 * cells, int(CHUNK_PRODUCTS / self.listed**2))
        else:
            if self.n_steps * dynamics.products >= CUT_PRODUCTS and not dynamics.one_way:
                run_up = dynamics.run_up
                worth_cutting = max(CUT_PRODUCTS // dynamics.products, 2 * MOST_RUNS * run_up)
            # A large model gets larger chunks, so that its pieces are long beside their run-ups.
            most = min(max(cells, 32 * run_up), 2 * cells, CHUNK_PRODUCTS // dynamics.products)
        offsets = self.n_steps - self.data.offsets[::-1] if self.backwards else self.data.offsets
        groups = plan(offsets, longest or most or 1, worth_cutting, run_up)
        if self.backwards:
            groups = [replace(g, sequences=len(self.data) - 1 - g.sequences) for g in groups]
        if longest is None:
            self._groups = groups
        return groups

    def map_jobs(
        self, work: Callable[[list[Group]], Result], threads: int | None, most: int = MAX_JOBS
    ) -> Iterable[Result]:
        """Deal the groups out to at `most` so many jobs of about equal size, on several threads."""
        if threads is not None:
            thread_count(threads)
        if len(groups := self.groups()) < 2:
            return [work(groups)]
        n_jobs = 1 << (max(min(most, MAX_JOBS), 1).bit_length() - 1)
        jobs: dict[int, list[Group]] = {}
        for group in groups:
            middle = (group.chunks[0].steps.start + group.chunks[-1].steps.stop) // 2
            jobs.setdefault(middle * n_jobs // self.n_steps, []).append(group)
        return thread_map(work, list(jobs.values()), threads)

    def for_each_group(self, work: Callable[[Group], None], threads: int | None) -> None:
        """Call `work` on every group, on several threads."""
        if threads is None and len(groups := self.groups()) == 1:
            return work(groups[0])
        for _ in self.map_jobs(lambda groups: list(map(work, groups)), threads):
            pass

    def evidence(self, steps: slice, form: Form) -> AnyEvidence:
        """Return the likelihoods of some steps, as a layout of this form reads them."""
        if self.backwards:
            steps = slice(self.n_steps - steps.stop, self.n_steps - steps.start)
        if self.allowed is None:
            evidence = self.source.evidence(self.data, steps, form is not Layout)
        else:
            evidence = self.dense_evidence(steps, form)
            evidence = restrict(evidence, self.allowed[steps], form, sparse=self.listed > 0)
        return evidence._replace(rows=evidence.rows[::-1].copy()) if self.backwards else evidence

    def dense_evidence(self, steps: slice, form: Form) -> Evidence:
        """Return likelihoods for every state, allowed or not, with time running forwards."""
        source = self.source
        dense = source.dense_evidence if isinstance(source, Likelihoods) else source.evidence
        return dense(self.data, steps, form is not Layout)

    def shifts(self) -> Floats:
        """Return the part of each step's log-likelihood that the evidence leaves out."""
        if isinstance(self.source, Likelihoods):
            return self.source.shifts(self.data)
        return np.zeros(self.n_steps)

    def shifted(self, scores: Floats) -> Floats:
        """Add its `shifts` to the kernels' score for each sequence, in place."""
        if isinstance(self.source, Likelihoods):
            self.source.add_shifts(self.data, scores)
        return scores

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
            return scores.item() if len(scores) == 1 else float(scores.sum())
        return float(np.where(self.weights > 0, scores, 0.0) @ self.weights)

    def under(
        self, start: Floats, transition: Floats, end: Floats | None, emission: Sequence[Floats]
    ) -> "Problem":
        """Return the same observations under other parameters, whose rows need not sum to 1."""
        source, dynamics = self.source, Dynamics(start, transition, end)
        if not isinstance(source, Likelihoods):
            source = source.with_parameters(emission)
        problem = Problem(dynamics, source, self.data, self.many, self.allowed, self.weights)
        if dynamics.size == self.dynamics.size:
            problem._groups = self.groups()
        return problem

    def reversed(self) -> "Problem":
        """Return the problem with time reversed, which has the same posteriors."""
        return replace(self, dynamics=self.dynamics.reversed, backwards=not self.backwards)

    def unending(self) -> "Problem":
        """Return the problem in which the sequences may go on after their last step."""
        return self if self.dynamics.end is None else replace(self, dynamics=self.dynamics.unending)

    def sequence(self, index: int) -> "Problem":
        """Return the problem of one sequence alone."""
        steps = slice(*self.data.offsets[index : index + 2])
        allowed = None if self.allowed is None else self.allowed[steps]
        return Problem(self.dynamics, self.source, Sequences([self.data[index]]), False, allowed)

    def per_step(self, values: Floats) -> Floats | Sequences:
        """Return a value for each step: as `Sequences` if the caller gave such."""
        return self.data.with_values(values) if self.many else values

    def per_sequence(self, answers: list[Result]) -> Result | list[Result]:
        """Return the answers for a batch, or the only one for a single sequence."""
        return answers if self.many else answers[0]
