"""Sharing work among threads. The kernels release the interpreter lock, so threads suffice."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import lru_cache
from numbers import Integral
from typing import TypeVar

from hmmcore.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def thread_count(threads: int | None = None) -> int:
    """Return `threads`, or else `HMM_THREADS`, or else the number of cores that we may use."""
    if threads is not None:
        if not isinstance(threads, Integral) or threads < 1:
            raise InputError(f"threads must be a whole number of at least 1, not {threads!r}")
        return int(threads)
    if setting := os.environ.get("HMM_THREADS", "").strip():
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"HMM_THREADS must be a whole number of at least 1, not {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, computed on several threads.

    Only a few items are taken ahead, so `items` may be a stream. Within a worker this is a plain
    `map`: the cores are already busy.
    """
    count = thread_count(threads)
    if count == 1 or hasattr(_worker, "abandoned") or (isinstance(items, list) and len(items) < 2):
        yield from map(function, items)
        return

    abandoned, pool = threading.Event(), _pool(count, os.getpid())

    def work(item: Item) -> Result:
        _worker.abandoned = abandoned
        stop_if_abandoned()
        return function(item)

    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()


@lru_cache(maxsize=4)
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Keep threads, which are slow to start. A forked process has none, so it needs its own."""
    return ThreadPoolExecutor(count)


def stop_if_abandoned() -> None:
    """End a worker whose caller has left, since Ctrl-C reaches the main thread alone."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError
