"""`hmm fit`, `score`, `decode`, `sample` and `show`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from applications import options
from applications.terminal import note, say, say_json, say_table
from hmmcore import InputError

if TYPE_CHECKING:
    from applications.generic.symbols import Observations

app = typer.Typer(help="Fit and use a model of your own symbols.", no_args_is_help=True)

MOST_CANDIDATES = 100  # Numbers of states in one comparison.
MOST_SAMPLED = 100_000_000  # Steps in one call of `hmm sample`.


class Method(StrEnum):
    EM = "em"
    VB = "vb"
    GIBBS = "gibbs"


class Criterion(StrEnum):
    HELD_OUT = "held-out"
    AIC = "aic"
    BIC = "bic"


# The options of `hmm fit` that only some methods have.
OWN_OPTIONS = {
    Method.EM: {"max_iter", "tol", "restarts", "pseudocount"},
    Method.VB: {"max_iter", "tol", "restarts", "prior"},
    Method.GIBBS: {"draws", "burn_in", "thin", "chains", "prior"},
}


def _option(help: str, least: float | None = None) -> Any:
    return typer.Option(help=help, min=least, show_default=False)


File = Annotated[Path, typer.Argument(help="A sequence on each line, or a table; - reads a pipe.")]
ModelFile = Annotated[Path, typer.Argument(help="A model that `hmm fit` or `HMM.save` wrote.")]
Model = Annotated[Path, typer.Option("--model", help="A model that `hmm fit` or `HMM.save` wrote.")]
Characters = Annotated[
    bool | None,
    typer.Option(
        "--characters/--tokens",
        help="What a symbol is; by default, a character if the file has no separators.",
        show_default=False,
    ),
]
Column = Annotated[str | None, _option("Read the column with this heading, a symbol in each row.")]
By = Annotated[str | None, _option("A column that tells the sequences of --column apart.")]
Missing = Annotated[list[str] | None, _option("A symbol that means a missing value, such as NA.")]


@app.command()
def fit(
    file: File,
    states: Annotated[str, _option("The number of states, or those to choose among, as in 2-6.")],
    output: options.SaveModel,
    method: Annotated[
        Method, typer.Option(help="Baum-Welch, variational Bayes or Gibbs sampling.")
    ] = Method.EM,
    characters: Characters = None,
    column: Column = None,
    by: By = None,
    missing: Missing = None,
    symbol: Annotated[
        list[str] | None, _option("A symbol to allow though the file lacks it.")
    ] = None,
    criterion: Annotated[
        Criterion, typer.Option(help="What chooses among several numbers of states.")
    ] = Criterion.HELD_OUT,
    folds: Annotated[int, typer.Option(min=2, help="Folds of the held-out likelihood.")] = 5,
    max_iter: Annotated[int | None, _option("em, vb: the most updates (100).", 0)] = None,
    tol: Annotated[float | None, _option("em, vb: stop at a smaller gain (1e-6).", 0)] = None,
    restarts: Annotated[int | None, _option("em, vb: starts to try (up to 32).", 1)] = None,
    pseudocount: Annotated[float | None, _option("em: added to every count (0).", 0)] = None,
    prior: Annotated[float | None, _option("vb, gibbs: the Dirichlet concentration.", 0)] = None,
    draws: Annotated[int | None, _option("gibbs: draws that a chain keeps (1000).", 1)] = None,
    burn_in: Annotated[int | None, _option("gibbs: sweeps to discard first (250).", 0)] = None,
    thin: Annotated[int | None, _option("gibbs: keep one sweep in this many (1 to 8).", 1)] = None,
    chains: Annotated[int | None, _option("gibbs: independent chains (4).", 1)] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Learn a model from your own sequences of symbols."""
    tuning: dict[str, Any] = {
        "max_iter": max_iter, "tol": tol, "restarts": restarts, "pseudocount": pseudocount,
        "prior": prior, "draws": draws, "burn_in": burn_in, "thin": thin, "chains": chains,
    }  # fmt: skip
    tuning = {name: value for name, value in tuning.items() if value is not None}
    if foreign := sorted(tuning.keys() - OWN_OPTIONS[method]):
        raise InputError(f"--{foreign[0].replace('_', '-')} does not go with --method {method}")
    counts = _state_counts(states)
    options.check_outputs([file], output, plot=plot)

    from applications.generic import evaluate
    from applications.generic.model import learn
    from applications.generic.symbols import in_order

    data = _read(file, characters, column, by, missing)
    note(data.summary())
    for hint in data.hints():
        note(hint)
    alphabet = in_order({*data.symbols, *(symbol or ())})
    held_out = criterion is Criterion.HELD_OUT
    choice = {"criterion": criterion.value, "folds": folds if held_out else None}
    tuning |= {"seed": seed, "threads": threads}
    learned = learn(data, alphabet, counts, method.value, tuning, choice)
    found = evaluate.figures(learned, data, method.value)
    learned.model.save(output)
    if plot:
        from applications.generic.plot import plot_fit

        plot_fit(learned).save(plot)
    if json:
        say_json(found)
        return
    if learned.selection:
        say(f"{learned.selection}\n")
    say(f"{learned.model}\n")
    say("\n".join(evaluate.findings(found)))


@app.command()
def score(
    file: File,
    model: Model,
    characters: Characters = None,
    column: Column = None,
    by: By = None,
    missing: Missing = None,
    threads: options.Threads = None,
    json: options.Json = False,
) -> None:
    """Print each sequence's log-likelihood, and the total."""
    from applications.generic.model import load
    from applications.generic.symbols import alphabet_of

    hmm = load(model)
    alphabet = alphabet_of(hmm)
    data = _read(file, characters, column, by, missing, alphabet)
    scores = hmm.replace(symbols=None).log_likelihood(data.indices(alphabet), threads=threads)
    total = float(scores.sum())
    if json:
        say_json({"log_likelihood": total, "steps": data.n_steps, "log_likelihoods": scores})
        return
    rows = [*zip(data.labels, data.codes.lengths.tolist(), scores.tolist(), strict=True)]
    rows += [("total", data.n_steps, total)] * (len(rows) > 1)
    say_table(
        ["sequence", "steps", "log-likelihood", "per step"],
        ([label, steps, f"{value:.6f}", f"{value / steps:.4f}"] for label, steps, value in rows),
    )


@app.command()
def decode(
    file: File,
    model: Model,
    posterior: Annotated[
        bool,
        typer.Option("--posterior", help="Give each step's likeliest state, not the best path."),
    ] = False,
    characters: Characters = None,
    column: Column = None,
    by: By = None,
    missing: Missing = None,
    output: options.Output = None,
    threads: options.Threads = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Print each sequence's most probable hidden states."""
    options.check_outputs([file, model], output, plot=plot)

    from applications.generic.model import load, placing
    from applications.generic.symbols import alphabet_of, state_names
    from applications.generic.write import lines_of

    hmm = load(model)
    alphabet = alphabet_of(hmm)
    data = _read(file, characters, column, by, missing, alphabet)
    indices, unnamed = data.indices(alphabet), hmm.replace(symbols=None)
    with placing(data):
        paths = (unnamed.posterior_decode if posterior else unnamed.viterbi)(
            indices, threads=threads
        )
    if plot:
        from applications.generic.plot import plot_decoded

        plot_decoded(hmm, indices[0]).save(plot)
    if output or not json:
        with options.open_output(output) as stream:
            stream.writelines(lines_of(paths.states, state_names(hmm), packed=False))
    if json:
        say_json([{"states": path.labels, "log_prob": path.log_prob} for path in paths])


@app.command()
def sample(
    model: ModelFile,
    length: Annotated[int, typer.Option(min=1, help="Steps in a sequence, at most.")] = 50,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Sequences to draw.")] = 1,
    seed: options.Seed = 0,
    output: options.Output = None,
    json: options.Json = False,
) -> None:
    """Draw sequences from a model. --json adds their hidden states."""
    if length * count > MOST_SAMPLED:
        raise InputError(f"{length * count:,} steps are past the limit of {MOST_SAMPLED:,}")
    options.check_outputs([model], output)

    import numpy as np

    from applications.generic.model import load
    from applications.generic.symbols import alphabet_of
    from applications.generic.write import lines_of

    hmm, rng = load(model), np.random.default_rng(seed)
    alphabet, unnamed = alphabet_of(hmm), hmm.replace(symbols=None)
    lazy = (unnamed.sample(length, rng) for _ in range(count))
    draws = list(lazy) if json else lazy
    if output or not json:
        with options.open_output(output) as stream:
            stream.writelines(lines_of((draw.symbols for draw in draws), alphabet, packed=True))
    if json:
        say_json([{"symbols": [alphabet[i] for i in d.symbols], "states": d.labels} for d in draws])


@app.command()
def show(model: ModelFile, plot: options.Plot = None, json: options.Json = False) -> None:
    """Print a model's probabilities and typical stays."""
    options.check_outputs([model], plot=plot)

    from applications.generic.evaluate import commonest_symbols, parameters
    from applications.generic.symbols import state_names
    from hmmcore import HMM

    hmm = HMM.load(model)
    shares, stays = hmm.stationary(), hmm.expected_durations()
    if plot:
        from applications.generic.plot import plot_model

        plot_model(hmm).save(plot)
    if json:
        say_json(parameters(hmm) | {"stationary": shares, "expected_durations": stays})
        return
    say(f"{hmm}\n")
    rows = zip(state_names(hmm), shares, stays, commonest_symbols(hmm), strict=True)
    say_table(
        ["state", "long-run share", "mean stay", "commonest symbols"],
        ([name, f"{share:.1%}", f"{stay:.1f}", top] for name, share, stay, top in rows),
    )


def _read(
    file: Path,
    characters: bool | None,
    column: str | None,
    by: str | None,
    missing: list[str] | None,
    alphabet: list[str] | None = None,
) -> "Observations":
    from applications.generic.read import Layout, read_symbols

    unit: Any = {True: "characters", False: "tokens", None: None}[characters]
    return read_symbols(file, Layout(unit, column, by, missing or ()), alphabet)


def _state_counts(text: str) -> list[int]:
    """Read "3", "2-6" or "2,4,8"."""
    counts: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:[-–:]|\.\.)\s*(\d{1,9})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or not span[0]:
            raise InputError(f"--states must be like 3, 2-6 or 2,4,8, and from 1 up; not {text!r}")
        if len(counts) + len(span) > MOST_CANDIDATES:
            raise InputError(f"--states {text} is past the limit of {MOST_CANDIDATES} candidates")
        counts.update(span)
    return sorted(counts)
