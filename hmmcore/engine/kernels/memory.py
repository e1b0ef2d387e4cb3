"""Loading tiles from arrays and from vectors on the stack, and storing them there.

An index may hold `Steps` in place of an integer, to reach a different place for each run.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from hmmcore.engine.kernels.arithmetic import DOUBLE, call
from hmmcore.engine.kernels.runs import as_vector, emit, intrinsic, places
from hmmcore.engine.kernels.tiles import (
    INT,
    TileType,
    is_one_tile,
    pack,
    padded_size,
    shuffle,
    take_lanes,
    tile_of,
    unpack,
)


def _on_stack(do: Any, vector: Any, index: Any, tile: TileType) -> list[list[Any]]:
    """Return the address of each part of each run's `vector[index]`. A tile's are all together."""
    n_parts, width = tile.arithmetic.parts, tile.width
    earlier = do.mul(do.and_(index, index.type(-width)), index.type(tile.n_runs * n_parts - 1))
    first = do.gep(vector, [do.add(index, earlier)])
    return [
        [do.gep(first, [index.type((k * n_parts + part) * width)]) for part in range(n_parts)]
        for k in range(tile.n_runs)
    ]


def _fetch(do: Any, address: Any, width: int) -> Any:
    return do.load(do.bitcast(address, ir.VectorType(DOUBLE, width).as_pointer()), align=8)


def _put(do: Any, address: Any, vector: Any) -> None:
    do.store(vector, do.bitcast(address, vector.type.as_pointer()), align=1)


def _load(layout: Any, array: Any, index: Any, read: str, *, spread: bool = False) -> Any:
    tile = tile_of(layout)

    def build(context: Any, do: Any, _: Any, source: Any, place: Any) -> Any:
        def fetch(address: Any) -> Any:
            vector = _fetch(do, address, 1 if spread else tile.width)
            return shuffle(do, vector, [0] * tile.width) if spread else vector

        if isinstance(array, types.CPointer):
            return pack(do, ([*map(fetch, run)] for run in _on_stack(do, source, place, tile)))
        found = places(context, do, (array, index), source, place, tile.n_runs)
        return pack(do, (getattr(tile.using(do), read)(fetch(address)) for address, _ in found))

    return emit(tile, (layout, array, index), build)


@intrinsic
def load(_: Any, layout: Any, array: Any, index: Any) -> Any:
    """Return the tile that starts at `array[index]`."""
    return _load(layout, array, index, "read")


@intrinsic
def load_one(_: Any, layout: Any, array: Any, index: Any) -> Any:
    """Return a uniform tile of the weight `array[index]`."""
    return _load(layout, array, index, "read", spread=True)


@intrinsic
def load_likelihood(_: Any, layout: Any, table: Any, index: Any) -> Any:
    """Return the tile that starts at `table[index]`, in a table of evidence."""
    return _load(layout, table, index, "read_likelihood")


def _store(array: Any, index: Any, tile: TileType, put: Callable[..., None]) -> Any:
    """Emit `put(context, builder, array, index, address, vector)` for each run that is not idle."""

    def build(context: Any, do: Any, target: Any, place: Any, value: Any) -> None:
        weights = unpack(do, value)
        if isinstance(array, types.CPointer):
            for run, weight in zip(_on_stack(do, target, place, tile), weights, strict=True):
                for address, part in zip(run, weight, strict=True):
                    _put(do, address, part)
            return
        found = places(context, do, (array, index), target, place, tile.n_runs)
        if not tile.width:
            weights = [take_lanes(do, weights[0], [k]) for k in range(tile.n_runs)]
        for (address, live), weight in zip(found, weights, strict=True):
            vector = tile.using(do).write(weight)
            if isinstance(array.dtype, types.Integer):
                vector = do.fptosi(vector, ir.VectorType(INT, vector.type.count))
                narrow = ir.VectorType(ir.IntType(array.dtype.bitwidth), vector.type.count)
                vector = do.trunc(vector, narrow)
            with nullcontext() if live is True else do.if_then(live, likely=True):
                put(context, do, target, place, address, vector)

    return emit(types.void, (array, index, tile), build)


@intrinsic
def store(_: Any, array: Any, index: Any, tile: Any) -> Any:
    """Write a tile or a total at `array[index]`. An array of integers gets whole numbers."""
    return _store(array, index, tile, lambda _, do, *rest: _put(do, *rest[2:]))


@intrinsic
def store_states(_: Any, layout: Any, matrix: Any, index: Any, tile: Any) -> Any:
    """Write a tile at `matrix[index]`, less any padding for which the row has no room."""

    def put(context: Any, do: Any, target: Any, place: Any, address: Any, vector: Any) -> None:
        columns = do.extract_value(context.make_array(matrix)(context, do, target).shape, 1)
        room = do.trunc(do.sub(columns, do.extract_value(place, 1)), INT)
        with do.if_else(do.icmp_signed("<", room, INT(tile.width))) as (clipped, whole):
            with whole:
                _put(do, address, vector)
            with clipped:
                if is_one_tile(layout):
                    _put(do, address, shuffle(do, vector, [*range(len(layout[1]))]))
                else:
                    lanes = ir.VectorType(INT, tile.width)([*range(tile.width)])
                    limit = shuffle(do, as_vector(do, [room]), [0] * tile.width)
                    name = f"llvm.masked.store.v{tile.width}f64.p0"
                    address = do.bitcast(address, vector.type.as_pointer())
                    mask = do.icmp_signed("<", lanes, limit)
                    call(do, name, ir.VoidType(), vector, address, INT(8), mask)

    _, build = _store(matrix, index, tile, put)
    signature = types.void(layout, matrix, index, tile)
    return signature, lambda context, do, kinds, values: build(context, do, kinds, values[1:])


@intrinsic
def add_to(_: Any, array: Any, index: Any, tile: Any) -> Any:
    """Add the weights of all the runs to the one tile at `array[index]`."""

    def build(context: Any, do: Any, target: Any, place: Any, value: Any) -> None:
        ((address, _),) = places(context, do, (array, index), target, place, 1)
        how = tile.using(do)
        total = reduce(how.add, unpack(do, value), how.read(_fetch(do, address, tile.width)))
        _put(do, address, how.write(total))

    return emit(types.void, (array, index, tile), build)


@intrinsic
def new_vector(_: Any, layout: Any) -> Any:
    """Return room on the stack for each run's weights."""
    tile = tile_of(layout)
    depth = tile.n_runs * tile.arithmetic.parts

    def build(_: Any, do: Any, value: Any) -> Any:
        if is_one_tile(layout):
            room = cgutils.alloca_once(do, ir.ArrayType(tile.vector, depth))
            return do.bitcast(room, DOUBLE.as_pointer())
        size = padded_size(do, layout, value)
        room = do.alloca(DOUBLE, do.mul(size, size.type(depth)))
        room.align = 64
        return room

    return emit(types.CPointer(types.float64), (layout,), build)
