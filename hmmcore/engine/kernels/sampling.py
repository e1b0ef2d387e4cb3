"""Drawing at random: a chain forwards, or a path backwards through its filtered posteriors."""

from numpy import uintp

from hmmcore.engine.kernels.lanes import (
    Tile,
    constant,
    count_states,
    if_less,
    load,
    spread,
    store,
    stored,
)
from hmmcore.engine.kernels.operands import AnyEvidence, Chain
from hmmcore.engine.kernels.steps import inlined, kernel, sources, state_in, states_of
from hmmcore.support.arrays import Floats, Ints


@inlined
def _predecessors(
    chain: Chain,
    evidence: AnyEvidence,
    filtered: Floats,
    t: int,
    j: int,
    ends: bool,
    uniform: float,
) -> Tile:
    """Draw the state at step t before the end, or else before each state of the tile at j."""
    layout, panel = chain.layout, j // len(chain.layout.lanes)
    zero, choice = constant(layout, -0.0), spread(layout, 0.0)
    threshold = zero
    for _ in range(2):  # The first round finds the total, of which the second takes a share.
        running = zero
        for source in states_of(layout, evidence, t) if ends else sources(chain, evidence, t, j):
            i = state_in(layout, evidence, source)
            moves = load(layout, chain.panels, (panel, i, 0))
            weight = spread(layout, filtered[t, i]) * (
                spread(layout, chain.end[i]) if ends else moves
            )
            possible = if_less(zero, weight, spread(layout, i), choice)
            choice = if_less(running, threshold, possible, choice)
            running = running + weight
        threshold = running * constant(layout, 1.0 - uniform)
    return choice


@kernel
def sample_backward(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    closes: bool,
    filtered: Floats,
    uniforms: Floats,
    choices: Ints,
    paths: Ints,
) -> None:
    """Draw each state, last first, from P(i) ~ filtered[t, i] * transition[i, state at t + 1].

    Args:
        chain: The Markov chain.
        evidence: The likelihoods of T steps, for the states that each allows.
        spans: (S, 2) The first step of each sequence, and the one after its last.
        closes: The sequences end here. If not, `paths` already holds their last states.
        filtered: (T, N) The output of `forward`.
        uniforms: (n, T) Random numbers in [0, 1).
        choices: Room for a tile of states.
        paths: (n, T) Output.
    """
    width = len(chain.layout.lanes)
    for n in range(len(paths)):
        for s in range(len(spans)):
            last = spans[s, 1] - 1
            if closes:
                drawn = _predecessors(chain, evidence, filtered, last, 0, True, uniforms[n, last])
                paths[n, last] = stored(drawn)
            state = paths[n, last]
            for t in range(last - 1, spans[s, 0] - 1, -1):
                # With one tile, drawing for all its states means not waiting to learn which one.
                j = 0 if count_states(chain.layout) <= width else state // width * width
                uniform = uniforms[n, uintp(t)]
                store(choices, 0, _predecessors(chain, evidence, filtered, t, j, False, uniform))
                state = paths[n, uintp(t)] = choices[uintp(state - j)]


@inlined
def _draw(cumulative: Floats, uniform: float) -> int:
    """Return the outcome on which a uniform number falls, by bisection."""
    threshold = (1.0 - uniform) * cumulative[-1]
    low, count = 0, len(cumulative)
    while count > 1:
        half = count // 2
        low += half * (cumulative[low + half - 1] < threshold)
        count -= half
    return low


@kernel
def walk(cumulative: Floats, state: int, uniforms: Floats, path: Ints) -> int:
    """Fill `path` with the states that follow `state`, and return how many there are.

    Row i of `cumulative` sums the transitions out of state i, and then its end probability.
    """
    for t in range(len(path)):
        state = _draw(cumulative[state], uniforms[t])
        if state == cumulative.shape[1] - 1:
            return t
        path[t] = state
    return len(path)


@kernel
def emit(cumulative: Floats, context: int, path: Ints, uniforms: Floats, symbols: Ints) -> None:
    """Draw a symbol for each state of `path` from (N, contexts, V) cumulative probabilities."""
    _, n_contexts, n_symbols = cumulative.shape
    for t in range(len(path)):
        symbols[t] = _draw(cumulative[path[t], context], uniforms[t])
        if n_contexts > 1:
            context = (context * n_symbols + symbols[t]) % n_contexts
