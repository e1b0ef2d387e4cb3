"""Drawing paths at random: from the chain itself, or from its posterior given a sequence."""

from collections.abc import Iterator

import numpy as np

from hmmcore.engine.inference.chunks import CHUNK_CELLS, Chunk, Group, for_each_group
from hmmcore.engine.inference.passes import Pass, possible_passes
from hmmcore.engine.inference.problem import Dynamics, Problem
from hmmcore.engine.kernels.sampling import sample_backward, walk
from hmmcore.results import STATE
from hmmcore.support.arrays import Floats, Ints

DRAWS_AT_ONCE = 1 << 23  # Paths times steps times states in one call.


def prior_path(dynamics: Dynamics, length: int, rng: np.random.Generator) -> Ints:
    """Draw `length` states, or fewer if the chain ends first."""
    n_states = dynamics.n_states
    moves = np.zeros((n_states + 1, n_states + 1))  # The last row starts; the last column ends.
    moves[:-1, :-1], moves[-1, :-1] = dynamics.transition, dynamics.start
    if dynamics.end is not None:
        moves[:-1, -1] = dynamics.end
    cumulative = moves.cumsum(axis=1)

    parts, state, size = [np.empty(0, STATE)], n_states, 256
    while length:  # In growing parts, since the chain may end long before `length`.
        part = np.empty(min(length, size), STATE)
        drawn = walk(cumulative, state, rng.random(len(part)), part)
        parts.append(part[:drawn])
        if drawn < len(part):
            break
        length, state, size = length - drawn, int(part[-1]), min(4 * size, CHUNK_CELLS)
    return np.concatenate(parts)


def group_rng(key: int, group: Group) -> np.random.Generator:
    """Return a group's own random numbers, so that they do not depend on the order of the work."""
    return np.random.default_rng([key, group.chunks[0].steps.start])


def sample_chunks(
    passes: list[Pass], n_paths: int, rng: np.random.Generator
) -> Iterator[tuple[Chunk, Ints]]:
    """Yield each chunk of a group with (n_paths, steps) posterior draws, last chunk first."""
    resume_from, choices = np.zeros(n_paths, STATE), np.empty(passes[0].problem.size, np.uint16)
    for trellises in zip(*(each.trellises() for each in passes), strict=True):
        chunk = trellises[0][0]
        paths = np.empty((n_paths, len(chunk)), STATE)
        paths[:, -1] = resume_from
        uniforms: Floats = rng.random(paths.shape)
        for each, (_, evidence, filtered) in zip(passes, trellises, strict=True):
            chain, spans = each.chain, chunk.spans[each.chosen]
            sample_backward(
                chain, evidence, spans, chunk.closes, filtered, uniforms, choices, paths
            )
        resume_from = paths[:, 0]
        yield chunk, paths


def posterior_paths(
    problem: Problem, n_paths: int, rng: np.random.Generator, threads: int | None
) -> Ints:
    """Return (n_paths, T) draws from P(path | sequence): filter forwards, sample backwards."""
    out, key = np.empty((n_paths, problem.n_steps), STATE), int(rng.integers(1 << 62))

    def work(group: Group) -> None:
        passes, own_rng = possible_passes(problem, group), group_rng(key, group)
        at_once = max(DRAWS_AT_ONCE // (len(group.chunks[0]) * problem.size), 1)
        for rows in np.array_split(out, -(-n_paths // at_once)):
            for chunk, paths in sample_chunks(passes, len(rows), own_rng):
                rows[:, chunk.steps] = paths

    for_each_group(work, problem, threads)
    return out
