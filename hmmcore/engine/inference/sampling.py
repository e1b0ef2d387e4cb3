"""Drawing paths at random: from the chain itself, or from its posterior given a sequence."""

from collections.abc import Iterator

import numpy as np

from hmmcore.engine.inference.chunks import Chunk, Group
from hmmcore.engine.inference.passes import BACKWARD, Pass, exact_passes
from hmmcore.engine.inference.problem import CHUNK_CELLS, Dynamics, Problem
from hmmcore.engine.kernels.operands import ONE_TILE
from hmmcore.engine.kernels.sampling import sample_backward, walk
from hmmcore.results import STATE
from hmmcore.sequences import Sequences
from hmmcore.support.arrays import Ints

DRAWS_AT_ONCE = 1 << 23  # Paths times steps times states in one call.


def prior_paths(dynamics: Dynamics, count: int, length: int, rng: np.random.Generator) -> Sequences:
    """Draw `count` paths of `length` states, or of fewer where the chain ends first."""
    n_states = dynamics.n_states
    moves = np.zeros((n_states + 1, n_states + 1))  # The last row starts; the last column ends.
    moves[:-1, :-1], moves[-1, :-1] = dynamics.transition, dynamics.start
    if dynamics.end is not None:
        moves[:-1, -1] = dynamics.end
    cumulative = moves.cumsum(axis=1)

    parts, lengths = [np.empty(0, STATE)], np.zeros(count, np.intp)
    done, state, size, left = 0, n_states, 256, count * length
    while done < count and length:  # In growing parts, since the chain may end long before that.
        part = np.empty(min(left, size) if left > 0 else size, STATE)
        drawn, done, state = walk(
            cumulative, length, done, state, rng.random(len(part)), part, lengths
        )
        parts.append(part[:drawn])
        left, size = left - drawn, min(4 * size, CHUNK_CELLS)
    return Sequences.packed(np.concatenate(parts), lengths)


def group_rng(key: int, group: Group) -> np.random.Generator:
    """Return a group's own random numbers, so that they do not depend on the order of the work."""
    return np.random.default_rng([key, group.chunks[0].steps.start])


def sample_chunks(
    passes: list[Pass], n_paths: int, rng: np.random.Generator
) -> Iterator[tuple[Chunk, Ints]]:
    """Yield each chunk of a group with (n_paths, T) draws for its window, last chunk first."""
    problem, following, choices = passes[0].problem, None, np.empty(ONE_TILE[-1], np.uint16)
    for chunks in zip(*(each.group.chunks[::-1] for each in passes), strict=True):
        window, inner = chunks[0].window, chunks[0].inner
        paths = np.empty((n_paths, window.stop - window.start), STATE)
        if following is not None:
            paths[:, inner.stop] = following
        uniforms = rng.random((n_paths, paths.shape[1]))
        for each, chunk in zip(passes, chunks, strict=True):
            chain = problem.dynamics.chain(each.form, problem.listed > 0)
            evidence = each.evidence(chunk)
            trellis = each.trellis(chunk, evidence)
            sample_backward(chain, evidence, chunk.spans, trellis, uniforms, choices, paths)
        following = paths[:, inner.start]
        yield chunks[0], paths


def posterior_paths(
    problem: Problem, n_paths: int, rng: np.random.Generator, threads: int | None
) -> Ints:
    """Return (n_paths, T) draws from P(path | sequence): filter forwards, sample backwards."""
    out, key = np.empty((n_paths, problem.n_steps), STATE), int(rng.integers(1 << 62))

    def work(group: Group) -> None:
        passes, own_rng = exact_passes(problem, group, BACKWARD, threads), group_rng(key, group)
        window = group.chunks[0].window
        at_once = max(DRAWS_AT_ONCE // ((window.stop - window.start) * problem.dynamics.size), 1)
        for rows in np.array_split(out, -(-n_paths // at_once)):
            for chunk, paths in sample_chunks(passes, len(rows), own_rng):
                rows[:, chunk.steps] = paths[:, chunk.inner]

    problem.for_each_group(work, threads)
    return out
