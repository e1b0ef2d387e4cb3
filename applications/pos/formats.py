"""Tagged text that is no table: bracketed trees, word/TAG and word_TAG."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from applications.pos.corpus import TaggedSentence
from applications.reading import name_of
from applications.tables import FORMULA
from hmmcore import InputError
from hmmcore.support import FilePath

Line = tuple[int, str]  # Its number, from 1, and its text without the line end.

_LEAF = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\s*\)")
_TREE_START = re.compile(r"\(\s*(\(|[A-Z][^\s()]* *($|\())")
_JOINED = {"/": re.compile(r".+/[^\d/][^/]*"), "_": re.compile(r".+_[^\d_][^_]*")}


class LineError(InputError):
    """A malformed line. The caller, who knows the file, puts its name in front."""

    def __init__(self, number: int, cause: str) -> None:
        super().__init__(f"line {number}: {cause}")


@contextmanager
def naming(file: FilePath) -> Iterator[None]:
    """Put the name of a file before any complaint about one of its lines."""
    try:
        yield
    except LineError as error:
        raise InputError(f"{name_of(file)}, {error}") from None


def numbered(lines: Iterable[str]) -> Iterator[Line]:
    """Number lines, and strip their ends and the byte-order marks that `cat` leaves."""
    return enumerate((line.removeprefix("\ufeff").rstrip("\r\n") for line in lines), 1)


def has_trees(head: list[str]) -> bool:
    """Tell whether a file's first lines are bracketed trees."""
    return bool(head and _TREE_START.match(head[0]) and _LEAF.search(" ".join(head)))


def joining_mark(head: list[str]) -> str | None:
    """Return the mark that joins words to their tags in a file's first lines, if one does."""
    items = [item for line in head for item in line.split()]
    counts = {mark: len(list(filter(each.fullmatch, items))) for mark, each in _JOINED.items()}
    mark = max(counts, key=counts.__getitem__)
    rows = len(items) == len(head) and all("," in item or ";" in item for item in items)
    return mark if 3 * counts[mark] > 2 * len(items) and not rows else None


def parse_trees(lines: Iterable[Line]) -> Iterator[TaggedSentence]:
    """Read the leaves of Penn Treebank trees, without the traces, which are not words."""
    depth, tree, first = 0, [], 0
    for number, line in lines:
        if depth == 0:
            first = number
        tree.append(line)
        depth += line.count("(") - line.count(")")
        if depth < 0:
            raise LineError(number, "a bracket closes that never opened")
        if depth == 0:
            yield [(word, tag) for tag, word in _LEAF.findall(" ".join(tree)) if tag != "-NONE-"]
            tree = []
    if depth:
        raise LineError(first, "the tree that begins here never closes")


def parse_joined(lines: Iterable[Line], mark: str) -> Iterator[TaggedSentence]:
    """Read a sentence from each line, with `mark` between each word and its tag."""
    for number, line in lines:
        sentence = []
        for item in line.split():
            word, _, tag = item.rpartition(mark)  # A word may hold the mark itself.
            if not (word and tag):
                raise LineError(number, f"expected word{mark}TAG, not {item!r:.40}")
            sentence.append((word, tag))
        yield sentence


def guarded(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would compute."""
    return "'" + cell if FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """Undo `guarded`."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell
