"""`hmm pos`: train a tagger, tag text, and score a tagger."""

import typer

from applications.pos.commands.scoring import evaluate
from applications.pos.commands.tagging import tag
from applications.pos.commands.training import train

app = typer.Typer(
    help="Tag words with their parts of speech, or other labels.", no_args_is_help=True
)
for command in (train, tag, evaluate):
    app.command()(command)
