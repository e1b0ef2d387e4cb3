"""Having the processor round subnormal results to zero, for as long as a kernel runs.

An x86 processor takes many times longer over a number below 2^-1022. Models with tiny parameters
make them at every step, far below the floor at which the recursions drop a weight anyway.
"""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from hmmcore.engine.kernels.arithmetic import call
from hmmcore.engine.kernels.runs import intrinsic

_X86 = platform.machine().lower() in ("x86_64", "amd64")
FLUSH_TO_ZERO = 1 << 15  # A bit of the thread's floating-point control register.


def _transfer(builder: Any, name: str, value: Any) -> Any:
    cell = cgutils.alloca_once_value(builder, value)
    if _X86:
        call(
            builder, f"llvm.x86.sse.{name}", ir.VoidType(), builder.bitcast(cell, cgutils.voidptr_t)
        )
    return builder.load(cell)


@intrinsic
def float_mode(_: Any) -> Any:
    """Return the control register."""
    return types.int32(), lambda _, builder, *__: _transfer(builder, "stmxcsr", ir.IntType(32)(0))


@intrinsic
def set_float_mode(_: Any, mode: Any) -> Any:
    """Set the control register."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _transfer(builder, "ldmxcsr", values[0])

    return types.int32(types.int32), build
