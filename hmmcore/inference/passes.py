"""Forward and backward passes whose results underflow cannot change.

Scaling keeps the *sum* of the forward weights in range, but one state's weight can still fall to
zero, and the data may need that state later. So the scaled pass is a lower bound. When the kernel
cannot rule a loss out, a second pass that adds a little to every weight gives an upper bound, and
the sequences whose bounds differ are done again in log space.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from hmmcore.arrays import Flags, Floats, Ints
from hmmcore.errors import ImpossibleSequenceError
from hmmcore.inference.chunks import Chunk, Group, groups_of
from hmmcore.inference.problem import Dynamics, Problem
from hmmcore.kernels.backward import backward
from hmmcore.kernels.forward import forward
from hmmcore.kernels.operands import AnyEvidence, Chain, aligned
from hmmcore.kernels.ranges import LEAK
from hmmcore.threads import stop_if_abandoned

AGREEMENT = 1e-13  # Bounds this close, in log-likelihood, have pinned the answer down.
_NO_TRELLIS, _NO_SCALES, NO_PAIRS = np.empty((0, 0)), np.empty(0), np.empty((0, 0, 0))


@dataclass(frozen=True)
class Forward:
    """What the forward kernel found in one chunk; `kernels.forward` describes the fields."""

    log_likelihoods: Floats
    in_doubt: Flags
    last: Floats
    filtered: Floats
    scales: Floats


class Pass:
    """The recursions over some sequences of a group, either scaled or in log space.

    Attributes:
        chosen: Which of the group's sequences it covers.
        starts: The weights at which each chunk starts, from which its trellis can be rebuilt.
        log_likelihoods: Those of the chosen sequences, once `run` has been called.
    """

    def __init__(self, problem: Problem, group: Group, chosen: Ints, *, log: bool) -> None:
        self.problem, self.group, self.chosen, self.log = problem, group, chosen, log
        self.chain = self.chain_of(problem.dynamics)
        self.starts = [self.chain.start]
        self.log_likelihoods = np.zeros(len(chosen))
        self._kept: tuple[AnyEvidence, Floats] | None = None

    def chain_of(self, dynamics: Dynamics) -> Chain:
        """Return a chain in the layout of this pass."""
        return dynamics.chain(log=self.log, scalar=self.log or self.problem.sparse)

    def run(self, *, keep: bool = False, filtered: Floats | None = None) -> Flags:
        """Run forwards, and return which sequences underflow may have harmed.

        Args:
            keep: Keep the last chunk's trellis, for a backward pass.
            filtered: (T, N) Receives the filtered posteriors. Then every step must be exact, and
                not only the last, and the sequences are not taken to end.
        """
        harmed = np.zeros(len(self.chosen), bool)
        bound: Floats | None = None  # Where the upper bound has got to, once one is needed.
        stepwise = filtered is not None
        for chunk in self.group.chunks:
            evidence, start = self.problem.evidence(chunk.steps, log=self.log), self.starts[-1]
            trellis = _NO_TRELLIS if filtered is None else filtered[chunk.steps]
            if keep and chunk.closes:
                trellis = aligned(len(chunk), self.problem.size)
                self._kept = evidence, trellis
            lower = self.forward(chunk, evidence, start, trellis, stepwise=stepwise)

            if not self.log and (bound is not None or lower.in_doubt.any()):
                start = start if bound is None else bound
                upper = self.forward(chunk, evidence, start, leak=LEAK, stepwise=stepwise)
                harmed |= _differ(lower, upper, chunk.spans[self.chosen])
                bound = upper.last
            self.log_likelihoods += lower.log_likelihoods
            self.starts.append(lower.last)
            if not chunk.closes and (harmed[0] or self.log_likelihoods[0] == -np.inf):
                break
        return harmed

    def forward(
        self,
        chunk: Chunk,
        evidence: AnyEvidence,
        start: Floats,
        filtered: Floats = _NO_TRELLIS,
        *,
        leak: float = 0.0,
        stepwise: bool = False,
    ) -> Forward:
        """Call the forward kernel on one chunk."""
        stop_if_abandoned()
        size, count, zero = self.problem.size, len(self.chosen), -np.inf if self.log else 0.0
        end = self.chain.end
        if stepwise or not chunk.closes:
            end = np.full(size, 0.0 if self.log else 1.0)
        scales = np.full(len(chunk), zero) if stepwise else _NO_SCALES
        out = Forward(np.empty(count), np.empty(count, bool), np.full(size, zero), filtered, scales)
        chain, spans = self.chain._replace(start=start, end=end), chunk.spans[self.chosen]
        forward(chain, evidence, spans, chunk.resumed, leak, *vars(out).values())
        return out

    def trellises(self) -> Iterator[tuple[Chunk, AnyEvidence, Floats]]:
        """Yield each chunk with its evidence and filtered posteriors, from the last to the first."""
        assert self._kept is not None
        *earlier, last = self.group.chunks
        yield last, *self._kept
        room = aligned(max(map(len, earlier), default=0), self.problem.size)
        for chunk, start in reversed(list(zip(earlier, self.starts, strict=False))):
            evidence, trellis = self.problem.evidence(chunk.steps, log=self.log), room[: len(chunk)]
            self.forward(chunk, evidence, start, trellis)
            yield chunk, evidence, trellis


def _differ(lower: Forward, upper: Forward, spans: Ints) -> Flags:
    differ = upper.log_likelihoods > lower.log_likelihoods + AGREEMENT
    if len(lower.scales):
        apart = np.flatnonzero(abs(upper.scales - lower.scales) > AGREEMENT * lower.scales)
        differ[np.searchsorted(spans[:, 0], apart, side="right") - 1] = True
    return differ


def exact_passes(
    problem: Problem, group: Group, *, keep: bool = False, filtered: Floats | None = None
) -> list[Pass]:
    """Run a group forwards, and return passes that between them are exact for all its sequences."""
    scaled = Pass(problem, group, np.arange(len(group.sequences)), log=False)
    harmed = scaled.run(keep=keep, filtered=filtered)
    if not harmed.any():
        return [scaled]
    scaled.chosen, scaled.log_likelihoods = scaled.chosen[~harmed], scaled.log_likelihoods[~harmed]
    logarithmic = Pass(problem, group, np.flatnonzero(harmed), log=True)
    if filtered is None:
        logarithmic.run(keep=keep)
    else:
        first, spans = group.chunks[0].steps.start, group.chunks[0].spans[harmed]
        spans[-1, 1] += group.chunks[-1].steps.stop - group.chunks[0].steps.stop
        views = [filtered[first + start : first + stop] for start, stop in spans]
        for view in views:
            view.fill(-np.inf)
        logarithmic.run(filtered=filtered)
        for view in views:
            np.exp(view, out=view)
    return [logarithmic] if harmed.all() else [scaled, logarithmic]


def possible_passes(
    problem: Problem, group: Group, *, filtered: Floats | None = None
) -> list[Pass]:
    """Return `exact_passes`, ready to go backwards, and refuse an impossible sequence."""
    passes = exact_passes(problem, group, keep=filtered is None, filtered=filtered)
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
        if problem.sparse and smoothed is None:
            out.fill(0.0)
        for i, (each, (_, evidence, filtered)) in enumerate(zip(passes, trellises, strict=True)):
            beta, spans = np.empty(problem.size), chunk.spans[each.chosen]
            counts = pairs[i] if pairs else NO_PAIRS
            backward(chains[i], evidence, spans, chunk.resumed, filtered, beta, out, counts)
            chains[i] = chains[i]._replace(start=beta)
        yield chunk, out


def log_forward(problem: Problem) -> Iterator[tuple[Chunk, Floats, Floats]]:
    """Yield the chunks of one sequence, with the logs of their own steps' posteriors and scales."""
    for group in groups_of(problem):
        logarithmic = Pass(problem, group, np.zeros(1, np.intp), log=True)
        start = logarithmic.chain.start
        for chunk in group.chunks:
            evidence = problem.evidence(chunk.steps, log=True)
            filtered = np.full((len(chunk), problem.n_states), -np.inf)
            found = logarithmic.forward(chunk, evidence, start, filtered, stepwise=True)
            start = found.last
            yield chunk, filtered[chunk.resumed :], found.scales[chunk.resumed :]


def refuse(problem: Problem, sequence: int) -> NoReturn:
    """Raise the error that says where an impossible sequence fails."""
    alone = (problem.reversed() if problem.backwards else problem).sequence(sequence)
    position, cause = alone.n_steps, "no path that explains it can end after"
    for chunk, _, scales in log_forward(alone):
        if scales.min() == -np.inf:
            position = chunk.own_steps.start + int(scales.argmin())
            cause = "no path explains it as far as"
            break
    name = f"sequence {sequence}" if len(problem.data) > 1 else "the sequence"
    place = f"position {min(position, alone.n_steps - 1)}"
    message = f"{name} is impossible under this model: {cause} {place}"
    raise ImpossibleSequenceError(message, sequence, position)
