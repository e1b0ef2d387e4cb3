"""The Viterbi recursion: the forward recursion with a maximum in place of the sum.

    delta[t, j] = max over i of delta[t - 1, i] * transition[i, j] * likelihood[t, j]

It runs on logarithms, which cannot underflow and need no scaling. In their arithmetic, `+` is the
maximum.
"""

from hmmcore.engine.kernels.lanes import (
    constant,
    first_of,
    if_less,
    inverse,
    number,
    unpadded,
    where,
)
from hmmcore.engine.kernels.memory import load, load_one, new_vector, store
from hmmcore.engine.kernels.operands import (
    CONTINUES,
    END,
    FIRST,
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
