"""The UNIPEN format: keyword lines that start with a dot, and a line for each point."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from applications.handwriting.read.found import Found
from applications.tables import Source, read_source
from hmmcore import InputError, InputWarning
from hmmcore.support import Floats

_KEYWORD = re.compile(r"^[ \t]*\.([A-Za-z][A-Za-z_0-9]*)", re.MULTILINE)
_SEGMENT = re.compile(r'\s*(\S+)(?:\s+([^\s"]+))?[^"]*(?:"((?:[^"\\]|\\.)*)")?')
_RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?(?:-(\d{1,9})(?::(\d{1,9}))?)?")


class _Statement(NamedTuple):
    keyword: str
    body: str
    file: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"


_Component = tuple[_Statement, list[str]]  # A movement of the pen, and the names of its columns.


@dataclass(frozen=True)
class _Segment:
    place: str
    level: str  # Such as "WORD" or "CHARACTER".
    delineation: str  # Which components it has, as in "3-4,7"; "?" for those that follow it.
    label: str | None
    base: int  # The index of component 0 of its set.
    following: int  # The index of the next component in the file.


def unipen_drawings(source: Source, folder: Path) -> Iterator[Found]:
    """Yield each segment of a file in `folder`; a file with none is one drawing."""
    components: list[_Component] = []
    segments: list[_Segment] = []
    hierarchy: list[str] = []
    axes, base = ["X", "Y"], 0
    for statement in _with_included(source, folder):
        keyword, body = statement.keyword, statement.body
        if keyword in ("PEN_DOWN", "PEN_UP") and body.strip():  # Both kinds are numbered.
            components.append((statement, axes))
        elif keyword == "SEGMENT" and (match := _SEGMENT.match(body)):
            label = re.sub(r"\\(.)", r"\1", match[3] or "") or None
            level, span = match[1].upper(), match[2] or "?"
            segments.append(_Segment(statement.place, level, span, label, base, len(components)))
        elif keyword == "COORD":
            if not {"X", "Y"} <= {*(axes := body.upper().split())}:
                raise InputError(f"{statement.place}: .COORD must name X and Y")
        elif keyword == "HIERARCHY":
            hierarchy = body.upper().split()
        elif keyword == "START_SET":
            base = len(components)

    if not segments:
        yield Found(source.name, map(_points, components))
        return
    levels = {segment.level for segment in segments}
    # Words and their characters may both be marked; the characters are wanted.
    preferred = ["CHARACTER", *reversed(hierarchy), segments[0].level]
    level = next(level for level in preferred if level in levels)
    segments = [segment for segment in segments if segment.level == level]
    stops = [segment.following for segment in segments[1:]] + [len(components)]
    for segment, stop in zip(segments, stops, strict=True):
        if segment.delineation == "?":
            yield Found(
                segment.place, map(_points, components[segment.following : stop]), segment.label
            )
        else:
            yield Found(segment.place, _strokes(segment, components), segment.label)


def _statements(source: Source) -> Iterator[_Statement]:
    preamble, *parts = _KEYWORD.split(source.text)
    line = 1 + preamble.count("\n")
    for keyword, body in zip(parts[::2], parts[1::2], strict=True):
        yield _Statement(keyword.upper(), body, source.name, line)
        line += body.count("\n")


def _with_included(source: Source, folder: Path) -> Iterator[_Statement]:
    """Put each included file in its place. The format allows it to include no others."""
    own = list(_statements(source))
    seen: set[Path] = set()
    for statement in own:
        if statement.keyword != "INCLUDE":
            yield statement
            continue
        name = statement.body.strip().partition("\n")[0].strip(' "').replace("\\", "/")
        if file := _find(name, folder):
            yield from () if file in seen else _statements(read_source(file))
            seen.add(file)
            continue
        missing = (
            f"{statement.place}: the included file {name!r} is neither in this file's folder nor "
            'in a folder "include" beside or above it'
        )
        strokes = [each.body for each in own if each.keyword == "PEN_DOWN" and each.body.strip()]
        if not strokes:
            raise InputError(missing)
        # A header is not missed, as that of pendigits is not, unless it had to name the columns.
        n_columns = len(strokes[0].strip().partition("\n")[0].split())
        if n_columns > 2 and all(each.keyword != "COORD" for each in own):
            warnings.warn(f"{missing}; X and Y are taken to come first", InputWarning, stacklevel=2)


def _find(name: str, folder: Path) -> Path | None:
    """Look beside the file, then where UNIPEN's releases keep included files, and nowhere else."""
    folder = folder.resolve()
    roots = [folder, *((above / "include").resolve() for above in (folder, *folder.parents))]
    for root in roots:
        with suppress(OSError, ValueError):  # It is no possible name, or not ours to read.
            file = (root / name).resolve()
            if any(map(file.is_relative_to, roots)) and file.is_file():
                return file
    return None


def _points(component: _Component) -> Floats:
    statement, axes = component
    rows = statement.body.split("\n") if statement.keyword == "PEN_DOWN" else []
    x, y = axes.index("X"), axes.index("Y")
    points = []
    for offset, row in enumerate(map(str.split, rows)):
        try:
            if row:
                points.append((float(row[x]), float(row[y])))
        except (IndexError, ValueError):
            raise InputError(
                f"{statement._replace(line=statement.line + offset).place}: expected the numbers "
                f"{' '.join(axes)}, not {' '.join(row)[:40]!r}"
            ) from None
    return np.array(points)


def _strokes(segment: _Segment, components: list[_Component]) -> Iterator[Floats]:
    """Follow a delineation: ranges of components, whose ends may name a point, as in "3:10-4"."""
    for part in segment.delineation.split(","):
        if not (match := _RANGE.fullmatch(part)):
            raise InputError(f"{part!r} is not a range of strokes, such as 3-4")
        first, last = (segment.base + int(number) for number in (match[1], match[3] or match[1]))
        if not first <= last < len(components):
            raise InputError(f"the file has no strokes {part}; it may have been cut short")
        for index in range(first, last + 1):
            start = int(match[2]) if match[2] and index == first else 0
            stop = int(match[4]) + 1 if match[4] and index == last else None
            yield _points(components[index])[start:stop]
