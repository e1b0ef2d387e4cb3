"""What shows only in a process of its own: Ctrl-C, and the cache of compiled code."""

import os
import signal
import subprocess
import sys

import pytest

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
print(HMM([1], [[1]], [[0.5, 0.5]]).viterbi([0, 1]).labels)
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


def test_it_runs_with_nowhere_to_keep_compiled_code():
    done = subprocess.run([sys.executable, "-c", NOWHERE_TO_CACHE], capture_output=True, text=True)
    assert done.stdout == "[0, 0]\n", done.stderr


def test_code_cached_under_the_wrong_types_is_not_run(tmp_path):
    """Two processes that compile at once can leave the cache's files crossed like this."""
    script = tmp_path / "halve.py"
    script.write_text(
        "from hmmcore.support.jit import compiled\n"
        "halve = compiled(lambda x: x / 2)\n"
        "print(halve(0.5), halve(3))\n"
    )

    def run():
        settings = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, script], env=settings, text=True)

    run()
    first, second = (tmp_path / "cache").rglob("*.nbc")
    for file, code in zip((first, second), (second.read_bytes(), first.read_bytes()), strict=True):
        file.write_bytes(code)
    assert run() == "0.25 1.5\n"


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
