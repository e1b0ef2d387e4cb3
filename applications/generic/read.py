"""Files of symbols: a sequence on each line, as characters or as tokens, or a column of a table."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from applications.generic.columns import Columns, steps_of
from applications.generic.symbols import Coded, Observations, are_numbers, plain
from applications.tables import Source, read_rows, read_source, read_table, trimmed
from hmmcore import InputError, Sequences
from hmmcore.support import FilePath

MARKS = "\t;|, "  # What may separate tokens.
_QUOTED = re.compile(r'\s*"[^"]+"\s*')
_LISTS = re.compile(r"\s*(\[[^][\n, ]*[, ][^][\n]*\],? *(\n\s*|\Z))++")  # As Python prints them.
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,5})(\.\d+([eE][-+]?\d+)?)?")  # Not a run of digits.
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
        return _read_column(file, layout)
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
    if len(lines) > 1 and re.fullmatch('"?sep=."?', lines[first := min(lines)].strip()):
        del lines[first]  # Excel's hint.
    if all(map(_QUOTED.fullmatch, lines.values())):  # A spreadsheet's single column.
        lines = {n: line.strip()[1:-1] for n, line in lines.items()}
    unit = layout.unit or (_unit_for(alphabet, lines) if alphabet else _unit_of(name, lines))
    rows: dict[int, Sequence[str]]
    if unit == "tokens":
        # Punctuation in running text is far rarer than the spaces between its words.
        marks = [mark for mark in MARKS[:-1] if mark in text]
        if marks and len(_BETWEEN_WORDS.findall(text)) > 2 * max(map(text.count, marks)):
            marks = []
        found = read_rows(Source(name, text, source.sheet), marks or " ", loose_quotes=not marks)
        rows = dict(zip(found.lines.tolist(), found, strict=True))
        if found.widths.max() > 1:
            rows = {n: cells for n, row in rows.items() if (cells := trimmed(tuple(row)))}
    elif layout.unit or (alphabet and any(map(str.isspace, alphabet))):
        rows = dict(lines)
    else:
        rows = {n: line.strip() for n, line in lines.items()}
    if not (layout.unit or alphabet):
        _refuse_table(name, rows)

    if len(rows) > 1 and all(len(row) == 1 for row in rows.values()):
        column = [row[0] for row in rows.values()]
        label = f"lines {min(rows)} to {max(rows)}"
        return Observations.of(name, [column], [label], "as a symbol a line", layout.missing)
    labels = [f"line {n}" for n in rows]
    return Observations.of(name, list(rows.values()), labels, f"as {unit}", layout.missing)


def _read_column(file: FilePath | Source, layout: Layout) -> Observations:
    if layout.unit:
        raise InputError(f"--column takes each cell as one symbol, so leave out --{layout.unit}")
    columns = Columns((str(layout.column),), by=layout.by, missing=tuple(layout.missing))
    steps = steps_of(read_table(file, columns.names), columns, ["symbols"])
    (coded,) = steps.streams.values()
    if not isinstance(coded, Coded) or not coded.symbols:
        raise InputError(f"{steps.name}: there are no symbols to read")
    labels = [f"{layout.by} {key}" if layout.by else f"column {layout.column}" for key in steps.ids]
    codes = Sequences.packed(coded.codes, steps.lengths)
    return Observations(
        steps.name, coded.symbols, codes, labels, f"by its column {layout.column!r}"
    )


def _unit_for(alphabet: Sequence[str], lines: dict[int, str]) -> str:
    """Return how a model with these symbols reads some lines."""
    if any(len(symbol) != 1 for symbol in alphabet):
        return "tokens"
    foreign = set(MARKS) - set(alphabet)
    if " " not in foreign:  # It was fitted to running text.
        return "characters"
    text = "\n".join(map(str.strip, lines.values()))
    saved_float = plain(first := text.partition("\n")[0]) != first
    return "tokens" if saved_float or any(mark in text for mark in foreign) else "characters"


def _unit_of(name: str, lines: dict[int, str]) -> str:
    """Return "characters" if no line has a separator, and "tokens" if most of the text has.

    A column of numbers is tokens too: its 10 is no 1 and 0. But 0110 or 1266 is a sequence.
    """
    stripped = {n: line.strip() for n, line in lines.items()}
    separated = [n for n, line in stripped.items() if any(mark in line for mark in MARKS)]
    if not separated:
        texts = set(stripped.values())
        small = min(map(len, texts)) == 1 and max(map(len, texts)) <= 3
        numbers = all(map(_NUMBER.fullmatch, texts)) and len(lines) > 1
        used = set("".join(texts)) if numbers else set()
        return "tokens" if numbers and (small or "." in used or len(used) > 7) else "characters"
    if 2 * sum(len(stripped[n]) for n in separated) >= sum(map(len, stripped.values())):
        return "tokens"
    raise InputError(
        f"{name}, line {separated[0]}: this line has spaces or separators, but most of the file "
        f"has none; fix or remove it, {_FORCE}"
    )


def _refuse_table(name: str, rows: dict[int, Sequence[str]]) -> None:
    """Stop at a title, a header or a column of ids, which would be learned as symbols."""
    (number, first), *rest = rows.items()
    ways = f"name a column with --column, or the columns of steps with --wide FIRST:LAST, {_FORCE}"
    if len(first) > 2 and not isinstance(first, str) and len(rest) > 1:
        ids, symbols = {row[0] for _, row in rest}, set().union(*(row[1:] for _, row in rest))
        headed = are_numbers(ids) and not are_numbers(first[:1]) and first[0] not in symbols
        if len(ids) == len(rest) and (headed or (len(ids - symbols) > max(len(symbols), 3))):
            raise InputError(f"{name}, line {number}: each line seems to begin with an id; {ways}")
    own = set(first)
    if len(rest) < 3 or are_numbers(own) or len("".join(first)) == 1 or 2 * len(own) <= len(first):
        return
    shared = set().union(*(own.intersection(row) for _, row in rest))
    # By chance a heading may share a letter or a number with the data, but not most of itself.
    others = set().union(*(row for _, row in rest))
    few_symbols = 4 * len(others) <= sum(len(row) for _, row in rest)
    if not shared or (few_symbols and len(others) < len(rest) and 3 * len(shared) <= len(own)):
        raise InputError(
            f"{name}, line {number}: this looks like a title or a header, unlike the lines "
            f"below; remove it, {ways}"
        )
