"""Compiling with Numba: on first use, cached on disk, and free of the interpreter lock."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, sigutils

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache on disk, made safe against two processes at once and against a full disk."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Processes that compile for different types at the same moment may pick one file name,
        # and Numba would then run the code for the wrong types. A miss compiles and mends it.
        found = super().load_overload(signature, context)
        wanted, _ = sigutils.normalize_signature(signature)
        return found if found is not None and found.signature.args == wanted else None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


def compiled(function: Function, signature: str | None = None, **options: Any) -> Function:
    """Compile `function` when it is first called, and keep the machine code for later runs.

    With a `signature` it is compiled now and once, and not again for each constant passed to it.
    """
    # Numba notices a change to the function's own file, but not to the helpers inlined from the
    # files beside it. The name of the cache entry therefore carries a digest of them all.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    dispatcher = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    with suppress(RuntimeError):  # Nowhere to write: compile in each process instead.
        dispatcher._cache = _Cache(function)
    if signature:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return cast(Function, dispatcher)


@cache
def _digest(folder: Path) -> str:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]
