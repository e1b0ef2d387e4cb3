"""Delimited text as people save it: the one place that finds the separator and splits rows."""

import csv
import io
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from statistics import mode

import numpy as np

from applications.tables.cells import is_value
from applications.tables.source import Source
from applications.tables.table import SAMPLE_ROWS, SEPARATORS, Row, Table, find_heading
from hmmcore import InputError

ONE_COLUMN = "\x1f"  # A separator that no text holds.
_QUOTABLE = {" ": r'[^"\s]', ONE_COLUMN: r'[^"]'}  # What loose quotation marks may wrap.
_STRAY_MARK = re.compile(r'[;|,"](?! )')  # In prose, a space follows.


def read_rows(
    source: Source,
    separators: Iterable[str] = SEPARATORS,
    names: Collection[str] = (),
    *,
    loose_quotes: bool = False,
) -> Table:
    """Split a text into the rows that hold anything, titles and header included.

    Of `separators`, the one that gives a row with the headings `names` is used, and among equals
    the one that gives the most regular table. With `loose_quotes`, a quotation mark is an
    ordinary character unless a pair wraps a cell.
    """
    head = source.text[: csv.field_size_limit() // 2].lstrip().split("\n")[:SAMPLE_ROWS]
    separator = source.separator or max(separators, key=lambda mark: _merit(head, mark, names))
    text = _as_csv(source.text, separator, loose_quotes or separator == ONE_COLUMN)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    # Stripping costs as much as splitting, and most large files have nothing to strip.
    padded = not text.isascii() or any(mark in text for mark in set(' \t\f\v"') - {separator})
    rows, lines, line = [], [], 1
    try:
        for cells in reader:
            row = tuple(map(str.strip, cells) if padded else cells)
            if any(row) or cells == [""]:  # A lone missing value.
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        if separator == "\t" and not loose_quotes:  # Most programs never quote between tabs.
            return read_rows(replace(source, separator=separator), loose_quotes=True)
        cause = f"a quotation mark is misplaced or never closes ({error})"
        raise InputError(f"{source.name}, line {line}: {cause}") from None
    if not rows:
        raise InputError(f"{source.name}: the file is empty")
    found, starts = np.fromiter(rows, object), np.array(lines)
    return Table(source.name, source.text, separator, source.is_workbook, rows=found, lines=starts)


def count_names(row: Row, names: Collection[str]) -> int:
    """Count the headings that a row has."""
    return sum(find_heading(row, name) is not None for name in names)


def _merit(lines: list[str], mark: str, names: Collection[str]) -> tuple[int, int]:
    """Return how many of `names` a separator gives in one row, and its points for regularity.

    Each row of the usual width earns a point, and another if none of its cells looks like several.
    So does each line that has the separator between quotation marks.
    """
    split = (csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True) for line in lines)
    rows = [tuple(map(str.strip, row)) for reader in split for row in reader if row]
    if mark == " " and not lines[0].startswith('"'):  # "sky" above "light rain" is one column.
        rows = [row for row in rows if len(row) > 1]
    named = max((count_names(row, names) for row in rows), default=0)
    if mark != ONE_COLUMN:
        rows = [row for row in rows if len(row) > 1]
    elif not named:  # Only a heading of its own makes "1,5" one number and not two.
        rows = [row for row in rows if not _STRAY_MARK.search(row[0])]
    usual = mode(map(len, reversed(rows))) if rows else 0
    regular = (row for row in rows if len(row) == usual and "\t" not in "".join(row))
    quoted = sum(f'"{mark}"' in line for line in lines)
    return named, quoted + sum(1 + all(map(_is_whole, row)) for row in regular)


def _is_whole(cell: str) -> bool:
    """Tell whether a cell looks like one, as "1,5" and "sun, then rain" do and "1 sun" does not."""
    several = _STRAY_MARK.search(cell) or any(map(is_value, cell.split()))
    return len(cell) < 2 or not several or is_value(cell)


def _as_csv(text: str, separator: str, loose_quotes: bool) -> str:
    """Return a text as strict CSV, with no padding and with any ordinary quotation marks quoted."""
    mark, inside = re.escape(separator), _QUOTABLE.get(separator, r'[^"\t\n]')
    if separator == " ":
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    elif " \n" in text or text.endswith(" "):
        text = re.sub(r"(?m)(?<! ) +$", "", text)
    if loose_quotes and '"' in text:
        cell = rf'(?m)(?<![^{mark}\n]) *(?:("(?:{inside}|"")*") *?(?={mark}|$)|("[^{mark}\n]*))'
        text = re.sub(cell, lambda m: m[1] or '"' + m[2].replace('"', '""') + '"', text)
    return re.sub(f'" +(?={mark})', '"', text) if '" ' in text else text
