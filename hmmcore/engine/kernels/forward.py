"""The forward recursion: alpha[t] = (alpha[t - 1] @ transition) * likelihood[t].

Scaling keeps the *sum* of the weights in range, but one state's weight can still underflow, and
the data may need that state later. No step loses more than `FLOOR` from a state, so the same
recursion, run beside alpha with 1 added at every step, bounds all that has been lost, in units of
`FLOOR`. A run in which that bound is ever too large a share fails.
"""

import math

from hmmcore.engine.kernels.lanes import (
    any_less,
    constant,
    constant_total,
    exponent_of,
    if_less,
    inverse,
    leading,
    log_of,
    number_total,
    probabilities,
    sum_of,
    where,
)
from hmmcore.engine.kernels.memory import load, new_vector, store, store_states
from hmmcore.engine.kernels.operands import END, LOST, START, WEIGHTS, AnyEvidence, Chain, Layout
from hmmcore.engine.kernels.ranges import FLOOR, WELL_MIXED
from hmmcore.engine.kernels.runs import (
    Steps,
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
    Vector,
    add_up,
    drop,
    hand_on,
    inflow,
    inlined,
    likelihood,
    needs_scaling,
    recursion,
    resume,
    scale,
    slots,
    state_in,
)
from hmmcore.engine.kernels.subnormals import FLUSH_TO_ZERO, float_mode, set_float_mode
from hmmcore.engine.kernels.tiles import Tile, in_registers, is_wide
from hmmcore.support.arrays import Floats, Ints

LOG_2 = math.log(2)


@inlined
def _step(
    chain: Chain,
    evidence: AnyEvidence,
    before: Steps,
    t: Steps,
    weights: Vector,
    extra: Tile,
    out: Vector,
) -> Tile:
    """Set out = (weights @ transition) * likelihood[t] + extra, and return their sum."""
    layout = chain.layout
    total = constant(layout, -0.0)
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        observed = likelihood(layout, evidence, t, slot)
        weight = inflow(chain, evidence, before, weights, j, observed) + extra
        if not every(before):  # A sequence starts here, or a run has ended and keeps its weights.
            opening = load(layout, chain.edges, (START, j)) * observed + extra
            weight = where(before, weight, where(t, opening, load(layout, weights, j)))
        store(out, j, weight)
        total = weight + total
    return sum_of(total)


@inlined
def _record(
    layout: Layout,
    evidence: AnyEvidence,
    t: Steps,
    alpha: Vector,
    share: Tile,
    trellis: Floats,
    filtered: Floats,
) -> None:
    """Write the filtered posterior of step t, alpha * share, to the outputs that are wanted."""
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        posterior = load(layout, alpha, j) * share
        if len(trellis):
            store(trellis, (t, j), posterior)
        if len(filtered):
            store_states(layout, filtered, (t, j), probabilities(posterior))


@inlined
def _ending(chain: Chain, evidence: AnyEvidence, t: Steps, weights: Vector) -> Tile:
    """Return weights @ end. Ending is one more step, into a single state."""
    layout = chain.layout
    total = constant(layout, -0.0)
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        total = total + load(layout, weights, j) * load(layout, chain.edges, (END, j))
    return sum_of(total)


@recursion
def forward(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    carry: Floats,
    tolerance: float,
    log_likelihoods: Floats,
    trellis: Floats,
    filtered: Floats,
    scales: Floats,
) -> float:
    """Run the forward recursion over S runs, and return the sum of their log-likelihoods.

    Args:
        chain: The Markov chain.
        evidence: The likelihoods of T steps.
        spans: (S, 4) The runs.
        carry: (S, 2, P), or empty if no run resumes. The filtered weights of the step before each
            run, and what they have lost; as output, those of its last step.
        tolerance: The share that underflow may take. With 0, the chain must be well mixed instead;
            with 1, the runs must have passed before.
        log_likelihoods: (S,) Output; -inf if a run is impossible, or underflow may have harmed it.
        trellis: (T, P) Output, unless empty: P(state at t | steps up to t), as stored weights.
        filtered: (T, N) Output, unless empty: the same as plain probabilities.
        scales: (T,) Output, unless empty: P(step t | steps before t), as stored weights.
    """
    layout, mode = chain.layout, float_mode()
    set_float_mode(mode | FLUSH_TO_ZERO)
    alpha, lost = old_alpha, old_lost = new_vector(layout), new_vector(layout)
    if not in_registers(layout):
        old_alpha, old_lost = new_vector(layout), new_vector(layout)
    zeros, ones = constant(layout, -0.0), constant(layout, 1.0)
    one, failed = constant_total(layout, 1.0), number_total(layout, -math.inf)
    bounded = 0 < tolerance < 1 and not is_wide(layout)
    margin = constant_total(layout, FLOOR / tolerance)
    least = constant_total(layout, 0.0 if is_wide(layout) else FLOOR if tolerance else WELL_MIXED)

    for s in range(0, len(spans), len(layout.runs)):
        runs = take_runs(layout, spans, s)
        rows, last = numbers(runs), last_step(runs)
        resume(layout, evidence, step_before(runs, 0), carry, rows, WEIGHTS, alpha)
        resume(layout, evidence, step_before(runs, 0), carry, rows, LOST, lost)
        total, exponent = one, number_total(layout, 0.0)  # The true alpha is 2^exponent times ours.

        for n in range(longest(runs)):
            before, t, previous = step_before(runs, n), step(runs, n), total
            alpha, old_alpha, lost, old_lost = old_alpha, alpha, old_lost, lost
            total = _step(chain, evidence, before, t, old_alpha, zeros, alpha)
            if not every(t):
                total = where(t, total, previous)
            if bounded:
                bound = _step(chain, evidence, before, t, old_lost, ones, lost)
                exponent = if_less(bound * margin, total, exponent, failed)
            if len(scales):
                store(scales, t, total * inverse(previous))

            if needs_scaling(layout, total, n):
                exponent = if_less(least, total, exponent + exponent_of(total), failed)
                if not any_less(failed, exponent):
                    break
                factor = inverse(leading(total))
                drop(layout, evidence, t, alpha, alpha)
                scale(layout, evidence, t, alpha, factor)
                if bounded:
                    scale(layout, evidence, t, lost, factor)
                total = total * factor
            if len(trellis) or len(filtered):
                _record(layout, evidence, t, alpha, inverse(total), trellis, filtered)

        ending = where(step_beyond(runs), total, _ending(chain, evidence, last, alpha))
        limit = (_ending(chain, evidence, last, lost) + one) * margin if bounded else least
        log_likelihood = exponent * number_total(layout, LOG_2) + log_of(ending)
        log_likelihood = if_less(failed, exponent, log_likelihood, failed)
        store(log_likelihoods, rows, if_less(limit, ending, log_likelihood, failed))
        if len(carry):
            hand_on(layout, evidence, last, alpha, inverse(total), carry, rows, WEIGHTS)
            if bounded:
                hand_on(layout, evidence, last, lost, inverse(total), carry, rows, LOST)

    set_float_mode(mode)
    return add_up(log_likelihoods)
