"""`hmm fit`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from applications import options
from applications.generic.commands.shared import (
    FILE_HELP,
    By,
    Characters,
    Column,
    Missing,
    Wide,
    layout,
    option,
)
from applications.terminal import note, say, say_json
from hmmcore import InputError

MOST_CANDIDATES = 100  # Numbers of states in one comparison.


class Kind(StrEnum):
    SYMBOLS = "symbols"
    MEASUREMENTS = "measurements"
    COUNTS = "counts"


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
    Method.EM: {"clusters", "weights", "max_iter", "tol", "restarts", "pseudocount"},
    Method.VB: {"clusters", "weights", "max_iter", "tol", "restarts", "prior"},
    Method.GIBBS: {"draws", "burn_in", "thin", "chains", "prior"},
}
SEARCH_OPTIONS = "--states", "--method", "--clusters", "--max-iter", "--tol", "--restarts", "--seed"


def fit(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=FILE_HELP)],
    output: options.SaveModel,
    states: Annotated[str | None, option("The number of states, or a choice, as in 2-6.")] = None,
    labels: Annotated[
        str | None, option("In place of --states, the column of known states.")
    ] = None,
    column: Column = None,
    wide: Wide = None,
    by: By = None,
    kinds: Annotated[
        list[Kind] | None,
        typer.Option("--as", help="What numbers are: once for all columns, or once for each."),
    ] = None,
    clusters: Annotated[
        int | None, option("Groups of sequences, each with its own states.", 2)
    ] = None,
    weights: Annotated[str | None, option("The column with each sequence's weight.")] = None,
    end: Annotated[bool, typer.Option("--end", help="Also learn where sequences stop.")] = False,
    characters: Characters = None,
    missing: Missing = None,
    symbol: Annotated[
        list[str] | None, option("A symbol to allow though the file lacks it.")
    ] = None,
    method: Annotated[
        Method, typer.Option(help="Baum-Welch, variational Bayes or Gibbs sampling.")
    ] = Method.EM,
    criterion: Annotated[
        Criterion, typer.Option(help="What chooses among several numbers of states.")
    ] = Criterion.HELD_OUT,
    folds: Annotated[int, typer.Option(min=2, help="Folds of the held-out likelihood.")] = 5,
    max_iter: Annotated[int | None, option("em, vb: the most updates (100).", 0)] = None,
    tol: Annotated[float | None, option("em, vb: stop at a smaller gain (1e-6).", 0)] = None,
    restarts: Annotated[int | None, option("em, vb: starts to try (up to 32).", 1)] = None,
    pseudocount: Annotated[float | None, option("em, labels: added to every count.", 0)] = None,
    prior: Annotated[float | None, option("vb, gibbs: the Dirichlet concentration.", 0)] = None,
    draws: Annotated[int | None, option("gibbs: draws that a chain keeps (1000).", 1)] = None,
    burn_in: Annotated[int | None, option("gibbs: sweeps to discard first (250).", 0)] = None,
    thin: Annotated[int | None, option("gibbs: keep one sweep in this many (1 to 8).", 1)] = None,
    chains: Annotated[int | None, option("gibbs: independent chains (4).", 1)] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Learn a model from your own table or sequences."""
    tuning: dict[str, Any] = {
        "max_iter": max_iter, "tol": tol, "restarts": restarts, "pseudocount": pseudocount,
        "prior": prior, "draws": draws, "burn_in": burn_in, "thin": thin, "chains": chains,
        "clusters": clusters, "weights": weights,
    }  # fmt: skip
    tuning = {name: value for name, value in tuning.items() if value is not None}
    counts = _state_counts(states) if states else []
    columns, unit = layout(context, characters, column, wide, by, missing)
    if labels:
        options.refuse_unused(context, "with --labels", *SEARCH_OPTIONS, "--wide")
    elif not counts:
        raise typer.BadParameter("give --states N, or --labels COLUMN if the states are known")
    foreign = (f"--{name.replace('_', '-')}" for name in tuning.keys() - OWN_OPTIONS[method])
    options.refuse_unused(context, f"with --method {method}", *sorted(foreign))
    if not (column or wide):
        options.refuse_unused(
            context, "without --column or --wide", "--by", "--labels", "--weights"
        )
    if len(counts) < 2:
        options.refuse_unused(context, "without a choice of --states", "--criterion", "--folds")
    elif criterion is not Criterion.HELD_OUT:
        options.refuse_unused(context, f"with --criterion {criterion}", "--folds")
    options.check_outputs([file], output, plot=plot)

    from applications.generic import evaluate
    from applications.generic.inputs import read_to_fit
    from applications.generic.model import TableModel, learn_table
    from applications.generic.show import say_model
    from applications.tables import read_source

    chosen: list[Any] = [kind.value for kind in kinds or ()]
    found = read_to_fit(read_source(file), columns, unit, chosen)
    for sentence in found.notes:
        note(sentence)
    tuning |= {"threads": threads, "labels": labels, "weights": weights, "symbols": symbol or ()}
    tuning |= {"method": method.value, "criterion": criterion.value, "folds": folds, "end": end}
    tuning |= {} if labels else {"seed": seed}
    learned = learn_table(found.table, found.steps, columns, counts, **tuning)
    figures = evaluate.figures(learned, found.steps, "labels" if labels else method.value)
    TableModel(learned.model, columns).save(output)
    if plot:
        from applications.generic.plot import plot_fit

        plot_fit(learned).save(plot)
    if json:
        say_json(figures)
        return
    if learned.selection:
        say(f"{learned.selection}\n")
    say_model(learned.model)
    say("\n".join(evaluate.findings(figures)))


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
