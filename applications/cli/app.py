"""The `hmm` command: the registry of domains, and the one place where errors become messages."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from applications.cli import data, demo, play, streams, wildcards
from applications.registry import DOMAINS
from applications.terminal import EXPECTED, explain, note, say
from hmmcore import InputWarning

FAILURE = 1  # Typer ends with 2 for a mistake in the command line itself.
INTERRUPTED = 130  # What a shell reports for a process ended by Ctrl-C.
PIPE_CLOSED = 141  # Likewise for SIGPIPE.
COLLECT_AFTER = 50_000  # New objects. By default Python would keep rescanning those of Numba.


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"hmm-suite {version('hmm-suite')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Discrete hidden Markov models, from coin tosses to genomes. Start with `hmm demo`."""


def build_app() -> typer.Typer:
    """Gather the commands of every domain."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # Plain help starts faster, and brackets in a message stay text.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.command()(demo.demo)
    app.command()(play.play)
    for domain in DOMAINS:
        commands = import_module(f"{domain.package}.commands")
        app.add_typer(commands.app, name=domain.name if domain.grouped else None)
    app.add_typer(data.app, name="data")
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if arguments is None:  # The process is ours, and most of its objects last as long as it does.
        gc.set_threshold(COLLECT_AFTER)
        atexit.register(gc.freeze)
    streams.prepare()
    try:
        status = _run(arguments)
        sys.stdout.flush()  # Here, so that a full disk or a closed pipe is still ours to report.
    except KeyboardInterrupt:
        return INTERRUPTED
    except EXPECTED as error:
        streams.drop_unwritten_output()
        if streams.is_closed_pipe(error):
            return PIPE_CLOSED
        note(f"Error: {explain(error)}")
        return FAILURE
    return status


def _run(arguments: Sequence[str] | None) -> int:
    command = typer.main.get_command(build_app())
    if arguments is None and os.name == "nt":
        arguments = list(wildcards.expanded(command, sys.argv[1:]))
    try:
        with warnings.catch_warnings():  # The library warns; here its warnings become notes.
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = lambda message, *_, **__: note(message)
            command(arguments, prog_name="hmm")
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer would call it a failure.
            return PIPE_CLOSED
        return int(stop.code or 0)
    return 0
