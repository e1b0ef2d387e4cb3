"""Taking several sequences, or *runs*, through a kernel in step with each other.

A step must wait for the one before it, which leaves most of the processor idle. Independent runs
fill that time, and share each transition that is fetched. So where the formulas have a step t, the
kernels have `Steps`: an index for each run, and then a word whose bits tell which runs have that
step. The others are *idle*: a load gives them some value of no meaning, and a store does nothing.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from hmmcore.engine.kernels.arithmetic import call

Runs = Any  # In compiled code, the fields of `_Runs`.
Steps = Any

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

_INDEX = cgutils.intp_t
_ZERO, _ONE = _INDEX(0), _INDEX(1)


class _Runs(NamedTuple):
    """For each run: its row of the spans, and what that holds. A spare run has a length of 0."""

    rows: list[Any]
    firsts: list[Any]
    lasts: list[Any]
    lengths: list[Any]
    resumes: list[Any]
    continues: list[Any]


def emit(result: Any, arguments: tuple[Any, ...], build: Callable[..., Any]) -> Any:
    """Return an intrinsic's signature and code, given `build(context, builder, *values)`."""
    signature = result(*map(types.unliteral, arguments))
    return signature, lambda context, do, _, values: build(context, do, *values)


def point_at(context: Any, do: Any, kind: Any, array: Any, *indices: Any) -> Any:
    """Point at an entry of an array, with no check and no wrap-around of negative indices."""
    view = context.make_array(kind)(context, do, array)
    return cgutils.get_item_pointer(context, do, kind, view, indices)


def is_live(do: Any, steps: Any, k: int) -> Any:
    """Emit the test of whether run k has its step."""
    return do.trunc(do.lshr(_live_bits(do, steps), _INDEX(k)), cgutils.bool_t)


def _live_bits(do: Any, steps: Any) -> Any:
    return do.extract_value(steps, steps.type.count - 1)


def _open(do: Any, runs: Any) -> _Runs:
    return _Runs(*(cgutils.unpack_tuple(do, field) for field in cgutils.unpack_tuple(do, runs)))


def as_vector(do: Any, values: list[Any]) -> Any:
    """Emit a vector of scalars."""
    vector = ir.VectorType(values[0].type, len(values))(ir.Undefined)
    for k, value in enumerate(values):
        vector = do.insert_element(vector, value, cgutils.int32_t(k))
    return vector


def _below(do: Any, n: Any, limits: list[Any]) -> Any:
    """Emit a word with a bit for each limit that is above n. One vector compares them all."""
    short = ir.VectorType(cgutils.int32_t, len(limits))
    sides = (do.trunc(as_vector(do, side), short) for side in ([n] * len(limits), limits))
    return do.zext(do.bitcast(do.icmp_signed("<", *sides), ir.IntType(len(limits))), _INDEX)


def _steps(runs: Any, others: tuple[Any, ...], choose: Callable[..., Any]) -> Any:
    """Emit `Steps`, given `choose(builder, runs, *others)`, which gives indices and live bits."""

    def build(_: Any, do: Any, value: Any, *values: Any) -> Any:
        indices, live = choose(do, _open(do, value), *values)
        return cgutils.pack_array(do, [*indices, live])

    return emit(types.UniTuple(types.intp, len(runs.dtype) + 1), (runs, *others), build)


@intrinsic
def take_runs(_: Any, layout: Any, spans: Any, first_row: Any) -> Any:
    """Return the `Runs` of the rows of `spans` from `first_row`. Those past its end are spare."""

    def build(context: Any, do: Any, _: Any, table: Any, first_row: Any) -> Any:
        n_rows = do.extract_value(context.make_array(spans)(context, do, table).shape, 0)
        runs = []
        for k in range(len(layout[2])):
            exists = do.icmp_signed("<", row := do.add(first_row, _INDEX(k)), n_rows)
            row = do.select(exists, row, first_row)
            first, stop, *ends = (
                do.load(point_at(context, do, spans, table, row, _INDEX(c))) for c in range(4)
            )
            sizes = (do.select(exists, size, _ZERO) for size in (do.sub(stop, first), *ends))
            runs.append((row, first, do.sub(stop, _ONE), *sizes))
        fields = [cgutils.pack_array(do, field) for field in zip(*runs, strict=True)]
        return cgutils.pack_array(do, fields)

    kind = types.UniTuple(types.UniTuple(types.intp, len(layout[2])), len(_Runs._fields))
    return emit(kind, (layout, spans, first_row), build)


@intrinsic
def longest(_: Any, runs: Any) -> Any:
    """Return the length of the longest run."""

    def build(_: Any, do: Any, value: Any) -> Any:
        lengths = _open(do, value).lengths
        return reduce(lambda a, b: do.select(do.icmp_signed(">", a, b), a, b), lengths)

    return emit(types.intp, (runs,), build)


@intrinsic
def numbers(_: Any, runs: Any) -> Any:
    """Return each run's row of the spans, as `Steps`."""
    return _steps(runs, (), lambda do, runs: (runs.rows, _below(do, _ZERO, runs.lengths)))


@intrinsic
def step(_: Any, runs: Any, n: Any) -> Any:
    """Return each run's step n. An idle run stays at its last, so that it is safe to load from."""

    def choose(do: Any, runs: _Runs, n: Any) -> Any:
        if len(runs.firsts) == 1:  # A run alone is never idle.
            return [do.add(runs.firsts[0], n)], _ONE
        pairs = zip((do.add(first, n) for first in runs.firsts), runs.lasts, strict=True)
        indices = [do.select(do.icmp_signed("<", t, last), t, last) for t, last in pairs]
        return indices, _below(do, n, runs.lengths)

    return _steps(runs, (n,), choose)


@intrinsic
def step_before(_: Any, runs: Any, n: Any) -> Any:
    """Return the step from which each run moves to its step n. A sequence's first has none."""

    def choose(do: Any, runs: _Runs, n: Any) -> Any:
        opening = do.icmp_signed("==", n, _ZERO)
        live = do.select(opening, _below(do, _ZERO, runs.resumes), _below(do, n, runs.lengths))
        return [do.add(first, do.sub(n, _ONE)) for first in runs.firsts], live

    return _steps(runs, (n,), choose)


@intrinsic
def step_after(_: Any, runs: Any, n: Any) -> Any:
    """Return the step to which each run moves from its step n. A sequence's last has none."""

    def choose(do: Any, runs: _Runs, n: Any) -> Any:
        following, reach = do.add(n, _ONE), list(map(do.add, runs.lengths, runs.continues))
        return [do.add(first, following) for first in runs.firsts], _below(do, following, reach)

    return _steps(runs, (n,), choose)


@intrinsic
def last_step(_: Any, runs: Any) -> Any:
    """Return each run's last step."""
    return _steps(runs, (), lambda do, runs: (runs.lasts, _below(do, _ZERO, runs.lengths)))


@intrinsic
def step_beyond(_: Any, runs: Any) -> Any:
    """Return the step after each run's last, if its sequence continues."""

    def choose(do: Any, runs: _Runs) -> Any:
        return [do.add(last, _ONE) for last in runs.lasts], _below(do, _ZERO, runs.continues)

    return _steps(runs, (), choose)


@intrinsic
def alike(_: Any, layout: Any, index: Any) -> Any:
    """Return `Steps` with the same index for every run."""
    n_runs = len(layout[2])

    def build(_: Any, do: Any, __: Any, index: Any) -> Any:
        return cgutils.pack_array(do, [*[index] * n_runs, _INDEX((1 << n_runs) - 1)])

    return emit(types.UniTuple(types.intp, n_runs + 1), (layout, types.intp), build)


def _usually(steps: Any, comparison: str, bits: int) -> Any:
    def build(_: Any, do: Any, value: Any) -> Any:
        answer = do.icmp_signed(comparison, _live_bits(do, value), _INDEX(bits))
        return call(do, "llvm.expect.i1", cgutils.bool_t, answer, cgutils.true_bit)

    return emit(types.boolean, (steps,), build)


@intrinsic
def every(_: Any, steps: Any) -> Any:
    """Return whether no run is idle."""
    return _usually(steps, "==", (1 << len(steps) - 1) - 1)


@intrinsic
def some(_: Any, steps: Any) -> Any:
    """Return whether any run is not idle."""
    return _usually(steps, "!=", 0)


def places(
    context: Any, do: Any, kinds: Any, array: Any, index: Any, n_runs: int
) -> Iterator[tuple[Any, Any]]:
    """Yield for each run the address of `array[index]`, and whether the run is not idle."""
    array_kind, index_kind = kinds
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


@intrinsic
def pick(_: Any, array: Any, index: Any) -> Any:
    """Return `array[index]` for each run, as `Steps`. An index is `Steps`, or a pair of them."""
    steps = index if array.ndim == 1 else index[0]

    def build(context: Any, do: Any, source: Any, place: Any) -> Any:
        found = places(context, do, (array, index), source, place, len(steps) - 1)
        picked = [
            context.cast(do, do.load(address), array.dtype, types.intp) for address, _ in found
        ]
        live = _live_bits(do, place if array.ndim == 1 else do.extract_value(place, 0))
        return cgutils.pack_array(do, [*picked, live])

    return emit(steps, (array, index), build)


@intrinsic
def put(_: Any, array: Any, steps: Any, values: Any) -> Any:
    """Set `array[t]` to its one of `values` for each run that is not idle."""

    def build(context: Any, do: Any, target: Any, place: Any, numbers: Any) -> None:
        found = places(context, do, (array, steps), target, place, len(steps) - 1)
        for k, (address, live) in enumerate(found):
            with do.if_then(live, likely=True):
                do.store(
                    context.cast(do, do.extract_value(numbers, k), types.intp, array.dtype), address
                )

    return emit(types.void, (array, steps, steps), build)
