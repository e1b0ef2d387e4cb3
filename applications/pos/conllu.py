"""CoNLL-U, the format of Universal Dependencies. Each parser takes lines with their places."""

import re
from collections.abc import Iterable, Iterator

from applications.pos.corpus import TaggedSentence
from applications.pos.formats import Line
from hmmcore import InputError
from hmmcore.support import FilePath

FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
FORM, MISC = FIELDS.index("form"), FIELDS.index("misc")

_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_START = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){5}|# (sent_id|newdoc id) ?=")


def is_conllu(line: str) -> bool:
    """Tell whether a line could only be from a CoNLL-U file."""
    return _START.match(line) is not None


def is_named(file: FilePath) -> bool:
    """Tell whether a file's name says that it is CoNLL-U."""
    return str(file).lower().removesuffix(".gz").endswith(".conllu")


def field_named(column: str) -> str:
    """Return the field that has this name, or this number from 1."""
    fields = {str(at): field for at, field in enumerate(FIELDS, 1)}
    if (field := fields.get(column, column.lower())) not in FIELDS:
        raise InputError(f"CoNLL-U has no column {column!r}; its columns are {', '.join(FIELDS)}")
    return field


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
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


def words(block: list[Line]) -> Iterator[tuple[str, list[str]]]:
    """Yield the place and the fields of each word: not comments, ranges or empty nodes."""
    expected = 1
    for place, line in block:
        if line.startswith("#"):  # A word that begins with "#" has its ID in front.
            continue
        fields = line.split("\t")
        if len(fields) < len(FIELDS) or "".join(fields[len(FIELDS) :]).strip():
            raise InputError(
                f"{place}: CoNLL-U has 10 fields separated by tabs; found {len(fields)}"
            )
        if fields[0] == str(expected):
            if not fields[FORM]:
                raise InputError(f"{place}: the word is empty")
            expected += 1
            yield place, fields
        elif fields[0].isdecimal() or not _ID.fullmatch(fields[0]):
            hint = "; a blank line must end each sentence" if fields[0] == "1" else ""
            raise InputError(f"{place}: expected the ID {expected}, not {fields[0]!r:.40}{hint}")


def parse_conllu(lines: Iterable[Line], field: str) -> Iterator[TaggedSentence]:
    """Read the words, and one of the `FIELDS` as their tags."""
    column, other = FIELDS.index(field), {"upos": "xpos", "xpos": "upos"}.get(field)
    for block in blocks(lines):
        sentence = []
        for place, fields in words(block):
            if other and fields[column] in ("_", ""):
                cause = f"{fields[FORM]!r:.40} has no {field.upper()} tag"
                raise InputError(f"{place}: {cause}; fill it in, or use the tag set {other}")
            sentence.append((fields[FORM], fields[column]))
        yield sentence
