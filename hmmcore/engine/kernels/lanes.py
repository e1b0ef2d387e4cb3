"""The arithmetic of the kernels: a tile of weights, held in vector registers.

`+`, `*` and `/` on tiles always mean the sum, product and ratio of *probabilities*. Under a
`LogLayout` the tiles hold logarithms, and the same operators compile to log-add-exp, addition and
subtraction. That is how each recursion is written once and runs both scaled and in log space.

This file speaks LLVM so that the recursions need not. Nothing in it is about Markov models.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from hmmcore.engine.kernels.operands import LogLayout

Tile = Any  # A value of `TileType`, which exists only in compiled code.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_DOUBLE, _INT = ir.DoubleType(), ir.IntType(32)
NARROW = (
    8  # Up to this width a step waits on its own results; above it, on the count of operations.
)


class TileType(types.Type):  # type: ignore[misc]
    """The Numba type of `width` weights, or of their logarithms."""

    def __init__(self, width: int, log: bool) -> None:
        self.width, self.log = width, log
        # A fused multiply-add saves an operation, but takes longer than the addition alone.
        self.flags = ("contract",) if width > NARROW else ()
        super().__init__(f"TileType({width}, log={log})")


@register_model(TileType)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: TileType) -> None:
        super().__init__(manager, tile, ir.VectorType(_DOUBLE, tile.width))


def _tile(layout: Any) -> TileType:
    return TileType(len(layout[0]), layout.instance_class is LogLayout)


def _emit(result: Any, arguments: tuple[Any, ...], build: Callable[..., Any]) -> Any:
    """Return an intrinsic's signature and code, given `build(context, builder, *values)`."""
    return result(*arguments), lambda context, builder, _, values: build(context, builder, *values)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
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


def _add(context: Any, builder: Any, tile: TileType, a: Any, b: Any) -> Any:
    if not tile.log:
        return builder.fadd(a, b, flags=tile.flags)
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
    return _emit(
        a, (a, a), lambda _, do, x, y: (do.fadd if a.log else do.fmul)(x, y, flags=a.flags)
    )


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
        return (lambda a, b: operation(a, b)) if isinstance(a, TileType) and a == b else None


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
def spread(_: Any, layout: Any, value: Any) -> Any:
    """Return a tile with the stored form of a weight in every lane."""
    tile = _tile(layout)
    return _emit(tile, (layout, types.float64), lambda _, do, __, x: _spread(do, x, tile.width))


@intrinsic
def constant(_: Any, layout: Any, probability: Any) -> Any:
    """Return a tile with a probability in every lane."""
    tile = _tile(layout)

    def build(_: Any, builder: Any, __: Any, value: Any) -> Any:
        if tile.log:  # Written so that log 1 is -0, which the compiler may skip adding.
            logarithm = call(builder, "llvm.log.f64", _DOUBLE, value)
            value = builder.fneg(builder.fsub(_DOUBLE(0.0), logarithm))
        return _spread(builder, value, tile.width)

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
        return value if tile.log else call(builder, "llvm.log.f64", _DOUBLE, value)

    return _emit(types.float64, (tile,), build)


@intrinsic
def probabilities(_: Any, tile: Any) -> Any:
    """Return the same weights, stored as plain probabilities."""

    def build(_: Any, builder: Any, x: Any) -> Any:
        return call(builder, f"llvm.exp.v{tile.width}f64", x.type, x) if tile.log else x

    return _emit(TileType(tile.width, False), (tile,), build)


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
            narrow = ir.VectorType(ir.IntType(array.dtype.bitwidth), tile.width)
            vector = builder.trunc(vector, narrow)
        builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)

    return _emit(types.void, (array, types.unliteral(index), tile), build)


def _clip(context: Any, builder: Any, kinds: Any, width: int, matrix: Any, index: Any) -> Any:
    """Point at a tile in a matrix, and mask off the lanes that fall beyond the end of its row."""
    address = _address(context, builder, kinds, matrix, index)
    columns = builder.extract_value(context.make_array(kinds[0])(context, builder, matrix).shape, 1)
    room = builder.trunc(builder.sub(columns, builder.extract_value(index, 1)), _INT)
    lanes = ir.VectorType(_INT, width)([*range(width)])
    mask = builder.icmp_signed("<", lanes, _spread(builder, room, width))
    return builder.bitcast(address, ir.VectorType(_DOUBLE, width).as_pointer()), _INT(8), mask


@intrinsic
def load_clipped(_: Any, layout: Any, matrix: Any, index: Any) -> Any:
    """Return the tile at `matrix[index]`, with zero weights beyond the end of the row."""
    tile = _tile(layout)

    def build(context: Any, builder: Any, _: Any, *place: Any) -> Any:
        zeros = _spread(builder, _DOUBLE(-math.inf if tile.log else 0.0), tile.width)
        clipped = _clip(context, builder, (matrix, index), tile.width, *place)
        return call(builder, f"llvm.masked.load.v{tile.width}f64.p0", zeros.type, *clipped, zeros)

    return _emit(tile, (layout, matrix, index), build)


@intrinsic
def store_clipped(_: Any, matrix: Any, index: Any, tile: Any) -> Any:
    """Write a tile at `matrix[index]`, less the lanes that fall beyond the end of the row."""

    def build(context: Any, builder: Any, target: Any, place: Any, vector: Any) -> None:
        clipped = _clip(context, builder, (matrix, index), tile.width, target, place)
        call(builder, f"llvm.masked.store.v{tile.width}f64.p0", ir.VoidType(), vector, *clipped)

    return _emit(types.void, (matrix, index, tile), build)


@intrinsic
def in_logs(_: Any, layout: Any) -> Any:
    """Return whether weights are stored as logarithms, as a constant."""
    return _emit(types.boolean, (layout,), lambda *_: ir.IntType(1)(_tile(layout).log))


def _one_tile(layout: Any) -> bool:
    return not isinstance(layout[1], types.Integer)


def _count(builder: Any, layout: Any, value: Any) -> Any:
    return cgutils.intp_t(len(layout[1])) if _one_tile(layout) else builder.extract_value(value, 1)


@intrinsic
def count_states(_: Any, layout: Any) -> Any:
    """Return the number of states, as a constant if they fit one tile."""
    return _emit(types.intp, (layout,), lambda _, builder, value: _count(builder, layout, value))


@intrinsic
def new_vector(_: Any, layout: Any) -> Any:
    """Return room on the stack for a weight per state. One tile's worth stays in registers."""
    width = len(layout[0])

    def build(_: Any, builder: Any, value: Any) -> Any:
        if _one_tile(layout):
            room = cgutils.alloca_once(builder, ir.VectorType(_DOUBLE, width))
        else:
            size = builder.add(_count(builder, layout, value), cgutils.intp_t(width))
            room = builder.alloca(_DOUBLE, size)
            room.align = 64
        return builder.bitcast(room, _DOUBLE.as_pointer())

    return _emit(types.CPointer(types.float64), (layout,), build)
