"""Arithmetic on tiles and totals: lane by lane, and across the lanes."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from hmmcore.engine.kernels.arithmetic import Plain, Weight, call
from hmmcore.engine.kernels.runs import as_vector, emit, intrinsic, is_live
from hmmcore.engine.kernels.tiles import (
    INT,
    TileType,
    is_one_tile,
    pack,
    shuffle,
    take_lanes,
    tile_of,
    unpack,
)
from hmmcore.support.jit import instruction_set


def _join(do: Any, a: Weight, b: Weight) -> Weight:
    order = ir.VectorType(INT, count := 2 * a[0].type.count)([*range(count)])
    return tuple(do.shuffle_vector(*parts, order) for parts in zip(a, b, strict=True))


def _for_each_run(result: TileType, tiles: tuple[Any, ...], operation: Callable[..., Any]) -> Any:
    """Emit `operation(arithmetic, *weights)` for each run, in the arithmetic of the first tile."""

    def build(_: Any, do: Any, *values: Any) -> Any:
        runs = zip(*(unpack(do, value) for value in values), strict=True)
        return pack(do, [operation(tiles[0].using(do), *weights) for weights in runs])

    return emit(result, tiles, build)


def _define_operator(symbol: Callable[..., Any], name: str) -> None:
    @type_callable(symbol)  # type: ignore[untyped-decorator]
    def infer(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, TileType) and b in (a, a.total) else None

    @lower_builtin(symbol, TileType, TileType)  # type: ignore[untyped-decorator]
    def lower(_: Any, do: Any, signature: Any, values: Any) -> Any:
        (tile, other), (a, b) = signature.args, (unpack(do, value) for value in values)
        if other != tile:
            b = [take_lanes(do, b[0], [k] * tile.width) for k in range(tile.n_runs)]
        return pack(do, map(getattr(tile.using(do), name), a, b))


_define_operator(operator.add, "add")
_define_operator(operator.mul, "multiply")


@intrinsic
def ratio(_: Any, a: Any, b: Any) -> Any:
    """Return a / b, for plain tiles."""
    return _for_each_run(a, (a, a), lambda how, a, b: (how.do.fdiv(a[0], b[0]),))


@intrinsic
def inverse(_: Any, total: Any) -> Any:
    """Return 1 / total."""
    return _for_each_run(total, (total,), lambda how, a: how.invert(a))


@intrinsic
def normalised(_: Any, tile: Any) -> Any:
    """Return the same weights, with any mantissas between 1 and 2."""
    return _for_each_run(tile, (tile,), lambda how, a: how.normalise(a))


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
        weights, width, how = unpack(do, value), tile.width, tile.using(do)
        while len(weights) > 1 or width > 1:
            if len(weights) > 1:
                weights = [_join(do, *weights[k : k + 2]) for k in range(0, len(weights), 2)]
            if width > 1:
                lanes, width = range(weights[0][0].type.count), width // 2
                halves = [[i for i in lanes if i // width % 2 == side] for side in (0, 1)]
                weights = [
                    combine(how, *(take_lanes(do, w, half) for half in halves)) for w in weights
                ]
        return pack(do, weights)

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
        less = do.fcmp_ordered("<", *(a.using(do).write(unpack(do, total)[0]) for total in totals))
        bits = do.bitcast(less, ir.IntType(a.n_runs))
        answer = do.icmp_unsigned("!=", bits, bits.type(0))
        return call(do, "llvm.expect.i1", answer.type, answer, cgutils.false_bit)

    return emit(types.boolean, (a, a), build)


@intrinsic
def find(_: Any, tile: Any, total: Any, first: Any, otherwise: Any) -> Any:
    """Return as `Steps` the last lane that equals a total, counted from `first`, or `otherwise`."""

    def build(_: Any, do: Any, lanes: Any, wanted: Any, first: Any, found: Any) -> Any:
        ((totals,),), word = unpack(do, wanted), first.type
        for k, (vector,) in enumerate(unpack(do, lanes)):
            equal = do.fcmp_ordered("==", vector, shuffle(do, totals, [k] * tile.width))
            bits = do.zext(do.bitcast(equal, ir.IntType(tile.width)), word)
            lane = do.sub(do.add(first, word(word.width - 1)), do.ctlz(bits, cgutils.true_bit))
            state = do.select(cgutils.is_true(do, bits), lane, do.extract_value(found, k))
            found = do.insert_value(found, state, k)
        return found

    return emit(otherwise, (tile, total, types.intp, otherwise), build)


@intrinsic
def unpadded(_: Any, layout: Any, tile: Any) -> Any:
    """Return the same tile, but tell the compiler of any vectors that hold only padding."""

    def build(_: Any, do: Any, __: Any, value: Any) -> Any:
        if not is_one_tile(layout):
            return value
        doubles = instruction_set()[2]
        used = [k - k % doubles < len(layout[1]) for k in range(tile.width)]
        mask, zero = (
            ir.VectorType(cgutils.bool_t, tile.width)(used),
            tile.using(do).of(tile.vector([0.0] * tile.width)),
        )
        return pack(
            do,
            (
                [do.select(mask, *parts) for parts in zip(w, zero, strict=True)]
                for w in unpack(do, value)
            ),
        )

    return emit(tile, (layout, tile), build)


@intrinsic
def where(_: Any, steps: Any, live: Any, idle: Any) -> Any:
    """Return `live` for the runs that have these steps, and `idle` for the others."""
    kind = live

    def build(_: Any, do: Any, steps: Any, live: Any, idle: Any) -> Any:
        flags = [is_live(do, steps, k) for k in range(kind.n_runs)]
        if not kind.width:
            flags = [as_vector(do, flags)]
        vectors = zip(flags, unpack(do, live), unpack(do, idle), strict=True)
        return pack(
            do,
            (
                [do.select(flag, *parts) for parts in zip(a, b, strict=True)]
                for flag, a, b in vectors
            ),
        )

    return emit(kind, (steps, kind, kind), build)


def _filled(tile: TileType, layout: Any) -> Any:
    def build(_: Any, do: Any, __: Any, value: Any) -> Any:
        weight = take_lanes(do, tile.using(do).of(as_vector(do, [value])), [0] * tile.vector.count)
        return pack(do, [weight] * tile.n_vectors)

    return emit(tile, (layout, types.float64), build)


@intrinsic
def constant(_: Any, layout: Any, probability: Any) -> Any:
    """Return a tile with a probability in every lane."""
    return _filled(tile_of(layout), layout)


@intrinsic
def number(_: Any, layout: Any, value: Any) -> Any:
    """Return a tile with a plain number, such as the index of a state, in every lane."""
    return _filled(tile_of(layout).plain, layout)


@intrinsic
def constant_total(_: Any, layout: Any, probability: Any) -> Any:
    """Return a total with a probability for every run."""
    return _filled(tile_of(layout).total, layout)


@intrinsic
def number_total(_: Any, layout: Any, value: Any) -> Any:
    """Return a total with a plain number for every run."""
    return _filled(tile_of(layout).total.plain, layout)
