"""`hmm demo`: the command's arguments. The work is in `demos.runner`, which is slow to import."""

from pathlib import Path
from typing import Annotated

import typer

from applications.options import Json
from applications.registry import DOMAINS

DEMOS = {domain.name: domain for domain in DOMAINS}


def demo(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help=f"Any of {', '.join(DEMOS)}; by default, all."),
    ] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch the full corpora that are not on disk.")
    ] = False,
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="Where the pictures and the report go.")
    ] = Path("hmm-demo"),
    as_json: Json = False,
) -> None:
    """Show each application at work, and write a report."""
    wanted = [name.lower() for name in names or DEMOS]
    for name in wanted:
        if name not in DEMOS:
            raise typer.BadParameter(f"no demo is called {name!r}; choose from {', '.join(DEMOS)}")

    from applications.demos.runner import run_demos

    domains = [DEMOS[name] for name in dict.fromkeys(wanted)]
    if not run_demos(domains, out, download=download, as_json=as_json):
        raise typer.Exit(1)
