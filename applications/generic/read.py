"""Files of symbols: a sequence on each line, as characters or as tokens, or a column of a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from applications.generic.columns import filled
from applications.generic.symbols import Observations, are_numbers
from applications.tables import Row, Source, is_number, read_rows, read_source, read_table, trimmed
from hmmcore import InputError
from hmmcore.support import FilePath

MARKS = "\t;|, "  # What may separate tokens.
_QUOTED = re.compile(r'\s*"[^"]*"\s*')
_LISTS = re.compile(r"\s*(\[[^][\n, ]*[, ][^][\n]*\],? *(\n\s*|\Z))++")  # As Python prints them.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,5})(\.\d+([eE][-+]?\d+)?)?")  # Not a run of digits.
_DECIMAL_COMMAS = re.compile(r"\s*([-+]?\d+(,\d+)? *(\n\s*|\Z))++")  # One number on each line.
_BETWEEN_WORDS = re.compile(r"[^\s;|,] +(?=[^\s;|,])")
_FORCE = "or say how to read the file with --characters or --tokens"


@dataclass(frozen=True)
class Layout:
    """How a file holds its sequences. By default that is detected from the file.

    Attributes:
        unit: What a symbol on a line is: each character, or each token between separators.
        column: The heading of a table's column, which then holds one symbol in each row.
        by: The heading of a column that says to which sequence each row belongs.
        missing: Symbols that stand for a missing value, as an empty cell does.
    """

    unit: Literal["characters", "tokens"] | None = None
    column: str | None = None
    by: str | None = None
    missing: Sequence[str] = ()


def read_symbols(
    file: FilePath | Source, layout: Layout | None = None, alphabet: Sequence[str] | None = None
) -> Observations:
    """Read the sequences of a text file; "-" is standard input.

    Args:
        file: The file.
        layout: What is known of its layout.
        alphabet: The symbols of the model that will read it, which settle what a symbol is.

    Raises:
        InputError: The file is empty, or could be read in more than one way.
    """
    layout = layout or Layout()
    if layout.column is not None:
        return _read_column(file, layout.column, layout)
    if layout.by is not None:
        raise InputError("--by groups the rows of a table; name the symbols' column with --column")

    source = read_source(file)
    # "é" is one symbol, whether it was saved as one character or as a letter and an accent.
    name, text = source.name, unicodedata.normalize("NFC", source.text)
    if layout.unit != "characters" and _LISTS.fullmatch(text):
        text = re.sub(r"[][]|\B'|'\B", "", text)
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    if not lines:
        raise InputError(f"{name}: the file is empty")
    if all(map(_QUOTED.fullmatch, lines.values())):  # A spreadsheet's single column.
        lines = {n: line.strip()[1:-1] for n, line in lines.items()}
    stripped = {n: line.strip() if line != '""' else "" for n, line in lines.items()}
    unit = layout.unit or _unit_of(name, stripped, alphabet or ())
    rows: Mapping[int, Sequence[str]]
    if unit == "tokens":
        rows = _tokens(replace(source, text=text))
    else:
        rows = lines if layout.unit or any(map(str.isspace, alphabet or ())) else stripped
    if not (layout.unit or alphabet):
        _refuse_table(name, rows)

    if len(rows) > 1 and all(len(row) <= 1 for row in rows.values()):
        column, label = ["".join(row) for row in rows.values()], f"lines {min(rows)} to {max(rows)}"
        return Observations.of(name, [column], [label], "as a symbol a line", layout.missing)
    labels = [f"line {n}" for n in rows]
    return Observations.of(name, list(rows.values()), labels, f"as {unit}", layout.missing)


def _read_column(file: FilePath | Source, column: str, layout: Layout) -> Observations:
    if layout.unit:
        raise InputError(f"--column takes each cell as one symbol, so leave out --{layout.unit}")
    table, groups = read_table(file, [column]), defaultdict(list)
    keys = filled(table, layout.by) if layout.by else [column] * len(table)
    for key, cell in zip(keys, table.column(column), strict=True):
        groups[f"{layout.by or 'column'} {key}"].append(cell)
    rows, reading = list(groups.values()) or [[]], f"by its column {column!r}"
    return Observations.of(table.name, rows, list(groups), reading, layout.missing)


def _unit_of(name: str, lines: dict[int, str], alphabet: Sequence[str]) -> str:
    """Return "characters" if no line has a separator, and "tokens" if most of the text has.

    A column of numbers is tokens too: its 10 is no 1 and 0. But 0110 or 1266 is a sequence.
    """
    if (words := any(len(symbol) != 1 for symbol in alphabet)) or " " in alphabet:
        return "tokens" if words else "characters"
    marks = set(MARKS) - set(alphabet)
    if not (separated := [n for n, line in lines.items() if any(mark in line for mark in marks)]):
        texts = set(lines.values()) - {""}
        used = set("".join(texts)) - set(alphabet) if all(map(_NUMBER.fullmatch, texts)) else set()
        small = 1 in map(len, texts) and max(map(len, texts)) <= 3
        numbers = used and len(lines) > 1 and (small or "." in used or len(used) > 7)
        return "tokens" if numbers else "characters"
    if alphabet or 2 * sum(len(lines[n]) for n in separated) >= sum(map(len, lines.values())):
        return "tokens"
    raise InputError(
        f"{name}, line {separated[0]}: this line has spaces or separators, but most of the file "
        f"has none; fix or remove it, {_FORCE}"
    )


def _tokens(source: Source) -> dict[int, Row]:
    if _DECIMAL_COMMAS.fullmatch(source.text) and len(set(re.findall(r"\d+", source.text))) > 10:
        source = replace(source, separator=";")  # So many numbers are no symbols in pairs.
    counts = {mark: source.text.count(mark) for mark in MARKS[:-1] if mark in source.text}
    # Punctuation in running text is far rarer than the spaces between its words.
    spaced = not counts or len(_BETWEEN_WORDS.findall(source.text)) > 2 * max(counts.values())
    table = read_rows(source, " " if spaced else counts, loose_quotes=spaced)
    return dict(zip(table.lines.tolist(), map(trimmed, table.rows), strict=True))


def _refuse_table(name: str, rows: Mapping[int, Sequence[str]]) -> None:
    """Stop at a title, a header or a column of ids, which would be learned as symbols."""
    number, first = next(iter(rows.items()))
    rest = [row for row in rows.values() if row != first]  # Joined files repeat their header.
    ways = f"name a column with --column, or the columns of steps with --wide FIRST:LAST, {_FORCE}"
    if len(first) > 2 and not isinstance(first, str) and len(rest) > 1 and all(rest):
        ids, symbols = {row[0] for row in rest}, set().union(*(row[1:] for row in rest))
        headed = are_numbers(ids) and not are_numbers(first[:1]) and first[0] not in symbols
        if len(ids) == len(rest) and (headed or (len(ids - symbols) > max(len(symbols), 3))):
            raise InputError(f"{name}, line {number}: each line seems to begin with an id; {ways}")
    own, text = set(first), "".join(first)
    if len(rest) < 3 or all(map(is_number, own)) or len(text) == 1 or 2 * len(own) <= len(first):
        return
    # By chance a heading may share a letter or a number with the data, but not most of itself.
    shared = own & (others := set().union(*rest))
    few_symbols = 4 * len(others) <= sum(map(len, rest))
    if not shared or (few_symbols and len(others) < len(rest) and 3 * len(shared) <= len(own)):
        cause = "this looks like a title or a header, unlike the lines below"
        raise InputError(f"{name}, line {number}: {cause}; remove it, {ways}")
