"""`hmm pos`: train a tagger, tag text, and score a tagger."""

import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from applications import options
from applications.reading import stdin_paused
from applications.terminal import note, say, say_json
from hmmcore import InputError

if TYPE_CHECKING:
    from applications.pos.corpus import Corpus
    from applications.pos.inputs import Layout
    from applications.pos.model import TaggingModel
    from applications.pos.text import Sentence

app = typer.Typer(
    help="Tag words with their parts of speech, or other labels.", no_args_is_help=True
)

MAX_TOP = 1000
TABLES = (".csv", ".tsv", ".xlsx")
SEEN_BY_SHIPPED = re.compile("ewt-(ud-)?(train|dev)")
Tagset = StrEnum("Tagset", ["penn", "universal", "upos", "xpos"])
Input = StrEnum("Input", ["text", "lines", "tokens", "conllu"])
Format = StrEnum("Format", ["slash", "tsv", "csv", "conllu", "jsonl", "json"])

CorpusArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS...",
        help="Files or folders of CoNLL-U, columns or word/TAG text; treebank, ewt, ewt-dev, "
        "ewt-test or masc; or a tagged corpus of NLTK's.",
    ),
]
TagsetOption = Annotated[
    Tagset | None,
    typer.Option(
        case_sensitive=False,
        help="Universal tags (CoNLL-U's UPOS, and its default), or Penn or other tags (XPOS).",
    ),
]
TagColumn = Annotated[
    str | None,
    typer.Option(metavar="NAME|N", help="The column of tags: its heading, or its number from 1."),
]
Textbook = Annotated[
    bool,
    typer.Option("--textbook", help="Train the plain HMM: tags as states, additive smoothing."),
]


@app.command()
def train(
    corpus: CorpusArgument,
    output: options.SaveModel,
    tagset: TagsetOption = None,
    tag_column: TagColumn = None,
    textbook: Textbook = False,
    threads: options.Threads = None,  # Training needs one, which any limit allows.
    as_json: options.Json = False,
) -> None:
    """Train a tagger on tagged sentences, in any language."""
    from applications.pos.model import TaggingModel
    from applications.pos.settings import Settings

    options.check_outputs(_files(map(Path, corpus)), output, writes=[".hmm"])
    sentences = _read(corpus, tagset, tag_column)
    tagger = TaggingModel.train(sentences, Settings.textbook() if textbook else None)
    tagger.save(output)
    sizes = {
        "sentences": len(sentences),
        "tokens": sum(map(len, sentences)),
        "words": len(tagger.vocabulary),
        "tags": len(tagger.tags),
        "states": tagger.hmm.n_states,
    }
    if as_json:
        say_json({"model": output, "tagset": tagger.tagset, **sizes})
    else:
        say(f"Saved {output}: " + ", ".join(f"{size:,} {name}" for name, size in sizes.items()))


@app.command()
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
    summed = as_json and output is not None and str(output) != "-"
    if as_json and not summed:
        options.refuse_unused(context, "with --json and no output file", "--format")
        form = Format.json
    given = files or [Path("-")]
    writes = [f".{name}" for name in Format if name != "slash"]
    options.check_outputs([*_files(given), model], output, plot=plot, writes=writes)

    from applications.pos import inputs, stream, write

    own = _tagger(model, tagset, "xpos") if model else None
    kind, english = cast("Layout | None", layout), own is None or own.english
    if text is None:
        sentences = _sentences(given, column, by, kind, english)
    else:  # Bytes that the shell could not decode arrive as unwritable characters.
        typed = io.StringIO(text.encode(errors="replace").decode(), newline=None)
        sentences = inputs.from_text(typed, kind, english)
    head = list(islice(sentences, 1))
    name = _format(form, output, any(each.lines for each in head), confidence, top)
    tagger = own or _tagger(None, tagset, "upos" if name == "conllu" else "xpos")

    totals: Counter[str] = Counter(sentences=0, tokens=0)
    first: list[str] = []

    def counted() -> Iterator["Sentence"]:
        for sentence in chain(head, sentences):
            totals["sentences"] += bool(sentence.words)
            totals["tokens"] += len(sentence.words)
            first.extend(() if first else sentence.words)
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
            from applications.pos.plot import plot_tag_probabilities

            plot_tag_probabilities(tagger, first).save(plot)
    if summed:
        say_json({"output": output, "tagset": tagger.tagset, **totals})


@app.command()
def evaluate(
    context: typer.Context,
    corpus: CorpusArgument,
    model: options.Model = None,
    tagset: TagsetOption = None,
    tag_column: TagColumn = None,
    holdout: Annotated[
        float | None,
        typer.Option(help="Train on the corpus but for this last share, such as 0.1; score that."),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate on the corpus in this many parts.")
    ] = None,
    textbook: Textbook = False,
    plot: options.Plot = None,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a tagger on tagged sentences; --plot draws the confusion matrix."""
    if sum(choice is not None for choice in (model, holdout, folds)) > 1:
        raise InputError("give only one of --model, --holdout and --folds")
    if holdout is None and folds is None:
        options.refuse_unused(context, "without --holdout or --folds", "--textbook")
    options.check_outputs([*map(Path, corpus), model], plot=plot)

    from applications.pos import show
    from applications.pos.evaluate import Evaluation, cross_validate, evaluate_tagger
    from applications.pos.model import TaggingModel
    from applications.pos.settings import Settings

    settings = Settings.textbook() if textbook else None
    if folds is not None:
        parts = cross_validate(_read(corpus, tagset, tag_column), folds, settings, threads=threads)
    elif holdout is not None:
        training, test = _read(corpus, tagset, tag_column).split(holdout)
        parts = [evaluate_tagger(TaggingModel.train(training, settings), test, threads=threads)]
    else:
        parts = [
            evaluate_tagger(*_tagger_and_test(corpus, model, tagset, tag_column), threads=threads)
        ]
    result = Evaluation.pooled(parts)
    if plot:
        from applications.pos.plot import plot_confusion

        plot_confusion(result).save(plot)
    by_fold = [part.accuracy for part in parts] if folds else []
    if as_json:
        say_json(show.summary(result, by_fold))
    else:
        show.say_scores(result, by_fold)


def _files(paths: Iterable[Path]) -> list[Path]:
    from applications.pos.read import files_in

    return [file for path in paths for file in files_in(path)]


def _sentences(
    given: list[Path], column: str | None, by: str | None, layout: "Layout | None", english: bool
) -> Iterator["Sentence"]:
    from applications.pos import inputs

    files = _files(given)
    if column is None:
        for file in files if layout is None else ():
            if file.name.lower().removesuffix(".gz").endswith(TABLES):
                raise InputError(
                    f"{file}: this is a table; name its column of text with --column, "
                    "or tag all of it with --input text"
                )
        return inputs.from_files(files, layout, english, named=len(files) > 1 or files != given)
    if len(files) > 1:
        raise InputError("--column reads one table at a time")

    from applications.tables import read_table

    table = read_table(files[0], [column])
    note(table.description)
    return inputs.from_table(table, column, by, layout, english)


def _read(
    corpus: list[str], tagset: str | None, column: str | None, default: str | None = None
) -> "Corpus":
    from applications.pos.corpus import tagset_named
    from applications.pos.read import read_corpus

    sentences = read_corpus(corpus, tagset or default, tag_column=column)
    for line in sentences.description.splitlines():
        note(line)
    if tagset and sentences.tagset != tagset_named(tagset):
        raise InputError(f"{corpus[0]}: its tags are not {tagset}; leave out --tagset")
    return sentences


def _tagger(model: Path | None, tagset: str | None, default: str) -> "TaggingModel":
    from applications.pos.corpus import tagset_named
    from applications.pos.model import TaggingModel

    tagger = TaggingModel.load(model) if model else TaggingModel.shipped(tagset or default)
    if tagset and tagger.tagset != tagset_named(tagset):
        raise InputError(f"{model}: its tags are {tagger.tagset}, not {tagset}; leave out --tagset")
    return tagger


def _tagger_and_test(
    corpus: list[str], model: Path | None, tagset: str | None, column: str | None
) -> tuple["TaggingModel", "Corpus"]:
    if corpus == ["ewt"] and not Path("ewt").is_file():
        corpus = ["ewt-test"]
        note("Scoring the test part of EWT.")
    if model:
        tagger = _tagger(model, tagset, "upos")
        sentences = _read(corpus, None, column, tagger.tagset)
    else:
        sentences = _read(corpus, tagset, column)
        tagger = _tagger(None, None, sentences.tagset)
        note(
            "Scoring the shipped English tagger. To train on this corpus, add --holdout or --folds."
        )
        if any(map(SEEN_BY_SHIPPED.search, corpus)):
            note("It was trained on this part of EWT, so the score flatters it; use ewt-test.")
    # Any two kinds of span label share "O", which may be most of the tags.
    tags = [tag for sentence in sentences for _, tag in sentence if tag != "O"]
    own = set(tagger.tags)
    foreign = [tag for tag in tags if tag not in own and "B" + tag[1:] not in own]
    if 2 * len(foreign) > len(tags):
        raise InputError(
            f"{corpus[0]}: most of its tags, such as {foreign[0]!r}, are not among the tagger's, "
            f"such as {tagger.tags[0]!r}; choose another --tag-column, train a tagger on these "
            "tags, or use --holdout or --folds"
        )
    return tagger, sentences


def _format(
    form: str | None, output: Path | None, is_conllu: bool, confidence: bool, top: int | None
) -> str:
    suffix = output.suffix.lower()[1:] if output else ""
    by_name = suffix if suffix in list(Format) else None
    if form and by_name and form != by_name:
        raise InputError(f"{output}: its name says {by_name}, but --format says {form}")
    name = form or by_name or ("conllu" if is_conllu else "slash")
    if top and not name.startswith("json") and (name != "slash" or confidence):
        raise InputError("--top needs JSON, or --format slash without --confidence")
    return name
