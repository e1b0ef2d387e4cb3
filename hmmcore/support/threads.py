"""Sharing work among threads. The kernels release the interpreter lock, so threads suffice."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice, takewhile
from numbers import Integral
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from hmmcore.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

LONGEST_WAIT = 0.1  # In seconds. A waiting thread can miss Ctrl-C, and on Windows always does.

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

    The caller's thread is one of them. Only a few items are taken ahead, so `items` may be a
    stream. Within `function` this is a plain `map`: the cores are already busy.
    """
    count = thread_count(threads)
    alone = isinstance(items, list) and len(items) < 2
    if count == 1 or alone or getattr(_worker, "job", None):
        yield from map(function, items)
        return

    pool, pending = _pool(count - 1, os.getpid()), deque[_Job[Result]]()
    stops: list[int] = []
    jobs = (_Job(partial(function, item), index, stops) for index, item in enumerate(items))
    try:
        while (new := list(islice(jobs, 2 * count - len(pending)))) or pending:
            pending.extend(new)
            for _ in new[: count - 1]:  # Waking a thread is slow, so each does all that it can.
                pool.submit(_run_each, list(pending))
            _run_each(takewhile(lambda _: not pending[0].done(), pending))  # Rather than wait.
            yield pending.popleft().result()
    finally:
        stops.append(0)


def stop_if_abandoned() -> None:
    """End a job whose result nobody will read, as after Ctrl-C, which only the caller hears."""
    if (job := getattr(_worker, "job", None)) and job.stops and job.index >= min(job.stops):
        raise CancelledError


class _Job(Generic[Result]):
    """One call of a map, made by whichever thread comes to it first.

    Attributes:
        stops: Shared by the map's jobs. No result is wanted from any of these indices on.
    """

    def __init__(self, call: Callable[[], Result], index: int, stops: list[int]) -> None:
        self.index, self.stops, self._unclaimed = index, stops, [call]
        self._outcome: SimpleQueue[tuple[Result] | BaseException] = SimpleQueue()

    def run(self) -> None:
        try:
            call = self._unclaimed.pop()
        except IndexError:
            return
        try:
            _worker.job = self
            stop_if_abandoned()
            self._outcome.put((call(),))
        except BaseException as error:
            self.stops.append(self.index)
            self._outcome.put(error)
            if not isinstance(error, Exception):  # Ctrl-C does not wait for its turn.
                raise
        finally:
            _worker.job = None

    def done(self) -> bool:
        return not self._outcome.empty()

    def result(self) -> Result:
        outcome = None
        while outcome is None:
            with suppress(Empty):
                outcome = self._outcome.get(timeout=LONGEST_WAIT)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome[0]


def _run_each(jobs: Iterable[_Job[Result]]) -> None:
    """Do the jobs that no other thread has begun."""
    for job in jobs:
        job.run()


@lru_cache(maxsize=4)
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """Keep threads, which are slow to start. A forked process has none, so it needs its own."""
    return ThreadPoolExecutor(count)
