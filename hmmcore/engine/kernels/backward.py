"""The backward recursion: beta[t] = transition @ (likelihood[t + 1] * beta[t + 1])."""

from hmmcore.engine.kernels.lanes import (
    constant,
    load,
    load_clipped,
    new_vector,
    probabilities,
    spread,
    store,
    store_clipped,
)
from hmmcore.engine.kernels.operands import AnyEvidence, Chain
from hmmcore.engine.kernels.ranges import RESCALE_BELOW
from hmmcore.engine.kernels.steps import (
    copy,
    dot,
    drop,
    inflow,
    kernel,
    likelihood,
    rescale,
    slots,
    sources,
    state_in,
)
from hmmcore.engine.kernels.subnormals import FLUSH_TO_ZERO, float_mode, set_float_mode
from hmmcore.support.arrays import Floats, Ints


@kernel
def backward(
    reverse: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    resumed: bool,
    weights: Floats,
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
        weights: (S,) What the posteriors of each sequence are multiplied by.
        filtered: (T, N) The output of `forward`.
        first_beta: (P,) Output: beta at the first step, to start that earlier call with.
        smoothed: (T, N) or (T, P) Output: P(state at t | all steps), as plain probabilities.
        pairs: Shaped like `reverse.panels`, or empty. Gains the sum of xi over the steps, less
            its factor transition[i, j]: that is the same at every step, so the caller applies it.
    """
    layout, mode = reverse.layout, float_mode()
    set_float_mode(mode | FLUSH_TO_ZERO)
    one = constant(layout, 1.0)
    alpha, beta, message = new_vector(layout), new_vector(layout), new_vector(layout)
    for s in range(len(spans)):
        first, last = spans[s, 0], spans[s, 1] - 1
        repeats = constant(layout, weights[s])
        copy(layout, evidence, last, reverse.start, beta)
        for t in range(last, first - 1, -1):
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                store(alpha, i, load_clipped(layout, filtered, (t, i)))
                if t < last:
                    store(beta, i, inflow(reverse, evidence, t + 1, message, i, one))

            total = dot(layout, evidence, t, alpha, beta)
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                weight = load(layout, alpha, i) * (repeats / total)
                if t > first or not resumed:
                    store_clipped(smoothed, (t, i), probabilities(weight * load(layout, beta, i)))
                if t < last and len(pairs):
                    for source in sources(reverse, evidence, t + 1, i):
                        j = state_in(layout, evidence, source)
                        place = (i // len(layout.lanes), j, 0)
                        pair = weight * spread(layout, message[j])
                        store(pairs, place, load(layout, pairs, place) + pair)

            if total < constant(layout, RESCALE_BELOW):
                # Where the forward pass found no weight, beta is of no use and could overflow.
                drop(layout, evidence, t, beta, alpha)
                rescale(layout, evidence, t, beta, total)
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                store(message, i, load(layout, beta, i) * likelihood(layout, evidence, t, slot))

        if resumed:
            copy(layout, evidence, first, beta, first_beta)
    set_float_mode(mode)
