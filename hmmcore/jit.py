"""Compiling with Numba: on first use, cached on disk, and free of the interpreter lock."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """Compile `function` when it is first called, and keep the machine code for later runs."""
    # Numba notices a change to the function's own file, but not to the helpers inlined from the
    # files beside it. The name of the cache entry therefore carries a digest of them all.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", **options)
    with suppress(RuntimeError):  # Nowhere to write: compile in each process instead.
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


@cache
def _digest(folder: Path) -> str:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]
