"""Models of tables, from the command line: known optima, and speed beside hmmlearn."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM, PoissonHMM
from scipy.optimize import linear_sum_assignment

import hmm_datasets
from applications.generic import TableModel
from benchmarks import harness
from hmmcore import HMM, baum_welch

ROWS, STATES, UPDATES, SEEDS = 1_000_000, 4, 10, 10
COLUMNS = ["a", "b", "c"]


def hmm(line: str, *files: Path) -> harness.Run:
    """Run a command in which each {} stands for a file."""
    names = iter(files)
    return harness.run_process(
        [*harness.HMM, *(next(names) if w == "{}" else w for w in line.split())]
    )


def public_data(data: Path, folder: Path) -> str:
    model, rows = folder / "model.hmm", folder / "rows.csv"

    def fit(file: str, options: str) -> dict:
        return json.loads(hmm(f"fit {{}} {options} -o {{}} --json", data / file, model).out)

    found = []
    fit("occupancy-datatraining.txt", "--column Light --column CO2 --labels Occupancy")
    hmm("decode {} --model {} -o {}", data / "occupancy-datatest.txt", model, rows)
    test = pd.read_csv(rows)
    commonest = test.Occupancy.value_counts(normalize=True).max()
    right = (test.state == test.Occupancy).mean()
    found.append(["Occupancy: test rows right", f"{right:.1%}", f"{commonest:.1%} (always empty)"])

    waits = fit("faithful.csv", "--column waiting --as measurements --states 2")["streams"]
    x = pd.read_csv(data / "faithful.csv")[["waiting"]].to_numpy(float)
    peers = [GaussianHMM(2, n_iter=500, random_state=seed).fit(x) for seed in range(SEEDS)]
    means = waits["waiting"]["mean"], max(peers, key=lambda peer: peer.score(x)).means_.ravel()
    ours, theirs = (" and ".join(f"{mean:.1f}" for mean in sorted(each)) for each in means)
    found.append(["Old Faithful: mean waits", ours, f"{theirs} (hmmlearn)"])

    options = "--column earthquakes --as counts --states"
    x = pd.read_csv(data / "earthquakes.csv")[["earthquakes"]].to_numpy()
    peers = [PoissonHMM(3, n_iter=500, tol=1e-6, random_state=seed) for seed in range(SEEDS)]
    best = max(peer.fit(x).score(x) for peer in peers)
    total = fit("earthquakes.csv", f"{options} 3")["log_likelihood"]
    found.append(
        ["Earthquakes: log-likelihood, 3 states", f"{total:.3f}", f"{best:.3f} (hmmlearn)"]
    )
    chosen = fit("earthquakes.csv", f"{options} 1-5 --criterion bic")["n_states"]
    found.append(["Earthquakes: states chosen by BIC", chosen, ""])

    options = "--wide Jul.93:Jun.99 --by id --states 5 --seed"
    totals = [fit("mvad.csv", f"{options} {seed}")["log_likelihood"] for seed in range(SEEDS)]
    spread = f"{min(totals):,.1f} to {max(totals):,.1f}"
    found.append([f"`mvad`: log-likelihood, 5 states, {SEEDS} seeds", spread, ""])
    return (
        "The commands are those of [the recipes](../own-data.md), with default settings. hmmlearn "
        f"gets the best of {SEEDS} starts.\n\n"
        + harness.table(["", "hmm-suite", "Compared with"], found)
    )


def speed(folder: Path) -> str:
    rng = np.random.default_rng(0)
    chain = HMM(np.full(STATES, 1 / STATES), 0.96 * np.eye(STATES) + 0.04 / STATES, np.eye(STATES))
    states = chain.sample(ROWS).states
    x = rng.normal(rng.normal(0, 2, (STATES, 3))[states], rng.uniform(1, 2, (STATES, 3))[states])
    file, model, rows = folder / "big.csv", folder / "big.hmm", folder / "rows.csv"
    (frame := pd.DataFrame(x.round(4), columns=COLUMNS)).to_csv(file, index=False)
    x = frame.to_numpy()

    columns = " ".join(f"--column {name}" for name in COLUMNS)
    fitting = hmm(f"fit {{}} {columns} --states {STATES} -o {{}}", file, model)
    decoding = hmm("decode {} --model {} -o {}", file, model, rows)
    begin = time.perf_counter()
    peer = GaussianHMM(STATES, "diag", n_iter=100, random_state=0, implementation="scaling").fit(x)
    peer_seconds = time.perf_counter() - begin
    table = pd.crosstab(pd.read_csv(rows).state, peer.predict(x)).to_numpy()
    agreement = table[linear_sum_assignment(-table)].sum() / ROWS

    fitted = TableModel.load(model).hmm
    ours = harness.best_of(lambda: baum_welch(frame, fitted, UPDATES, tol=None, threads=1), 2)
    peer.set_params(n_iter=UPDATES, init_params="")
    peer.monitor_.n_iter, peer.monitor_.tol = UPDATES, -np.inf
    theirs = harness.best_of(lambda: peer.fit(x), 2, warm_up=False)
    assert peer.monitor_.iter == UPDATES
    found = [
        ["An update, on one thread", *(harness.duration(t / UPDATES) for t in (ours, theirs))],
        [
            "`hmm fit`, whole process",
            harness.duration(fitting.seconds),
            harness.duration(peer_seconds),
        ],
        ["`hmm decode -o rows.csv`, whole process", harness.duration(decoding.seconds), ""],
    ]
    return (
        f"Three synthetic columns of {ROWS:,} rows, with {STATES} states, beside hmmlearn's "
        "diagonal `GaussianHMM` in its scaling mode. `hmm fit` reads the file and tries many "
        "starts; hmmlearn is given an array and tries one.\n\n"
        f"{harness.table(['', 'hmm-suite', 'hmmlearn'], found)}\n\n"
        f"An update is {theirs / ours:.1f}× as fast. The two fits agree on {agreement:.2%} of the "
        "decoded states."
    )


def main() -> None:
    harness.parser(__doc__).parse_args()
    with TemporaryDirectory() as folder:
        sections = ["## Models of tables", harness.machine("hmmlearn")]
        if data := hmm_datasets.locate("tables"):
            sections.append(public_data(data, Path(folder)))
        sections.append(speed(Path(folder)))
    harness.publish("tables", "\n\n".join(sections))


if __name__ == "__main__":
    main()
