"""`hmm sample` and `hmm show`, which read a model and no data."""

from pathlib import Path
from typing import Annotated

import typer

from applications import options
from applications.generic.commands.shared import MODEL_HELP, separator_for
from applications.terminal import say_json
from hmmcore import InputError

MOST_SAMPLED = 100_000_000  # Steps in one call of `hmm sample`.

ModelFile = Annotated[Path, typer.Argument(help=MODEL_HELP)]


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
    options.check_outputs([model], output, json=json)

    from applications.generic.drawing import Drawn
    from applications.generic.model import TableModel

    drawn = Drawn.of(TableModel.load(model), count, length, seed)
    if output or not json:
        with options.open_output(output) as stream:
            stream.writelines(drawn.text(separator_for(output)))
    if json:
        say_json(drawn.figures())


def show(
    context: typer.Context,
    model: ModelFile,
    toml: Annotated[bool, typer.Option("--toml", help="Print the model as TOML, to edit.")] = False,
    output: options.Output = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Print a model's probabilities and typical stays. -o writes it as TOML or JSON."""
    if toml:
        options.refuse_unused(context, "with --toml", "--json")
    options.check_outputs([model], output, plot=plot, writes=(".toml", ".json"), json=json)

    from applications.generic.model import TableModel
    from applications.generic.show import say_model, say_states
    from applications.generic.typed import as_json, as_toml

    loaded = TableModel.load(model)
    hmm = loaded.hmm
    if plot:
        from applications.generic.plot import plot_model

        plot_model(hmm).save(plot)
    if output or toml:
        write = as_json if output and output.suffix.lower() == ".json" else as_toml
        with options.open_output(output) as stream:
            stream.write(write(loaded.content()))
    if json:
        derived = {"stationary": hmm.stationary(), "expected_durations": hmm.expected_durations()}
        say_json(loaded.content() | derived)
    elif not (output or toml):
        say_model(hmm)
        say_states(hmm)
