"""Finding and reading corpora to learn from."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import hmm_datasets
from applications.pos import conllu, formats
from applications.pos.corpus import Corpus, TaggedSentence, Tagset, tagset_named, tagset_of
from hmmcore import InputError
from hmmcore.support import FilePath

EWT_PARTS = {"ewt": "train", "ewt-train": "train", "ewt-dev": "dev", "ewt-test": "test"}
SAMPLE_LINES = 200  # The layout is detected from this many.
MANY_TAGS = 100  # With fewer, a small corpus may really have more tags than words.
PROSE_LENGTHS = 6  # Lines of so many different lengths, in words, are no rows of a table.
_NAME = re.compile(r"[a-z][a-z0-9_-]*")
_NO_TEXT = re.compile(r"\.|__MACOSX$|(readme|licen[cs]e|thumbs\.db|desktop\.ini)\b", re.IGNORECASE)


def read_corpus(
    source: FilePath | Iterable[FilePath],
    tagset: str | None = None,
    *,
    tag_column: str | int | None = None,
) -> Corpus:
    """Read tagged sentences from files, or from a corpus given by name.

    Args:
        source: A file of CoNLL-U, columns, word/TAG text or bracketed trees; a folder or a list of
            such files; "-" for standard input; "masc", which is embedded; "treebank", "ewt",
            "ewt-dev" or "ewt-test", which are downloaded if need be; or the name of a tagged corpus
            that NLTK has on disk.
        tagset: The column to read from CoNLL-U: "upos" (the default) or "xpos".
        tag_column: The heading of the column that holds the tags, or its number from 1.

    Example:
        >>> read_corpus("masc")[0][:2]
        [('Introduction', 'NNP'), ('Older', 'JJR')]
    """
    if not isinstance(source, str | os.PathLike):
        if not isinstance(source, Iterable) or isinstance(source, bytes):
            raise InputError(f"expected a file or the name of a corpus, not {source!r:.80}")
        return _joined([read_corpus(each, tagset, tag_column=tag_column) for each in source])
    wanted = tagset_named(tagset) if tagset else None
    column = None if tag_column is None else str(tag_column)
    path = Path(source)
    ours = source in ("treebank", "masc", *EWT_PARTS) and not path.is_file()
    if isinstance(source, str) and (ours or (_NAME.fullmatch(source) and not path.exists())):
        return read_named(source, wanted, column)
    return _joined([_read_file(file, wanted, column) for file in files_in(path)])


def read_named(name: str, tagset: Tagset | None = None, column: str | None = None) -> Corpus:
    """Read the corpus of that name, whatever files the current folder has."""
    if name in EWT_PARTS:
        file = hmm_datasets.fetch("ewt") / f"en_ewt-ud-{EWT_PARTS[name]}.conllu"
        return replace(_read_file(file, tagset, column), description="")
    _refuse_column(name, column)
    if name == "masc":
        return replace(_read_file(hmm_datasets.embedded(name), tagset, None), description="")
    if name == "treebank":
        return _corpus(name, _treebank(hmm_datasets.fetch(name)))
    return _corpus(name, _from_nltk(name))


def files_in(path: Path) -> list[Path]:
    """Return a file, or all the files under a folder but hidden ones, READMEs and licences."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file() and not any(map(_NO_TEXT.match, file.relative_to(path).parts))
    ]
    if not files:
        raise InputError(f"{path}: this folder has no files")
    return files


def _read_file(path: Path, wanted: Tagset | None, column: str | None) -> Corpus:
    from applications.pos.columns import parse_columns
    from applications.tables import read_source

    source = read_source(path)
    name, texts = source.name, source.text.split("\n")
    lines, head = formats.placed(texts, name), texts[:SAMPLE_LINES]
    filled = [text for text in head if text.strip() and not text.startswith("# ")]
    if conllu.is_named(path) or any(map(conllu.is_conllu, head)):
        field = conllu.field_named(column) if column else wanted or "upos"
        corpus = _corpus(name, conllu.parse_conllu(lines, field))
        description = f"{name}: CoNLL-U, with the tags from {field.upper()}"
        return Corpus(corpus, "upos" if field == "upos" else "xpos", description=description)
    if formats.has_trees(filled) or not filled:
        _refuse_column(name, column)
        return _corpus(name, formats.parse_trees(lines))
    if mark := formats.joining_mark(filled):
        _refuse_column(name, column)
        return _corpus(name, formats.parse_joined(lines, mark))
    try:
        sentences, description = parse_columns(source, column, wanted)
    except InputError as error:
        if len({len(text.split()) for text in filled if "\t" not in text}) < PROSE_LENGTHS:
            raise
        formats_read = "CoNLL-U, a word and its tag on each line, word/TAG or bracketed trees"
        raise InputError(f"{name}: this text has no tags; expected {formats_read}") from error
    return replace(_corpus(name, sentences), description=description)


def _refuse_column(name: str, column: str | None) -> None:
    if column is not None:
        raise InputError(f"{name}: it has no columns to choose from; leave out --tag-column")


def _joined(parts: list[Corpus]) -> Corpus:
    if not parts:
        raise InputError("there are no files to read")
    sentences = [sentence for part in parts for sentence in part]
    tagset: Tagset = "upos" if all(part.tagset == "upos" for part in parts) else "xpos"
    description = "\n".join(part.description for part in parts if part.description)
    return Corpus(sentences, tagset, description=description)


def _corpus(name: str, sentences: Iterable[TaggedSentence]) -> Corpus:
    filled = [sentence for sentence in sentences if sentence]
    if not filled:
        raise InputError(f"{name}: there are no tagged words in it")
    tags = {tag for each in filled for _, tag in each}
    if len(tags) > MANY_TAGS and len(tags) > len({word for each in filled for word, _ in each}):
        raise InputError(f"{name}: it has more tags than words; words come first, and tags second")
    return Corpus(filled, tagset_of(tags))


def _treebank(place: Path) -> Iterator[TaggedSentence]:
    """Read NLTK's treebank sample, zipped or unpacked, without the cost of importing NLTK."""
    try:
        root: Any = place if place.is_dir() else zipfile.Path(place, "treebank/")
        for file in sorted((root / "combined").iterdir(), key=lambda file: file.name):
            if file.name.endswith(".mrg"):
                lines = file.read_text(encoding="utf-8").splitlines()
                yield from formats.parse_trees(formats.placed(lines, str(file)))
    except zipfile.BadZipFile as error:
        raise InputError(f"{place}: the archive is damaged; delete it and try again") from error


def _from_nltk(name: str) -> list[TaggedSentence]:
    corpora = import_module("nltk.corpus")  # The attribute `nltk.corpus` is only a stand-in.
    reader = vars(corpora).get(name)
    if not isinstance(reader, corpora.LazyCorpusLoader | corpora.CorpusReader):
        raise InputError(
            f"{name}: neither a file nor the name of a corpus "
            "(treebank, ewt, ewt-dev, ewt-test, masc, or one of NLTK's)"
        )
    try:
        # Some corpora leave a stray token untagged.
        return [
            [pair for pair in each if pair[1] and pair[1] != "-NONE-"]
            for each in reader.tagged_sents()
        ]
    except LookupError:
        raise InputError(
            f"{name}: NLTK does not have this corpus on disk; run: python -m nltk.downloader {name}"
        ) from None
    except (AttributeError, ValueError, NotImplementedError):
        raise InputError(f"{name}: this NLTK corpus has no tagged sentences") from None
