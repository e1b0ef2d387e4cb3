"""Tagged text that is no table: bracketed trees, word/TAG and word_TAG."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from applications.pos.corpus import TaggedSentence
from applications.tables import FORMULA
from hmmcore import InputError

Line = tuple[str, str]  # Its place, with which to begin a message, and its text.

_LEAF = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\s*\)")
_TREE_START = re.compile(r"\(\s*(\(|[A-Z][^\s()]* *($|\())")
_JOINED = {"/": re.compile(r".+/[^\d/][^/]*"), "_": re.compile(r".+_[^\d_][^_]*")}


def placed(lines: Iterable[str], name: str) -> Iterator[Line]:
    """Give lines their places, and strip their ends and the byte-order marks that `cat` leaves."""
    for number, line in enumerate(lines, 1):
        yield f"{name}, line {number}", line.removeprefix("\ufeff").rstrip("\r\n")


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
    depth, tree = 0, []
    for place, line in lines:
        tree.append((place, line))
        depth += line.count("(") - line.count(")")
        if depth < 0:
            raise InputError(f"{place}: a bracket closes that never opened")
        if depth == 0:
            leaves = _LEAF.findall(" ".join(text for _, text in tree))
            yield [(word, tag) for tag, word in leaves if tag != "-NONE-"]
            tree = []
    if tree:
        raise InputError(f"{tree[0][0]}: the tree that begins here never closes")


def parse_joined(lines: Iterable[Line], mark: str) -> Iterator[TaggedSentence]:
    """Read a sentence from each line, with `mark` between each word and its tag."""
    for place, line in lines:
        items = [item.rpartition(mark) for item in line.split()]  # A word may hold the mark itself.
        if (bad := next(filterfalse(all, items), None)) is not None:
            raise InputError(f"{place}: expected word{mark}TAG, not {''.join(bad)!r:.40}")
        yield [(word, tag) for word, _, tag in items]


def guarded(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would compute."""
    return "'" + cell if FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """Undo `guarded`."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell
