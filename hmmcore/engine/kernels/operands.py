"""What the kernels work on: a Markov chain and the evidence, laid out for vector instructions."""

import ctypes
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from hmmcore.support import arrays
from hmmcore.support.arrays import Floats, Ints

ONE_TILE = (2, 4, 8, 16, 32)  # A model of up to this many states is held in registers.
TILE = 16  # A larger one is walked this many states at a time.
_CACHE_LINE = 8  # In doubles. A load that straddles two lines costs twice as much.


class Layout(NamedTuple):
    """How a vector over the states is cut into tiles. Numba compiles once for each such type.

    Attributes:
        lanes: One `None` for each state of a tile. A tuple's length is known when compiling.
        states: The number of states or, if one tile holds them all, one `None` for each.
    """

    lanes: tuple[None, ...]
    states: int | tuple[None, ...]


class LogLayout(Layout):
    """A layout whose weights are stored as their logarithms."""


class Chain(NamedTuple):
    """Start, transition and end weights over P states, of which the padding has weight zero.

    Attributes:
        start: (P,)
        end: (P,) All ones for a model without end probabilities.
        panels: (tiles, P, lanes) The transition matrix, one tile of its columns at a time.
        reach: (tiles, 2) The range of rows in which each panel is not zero.
    """

    layout: Layout
    start: Floats
    end: Floats
    panels: Floats
    reach: Ints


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


@cache
def padded(n_states: int) -> int:
    """Return the length of a vector over `n_states`: a whole number of tiles."""
    return next((size for size in ONE_TILE if size >= n_states), -(-n_states // TILE) * TILE)


@cache
def layout_for(n_states: int, *, log: bool = False, scalar: bool = False) -> Layout:
    """Return the fastest layout, or with `scalar` the one that takes one state at a time."""
    kind = LogLayout if log else Layout
    # Viterbi holds a pointer beside each weight, so it runs out of registers at half the size.
    if scalar or n_states > (TILE if log else ONE_TILE[-1]):
        return kind((None,) * (1 if scalar else TILE), n_states)
    return kind((None,) * padded(n_states), (None,) * n_states)


def aligned(*shape: int) -> Floats:
    """Return an uninitialised array that starts on a cache line."""
    size = math.prod(shape)
    buffer = np.empty(size + _CACHE_LINE)
    skip = -(ctypes.addressof(ctypes.c_char.from_buffer(buffer.data)) // 8) % _CACHE_LINE
    return buffer[skip : skip + size].reshape(shape)


def make_table(likelihoods: Floats, *, log: bool) -> Floats:
    """Pad (R, N) likelihoods, or logs, and add a last row for steps that carry no evidence."""
    n_rows, n_states = likelihoods.shape
    table = aligned(n_rows + 1, padded(n_states))
    table[:-1, :n_states] = likelihoods
    table[-1, :n_states] = 0.0 if log else 1.0
    table[:, n_states:] = -np.inf if log else 0.0
    return table


def make_chain(layout: Layout, start: Floats, transition: Floats, end: Floats) -> Chain:
    """Lay out a chain given in probabilities."""
    n_states, size, lanes = len(start), padded(len(start)), len(layout.lanes)
    weights = np.zeros((size + 2, size))
    weights[:n_states, :n_states] = transition
    weights[-2, :n_states], weights[-1, :n_states] = start, end

    reach = np.array([[0, n_states]] * (size // lanes), np.intp)
    if size > lanes:
        used = weights[:size].reshape(size, -1, lanes).max(axis=2) > 0
        reach[:, 0] = used.argmax(axis=0)
        reach[:, 1] = (size - used[::-1].argmax(axis=0)) * used.any(axis=0)

    if isinstance(layout, LogLayout):
        weights = arrays.log(weights)
    panels = aligned(size // lanes, size, lanes)
    panels[:] = weights[:size].reshape(size, -1, lanes).swapaxes(0, 1)
    return Chain(layout, weights[-2].copy(), weights[-1].copy(), panels, reach)


def join_panels(panels: Floats, n_states: int) -> Floats:
    """Return the (N, N) matrix that `panels` holds."""
    size = panels.shape[1]
    return panels.swapaxes(0, 1).reshape(size, size)[:n_states, :n_states]
