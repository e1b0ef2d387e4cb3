"""The forward recursion: alpha[t] = (alpha[t - 1] @ transition) * likelihood[t]."""

import math

from hmmcore.arrays import Flags, Floats, Ints
from hmmcore.kernels.lanes import (
    any_less,
    constant,
    if_less,
    load,
    log_of,
    new_vector,
    spread,
    store,
    store_clipped,
    stored,
    sum_of,
)
from hmmcore.kernels.operands import AnyEvidence, Chain, Evidence
from hmmcore.kernels.ranges import FLOOR, NEGLIGIBLE, RESCALE_BELOW, floor_of
from hmmcore.kernels.steps import (
    copy,
    dot,
    inlined,
    kernel,
    likelihood,
    propagate,
    rescale,
    slots,
    state_in,
)


@inlined
def _forward(
    chain: Chain,
    evidence: AnyEvidence,
    first: int,
    stop: int,
    resumed: bool,
    leak: float,
    alpha: Floats,
    predicted: Floats,
    filtered: Floats,
    scales: Floats,
) -> tuple[float, bool]:
    """Run one sequence. Return its log-likelihood, and whether underflow may have changed it."""
    layout = chain.layout
    zero, one, floor = constant(layout, 0.0), constant(layout, 1.0), floor_of(layout)
    total = least_total = least_weight = one
    log_scale = 0.0  # The true alpha is exp(log_scale) times ours.

    for t in range(first, stop):
        if t == first:
            copy(layout, evidence, t, chain.start, predicted)
        else:
            propagate(chain, evidence, t - 1, alpha, t, predicted)

        previous_total, total = total, constant(layout, -0.0)
        for slot in slots(layout, evidence, t):
            j = state_in(layout, evidence, slot)
            observed = one if resumed and t == first else likelihood(layout, evidence, t, slot)
            weight = load(layout, predicted, j) * observed + constant(layout, leak)
            store(alpha, j, weight)
            total = total + weight
            positive = if_less(zero, weight, weight, one)
            least_weight = if_less(positive, least_weight, positive, least_weight)
        total = sum_of(total)

        if len(scales):
            scales[t] = stored(total / previous_total)
        if total < constant(layout, RESCALE_BELOW):
            least_total = if_less(total, least_total, total, least_total)
            if not spread(layout, floor) < total:
                total = zero
                break
            rescale(layout, evidence, t, alpha, total, alpha, floor)
            log_scale += log_of(total)
            total = one
        if len(filtered):
            share = one / total
            for slot in slots(layout, evidence, t):
                j = state_in(layout, evidence, slot)
                store_clipped(filtered, (t, j), load(layout, alpha, j) * share)

    ending = zero
    if zero < total:
        ending = dot(layout, evidence, stop - 1, alpha, chain.end) + constant(layout, leak)
        rescale(layout, evidence, stop - 1, alpha, total, alpha, floor)

    # Either no weight came near the floor, or every state is fed far more than it can have lost.
    least_product = constant(layout, chain.least_positive * evidence.least_positive)
    least_total = if_less(ending, least_total, ending, least_total)
    least_inflow = stored(least_total) * RESCALE_BELOW * chain.least_transition
    in_doubt = any_less(least_weight * least_product, constant(layout, FLOOR))
    return log_scale + log_of(ending), in_doubt and least_inflow < FLOOR * NEGLIGIBLE


@kernel
def forward(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    resumed: bool,
    leak: float,
    log_likelihoods: Floats,
    in_doubt: Flags,
    last: Floats,
    filtered: Floats,
    scales: Floats,
) -> None:
    """Run the forward recursion over S sequences, none of them empty.

    Args:
        chain: The Markov chain.
        evidence: The likelihoods of T steps.
        spans: (S, 2) The first step of each sequence, and the one after its last.
        resumed: The first step is already observed, and `chain.start` is its filtered posterior.
        leak: 0 to find a lower bound on every weight, `LEAK` to find an upper bound.
        log_likelihoods: (S,) Output.
        in_doubt: (S,) Output: whether underflow may have changed a result.
        last: (P,) Output: the filtered posterior of the last step.
        filtered: (T, N) Output, unless empty: P(state at t | steps up to t).
        scales: (T,) Output, unless empty: P(step t | steps before t).
    """
    alpha, predicted = new_vector(chain.layout), new_vector(chain.layout)
    for s in range(len(spans)):
        first, stop = spans[s, 0], spans[s, 1]
        log_likelihoods[s], in_doubt[s] = _forward(
            chain, evidence, first, stop, resumed, leak, alpha, predicted, filtered, scales
        )
        if s == len(spans) - 1 and log_likelihoods[s] > -math.inf:
            copy(chain.layout, evidence, stop - 1, alpha, last)


@kernel
def score_symbols(chain: Chain, table: Floats, least_positive: float, symbols: Ints) -> float:
    """Return the log-likelihood of unchecked symbols, or NaN if they need the general route."""
    for symbol in symbols:
        if not 0 <= symbol < len(table) - 1:
            return math.nan
    evidence = Evidence(symbols, table, least_positive)
    alpha, predicted = new_vector(chain.layout), new_vector(chain.layout)
    log_likelihood, in_doubt = _forward(
        chain, evidence, 0, len(symbols), False, 0.0, alpha, predicted, table[:0], chain.end[:0]
    )
    return math.nan if in_doubt else log_likelihood
