"""Files of symbols: a sequence on each line, as characters or as tokens, or a column of a table."""

import csv
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from applications.generic.symbols import Observations, are_numbers
from applications.reading import name_of, read_text
from applications.tables import read_table
from hmmcore import InputError
from hmmcore.support import FilePath

MARKS = "\t;|,"  # Besides spaces. Where several would do, the first is least likely to be chance.
SAMPLE = 1 << 20  # Characters from which the separator is told.
_INNER_SPACE = re.compile(r"[^\s;|,] +(?=[^\s;|,])")
_QUOTED = re.compile(r'\s*"[^"]+"\s*')
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,2})")  # Longer runs of digits are sequences.
_FORCE = "or say how to read the file with --characters or --tokens"


@dataclass(frozen=True)
class Layout:
    """How a file holds its sequences. By default that is told from the file.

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
    file: FilePath, layout: Layout | None = None, alphabet: Sequence[str] | None = None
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

    name, text = name_of(file), _composed(read_text(file))
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    if not lines:
        raise InputError(f"{name}: the file is empty")
    if len(lines) > 1 and re.fullmatch('"?sep=."?', lines[first := min(lines)].strip()):
        del lines[first]  # Excel's hint.
    if all(map(_QUOTED.fullmatch, lines.values())):  # A spreadsheet's single column.
        lines = {n: line.strip()[1:-1] for n, line in lines.items()}
    sample = "\n".join(lines.values())[:SAMPLE]
    unit = layout.unit or (_unit_for(alphabet, sample) if alphabet else _unit_of(name, lines))
    rows: dict[int, Sequence[str]]
    if unit == "tokens":
        rows = _tokens(name, lines, _separator(sample))
    elif layout.unit or (alphabet and any(map(str.isspace, alphabet))):
        rows = dict(lines)
    else:
        rows = {n: line.strip() for n, line in lines.items()}
    if not rows:
        raise InputError(f"{name}: there are no symbols to read")
    if not (layout.unit or alphabet):
        _refuse_heading(name, rows)

    if len(rows) > 1 and all(len(row) == 1 for row in rows.values()):
        column = [row[0] for row in rows.values()]
        label = f"lines {min(rows)} to {max(rows)}"
        return Observations.of(name, [column], [label], "as a symbol a line", layout.missing)
    labels = [f"line {n}" for n in rows]
    return Observations.of(name, list(rows.values()), labels, f"as {unit}", layout.missing)


def _read_column(file: FilePath, layout: Layout) -> Observations:
    if layout.unit:
        raise InputError(f"--column takes each cell as one symbol, so leave out --{layout.unit}")
    table = read_table(file, [str(layout.column)])
    cells = list(map(_composed, table.column(str(layout.column))))
    groups: dict[str, list[str]] = defaultdict(list)
    if layout.by is None:
        groups[f"column {layout.column}"] = cells
    elif cells:
        keys = table.column(layout.by)
        if "" in keys:
            row = keys.index("")
            raise InputError(f"{table.place(row)}: the row has no {layout.by!r}")
        for key, cell in zip(keys, cells, strict=True):
            groups[f"{layout.by} {key}"].append(cell)
    rows, reading = list(groups.values()) or [[]], f"by its column {layout.column!r}"
    return Observations.of(table.name, rows, list(groups), reading, layout.missing)


def _composed(text: str) -> str:
    """Make "é" one symbol, whether it was saved as one character or as a letter and an accent."""
    return unicodedata.normalize("NFC", text)


def _unit_for(alphabet: Sequence[str], text: str) -> str:
    """Return how a model with these symbols reads a text."""
    if any(len(symbol) != 1 for symbol in alphabet):
        return "tokens"
    foreign = set(MARKS + " ") - set(alphabet)
    if " " not in foreign:  # It was fitted to running text.
        return "characters"
    lines = map(str.strip, text.split("\n"))
    return "tokens" if any(foreign.intersection(line) for line in lines) else "characters"


def _unit_of(name: str, lines: dict[int, str]) -> str:
    """Return "characters" if no line has a separator, and "tokens" if most of the text has.

    A column of small numbers is tokens too: its 10 is no 1 and 0.
    """
    stripped = {n: line.strip() for n, line in lines.items()}
    parted = [n for n, line in stripped.items() if any(mark in line for mark in MARKS + " ")]
    if not parted:
        numbers = all(map(_WHOLE.fullmatch, stripped.values()))
        return "tokens" if numbers and min(map(len, stripped.values())) == 1 else "characters"
    if 2 * sum(len(stripped[n]) for n in parted) >= sum(map(len, stripped.values())):
        return "tokens"
    raise InputError(
        f"{name}, line {parted[0]}: this line has spaces or separators, but most of the file has "
        f"none; mend or remove it, {_FORCE}"
    )


def _separator(text: str) -> str | None:
    """Return the mark between the tokens, or `None` for white space."""
    counts = {mark: text.count(mark) for mark in MARKS}
    # Tokens may have a space or a comma inside, but in prose the spaces are far more.
    most = max(*counts.values(), len(_INNER_SPACE.findall(text)))
    return next((mark for mark in MARKS if counts[mark] and 2 * counts[mark] >= most), None)


def _tokens(name: str, lines: dict[int, str], separator: str | None) -> dict[int, Sequence[str]]:
    # Interned, a token costs a pointer and not a string of its own.
    if separator is None:
        return {n: list(map(sys.intern, line.split())) for n, line in lines.items()}
    rows: dict[int, Sequence[str]] = {}
    for n, line in lines.items():
        try:
            (cells,) = csv.reader(
                [line.rstrip()], delimiter=separator, skipinitialspace=True, strict=True
            )
        except csv.Error as error:
            raise InputError(f"{name}, line {n}: bad quotation marks ({error})") from None
        cells = list(map(sys.intern, map(str.strip, cells)))
        while cells and not cells[-1]:  # A spreadsheet pads its shorter rows.
            cells.pop()
        if cells:
            rows[n] = cells
    return rows


def _refuse_heading(name: str, rows: dict[int, Sequence[str]]) -> None:
    """Stop at a title or a header, which would otherwise be learned as a sequence."""
    (number, first), *rest = rows.items()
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
            f"below; name a column with --column, remove the line, {_FORCE}"
        )
