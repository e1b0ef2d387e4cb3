"""Compiling with Numba: on first use, cached on disk, and free of the interpreter lock."""

import hashlib
import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

OLDEST_NUMBA, NEWEST_NUMBA = (0, 61), (0, 68)


@contextmanager
def _blaming_an_untested_numba() -> Iterator[None]:
    """We use names that Numba does not promise to keep, so name the likely cause of a failure."""
    try:
        yield
    except Exception as error:
        if OLDEST_NUMBA <= tuple(numba.version_info.short) <= NEWEST_NUMBA:
            raise
        oldest, newest = ("{}.{}".format(*version) for version in (OLDEST_NUMBA, NEWEST_NUMBA))
        raise ImportError(
            f"hmm-suite needs Numba {oldest} to {newest}, and does not work with the installed "
            f'{numba.__version__}; run: pip install "numba=={newest}.*"'
        ) from error


with _blaming_an_untested_numba():
    from numba.core import cgutils as cgutils
    from numba.core import config
    from numba.core.caching import FunctionCache, IndexDataCacheFile
    from numba.core.codegen import get_host_cpu_features
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import CPUDispatcher


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """Numba's cache files, in which anything wrong counts as a miss and is written again."""

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        with suppress(OSError):
            super().save(key, (key, zlib.crc32(code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Reading a damaged pickle can raise anything.
            # Processes that compile for different types at once may pick one file name.
            own_key, checksum, code = super().load(key)
            if own_key == key and checksum == zlib.crc32(code):
                return pickle.loads(code)
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            return dict(super()._load_index())
        return {}


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """It compiles even under NUMBA_DISABLE_JIT, since the kernels have no meaning as Python."""

    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, _blaming_an_untested_numba():
            disabled, config.DISABLE_JIT = config.DISABLE_JIT, False
            try:
                return super().compile(signature)
            finally:
                config.DISABLE_JIT = disabled


def compiled(function: Function, signature: str | None = None, **options: Any) -> Function:
    """Compile `function` when it is first called, and keep the machine code for later runs.

    With a `signature` it is compiled now and once, and not again for each constant passed to it.
    """
    # Numba notices a change to the function's own file, but not to the helpers inlined from the
    # files beside it. The name of the cache entry therefore carries a digest of them all.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    usual = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    with _blaming_an_untested_numba():
        dispatcher = _Dispatcher(function, locals={}, targetoptions=usual | options)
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


@cache
def instruction_set() -> tuple[str, int, int]:
    """Return what Numba compiles for: its name, its vector registers, and the doubles in each."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    for flag, *found in (
        ("+avx512f", "AVX-512", 32, 8),
        ("+avx2", "AVX2", 16, 4),
        ("+neon", "NEON", 32, 2),
    ):
        if flag in features.split(","):
            return cast(tuple[str, int, int], tuple(found))
    return "128-bit vectors", 16, 2
