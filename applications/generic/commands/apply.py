"""`hmm score` and `hmm decode`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import options
from applications.generic.commands.shared import (
    FILE_HELP,
    MODEL_HELP,
    By,
    Characters,
    Column,
    Missing,
    Wide,
    layout,
    option,
    separator_for,
)
from applications.terminal import note, say_json

if TYPE_CHECKING:
    from applications.generic.columns import Columns
    from applications.generic.inputs import Input, Unit
    from hmmcore import HMM

File = Annotated[Path | None, typer.Argument(help=FILE_HELP, show_default=False)]
Model = Annotated[Path, typer.Option("--model", help=MODEL_HELP)]
Text = Annotated[str | None, option('In place of a file, a sequence, as in "walk shop clean".')]
Trellis = Annotated[
    bool, typer.Option("--trellis", help="Print every cell of the forward and other tables.")
]


def score(
    context: typer.Context,
    model: Model,
    file: File = None,
    text: Text = None,
    trellis: Trellis = False,
    column: Column = None,
    wide: Wide = None,
    by: By = None,
    characters: Characters = None,
    missing: Missing = None,
    output: options.Output = None,
    threads: options.Threads = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Give each sequence's log-likelihood, and the total."""
    options.check_outputs([file, model], output, plot=plot, json=json)
    hmm, found = _read(model, file, text, *layout(context, characters, column, wide, by, missing))

    from applications.generic import show
    from applications.generic.applying import Applied
    from applications.generic.model import AS_IMPOSSIBLE
    from applications.generic.write import rows_of

    applied = Applied.of(hmm, found.steps, AS_IMPOSSIBLE, threads)
    scores, tables = applied.scores(), applied.tables() if trellis else {}
    totals = scores["log_likelihood"]
    if plot:
        from applications.generic.plot import plot_scores

        plot_scores(applied, totals).save(plot)
    if output:
        with options.open_output(output) as stream:
            stream.writelines(rows_of(list(scores.items()), separator_for(output) or ","))
    if json:
        summary = {"log_likelihood": totals.sum(), "steps": found.steps.n_steps}
        summary |= {"log_likelihoods": totals, "sequences": scores["sequence"]}
        summary |= {key: scores[key] for key in ("unknown", "cluster") if key in scores}
        say_json(summary | show.trellis_figures(tables))
        return
    show.say_trellis(applied, {key: tables[key] for key in tables.keys() & {"forward"}})
    if output:
        note(f"Log-likelihood {totals.sum():.6f} in all.")
    else:
        show.say_scores(scores)


def decode(
    context: typer.Context,
    model: Model,
    file: File = None,
    text: Text = None,
    trellis: Trellis = False,
    posterior: Annotated[
        bool,
        typer.Option("--posterior", help="Give each step's likeliest state, not the best path."),
    ] = False,
    column: Column = None,
    wide: Wide = None,
    by: By = None,
    characters: Characters = None,
    missing: Missing = None,
    output: options.Output = None,
    threads: options.Threads = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Give the most probable hidden states: a table's rows with theirs, or a line for a line."""
    options.check_outputs([file, model], output, plot=plot, json=json)
    hmm, found = _read(model, file, text, *layout(context, characters, column, wide, by, missing))

    from applications.generic import show
    from applications.generic.applying import Applied
    from applications.generic.model import AS_MISSING
    from applications.generic.symbols import n_clusters, state_names
    from applications.generic.write import decoded_rows, lines_of, rows_of

    applied = Applied.of(hmm, found.steps, AS_MISSING, threads)
    paths, tables = applied.paths(posterior), applied.tables() if trellis else {}
    names, separator = state_names(hmm), separator_for(output)
    if plot:
        from applications.generic.plot import plot_decoded

        plot_decoded(applied, paths).save(plot)
    if trellis and not json:
        show.say_trellis(applied, tables)
        show.say_path(applied, paths[0])
    if output or not (json or trellis):
        with options.open_output(output) as stream:
            if found.table is None and not separator:
                stream.writelines(lines_of(paths.states, names))
            else:
                rows = decoded_rows(found, applied.decoded(paths))
                stream.writelines(rows_of(rows, separator or ","))
    if json:
        labels = (
            [[names[i] for i in each] for each in paths.states] if n_clusters(hmm) else paths.labels
        )
        each = zip(found.steps.ids, labels, paths.log_prob.tolist(), strict=True)
        more = show.trellis_figures(tables)
        say_json([{"sequence": name, "states": s, "log_prob": p} | more for name, s, p in each])


def _read(
    model: Path, file: Path | None, text: str | None, columns: "Columns", unit: "Unit"
) -> "tuple[HMM, Input]":
    if (file is None) == (text is None):
        raise typer.BadParameter("give either a file or --text")

    from applications.generic.inputs import read_to_apply
    from applications.generic.model import TableModel
    from applications.tables import Source, read_source

    loaded = TableModel.load(model)
    if columns.by and not any(
        (columns.names, columns.wide, loaded.columns.names, loaded.columns.wide)
    ):
        raise typer.BadParameter("--by has no effect without --column or --wide")
    found = read_to_apply(
        read_source(file or Source("the text", text or "")), loaded, columns, unit
    )
    for sentence in found.notes:
        note(sentence)
    return loaded.hmm, found
