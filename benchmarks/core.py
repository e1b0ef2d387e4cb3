"""The core's four operations beside hmmlearn, deeptime and dynamax, on one core."""

import os
import sys
import time
from statistics import geometric_mean

import numpy as np

from benchmarks import core_peers, harness, workloads
from benchmarks.core_peers import OPERATIONS
from hmmcore import expected_counts
from hmmcore.support.jit import instruction_set

PATIENCE = 0.5  # Seconds after which a measurement is not repeated again.
MOST_REPEATS = 15

METHOD = """
The data are synthetic: sampled from random models, whose rows are drawn uniformly. "Words" is left-
to-right and "banded" has five diagonals; "scattered" has four moves out of each state; "overfitted"
models had 1,000 Baum-Welch updates on a few symbols, which leaves parameters that are tiny or zero.
Each figure is the least processor time of up to 15 runs on one core, after compiling, and each
peer's result is checked to equal ours. Baum-Welch is one update, which for us includes scoring the
new model. hmmlearn runs in its scaling mode, deeptime through its C++ routines, and dynamax
compiled in float64. dynamax needs sequences of one length, so on the batches it and we are timed on
such a batch; it also puts a floor under its probabilities, so it is checked less tightly. The peers
allocate whole trellises, and on a virtual machine the cost of fresh memory varies severalfold from
run to run. So the largest ratios of the first table flatter us; the smallest are the ones to rely
on. Command: `python -m benchmarks.core`.
"""


def measure(run):
    """Return the least time of an operation, and its result."""
    times = []
    while len(times) < MOST_REPEATS and sum(times) < PATIENCE:
        result = None  # Free the last one first.
        begin = time.process_time()
        result = run()
        times.append(time.process_time() - begin)
    return min(times), result()


def check_equal(operation, model, data, ours, theirs, floored):
    """Compare results; `floored` allows for the floor that dynamax puts under its probabilities."""
    if operation == "Viterbi":  # Equally good paths may differ.
        ours, theirs = (_path_score(model, data, path) for path in (ours, theirs))
    if operation == "Baum-Welch" and floored:  # It cannot learn a state that is hardly visited.
        visited = expected_counts(model, data).visits > 1
        ours, theirs = ours[visited], theirs[visited]
    tolerance = 1e-3 if floored else 1e-7
    np.testing.assert_allclose(theirs, ours, rtol=1e-8, atol=tolerance, err_msg=operation)


def _path_score(model, data, path):
    moves, firsts = model.transition[np.roll(path, 1), path], data.offsets[:-1]
    moves[firsts] = model.start[path[firsts]]
    return np.log(moves).sum() + np.log(model.emission[path, data.values]).sum()


def race(peer, model, data):
    """Yield, for each operation, our time per step and how many times longer the peer takes."""
    pairs = zip(OPERATIONS, core_peers.ours(model, data), peer(model, data), strict=True)
    for operation, ours, theirs in pairs:
        ours()
        if peer is core_peers.dynamax:
            theirs()
        (our_time, our_result), (their_time, their_result) = measure(ours), measure(theirs)
        check_equal(operation, model, data, our_result, their_result, peer is core_peers.dynamax)
        yield our_time / len(data.values), their_time / our_time


def times(ratio):
    return f"{ratio:.1f}×" if ratio < 100 else f"{ratio:.0f}×"


def compare(chosen, peers):
    """Return a table, and the ratios by workload and peer."""
    rows, ratios = [], {}
    for workload in chosen:
        model = workload.model()
        data = workload.data(model)
        for peer in peers:
            equal = peer is core_peers.dynamax and len(data) > 1
            batch = workload.data(model, equal_lengths=True) if equal else data
            seconds, found = zip(*race(peer, model, batch), strict=True)
            if peer is peers[0]:
                rows.append([f"**{workload}**", *(f"{s * 1e9:,.1f} ns" for s in seconds)])
            rows.append([f"faster than {peer.__name__} by", *map(times, found)])
            ratios[workload, peer] = found
            print(workload.name, *rows[-1], file=sys.stderr)
    return harness.table(["Time per step", *OPERATIONS], rows), ratios


def summary(ratios):
    """Return the least and the mean ratios in words."""
    dense = [
        ratio
        for (workload, peer), row in ratios.items()
        for ratio in row
        if peer is core_peers.hmmlearn and workload.dense
    ]
    others = [min(row) for (_, peer), row in ratios.items() if peer is not core_peers.hmmlearn]
    sentences = []
    if dense:
        least, mean = times(min(dense)), times(geometric_mean(dense))
        sentences.append(f"Dense models against hmmlearn: least {least}, geometric mean {mean}.")
    if others:
        sentences.append(f"Against the faster of deeptime and dynamax: least {times(min(others))}.")
    return " ".join(sentences)


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("names", nargs="*", help="workloads to run; by default, all")
    flags.add_argument("--hmmlearn-only", action="store_true")
    options = flags.parse_args()
    if hasattr(os, "sched_setaffinity"):  # JAX has no setting that holds it to one thread.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    peers = [core_peers.hmmlearn, core_peers.deeptime, core_peers.dynamax]
    parts = []
    for group, rivals in (
        (workloads.MAIN, peers[:1] if options.hmmlearn_only else peers),
        (workloads.OTHERS, peers[:1]),
    ):
        if chosen := [w for w in group if w.name in options.names or not options.names]:
            table, ratios = compare(chosen, rivals)
            parts += [table, summary(ratios)]
    machine = harness.machine("hmmlearn", "deeptime", "dynamax")
    machine += f" The kernels were compiled for {instruction_set()[0]}."
    harness.publish("core", "\n\n".join(["## The core", METHOD.strip(), machine, *parts]))


if __name__ == "__main__":
    main()
