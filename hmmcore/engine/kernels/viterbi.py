"""The Viterbi recursion: the forward recursion with a maximum in place of the sum.

    delta[t, j] = max over i of delta[t - 1, i] * transition[i, j] * likelihood[t, j]

It runs on logarithms, which cannot underflow and need no scaling.
"""

from numpy import uintp

from hmmcore.engine.kernels.lanes import (
    constant,
    first_of,
    if_less,
    inverse,
    maximum,
    number,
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
    WEIGHTS,
    AnyEvidence,
    Chain,
    Evidence,
)
from hmmcore.engine.kernels.runs import (
    every,
    last_step,
    longest,
    numbers,
    step,
    step_before,
    step_beyond,
    take_runs,
)
from hmmcore.engine.kernels.steps import (
    add_up,
    hand_on,
    kernel,
    likelihood,
    recursion,
    resume,
    slots,
    source_state,
    sources,
    state_in,
    states_of,
    term,
)
from hmmcore.engine.kernels.tiles import in_registers
from hmmcore.support.arrays import Floats, Ints

TURN = 16  # The steps that a run is traced back before the next has its turn.


@recursion
def viterbi(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    carry: Floats,
    log_probs: Floats,
    path: Ints,
    pointers: Ints,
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
        pointers: (T, P) Output: the best predecessor of each state.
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
                    way = term(chain, evidence, tile, source, old_delta, one)
                    i = source_state(chain, evidence, tile, source)
                    pointer = if_less(way, best, pointer, number(layout, i))
                    best = maximum(way, best)
                observed = likelihood(layout, evidence, t, slot)
                best = best * observed
                if not every(before):  # A sequence starts here, or a run has ended.
                    opening = load(layout, chain.edges, (START, j)) * observed
                    best = where(before, best, where(t, opening, load(layout, old_delta, j)))
                store(delta, j, best)
                store(pointers, (t, j), pointer)
                if len(trellis):
                    store(trellis, (t, j), best)

        best, pointer = zero, number(layout, 0.0)
        for slot in states_of(layout, evidence, last):
            i = state_in(layout, evidence, slot)
            ending = where(step_beyond(runs), one, load_one(layout, chain.edges, (END, i)))
            way = load_one(layout, delta, i) * ending
            pointer = if_less(best, way, number(layout, i), pointer)
            best = maximum(way, best)
        store(log_probs, rows, first_of(best))
        store(path, last, first_of(pointer))
        if len(carry):
            hand_on(layout, evidence, last, delta, inverse(best), carry, rows, WEIGHTS)
    return add_up(log_probs)


@kernel
def backtrack(pointers: Ints, spans: Ints, path: Ints) -> None:
    """Fill `path` by following `pointers` back from the state at the last step of each run.

    A run that resumes then leads on into the steps before it, until it meets the path that is
    there. Before the first run it goes only one step.
    """
    for s in range(0, len(spans), MOST_RUNS):
        done, going = 0, True
        while going:  # The runs take short turns, so that the processor can overlap them.
            going = False
            for r in range(s, min(s + MOST_RUNS, len(spans))):
                first, last = spans[r, FIRST], spans[r, STOP] - 1 - done
                state = uintp(path[max(last, first)])
                for t in range(last, max(last - TURN, first), -1):
                    state = uintp(pointers[uintp(t), state])
                    path[uintp(t - 1)] = state
                going |= last - TURN > first
            done += TURN

    for s in range(len(spans) - 1, -1, -1):
        for t in range(spans[s, FIRST], spans[0, FIRST] - spans[0, RESUMES], -1):
            if not spans[s, RESUMES] or path[t - 1] == pointers[t, path[t]]:
                break
            path[t - 1] = pointers[t, path[t]]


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
