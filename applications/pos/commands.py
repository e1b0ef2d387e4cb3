"""`hmm pos`: train a tagger, tag text, and score a tagger."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from applications import options
from applications.reading import stdin_paused
from applications.terminal import note, say, say_json, say_table
from hmmcore import InputError

if TYPE_CHECKING:
    from applications.pos.corpus import Corpus
    from applications.pos.evaluate import Evaluation
    from applications.pos.model import TaggingModel
    from applications.pos.read import Layout

app = typer.Typer(help="Tag words with their parts of speech.", no_args_is_help=True)

MAX_BEST = 1000
Tagset = StrEnum("Tagset", ["penn", "universal", "upos", "xpos"])
Input = StrEnum("Input", ["text", "lines", "tokens", "conllu"])
Format = StrEnum("Format", ["slash", "tsv", "conllu", "jsonl"])

CorpusArgument = Annotated[
    str,
    typer.Argument(
        metavar="CORPUS",
        help="A file of CoNLL-U, two columns or word/TAG text; treebank, ewt, ewt-dev, ewt-test "
        "or masc; or a tagged corpus of NLTK's.",
    ),
]
TagsetOption = Annotated[
    Tagset | None,
    typer.Option(
        case_sensitive=False,
        help="Universal tags (CoNLL-U's UPOS, and its default), or Penn or other tags (XPOS).",
    ),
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
    textbook: Textbook = False,
    as_json: options.Json = False,
) -> None:
    """Train a tagger on tagged sentences, in any language."""
    from applications.pos.model import TaggingModel
    from applications.pos.settings import Settings

    options.check_outputs([Path(corpus)], output)
    sentences = _read(corpus, tagset)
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
    file: Annotated[
        Path | None, typer.Argument(help="The text to tag; by default, standard input (-).")
    ] = None,
    text: Annotated[str | None, typer.Option(help="Tag this text instead of a file.")] = None,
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
    best: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_BEST, help="Give this many taggings of each sentence."),
    ] = None,
    output: options.Output = None,
    plot: options.Plot = None,
) -> None:
    """Tag text. Without --model it must be English; --plot draws the first sentence."""
    if text is not None and file is not None:
        raise InputError("give a file or --text, not both")
    if text is None and file is None and sys.stdin.isatty():
        raise InputError('nothing to tag; give a file, --text "...", or - to type the text')
    options.check_outputs([file, model], output, plot=plot)

    from applications.pos import read, stream, write

    source: Path | io.StringIO = file or Path("-")
    if text is not None:  # Bytes that the shell could not decode arrive as unwritable characters.
        source = io.StringIO(text.encode(errors="replace").decode(), newline=None)
    opened = read.open_sentences(source, cast("Layout | None", layout))
    with opened as (found, sentences), options.open_output(output) as out:
        name = _format(form, output, found, confidence, best)
        tagger = _tagger(model, tagset, "upos" if name == "conllu" else "xpos")
        paused = stdin_paused if str(source) == "-" else bool
        first: list[str] = []
        for answers in stream.tag_stream(
            tagger, sentences, confidence=confidence, best=best, paused=paused
        ):
            out.write("".join(map(write.WRITERS[name], answers)))
            out.flush()
            first = first or next((a.sentence.words for a in answers if a.sentence.words), [])
        if plot:
            from applications.pos.plot import plot_tag_probabilities

            plot_tag_probabilities(tagger, first).save(plot)


@app.command()
def evaluate(
    corpus: CorpusArgument,
    model: options.Model = None,
    tagset: TagsetOption = None,
    holdout: Annotated[
        float | None,
        typer.Option(help="Train on the corpus but for this last share, such as 0.1; score that."),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate on the corpus in this many parts.")
    ] = None,
    textbook: Textbook = False,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Score a tagger on tagged sentences; --plot draws the confusion matrix."""
    if sum(choice is not None for choice in (model, holdout, folds)) > 1:
        raise InputError("give only one of --model, --holdout and --folds")
    if textbook and holdout is None and folds is None:
        raise InputError("--textbook trains a tagger, so it needs --holdout or --folds")
    options.check_outputs([Path(corpus), model], plot=plot)

    from applications.pos.evaluate import Evaluation, cross_validate, evaluate_tagger
    from applications.pos.model import TaggingModel
    from applications.pos.settings import Settings

    settings = Settings.textbook() if textbook else None
    if folds is not None:
        parts = cross_validate(_read(corpus, tagset), folds, settings)
    elif holdout is not None:
        training, test = _read(corpus, tagset).split(holdout)
        parts = [evaluate_tagger(TaggingModel.train(training, settings), test)]
    else:
        parts = [evaluate_tagger(*_tagger_and_test(corpus, model, tagset))]
    result = Evaluation.pooled(parts)
    if plot:
        from applications.pos.plot import plot_confusion

        plot_confusion(result).save(plot)
    by_fold = [part.accuracy for part in parts] if folds else []
    if as_json:
        say_json(result.summary() | ({"folds": by_fold} if by_fold else {}))
    else:
        _say_scores(result, by_fold)


def _read(corpus: str, tagset: str | None) -> "Corpus":
    from applications.pos.corpus import tagset_named
    from applications.pos.read import read_corpus

    sentences = read_corpus(corpus, tagset)
    if tagset and sentences.tagset != tagset_named(tagset):
        raise InputError(
            f"{corpus}: it has one set of tags, and they are not {tagset}; leave out --tagset"
        )
    return sentences


def _tagger(model: Path | None, tagset: str | None, default: str) -> "TaggingModel":
    from applications.pos.corpus import tagset_named
    from applications.pos.model import TaggingModel

    tagger = TaggingModel.load(model) if model else TaggingModel.shipped(tagset or default)
    if tagset and tagger.tagset != tagset_named(tagset):
        raise InputError(f"{model}: its tags are {tagger.tagset}, not {tagset}; leave out --tagset")
    return tagger


def _tagger_and_test(
    corpus: str, model: Path | None, tagset: str | None
) -> tuple["TaggingModel", "Corpus"]:
    from applications.pos.read import read_corpus

    if corpus == "ewt" and not Path(corpus).is_file():
        corpus = "ewt-test"
        note("Scoring the test part of EWT.")
    if model:
        tagger = _tagger(model, tagset, "upos")
        sentences = read_corpus(corpus, tagger.tagset)
    else:
        sentences = _read(corpus, tagset)
        tagger = _tagger(None, None, sentences.tagset)
        note(
            "Scoring the shipped English tagger. To train on this corpus, add --holdout or --folds."
        )
    own = set(tagger.tags)
    foreign = [tag for sentence in sentences for _, tag in sentence if tag not in own]
    if 2 * len(foreign) > sum(map(len, sentences)):
        raise InputError(
            f"{corpus}: most of its tags, such as {foreign[0]!r}, are not among the tagger's, such "
            f"as {tagger.tags[0]!r}; train a tagger on these tags, or use --holdout or --folds"
        )
    return tagger, sentences


def _format(
    form: str | None, output: Path | None, layout: str, confidence: bool, best: int | None
) -> str:
    suffix = output.suffix.lower()[1:] if output else ""
    by_name = suffix if suffix in ("tsv", "conllu", "jsonl") else None
    name = form or by_name or ("conllu" if layout == "conllu" else "slash")
    if best and name != "jsonl" and (name != "slash" or confidence):
        raise InputError("--best needs --format jsonl, or --format slash without --confidence")
    return name


def _say_scores(result: "Evaluation", by_fold: list[float]) -> None:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.2%}"

    scores = sorted(result.summary()["per_tag"].items(), key=lambda item: -item[1]["tokens"])
    say_table(
        ["Tag", "Tokens", "Precision", "Recall", "F1"],
        [
            [name, f"{of['tokens']:,}", *(percent(of[k]) for k in ("precision", "recall", "f1"))]
            for name, of in scores
        ],
    )
    say()
    groups = [
        ("All", len(result.truth), result.accuracy),
        ("Known words", result.known.sum(), result.known_accuracy),
        ("Unknown words", (~result.known).sum(), result.unknown_accuracy),
        ("Confidence 0.99 or more", result.sure.sum(), result.sure_accuracy),
    ]
    say_table(["", "Tokens", "Accuracy"], [[name, f"{n:,}", percent(x)] for name, n, x in groups])
    if by_fold:
        say("\nFolds: " + " ".join(map(percent, by_fold)))
