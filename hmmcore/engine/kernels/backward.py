"""The backward recursion: beta[t] = transition @ (likelihood[t + 1] * beta[t + 1])."""

from hmmcore.engine.kernels.lanes import (
    any_less,
    constant,
    constant_total,
    first_of,
    inverse,
    leading,
    probabilities,
    sum_of,
    where,
)
from hmmcore.engine.kernels.memory import add_to, load, load_one, new_vector, store, store_states
from hmmcore.engine.kernels.operands import START, WEIGHTS, AnyEvidence, Chain
from hmmcore.engine.kernels.ranges import WELL_MIXED
from hmmcore.engine.kernels.runs import (
    every,
    longest,
    numbers,
    step,
    step_after,
    step_beyond,
    take_runs,
)
from hmmcore.engine.kernels.steps import (
    drop,
    hand_on,
    inflow,
    likelihood,
    needs_scaling,
    recursion,
    resume,
    scale,
    slots,
    source_state,
    sources,
    state_in,
)
from hmmcore.engine.kernels.subnormals import FLUSH_TO_ZERO, float_mode, set_float_mode
from hmmcore.engine.kernels.tiles import is_wide, one_tile
from hmmcore.support.arrays import Floats, Ints


@recursion
def backward(
    reverse: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    carry: Floats,
    repeats: Floats,
    trellis: Floats,
    smoothed: Floats,
    pairs: Floats,
) -> bool:
    """Turn filtered posteriors into smoothed ones, for S runs that `forward` has passed.

    Args:
        reverse: The chain run backwards: its transition transposed, and its start the end weights.
        evidence: The likelihoods of T steps.
        spans: (S, 4) The runs.
        carry: (S, 2, P), or empty if no run continues. Weights in proportion to likelihood * beta
            at the step after each run; as output, at its first step.
        repeats: (S,) What each run's posteriors are multiplied by; or empty.
        trellis: (T, P) The output of `forward`.
        smoothed: (T, N) or (T, P) Output: P(state at t | all steps), as plain probabilities.
        pairs: Shaped like `reverse.panels`, or empty. Gains the sum of xi over the steps. Plain
            arithmetic leaves the factor transition[i, j], the same at every step, to the caller.

    Returns:
        Whether every total was far from underflow, as it must be if `carry` was a guess.
    """
    layout, mode = reverse.layout, float_mode()
    set_float_mode(mode | FLUSH_TO_ZERO)
    alpha, beta, message = new_vector(layout), new_vector(layout), new_vector(layout)
    zero, one, ample = constant(layout, -0.0), constant(layout, 1.0), True

    for s in range(0, len(spans), len(layout.runs)):
        runs = take_runs(layout, spans, s)
        rows = numbers(runs)
        repeat = first_of(load_one(layout, repeats, rows) if len(repeats) else one)
        if len(layout.runs) > 1 or one_tile(layout):  # A last step adds 0 * message to `pairs`.
            for slot in slots(layout, evidence, rows):
                store(message, slot, one)
        resume(layout, evidence, step_beyond(runs), carry, rows, WEIGHTS, message)

        for n in range(longest(runs) - 1, -1, -1):
            t, after, joint = step(runs, n), step_after(runs, n), zero
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                weight = inflow(reverse, evidence, after, message, i, one)
                if not every(after):  # A sequence ends here.
                    weight = where(after, weight, load(layout, reverse.edges, (START, i)))
                store(beta, i, weight)
                store(alpha, i, load(layout, trellis, (t, i)))
                joint = load(layout, alpha, i) * load(layout, beta, i) + joint
            total = sum_of(joint)
            if not every(t):
                total = where(t, total, first_of(one))

            share = repeat * inverse(total)
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                posterior = load(layout, alpha, i) * load(layout, beta, i) * share
                store_states(layout, smoothed, (t, i), probabilities(posterior))
                if len(pairs):
                    tile, weight = i // len(layout.lanes), load(layout, alpha, i) * share
                    if not every(after):
                        weight = where(after, weight, zero)
                    for source in sources(reverse, evidence, after, tile):
                        j = source_state(reverse, evidence, tile, source)
                        place = (tile, j * len(layout.lanes))
                        pair = weight * load_one(layout, message, j)
                        if is_wide(layout):
                            pair = pair * load(layout, reverse.panels, place)
                        add_to(pairs, place, probabilities(pair))

            if needs_scaling(layout, total, n):
                ample &= not any_less(total, constant_total(layout, WELL_MIXED))
                # Where the forward pass found no weight, beta is of no use and could overflow.
                drop(layout, evidence, t, beta, alpha)
                scale(layout, evidence, t, beta, inverse(leading(total)))
            for slot in slots(layout, evidence, t):
                i = state_in(layout, evidence, slot)
                weight = load(layout, beta, i) * likelihood(layout, evidence, t, slot)
                store(
                    message, i, weight if every(t) else where(t, weight, load(layout, message, i))
                )

        if len(carry):
            hand_on(layout, evidence, step(runs, 0), message, one, carry, rows, WEIGHTS)
    set_float_mode(mode)
    return ample
