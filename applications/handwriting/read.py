"""Reading drawings from UNIPEN, JSON or CSV. The content tells which, not the file's name."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from applications.handwriting.drawing import Drawing
from applications.handwriting.unipen import unipen_drawings
from applications.reading import about, name_of, read_text
from applications.tables import Rows, Source, read_rows
from hmmcore import InputError
from hmmcore.support import FilePath

_JSON = re.compile(r"\s*(\[\s*[\[\]{\d-]|\{)")
_UNIPEN = re.compile(r"^[ \t]*\.PEN_DOWN\b", re.MULTILINE | re.IGNORECASE)
_COORDINATE = re.compile(r"([xy])[ _]?(\d+)", re.IGNORECASE)
_LABEL_HEADINGS = {"label", "digit", "class", "character", "char", "letter", "target", "symbol"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
MIN_POINTS = 3  # In a row of CSV. Narrower tables list one point a row, which is another thing.

Found = tuple[str, Any, object]  # A place in the file, the strokes there, and their label.


def read_drawings(file: FilePath, *, y_down: bool = False) -> list[Drawing]:
    """Read the drawings in a file, which may be gzipped; "-" is standard input.

    Args:
        file: UNIPEN; JSON (a list of strokes, an object with "strokes" and "label", or a list of
            either); or CSV with a row `x1, y1, ..., x8, y8, label` for each drawing.
        y_down: Whether the file's y axis points down, as a screen's does.
    """
    name, text = name_of(file), read_text(file)
    if _JSON.match(text):
        found = _json_drawings(text, name)
    elif _UNIPEN.search(text):
        found = unipen_drawings(text, name)
    else:
        found = _csv_drawings(read_rows(Source(name, text)))
    drawings = []
    for place, strokes, label in found:
        with about(place):
            drawings.append(Drawing(strokes, label, y_down=y_down))
    if not drawings:
        raise InputError(f"{name}: it holds no drawings, as UNIPEN, JSON or rows of CSV")
    return drawings


def _json_drawings(text: str, name: str) -> Iterator[Found]:
    decoder, values, at = json.JSONDecoder(object_hook=_json_object), [], 0
    while following := re.compile(r"\S").search(text, at):  # Several values are JSON Lines.
        try:
            value, at = decoder.raw_decode(text, following.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {error.lineno}: not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{name}: this JSON is nested too deeply, or a number is too long"
            ) from None
        values += value if isinstance(value, list) and _depth(value) not in (1, 2, 3) else [value]
    for number, value in enumerate(values, 1):
        place = f"{name}, drawing {number}" if len(values) > 1 else name
        label = None
        if isinstance(value, dict):
            label = next((value[key] for key in value if key in _LABEL_HEADINGS), None)
            value = value.get("strokes")
        if not isinstance(value, list) or isinstance(label, list | dict):
            raise InputError(
                f'{place}: expected a list of strokes, or {{"label": ..., "strokes": ...}}'
            )
        yield place, [value] if _depth(value) == 2 else value, label


def _json_object(members: dict[str, Any]) -> Any:
    """Read `{"x": 1, "y": 2}` as a point, and `{"points": ...}` as a stroke."""
    members = {key.lower(): value for key, value in members.items()}
    if members.keys() >= {"x", "y"} and not isinstance(members["x"], list):
        return [members["x"], members["y"]]
    if "points" in members and members.keys().isdisjoint({"strokes", *_LABEL_HEADINGS}):
        return members["points"]
    return members


def _depth(value: Any) -> int:
    """Return how many lists deep the first number lies, or 0 if an object comes first."""
    depth = 0
    while isinstance(value, list):
        value, depth = next((item for item in value if item != []), None), depth + 1
    return 0 if isinstance(value, dict) else depth


def _csv_drawings(table: Rows) -> Iterator[Found]:
    table = table.take(slice(int((2 * table.widths > np.median(table.widths)).argmax()), None))
    columns, label_at, first = _csv_layout(table)
    width = max(*columns, label_at or 0) + 1
    for row in range(first, len(table)):
        cells, place = table.row(row), table.place(row)
        if len(cells) < width or (not first and any(cells[width:])):
            raise InputError(f"{place}: it has {len(cells)} cells, where other rows have {width}")
        points = np.empty(len(columns))
        for i, column in enumerate(columns):
            if not _NUMBER.fullmatch(cells[column]):
                raise InputError(f"{place}: cell {column + 1} is {cells[column]!r}, not a number")
            points[i] = float(cells[column].replace(",", "."))
        label = "" if label_at is None else re.sub(r"^(\d+)[.,]0+$", r"\1", cells[label_at])
        yield place, [points.reshape(-1, 2)], label or None


def _csv_layout(table: Rows) -> tuple[list[int], int | None, int]:
    """Return the columns of x1, y1, x2, ..., the column of the label, and the first row of data."""
    top = table.row(0)
    while not top[-1]:
        top = top[:-1]
    matches = {at: _COORDINATE.fullmatch(cell) for at, cell in enumerate(top)}
    named = sorted((int(m[2]), m[1].lower(), at) for at, m in matches.items() if m)
    label_at = next((at for at, cell in enumerate(top) if cell.lower() in _LABEL_HEADINGS), None)
    has_header = sum(not _NUMBER.fullmatch(cell) for cell in top) > len(top) / 2 or (
        list(top[: MIN_POINTS * 2]) == list(map(str, range(MIN_POINTS * 2)))  # As pandas writes.
    )
    if "".join(axis for _, axis, _ in named) == "xy" * max(len(named) // 2, 1):
        columns = [at for _, _, at in named]
        if label_at is None and matches[len(top) - 1] is None:
            label_at = len(top) - 1
    else:
        columns = [at for at, cell in enumerate(top) if at != label_at and (cell or not has_header)]
        if label_at is None and len(columns) % 2:
            label_at = columns.pop()
    if len(columns) < 2 * MIN_POINTS or len(columns) % 2:
        raise InputError(
            f"{table.place(0)}: expected UNIPEN, JSON, or rows of x1, y1, ..., x8, y8, label"
        )
    return columns, label_at, int(has_header)
