"""The backward recursion: beta[t] = transition @ (likelihood[t + 1] * beta[t + 1])."""

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.lanes import (
    constant,
    load,
    new_vector,
    probabilities,
    spread,
    store,
    store_clipped,
)
from hmmcore.kernels.operands import AnyEvidence, Chain
from hmmcore.kernels.ranges import RESCALE_BELOW, floor_of
from hmmcore.kernels.steps import (
    copy,
    dot,
    kernel,
    likelihood,
    propagate,
    rescale,
    slots,
    sources,
    state_in,
)


@kernel
def backward(
    reverse: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    resumed: bool,
    filtered: Floats,
    first_beta: Floats,
    smoothed: Floats,
    pairs: Floats,
) -> None:
    """Turn filtered posteriors into smoothed ones, for S possible sequences.

    Args:
        reverse: The chain run backwards: its transition transposed, and its start the end weights.
        evidence: The likelihoods of T steps.
        spans: (S, 2) The first step of each sequence, and the one after its last.
        resumed: The first step belongs to an earlier call, which smooths it.
        filtered: (T, P) The output of `forward`.
        first_beta: (P,) Output: beta at the first step, to start that earlier call with.
        smoothed: (T, N) Output: P(state at t | the whole sequence), as plain probabilities.
        pairs: Shaped like `reverse.panels`, or empty. Gains the expected number of each
            transition, divided by its probability.
    """
    layout = reverse.layout
    beta, message = new_vector(layout), new_vector(layout)
    for s in range(len(spans)):
        first, last = spans[s, 0], spans[s, 1] - 1
        for t in range(last, first - 1, -1):
            if t == last:
                copy(layout, evidence, t, reverse.start, beta)
            else:
                propagate(reverse, evidence, t + 1, message, t, beta)

            total = dot(layout, evidence, t, beta, filtered[t])
            share = constant(layout, 1.0) / total
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                weight = load(layout, filtered, (t, i)) * share
                if t > first or not resumed:
                    store_clipped(smoothed, (t, i), probabilities(weight * load(layout, beta, i)))
                if t < last and len(pairs):
                    panel = i // len(layout.lanes)
                    for source in sources(reverse, evidence, t + 1, panel):
                        j = state_in(layout, evidence, source)
                        pair = weight * spread(layout, message[j])
                        store(pairs, (panel, j, 0), load(layout, pairs, (panel, j, 0)) + pair)

            if total < constant(layout, RESCALE_BELOW):
                # Where the forward pass found no weight, beta is of no use and could overflow.
                rescale(layout, evidence, t, beta, total, filtered[t], floor_of(layout))
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                store(message, i, load(layout, beta, i) * likelihood(layout, evidence, t, slot))

        if resumed:
            copy(layout, evidence, first, beta, first_beta)
