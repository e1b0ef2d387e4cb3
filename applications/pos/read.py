"""Finding and reading corpora to learn from, and text to tag."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TextIO

import hmm_datasets
from applications.pos import formats
from applications.pos.corpus import Corpus, TaggedSentence, Tagset, tagset_named, tagset_of
from applications.pos.text import Sentence, split_line, split_sentences
from applications.reading import name_of, open_text
from hmmcore import InputError
from hmmcore.support import FilePath

Layout = Literal["text", "lines", "tokens", "conllu"]

EWT_PARTS = {"ewt": "train", "ewt-train": "train", "ewt-dev": "dev", "ewt-test": "test"}
MANY_TAGS = 100  # With fewer, a small corpus may really have more tags than words.
PIECE = 1 << 16  # Characters of raw text read at once, so that a file with no line ends streams.
_NAME = re.compile(r"[a-z][a-z0-9_-]*")


def read_corpus(source: FilePath, tagset: str | None = None) -> Corpus:
    """Read tagged sentences from a file, or from a corpus given by name.

    Args:
        source: A file of CoNLL-U, two columns, word/TAG text or bracketed trees; "-" for standard
            input; "masc", which is embedded; "treebank", "ewt", "ewt-dev" or "ewt-test", which are
            downloaded if need be; or the name of a tagged corpus that NLTK has on disk.
        tagset: The column to read from CoNLL-U: "upos" (the default) or "xpos".

    Example:
        >>> read_corpus("masc")[0][:2]
        [('Introduction', 'NNP'), ('Older', 'JJR')]
    """
    wanted = tagset_named(tagset) if tagset else None
    if isinstance(source, str) and _NAME.fullmatch(source) and not Path(source).is_file():
        return read_named(source, wanted)
    return _read_file(Path(source), wanted)


def read_named(name: str, tagset: Tagset | None = None) -> Corpus:
    """Read the corpus of that name, whatever files the current folder has."""
    if name == "treebank":
        return _corpus(name, _treebank(hmm_datasets.fetch(name)))
    if name == "masc":
        return _read_file(hmm_datasets.embedded(name), tagset)
    if name in EWT_PARTS:
        return _read_file(hmm_datasets.fetch("ewt") / f"en_ewt-ud-{EWT_PARTS[name]}.conllu", tagset)
    return _corpus(name, _from_nltk(name))


def _read_file(path: Path, wanted: Tagset | None) -> Corpus:
    with _naming(path), open_text(path) as text:
        lines = _numbered(text)
        head = list(islice(lines, formats.SAMPLE_LINES))
        if _named_conllu(path) or any(formats.is_conllu(line) for _, line in head):
            column = wanted or "upos"
            return _corpus(name_of(path), formats.parse_conllu(chain(head, lines), column), column)
        return _corpus(name_of(path), formats.parse_tagged(chain(head, lines)))


@contextmanager
def open_sentences(
    source: FilePath | TextIO, layout: Layout | None = None
) -> Iterator[tuple[Layout, Iterator[Sentence]]]:
    """Open a file or a stream of text to tag, and give its layout and a stream of its sentences.

    Without `layout`, it is CoNLL-U if its name or its first lines say so, and otherwise raw text.
    """
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            name, text = name_of(source), stack.enter_context(open_text(source, live=True))
        else:
            name, text = "the text", source
        stack.enter_context(_naming(name))
        head = []
        while layout is None:  # Read no further than need be: a pipe may be waiting for an answer.
            line = text.readline(PIECE)
            if line.startswith("#") and len(line) == PIECE and not line.endswith("\n"):
                line += text.readline()  # A CoNLL-U comment must stay whole.
            head.append(line)
            if _named_conllu(name) or formats.is_conllu(line):
                layout = "conllu"
            elif line[:1] not in ("#", "\n") or len(head) >= formats.SAMPLE_LINES:
                layout = "text"
        yield layout, _sentences(head, text, layout)


def _sentences(head: list[str], text: TextIO, layout: Layout) -> Iterator[Sentence]:
    if layout == "text":
        yield from split_sentences(_pieces(chain(head, iter(lambda: text.readline(PIECE), ""))))
    elif layout == "lines":
        yield from map(split_line, text)
    elif layout == "tokens":
        yield from (Sentence(line.split()) for line in text)
    else:
        for block in formats.conllu_blocks(_numbered(chain(head, text))):
            words = [fields[formats.FORM] for _, fields in formats.conllu_words(block)]
            yield Sentence(words, lines=[line for _, line in block])


def _pieces(reads: Iterable[str]) -> Iterator[str]:
    """Move each cut in a long line back to the last space."""
    held = ""
    for read in reads:
        piece, held = held + read, ""
        if len(read) == PIECE and not read.endswith("\n") and " " in piece.strip():
            cut = piece.rstrip().rindex(" ")
            piece, held = piece[:cut], piece[cut:]
        yield piece
    yield held


def _numbered(lines: Iterable[str]) -> Iterator[formats.Line]:
    # Joining files with `cat` leaves their byte-order marks at the start of lines.
    return enumerate((line.removeprefix("\ufeff").rstrip("\r\n") for line in lines), 1)


def _named_conllu(file: FilePath) -> bool:
    return str(file).lower().removesuffix(".gz").endswith(".conllu")


@contextmanager
def _naming(file: FilePath) -> Iterator[None]:
    try:
        yield
    except formats.LineError as error:
        raise InputError(f"{name_of(file)}, {error}") from None


def _corpus(name: str, sentences: Iterable[TaggedSentence], column: Tagset | None = None) -> Corpus:
    filled = [sentence for sentence in sentences if sentence]
    if not filled:
        raise InputError(f"{name}: there are no tagged words in it")
    tags = {tag for each in filled for _, tag in each}
    if len(tags) > MANY_TAGS and len(tags) > len({word for each in filled for word, _ in each}):
        raise InputError(f"{name}: it has more tags than words; words come first, and tags second")
    return Corpus(filled, column or tagset_of(tags))


def _treebank(place: Path) -> Iterator[TaggedSentence]:
    """Read NLTK's treebank sample, zipped or unpacked, without the cost of importing NLTK."""
    try:
        root: Any = place if place.is_dir() else zipfile.Path(place, "treebank/")
        for file in sorted((root / "combined").iterdir(), key=lambda file: file.name):
            if file.name.endswith(".mrg"):
                with _naming(str(file)):
                    yield from formats.parse_trees(_numbered(file.read_text().splitlines()))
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
