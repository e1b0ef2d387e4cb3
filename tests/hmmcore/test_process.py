"""What shows only in a process of its own: Ctrl-C, and the cache of compiled code."""

import os
import signal
import subprocess
import sys

import numba
import pytest

from hmmcore.support import jit
from hmmcore.support.jit import compiled

LONG_WORK = """
import numpy as np
from hmmcore import Sequences, random_model
model = random_model(1000, 2)
model.log_likelihood(Sequences([[0, 1]]))
print("ready", flush=True)
model.log_likelihood(Sequences.packed(np.zeros(20_000_000, np.uint8), [5_000_000] * 4), threads={})
"""

NOWHERE_TO_CACHE = """
from numba.core import caching
def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
from hmmcore import HMM
model = HMM([1], [[1]], [[0.5, 0.5]])
print(model.viterbi([0, 1]).labels, round(model.log_likelihood([0, 1]), 6))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_work_that_would_take_most_of_an_hour(threads):
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", prelude + LONG_WORK.format(threads)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_it_runs_with_nowhere_to_keep_code_with_numba_disabled_and_on_any_processor():
    plain = {"NUMBA_DISABLE_JIT": "1", "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-c", NOWHERE_TO_CACHE]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | plain)
    assert done.stdout == "[0, 0] -1.386294\n", done.stderr


def crossed(files):
    """Two processes that compile at once can leave the cache's files like this."""
    first, second = (file for file in files if file.suffix == ".nbc")
    for file, code in zip((first, second), (second.read_bytes(), first.read_bytes()), strict=True):
        file.write_bytes(code)


def truncated(files):
    for file in files:
        file.write_bytes(file.read_bytes()[:40])


def partly_zeroed(files):
    for file in (file for file in files if file.suffix == ".nbc"):
        code = file.read_bytes()
        file.write_bytes(code[:400] + bytes(1000) + code[1400:])


def test_a_damaged_cache_is_compiled_and_written_again(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def compilations():
        halve = compiled(lambda x: x / 2)
        assert (halve(0.5), halve(3)) == (0.25, 1.5)
        return sum(halve.stats.cache_misses.values())

    assert compilations() == 2
    for damage in (crossed, truncated, partly_zeroed):
        damage(list(tmp_path.rglob("*.nb?")))
        assert (compilations(), compilations()) == (2, 0)


def test_a_failure_under_an_untested_numba_names_the_versions(monkeypatch):
    broken = compiled(lambda x: x.no_such_name)
    with pytest.raises(numba.TypingError):
        broken(1)
    monkeypatch.setattr(jit, "NEWEST_NUMBA", (0, 1))
    with pytest.raises(ImportError, match=r"needs Numba 0\.61 to 0\.1, .* the installed"):
        broken(1)


FORKED = """
import os, signal
from hmmcore.support.threads import thread_map
list(thread_map(abs, [-1, -2], 2))
if os.fork() == 0:
    signal.alarm(20)
    print(list(thread_map(abs, [-3, -4], 2)), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    assert subprocess.check_output([sys.executable, "-c", FORKED], text=True) == "[3, 4]\n"
