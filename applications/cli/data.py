"""`hmm data`: what data there are, and fetching the full corpora."""

from typing import Annotated

import typer

import hmm_datasets
from applications.options import Json
from applications.terminal import note, say, say_json, say_table

app = typer.Typer(help="List the data sets, and download the full corpora.", no_args_is_help=True)


@app.command("list")
def list_datasets(as_json: Json = False) -> None:
    """Show each data set and shipped model, its terms, and whether it is here."""
    rows = []
    for name, dataset in hmm_datasets.CATALOGUE.items():
        path = hmm_datasets.locate(name)
        if dataset.kind != "corpus":
            status = "shipped"
        else:
            status = "on disk" if path else "fetchable" if dataset.downloads else "absent"
        about = {key: getattr(dataset, key) for key in ("title", "source", "licence", "credit")}
        rows.append({"name": name, "kind": dataset.kind, "status": status, "path": path, **about})
    if as_json:
        say_json(rows)
        return
    columns = ("name", "status", "title", "licence")
    say_table(columns, ([row[column] for column in columns] for row in rows))
    note(f"\nFull corpora are kept in {hmm_datasets.data_dir()} (set HMM_DATA_DIR to change it).")


@app.command()
def fetch(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="As in `hmm data list`.")],
    as_json: Json = False,
) -> None:
    """Download and verify a corpus, unless it is on disk, and print its path."""
    paths = {}
    for name in names:
        paths[name] = hmm_datasets.fetch(name)
        dataset = hmm_datasets.CATALOGUE[name]
        note(f"{dataset.credit}. Terms: {dataset.licence}.")
        if not as_json:
            say(paths[name])
    if as_json:
        say_json(paths)
