"""Drawing at random: a chain forwards, or a path backwards through its filtered posteriors."""

from numpy import uintp

from hmmcore.engine.kernels.lanes import constant, if_less, number
from hmmcore.engine.kernels.memory import load, load_one, store
from hmmcore.engine.kernels.operands import CONTINUES, END, FIRST, STOP, AnyEvidence, Chain
from hmmcore.engine.kernels.steps import inlined, kernel, source_state, sources, state_in, states_of
from hmmcore.engine.kernels.tiles import Tile, one_tile
from hmmcore.support.arrays import Floats, Ints


@inlined
def _predecessors(
    chain: Chain,
    evidence: AnyEvidence,
    trellis: Floats,
    t: int,
    tile: int,
    ends: bool,
    uniform: float,
) -> Tile:
    """Draw the state at step t before the end, or else before each state of a tile."""
    layout, at = chain.layout, (t, 1)  # The `Steps` of one run that is not idle.
    zero, choice = constant(layout, -0.0), number(layout, 0.0)
    threshold = zero
    ways = states_of(layout, evidence, at) if ends else sources(chain, evidence, at, tile)
    for _ in range(2):  # The first round finds the total, of which the second takes a share.
        running = zero
        for way in ways:
            if ends:
                i = state_in(layout, evidence, way)
                moves = load_one(layout, chain.edges, (END, i))
            else:
                i = source_state(chain, evidence, tile, way)
                moves = load(layout, chain.panels, (tile, i * len(layout.lanes)))
            weight = load_one(layout, trellis, (t, i)) * moves
            possible = if_less(zero, weight, number(layout, i), choice)
            choice = if_less(running, threshold, possible, choice)
            running = running + weight
        threshold = running * constant(layout, 1.0 - uniform)
    return choice


@kernel
def sample_backward(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    trellis: Floats,
    uniforms: Floats,
    choices: Ints,
    paths: Ints,
) -> None:
    """Draw each state, last first, from P(i) ~ trellis[t, i] * transition[i, state at t + 1].

    Args:
        chain: The Markov chain, laid out for one run.
        evidence: The likelihoods of T steps, for the states that each allows.
        spans: (S, 4) The runs.
        trellis: (T, P) The output of `forward`.
        uniforms: (n, T) Random numbers in [0, 1).
        choices: Room for a tile of states.
        paths: (n, T) Output. It already holds the state after each run that continues.
    """
    width = len(chain.layout.lanes)
    for n in range(len(paths)):
        for s in range(len(spans)):
            stop, ends = spans[s, STOP], not spans[s, CONTINUES]
            state = 0 if ends else paths[n, stop]
            for t in range(stop - 1, spans[s, FIRST] - 1, -1):
                # With one tile, drawing for all its states means not waiting to learn which one.
                tile = 0 if one_tile(chain.layout) else state // width
                uniform = uniforms[n, uintp(t)]
                store(choices, 0, _predecessors(chain, evidence, trellis, t, tile, ends, uniform))
                state = paths[n, uintp(t)] = choices[uintp(state - tile * width)]
                ends = False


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
def walk(
    cumulative: Floats,
    length: int,
    done: int,
    state: int,
    uniforms: Floats,
    path: Ints,
    lengths: Ints,
) -> tuple[int, int, int]:
    """Go on drawing paths of at most `length` states, until `uniforms` or `lengths` are used up.

    Row i of `cumulative` sums the transitions out of state i, and then its end probability. Its
    last row starts a path. Returns the states drawn, the paths done, and the state to go on from.
    """
    outside, drawn = len(cumulative) - 1, 0
    for uniform in uniforms:
        state = _draw(cumulative[state], uniform)
        if state != outside:
            path[drawn] = state
            drawn, lengths[done] = drawn + 1, lengths[done] + 1
        if state == outside or lengths[done] == length:
            state, done = outside, done + 1
            if done == len(lengths):
                break
    return drawn, done, state


@kernel
def emit(cumulative: Floats, context: int, path: Ints, uniforms: Floats, symbols: Ints) -> None:
    """Draw a symbol for each state of `path` from (N, contexts, V) cumulative probabilities."""
    _, n_contexts, n_symbols = cumulative.shape
    for t in range(len(path)):
        symbols[t] = _draw(cumulative[path[t], context], uniforms[t])
        if n_contexts > 1:
            context = (context * n_symbols + symbols[t]) % n_contexts
