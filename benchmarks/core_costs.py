"""The core's other costs: a tiny call, a second thread, memory on a long input, and starting up."""

import sys
import tempfile
import timeit
from dataclasses import replace

import numpy as np

from benchmarks import core_peers, harness, workloads
from hmmcore import random_model

LONG = 100_000_000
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


def tiny_call():
    model, x = random_model(2, 3), np.array([0, 1, 2, 0, 2])
    peer, column = core_peers.hmmlearn_model(model), x[:, None]
    np.testing.assert_allclose(model.log_likelihood(x), peer.score(column))
    ours, theirs = (
        min(timeit.repeat(call, number=500, repeat=10)) / 500
        for call in (lambda: model.log_likelihood(x), lambda: peer.score(column))
    )
    against = f"hmmlearn: {harness.duration(theirs)}, {theirs / ours:.0f}× as long"
    yield "Likelihood of five steps", f"{harness.duration(ours)} ({against})"


def second_thread():
    sentences, words = (w for w in workloads.MAIN if w.n_sequences > 1)
    for workload in (sentences, words, replace(words, n_sequences=10 * words.n_sequences)):
        model = workload.model()
        data = workload.data(model)
        pairs = zip(*(core_peers.ours(model, data, threads) for threads in (1, 2)), strict=True)
        gains = [harness.best_of(one, 20) / harness.best_of(two, 20) for one, two in pairs]
        listed = (f"{o} {gain:.2f}×" for o, gain in zip(core_peers.OPERATIONS, gains, strict=True))
        yield (
            f"Gain from a second thread, {workload.n_sequences:,} {workload.name}",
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
    rows = [*tiny_call(), *second_thread(), *memory(), *start_up()]
    method = (
        "Scripts are timed as whole processes, imports included. The batches are those of the "
        "table above. Command: `python -m benchmarks.core_costs`."
    )
    table = harness.table(["Cost", "Measured"], rows)
    harness.publish("core-costs", f"## The core's other costs\n\n{method}\n\n{table}")


if __name__ == "__main__":
    main()
