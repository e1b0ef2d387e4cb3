"""Parsing the layouts that tagged text comes in. Each parser takes numbered lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from applications.pos.corpus import CONLLU_COLUMN, TaggedSentence, Tagset
from applications.tables import find_heading
from hmmcore import InputError

Line = tuple[int, str]  # Its number, from 1, and its text without the line end.

SAMPLE_LINES = 200  # The layout is told from this many lines.
CONLLU_WIDTH = 10
FORM = 1
WORD_HEADINGS = ("word", "words", "token", "tokens", "form")
TAG_HEADINGS = ("pos", "upos", "xpos", "postag", "pos_tag", "pos tag", "tag", "tags", "label")
_SENTENCE_HEADING = re.compile(r"sent(ence)?[\W_]*(id|idx|index|no|num|number)?\W*", re.IGNORECASE)
_FULL_STOPS = frozenset(".!?。")
# What a spreadsheet would compute, and not a plain "-", "-5" or "@name". TSV puts a "'" before it.
FORMULA = re.compile(r'"?(=.*\w|[-+@](?=.*\w).*[(|!=+*^&])')

_CONLLU_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_CONLLU_START = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){5}|# (sent_id|newdoc id) ?=")
_LEAF = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\s*\)")
_TREE_START = re.compile(r"\(\s*(\(|[A-Z][^\s()]* *($|\())")
_SLASHED = re.compile(r".+/[^\d/][^/]*")
_SEPARATORS = "\t;,| "
_QUOTED = r'"(?:[^"]|"")+"'


class LineError(InputError):
    """A malformed line. The caller, who knows the file, puts its name in front."""

    def __init__(self, number: int, cause: str) -> None:
        super().__init__(f"line {number}: {cause}")


def is_conllu(line: str) -> bool:
    """Tell whether a line could only be from a CoNLL-U file."""
    return _CONLLU_START.match(line) is not None


def conllu_blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Yield the lines of each CoNLL-U sentence, comments included."""
    block: list[Line] = []
    for line in lines:
        if line[1].strip():
            block.append(line)
        elif block:
            yield block
            block = []
    if block:
        yield block


def conllu_words(block: list[Line]) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the fields of each word: not comments, ranges or empty nodes."""
    expected = 1
    for number, line in block:
        if line.startswith("#"):  # A word that begins with "#" has its ID in front.
            continue
        fields = line.split("\t")
        if len(fields) != CONLLU_WIDTH and (
            len(fields) < CONLLU_WIDTH or "".join(fields[CONLLU_WIDTH:]).strip()
        ):
            raise LineError(number, f"CoNLL-U has 10 fields parted by tabs; found {len(fields)}")
        if fields[0] == str(expected):
            if not fields[FORM]:
                raise LineError(number, "the word is empty")
            expected += 1
            yield number, fields
        elif fields[0].isdecimal() or not _CONLLU_ID.fullmatch(fields[0]):
            hint = "; a blank line must end each sentence" if fields[0] == "1" else ""
            raise LineError(number, f"expected the ID {expected}, not {fields[0]!r:.40}{hint}")


def parse_conllu(lines: Iterable[Line], tagset: Tagset) -> Iterator[TaggedSentence]:
    """Read one column of tags from CoNLL-U."""
    column = CONLLU_COLUMN[tagset]
    other = "xpos" if tagset == "upos" else "upos"
    for block in conllu_blocks(lines):
        sentence = []
        for number, fields in conllu_words(block):
            if fields[column] in ("_", ""):
                cause = f"{fields[FORM]!r:.40} has no {tagset.upper()} tag"
                raise LineError(number, f"{cause}; fill it in, or use the tag set {other}")
            sentence.append((fields[FORM], fields[column]))
        yield sentence


def parse_tagged(lines: Iterator[Line]) -> Iterator[TaggedSentence]:
    """Read bracketed trees, word/TAG text or columns, whichever the first lines show."""
    head = list(islice(lines, SAMPLE_LINES))
    filled = [text for _, text in head if text.strip() and not text.startswith("# ")]
    items = [item for text in filled for item in text.split()]
    if filled and _TREE_START.match(filled[0]) and _LEAF.search(" ".join(filled)):
        return parse_trees(chain(head, lines))
    if 2 * sum(_SLASHED.fullmatch(item) is not None for item in items) > len(items):
        return _parse_slashed(chain(head, lines))
    return _parse_columns(head, lines)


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


def _parse_slashed(lines: Iterable[Line]) -> Iterator[TaggedSentence]:
    for number, line in lines:
        sentence = []
        for item in line.split():
            word, _, tag = item.rpartition("/")  # A word may hold slashes of its own.
            if not (word and tag):
                raise LineError(number, f"expected word/TAG, not {item!r:.40}")
            sentence.append((word, tag))
        yield sentence


def _parse_columns(head: list[Line], rest: Iterable[Line]) -> Iterator[TaggedSentence]:
    """Read a word and its tag from each row.

    An empty row ends a sentence, and so does a change in a column of sentence numbers. In a file
    with neither, as pandas leaves one, full stops do. The csv module will not do: in most such
    files a lone quotation mark is a word.
    """
    separator, width = _layout([text for _, text in head])
    start, word_at, tag_at, label_at = _header(head, separator, width)
    sentences: list[list[tuple[str, str]]] = [[]]
    label = ""
    for number, line in chain(head[start:], rest):
        cells = _cells(line, separator)
        if not cells:
            sentences.append([])
        elif max(word_at, tag_at) < len(cells) <= width and cells[word_at] and cells[tag_at]:
            # Some files number only the first row of each sentence.
            if (own := "".join(cells[label_at])) and own != label:
                label = own
                sentences.append([])
            sentences[-1].append((_unguarded(cells[word_at]), _unguarded(cells[tag_at])))
        elif not line.startswith("# "):
            raise LineError(number, f"expected a word and its tag, not {line!r:.60}")
    filled = list(filter(None, sentences))
    return _at_full_stops(filled[0]) if len(filled) == 1 and not label else iter(filled)


def _at_full_stops(tokens: TaggedSentence) -> Iterator[TaggedSentence]:
    """Cut after each full stop that a capital follows."""
    cuts = [
        at
        for at, ((before, _), (word, _)) in enumerate(pairwise(tokens), 1)
        if before in _FULL_STOPS and word[0].isalpha() and not word[0].islower()
    ]
    return (tokens[begin:end] for begin, end in pairwise([0, *cuts, len(tokens)]))


def _layout(sample: list[str]) -> tuple[str, int]:
    """Return the separator that gives many rows one width, and that width."""
    votes = Counter(
        (separator, len(cells))
        for separator in _SEPARATORS
        for line in sample
        if len(cells := _cells(line, separator)) > 1
    )
    # Any white space parts cells when the separator is a space, so that one is tried last.
    usual = [layout for layout, rows in votes.most_common() if 2 * rows > max(votes.values())]
    return min(usual, key=lambda layout: _SEPARATORS.index(layout[0]), default=("\t", 2))


def _header(head: list[Line], separator: str, width: int) -> tuple[int, int, int, slice]:
    """Return the first row of data, and the columns of the word, the tag and any sentence label."""
    rows = [_cells(text, separator) for _, text in head]
    for row, cells in enumerate(rows[:10]):
        word, tag = (
            [at for name in names if (at := find_heading(cells, name)) is not None]
            for names in (WORD_HEADINGS, TAG_HEADINGS)
        )
        if word and tag:
            labels = (at for at, cell in enumerate(cells) if _SENTENCE_HEADING.fullmatch(cell))
            label = next(labels, width)
            return row + 1, word[0], tag[0], slice(label, label + 1)
    if width > 2:
        number = next(line[0] for line, row in zip(head, rows, strict=True) if len(row) == width)
        raise LineError(
            number,
            f"expected word/TAG text, CoNLL-U, or two columns, but found {width} columns; "
            'a first row with the headings "word" and "tag" says which to use',
        )
    return 0, 0, 1, slice(0)


def _cells(line: str, separator: str) -> tuple[str, ...]:
    """Split a row, undoing a spreadsheet's quoting and dropping empty cells at its end."""
    if separator == " ":
        cells = line.split()
    elif '"' not in line:
        cells = line.split(separator)
    else:
        found = re.findall(rf" *(?:({_QUOTED}) *|([^{separator}]*))[{separator}]", line + separator)
        cells = [quoted[1:-1].replace('""', '"') or bare for quoted, bare in found]
    while cells and cells[-1].strip() in ("", '""'):
        cells.pop()
    return tuple(map(str.strip, cells))


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[0] == "'" and FORMULA.match(cell, 1) else cell
