"""The arithmetic of the kernels: a tile of weights, held in vector registers.

`+`, `*` and `/` on tiles always mean the sum, product and ratio of *probabilities*. Under a
`LogLayout` the tiles hold logarithms, and the same operators compile to log-add-exp, addition and
subtraction. That is how each recursion is written once and runs both scaled and in log space.

This file is the only one that speaks LLVM, and nothing in it is about hidden Markov models.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from hmmcore.kernels.operands import LogLayout

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
_FUSE = ("contract",)  # Allows fused multiply-add, and nothing that would break infinities.


class Tile(types.Type):  # type: ignore[misc]
    """The Numba type of `width` weights, or of their logarithms."""

    def __init__(self, width: int, log: bool) -> None:
        self.width, self.log = width, log
        super().__init__(f"Tile({width}, log={log})")


@register_model(Tile)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.VectorType(_DOUBLE, tile.width))


def _tile(layout: Any) -> Tile:
    return Tile(len(layout[0]), layout.instance_class is LogLayout)


def _emit(result: Any, arguments: tuple[Any, ...], build: Callable[..., Any]) -> Any:
    """Return an intrinsic's signature and code, given `build(context, builder, *values)`."""
    return result(*arguments), lambda context, builder, _, values: build(context, builder, *values)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(order))(order))


def _spread(builder: Any, value: Any, width: int) -> Any:
    vector = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, _INT(0))
    return _shuffle(builder, vector, [0] * width)


def _first(builder: Any, vector: Any) -> Any:
    return builder.extract_element(vector, _INT(0))


def _address(context: Any, builder: Any, kinds: Any, array: Any, index: Any) -> Any:
    """Point at `array[index]`, with no check and no wrap-around of negative indices."""
    if isinstance(kinds[0], types.CPointer):
        return builder.gep(array, [index])
    indices = cgutils.unpack_tuple(builder, index) if kinds[0].ndim > 1 else [index]
    view = context.make_array(kinds[0])(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kinds[0], view, indices)


def _log_add_exp(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    # Beyond a gap of 40 the smaller term is below the last bit of the sum.
    return high + math.log1p(math.exp(low - high)) if low > high - 40.0 else high


def _add(context: Any, builder: Any, tile: Tile, a: Any, b: Any) -> Any:
    if not tile.log:
        return builder.fadd(a, b, flags=_FUSE)
    assert tile.width == 1, "logarithms are summed one state at a time"
    signature = types.float64(types.float64, types.float64)
    terms = _first(builder, a), _first(builder, b)
    return _spread(builder, context.compile_internal(builder, _log_add_exp, signature, terms), 1)


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    """Return `a + b`."""
    return _emit(a, (a, a), lambda context, builder, x, y: _add(context, builder, a, x, y))


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    """Return `a * b`."""
    return _emit(a, (a, a), lambda _, do, x, y: (do.fadd if a.log else do.fmul)(x, y, flags=_FUSE))


@intrinsic
def divide(_: Any, a: Any, b: Any) -> Any:
    """Return `a / b`."""
    return _emit(a, (a, a), lambda _, do, x, y: (do.fsub if a.log else do.fdiv)(x, y))


@intrinsic
def less(_: Any, a: Any, b: Any) -> Any:
    """Return `a < b`, for tiles that hold the same value in every lane."""
    return _emit(types.boolean, (a, a), lambda _, do, x, y: _first(do, do.fcmp_ordered("<", x, y)))


def _as_operator(symbol: Callable[..., Any], operation: Any) -> None:
    @overload(symbol, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: operation(a, b)) if isinstance(a, Tile) and a == b else None


_as_operator(operator.add, add)
_as_operator(operator.mul, multiply)
_as_operator(operator.truediv, divide)
_as_operator(operator.lt, less)


@intrinsic
def if_less(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """Return `yes` in the lanes where `a < b`, and `no` in the others."""

    def build(_: Any, builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), yes, no)

    return _emit(yes, (a, a, yes, yes), build)


@intrinsic
def sum_of(_: Any, tile: Any) -> Any:
    """Return the sum of a tile's lanes, in every lane."""

    def build(context: Any, builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            halves = (_shuffle(builder, vector, [*range(at, at + half)]) for at in (0, half))
            vector = _add(context, builder, tile, *halves)
        return _shuffle(builder, vector, [0] * tile.width)

    return _emit(tile, (tile,), build)


@intrinsic
def any_less(_: Any, a: Any, b: Any) -> Any:
    """Return whether `a < b` in some lane."""

    def build(_: Any, builder: Any, x: Any, y: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", x, y), ir.IntType(a.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return _emit(types.boolean, (a, a), build)


@intrinsic
def spread(_: Any, layout: Any, value: Any) -> Any:
    """Return a tile with the stored form of a weight in every lane."""
    tile = _tile(layout)
    return _emit(tile, (layout, types.float64), lambda _, do, __, x: _spread(do, x, tile.width))


@intrinsic
def constant(_: Any, layout: Any, probability: Any) -> Any:
    """Return a tile with a probability in every lane."""
    tile = _tile(layout)

    def build(_: Any, builder: Any, __: Any, value: Any) -> Any:
        stored = _call(builder, "llvm.log.f64", _DOUBLE, value) if tile.log else value
        return _spread(builder, stored, tile.width)

    return _emit(tile, (layout, types.float64), build)


@intrinsic
def stored(_: Any, tile: Any) -> Any:
    """Return the first lane as it is stored."""
    return _emit(types.float64, (tile,), lambda _, builder, vector: _first(builder, vector))


@intrinsic
def log_of(_: Any, tile: Any) -> Any:
    """Return the logarithm of the first lane's weight."""

    def build(_: Any, builder: Any, vector: Any) -> Any:
        value = _first(builder, vector)
        return value if tile.log else _call(builder, "llvm.log.f64", _DOUBLE, value)

    return _emit(types.float64, (tile,), build)


@intrinsic
def probabilities(_: Any, tile: Any) -> Any:
    """Return the same weights, stored as plain probabilities."""

    def build(_: Any, builder: Any, x: Any) -> Any:
        return _call(builder, f"llvm.exp.v{tile.width}f64", x.type, x) if tile.log else x

    return _emit(Tile(tile.width, False), (tile,), build)


@intrinsic
def load(_: Any, layout: Any, array: Any, index: Any) -> Any:
    """Return the tile that starts at `array[index]`."""
    tile = _tile(layout)

    def build(context: Any, builder: Any, _: Any, *place: Any) -> Any:
        address = _address(context, builder, (array, index), *place)
        vector = ir.VectorType(_DOUBLE, tile.width)
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=8)

    return _emit(tile, (layout, array, types.unliteral(index)), build)


@intrinsic
def store(_: Any, array: Any, index: Any, tile: Any) -> Any:
    """Write a tile at `array[index]`. An array of integers gets the lanes as whole numbers."""

    def build(context: Any, builder: Any, target: Any, place: Any, vector: Any) -> None:
        address = _address(context, builder, (array, index), target, place)
        if isinstance(array.dtype, types.Integer):
            vector = builder.fptosi(vector, ir.VectorType(_INT, tile.width))
            vector = builder.trunc(vector, ir.VectorType(ir.IntType(16), tile.width))
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)

    return _emit(types.void, (array, types.unliteral(index), tile), build)


@intrinsic
def store_clipped(_: Any, matrix: Any, index: Any, tile: Any) -> Any:
    """Write a tile at `matrix[index]`, less the lanes that fall beyond the end of the row."""

    def build(context: Any, builder: Any, target: Any, place: Any, vector: Any) -> None:
        address = _address(context, builder, (matrix, index), target, place)
        address = builder.bitcast(address, vector.type.as_pointer())
        columns = builder.extract_value(
            context.make_array(matrix)(context, builder, target).shape, 1
        )
        room = builder.trunc(builder.sub(columns, builder.extract_value(place, 1)), _INT)
        with builder.if_else(builder.icmp_signed(">=", room, _INT(tile.width))) as (whole, part):
            with whole:
                builder.store(vector, address, align=8)
            with part:
                lanes = ir.VectorType(_INT, tile.width)([*range(tile.width)])
                mask = builder.icmp_signed("<", lanes, _spread(builder, room, tile.width))
                name = f"llvm.masked.store.v{tile.width}f64.p0"
                _call(builder, name, ir.VoidType(), vector, address, _INT(8), mask)

    return _emit(types.void, (matrix, index, tile), build)


def _size(builder: Any, layout: Any, value: Any) -> Any:
    one_tile = layout[1] == types.none
    return cgutils.intp_t(len(layout[0])) if one_tile else builder.extract_value(value, 1)


@intrinsic
def size_of(_: Any, layout: Any) -> Any:
    """Return the padded number of states, as a constant if they fit one tile."""
    return _emit(types.intp, (layout,), lambda _, builder, value: _size(builder, layout, value))


@intrinsic
def new_vector(_: Any, layout: Any) -> Any:
    """Return room on the stack for a weight per state. One tile's worth stays in registers."""

    def build(_: Any, builder: Any, value: Any) -> Any:
        if layout[1] == types.none:
            room = cgutils.alloca_once(builder, ir.VectorType(_DOUBLE, len(layout[0])))
        else:
            room = builder.alloca(_DOUBLE, _size(builder, layout, value))
            room.align = 64
        return builder.bitcast(room, _DOUBLE.as_pointer())

    return _emit(types.CPointer(types.float64), (layout,), build)
