"""The options that say how to read a file of sequences."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from applications import options

if TYPE_CHECKING:
    from applications.generic.columns import Columns
    from applications.generic.inputs import Unit

FILE_HELP = "A table, or a sequence on each line; - reads a pipe."
MODEL_HELP = "A model that `hmm fit` or `HMM.save` wrote, or one typed as TOML or JSON."


def option(help: str, least: float | None = None) -> Any:
    """Declare an option that has no default to show."""
    return typer.Option(help=help, min=least, show_default=False)


Characters = Annotated[
    bool | None,
    typer.Option(
        "--characters/--tokens",
        help="What a symbol on a line is; by default, a character if there are no separators.",
        show_default=False,
    ),
]
Column = Annotated[list[str] | None, option("A column to observe, a step in each row; repeatable.")]
Wide = Annotated[str | None, option("FIRST:LAST, the columns of steps; a row is a sequence.")]
By = Annotated[str | None, option("The column that names each row's sequence.")]
Missing = Annotated[list[str] | None, option("What means a missing value, such as NA; repeatable.")]


def layout(
    context: typer.Context,
    characters: bool | None,
    column: list[str] | None,
    wide: str | None,
    by: str | None,
    missing: list[str] | None,
) -> "tuple[Columns, Unit]":
    """Return what the options say of a file, having refused those that conflict."""
    from applications.generic.columns import Columns

    if column:
        options.refuse_unused(context, "with --column", "--wide")
    if characters is not None:
        flag = "--characters" if characters else "--tokens"
        options.refuse_unused(context, f"with {flag}", "--column", "--wide", "--by")
    columns = Columns(tuple(column or ()), wide, by, tuple(missing or ()))
    return columns, None if characters is None else "characters" if characters else "tokens"


def separator_for(output: Path | None) -> str | None:
    """Return the separator that the name of an output promises, if any."""
    return {".csv": ",", ".tsv": "\t"}.get(output.suffix.lower()) if output else None
