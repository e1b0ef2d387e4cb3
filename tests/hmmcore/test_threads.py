import _thread
import itertools
import signal
import threading
import time
from concurrent.futures import CancelledError

import pytest

from hmmcore.errors import InputError
from hmmcore.support.threads import stop_if_abandoned, thread_count, thread_map


def test_the_argument_beats_the_environment(monkeypatch):
    monkeypatch.setenv("HMM_THREADS", " 7 ")
    assert (thread_count(), thread_count(3)) == (7, 3)


@pytest.mark.parametrize("count", [0, -1, 1.5, "many"])
def test_bad_counts(monkeypatch, count):
    with pytest.raises(InputError, match="threads must be"):
        thread_count(count)
    monkeypatch.setenv("HMM_THREADS", str(count))
    with pytest.raises(InputError, match="HMM_THREADS must be"):
        thread_count()


def test_work_overlaps_and_results_keep_their_order():
    done = [threading.Event() for _ in range(3)]

    def finish_after_the_next(index):
        assert index == 2 or done[index + 1].wait(30)
        done[index].set()
        return index

    assert list(thread_map(finish_after_the_next, range(3), threads=3)) == [0, 1, 2]


def test_a_stream_is_read_only_a_little_ahead():
    source = itertools.count()
    assert next(thread_map(str, source, threads=2)) == "0"
    assert next(source) <= 4


def test_workers_start_no_threads_of_their_own():
    def others(_):
        inner = thread_map(lambda _: threading.get_ident(), range(4), threads=2)
        return set(inner) - {threading.get_ident()}

    assert list(thread_map(others, range(2), threads=2)) == [set(), set()]


def test_the_first_error_is_raised_whichever_comes_sooner():
    second_failed = threading.Event()

    def fail(index):
        if index == 0:
            assert second_failed.wait(30)
            time.sleep(0.01)
            stop_if_abandoned()
        second_failed.set()
        raise KeyError(index)

    with pytest.raises(KeyError, match="0"):
        list(thread_map(fail, range(2), threads=2))


def test_a_waiting_caller_hears_an_interrupt_that_does_not_wake_it(request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    both_begun, caught, ended = threading.Barrier(2, timeout=30), threading.Event(), []

    def work(_):
        both_begun.wait()
        if threading.current_thread() is not threading.main_thread():
            time.sleep(0.05)
            _thread.interrupt_main()
            ended.append(caught.wait(30))

    with pytest.raises(KeyboardInterrupt):
        list(thread_map(work, range(2), threads=2))
    assert not ended
    caught.set()


def test_an_error_reaches_the_caller_and_stops_the_other_workers():
    started, stopped = threading.Event(), threading.Event()

    def work(index):
        if index == 0:
            started.wait(30)
            raise KeyError
        started.set()
        try:
            for _ in range(3000):
                stop_if_abandoned()
                time.sleep(0.01)
        except CancelledError:
            stopped.set()

    with pytest.raises(KeyError):
        list(thread_map(work, range(2), threads=2))
    assert stopped.wait(30)
