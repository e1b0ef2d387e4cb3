"""The tile: the weights of a few neighbouring states, for each run, held in vector registers.

`+` and `*` on tiles always mean the sum and product of *probabilities*. The layout says in which
`arithmetic` they are held, and for how many runs. That is how each recursion is written once.

A *total* is one weight for each run, such as the sum of a tile, with the runs side by side in one
vector. It has the same arithmetic, and a tile may be multiplied by it.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from hmmcore.engine.kernels.arithmetic import DOUBLE, Logarithmic, Plain, Weight, Wide
from hmmcore.engine.kernels.operands import (
    BROAD_TILE,
    TILE,
    Layout,
    LogLayout,
    PointerLayout,
    WideLayout,
)
from hmmcore.engine.kernels.runs import emit, intrinsic
from hmmcore.support.jit import instruction_set

Tile = Any  # A value of `TileType`, which exists only in compiled code.

INT = ir.IntType(32)
_ARITHMETIC = {Layout: Plain, LogLayout: Logarithmic, PointerLayout: Logarithmic, WideLayout: Wide}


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


def is_one_tile(layout: Any) -> bool:
    """Return whether the type of a layout has one tile for all its states."""
    return not isinstance(layout[1], types.Integer)


def _waits(layout: Any) -> bool:
    alone = is_one_tile(layout) and len(layout[2]) == 1 and len(layout[0]) <= TILE
    return alone and layout.instance_class is not WideLayout


def _in_registers(layout: Any) -> bool:
    # Spreading a weight over a wide tile is slower from a register, but there is less to wait for.
    return _waits(layout) or (len(layout[0]) == 2 and is_one_tile(layout))


def tile_of(layout: Any) -> TileType:
    """Return the type of tile for the type of a layout."""
    # A fused multiply-add saves an operation, but takes longer than the addition alone.
    arithmetic = _ARITHMETIC[layout.instance_class]
    return TileType(arithmetic, len(layout[0]), len(layout[2]), fused=not _waits(layout))


def unpack(do: Any, tile: Any) -> list[Weight]:
    """Emit the weight of each run of a tile, or the one weight of a total."""
    return [tuple(cgutils.unpack_tuple(do, run)) for run in cgutils.unpack_tuple(do, tile)]


def pack(do: Any, weights: Any) -> Any:
    """Undo `unpack`."""
    return cgutils.pack_array(do, [cgutils.pack_array(do, weight) for weight in weights])


def shuffle(do: Any, vector: Any, order: list[int]) -> Any:
    """Emit a vector of the lanes listed in `order`."""
    return do.shuffle_vector(vector, vector, ir.VectorType(INT, len(order))(order))


def take_lanes(do: Any, weight: Weight, order: list[int]) -> Weight:
    """Emit a weight of the lanes listed in `order`."""
    return tuple(shuffle(do, part, order) for part in weight)


# What is known of a layout when compiling


def _known(layout: Any, fact: bool) -> Any:
    return emit(types.boolean, (layout,), lambda *_: ir.IntType(1)(fact))


@intrinsic
def is_wide(_: Any, layout: Any) -> Any:
    """Return whether weights are safe from underflow."""
    return _known(layout, layout.instance_class is WideLayout)


@intrinsic
def keeps_pointers(_: Any, layout: Any) -> Any:
    """Return whether it is a `PointerLayout`."""
    return _known(layout, layout.instance_class is PointerLayout)


@intrinsic
def one_tile(_: Any, layout: Any) -> Any:
    """Return whether one tile holds all the states, whose number is then a constant."""
    return _known(layout, is_one_tile(layout))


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
        return cgutils.intp_t(len(layout[1])) if is_one_tile(layout) else do.extract_value(value, 1)

    return emit(types.intp, (layout,), build)


def padded_size(do: Any, layout: Any, value: Any) -> Any:
    """Emit the number of states with their padding."""
    width = len(layout[0])
    if is_one_tile(layout):
        return cgutils.intp_t(width)
    unit = cgutils.intp_t(BROAD_TILE if width > 1 else 1)
    return do.and_(do.add(do.extract_value(value, 1), do.sub(unit, unit.type(1))), do.neg(unit))


@intrinsic
def count_padded(_: Any, layout: Any) -> Any:
    """Return the number of states with their padding."""
    return emit(types.intp, (layout,), lambda _, do, value: padded_size(do, layout, value))
