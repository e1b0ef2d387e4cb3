"""What the kernels work on: a Markov chain and the evidence, laid out for vector instructions."""

import ctypes
import math
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from hmmcore.support import arrays
from hmmcore.support.arrays import Array, Floats, Ints
from hmmcore.support.jit import instruction_set

ONE_TILE = (2, 4, 8, 16)  # A model of up to this many states is compiled for, as one tile.
TILE, BROAD_TILE = 8, 16  # A larger one is walked this many states at a time.
MOST_RUNS = 4
MOST_STATES_IN_STEP = 2048  # Each run keeps its weights on the stack, of which a thread has little.
_MOST_POINTERS = {2: 4, 4: 8, 8: 24}  # The states up to which they pay, by the doubles in a vector.
_CACHE_LINE = 8  # In doubles. A load that straddles two lines costs twice as much.

# The columns of `spans`, which has a row for each run of steps that a kernel is to take: a whole
# sequence, or a piece that resumes one, or after which it continues. No run is empty.
FIRST, STOP, RESUMES, CONTINUES = range(4)


class Layout(NamedTuple):
    """The shape of a tile of plain probabilities. Numba compiles once for each such type.

    Attributes:
        lanes: One `None` for each state of a tile. A tuple's length is known when compiling.
        states: The number of states or, if one tile holds them all, one `None` for each.
        runs: One `None` for each run that is taken in step with the others.
    """

    lanes: tuple[None, ...]
    states: int | tuple[None, ...]
    runs: tuple[None, ...]


class LogLayout(Layout):
    """A layout whose weights, and evidence, are logarithms."""


class PointerLayout(LogLayout):
    """A `LogLayout` in which Viterbi finds every state's best predecessor as it goes forwards."""


class WideLayout(Layout):
    """A layout whose weights have an exponent without limit. Its evidence is logarithms."""


Form = type[Layout]


class Chain(NamedTuple):
    """Start, transition and end weights over P states, of which the padding has weight zero.

    Attributes:
        edges: (2, P) The start weights, and the end weights: ones if the model has none.
        panels: (tiles, P * lanes) The transition matrix, one tile of its columns at a time.
        sources: (tiles, 1 + P) How many rows of each panel are not zero, and then which.
            It is empty if there is only one tile, or if the evidence is sparse.
    """

    layout: Layout
    edges: Floats
    panels: Floats
    sources: Ints


START, END = range(2)  # The rows of `edges`.

# The parts of a *carry*, which is what one piece of a sequence hands to the next. They are not
# Python's integers, since Numba would compile a function again for each of those.
WEIGHTS, LOST = cast(list[int], np.arange(2))


class Evidence(NamedTuple):
    """The likelihood of step t in state j is `table[rows[t], j]`, and is at most 1."""

    rows: Ints
    table: Floats


class SparseEvidence(NamedTuple):
    """Evidence whose row r lists only its possible states, `states[bounds[r]:bounds[r + 1]]`."""

    rows: Ints
    table: Floats
    bounds: Ints
    states: Ints


AnyEvidence = Evidence | SparseEvidence

# An empty array tells a kernel that there is no such input, or that an output is not wanted.
NO_VECTOR, NO_TABLE = np.empty(0), np.empty((0, 0))
NO_CARRY = np.empty((0, 0, 0))


@cache
def padded(n_states: int) -> int:
    """Return the length of a vector over `n_states`: a whole number of tiles."""
    return next(
        (size for size in ONE_TILE if size >= n_states), -(-n_states // BROAD_TILE) * BROAD_TILE
    )


@cache
def layout_for(
    n_states: int,
    form: Form = Layout,
    *,
    sparse: bool = False,
    in_step: bool = False,
    dense_moves: bool = False,
) -> Layout:
    """Return the layout for dense or `sparse` evidence, and for one run or several `in_step`."""
    small, (_, registers, doubles) = n_states <= ONE_TILE[-1], instruction_set()
    # Pointers double the cost of each move, but spare the way back a search at each step.
    if form is LogLayout and (sparse or not dense_moves or n_states <= _MOST_POINTERS[doubles]):
        form = PointerLayout
    if sparse:
        return form((None,), n_states, (None,))
    if form is WideLayout and n_states > TILE:  # Its tile has twice the vectors.
        return form((None,) * TILE, n_states, (None,))
    width, n_runs = padded(n_states) if small else TILE, 1
    if not small and dense_moves:
        if form is Layout and doubles >= TILE:  # A broad tile needs fewer loads for each product.
            width = BROAD_TILE
        elif form is not PointerLayout and registers * doubles <= MOST_RUNS * TILE:
            width = TILE // 2  # So few registers hold all the runs only of a narrow one.
    if in_step and form is not WideLayout and n_states <= MOST_STATES_IN_STEP:
        # Running sums, and any pointers beside them, get half the registers.
        each = -(-width // doubles) * (2 if form is PointerLayout else 1)
        n_runs = min(max(registers // 2 // each, 1), MOST_RUNS)
    return form((None,) * width, (None,) * n_states if small else n_states, (None,) * n_runs)


@cache
def broad_layout(n_states: int) -> Layout:
    """Return the layout with the fewest tiles, for a kernel that has much to look up for each."""
    if n_states <= ONE_TILE[-1]:
        return layout_for(n_states)
    return Layout((None,) * BROAD_TILE, n_states, (None,))


def stored(probabilities: Floats, form: Form) -> Floats:
    """Return probabilities as a layout of this form holds them in memory."""
    if form is not WideLayout:
        return probabilities if form is Layout else arrays.log(probabilities)
    halves, exponents = np.frexp(probabilities)
    return np.where(halves > 0, (exponents - 1) + (2 * halves - 1), -np.inf)


def logs_of(weights: Floats, form: Form) -> Floats:
    """Return the natural logarithms of `stored` weights."""
    if form is not WideLayout:
        return arrays.log(weights) if form is Layout else weights
    exponents = np.floor(weights)
    fractions = np.subtract(
        weights, exponents, out=np.zeros(weights.shape), where=weights > -np.inf
    )
    return np.asarray(exponents * math.log(2) + np.log1p(fractions))


def aligned(*shape: int) -> Floats:
    """Return an uninitialised array that starts on a cache line."""
    if shape[-1] < _CACHE_LINE or (size := math.prod(shape)) < _CACHE_LINE**2:
        return np.empty(shape)  # It would gain less than it costs.
    buffer = np.empty(size + _CACHE_LINE)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) % (8 * _CACHE_LINE)
    return np.ndarray(shape, float, buffer, skip)


def zeros(shape: tuple[int, ...]) -> Floats:
    """Return an aligned array of zeros."""
    weights = aligned(*shape)
    weights.fill(0.0)
    return weights


def new_trellis(n_steps: int, size: int) -> Floats:
    """Return room for a weight in each cell of a trellis."""
    return aligned(n_steps, size) if n_steps > 100 else np.empty((n_steps, size))


def new_trail(layout: Layout, n_steps: int, size: int) -> Array:
    """Return room for what Viterbi leaves in each cell of a trellis: a pointer, or a weight."""
    if type(layout) is not PointerLayout:
        return new_trellis(n_steps, size)
    return np.empty((n_steps, size), np.uint8 if size <= 256 else np.uint16)


def make_table(likelihoods: Floats, *, log: bool) -> Floats:
    """Pad (R, N) likelihoods, or logs, and add a last row for steps that carry no evidence."""
    n_rows, n_states = likelihoods.shape
    table = aligned(n_rows + 1, padded(n_states))
    table[:-1, :n_states] = likelihoods
    table[-1] = 0.0 if log else 1.0
    table[:, n_states:] = -np.inf if log else 0.0
    return table


_NO_SOURCES = np.empty((0, 0), np.uint16)


def make_chain(layout: Layout, start: Floats, transition: Floats, end: Floats | None) -> Chain:
    """Lay out a chain given in probabilities."""
    n_states, size, lanes = len(start), padded(len(start)), len(layout.lanes)
    weights = np.zeros((size + 2, size))
    weights[:n_states, :n_states] = transition
    weights[-2, :n_states], weights[-1, :n_states] = start, 1.0 if end is None else end

    if size == lanes:
        weights = stored(weights, type(layout))
        panels = weights[:size].reshape(1, -1)
        if size >= _CACHE_LINE:
            panels = aligned(1, size * size)
            panels[0] = weights[:size].ravel()
        return Chain(layout, weights[size:], panels, _NO_SOURCES)

    sources = _NO_SOURCES  # With one lane, the evidence lists the states to visit.
    if lanes > 1:  # The flags of up to eight columns make one word.
        words = (weights[:size] > 0).view(f"u{min(lanes, 8)}").reshape(size, size // lanes, -1)
        used = (words[..., 0] | words[..., -1]).T > 0
        sources = np.empty((len(used), 1 + size), np.uint16)
        sources[:, 0], sources[:, 1:] = used.sum(axis=1), (~used).argsort(axis=1, kind="stable")

    weights = stored(weights, type(layout))
    panels = aligned(size // lanes, size * lanes)
    panels.reshape(-1, size, lanes)[:] = weights[:size].reshape(size, -1, lanes).swapaxes(0, 1)
    return Chain(layout, weights[size:].copy(), panels, sources)


def join_panels(panels: Floats, n_states: int) -> Floats:
    """Return the (N, N) matrix that `panels` holds."""
    size = padded(n_states)
    by_row = panels.reshape(len(panels), size, -1).swapaxes(0, 1) if len(panels) > 1 else panels
    return by_row.reshape(size, size)[:n_states, :n_states]
