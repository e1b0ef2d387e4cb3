"""`hmm dna`: find CpG islands, train a finder, and score one."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from applications import options
from applications.dna.choices import MAX_ORDER, ORDER, Ends, Format, Method
from applications.terminal import note, say, say_json, say_table
from hmmcore import InputError

if TYPE_CHECKING:
    from applications.dna import Intervals, IslandModel, Islands, Record

app = typer.Typer(help="Find CpG islands in DNA.", no_args_is_help=True)

Dna = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="FASTA, GenBank, EMBL or 2bit, plain or gzipped; - for a pipe."
    ),
]
Part = Annotated[
    str | None,
    typer.Option("--region", help="Only NAME, or NAME:START-END (from 1, both ends included)."),
]
Textbook = Annotated[bool, typer.Option("--textbook", help="Use the textbook's 8-state model.")]
Decoding = Annotated[Method, typer.Option(help="Judge each base, or follow the best path.")]
Placing = Annotated[
    Ends | None,
    typer.Option(help="Put the ends where UCSC would, at the outer CpGs, or leave them."),
]
Threshold = Annotated[float | None, typer.Option(help="Posterior above which a base is called.")]
MinLength = Annotated[int | None, typer.Option(help="Shortest island; usually 200.")]
MinGc = Annotated[float | None, typer.Option(help="GC share to exceed; usually 0.5.")]
MinObsExp = Annotated[float | None, typer.Option(help="CpG ratio to exceed; usually 0.6.")]
_INTERVALS = "BED, GFF or a UCSC table"


@app.command()
def islands(
    file: Dna,
    output: options.Output = None,
    format: Annotated[
        Format | None, typer.Option(help="By default BED, or what the output's suffix asks for.")
    ] = None,
    region: Part = None,
    model: options.Model = None,
    textbook: Textbook = False,
    method: Decoding = "posterior",
    ends: Placing = None,
    threshold: Threshold = None,
    min_length: MinLength = None,
    min_gc: MinGc = None,
    min_obs_exp: MinObsExp = None,
    plot: options.Plot = None,
    reference: Annotated[
        Path | None, typer.Option(help=f"Known islands for the picture: {_INTERVALS}.")
    ] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find the CpG islands in a genome, or in any DNA."""
    options.check_outputs([file, model, reference], output, plot=plot)
    if reference and not plot:
        raise InputError("--reference is drawn by --plot; for scores, use `hmm dna evaluate`")
    from applications.dna import read_intervals, write

    format = format or write.format_of(output)
    if format == "bedgraph" and as_json:
        raise InputError("--json sums up islands, and a bedGraph holds none; leave one of them out")
    finder = _finder(
        model,
        textbook,
        ends=ends,
        threshold=threshold,
        min_length=min_length,
        min_gc=min_gc,
        min_obs_exp=min_obs_exp,
    )
    known = read_intervals(reference) if reference else None
    records, drawn = _read(file, region, keep_first=bool(plot))
    if format == "bedgraph":
        write.write_bedgraph(finder, records, output, threads=threads)
        _draw(plot, finder, drawn, known, method)
        return

    found = finder.find(records, method=method, threads=threads)
    _draw(plot, finder, drawn, known, method)
    if output or not as_json:
        write.write_islands(found, output, format)
    if as_json:
        say_json(_summary(found))
    else:
        note(f"Found {len(found):,} island(s) in {found.bases:,} bases.")


@app.command()
def train(
    file: Dna,
    islands: Annotated[Path, typer.Option(help=f"The known islands: {_INTERVALS}.")],
    output: options.SaveModel,
    repeats: Annotated[
        Path | None, typer.Option(help=f"Known repeats, such as Alus: {_INTERVALS}.")
    ] = None,
    region: Part = None,
    order: Annotated[
        int, typer.Option(min=0, max=MAX_ORDER, help="Earlier bases that each base depends on.")
    ] = ORDER,
    as_json: options.Json = False,
) -> None:
    """Train a finder on DNA whose islands are known."""
    options.check_outputs([file, islands, repeats], output)
    from applications.dna import IslandModel

    finder = IslandModel.train(file, islands, repeats, region=region, order=order)
    finder.save(output)
    states, rules, bases = finder.hmm.states or (), finder.rules, finder.trained_on.bases
    if as_json:
        say_json({"model": output, "bases": bases, "states": states, "rules": asdict(rules)})
        return
    say(f"Trained on {bases:,} bases, and saved to {output}.")
    say(f"States: {', '.join(map(str, states))}.")
    say(
        f"Rules: --ends {rules.ends} --min-length {rules.min_length} --min-gc {rules.min_gc} "
        f"--min-obs-exp {rules.min_obs_exp}"
    )


@app.command()
def evaluate(
    file: Dna,
    reference: Annotated[Path, typer.Option(help=f"The known islands: {_INTERVALS}.")],
    region: Part = None,
    model: options.Model = None,
    textbook: Textbook = False,
    method: Decoding = "posterior",
    ends: Placing = None,
    threshold: Threshold = None,
    min_length: MinLength = None,
    min_gc: MinGc = None,
    min_obs_exp: MinObsExp = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find the islands, and score them against known ones by base and by island."""
    options.check_outputs([file, model, reference], plot=plot)
    from applications.dna import evaluate_islands, read_intervals
    from applications.dna.regions import some_names

    finder = _finder(
        model,
        textbook,
        ends=ends,
        threshold=threshold,
        min_length=min_length,
        min_gc=min_gc,
        min_obs_exp=min_obs_exp,
    )
    known = read_intervals(reference)
    records, drawn = _read(file, region, keep_first=bool(plot))
    found = finder.find(records, method=method, threads=threads)
    result = evaluate_islands(found, known)
    _draw(plot, finder, drawn, known, method)
    if result.unlisted:
        note(f"The reference has nothing on {some_names(result.unlisted)}; calls there are wrong.")
    if seen := finder.trained_on.shared_names(found.scanned):
        note(f"The model was trained on a record named {some_names(seen)}: not a held-out score.")
    if as_json:
        say_json(result.summary())
        return
    rows = [
        (
            name,
            f"{a.called:,}",
            f"{a.known:,}",
            f"{a.precision:.3f}",
            f"{a.recall:.3f}",
            f"{a.f1:.3f}",
        )
        for name, a in (("By base", result.by_base), ("By island", result.by_island))
    ]
    say_table(("", "Called", "Reference", "Precision", "Recall", "F1"), rows)


def _finder(file: Path | None, textbook: bool, **rules: object) -> "IslandModel":
    """Return the chosen model, with those of its rules changed that the user has set."""
    from applications.dna import IslandModel

    if file and textbook:
        raise InputError("--model and --textbook each choose the model; give one of them")
    if file:
        finder = IslandModel.load(file)
    else:
        finder = IslandModel.textbook() if textbook else IslandModel.shipped()
    changes = {name: value for name, value in rules.items() if value is not None}
    return replace(finder, rules=replace(finder.rules, **changes))  # type: ignore[arg-type]


def _read(
    file: Path, region: str | None, keep_first: bool
) -> tuple[Iterator["Record"], list["Record"]]:
    """Return the records, and a list of the one to draw: a pipe cannot be read twice."""
    from itertools import chain, islice

    from applications.dna import read_records

    records = read_records(file, region)
    first = list(islice(records, 1 if keep_first else 0))
    return chain(first, records), first


def _draw(
    file: Path | None,
    finder: "IslandModel",
    records: list["Record"],
    reference: "Intervals | None",
    method: Method,
) -> None:
    if not file:
        return
    from applications.dna import plot_region

    if not records:
        raise InputError(f"{file}: there is no sequence to draw")
    calls = finder.find(records, method=method)
    plot_region(finder, records, reference=reference, islands=calls).save(file)
    if reference is not None and not reference.covers(records[0].name):
        note(f"The reference has nothing on {records[0].name!r}, so its track is empty.")
    note(f"Drew {records[0].name} in {file}; --region chooses what is drawn.")


def _summary(found: "Islands") -> dict[str, int]:
    return {
        "records": len(found.scanned),
        "bases": found.bases,
        "islands": len(found),
        "island_bases": sum(island.length for island in found),
    }
