"""The way back through what `viterbi` has left: the best path, and the detours from it.

Each step needs the best predecessor of one state. With few moves into a state, the *trail* holds a
pointer for every state. With many, it is quicker to keep delta, and to search it for the one
predecessor. Both compare the same numbers, so they find the same path.
"""

from numba import types
from numpy import uintp

from hmmcore.engine.kernels.lanes import constant, find, sum_of
from hmmcore.engine.kernels.memory import load
from hmmcore.engine.kernels.operands import END, FIRST, MOST_RUNS, RESUMES, TILE, Chain, LogLayout
from hmmcore.engine.kernels.runs import (
    Steps,
    alike,
    every,
    last_step,
    longest,
    pick,
    put,
    step,
    step_before,
    take_runs,
)
from hmmcore.engine.kernels.steps import instead, kernel
from hmmcore.support.arrays import Array, Floats, Ints

_LAYOUT = LogLayout((None,) * TILE, 0, (None,) * MOST_RUNS)  # It serves every model.


def _search(trail: Floats, into: Floats, n_states: int, t: Steps, j: Steps) -> Steps:
    """Find the largest of delta[t - 1] * transition[:, j], and then where it is."""
    best, found = constant(_LAYOUT, 0.0), j
    for i in range(0, n_states, TILE):
        best = load(_LAYOUT, trail, (t, i)) * load(_LAYOUT, into, (j, i)) + best
    top = sum_of(best)
    for i in range(0, n_states, TILE):
        found = find(load(_LAYOUT, trail, (t, i)) * load(_LAYOUT, into, (j, i)), top, i, found)
    return found


@instead(_search, when=lambda trail, *_: trail.dtype == types.float64)
def _predecessor(trail: Array, into: Floats, n_states: int, t: Steps, j: Steps) -> Steps:
    """Return the state from which it is best to enter state j at step t; of equals, the last."""
    return pick(trail, (t, j))


@kernel
def backtrack(trail: Array, into: Floats, n_states: int, spans: Ints, path: Ints) -> None:
    """Fill `path` by following `trail` back from the state at the last step of each run.

    A run that resumes then leads on into the steps before it, until it meets the path that is
    there. Before the first run it goes only one step. `into` is (P, P), the logarithm of the
    transposed transition, which a trail of pointers does not need.
    """
    for s in range(0, len(spans), MOST_RUNS):
        runs = take_runs(_LAYOUT, spans, s)
        states = pick(path, last_step(runs))
        for n in range(longest(runs) - 1, 0, -1):
            before = step_before(runs, n)
            if every(before):  # The usual case needs no limits.
                states = _predecessor(trail, into, n_states, step_before(runs, n + 1), states)
                put(path, before, states)
            else:
                put(path, before, _predecessor(trail, into, n_states, step(runs, n), states))
                states = pick(path, step(runs, n - 1))

    for s in range(len(spans) - 1, -1, -1):
        if spans[s, RESUMES]:
            j = path[spans[s, FIRST]]
            for t in range(spans[s, FIRST], spans[0, FIRST] - spans[0, RESUMES], -1):
                j = _predecessor(trail, into, n_states, alike(_LAYOUT, t), alike(_LAYOUT, j))[0]
                if path[uintp(t - 1)] == j:
                    break
                path[uintp(t - 1)] = j


@kernel
def best_detours(
    chain: Chain, delta: Floats, path: Ints, stop: int, least: float, gains: Floats, cells: Ints
) -> int:
    """Find the best ways to leave `path` before step `stop`, and return how many there are.

    `gains` gets their changes of log-probability, best first and all above `least`, and `cells`
    their places in `delta`. If `stop` is past the last step, they are the ways to end instead.
    The chain is laid out one state a tile.
    """
    count, (n_steps, size) = 0, delta.shape
    ends = stop == n_steps
    for t in range(n_steps - 1 if ends else 0, stop):
        onward = chain.edges[END] if ends else chain.panels[path[t + 1]]
        taken = -1 if ends else path[t]
        own = 0.0 if ends else delta[t, taken] + onward[taken]
        for i in range(size):
            gain = delta[t, i] + onward[i] - own
            if gain > least and i != taken:
                place = min(count, len(gains) - 1)
                while place and gains[place - 1] < gain:
                    gains[place], cells[place] = gains[place - 1], cells[place - 1]
                    place -= 1
                gains[place], cells[place], count = gain, t * size + i, min(count + 1, len(gains))
                least = gains[-1] if count == len(gains) else least
    return count
