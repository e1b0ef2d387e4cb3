"""Taking a recursion along a long sequence, several pieces at a time, with no loss of exactness.

Each chunk needs the *carry* of the one before it. But most chains forget how they began, so a short
run-up from nowhere in particular gives a good guess of that carry. With a guess for every piece,
the pieces of a chunk run in step, and the chunks on different threads. Then each guess is compared
with the carry that the piece before really ended with. If one is off by more than rounding, the
chunk is run again, uncut, from the true carry.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from hmmcore.engine.inference.chunks import Chunk, Group
from hmmcore.engine.inference.problem import Problem
from hmmcore.engine.kernels.forward import forward
from hmmcore.engine.kernels.operands import (
    FIRST,
    LOST,
    NO_CARRY,
    NO_TABLE,
    NO_VECTOR,
    STOP,
    WEIGHTS,
    AnyEvidence,
    Form,
    Layout,
    LogLayout,
    WideLayout,
    new_pointers,
)
from hmmcore.engine.kernels.ranges import FLOOR, SEAM_SLACK, SEAM_TOLERANCE
from hmmcore.engine.kernels.viterbi import viterbi
from hmmcore.results import STATE
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.threads import stop_if_abandoned, thread_map

Result = TypeVar("Result")

# Takes a chunk, its evidence, its spans or its pieces, and their carries, which it updates. Returns
# a log-probability, which is -inf if it failed, and a result. It may be called twice for a chunk.
Run = Callable[[Chunk, AnyEvidence, Ints, Floats], tuple[float, Result]]


def relay(
    problem: Problem,
    group: Group,
    form: Form,
    run: Run[Result],
    threads: int | None,
    backwards: bool = False,
) -> Iterable[tuple[float, Result]]:
    """Return what `run` gives for each chunk of a group in turn, as far as the first that fails."""
    if not group.whole:
        return _along(problem, group.chunks, form, run, threads, backwards)
    chunk = group.chunks[0]
    return (run(chunk, problem.evidence(chunk.window, form), chunk.spans, NO_CARRY),)


def _along(
    problem: Problem,
    chunks: list[Chunk],
    form: Form,
    run: Run[Result],
    threads: int | None,
    backwards: bool,
) -> Iterator[tuple[float, Result]]:
    order = slice(None, None, -1 if backwards else 1)
    guessing, credit = form is not WideLayout, 2

    def attempt(chunk: Chunk) -> tuple[Floats, Floats, tuple[float, Result]] | None:
        if not guessing or chunk.pieces is None:
            return None
        evidence = problem.evidence(chunk.window, form)
        guesses = _run_up(problem, chunk.pieces, chunk.margin, evidence, form, backwards)
        if chunk is chunks[order][0]:  # Its first piece has nothing before it.
            guesses[order][0] = 1.0
        ends = guesses.copy()
        return guesses[order], ends[order], run(chunk, evidence, chunk.pieces, ends)

    carry = np.ones((1, 2, problem.dynamics.size))
    attempts = thread_map(attempt, chunks[order], threads)
    for i, (chunk, attempted) in enumerate(zip(chunks[order], attempts, strict=True)):
        stop_if_abandoned()
        if guessing and attempted:
            guesses, ends, outcome = attempted
            true = np.concatenate((carry, ends[:-1]))
            if _agree(true[i == 0 :], guesses[i == 0 :], outcome[0], form):
                carry, credit = ends[-1:].copy(), credit + 1
                yield outcome
                continue
            credit -= 1
            guessing = credit > 0  # This chain does not forget soon enough.
        outcome = run(chunk, problem.evidence(chunk.window, form), chunk.spans, carry)
        if not outcome[0] > -math.inf:
            guessing = False
            deque(attempts, maxlen=0)  # Let those that are under way finish writing.
            yield outcome
            return
        yield outcome


def _run_up(
    problem: Problem, pieces: Ints, length: int, evidence: AnyEvidence, form: Form, backwards: bool
) -> Floats:
    """Return a guess of the carry into each piece, from the `length` steps that lead to it."""
    dynamics, count = problem.dynamics, len(pieces)
    distances = np.arange(-length, 0)
    steps = (
        pieces[:, STOP, None] - 1 - distances if backwards else pieces[:, FIRST, None] + distances
    )
    evidence = evidence._replace(rows=evidence.rows.take(steps.ravel(), mode="clip"))
    spans = np.array([(k * length, (k + 1) * length, 1, 1) for k in range(count)])
    chain = (dynamics.reversed if backwards else dynamics).chain(form, in_step=True)
    carry, scores = np.zeros((count, 2, dynamics.size)), np.empty(count)
    if form is LogLayout:
        path, pointers = np.empty(steps.size, STATE), new_pointers(steps.size, dynamics.size)
        viterbi(chain, evidence, spans, carry, scores, path, pointers, NO_TABLE)
        return carry
    carry[:, WEIGHTS] = 1 / dynamics.size
    forward(chain, evidence, spans, carry, 0.0, scores, NO_TABLE, NO_TABLE, NO_VECTOR)
    if not (backwards or dynamics.well_mixed):  # What a guess may lack counts as lost.
        carry[:, LOST] = SEAM_SLACK / FLOOR
    return carry


def _agree(true: Floats, guessed: Floats, log_prob: float, form: Form) -> bool:
    """Return whether the pieces succeeded, and their guesses were right in every state."""
    weights, guess = true[:, WEIGHTS], guessed[:, WEIGHTS]
    with np.errstate(all="ignore"):
        if form is Layout:
            error = abs(weights / weights.sum(axis=1, keepdims=True) - guess)
            right = error + FLOOR * true[:, LOST] <= SEAM_TOLERANCE * guess + SEAM_SLACK
        else:  # Logarithms are rounded in proportion to their size.
            right = (weights == guess) | (
                abs(weights - guess) <= SEAM_TOLERANCE * (1 - log_prob) / 16
            )
    return log_prob > -math.inf and bool(right.all())
