"""The learners: speed beside hmmlearn, the optima that the defaults reach, and Dask's memory."""

import json
import logging
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import hmm_datasets
from benchmarks import harness
from hmmcore import (
    HMM,
    Normal,
    Poisson,
    Prior,
    Sequences,
    Streams,
    baum_welch,
    gibbs,
    random_model,
    sticky_model,
    variational_bayes,
)

UPDATES = 10
# Name: states, symbols, sequences, steps in each.
WORKLOADS = {
    "coins": (2, 2, 50, 30),
    "regimes": (2, 4, 1, 500_000),
    "genome": (8, 4, 1, 200_000),
    "words": (8, 256, 3_000, 45),
    "sentences": (45, 12_000, 2_000, 25),
    "medium": (64, 256, 1, 20_000),
}
SEEDS = 10
ROWS = 1_000_000  # In the table of measurements.
PARTITION = 1_000_000  # Steps in a partition of the Dask bag.


def draw(model: HMM, count: int, length: int, seed: int = 0) -> Sequences:
    return Sequences.packed(model.sample(count * length, seed).symbols, [length] * count)


def quickest(*jobs, repeats: int = 3) -> list[float]:
    """Time the jobs in turn, so that a busy spell of the machine does not fall on one alone."""
    rounds = [[harness.best_of(job, 1, warm_up=not i) for job in jobs] for i in range(repeats)]
    return np.min(rounds, axis=0).tolist()


def peer_bound(data: Sequences, start: Prior) -> list[float]:
    from hmmlearn.vhmm import VariationalCategoricalHMM

    n_states, n_symbols = start.emission.shape
    peer = VariationalCategoricalHMM(
        n_states, n_features=n_symbols, n_iter=UPDATES, tol=-np.inf, init_params="",
        implementation="scaling",
    )  # fmt: skip
    for name, array in zip(
        ("startprob", "transmat", "emissionprob"), vars(start).values(), strict=True
    ):
        setattr(peer, f"{name}_prior_", np.ones_like(array))
        setattr(peer, f"{name}_posterior_", array.copy())
    return list(peer.fit(data.values[:, None], data.lengths).monitor_.history)


def speed_row(name: str, n_states: int, n_symbols: int, count: int, length: int) -> list[str]:
    data = draw(random_model(n_states, n_symbols, 1), count, length)
    model = random_model(n_states, n_symbols, 2)
    start = Prior(*(1 + 100 * a for a in (model.start, model.transition, model.emission)))
    bayes = partial(
        variational_bayes, data, model, UPDATES, None, prior=1.0, posterior=start, threads=1
    )
    np.testing.assert_allclose(bayes().history[:-1], peer_bound(data, start), rtol=1e-9)
    ours, theirs = quickest(bayes, partial(peer_bound, data, start))
    steps = 3 * UPDATES
    em, sweeps = quickest(
        partial(baum_welch, data, model, steps, None, threads=1),
        partial(gibbs, data, model, steps * 4 // 5, burn_in=steps // 5, chains=1, threads=1),
    )
    return [
        f"{name} ({n_states} × {n_symbols:,}; {count * length:,} steps)",
        harness.duration(ours / UPDATES),
        harness.duration(theirs / UPDATES),
        f"{theirs / ours:.1f}×",
        harness.duration(em / steps),
        harness.duration(sweeps / steps),
        f"{sweeps / em:.2f}",
    ]


def measurements_row(n_states: int, n_columns: int = 3) -> list[str]:
    """Fit normal rows and hmmlearn's diagonal Gaussians from one start, and compare their paths."""
    from hmmlearn.hmm import GaussianHMM

    rng = np.random.default_rng(n_states)
    chain = sticky_model(n_states, 2)
    means, sds = (
        rng.normal(0, 1.5, (n_states, n_columns)),
        rng.uniform(0.5, 1.5, (n_states, n_columns)),
    )
    states = chain.sample(ROWS, rng).states
    x, guess = rng.normal(means[states], sds[states]), means + rng.normal(0, 0.3, means.shape)

    def ours() -> HMM:
        shapes = [Normal().covering(column) for column in x.T]
        rows = [shape.rows(mean, 1.0) for shape, mean in zip(shapes, guess.T, strict=True)]
        start = chain.replace(emission=Streams(rows, shapes))
        return baum_welch(x, start, UPDATES, None, threads=1).model

    def theirs() -> GaussianHMM:
        peer = GaussianHMM(
            n_states, "diag", n_iter=UPDATES, tol=-np.inf, init_params="", implementation="scaling"
        )
        peer.startprob_, peer.transmat_ = chain.start.copy(), chain.transition.copy()
        peer.means_, peer.covars_ = guess.copy(), np.ones_like(guess)
        return peer.fit(x)

    model, peer = ours(), theirs()
    our_time, their_time = (harness.best_of(job, 2, warm_up=False) for job in (ours, theirs))
    found = np.column_stack([each["mean"] for each in model.emission.summary().values()])
    return [
        f"{n_states} states",
        harness.duration(our_time / UPDATES),
        harness.duration(their_time / UPDATES),
        f"{their_time / our_time:.1f}×",
        f"{(model.viterbi(x).states == peer.predict(x)).mean():.2%}",
        f"{abs(found - peer.means_).max():.0e}",
    ]


def table_rows():
    """Yield the optima that the defaults reach on public tables, if they are at hand."""
    if not (folder := hmm_datasets.locate("tables")):
        return
    lives = Sequences(list(pd.read_csv(folder / "mvad.csv").iloc[:, 1:].to_numpy()))
    for name, data, n_states, symbols in (
        ("Old Faithful's waits", pd.read_csv(folder / "faithful.csv").waiting, 2, Normal()),
        ("earthquakes a year", pd.read_csv(folder / "earthquakes.csv").earthquakes, 3, Poisson()),
        ("mvad life courses", lives, 5, None),
    ):
        begin = time.perf_counter()
        fits = [
            baum_welch(data, n_states, seed=s, symbols=symbols, threads=1) for s in range(SEEDS)
        ]
        seconds, scores = (time.perf_counter() - begin) / SEEDS, [f.log_likelihood for f in fits]
        yield [
            name,
            n_states,
            f"{max(scores):.3f}",
            f"{min(scores):.3f}",
            harness.duration(seconds),
        ]


def problems():
    """Yield data, a number of states, and the model that made the data if it is known."""
    if file := hmm_datasets.locate("coin"):
        yield "the tutorial's coins", Sequences(file.read_text().split()), 2, None
    rng = np.random.default_rng(2024)
    for n, v in ((4, 6), (6, 12), (10, 30)):
        moves = 0.9 * np.eye(n) + 0.1 * rng.dirichlet(np.ones(n), n)
        truth = HMM(np.full(n, 1 / n), moves, rng.dirichlet(np.full(v, 0.3), n))
        yield (
            f"synthetic, {n} lasting states",
            Sequences([truth.sample(5000, rng).symbols]),
            n,
            truth,
        )


def optimum_row(name: str, data: Sequences, n_states: int, truth: HMM | None) -> list[str]:
    from hmmlearn.hmm import CategoricalHMM

    column = np.unique(data.values, return_inverse=True)[1][:, None]

    def peer(seed: int) -> float:
        model = CategoricalHMM(n_states, n_iter=100, random_state=seed, implementation="scaling")
        return model.fit(column, data.lengths).score(column, data.lengths)

    def ours(seed: int) -> float:
        return baum_welch(data, n_states, seed=seed, threads=1).log_likelihood

    row = [name, f"{baum_welch(data, truth).log_likelihood:.1f}" if truth else "-"]
    for fit in (ours, peer):
        begin = time.perf_counter()
        scores = [fit(seed) for seed in range(SEEDS)]
        seconds = (time.perf_counter() - begin) / SEEDS
        row += [f"{np.median(scores):.1f}", f"{min(scores):.1f}", harness.duration(seconds)]
    return row


def partition(seed: int) -> list[np.ndarray]:
    return list(draw(random_model(4, 8, 1), 1000, PARTITION // 1000, seed))


def client(n_partitions: int) -> None:
    """Fit a bag that the workers make, and print the peak memory of this process alone."""
    import resource

    import dask.bag
    from distributed import Client, LocalCluster

    from benchmarks.learning import partition  # By this name, the workers can import it.

    local = {"dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs=local,
    )  # fmt: skip
    with cluster, Client(cluster):
        bag = dask.bag.from_sequence(range(n_partitions), partition_size=1).map(partition).flatten()
        model = random_model(4, 8, 2)
        begin = time.perf_counter()
        fit = baum_welch(bag, model, 5, None)
        seconds = time.perf_counter() - begin
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(json.dumps([megabytes, seconds, fit.model.transition.tolist()]))


def dask_row(n_partitions: int) -> list[str]:
    command = [sys.executable, "-m", "benchmarks.learning", "--client", n_partitions]
    megabytes, seconds, transition = json.loads(harness.run_process(command).out)
    data = [x for seed in range(n_partitions) for x in partition(seed)]
    local = baum_welch(data, random_model(4, 8, 2), 5, None).model.transition
    return [
        f"{n_partitions * PARTITION:,}",
        f"{sum(x.nbytes for x in data) / 1e6:.0f} MB",
        f"{megabytes:.0f} MB",
        harness.duration(seconds),
        f"{abs(local - transition).max():.0e}",
    ]


def main() -> None:
    flags = harness.parser(__doc__)
    flags.add_argument("--client", type=int, help="be the Dask client, on this many partitions")
    if partitions := flags.parse_args().client:
        client(partitions)
        return
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    speed = harness.table(
        ["Workload (states × symbols)", "Variational update", "hmmlearn", "Speed-up",
         "Baum-Welch update", "Gibbs sweep", "Sweep ÷ update"],
        [speed_row(name, *shape) for name, shape in WORKLOADS.items()],
    )  # fmt: skip
    optima = harness.table(
        ["Data", "From the truth", "Median", "Worst", "Time", "hmmlearn: median", "Worst", "Time"],
        [optimum_row(*problem) for problem in problems()],
    )
    measurements = harness.table(
        ["Model", "Update", "hmmlearn", "Speed-up", "Same decoded state", "Largest gap in a mean"],
        [measurements_row(2), measurements_row(4)],
    )
    tables = harness.table(["Data", "States", "Best", "Worst", "Time"], table_rows())
    memory = harness.table(
        ["Steps", "Data", "Client's peak memory", "Time", "Largest gap to the local fit"],
        [dask_row(4), dask_row(40)],
    )
    harness.publish(
        "learning",
        f"""
## Learning

`python -m benchmarks.learning`. {harness.machine("hmmlearn", "dask")}

Whole calls on one thread, divided by their number of updates or sweeps, on data sampled from
random models. Variational Bayes starts from the same posterior as hmmlearn (scaling mode), and the
two bounds are checked to agree to 1e-9. The Gibbs time includes storing and aligning the draws.

{speed}

Three columns of {ROWS:,} synthetic measurements, as `Normal` rows and as hmmlearn's diagonal
`GaussianHMM` (scaling mode), for {UPDATES} updates from the same start. Our time includes choosing
the bins and putting the values in them.

{measurements}

The log-likelihood that `baum_welch(data, n)` reaches over {SEEDS} seeds, beside one hmmlearn start
of up to 100 updates. "From the truth" is where Baum-Welch ends if it starts at the true model.

{optima}

The same on public tables, with `Normal` rows for the waits and `Poisson` rows for the earthquakes.
The search's moves were developed on mvad, among other data.

{tables}

Five Baum-Welch updates on a Dask bag that two worker processes generate. The client's process also
holds the scheduler. The time includes making the data and starting the kernels on the workers.

{memory}
""",
    )


if __name__ == "__main__":
    main()
