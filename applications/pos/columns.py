"""A corpus as a table: a word and its tags on each row, as in the CoNLL tasks."""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import mode

from applications.pos.corpus import TaggedSentence
from applications.pos.formats import unguarded
from applications.pos.spans import mark_spans
from applications.tables import SAMPLE_ROWS, Row, Source, Table, read_table
from hmmcore import InputError

WORD_HEADINGS = ("word", "words", "token", "tokens", "form")
TAG_HEADINGS = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity")
POS_HEADINGS = ("pos", "upos", "xpos", "postag", "pos_tag", "pos tag")
_TAG_LIKE = re.compile(r"(tag|label|ner|entity)[\W_]", re.IGNORECASE)  # Such as entity_type.
_SENTENCE_HEADING = re.compile(r"sent(ence)?[\W_]*(id|idx|index|no|num|number)?\W*", re.IGNORECASE)


def parse_columns(
    source: Source, column: str | None, tagset: str | None
) -> tuple[list[TaggedSentence], str]:
    """Return the sentences of a table, and one line that says how it was read.

    A change in a column of sentence numbers ends a sentence, or else an empty row does. In a file
    with neither, as pandas leaves one, a full stop before a capital does.
    """
    named = {*TAG_HEADINGS, *POS_HEADINGS, (column or "tag").lower()}

    def is_header(row: Row) -> bool:
        cells = {cell.lower() for cell in row}
        free = len(row) > 2 and all(map(str.islower, row))  # Unlike the data "word NN B-NP".
        return not cells.isdisjoint(WORD_HEADINGS) and (free or not cells.isdisjoint(named))

    table = read_table(_without_comments(source), is_header, loose_quotes=True, words=True)
    numbered = table.widths.max(initial=0) > 2 and all(map(str.isdecimal, table.at(0)))
    if (word_at := table.find(*WORD_HEADINGS)) is None:
        tags_first = table.widths.max(initial=0) == 2 and mark_spans(table.at(0))
        word_at = int(numbered or tags_first)
    tag_at = _tag_position(table, word_at, column, tagset)
    words, tags = ([*map(unguarded, table.at(at))] for at in (word_at, tag_at))
    for cells in (words, tags):
        if "" in cells:
            raise InputError(f"{table.place(cells.index(''))}: expected a word and its tag")

    starts = [row for row, gap in enumerate(table.after_blank.tolist()) if row and gap]
    for heading in filter(_SENTENCE_HEADING.fullmatch, table.headings):
        # Some files number only the first row of each sentence.
        labels = [(row, label) for row, label in enumerate(table.column(heading)) if label]
        starts = [0, *(b[0] for a, b in pairwise(labels) if a[1] != b[1])] if labels else starts
    cuts = set(starts) or {
        at
        for at, (before, word) in enumerate(pairwise(words), 1)
        if before in ".!?。" and word[0].isalpha() and not word[0].islower()
    }
    pairs = list(zip(words, tags, strict=True))
    name = f" ({table.headings[tag_at]!r})" if table.headings else ""
    return (
        [pairs[begin:end] for begin, end in pairwise(sorted({0, *cuts, len(pairs)}))],
        f"{table.description}; the tags are column {tag_at + 1}{name}",
    )


def _without_comments(source: Source) -> Source:
    """Blank CoNLL-2003's document marks, and comments, but not a row for the word "#"."""
    head = [line for line in source.text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    tags = mode(0 if "\t" in line else len(line.split()) - 1 for line in head)
    comment = rf"(?m)^(-DOCSTART-\B|#(?!( +\S+){{{tags}}} *$) ).*"
    return replace(source, text=re.sub(comment, "", source.text))


def _tag_position(table: Table, word_at: int, column: str | None, tagset: str | None) -> int:
    last = int(table.widths.max(initial=0)) - 1
    if column is None:
        if (at := table.find(*TAG_HEADINGS, *filter(_TAG_LIKE.match, table.headings))) is not None:
            return at
        if mark_spans(table.at(last)):
            return last
        if (at := table.find(tagset or "pos", *POS_HEADINGS)) is not None:
            return at
        if last == word_at == 1:
            return 0
        if last <= word_at + 1:
            return word_at + 1
        raise InputError(
            f"{table.place(0)}: expected a word and its tag, but found {last + 1} columns; "
            "say which holds the tags with --tag-column"
        )
    at = int(column) - 1 if column.isdecimal() else table.position(column)
    if at == word_at or not 0 <= at <= last:
        raise InputError(
            f"{table.name}: column {column} cannot hold the tags; there are {last + 1} columns, "
            f"counted from 1, and the words are in column {word_at + 1}"
        )
    return at
