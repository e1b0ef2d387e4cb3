"""Forward and backward passes whose results underflow cannot change.

Every group is first run with scaling. The sequences for which the kernel cannot rule out that
underflow mattered are run again, by the same kernel, in log space.
"""

from collections.abc import Iterator
from typing import NoReturn

import numpy as np

from hmmcore.engine.inference.allowed import restrict
from hmmcore.engine.inference.chunks import Chunk, Group, groups_of
from hmmcore.engine.inference.problem import Dynamics, Problem
from hmmcore.engine.kernels.backward import backward
from hmmcore.engine.kernels.forward import forward
from hmmcore.engine.kernels.operands import AnyEvidence, Chain, aligned
from hmmcore.engine.kernels.ranges import LIKELIHOOD_TOLERANCE, POSTERIOR_TOLERANCE
from hmmcore.errors import ImpossibleSequenceError
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.threads import stop_if_abandoned

# An empty array tells a kernel that an output is not wanted.
NO_TRELLIS, _NO_SCALES, _NO_PAIRS = np.empty((0, 0)), np.empty(0), np.empty((0, 0, 0))


class Pass:
    """The recursions over some sequences of a group, either scaled or in log space.

    Attributes:
        chosen: Which of the group's sequences it covers.
        log_likelihoods: Theirs, after `run`; NaN where underflow may have changed a result.
    """

    def __init__(self, problem: Problem, group: Group, chosen: Ints, *, log: bool) -> None:
        self.problem, self.group, self.chosen, self.log = problem, group, chosen, log
        self.chain = self.chain_of(problem.dynamics)
        self.log_likelihoods = np.zeros(len(chosen))
        self._checkpoints: list[Floats] = []  # What each chunk starts from, to run it again.
        self._kept: tuple[AnyEvidence, Floats] | None = None
        self._filtered: Floats | None = None

    def chain_of(self, dynamics: Dynamics) -> Chain:
        """Return a chain in the layout of this pass."""
        return dynamics.chain(log=self.log, scalar=self.log or self.problem.sparse)

    def new_carry(self) -> Floats:
        """Return the start weights, of which nothing is lost yet."""
        carry = np.zeros((2, self.problem.size))
        carry[0] = self.chain.start
        return carry

    def run(self, keep: bool, filtered: Floats | None, tolerance: float = 0.0) -> None:
        """Run forwards; `exact_passes` and `kernels.forward` describe the arguments."""
        carry, self._filtered = self.new_carry(), filtered
        self.log_likelihoods, self._checkpoints = np.zeros(len(self.chosen)), []
        for chunk in self.group.chunks:
            evidence = self.problem.evidence(chunk.steps, log=self.log)
            trellis = NO_TRELLIS if filtered is None else filtered[chunk.steps]
            if keep and chunk.closes:
                trellis = np.empty((len(chunk), self.problem.n_states))
                if self.problem.sparse:  # A forecast reads the last steps whole.
                    trellis[chunk.spans[:, 1] - 1] = -np.inf if self.log else 0.0
                self._kept = evidence, trellis
            elif keep:
                self._checkpoints.append(carry.copy())
            self.log_likelihoods += self.forward(
                chunk, evidence, carry, trellis, tolerance=tolerance
            )
            if not self.log_likelihoods[0] > -np.inf:
                break

    def forward(
        self,
        chunk: Chunk,
        evidence: AnyEvidence,
        carry: Floats,
        filtered: Floats,
        scales: Floats = _NO_SCALES,
        *,
        tolerance: float = 0.0,
    ) -> Floats:
        """Call the forward kernel on one chunk, and return its sequences' log-likelihoods."""
        stop_if_abandoned()
        chain = self.chain if chunk.closes else self.chain_of(self.problem.dynamics.unending)
        spans, out = chunk.spans[self.chosen], np.empty(len(self.chosen))
        forward(chain, evidence, spans, chunk.resumed, tolerance, carry, out, filtered, scales)
        return out

    def trellises(self) -> Iterator[tuple[Chunk, AnyEvidence, Floats]]:
        """Yield each chunk with its evidence and filtered posteriors, last chunk first."""
        assert self._kept is not None
        *earlier, last = self.group.chunks
        yield last, *self._kept
        room = np.empty((max(map(len, earlier), default=0), self.problem.n_states))
        for chunk, carry in zip(earlier[::-1], self._checkpoints[::-1], strict=True):
            stop_if_abandoned()
            evidence, trellis = self.problem.evidence(chunk.steps, log=self.log), room[: len(chunk)]
            if self._filtered is None:
                self.forward(chunk, evidence, carry.copy(), trellis)
            else:
                trellis[:] = self._filtered[chunk.steps]
            yield chunk, evidence, trellis


def exact_passes(
    problem: Problem, group: Group, *, keep: bool = False, filtered: Floats | None = None
) -> list[Pass]:
    """Run a group forwards, and return passes that between them are exact for all its sequences.

    Args:
        problem: The problem.
        group: Some of its sequences.
        keep: Keep what a backward pass needs: the last chunk's trellis, and checkpoints.
        filtered: (T, N) Receives the trellis, in the arithmetic of each pass, less what is kept.
    """
    scaled = Pass(problem, group, np.arange(len(group.sequences)), log=False)
    tolerance = POSTERIOR_TOLERANCE if keep or filtered is not None else LIKELIHOOD_TOLERANCE
    # A well-mixed chain seldom needs the bound on its losses, so it is first tried without.
    for attempt in (0.0, tolerance) if problem.dynamics.well_mixed else (tolerance,):
        scaled.run(keep, filtered, attempt)
        harmed = np.isnan(scaled.log_likelihoods)
        if not harmed.any():
            return [scaled]
    scaled.chosen, scaled.log_likelihoods = scaled.chosen[~harmed], scaled.log_likelihoods[~harmed]
    logarithmic = Pass(problem, group, np.flatnonzero(harmed), log=True)
    if filtered is not None and not keep:  # Sparse evidence leaves some entries unwritten.
        for sequence in group.sequences[harmed]:
            filtered[slice(*problem.data.offsets[sequence : sequence + 2])] = -np.inf
    logarithmic.run(keep, filtered)
    return [logarithmic] if harmed.all() else [scaled, logarithmic]


def possible_passes(
    problem: Problem, group: Group, *, keep: bool = True, filtered: Floats | None = None
) -> list[Pass]:
    """Return `exact_passes`, and refuse an impossible sequence."""
    passes = exact_passes(problem, group, keep=keep, filtered=filtered)
    impossible = np.concatenate([p.chosen[p.log_likelihoods == -np.inf] for p in passes])
    if len(impossible):
        refuse(problem, int(group.sequences[impossible].min()))
    return passes


def smooth_chunks(
    passes: list[Pass], smoothed: Floats | None = None, pairs: list[Floats] | None = None
) -> Iterator[tuple[Chunk, Floats]]:
    """Run backwards, and yield each chunk with its smoothed posteriors, last chunk first.

    Args:
        passes: Those of one group.
        smoothed: (T, N) Receives the posteriors. Without it they are padded, and each chunk's are
            overwritten by the next.
        pairs: For each pass, where `kernels.backward` adds up its transitions.
    """
    problem, chunks = passes[0].problem, passes[0].group.chunks
    room = aligned(max(map(len, chunks)) if smoothed is None else 0, problem.size)
    chains = [each.chain_of(problem.dynamics.reversed) for each in passes]
    for trellises in zip(*(each.trellises() for each in passes), strict=True):
        chunk = trellises[0][0]
        out = room[: len(chunk)] if smoothed is None else smoothed[chunk.steps]
        if smoothed is None and (problem.sparse or passes[-1].log):  # They skip some entries.
            out.fill(0.0)
        for i, (each, (_, evidence, filtered)) in enumerate(zip(passes, trellises, strict=True)):
            beta, spans = np.empty(problem.size), chunk.spans[each.chosen]
            counts = pairs[i] if pairs else _NO_PAIRS
            weights = problem.weights_of(each.group.sequences[each.chosen])
            backward(
                chains[i], evidence, spans, chunk.resumed, weights, filtered, beta, out, counts
            )
            chains[i] = chains[i]._replace(start=beta)
            for (first, stop), weight in zip(spans, weights, strict=True) if each.log else ():
                if weight:
                    renormalise(out[first + chunk.resumed : stop], weight)
        yield chunk, out


def renormalise(posteriors: Floats, total: float = 1.0) -> None:
    """Make rows that came from log space sum to 1, since a huge logarithm has few bits to spare."""
    posteriors /= posteriors.sum(axis=1, keepdims=True) / total


def forward_chunks(
    problem: Problem, group: Group, *, log: bool
) -> Iterator[tuple[Chunk, Floats, Floats]]:
    """Yield a group's chunks, with the posteriors and scales of their own steps, or the logs.

    From the step at which a sequence is impossible, or underflow has harmed it, they are zero.
    """
    each = Pass(problem, group, np.arange(len(group.sequences)), log=log)
    carry, zero = each.new_carry(), -np.inf if log else 0.0
    for chunk in group.chunks:
        evidence = problem.evidence(chunk.steps, log=log)
        filtered, scales = np.full((len(chunk), problem.n_states), zero), np.full(len(chunk), zero)
        each.forward(chunk, evidence, carry, filtered, scales, tolerance=POSTERIOR_TOLERANCE)
        yield chunk, filtered[chunk.resumed :], scales[chunk.resumed :]


def log_step(problem: Problem, carry: Floats | None) -> tuple[Floats, float]:
    """Return the log weights after a problem's last step, and the log of that step's scale.

    `carry` is what the call for the step before returned, or `None` at the first step.
    """
    last = slice(problem.n_steps - 1, problem.n_steps)
    evidence: AnyEvidence
    evidence = dense = problem.dense_evidence(last, log=True)
    if problem.allowed is not None:
        evidence = restrict(dense, problem.allowed[last], log=True, sparse=False)
    length = 1 if carry is None else 2
    chunk = Chunk(slice(0, length), np.array([[0, length]]), resumed=length == 2, closes=False)
    only = np.zeros(1, np.intp)
    step = Pass(problem, Group(only, [chunk]), only, log=True)
    carry = step.new_carry() if carry is None else carry.copy()
    evidence = evidence._replace(rows=evidence.rows.repeat(length))
    return carry, float(step.forward(chunk, evidence, carry, NO_TRELLIS)[0] + problem.shifts()[-1])


def refuse(problem: Problem, sequence: int) -> NoReturn:
    """Raise the error that says where an impossible sequence fails."""
    alone = (problem.reversed() if problem.backwards else problem).sequence(sequence)
    position, cause = alone.n_steps, "no path that explains it can end after"
    for chunk, _, scales in forward_chunks(alone, groups_of(alone)[0], log=True):
        if scales.min() == -np.inf:
            position = chunk.own_steps.start + int(scales.argmin())
            cause = "no path explains it as far as"
            break
    name = f"sequence {sequence}" if len(problem.data) > 1 else "the sequence"
    place = f"position {min(position, alone.n_steps - 1)}"
    message = f"{name} is impossible under this model: {cause} {place}"
    raise ImpossibleSequenceError(message, sequence, position)
