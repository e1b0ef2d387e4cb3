"""The forward recursion: alpha[t] = (alpha[t - 1] @ transition) * likelihood[t].

Scaling keeps the *sum* of the weights in range, but one state's weight can still underflow, and
the data may need that state later. No step loses more than `FLOOR` from a state, so the same
recursion, run beside alpha with 1 added at every step, bounds all that has been lost, in units of
`FLOOR`. A sequence in which that bound is ever too large a share is reported as NaN.
"""

import math

from hmmcore.engine.kernels.lanes import (
    Tile,
    constant,
    in_logs,
    load,
    log_of,
    new_vector,
    store,
    store_clipped,
    stored,
    sum_of,
)
from hmmcore.engine.kernels.operands import AnyEvidence, Chain, Evidence
from hmmcore.engine.kernels.ranges import FLOOR, RESCALE_BELOW, WELL_MIXED
from hmmcore.engine.kernels.steps import (
    Vector,
    copy,
    dot,
    drop,
    inflow,
    inlined,
    kernel,
    likelihood,
    rescale,
    slots,
    state_in,
)
from hmmcore.engine.kernels.subnormals import FLUSH_TO_ZERO, float_mode, set_float_mode
from hmmcore.support.arrays import Floats, Ints


@inlined
def _step(
    chain: Chain,
    evidence: AnyEvidence,
    t: int,
    moves: bool,
    observes: bool,
    weights: Vector,
    extra: Tile,
    spare: Vector,
) -> Tile:
    """Set weights = (weights @ transition) * likelihood[t] + extra, and return their sum.

    A sequence's first step does not move, and a resumed one does not observe either.
    """
    layout = chain.layout
    total = constant(layout, -0.0)
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        observed = likelihood(layout, evidence, t, slot)
        if moves:
            weight = inflow(chain, evidence, t - 1, weights, j, observed)
        else:
            weight = load(layout, weights, j) * (observed if observes else constant(layout, 1.0))
        store(spare, j, weight + extra)
        total = total + (weight + extra)
    copy(layout, evidence, t, spare, weights)
    return sum_of(total)


@inlined
def _forward(
    chain: Chain,
    evidence: AnyEvidence,
    span: tuple[int, int],
    resumed: bool,
    tolerance: float,
    vectors: tuple[Vector, Vector, Vector],
    filtered: Floats,
    scales: Floats,
) -> float:
    """Take one sequence from its starting weights to its last filtered ones; return log P."""
    layout, (first, stop), (alpha, lost, spare) = chain.layout, span, vectors
    zero, one = constant(layout, -0.0), constant(layout, 1.0)
    bounded = tolerance > 0 and not in_logs(layout)
    margin = constant(layout, FLOOR / tolerance)
    total, log_scale = one, 0.0  # The true alpha is exp(log_scale) times ours.
    exact = True

    for t in range(first, stop):
        moves, observes, previous = t > first, not resumed, total
        total = _step(chain, evidence, t, moves, observes, alpha, zero, spare)
        if bounded:
            bound = _step(chain, evidence, t, moves, observes, lost, one, spare)
            if not bound * margin < total:
                return math.nan
        if len(scales):
            scales[t] = stored(total / previous)

        if total < constant(layout, RESCALE_BELOW):
            if not constant(layout, 0.0 if in_logs(layout) else FLOOR) < total:
                return -math.inf if in_logs(layout) else math.nan
            exact &= bounded or constant(layout, WELL_MIXED) < total
            drop(layout, evidence, t, alpha, alpha)
            rescale(layout, evidence, t, alpha, total)
            rescale(layout, evidence, t, lost, total)
            total, log_scale = one, log_scale + log_of(total)
        if len(filtered):
            for slot in slots(layout, evidence, t):
                j = state_in(layout, evidence, slot)
                store_clipped(filtered, (t, j), load(layout, alpha, j) * (one / total))

    # Ending is one more step, into a single state.
    ending = dot(layout, evidence, stop - 1, alpha, chain.end)
    bound = dot(layout, evidence, stop - 1, lost, chain.end) + one
    exact &= (bound * margin if bounded else constant(layout, WELL_MIXED)) < ending
    rescale(layout, evidence, stop - 1, alpha, total)
    rescale(layout, evidence, stop - 1, lost, total)
    return log_scale + log_of(ending) if exact or in_logs(layout) else math.nan


@kernel
def forward(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    resumed: bool,
    tolerance: float,
    carry: Floats,
    log_likelihoods: Floats,
    filtered: Floats,
    scales: Floats,
) -> None:
    """Run the forward recursion over S sequences, none of them empty.

    Args:
        chain: The Markov chain.
        evidence: The likelihoods of T steps.
        spans: (S, 2) The first step of each sequence, and the one after its last.
        resumed: The first step was the last of an earlier call, which has observed it.
        tolerance: The share that underflow may take; 0 to rely on the chain being well mixed.
        carry: (2, P) The weights to start from and what they have lost; then the last step's.
        log_likelihoods: (S,) Output; NaN where underflow may have changed a result.
        filtered: (T, N) Output, unless empty: P(state at t | steps up to t).
        scales: (T,) Output, unless empty: P(step t | steps before t).
    """
    layout, mode = chain.layout, float_mode()
    set_float_mode(mode | FLUSH_TO_ZERO)
    vectors = alpha, lost, _ = new_vector(layout), new_vector(layout), new_vector(layout)
    for s in range(len(spans)):
        span = spans[s, 0], spans[s, 1]
        copy(layout, evidence, span[0], carry[0], alpha)
        copy(layout, evidence, span[0], carry[1], lost)
        log_likelihoods[s] = _forward(
            chain, evidence, span, resumed, tolerance, vectors, filtered, scales
        )
    copy(layout, evidence, spans[-1, 1] - 1, alpha, carry[0])
    copy(layout, evidence, spans[-1, 1] - 1, lost, carry[1])
    set_float_mode(mode)


@kernel
def score_symbols(chain: Chain, table: Floats, tolerance: float, symbols: Ints) -> float:
    """Return the log-likelihood of unchecked symbols, or NaN if they need the general route."""
    for symbol in symbols:
        if not 0 <= symbol < len(table) - 1:
            return math.nan
    layout, evidence, span = chain.layout, Evidence(symbols, table), (0, len(symbols))
    vectors = alpha, lost, _ = new_vector(layout), new_vector(layout), new_vector(layout)
    for j in slots(layout, evidence, 0):
        store(alpha, j, load(layout, chain.start, j))
        store(lost, j, constant(layout, 0.0))
    return _forward(chain, evidence, span, False, tolerance, vectors, table[:0], chain.end[:0])
