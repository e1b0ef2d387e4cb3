"""The Viterbi recursion: the forward recursion with a maximum in place of the sum.

    delta[t, j] = max over i of delta[t - 1, i] * transition[i, j] * likelihood[t, j]

It runs on logarithms, which cannot underflow and need no scaling. In their arithmetic, `+` is the
maximum.

The way back needs the best predecessor of one state at each step. With few moves into a state, a
pointer is kept for every state. With many, it is quicker to keep delta, and to search it for the
one predecessor. Both compare the same numbers, so they find the same path.
"""

from numba import types
from numpy import uintp

from hmmcore.engine.kernels.lanes import (
    constant,
    find,
    first_of,
    if_less,
    inverse,
    number,
    sum_of,
    unpadded,
    where,
)
from hmmcore.engine.kernels.memory import load, load_one, new_vector, store
from hmmcore.engine.kernels.operands import (
    CONTINUES,
    END,
    FIRST,
    MOST_RUNS,
    RESUMES,
    START,
    STOP,
    TILE,
    WEIGHTS,
    AnyEvidence,
    Chain,
    Evidence,
    LogLayout,
)
from hmmcore.engine.kernels.runs import (
    Steps,
    alike,
    every,
    last_step,
    longest,
    numbers,
    pick,
    put,
    step,
    step_before,
    step_beyond,
    take_runs,
)
from hmmcore.engine.kernels.steps import (
    add_up,
    hand_on,
    instead,
    kernel,
    likelihood,
    recursion,
    resume,
    slots,
    source_state,
    sources,
    state_in,
    states_of,
)
from hmmcore.engine.kernels.tiles import in_registers, keeps_pointers
from hmmcore.support.arrays import Array, Floats, Ints


@recursion
def viterbi(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    carry: Floats,
    log_probs: Floats,
    path: Ints,
    trail: Array,
    trellis: Floats,
) -> float:
    """Find the best way into each state at each step of S runs; return the sum of `log_probs`.

    Args:
        chain: The Markov chain, in a `LogLayout`.
        evidence: The log-likelihoods of T steps.
        spans: (S, 4) The runs.
        carry: (S, 2, P), or empty if no run resumes. Delta at the step before each run; as output,
            at its last step, less the run's log-probability.
        log_probs: (S,) Output: of the best path through each run.
        path: (T,) Output: the state in which that path ends, at the run's last step.
        trail: (T, P) Output, for `backtrack`: in a `PointerLayout`, the best predecessor of each
            state; in another, delta at the step before.
        trellis: (T, P) Output, unless empty: delta.
    """
    layout = chain.layout
    delta = old_delta = new_vector(layout)
    if not in_registers(layout):
        old_delta = new_vector(layout)
    zero, one = constant(layout, 0.0), constant(layout, 1.0)
    for s in range(0, len(spans), len(layout.runs)):
        runs = take_runs(layout, spans, s)
        rows, last = numbers(runs), last_step(runs)
        resume(layout, evidence, step_before(runs, 0), carry, rows, WEIGHTS, delta)

        for n in range(longest(runs)):
            before, t = step_before(runs, n), step(runs, n)
            delta, old_delta = old_delta, delta
            for slot in slots(layout, evidence, t):
                j = state_in(layout, evidence, slot)
                tile, best, pointer = j // len(layout.lanes), zero, number(layout, 0.0)
                for source in sources(chain, evidence, before, tile):
                    i = source_state(chain, evidence, tile, source)
                    moves = load(layout, chain.panels, (tile, i * len(layout.lanes)))
                    way = load_one(layout, old_delta, i) * moves
                    pointer = unpadded(layout, if_less(way, best, pointer, number(layout, i)))
                    best = unpadded(layout, way + best)
                if keeps_pointers(layout):
                    store(trail, (t, j), pointer)
                else:
                    store(trail, (t, j), load(layout, old_delta, j))
                observed = likelihood(layout, evidence, t, slot)
                best = best * observed
                if not every(before):  # A sequence starts here, or a run has ended.
                    opening = load(layout, chain.edges, (START, j)) * observed
                    best = where(before, best, where(t, opening, load(layout, old_delta, j)))
                store(delta, j, best)
                if len(trellis):
                    store(trellis, (t, j), best)

        best, pointer = zero, number(layout, 0.0)
        for slot in states_of(layout, evidence, last):
            i = state_in(layout, evidence, slot)
            ending = where(step_beyond(runs), one, load_one(layout, chain.edges, (END, i)))
            way = load_one(layout, delta, i) * ending
            pointer = if_less(best, way, number(layout, i), pointer)
            best = way + best
        store(log_probs, rows, first_of(best))
        store(path, last, first_of(pointer))
        if len(carry):
            hand_on(layout, evidence, last, delta, inverse(best), carry, rows, WEIGHTS)
    return add_up(log_probs)


_WAY_BACK = LogLayout((None,) * TILE, 0, (None,) * MOST_RUNS)  # One layout traces every model back.


def _search(trail: Floats, into: Floats, n_states: int, t: Steps, j: Steps) -> Steps:
    layout, best, found = _WAY_BACK, constant(_WAY_BACK, 0.0), j
    for i in range(0, n_states, TILE):
        best = load(layout, trail, (t, i)) * load(layout, into, (j, i)) + best
    top = sum_of(best)
    for i in range(0, n_states, TILE):
        found = find(load(layout, trail, (t, i)) * load(layout, into, (j, i)), top, i, found)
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
        runs = take_runs(_WAY_BACK, spans, s)
        for n in range(longest(runs) - 1, 0, -1):
            t = step(runs, n)
            put(path, step_before(runs, n), _predecessor(trail, into, n_states, t, pick(path, t)))

    for s in range(len(spans) - 1, -1, -1):
        if spans[s, RESUMES]:
            j = path[spans[s, FIRST]]
            for t in range(spans[s, FIRST], spans[0, FIRST] - spans[0, RESUMES], -1):
                j = _predecessor(trail, into, n_states, alike(_WAY_BACK, t), alike(_WAY_BACK, j))[0]
                if path[uintp(t - 1)] == j:
                    break
                path[uintp(t - 1)] = j


@kernel
def score_paths(
    chain: Chain, evidence: Evidence, spans: Ints, path: Ints, log_probs: Floats
) -> None:
    """Fill `log_probs` with that of `path` in each run. The chain is laid out one state a tile."""
    for s in range(len(spans)):
        total = 0.0
        for t in range(spans[s, FIRST], spans[s, STOP]):
            j, moves = path[t], t > spans[s, FIRST] or spans[s, RESUMES] > 0
            way = chain.panels[j, path[t - 1]] if moves else chain.edges[START, j]
            total += way + evidence.table[evidence.rows[t], j]
        ending = 0.0 if spans[s, CONTINUES] else chain.edges[END, path[spans[s, STOP] - 1]]
        log_probs[s] = total + ending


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
