"""The tile: the weights of a few neighbouring states, for each run, held in vector registers.

`+` and `*` on tiles always mean the sum and product of *probabilities*. The layout says in which
`arithmetic` they are held, and for how many runs. That is how each recursion is written once.

An index may hold `Steps` in place of an integer, to reach a different place for each run.

A *total* is one weight for each run, such as the sum of a tile, with the runs side by side in one
vector. It has the same arithmetic, and a tile may be multiplied by it.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from hmmcore.engine.kernels.arithmetic import DOUBLE, Logarithmic, Plain, Weight, Wide, call, larger
from hmmcore.engine.kernels.operands import BROAD_TILE, TILE, Layout, LogLayout, WideLayout
from hmmcore.engine.kernels.runs import as_vector, emit, intrinsic, is_live, point_at
from hmmcore.support.jit import instruction_set

Tile = Any  # A value of `TileType`, which exists only in compiled code.

_INT = ir.IntType(32)
_ARITHMETIC = {Layout: Plain, LogLayout: Logarithmic, WideLayout: Wide}


class TileType(types.Type):  # type: ignore[misc]
    """The Numba type of `width` weights for each of `n_runs`, or with no width, of a total."""

    def __init__(self, arithmetic: type[Plain], width: int, n_runs: int, fused: bool) -> None:
        self.arithmetic, self.width, self.n_runs, self.fused = arithmetic, width, n_runs, fused
        self.vector, self.n_vectors = ir.VectorType(DOUBLE, width or n_runs), n_runs if width else 1
        super().__init__(f"Tile({arithmetic.__name__}, {width}, {n_runs}, {fused})")

    @property
    def plain(self) -> "TileType":
        """The type of this shape that holds plain numbers."""
        return TileType(Plain, self.width, self.n_runs, self.fused)

    @property
    def total(self) -> "TileType":
        """The type of this tile's totals."""
        return TileType(self.arithmetic, 0, self.n_runs, self.fused)

    def using(self, do: Any) -> Plain:
        """Return what emits this tile's arithmetic."""
        return self.arithmetic(do, ("contract",) if self.fused else ())


@register_model(TileType)
class _TileModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, tile: TileType) -> None:
        weight = ir.ArrayType(tile.vector, tile.arithmetic.parts)
        super().__init__(manager, tile, ir.ArrayType(weight, tile.n_vectors))


def _one_tile(layout: Any) -> bool:
    return not isinstance(layout[1], types.Integer)


def _waits(layout: Any) -> bool:
    alone = _one_tile(layout) and len(layout[2]) == 1 and len(layout[0]) <= TILE
    return alone and layout.instance_class is not WideLayout


def _in_registers(layout: Any) -> bool:
    # Spreading a weight over a wide tile is slower from a register, but there is less to wait for.
    return _waits(layout) or (len(layout[0]) == 2 and _one_tile(layout))


def _tile(layout: Any) -> TileType:
    # A fused multiply-add saves an operation, but takes longer than the addition alone.
    arithmetic = _ARITHMETIC[layout.instance_class]
    return TileType(arithmetic, len(layout[0]), len(layout[2]), fused=not _waits(layout))


def _open(do: Any, tile: Any) -> list[Weight]:
    return [tuple(cgutils.unpack_tuple(do, run)) for run in cgutils.unpack_tuple(do, tile)]


def _close(do: Any, weights: Any) -> Any:
    return cgutils.pack_array(do, [cgutils.pack_array(do, weight) for weight in weights])


def _shuffle(do: Any, vector: Any, order: list[int]) -> Any:
    return do.shuffle_vector(vector, vector, ir.VectorType(_INT, len(order))(order))


def _lanes(do: Any, weight: Weight, order: list[int]) -> Weight:
    return tuple(_shuffle(do, part, order) for part in weight)


def _join(do: Any, a: Weight, b: Weight) -> Weight:
    order = ir.VectorType(_INT, count := 2 * a[0].type.count)([*range(count)])
    return tuple(do.shuffle_vector(*parts, order) for parts in zip(a, b, strict=True))


def _for_each_run(result: TileType, tiles: tuple[Any, ...], operation: Callable[..., Any]) -> Any:
    """Emit `operation(arithmetic, *weights)` for each run, in the arithmetic of the first tile."""

    def build(_: Any, do: Any, *values: Any) -> Any:
        runs = zip(*(_open(do, value) for value in values), strict=True)
        return _close(do, [operation(tiles[0].using(do), *weights) for weights in runs])

    return emit(result, tiles, build)


def _define_operator(symbol: Callable[..., Any], name: str) -> None:
    @type_callable(symbol)  # type: ignore[untyped-decorator]
    def infer(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, TileType) and b in (a, a.total) else None

    @lower_builtin(symbol, TileType, TileType)  # type: ignore[untyped-decorator]
    def lower(_: Any, do: Any, signature: Any, values: Any) -> Any:
        (tile, other), (a, b) = signature.args, (_open(do, value) for value in values)
        if other != tile:
            b = [_lanes(do, b[0], [k] * tile.width) for k in range(tile.n_runs)]
        return _close(do, map(getattr(tile.using(do), name), a, b))


_define_operator(operator.add, "add")
_define_operator(operator.mul, "multiply")


# Arithmetic


@intrinsic
def ratio(_: Any, a: Any, b: Any) -> Any:
    """Return a / b, for plain tiles."""
    return _for_each_run(a, (a, a), lambda how, a, b: (how.do.fdiv(a[0], b[0]),))


@intrinsic
def inverse(_: Any, total: Any) -> Any:
    """Return 1 / total."""
    return _for_each_run(total, (total,), lambda how, a: how.invert(a))


@intrinsic
def leading(_: Any, total: Any) -> Any:
    """Return the largest power of two that is at most a total."""
    return _for_each_run(total, (total,), lambda how, a: how.leading(a))


@intrinsic
def exponent_of(_: Any, total: Any) -> Any:
    """Return the exponent of `leading(total)`, as a plain number."""
    return _for_each_run(total.plain, (total,), lambda how, a: (how.exponent(a),))


@intrinsic
def log_of(_: Any, total: Any) -> Any:
    """Return the natural logarithm of a total, as a plain number."""
    return _for_each_run(total.plain, (total,), lambda how, a: (how.log(a),))


@intrinsic
def probabilities(_: Any, tile: Any) -> Any:
    """Return the same weights as plain numbers."""
    return _for_each_run(tile.plain, (tile,), lambda how, a: (how.probability(a),))


def _to_total(tile: TileType, combine: Callable[..., Weight]) -> Any:
    """Emit a total, by combining the halves of each run. The runs share vectors as they shrink."""

    def build(_: Any, do: Any, value: Any) -> Any:
        weights, width, how = _open(do, value), tile.width, tile.using(do)
        while len(weights) > 1 or width > 1:
            if len(weights) > 1:
                weights = [_join(do, *weights[k : k + 2]) for k in range(0, len(weights), 2)]
            if width > 1:
                lanes, width = range(weights[0][0].type.count), width // 2
                halves = [[i for i in lanes if i // width % 2 == side] for side in (0, 1)]
                weights = [combine(how, *(_lanes(do, w, half) for half in halves)) for w in weights]
        return _close(do, weights)

    return emit(tile.total, (tile,), build)


@intrinsic
def sum_of(_: Any, tile: Any) -> Any:
    """Return the total of each run's lanes."""
    return _to_total(tile, lambda how, a, b: how.add(a, b))


@intrinsic
def first_of(_: Any, tile: Any) -> Any:
    """Return each run's first lane, as a total."""
    return _to_total(tile, lambda how, a, b: a)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Return the larger weight in each lane."""
    return _for_each_run(
        a, (a, a), lambda how, a, b: how.read(larger(how.do, how.write(a), how.write(b)))
    )


@intrinsic
def if_less(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """Return `yes` in the lanes where `a < b`, and `no` in the others."""

    def choose(how: Plain, a: Weight, b: Weight, yes: Weight, no: Weight) -> Weight:
        less = how.do.fcmp_ordered("<", how.write(a), how.write(b))
        return tuple(how.do.select(less, *parts) for parts in zip(yes, no, strict=True))

    return _for_each_run(yes, (a, a, yes, yes), choose)


@intrinsic
def any_less(_: Any, a: Any, b: Any) -> Any:
    """Return whether `a < b` in any run, for totals. It is expected to be false."""

    def build(_: Any, do: Any, *totals: Any) -> Any:
        less = do.fcmp_ordered("<", *(a.using(do).write(_open(do, total)[0]) for total in totals))
        bits = do.bitcast(less, ir.IntType(a.n_runs))
        answer = do.icmp_unsigned("!=", bits, bits.type(0))
        return call(do, "llvm.expect.i1", answer.type, answer, cgutils.false_bit)

    return emit(types.boolean, (a, a), build)


@intrinsic
def where(_: Any, steps: Any, live: Any, idle: Any) -> Any:
    """Return `live` for the runs that have these steps, and `idle` for the others."""
    kind = live

    def build(_: Any, do: Any, steps: Any, live: Any, idle: Any) -> Any:
        flags = [is_live(do, steps, k) for k in range(kind.n_runs)]
        if not kind.width:
            flags = [as_vector(do, flags)]
        vectors = zip(flags, _open(do, live), _open(do, idle), strict=True)
        return _close(
            do,
            (
                [do.select(flag, *parts) for parts in zip(a, b, strict=True)]
                for flag, a, b in vectors
            ),
        )

    return emit(kind, (steps, kind, kind), build)


def _filled(tile: TileType, layout: Any) -> Any:
    def build(_: Any, do: Any, __: Any, value: Any) -> Any:
        weight = _lanes(do, tile.using(do).of(as_vector(do, [value])), [0] * tile.vector.count)
        return _close(do, [weight] * tile.n_vectors)

    return emit(tile, (layout, types.float64), build)


@intrinsic
def constant(_: Any, layout: Any, probability: Any) -> Any:
    """Return a tile with a probability in every lane."""
    return _filled(_tile(layout), layout)


@intrinsic
def number(_: Any, layout: Any, value: Any) -> Any:
    """Return a tile with a plain number, such as the index of a state, in every lane."""
    return _filled(_tile(layout).plain, layout)


@intrinsic
def constant_total(_: Any, layout: Any, probability: Any) -> Any:
    """Return a total with a probability for every run."""
    return _filled(_tile(layout).total, layout)


@intrinsic
def number_total(_: Any, layout: Any, value: Any) -> Any:
    """Return a total with a plain number for every run."""
    return _filled(_tile(layout).total.plain, layout)


# Memory


def _places(
    context: Any, do: Any, kinds: Any, array: Any, index: Any, width: int, n_runs: int
) -> Iterator[tuple[Any, Any]]:
    """Yield for each run the address of `array[index]`, and whether the run is not idle."""
    array_kind, index_kind = kinds
    if isinstance(array_kind, types.CPointer):  # A vector has its tiles in turn, each for all runs.
        earlier = do.mul(do.and_(index, index.type(-width)), index.type(n_runs - 1))
        for k in range(n_runs):
            yield do.gep(array, [do.add(do.add(index, earlier), index.type(k * width))]), True
        return
    axes = [(index_kind, index)]
    if array_kind.ndim > 1:
        axes = list(zip(index_kind, cgutils.unpack_tuple(do, index), strict=True))
    for k in range(n_runs):
        indices, live = [], True
        for kind, value in axes:
            if isinstance(kind, types.UniTuple):
                indices.append(do.extract_value(value, k))
                live = is_live(do, value, k)
            else:
                indices.append(context.cast(do, value, kind, types.intp))
        yield point_at(context, do, array_kind, array, *indices), live


def _fetch(do: Any, address: Any, width: int) -> Any:
    return do.load(do.bitcast(address, ir.VectorType(DOUBLE, width).as_pointer()), align=8)


def _put(do: Any, address: Any, vector: Any) -> None:
    do.store(vector, do.bitcast(address, vector.type.as_pointer()), align=1)


def _load(layout: Any, array: Any, index: Any, read: str, *, spread: bool = False) -> Any:
    tile = _tile(layout)

    def build(context: Any, do: Any, _: Any, source: Any, place: Any) -> Any:
        places = _places(context, do, (array, index), source, place, tile.width, tile.n_runs)
        vectors = (_fetch(do, address, 1 if spread else tile.width) for address, _ in places)
        if spread:
            vectors = (_shuffle(do, vector, [0] * tile.width) for vector in vectors)
        return _close(do, map(getattr(tile.using(do), read), vectors))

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
        places = _places(context, do, (array, index), target, place, tile.width, tile.n_runs)
        weights = _open(do, value)
        if not tile.width:
            weights = [_lanes(do, weights[0], [k]) for k in range(tile.n_runs)]
        for (address, live), weight in zip(places, weights, strict=True):
            vector = tile.using(do).write(weight)
            if isinstance(array.dtype, types.Integer):
                vector = do.fptosi(vector, ir.VectorType(_INT, vector.type.count))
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
        room = do.trunc(do.sub(columns, do.extract_value(place, 1)), _INT)
        with do.if_else(do.icmp_signed("<", room, _INT(tile.width))) as (clipped, whole):
            with whole:
                _put(do, address, vector)
            with clipped:
                if _one_tile(layout):
                    _put(do, address, _shuffle(do, vector, [*range(len(layout[1]))]))
                else:
                    lanes = ir.VectorType(_INT, tile.width)([*range(tile.width)])
                    limit = _shuffle(do, as_vector(do, [room]), [0] * tile.width)
                    name = f"llvm.masked.store.v{tile.width}f64.p0"
                    address = do.bitcast(address, vector.type.as_pointer())
                    mask = do.icmp_signed("<", lanes, limit)
                    call(do, name, ir.VoidType(), vector, address, _INT(8), mask)

    _, build = _store(matrix, index, tile, put)
    signature = types.void(layout, matrix, index, tile)
    return signature, lambda context, do, kinds, values: build(context, do, kinds, values[1:])


@intrinsic
def add_to(_: Any, array: Any, index: Any, tile: Any) -> Any:
    """Add the weights of all the runs to the one tile at `array[index]`."""

    def build(context: Any, do: Any, target: Any, place: Any, value: Any) -> None:
        ((address, _),), how = (
            _places(context, do, (array, index), target, place, tile.width, 1),
            tile.using(do),
        )
        total = reduce(how.add, _open(do, value), how.read(_fetch(do, address, tile.width)))
        _put(do, address, how.write(total))

    return emit(types.void, (array, index, tile), build)


def _padded(do: Any, layout: Any, value: Any) -> Any:
    width = len(layout[0])
    if _one_tile(layout):
        return cgutils.intp_t(width)
    unit = cgutils.intp_t(BROAD_TILE if width > 1 else 1)
    return do.and_(do.add(do.extract_value(value, 1), do.sub(unit, unit.type(1))), do.neg(unit))


@intrinsic
def count_padded(_: Any, layout: Any) -> Any:
    """Return the number of states with their padding."""
    return emit(types.intp, (layout,), lambda _, do, value: _padded(do, layout, value))


@intrinsic
def new_vector(_: Any, layout: Any) -> Any:
    """Return room on the stack for each run's weights."""
    tile = _tile(layout)

    def build(_: Any, do: Any, value: Any) -> Any:
        if _one_tile(layout):
            room = cgutils.alloca_once(do, ir.ArrayType(tile.vector, tile.n_runs))
            return do.bitcast(room, DOUBLE.as_pointer())
        size = _padded(do, layout, value)
        room = do.alloca(DOUBLE, do.mul(size, size.type(tile.n_runs)))
        room.align = 64
        return room

    return emit(types.CPointer(types.float64), (layout,), build)


# What is known of a layout when compiling


def _known(layout: Any, fact: bool) -> Any:
    return emit(types.boolean, (layout,), lambda *_: ir.IntType(1)(fact))


@intrinsic
def is_wide(_: Any, layout: Any) -> Any:
    """Return whether weights are safe from underflow."""
    return _known(layout, layout.instance_class is WideLayout)


@intrinsic
def one_tile(_: Any, layout: Any) -> Any:
    """Return whether one tile holds all the states, whose number is then a constant."""
    return _known(layout, _one_tile(layout))


@intrinsic
def in_registers(_: Any, layout: Any) -> Any:
    """Return whether a step overwrites the weights that it reads, which keeps them in registers."""
    return _known(layout, _in_registers(layout))


@intrinsic
def fills_pipeline(_: Any, layout: Any) -> Any:
    """Return whether a tile takes so many vectors that one running sum keeps the processor busy."""
    return _known(layout, len(layout[0]) * len(layout[2]) >= 8 * instruction_set()[2])


@intrinsic
def waits(_: Any, layout: Any) -> Any:
    """Return whether a step is so small that it mostly waits for the one before it."""
    return _known(layout, _waits(layout))


@intrinsic
def count_states(_: Any, layout: Any) -> Any:
    """Return the number of states."""

    def build(_: Any, do: Any, value: Any) -> Any:
        return cgutils.intp_t(len(layout[1])) if _one_tile(layout) else do.extract_value(value, 1)

    return emit(types.intp, (layout,), build)
