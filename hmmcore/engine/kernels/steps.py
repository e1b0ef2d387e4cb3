"""The vector operations that the recursions are made of.

Each walks over the *slots* of a step. With dense evidence a slot is a tile of states; with sparse
evidence it is one of the few states that the step allows, and no other state is touched.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import overload

from hmmcore.engine.kernels.lanes import (
    NARROW,
    Tile,
    constant,
    count_states,
    if_less,
    in_logs,
    load,
    spread,
    store,
    sum_of,
)
from hmmcore.engine.kernels.operands import AnyEvidence, Chain, Layout, SparseEvidence
from hmmcore.engine.kernels.ranges import FLOOR
from hmmcore.support.jit import Function, compiled

Vector = Any  # A weight per state: an array, or room from `new_vector`.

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


def inlined(function: Function) -> Function:
    """Compile a function as part of each kernel that calls it."""
    return numba.njit(function, **_INLINED)  # type: ignore[no-any-return]


def _when_sparse(sparse: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile to `sparse` instead when the second argument is sparse evidence."""

    def register(dense: Function) -> Function:
        def choose(*kinds: Any) -> Callable[..., Any]:
            return sparse if kinds[1].instance_class is SparseEvidence else dense

        overload(dense, jit_options=_INLINED, strict=False)(choose)
        return dense

    return register


def _listed_slots(layout: Layout, evidence: SparseEvidence, t: int) -> range:
    row = evidence.rows[t]
    return range(evidence.bounds[row], evidence.bounds[row + 1])


@_when_sparse(_listed_slots)
def slots(layout: Layout, evidence: AnyEvidence, t: int) -> range:
    """Return the slots of step t."""
    return range(0, count_states(layout), len(layout.lanes))


@_when_sparse(_listed_slots)
def states_of(layout: Layout, evidence: AnyEvidence, t: int) -> range:
    """Return the slots of step t, one state to a slot whatever the layout."""
    return range(count_states(layout))


@_when_sparse(lambda layout, evidence, slot: evidence.states[slot])
def state_in(layout: Layout, evidence: AnyEvidence, slot: int) -> int:
    """Return the first state of a slot."""
    return slot


@_when_sparse(lambda layout, evidence, t, slot: load(layout, evidence.table, slot))
def likelihood(layout: Layout, evidence: AnyEvidence, t: int, slot: int) -> Tile:
    """Return the likelihood of step t in the states of a slot."""
    return load(layout, evidence.table, (evidence.rows[t], slot))


@_when_sparse(lambda chain, evidence, t, j: slots(chain.layout, evidence, t))
def sources(chain: Chain, evidence: AnyEvidence, t: int, j: int) -> range:
    """Return the part of `states_of` step t that can lead into the tile at state j."""
    n_states, width = count_states(chain.layout), len(chain.layout.lanes)
    if n_states <= width:
        return range(n_states)  # Known when compiling, so loops over it unroll.
    return range(chain.reach[j // width, 0], chain.reach[j // width, 1])


@inlined
def term(chain: Chain, weights: Vector, i: int, j: int, factor: Tile) -> Tile:
    """Return weights[i] * transition[i, j] * factor, for the tile of states at j."""
    moves = load(chain.layout, chain.panels, (j // len(chain.layout.lanes), i, 0))
    return spread(chain.layout, weights[i]) * (moves * factor)


@inlined
def split(layout: Layout, factor: Tile) -> tuple[Tile, Tile]:
    """Return the part of a common factor to put into each `term`, and the part to apply after.

    The product is the same either way. A narrow tile is quicker if it multiplies the transitions
    by the factor while it waits for the last step's weights; a wide one, if it multiplies once.
    """
    one = constant(layout, 1.0)
    return (factor, one) if 1 < len(layout.lanes) <= NARROW else (one, factor)


def _listed_inflow(
    chain: Chain, evidence: SparseEvidence, t: int, weights: Vector, j: int, factor: Tile
) -> Tile:
    total = constant(chain.layout, 0.0)
    for slot in slots(chain.layout, evidence, t):
        total = total + term(chain, weights, evidence.states[slot], j, constant(chain.layout, 1.0))
    return total * factor


@_when_sparse(_listed_inflow)
def inflow(
    chain: Chain, evidence: AnyEvidence, t: int, weights: Vector, j: int, factor: Tile
) -> Tile:
    """Return (weights @ transition)[j] * factor, from the states of step t to the tile at j."""
    rows, (early, late) = sources(chain, evidence, t, j), split(chain.layout, factor)
    total = constant(chain.layout, -0.0)  # Unlike +0, the compiler may skip adding this.
    if len(rows) % 2:
        total = term(chain, weights, rows.stop - 1, j, early)
    for pair in range(len(rows) // 2):  # In pairs, so that fewer additions wait on each other.
        i = rows.start + 2 * pair
        total = total + (term(chain, weights, i, j, early) + term(chain, weights, i + 1, j, early))
    return total * late


@inlined
def copy(layout: Layout, evidence: AnyEvidence, t: int, weights: Vector, out: Vector) -> None:
    """Set out = weights in the states of step t."""
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        store(out, j, load(layout, weights, j))


@inlined
def dot(layout: Layout, evidence: AnyEvidence, t: int, weights: Vector, other: Vector) -> Tile:
    """Return the sum of weights * other over the states of step t."""
    total = constant(layout, -0.0)
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        total = total + load(layout, weights, j) * load(layout, other, j)
    return sum_of(total)


@inlined
def rescale(layout: Layout, evidence: AnyEvidence, t: int, weights: Vector, total: Tile) -> None:
    """Divide `weights` by `total` in the states of step t."""
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        store(weights, j, load(layout, weights, j) * (constant(layout, 1.0) / total))


@inlined
def drop(layout: Layout, evidence: AnyEvidence, t: int, weights: Vector, alpha: Vector) -> None:
    """Zero `weights` in the states where `alpha` is below the floor. Log space has no floor."""
    floor = constant(layout, 0.0 if in_logs(layout) else FLOOR)
    for slot in slots(layout, evidence, t):
        j = state_in(layout, evidence, slot)
        kept = load(layout, weights, j)
        store(weights, j, if_less(load(layout, alpha, j), floor, constant(layout, 0.0), kept))
