"""The vector operations that the recursions are made of.

Each walks over the *slots* of a step. With dense evidence a slot is a tile of states; with sparse
evidence it is one of the few states that the step allows, and no other state is touched.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from numba import intp, typeof, uintp
from numba.extending import overload

from hmmcore.engine.kernels.lanes import (
    any_less,
    constant,
    constant_total,
    if_less,
    normalised,
    unpadded,
)
from hmmcore.engine.kernels.memory import load, load_likelihood, load_one, store
from hmmcore.engine.kernels.operands import AnyEvidence, Chain, Layout, SparseEvidence
from hmmcore.engine.kernels.ranges import FLOOR, NORMALISE_EVERY, RESCALE_BELOW
from hmmcore.engine.kernels.runs import Steps, pick, some
from hmmcore.engine.kernels.tiles import (
    Tile,
    count_padded,
    count_states,
    fills_pipeline,
    is_wide,
    one_tile,
    waits,
)
from hmmcore.support.arrays import Floats
from hmmcore.support.jit import Function, compiled

Vector = Any  # A weight per state for each run: room from `new_vector`.

MACHINE_CODE: dict[tuple[Any, ...], tuple[Callable[..., Any], Layout]] = {}

# Kernels allocate nothing, so they can do without Numba's reference counts, which are atomic.
_INLINED: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return compiled(function, _nrt=False)


def recursion(function: Function) -> Function:
    """Compile a kernel whose first arguments, a chain and evidence, settle the types of the rest.

    Numba's own look at all the types would take longer than a short sequence does.
    """
    dispatcher: Any = kernel(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        layout = arguments[0][0]  # There is one object for each, which is kept with its code.
        if (known := MACHINE_CODE.get(key := (function, id(layout), type(arguments[1])))) is None:
            code = dispatcher.compile(tuple(map(typeof, arguments)))
            known = MACHINE_CODE[key] = code, layout
        return known[0](*arguments)

    return cast(Function, call)


def inlined(function: Function) -> Function:
    """Compile a function as part of each kernel that calls it."""
    return instead(function, when=lambda *_: True)(function)


def instead(other: Callable[..., Any], when: Callable[..., bool]) -> Callable[[Function], Function]:
    """Like `inlined`, but compile `other` instead `when` the types of the arguments call for it."""

    def register(usual: Function) -> Function:
        overload(usual, jit_options=_INLINED, strict=False)(
            lambda *kinds: other if when(*kinds) else usual
        )
        return usual

    return register


def _when_sparse(sparse: Callable[..., Any]) -> Callable[[Function], Function]:
    """Inline `sparse` instead when the second argument is sparse evidence, which has one run."""
    return instead(sparse, when=lambda *kinds: kinds[1].instance_class is SparseEvidence)


def _listed_slots(layout: Layout, evidence: SparseEvidence, t: Steps) -> range:
    row = evidence.rows[t[0]]
    return range(evidence.bounds[row], evidence.bounds[row + 1])


@_when_sparse(_listed_slots)
def slots(layout: Layout, evidence: AnyEvidence, t: Steps) -> range:
    """Return the slots of step t."""
    return range(0, count_padded(layout), len(layout.lanes))


@_when_sparse(_listed_slots)
def states_of(layout: Layout, evidence: AnyEvidence, t: Steps) -> range:
    """Return the slots of step t, one state to a slot whatever the layout."""
    return range(count_states(layout))


@_when_sparse(lambda layout, evidence, slot: evidence.states[slot])
def state_in(layout: Layout, evidence: AnyEvidence, slot: int) -> int:
    """Return the first state of a slot."""
    return slot


@_when_sparse(lambda layout, evidence, t, slot: load_likelihood(layout, evidence.table, slot))
def likelihood(layout: Layout, evidence: AnyEvidence, t: Steps, slot: int) -> Tile:
    """Return the likelihood of step t in the states of a slot."""
    return load_likelihood(layout, evidence.table, (pick(evidence.rows, t), slot))


def _listed_sources(chain: Chain, evidence: SparseEvidence, t: Steps, tile: int) -> range:
    return slots(chain.layout, evidence, t) if some(t) else range(0)


@_when_sparse(_listed_sources)
def sources(chain: Chain, evidence: AnyEvidence, t: Steps, tile: int) -> range:
    """Return the ways into a tile from step t, which `source_state` turns into states."""
    if one_tile(chain.layout):
        return range(count_states(chain.layout))  # Known when compiling, so loops over it unroll.
    return range(intp(chain.sources[uintp(tile), 0]) * some(t))


@_when_sparse(lambda chain, evidence, tile, source: evidence.states[source])
def source_state(chain: Chain, evidence: AnyEvidence, tile: int, source: int) -> int:
    """Return the state from which one of `sources` leads."""
    return source if one_tile(chain.layout) else intp(chain.sources[uintp(tile), uintp(source + 1)])


@inlined
def _term(
    chain: Chain, evidence: AnyEvidence, tile: int, source: int, weights: Vector, factor: Tile
) -> Tile:
    """Return weights[i] * transition[i, j] * factor, for the state i of a source and a tile."""
    layout, i = chain.layout, source_state(chain, evidence, tile, source)
    moves = load(layout, chain.panels, (tile, i * len(layout.lanes)))
    return load_one(layout, weights, i) * (moves * factor)


@inlined
def inflow(
    chain: Chain, evidence: AnyEvidence, t: Steps, weights: Vector, j: int, factor: Tile
) -> Tile:
    """Return (weights @ transition)[j] * factor, from the states of step t to the tile at j."""
    layout, tile = chain.layout, j // len(chain.layout.lanes)
    # A step that must wait for `weights` can meanwhile multiply the transitions by the factor.
    one, ways = constant(layout, 1.0), sources(chain, evidence, t, tile)
    early, late = (factor, one) if waits(layout) else (one, factor)
    # Two sums, so that fewer additions wait on each other. Unlike +0, -0 need not be added.
    even = odd = constant(layout, -0.0)
    for source in range(ways.start, ways.stop - 1, 2):
        even = _term(chain, evidence, tile, source, weights, early) + even
        if fills_pipeline(layout):
            even = even + _term(chain, evidence, tile, source + 1, weights, early)
        else:
            odd = _term(chain, evidence, tile, source + 1, weights, early) + odd
    if (ways.stop - ways.start) & 1:
        even = even + _term(chain, evidence, tile, ways.stop - 1, weights, early)
    return unpadded(layout, (even + odd) * late)


@inlined
def resume(
    layout: Layout,
    evidence: AnyEvidence,
    t: Steps,
    carry: Floats,
    rows: Steps,
    part: int,
    out: Vector,
) -> None:
    """Set `out` to the runs' rows of `carry`, in the states of a step t outside the runs."""
    if some(t):
        for slot in slots(layout, evidence, t):
            j = state_in(layout, evidence, slot)
            store(out, j, load(layout, carry, (rows, part, j)))


@inlined
def hand_on(
    layout: Layout,
    evidence: AnyEvidence,
    t: Steps,
    weights: Vector,
    factor: Tile,
    carry: Floats,
    rows: Steps,
    part: int,
) -> None:
    """Write weights * factor into the runs' rows of `carry`, in the states of step t."""
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        store(carry, (rows, part, j), load(layout, weights, j) * factor)


@inlined
def needs_scaling(layout: Layout, total: Tile, n: int) -> bool:
    """Return whether to rescale after step n: if the total is small, or mantissas have drifted."""
    due = is_wide(layout) and n % NORMALISE_EVERY == 0
    return due or any_less(total, constant_total(layout, RESCALE_BELOW))


@inlined
def scale(layout: Layout, evidence: AnyEvidence, t: Steps, weights: Vector, factor: Tile) -> None:
    """Multiply `weights` by `factor` in the states of step t."""
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        store(weights, j, normalised(load(layout, weights, j) * factor))


@inlined
def drop(layout: Layout, evidence: AnyEvidence, t: Steps, weights: Vector, alpha: Vector) -> None:
    """Zero `weights` in the states where `alpha` is below the floor. Wide weights have no floor."""
    floor = constant(layout, 0.0 if is_wide(layout) else FLOOR)
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        kept = load(layout, weights, j)
        store(weights, j, if_less(load(layout, alpha, j), floor, constant(layout, 0.0), kept))


@inlined
def add_up(values: Floats) -> float:
    """Return the sum of an array."""
    total = 0.0
    for s in range(len(values)):
        total += values[s]
    return total
