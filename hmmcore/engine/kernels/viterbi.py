"""The Viterbi recursion: the forward recursion with a maximum in place of the sum.

    delta[t, j] = max over i of delta[t - 1, i] * transition[i, j] * likelihood[t, j]

It runs on logarithms, which cannot underflow and need no scaling.
"""

from numpy import uintp

from hmmcore.engine.kernels.lanes import constant, if_less, load, new_vector, spread, store
from hmmcore.engine.kernels.operands import AnyEvidence, Chain
from hmmcore.engine.kernels.steps import (
    copy,
    kernel,
    likelihood,
    slots,
    sources,
    split,
    state_in,
    term,
)
from hmmcore.support.arrays import Floats, Ints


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
        pointers: (T, P) Output: the best predecessor of each state.
        last: (S, P) Output: delta at each sequence's last step.
        trellis: (T, P) Output, unless empty: delta.
    """
    layout = chain.layout
    delta, spare = new_vector(layout), new_vector(layout)
    for s in range(len(spans)):
        first, stop = spans[s, 0], spans[s, 1]
        for t in range(first, stop):
            for slot in slots(layout, evidence, t):
                j = state_in(layout, evidence, slot)
                observed = likelihood(layout, evidence, t, slot)
                if t == first:
                    best = load(layout, chain.start, j)
                    best = best if resumed else best * observed
                else:
                    early, late = split(layout, observed)
                    best, pointer = constant(layout, 0.0), spread(layout, 0.0)
                    for source in sources(chain, evidence, t - 1, j):
                        i = state_in(layout, evidence, source)
                        candidate = term(chain, delta, i, j, early)
                        pointer = if_less(candidate, best, pointer, spread(layout, i))
                        best = if_less(candidate, best, best, candidate)
                    best = best * late
                    store(pointers, (t, j), pointer)
                store(spare, j, best)
                if len(trellis):
                    store(trellis, (t, j), best)
            copy(layout, evidence, t, spare, delta)
        copy(layout, evidence, stop - 1, delta, last[s])


@kernel
def backtrack(pointers: Ints, spans: Ints, last_states: Ints, path: Ints) -> None:
    """Follow `pointers` back from the last state of each possible sequence, and fill `path`.

    A step's pointers may come as the bytes of one word, which can be fetched before the state is
    known.
    """
    for s in range(len(spans)):
        state = uintp(last_states[s])
        for t in range(spans[s, 1] - 1, spans[s, 0], -1):
            path[uintp(t)] = state
            if pointers.ndim == 1:
                state = uintp(pointers[uintp(t)] >> (state << uintp(3))) & uintp(255)
            else:
                state = uintp(pointers[uintp(t), state])
        path[spans[s, 0]] = state
