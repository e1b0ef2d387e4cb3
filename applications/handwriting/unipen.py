"""The UNIPEN format: keyword lines that start with a dot, and a line for each point."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hmmcore import InputError
from hmmcore.support import Floats

_KEYWORD = re.compile(r"^[ \t]*\.([A-Za-z][A-Za-z_0-9]*)", re.MULTILINE)
_SEGMENT = re.compile(r'\s*(\S+)(?:\s+([^\s"]+))?[^"]*(?:"((?:[^"\\]|\\.)*)")?')
_RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?(?:-(\d{1,9})(?::(\d{1,9}))?)?")


@dataclass(frozen=True)
class _Segment:
    place: str
    level: str  # Such as "WORD" or "CHARACTER".
    delineation: str  # Which components it has, as in "3-4,7"; "?" for those that follow it.
    label: str | None
    base: int  # The index of component 0 of its set.
    following: int  # The index of the next component in the file.


def unipen_drawings(text: str, name: str) -> Iterator[tuple[str, list[Floats], str | None]]:
    """Yield the place, strokes and label of each segment; a file with none is one drawing."""
    components: list[Floats] = []  # Movements with the pen up are numbered too, and left empty.
    segments: list[_Segment] = []
    hierarchy: list[str] = []
    axes, base = ["X", "Y"], 0
    preamble, *parts = _KEYWORD.split(text)
    line = 1 + preamble.count("\n")
    for keyword, body in zip(map(str.upper, parts[::2]), parts[1::2], strict=True):
        if keyword == "PEN_DOWN" and body.strip():
            components.append(_points(body, axes, name, line))
        elif keyword == "PEN_UP" and body.strip():
            components.append(np.empty((0, 2)))
        elif keyword == "SEGMENT" and (match := _SEGMENT.match(body)):
            label = match[3] and re.sub(r"\\(.)", r"\1", match[3])
            place, level = f"{name}, line {line}", match[1].upper()
            segments.append(_Segment(place, level, match[2] or "?", label, base, len(components)))
        elif keyword == "COORD":
            if not {"X", "Y"} <= {*(axes := body.upper().split())}:
                raise InputError(f"{name}, line {line}: .COORD must name X and Y")
        elif keyword == "HIERARCHY":
            hierarchy = body.upper().split()
        elif keyword == "START_SET":
            base = len(components)
        line += body.count("\n")

    if not segments:
        yield name, components, None
        return
    levels = {segment.level for segment in segments}
    # Words and their characters may both be marked; the characters are wanted.
    preferred = ["CHARACTER", *reversed(hierarchy), segments[0].level]
    level = next(level for level in preferred if level in levels)
    segments = [segment for segment in segments if segment.level == level]
    stops = [segment.following for segment in segments[1:]] + [len(components)]
    for segment, stop in zip(segments, stops, strict=True):
        if segment.delineation == "?":
            yield segment.place, components[segment.following : stop], segment.label or None
        else:
            yield segment.place, list(_strokes(segment, components)), segment.label or None


def _points(body: str, axes: list[str], name: str, line: int) -> Floats:
    rows = [row.split() for row in body.split("\n")]
    x, y = axes.index("X"), axes.index("Y")
    points = []
    for offset, row in enumerate(rows):
        try:
            if row:
                points.append((float(row[x]), float(row[y])))
        except (IndexError, ValueError):
            raise InputError(
                f"{name}, line {line + offset}: expected the numbers {' '.join(axes)}, "
                f"not {' '.join(row)[:40]!r}"
            ) from None
    return np.array(points)


def _strokes(segment: _Segment, components: list[Floats]) -> Iterator[Floats]:
    """Follow a delineation: ranges of components, whose ends may name a point, as in "3:10-4"."""
    for part in segment.delineation.split(","):
        if not (match := _RANGE.fullmatch(part)):
            raise InputError(f"{segment.place}: {part!r} is not a range of strokes, such as 3-4")
        first, last = (segment.base + int(number) for number in (match[1], match[3] or match[1]))
        if not first <= last < len(components):
            raise InputError(
                f"{segment.place}: the file has no strokes {part}; it may have been cut short"
            )
        for index in range(first, last + 1):
            start = int(match[2]) if match[2] and index == first else 0
            stop = int(match[4]) + 1 if match[4] and index == last else None
            yield components[index][start:stop]
