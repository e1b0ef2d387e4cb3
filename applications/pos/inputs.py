"""Reading the text to tag, from files, folders, a pipe or a table, as a stream of sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from applications.pos import boundaries, conllu
from applications.pos.formats import placed
from applications.pos.text import Sentence, split_line, split_sentences
from applications.reading import name_of, open_text

if TYPE_CHECKING:
    from applications.tables import Table

Layout = Literal["text", "lines", "tokens", "conllu"]

PIECE = 1 << 16  # Characters of raw text read at once, so that a file with no line ends streams.
MOST_COMMENTS = 200  # So many lines that begin with "#" are not the start of CoNLL-U.


def from_files(
    files: Sequence[Path], layout: Layout | None, english: bool, *, named: bool
) -> Iterator[Sentence]:
    """Yield the sentences of each file in turn. With `named`, each has its file as its origin."""
    for file in files:
        with open_text(file, live=True) as text:
            own = layout or ("conllu" if conllu.is_named(file) else None)
            sentences = from_text(text, own, english, name_of(file))
            origin = {"file": name_of(file)}
            yield from (replace(each, origin=origin) for each in sentences) if named else sentences


def from_table(
    table: "Table", column: str, by: str | None, layout: Layout | None, english: bool
) -> Iterator[Sentence]:
    """Yield the sentences in a column. Their origin is the cell under `by`, or all the others."""
    text_at = table.position(column)
    kept = [table.position(by)] if by else [n for n in range(len(table.headings)) if n != text_at]
    cells = {table.headings[at] or f"column_{at + 1}": table.column(at) for at in kept}
    cells = cells if by else {"row": [str(row + 1) for row in range(len(table))]} | cells
    for row, text in enumerate(table.column(text_at)):
        origin = {name: values[row] for name, values in cells.items()}
        lines = (line + "\n" for line in text.splitlines())
        sentences = list(_sentences(lines, layout or "text", english, table.place(row)))
        for sentence in sentences or [Sentence([])]:
            yield replace(sentence, origin=origin)


def from_text(
    text: TextIO, layout: Layout | None, english: bool = True, name: str = "the text"
) -> Iterator[Sentence]:
    """Yield the sentences of a stream: without `layout`, raw text unless it is CoNLL-U."""
    head = []
    while layout is None:  # Read no further than need be: a pipe may be waiting for an answer.
        line = text.readline(PIECE)
        if line.startswith("#") and len(line) == PIECE and not line.endswith("\n"):
            line += text.readline()  # A CoNLL-U comment must stay whole.
        head.append(line)
        if conllu.is_conllu(line):
            layout = "conllu"
        elif line[:1] not in ("#", "\n") or len(head) >= MOST_COMMENTS:
            layout = "text"
    if layout == "text":
        lines = _pieces(chain(head, iter(lambda: text.readline(PIECE), "")))
        return _sentences(lines, layout, english, name)
    return _sentences(chain(head, text), layout, english, name)


def _sentences(
    lines: Iterable[str], layout: Layout, english: bool, name: str
) -> Iterator[Sentence]:
    if layout == "text":
        yield from split_sentences(lines, boundaries.shipped(english))
    elif layout == "lines":
        yield from (split_line(line, boundaries.shipped(english)) for line in lines)
    elif layout == "tokens":
        yield from (Sentence(line.split()) for line in lines)
    else:
        for block in conllu.blocks(placed(lines, name)):
            words = [fields[conllu.FORM] for _, fields in conllu.words(block)]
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
