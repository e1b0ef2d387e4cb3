"""Drawing at random: a chain forwards, or a path backwards through its filtered posteriors."""

from numpy import uintp

from hmmcore.arrays import Floats, Ints
from hmmcore.kernels.lanes import constant, load, new_vector, stored
from hmmcore.kernels.operands import AnyEvidence, Chain
from hmmcore.kernels.steps import inlined, kernel, slots, sources, state_in


@kernel
def sample_backward(
    chain: Chain,
    evidence: AnyEvidence,
    spans: Ints,
    closes: bool,
    filtered: Floats,
    uniforms: Floats,
    paths: Ints,
) -> None:
    """Draw each state, last first, from P(i) ~ filtered[t, i] * transition[i, state at t + 1].

    Args:
        chain: The Markov chain, in a layout of one state at a time.
        evidence: The likelihoods of T steps, for the states that each allows.
        spans: (S, 2) The first step of each sequence, and the one after its last.
        closes: The sequences end here. If not, `paths` already holds their last states.
        filtered: (T, N) The output of `forward`.
        uniforms: (n, T) Random numbers in [0, 1).
        paths: (n, T) Output.
    """
    layout = chain.layout
    cumulative = new_vector(layout)
    for n in range(len(paths)):
        for s in range(len(spans)):
            first, last = spans[s, 0], spans[s, 1] - 1
            state = 0 if closes else paths[n, last]
            for t in range(last if closes else last - 1, first - 1, -1):
                ends = t == last
                candidates = (
                    slots(layout, evidence, t) if ends else sources(chain, evidence, t, state)
                )
                total = constant(layout, -0.0)
                for k in range(len(candidates)):
                    i = state_in(layout, evidence, candidates.start + k)
                    if ends:
                        onward = load(layout, chain.end, i)
                    else:
                        onward = load(layout, chain.panels, (state, i, 0))
                    total = total + load(layout, filtered, (t, i)) * onward
                    cumulative[k] = stored(total)
                # Above zero and at most the total, so it lands on a state that has some weight.
                threshold = stored(total * constant(layout, 1.0 - uniforms[n, uintp(t)]))
                slot = candidates.start
                for k in range(len(candidates) - 1):
                    slot += cumulative[k] < threshold
                state = paths[n, uintp(t)] = state_in(layout, evidence, slot)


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
