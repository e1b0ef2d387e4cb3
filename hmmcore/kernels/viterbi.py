"""The Viterbi recursion: delta[t, j] = max_i(delta[t - 1, i] * transition[i, j]) * likelihood[t, j].

It runs on logarithms, which cannot underflow and need no scaling.
"""

from numpy import uintp

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.lanes import constant, if_less, load, new_vector, spread, store
from hmmcore.kernels.operands import AnyEvidence, Chain
from hmmcore.kernels.steps import copy, kernel, likelihood, slots, sources, state_in, term


@kernel
def viterbi(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    resumed: bool,
    pointers: Ints,
    last: Floats,
    trellis: Floats,
) -> None:
    """Find the best way into each state at each step of S sequences, none of them empty.

    Args:
        chain: The Markov chain, in a `LogLayout`.
        evidence: The log-likelihoods of T steps.
        spans: (S, 2) The first step of each sequence, and the one after its last.
        resumed: The first step is already observed, and `chain.start` is its delta.
        pointers: (T, P) Output, 16 bits each: the best predecessor of each state.
        last: (S, P) Output: delta at each sequence's last step.
        trellis: (T, P) Output, unless empty: delta.
    """
    layout = chain.layout
    delta, arriving = new_vector(layout), new_vector(layout)
    for s in range(len(spans)):
        first, stop = spans[s, 0], spans[s, 1]
        for t in range(first, stop):
            if t == first:
                copy(layout, evidence, t, chain.start, arriving)
            else:
                for slot in slots(layout, evidence, t):
                    j = state_in(layout, evidence, slot)
                    panel = j // len(layout.lanes)
                    best, pointer = constant(layout, 0.0), spread(layout, 0.0)
                    for source in sources(chain, evidence, t - 1, panel):
                        i = state_in(layout, evidence, source)
                        candidate = term(chain, delta, i, panel)
                        pointer = if_less(candidate, best, pointer, spread(layout, i))
                        best = if_less(candidate, best, best, candidate)
                    store(arriving, j, best)
                    store(pointers, (t, j), pointer)

            for slot in slots(layout, evidence, t):
                j = state_in(layout, evidence, slot)
                weight = load(layout, arriving, j)
                if t > first or not resumed:
                    weight = weight * likelihood(layout, evidence, t, slot)
                store(delta, j, weight)
                if len(trellis):
                    store(trellis, (t, j), weight)
        copy(layout, evidence, stop - 1, delta, last[s])


@kernel
def backtrack(pointers: Ints, spans: Ints, last_states: Ints, path: Ints) -> None:
    """Follow `pointers` back from the last state of each possible sequence, and fill `path`."""
    for s in range(len(spans)):
        state = last_states[s]
        for t in range(spans[s, 1] - 1, spans[s, 0], -1):
            path[t] = state
            state = pointers[uintp(t), uintp(state)]
        path[spans[s, 0]] = state
