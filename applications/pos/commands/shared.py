"""The options, corpora and taggers that the commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from applications import pos
from applications.terminal import note
from hmmcore import InputError

CorpusArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS...",
        help="Files or folders of CoNLL-U, columns or word/TAG text; treebank, ewt, ewt-dev, "
        "ewt-test or masc; or a tagged corpus of NLTK's.",
    ),
]
TagsetOption = Annotated[
    Literal["penn", "universal", "upos", "xpos"] | None,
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


def all_files(paths: Iterable[Path]) -> list[Path]:
    """Return the files, with each folder replaced by the files under it."""
    from applications.pos.read import files_in

    return [file for path in paths for file in files_in(path)]


def read_tagged(
    corpus: list[str], tagset: str | None, column: str | None, default: str | None = None
) -> "pos.Corpus":
    """Read a tagged corpus, say how it was read, and check it against `--tagset`."""
    from applications.pos.corpus import tagset_named

    sentences = pos.read_corpus(corpus, tagset or default, tag_column=column)
    for line in sentences.description.splitlines():
        note(line)
    if tagset and sentences.tagset != tagset_named(tagset):
        raise InputError(f"{corpus[0]}: its tags are not {tagset}; leave out --tagset")
    return sentences


def load_tagger(model: Path | None, tagset: str | None, default: str) -> "pos.TaggingModel":
    """Return the tagger in `model`, or else a shipped one."""
    from applications.pos.corpus import tagset_named

    tagger = pos.TaggingModel.load(model) if model else pos.TaggingModel.shipped(tagset or default)
    if tagset and tagger.tagset != tagset_named(tagset):
        raise InputError(f"{model}: its tags are {tagger.tagset}, not {tagset}; leave out --tagset")
    return tagger
