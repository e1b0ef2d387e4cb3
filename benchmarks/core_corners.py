"""The core where it is hardest to be fast: short calls, underflow, and narrower vectors."""

import json
import sys
import tempfile
import time
import timeit
import warnings

import numpy as np

from benchmarks import core, core_peers, harness, workloads
from benchmarks.core import times
from benchmarks.core_peers import OPERATIONS
from hmmcore import HMM, OnlineFilter, Sequences, baum_welch, random_model
from hmmcore.support.jit import instruction_set

PROCESSORS = {
    "AVX2": ("haswell", "+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2,+popcnt"),
    "128-bit vectors (SSE2)": ("generic", ""),
}

METHOD = """
The data are synthetic, and times are the least processor time of several runs. Results are checked
to equal hmmlearn's. In the underflow cases, a left-to-right pattern is played twice: hmmlearn's
scaling mode, which is timed, loses the first states, so ours are checked against its log mode. The
other rows are the least ratio over random dense models of 2, 5, 9, 12, 17, 33 and 64 states. A few
thousand steps are too many to hide behind hmmlearn's fixed cost, and too few to repay our running
them in pieces; on so few, most of a fit of one update goes to checking the models. For narrower
vectors, Numba is told to compile for an older processor, which then runs on this one. Command:
`python -m benchmarks.core_corners`.
"""


def per_call(call, number=200):
    call()
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=25)) / number


def short_calls():
    model = random_model(3, 4)
    x, peer = model.sample(15).symbols, core_peers.hmmlearn_model(model)
    column = x[:, None]
    np.testing.assert_allclose(model.log_likelihood(x), peer.score(column))
    np.testing.assert_allclose(model.viterbi(x).log_prob, peer.decode(column)[0])
    np.testing.assert_allclose(model.smooth(x), peer.predict_proba(column))
    for name, ours, theirs in (
        ("Likelihood", lambda: model.log_likelihood(x), lambda: peer.score(column)),
        ("Viterbi", lambda: model.viterbi(x), lambda: peer.decode(column)),
        ("Smoothing", lambda: model.smooth(x), lambda: peer.predict_proba(column)),
    ):
        seconds = per_call(ours)
        yield f"{name} of 15 steps", harness.duration(seconds), times(per_call(theirs) / seconds)

    online, longer = OnlineFilter(model), model.sample(1500).symbols
    yield "`OnlineFilter.update`", harness.duration(per_call(lambda: online.update(1))), ""
    fit = per_call(lambda: baum_welch(longer, model, max_iter=100, tol=None), number=1)
    yield "A Baum-Welch update on 1,500 steps", harness.duration(fit / 100), ""


def played_twice(n_states, length=20_000):
    """Return a left-to-right model, and data that go through its states and then start again."""
    transition = 0.99 * np.eye(n_states) + 0.01 * np.eye(n_states, k=1)
    transition[-1, -1] = 1.0
    emission = np.full((n_states, n_states), 0.01 / (n_states - 1))
    np.fill_diagonal(emission, 0.99)
    once = np.arange(n_states).repeat(length // (3 * n_states))
    # The second time is slower, so the best explanation waits for it in the first state.
    x = np.concatenate((once, once.repeat(2)))
    return HMM(np.eye(n_states)[0], transition, emission), Sequences([x])


def underflow():
    for n_states in (2, 5, 16, 40):
        model, data = played_twice(n_states)
        exact = core_peers.hmmlearn_model(model).set_params(implementation="log")
        score, posteriors = exact.score_samples(data.values[:, None])
        np.testing.assert_allclose(model.log_likelihood(data), score)
        np.testing.assert_allclose(model.smooth(data).values, posteriors, atol=1e-7)
        ratios = []
        for ours, theirs in zip(
            core_peers.ours(model, data), core_peers.hmmlearn(model, data), strict=True
        ):
            ours()
            with warnings.catch_warnings(action="ignore"):
                ratios.append(core.measure(theirs)[0] / core.measure(ours)[0])
        yield f"Underflow, {n_states} states", *map(times, ratios)


def least_ratios(length=None):
    """Return, for each operation, the least ratio to hmmlearn in this process."""
    _, ratios = core.compare(workloads.few_states(length), [core_peers.hmmlearn])
    return np.min(list(ratios.values()), axis=0).tolist()


def middling_lengths():
    for length in (2_000, 8_000, 30_000):
        yield f"One sequence of {length:,} steps", *map(times, least_ratios(length))


def other_processors():
    if instruction_set()[0] not in ("AVX-512", "AVX2"):
        return
    for name, (processor, features) in PROCESSORS.items():
        with tempfile.TemporaryDirectory() as cache:
            env = {
                "NUMBA_CPU_NAME": processor,
                "NUMBA_CPU_FEATURES": features,
                "NUMBA_CACHE_DIR": cache,
            }
            command = [sys.executable, "-m", "benchmarks.core_corners", "--least-ratios"]
            ratios = json.loads(harness.run_process(command, env=env).out)
        yield f"Compiled for {name}", *map(times, ratios)


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("--least-ratios", action="store_true", help="print only those, as JSON")
    flags.add_argument("--this-processor", action="store_true", help="skip the narrower vectors")
    options = flags.parse_args()
    if options.least_ratios:
        print(json.dumps(least_ratios()))
        return
    short = harness.table(["Three states", "Time", "Faster than hmmlearn by"], short_calls())
    rows = [*underflow(), *middling_lengths()]
    rows += () if options.this_processor else other_processors()
    hard = harness.table(["Faster than hmmlearn by", *OPERATIONS], rows)
    parts = "## The core's hardest cases", METHOD.strip(), short, hard
    harness.publish("core-corners", "\n\n".join(parts))


if __name__ == "__main__":
    main()
