"""`hmm fit`, `score`, `decode`, `sample` and `show`."""

import typer

from applications.generic.commands.apply import decode, score
from applications.generic.commands.describe import sample, show
from applications.generic.commands.fitting import fit

app = typer.Typer(help="Fit and use a model of your own sequences.", no_args_is_help=True)
for command in (fit, score, decode, sample, show):
    app.command()(command)
