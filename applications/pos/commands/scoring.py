"""`hmm pos evaluate`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from applications import options, pos
from applications.pos.commands.shared import (
    CorpusArgument,
    TagColumn,
    TagsetOption,
    Textbook,
    load_tagger,
    read_tagged,
)
from applications.terminal import note, say_json
from hmmcore import InputError

SEEN_BY_SHIPPED = re.compile("ewt-(ud-)?(train|dev)")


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

    settings = pos.Settings.textbook() if textbook else None
    if folds is not None:
        sentences = read_tagged(corpus, tagset, tag_column)
        parts = pos.cross_validate(sentences, folds, settings, threads=threads)
    else:
        if holdout is not None:
            training, test = read_tagged(corpus, tagset, tag_column).split(holdout)
            tagger = pos.TaggingModel.train(training, settings)
        else:
            tagger, test = _tagger_and_test(corpus, model, tagset, tag_column)
        parts = [pos.evaluate_tagger(tagger, test, threads=threads)]
    result = pos.Evaluation.pooled(parts)
    if plot:
        pos.plot_confusion(result).save(plot)
    by_fold = [part.accuracy for part in parts] if folds else []
    if as_json:
        say_json(show.summary(result, by_fold))
    else:
        show.say_scores(result, by_fold)


def _tagger_and_test(
    corpus: list[str], model: Path | None, tagset: str | None, column: str | None
) -> tuple["pos.TaggingModel", "pos.Corpus"]:
    if corpus == ["ewt"] and not Path("ewt").is_file():
        corpus = ["ewt-test"]
        note("Scoring the test part of EWT.")
    if model:
        tagger = load_tagger(model, tagset, "upos")
        sentences = read_tagged(corpus, None, column, tagger.tagset)
    else:
        sentences = read_tagged(corpus, tagset, column)
        tagger = load_tagger(None, None, sentences.tagset)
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
