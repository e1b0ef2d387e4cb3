"""The core's other costs: a second thread, memory on a long input, and starting up."""

import sys
import tempfile

from benchmarks import core_peers, harness, workloads

LONG = 100_000_000
TURNS, TURN = 5, 0.05  # In seconds. The system takes some milliseconds to spread the threads.
PRELUDE = "import numpy as np, hmmcore; model = hmmcore.random_model(3, 4); "
SHORT = PRELUDE + "x = [0, 1, 2, 3] * 25; "
FIRST_CALLS = {
    "likelihood and Viterbi": SHORT + "model.log_likelihood(x); model.viterbi(x)",
    "fit": SHORT + "hmmcore.baum_welch(x, model)",
}
ON_LONG_INPUT = {
    "likelihood": "model.log_likelihood(x)",
    "Baum-Welch": "hmmcore.baum_welch(x, model, max_iter=1)",
}


def python(code, repeats=1, **env):
    return harness.run_process([sys.executable, "-c", code], repeats, env=env)


def gain(one, two):
    """Return the ratio of the least times of two jobs, which take turns."""
    repeats = max(2, round(TURN / harness.best_of(one, 1)))
    turns = [[harness.best_of(job, repeats) for job in (one, two)] for _ in range(TURNS)]
    slower, quicker = map(min, zip(*turns, strict=True))
    return slower / quicker


def second_thread():
    sentences, words = (w for w in workloads.MAIN if w.n_sequences > 1)
    long = (w for w in workloads.MAIN if w.name in ("regimes", "genome", "medium"))
    for workload in (*long, sentences, words):
        model = workload.model()
        data = workload.data(model)
        pairs = zip(*(core_peers.ours(model, data, threads) for threads in (1, 2)), strict=True)
        gains = [gain(one, two) for one, two in pairs]
        listed = (f"{o} {g:.2f}×" for o, g in zip(core_peers.OPERATIONS, gains, strict=True))
        yield (
            f"Gain from a second thread, {workload.name}",
            ", ".join(listed),
        )


def memory():
    for name, call in ON_LONG_INPUT.items():
        warm = f"{PRELUDE}x = np.zeros(5000, np.uint8); {call}; "
        load = f"{warm}x = np.random.default_rng(0).integers(4, size={LONG}, dtype=np.uint8)"
        python(warm)
        extra = python(f"{load}; {call}").peak_mb - python(load).peak_mb
        yield (
            f"Memory beyond the input, {name} of 100M steps",
            f"{extra * 1e6 / LONG:.2f} bytes a step",
        )


def start_up():
    for name, code in FIRST_CALLS.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (python(code, n, NUMBA_CACHE_DIR=cache).seconds for n in (1, 3))
        yield f"A script's first {name}", f"{cold:.1f} s when it compiles, then {warm:.2f} s"


def main():
    harness.parser(__doc__).parse_args()
    rows = [*second_thread(), *memory(), *start_up()]
    method = (
        "Scripts are timed as whole processes, imports included. The workloads are those of the "
        "first table, and a thread's gain is a ratio of least wall times, over five turns of at "
        "least two calls and 50 ms. On the words, whose calls take about a millisecond, it "
        "varies most from run to run: on a virtual machine, handing work over is at times slow. "
        "Command: `python -m benchmarks.core_costs`."
    )
    table = harness.table(["Cost", "Measured"], rows)
    harness.publish("core-costs", f"## The core's other costs\n\n{method}\n\n{table}")


if __name__ == "__main__":
    main()
