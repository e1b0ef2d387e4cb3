"""`hmm pos tag`."""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

from applications import options, pos
from applications.pos.commands.shared import TagsetOption, all_files, load_tagger
from applications.reading import stdin_paused
from applications.terminal import is_standard_output, note, say_json
from hmmcore import InputError

if TYPE_CHECKING:
    from applications.pos.text import Sentence

MAX_TOP = 1000
SAMPLE = 1000  # The tokens that show a text's language.
NOT_PLAIN = {
    (".csv", ".tsv", ".xlsx"): "a table; name its column of text with --column",
    (".html", ".htm", ".xml", ".rtf", ".json", ".jsonl"): "not plain text; extract its text first",
}
Input = Literal["text", "lines", "tokens", "conllu"]
Format = Literal["slash", "tsv", "csv", "conllu", "jsonl", "json"]
SUFFIXES = {f".{name}": name for name in get_args(Format) if name != "slash"}


def tag(
    context: typer.Context,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Files or folders of text to tag; by default, standard input (-)."),
    ] = None,
    text: Annotated[str | None, typer.Option(help="Tag this text instead of a file.")] = None,
    column: Annotated[
        str | None, typer.Option(help="The file is a table: tag the text under this heading.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(help="The column of row ids to give back; by default, all.")
    ] = None,
    model: options.Model = None,
    tagset: TagsetOption = None,
    layout: Annotated[
        Input | None,
        typer.Option(
            "--input",
            case_sensitive=False,
            help="Raw text; raw text with a sentence on each line; a sentence of tokens on each "
            "line; or CoNLL-U. By default raw text, unless it is CoNLL-U.",
        ),
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            help="By default what the output's name says, else CoNLL-U for CoNLL-U, else word/TAG.",
        ),
    ] = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add the probability that each tag is right.")
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(
            "--top", "--best", min=1, max=MAX_TOP, help="How many taggings to give, best first."
        ),
    ] = None,
    output: options.Output = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Tag text. Without --model it must be English; --plot draws the first sentence."""
    if text is not None and files:
        raise InputError("give a file or --text, not both")
    if text is not None:
        options.refuse_unused(context, "with --text", "--column")
    elif not files and sys.stdin.isatty():
        raise InputError('nothing to tag; give a file, --text "...", or - to type the text')
    if column is None:
        options.refuse_unused(context, "without --column", "--by")
    summed = as_json and output is not None and not is_standard_output(output)
    if as_json and not summed:
        options.refuse_unused(context, "with --json and no output file", "--format")
        form = "json"
    given = files or [Path("-")]
    options.check_inputs(given, "give a file of text, or the text itself with --text")
    options.check_outputs([*all_files(given), model], output, plot=plot, writes=SUFFIXES)

    from applications.pos import inputs, stream, write
    from applications.pos.language import warn_unless_english

    own = load_tagger(model, tagset, "xpos") if model else None
    english = own is None or own.english
    if text is None:
        sentences = _sentences(given, column, by, layout, english)
    else:  # Bytes that the shell could not decode arrive as unwritable characters.
        typed = io.StringIO(text.encode(errors="replace").decode(), newline=None)
        sentences = inputs.from_text(typed, layout, english)
    head = list(islice(sentences, 1))
    name = _format(form, output, any(each.lines for each in head), confidence, top)
    tagger = own or load_tagger(None, tagset, "upos" if name == "conllu" else "xpos")

    totals: Counter[str] = Counter(sentences=0, tokens=0)
    sample: list[list[str]] = []

    def counted() -> Iterator["Sentence"]:
        for sentence in chain(head, sentences):
            if sentence.words and totals["tokens"] < SAMPLE:
                sample.append(sentence.words)
            totals["sentences"] += bool(sentence.words)
            totals["tokens"] += len(sentence.words)
            yield sentence

    paused = stdin_paused if text is None and Path("-") in given else bool
    answers = stream.tag_stream(
        tagger, counted(), confidence=confidence, top=top, threads=threads, paused=paused
    )
    with options.open_output(output) as out:
        for piece in write.written(answers, name):
            out.write(piece)
            out.flush()
        if plot:
            pos.plot_tag_probabilities(tagger, sample[0] if sample else []).save(plot)
    if own is None:
        warn_unless_english(tagger, sample)
    if summed:
        say_json({"output": output, "tagset": tagger.tagset, **totals})


def _sentences(
    given: list[Path], column: str | None, by: str | None, layout: Input | None, english: bool
) -> Iterator["Sentence"]:
    from applications.pos import inputs

    files = all_files(given)
    if column is None:
        for file, (suffixes, cause) in product(files, NOT_PLAIN.items()):
            if layout is None and file.name.lower().removesuffix(".gz").endswith(suffixes):
                raise InputError(f"{file}: this is {cause}, or tag all of it with --input text")
        return inputs.from_files(files, layout, english, named=len(files) > 1 or files != given)
    if len(files) > 1:
        raise InputError("--column reads one table at a time")

    from applications.tables import read_table

    table = read_table(files[0], [column])
    note(table.description)
    return inputs.from_table(table, column, by, layout, english)


def _format(
    form: str | None, output: Path | None, is_conllu: bool, confidence: bool, top: int | None
) -> str:
    by_name = SUFFIXES.get(output.suffix.lower()) if output else None
    if form and by_name and form != by_name:
        raise InputError(f"{output}: its name says {by_name}, but --format says {form}")
    name = form or by_name or ("conllu" if is_conllu else "slash")
    if top and not name.startswith("json") and (name != "slash" or confidence):
        raise InputError("--top needs JSON, or --format slash without --confidence")
    return name
