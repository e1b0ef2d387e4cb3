"""A corpus as a table: a word and its tags on each row, as in the CoNLL tasks."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import mode

from applications.pos.corpus import TaggedSentence
from applications.pos.formats import unguarded
from applications.pos.spans import mark_spans
from applications.tables import SAMPLE_ROWS, Row, Source, Table, is_numbering, read_table
from hmmcore import InputError
from hmmcore.support import counted

WORD_HEADINGS = ("word", "words", "token", "tokens", "form")
POS_HEADINGS = ("pos", "upos", "xpos", "postag", "pos_tag", "pos tag")
_TAG_HEADING = re.compile(r"(tags?|labels?|ner|entity)([\W_].*)?", re.IGNORECASE)
_SENTENCE_HEADING = re.compile(r"sent(ence)?[\W_]*(id|idx|index|no|num|number)?\W*", re.IGNORECASE)


def parse_columns(
    source: Source, column: str | None, tagset: str | None
) -> tuple[list[TaggedSentence], str]:
    """Return the sentences of a table, and one line that says how it was read."""
    source = _without_comments(source)
    header = [column] if column and not column.isdecimal() else _is_header
    table = read_table(source, header, words=True)
    if not table.headings and _has_own_header(table):
        table = read_table(source, table.rows[0], words=True)
    if (word_at := table.find(*WORD_HEADINGS)) is None:
        first = table.column(0)  # It may hold row numbers, or span labels before their words.
        word_at = int(all(map(str.isdecimal, first)) if table.width > 2 else mark_spans(first))
    tag_at = _tag_position(table, word_at, column, tagset)
    words, tags = ([*map(unguarded, table.column(at))] for at in (word_at, tag_at))
    pairs = list(zip(words, tags, strict=True))
    if not all(whole := list(map(all, pairs))):
        raise InputError(f"{table.place(whole.index(False))}: expected a word and its tag")
    cuts = sorted({0, *_sentence_starts(table, words), len(pairs)})
    name = f" ({table.headings[tag_at]!r})" if table.headings else ""
    description = f"{table.description}; the tags are column {tag_at + 1}{name}"
    return [pairs[begin:end] for begin, end in pairwise(cuts)], description


def _without_comments(source: Source) -> Source:
    """Blank CoNLL-2003's document marks, and comments, but not a row for the word "#"."""
    head = [line for line in source.text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    tags = mode(0 if "\t" in line else len(line.split()) - 1 for line in head)
    comment = rf"(?m)^(-DOCSTART-\B|#(?!( +\S+){{{tags}}} *$) ).*"
    return replace(source, text=re.sub(comment, "", source.text))


def _is_header(row: Row) -> bool:
    tagged = any(_TAG_HEADING.fullmatch(cell) or cell.lower() in POS_HEADINGS for cell in row)
    free = len(row) > 2 and all(map(str.islower, row))  # Unlike the data "word NN B-NP".
    return any(cell.lower() in WORD_HEADINGS for cell in row) and (tagged or free)


def _has_own_header(table: Table) -> bool:
    """Tell whether the last column begins with a name: it occurs once, and is unlike a tag."""
    tags = table.column(table.width - 1)
    counts, first = Counter(tags), tags[0]
    rare = 100 * list(counts.values()).count(1) <= len(tags)  # A tag has a 1% chance to be so.
    wordlike = [tag for tag in counts if len(tag) > 4 and tag[1:].islower()]
    unlike = [first] in (wordlike, list(filter(str.islower, counts)))
    known = _is_header(("word", first)) or is_numbering(table.rows[0])
    return counts[first] == 1 and (rare or unlike or known)


def _tag_position(table: Table, word_at: int, column: str | None, tagset: str | None) -> int:
    if column is not None:
        at = int(column) - 1 if column.isdecimal() else table.position(column)
        if at != word_at and 0 <= at < table.width:
            return at
        raise InputError(
            f"{table.name}: column {column} cannot hold the tags; there are {table.width} columns, "
            f"counted from 1, and the words are in column {word_at + 1}"
        )
    others = [at for at in range(0 if table.width == 2 else word_at, table.width) if at != word_at]
    choices = (
        table.find(*sorted(filter(_TAG_HEADING.fullmatch, table.headings), key=len)),
        table.width - 1 if mark_spans(table.column(table.width - 1)) else None,
        table.find(tagset or "pos", *POS_HEADINGS),
        others[0] if len(others) == 1 else None,
    )
    if (found := next((at for at in choices if at is not None), None)) is None:
        cause = f"expected a word and its tag, but found {counted(table.width, 'column')}"
        raise InputError(f"{table.place(0)}: {cause}; say which holds the tags with --tag-column")
    return found


def _sentence_starts(table: Table, words: list[str]) -> list[int]:
    """Go by sentence numbers, or else by empty rows, or else by full stops before capitals."""
    for heading in filter(_SENTENCE_HEADING.fullmatch, table.headings):
        # Some files number only the first row of each sentence.
        if labels := [(row, label) for row, label in enumerate(table.column(heading)) if label]:
            return [row for (_, before), (row, label) in pairwise(labels) if label != before]
    return table.after_gap.nonzero()[0].tolist() or [
        at
        for at, (before, word) in enumerate(pairwise(words), 1)
        if before in ".!?。" and word[0].isalpha() and not word[0].islower()
    ]
