"""Forward and backward passes whose results underflow cannot change.

Every group is first run with scaling. The sequences for which the kernel cannot rule out that
underflow mattered are run again, by the same kernel, in wide arithmetic.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

import numpy as np

from hmmcore.engine.inference.chunks import Chunk, Group
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.inference.relay import agree, relay, run_up
from hmmcore.engine.kernels.backward import backward
from hmmcore.engine.kernels.forward import forward
from hmmcore.engine.kernels.operands import (
    NO_CARRY,
    NO_TABLE,
    NO_VECTOR,
    AnyEvidence,
    Form,
    Layout,
    WideLayout,
    new_trellis,
    stored,
    zeros,
)
from hmmcore.engine.kernels.ranges import LIKELIHOOD_TOLERANCE, POSTERIOR_TOLERANCE
from hmmcore.errors import ImpossibleSequenceError
from hmmcore.support.arrays import Floats, Ints


class Wanted(NamedTuple):
    """What a forward pass is to give besides the likelihood.

    Attributes:
        tolerance: The share of the probability that underflow may take.
        possible: Refuse an impossible sequence.
        keep: Prepare for a backward pass.
        trellis, filtered, scales: Outputs of `kernels.forward` for all the steps, unless empty.
    """

    tolerance: float = POSTERIOR_TOLERANCE
    possible: bool = True
    keep: bool = False
    trellis: Floats = NO_TABLE
    filtered: Floats = NO_TABLE
    scales: Floats = NO_VECTOR


LIKELIHOOD, BACKWARD = Wanted(LIKELIHOOD_TOLERANCE, possible=False), Wanted(keep=True)


class Pass:
    """The forward recursion over a group, in one form of arithmetic, and then the backward one.

    Attributes:
        log_likelihoods: Of the group's sequences; -inf where the pass failed.
        complete: Whether it failed nowhere.
        shares_chunk: Whether another pass takes some of the sequences in its chunk.
    """

    shares_chunk = False
    _evidence: AnyEvidence | None = None  # These two are kept if there is only one chunk.
    _trellis: Floats | None = None

    def __init__(
        self, problem: Problem, group: Group, form: Form, wanted: Wanted, threads: int | None
    ) -> None:
        self.problem, self.group, self.form, self.threads = problem, group, form, threads
        self._wanted = wanted
        self._checkpoints: dict[int, tuple[Ints, Floats]] = {}
        total = 0.0
        for log_likelihood, each in relay(problem, group, form, self._forward, threads):
            total, self.log_likelihoods = total + log_likelihood, each
        if not group.whole:
            self.log_likelihoods = np.array([total])
        self.complete = total > -math.inf

    def _forward(
        self, chunk: Chunk, evidence: AnyEvidence, spans: Ints, carry: Floats
    ) -> tuple[float, Floats]:
        problem, window = self.problem, chunk.window
        tolerance, _, keep, trellis, filtered, scales = self._wanted
        if len(carry):  # From this the chunk can be run again, so its trellis need not be kept.
            self._checkpoints[chunk.steps.start] = spans, carry.copy()
        trellis = trellis[window]
        if keep and len(self.group.chunks) == 1:
            if not len(trellis):
                trellis = new_trellis(len(evidence.rows), problem.dynamics.size)
            self._evidence, self._trellis = evidence, trellis
        in_step = chunk.in_step or spans is chunk.pieces
        chain = problem.dynamics.chain(self.form, problem.listed > 0, in_step)
        tolerance, each = 0.0 if problem.dynamics.well_mixed else tolerance, np.empty(len(spans))
        outputs = each, trellis, filtered[window], scales[window]
        return forward(chain, evidence, spans, carry, tolerance, *outputs), each

    def repeat(
        self, chunk: Chunk, evidence: AnyEvidence, trellis: Floats, filtered: Floats
    ) -> None:
        """Run a chunk forwards again, for these outputs of the kernel."""
        spans, carry = self._checkpoints.get(chunk.steps.start, (chunk.spans, NO_CARRY))
        in_step = chunk.in_step or spans is chunk.pieces
        chain = self.problem.dynamics.chain(self.form, self.problem.listed > 0, in_step)
        outputs = np.empty(len(spans)), trellis, filtered, NO_VECTOR
        forward(chain, evidence, spans, carry.copy(), 1.0, *outputs)

    def trellis(self, chunk: Chunk, evidence: AnyEvidence) -> Floats:
        """Return the filtered posteriors of a chunk's window, as stored weights."""
        if (trellis := self._trellis) is None:
            trellis = new_trellis(len(evidence.rows), self.problem.dynamics.size)
            self.repeat(chunk, evidence, trellis, NO_TABLE)
        return trellis

    def evidence(self, chunk: Chunk) -> AnyEvidence:
        """Return the evidence of a chunk's window."""
        return self._evidence or self.problem.evidence(chunk.window, self.form)

    def backward(
        self, smoothed: Floats | None = None, pairs: Floats = NO_TABLE
    ) -> Iterable[tuple[Chunk, Floats]]:
        """Run backwards, and return each chunk with the posteriors of its window, last first.

        Args:
            smoothed: (T, N) Receives the posteriors. Without it they are padded.
            pairs: Where `kernels.backward` adds up the transitions, unless empty.
        """
        problem, form, group = self.problem, self.form, self.group
        reverse, sparse = problem.dynamics.reversed, problem.listed > 0

        def run(
            chunk: Chunk, evidence: AnyEvidence, spans: Ints, carry: Floats
        ) -> tuple[float, tuple[Chunk, Floats, Floats]]:
            if not self.complete:
                return -math.inf, (chunk, NO_TABLE, pairs)
            guessed = spans is chunk.pieces
            trellis = self.trellis(chunk, evidence)
            self._trellis = None  # The posteriors may overwrite it.
            if smoothed is not None:
                out = smoothed[chunk.window]
            elif sparse or self.shares_chunk:  # The kernel skips some entries.
                out = np.zeros(trellis.shape)
            else:
                out = trellis
            own_pairs = zeros(pairs.shape) if guessed else pairs  # It may be thrown away.
            repeats = NO_VECTOR
            if problem.weights is not None:
                repeats = stored(np.resize(problem.weights[group.sequences], len(spans)), form)
            chain = reverse.chain(form, sparse, chunk.in_step or guessed)
            ample = backward(chain, evidence, spans, carry, repeats, trellis, out, own_pairs)
            return 0.0 if ample or not guessed else -math.inf, (chunk, out, own_pairs)

        if group.whole and self._evidence:
            chunk = group.chunks[0]
            return (run(chunk, self._evidence, chunk.spans, NO_CARRY)[1][:2],)
        return _gather(relay(problem, group, form, run, self.threads, backwards=True), pairs)


class HopefulPass(Pass):
    """A pass over a long sequence that saves the first run forwards, by guessing every checkpoint.

    The guesses are checked as it goes backwards. All that it gave must be thrown away unless it is
    still `complete` at the end.
    """

    def __init__(self, problem: Problem, group: Group, threads: int | None) -> None:
        self.problem, self.group, self.form, self.threads = problem, group, Layout, threads
        self.log_likelihoods = np.zeros(1)
        self.complete = len(group.chunks) > 1 and all(c.pieces is not None for c in group.chunks)
        self._found: dict[int, tuple[Floats, Floats, float]] = {}

    def trellis(self, chunk: Chunk, evidence: AnyEvidence) -> Floats:
        assert chunk.pieces is not None
        dynamics = self.problem.dynamics
        guesses = run_up(self.problem, chunk.pieces, chunk.margin, evidence, Layout, False)
        chain, ends = dynamics.chain(Layout, in_step=True), guesses.copy()
        trellis = new_trellis(len(evidence.rows), dynamics.size)
        tolerance = 0.0 if dynamics.well_mixed else POSTERIOR_TOLERANCE
        outputs = np.empty(len(ends)), trellis, NO_TABLE, NO_VECTOR
        log_likelihood = forward(chain, evidence, chunk.pieces, ends, tolerance, *outputs)
        self._found[chunk.steps.start] = guesses, ends, log_likelihood
        if not agree(ends[:-1], guesses[1:], log_likelihood, Layout):
            self.complete = False
        return trellis

    def backward(
        self, smoothed: Floats | None = None, pairs: Floats = NO_TABLE
    ) -> Iterator[tuple[Chunk, Floats]]:
        following = np.empty((0, 2, self.problem.dynamics.size))
        for chunk, posterior in super().backward(smoothed, pairs):
            if self.complete:
                guesses, ends, log_likelihood = self._found.pop(chunk.steps.start)
                if not agree(ends[-1:][: len(following)], following, log_likelihood, Layout):
                    self.complete = False
                following = guesses[:1]
                self.log_likelihoods += log_likelihood
                yield chunk, posterior


def _gather(
    outcomes: Iterable[tuple[float, tuple[Chunk, Floats, Floats]]], pairs: Floats
) -> Iterator[tuple[Chunk, Floats]]:
    """Yield the posteriors of each chunk that the relay accepts, and add up its pairs."""
    for _, (chunk, posterior, own_pairs) in outcomes:
        if own_pairs is not pairs:
            pairs += own_pairs
        yield chunk, posterior


def exact_passes(problem: Problem, group: Group, wanted: Wanted, threads: int | None) -> list[Pass]:
    """Run a group forwards, and return passes that between them are exact for all its sequences."""
    scaled = Pass(problem, group, Layout, wanted, threads)
    if scaled.complete:
        return [scaled]
    good = scaled.log_likelihoods > -np.inf
    if not good.any():
        del scaled  # The memory of its trellis is quicker to use again than fresh memory.
        return [wide_pass(problem, group, wanted, threads)]
    wide = wide_pass(problem, group.part(~good), wanted, threads)
    scaled.group, scaled.log_likelihoods = group.part(good), scaled.log_likelihoods[good]
    scaled.complete = scaled.shares_chunk = wide.shares_chunk = True
    return [scaled, wide]


def wide_pass(problem: Problem, group: Group, wanted: Wanted, threads: int | None) -> Pass:
    """Run a group forwards in wide arithmetic, which fails only on an impossible sequence."""
    wide = Pass(problem, group, WideLayout, wanted, threads)
    if wanted.possible and not wide.complete:
        refuse(problem, int(group.sequences[wide.log_likelihoods == -np.inf].min()))
    return wide


def smooth_chunks(
    passes: list[Pass], pairs: dict[Form, Floats] | None = None
) -> Iterable[tuple[Chunk, Floats]]:
    """Return each chunk of a group with the padded posteriors of its window, last chunk first."""
    parts = [each.backward(None, pairs[each.form] if pairs else NO_TABLE) for each in passes]
    if len(parts) == 1:
        return parts[0]
    ((chunk, scaled),), ((_, wide),) = parts
    return [(chunk, scaled + wide)]


def refuse(problem: Problem, sequence: int) -> NoReturn:
    """Raise the error that says where an impossible sequence fails."""
    alone = (problem.reversed() if problem.backwards else problem).sequence(sequence)
    position, cause = alone.n_steps, "no path that explains it can end after"
    chain, carry = (
        alone.dynamics.chain(WideLayout, alone.listed > 0),
        np.ones((1, 2, alone.dynamics.size)),
    )
    for chunk in alone.groups()[0].chunks:
        evidence = alone.evidence(chunk.window, WideLayout)
        scales = np.zeros(len(evidence.rows))
        forward(chain, evidence, chunk.spans, carry, 0.0, np.empty(1), NO_TABLE, NO_TABLE, scales)
        if scales.min() == -np.inf:
            position, cause = (
                chunk.window.start + int(scales.argmin()),
                "no path explains it as far as",
            )
            break
    name = f"sequence {sequence}" if len(problem.data) > 1 else "the sequence"
    place = f"position {min(position, alone.n_steps - 1)}"
    message = f"{name} is impossible under this model: {cause} {place}"
    raise ImpossibleSequenceError(message, sequence, position)
