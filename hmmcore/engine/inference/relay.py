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
from functools import lru_cache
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
    LogLayout,
    WideLayout,
    new_trail,
)
from hmmcore.engine.kernels.ranges import FLOOR, SEAM_SLACK
from hmmcore.engine.kernels.seams import guessed_right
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
        guesses = run_up(problem, chunk.pieces, chunk.margin, evidence, form, backwards)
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
            if agree(true[i == 0 :], guesses[i == 0 :], outcome[0], form):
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


def run_up(
    problem: Problem, pieces: Ints, length: int, evidence: AnyEvidence, form: Form, backwards: bool
) -> Floats:
    """Return a guess of the carry into each piece, from the `length` steps that lead to it."""
    dynamics, count = problem.dynamics, len(pieces)
    rows = evidence.rows[::-1] if backwards else evidence.rows
    firsts = len(rows) - pieces[:, STOP] if backwards else pieces[:, FIRST]
    # A piece at the edge of the sequence needs no guess, and makes do with its own steps.
    parts = [rows[max(first - length, 0) :][:length] for first in firsts.tolist()]
    evidence, spans = evidence._replace(rows=np.concatenate(parts)), _run_up_spans(count, length)
    chain = (dynamics.reversed if backwards else dynamics).chain(form, in_step=True)
    carry, scores = np.zeros((count, 2, dynamics.size)), np.empty(count)
    if form is LogLayout:
        path, trail = (
            np.empty(count * length, STATE),
            new_trail(chain.layout, count * length, dynamics.size),
        )
        viterbi(chain, evidence, spans, carry, scores, path, trail, NO_TABLE)
        return carry
    carry[:, WEIGHTS] = 1 / dynamics.size
    forward(chain, evidence, spans, carry, 0.0, scores, NO_TABLE, NO_TABLE, NO_VECTOR)
    if not (backwards or dynamics.well_mixed):  # What a guess may lack counts as lost.
        carry[:, LOST] = SEAM_SLACK / FLOOR
    return carry


@lru_cache(maxsize=16)
def _run_up_spans(count: int, length: int) -> Ints:
    return np.array([(k * length, (k + 1) * length, 1, 1) for k in range(count)])


def agree(true: Floats, guessed: Floats, log_prob: float, form: Form) -> bool:
    """Return whether some pieces succeeded, and their guesses were right in every state."""
    carries = np.ascontiguousarray(true), np.ascontiguousarray(guessed)
    return log_prob > -math.inf and guessed_right(*carries, log_prob, form is LogLayout)
