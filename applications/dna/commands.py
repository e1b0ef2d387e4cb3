"""`hmm dna`: find CpG islands, train a finder, and score one."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from applications import dna, options
from applications.dna.choices import MAX_ORDER, ORDER, SUFFIXES, Ends, Format, Method
from applications.dna.regions import some_names
from applications.terminal import note, say, say_json, say_table
from hmmcore import InputError

app = typer.Typer(help="Find CpG islands in DNA.", no_args_is_help=True)

Dna = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="FASTA, GenBank, EMBL or 2bit, plain or gzipped; - for a pipe."
    ),
]
Part = Annotated[
    str | None,
    typer.Option("--region", help="Only NAME, or NAME:START-END (from 1, both ends included)."),
]
Textbook = Annotated[bool, typer.Option("--textbook", help="Use the textbook's 8-state model.")]
Masked = Annotated[bool, typer.Option("--masked", help="Take lower case as repeats.")]
AnyGenome = Annotated[
    bool, typer.Option("--any-genome", help="Look for islands even if the DNA is not poor in CpG.")
]
Decoding = Annotated[
    Method, typer.Option(help="Judge each base, follow the best path, or use UCSC's rule alone.")
]
Placing = Annotated[
    Ends | None,
    typer.Option(help="Put the ends where UCSC would, at the outer CpGs, or leave them."),
]
Threshold = Annotated[float | None, typer.Option(help="Posterior above which a base is called.")]
MinLength = Annotated[int | None, typer.Option(help="Shortest island; usually 200.")]
MinGc = Annotated[float | None, typer.Option(help="GC share to exceed; usually 0.5.")]
MinObsExp = Annotated[float | None, typer.Option(help="CpG ratio to exceed; usually 0.6.")]
_INTERVALS = "BED, GFF or a UCSC table"
_RULES = ("ends", "threshold", "min_length", "min_gc", "min_obs_exp", "any_genome")


@app.command()
def islands(
    context: typer.Context,
    files: Dna,
    output: options.Output = None,
    format: Annotated[
        Format | None,
        typer.Option(
            case_sensitive=False, help="By default BED, or what the output's suffix asks for."
        ),
    ] = None,
    region: Part = None,
    masked: Masked = False,
    model: options.Model = None,
    textbook: Textbook = False,
    method: Decoding = "posterior",
    ends: Placing = None,
    threshold: Threshold = None,
    min_length: MinLength = None,
    min_gc: MinGc = None,
    min_obs_exp: MinObsExp = None,
    any_genome: AnyGenome = False,
    plot: options.Plot = None,
    reference: Annotated[
        Path | None, typer.Option(help=f"Known islands for the picture: {_INTERVALS}.")
    ] = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find the CpG islands in a genome, or in any DNA."""
    writes = [*SUFFIXES, ".gz"]
    options.check_outputs(
        [*files, model, reference], output, plot=plot, writes=writes, json=as_json
    )
    if not plot:
        reason = "without --plot; for scores, use `hmm dna evaluate`"
        options.refuse_unused(context, reason, "--reference")
    from applications.dna import write

    format = format or write.format_of(output)
    if format == "bedgraph":
        reason = "on a bedGraph, which holds the posterior and no islands"
        options.refuse_unused(context, reason, "--json")
        if not plot or method == "rule":
            limits = ("--min-length", "--min-gc", "--min-obs-exp")
            options.refuse_unused(context, reason, "--method", "--ends", "--threshold", *limits)
    finder = _finder(context, model, textbook, method)
    known = _intervals(reference) if reference else None
    records, drawn = _keep_first(_read(files, region, masked), bool(plot))
    if format == "bedgraph":
        write.write_bedgraph(finder, records, output, masked=masked, threads=threads)
        if plot:
            found = finder.find(drawn, method=method, masked=masked, threads=threads)
            _draw(plot, finder, drawn, found, known, masked, threads)
        return

    found = finder.find(records, method=method, masked=masked, threads=threads)
    if plot:
        _draw(plot, finder, drawn, found, known, masked, threads)
    if output or not as_json:
        write.write_islands(found, output, format)
    if as_json:
        say_json(_summary(found))
    else:
        note(f"Found {len(found):,} island(s) in {found.bases:,} bases.")


@app.command()
def train(
    context: typer.Context,
    files: Dna,
    output: options.SaveModel,
    islands: Annotated[
        Path | None,
        typer.Option(help=f"The known islands: {_INTERVALS}. By default the genome labels itself."),
    ] = None,
    repeats: Annotated[
        Path | None, typer.Option(help=f"Known repeats, such as Alus: {_INTERVALS}.")
    ] = None,
    region: Part = None,
    masked: Masked = False,
    any_genome: AnyGenome = False,
    order: Annotated[
        int, typer.Option(min=0, max=MAX_ORDER, help="Earlier bases that each base depends on.")
    ] = ORDER,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Train a finder on a genome, with or without a list of its islands."""
    options.check_outputs([*files, islands, repeats], output, writes=[".hmm"])
    if islands:
        options.refuse_unused(context, "with --islands", "--masked", "--any-genome")
    finder = dna.IslandModel.train(
        _read(files, region, masked, suggest_mask=not islands),
        _intervals(islands) if islands else None,
        _intervals(repeats) if repeats else None,
        order=order,
        masked=masked,
        any_genome=any_genome,
        threads=threads,
    )
    finder.save(output)
    states, rules, bases = finder.hmm.states or (), finder.rules, finder.trained_on.bases
    if as_json:
        say_json({"model": output, "bases": bases, "states": states, "rules": asdict(rules)})
        return
    labels = "" if islands else ", labelled by UCSC's rule less the repeats"
    say(f"Trained on {bases:,} bases{labels}, and saved to {output}.")
    say(f"States: {', '.join(map(str, states))}.")
    say(
        f"Rules: --ends {rules.ends} --min-length {rules.min_length} --min-gc {rules.min_gc} "
        f"--min-obs-exp {rules.min_obs_exp}{' --any-genome' if rules.any_genome else ''}"
    )


@app.command()
def evaluate(
    context: typer.Context,
    files: Dna,
    reference: Annotated[Path, typer.Option(help=f"The known islands: {_INTERVALS}.")],
    region: Part = None,
    masked: Masked = False,
    model: options.Model = None,
    textbook: Textbook = False,
    method: Decoding = "posterior",
    ends: Placing = None,
    threshold: Threshold = None,
    min_length: MinLength = None,
    min_gc: MinGc = None,
    min_obs_exp: MinObsExp = None,
    any_genome: AnyGenome = False,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Find the islands, and score them against known ones by base and by island."""
    options.check_outputs([*files, model, reference], plot=plot)
    finder = _finder(context, model, textbook, method)
    known = _intervals(reference)
    records, drawn = _keep_first(_read(files, region, masked), bool(plot))
    found = finder.find(records, method=method, masked=masked, threads=threads)
    result = dna.evaluate_islands(found, known)
    if plot:
        _draw(plot, finder, drawn, found, known, masked, threads)
    if result.unlisted:
        note(f"The reference has nothing on {some_names(result.unlisted)}; calls there are wrong.")
    if method != "rule" and (seen := finder.trained_on.shared_names(found.scanned)):
        note(f"The model was trained on a record named {some_names(seen)}: not a held-out score.")
    if as_json:
        say_json(result.summary())
        return
    rows = []
    for name, agreed in (("By base", result.by_base), ("By island", result.by_island)):
        shares = (f"{share:.3f}" for share in (agreed.precision, agreed.recall, agreed.f1))
        rows.append((name, f"{agreed.called:,}", f"{agreed.known:,}", *shares))
    say_table(("", "Called", "Reference", "Precision", "Recall", "F1"), rows)


def _finder(
    context: typer.Context, file: Path | None, textbook: bool, method: Method
) -> "dna.IslandModel":
    """Return the chosen model, with those of its rules changed that the user has set."""
    if method != "posterior":
        options.refuse_unused(context, f"with --method {method}", "--threshold")
    if method == "rule":
        options.refuse_unused(context, "with --method rule", "--model", "--textbook", "--ends")
    if file:
        options.refuse_unused(context, "with --model", "--textbook")
        finder = dna.IslandModel.load(file)
    else:
        finder = dna.IslandModel.textbook() if textbook else dna.IslandModel.shipped()
    given = {name: context.params[name] for name in _RULES}
    changes = {
        name: value for name, value in given.items() if value is not None and value is not False
    }
    return replace(finder, rules=replace(finder.rules, **changes))


def _intervals(file: Path) -> "dna.Intervals":
    intervals = dna.read_intervals(file)
    note(intervals.description)
    return intervals


def _read(
    files: list[Path], region: str | None, masked: bool, suggest_mask: bool = True
) -> Iterator["dna.Record"]:
    """Return the records. At the first that looks soft-masked, suggest `--masked`."""
    options.check_inputs(files, "give a file of DNA, or - to paste or pipe the bases")

    def suggest(record: "dna.Record") -> "dna.Record":
        nonlocal suggest_mask
        if suggest_mask and record.looks_masked and not masked:
            note("The DNA looks soft-masked. If its lower case marks repeats, add --masked.")
            suggest_mask = False
        return record

    return map(suggest, dna.read_records(files, region, masked=masked))


def _keep_first(
    records: Iterator["dna.Record"], wanted: bool
) -> tuple[Iterator["dna.Record"], list["dna.Record"]]:
    """Return the records, and a list of the one to draw, if any: a pipe cannot be read twice."""
    first = list(islice(records, 1 if wanted else 0))
    return chain(first, records), first


def _draw(
    file: Path,
    finder: "dna.IslandModel",
    records: list["dna.Record"],
    calls: "dna.Islands",
    reference: "dna.Intervals | None",
    masked: bool,
    threads: int | None,
) -> None:
    if not records:
        raise InputError(f"{file}: there is no sequence to draw")
    dna.plot_region(
        finder, records, reference=reference, islands=calls, masked=masked, threads=threads
    ).save(file)
    if reference is not None and not reference.covers(records[0].name):
        note(f"The reference has nothing on {records[0].name!r}, so its track is empty.")
    note(f"Drew {records[0].name} in {file}; --region chooses what is drawn.")


def _summary(found: "dna.Islands") -> dict[str, int]:
    return {
        "records": len(found.scanned),
        "bases": found.bases,
        "islands": len(found),
        "island_bases": sum(island.length for island in found),
    }
