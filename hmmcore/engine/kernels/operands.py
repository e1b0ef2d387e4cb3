"""What the kernels work on: a Markov chain and the evidence, laid out for vector instructions."""

import ctypes
import math
from functools import cache
from typing import NamedTuple, cast

import numpy as np

from hmmcore.support import arrays
from hmmcore.support.arrays import Floats, Ints
from hmmcore.support.jit import instruction_set

ONE_TILE = (2, 4, 8, 16)  # A model of up to this many states is compiled for, as one tile.
TILE = 8  # A larger one is walked this many states at a time.
MOST_RUNS = 4
MOST_STATES_IN_STEP = 2048  # Each run keeps its weights on the stack, of which a thread has little.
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


class WideLayout(Layout):
    """A layout whose weights have an exponent without limit. Its evidence is logarithms."""


Form = type[Layout]


class Chain(NamedTuple):
    """Start, transition and end weights over P states, of which the padding has weight zero.

    Attributes:
        edges: (2, P) The start weights, and the end weights: ones if the model has none.
        panels: (tiles, P * lanes) The transition matrix, one tile of its columns at a time.
        sources: (tiles, 1 + P) How many rows of each panel are not zero, and then which.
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
    return next((size for size in ONE_TILE if size >= n_states), -(-n_states // TILE) * TILE)


@cache
def layout_for(
    n_states: int, form: Form = Layout, *, sparse: bool = False, in_step: bool = False
) -> Layout:
    """Return the layout for dense or `sparse` evidence, and for one run or several `in_step`."""
    if sparse:
        return form((None,), n_states, (None,))
    if form is WideLayout:  # It is seldom needed, so it is compiled for as few types as can be.
        return form((None,) * min(padded(n_states), TILE), n_states, (None,))
    small = n_states <= ONE_TILE[-1]
    width, n_runs = padded(n_states) if small else TILE, 1
    if in_step and n_states <= MOST_STATES_IN_STEP:
        # Running sums get half the registers. Viterbi holds a pointer beside each.
        _, count, doubles = instruction_set()
        each = -(-width // doubles) * (2 if form is LogLayout else 1)
        n_runs = min(max(count // 2 // each, 1), MOST_RUNS)
    states = (None,) * n_states if small else n_states
    return form((None,) * width, states, (None,) * n_runs)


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
    if shape[-1] < _CACHE_LINE:  # Narrow rows gain less than aligning them would cost.
        return np.empty(shape)
    buffer = np.empty(math.prod(shape) + _CACHE_LINE)
    skip = -ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) % (8 * _CACHE_LINE)
    return np.ndarray(shape, float, buffer, skip)


def zeros(shape: tuple[int, ...], form: Form) -> Floats:
    """Return an aligned array of `stored` zeros."""
    weights = aligned(*shape)
    weights.fill(0.0 if form is Layout else -np.inf)
    return weights


def new_trellis(n_steps: int, size: int) -> Floats:
    """Return room for a weight in each cell of a trellis."""
    return aligned(n_steps, size) if n_steps > 100 else np.empty((n_steps, size))


def new_pointers(n_steps: int, size: int) -> Ints:
    """Return room for a state in each cell of a trellis."""
    return np.empty((n_steps, size), np.uint8 if size <= 256 else np.uint16)


def make_table(likelihoods: Floats, *, log: bool) -> Floats:
    """Pad (R, N) likelihoods, or logs, and add a last row for steps that carry no evidence."""
    n_rows, n_states = likelihoods.shape
    table = aligned(n_rows + 1, padded(n_states))
    table[:-1, :n_states] = likelihoods
    table[-1] = 0.0 if log else 1.0
    table[:, n_states:] = -np.inf if log else 0.0
    return table


_ALL_SOURCES = [np.array([[n, *range(n)]], np.uint16) for n in range(ONE_TILE[-1] + 1)]


def make_chain(layout: Layout, start: Floats, transition: Floats, end: Floats | None) -> Chain:
    """Lay out a chain given in probabilities."""
    n_states, size, lanes = len(start), padded(len(start)), len(layout.lanes)
    weights = np.zeros((size + 2, size))
    weights[:n_states, :n_states] = transition
    weights[-2, :n_states], weights[-1, :n_states] = start, 1.0 if end is None else end

    if size == lanes or lanes == 1:  # With one lane, the evidence lists the states to visit.
        sources = _ALL_SOURCES[n_states if size == lanes else 0]
    else:  # The flags of a tile's eight columns make one word.
        used = (weights[:size] > 0).view(np.uint64).T > 0
        sources = np.empty((len(used), 1 + size), np.uint16)
        sources[:, 0], sources[:, 1:] = used.sum(axis=1), (~used).argsort(axis=1, kind="stable")

    weights = stored(weights, type(layout))
    panels = aligned(size // lanes, size * lanes)
    panels.reshape(-1, size, lanes)[:] = weights[:size].reshape(size, -1, lanes).swapaxes(0, 1)
    return Chain(layout, weights[size:].copy(), panels, sources)


def join_panels(panels: Floats, n_states: int) -> Floats:
    """Return the (N, N) matrix that `panels` holds."""
    size = padded(n_states)
    return (
        panels.reshape(len(panels), size, -1)
        .swapaxes(0, 1)
        .reshape(size, size)[:n_states, :n_states]
    )
