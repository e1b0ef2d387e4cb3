"""Drawings in JSON. A stroke is a list of points, or a list of x beside a list of y."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from applications.handwriting.drawing import is_point_width
from applications.handwriting.read.found import Found
from applications.handwriting.read.rows import LABEL_HEADINGS
from applications.tables import Source
from hmmcore import InputError, InputWarning

_LABEL_KEYS = (*LABEL_HEADINGS, "word")  # Quick, Draw! has "word" and "drawing".
_TEXT = re.compile(r"\S.*")


class _Axes(NamedTuple):
    """A stroke as jSignature writes it: {"x": [...], "y": [...]}."""

    x: list[Any]
    y: Any


def json_drawings(source: Source) -> Iterator[Found]:
    """Yield each drawing of a JSON value, or of several in a row."""
    items = [
        _parts(item)
        for value in _values(source)
        for item in (value if isinstance(value, list) and _depth(value) in (0, 4) else [value])
    ]
    # A short stroke fits both layouts, but a file keeps to one.
    layouts = [_is_by_axis(strokes) for strokes, _, _ in items]
    votes = Counter(layouts)
    for number, ((strokes, label, key), by_axis) in enumerate(zip(items, layouts, strict=True), 1):
        place = f"{source.name}, drawing {number}" if len(items) > 1 else source.name
        if by_axis is None and votes[True] == votes[False]:
            by_axis = _guess_by_axis(strokes, key, source.name)
        elif by_axis is None:
            by_axis = votes[True] > votes[False]
        yield Found(place, _strokes(strokes, by_axis), label, on_screen=by_axis)


def _values(source: Source) -> Iterator[Any]:
    """Yield the values in the text. Among JSON Lines, a broken line is yielded as its error."""
    decoder, text = json.JSONDecoder(object_hook=_object), source.text
    at, one_a_line = 0, False
    while line := _TEXT.search(text, at):
        try:
            value, at = decoder.raw_decode(text, line.start())
            one_a_line = at <= line.end()
        except json.JSONDecodeError as error:
            if not one_a_line:
                place = f"{source.name}, line {error.lineno}"
                raise InputError(f"{place}: not valid JSON: {error.msg}") from None
            value, at = InputError(f"not valid JSON: {error.msg}"), line.end()
        except (RecursionError, ValueError):
            raise InputError(
                f"{source.name}: this JSON is nested too deeply, or a number is too long"
            ) from None
        yield value


def _object(members: dict[str, Any]) -> Any:
    """Read `{"x": 1, "y": 2}` as a point, and `{"points": ...}` as a stroke."""
    members = {key.lower(): value for key, value in members.items()}
    if not members.keys().isdisjoint({"strokes", "drawing"}):
        return members
    if members.keys() >= {"x", "y"}:
        x, y = members["x"], members["y"]
        stroke = _Axes(x, y) if isinstance(x, list) else [x, y]
    elif "points" in members:
        stroke = members["points"]
    else:
        return members
    labelled = isinstance(stroke, _Axes) or "points" in members
    if labelled and not members.keys().isdisjoint(_LABEL_KEYS):
        return members | {"strokes": stroke}
    return stroke


def _depth(value: Any) -> int:
    """Return how many lists deep the first number lies, or 0 if an object comes first."""
    depth = 0
    while isinstance(value, list | _Axes):
        value, depth = next((item for item in value if item != []), None), depth + 1
    return 0 if isinstance(value, dict) else depth


def _parts(item: Any) -> tuple[Any, object, str | None]:
    """Return a drawing's strokes, its label, and the key that held the strokes."""
    label = key = None
    if isinstance(item, dict):
        label = next((item[name] for name in _LABEL_KEYS if name in item), None)
        key = "strokes" if "strokes" in item else "drawing"
        item = item.get(key)
    if isinstance(label, list | dict):
        return InputError("a label must be text or a number"), None, key
    return [item] if _depth(item) == 2 else item, label, key


def _is_by_axis(strokes: Any) -> bool | None:
    """Tell [[x, ...], [y, ...]] from [[x, y], ...] by shape; None if both or neither would fit."""
    if not isinstance(strokes, list):
        return None
    if any(isinstance(stroke, _Axes) for stroke in strokes):
        return True
    filled = [stroke for stroke in strokes if isinstance(stroke, list) and stroke]
    heights = {len(stroke) for stroke in filled}
    widths = {len(stroke[0]) for stroke in filled if isinstance(stroke[0], list)}
    as_axes = heights in ({2}, {3})  # The third is time.
    as_points = len(widths) == 1 and is_point_width(min(widths), heights)
    return None if as_axes == as_points else as_axes


def _guess_by_axis(strokes: Any, key: str | None, name: str) -> bool:
    """Decide for strokes of a very few numbers, and say so if that is not safe."""
    if key or _depth(strokes) != 3:
        return key == "drawing"
    rows = next(stroke for stroke in strokes if stroke)
    width = len(rows[0]) if isinstance(rows, list) and isinstance(rows[0], list) else 0
    by_axis = width > 3  # Few devices give more than x, y and time.
    if width > 2 and len(rows) <= 3:
        taken = "lists of x and of y" if by_axis else "lists of points"
        warnings.warn(
            f"{name}: these short strokes were read as {taken}; to be sure, write "
            '{"strokes": ...} around points, or {"drawing": ...} around lists of x and of y',
            InputWarning,
            stacklevel=2,
        )
    return by_axis


def _strokes(strokes: Any, by_axis: bool) -> Iterator[Any]:
    if isinstance(strokes, InputError):
        raise strokes
    if not isinstance(strokes, list):
        raise InputError('expected a list of strokes, or {"label": ..., "strokes": ...}')
    for number, stroke in enumerate(strokes, 1):
        try:
            yield list(zip(*stroke[:2], strict=True)) if by_axis else stroke
        except (KeyError, TypeError, ValueError):
            raise InputError(f"stroke {number} must have as many x as y") from None
