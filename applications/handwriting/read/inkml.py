"""The W3C's Ink Markup Language: each `trace` is a stroke, and a `traceGroup` a character."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from applications.handwriting.read.found import Found
from applications.tables import Source
from hmmcore import InputError
from hmmcore.support import Floats

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_LABEL_TYPES = ("truth", "label", "transcription")
# No space is needed between values that a sign or a prefix separates, as in '23'43 or 3-5.
_VALUE = re.compile(r"""([!'"]?)\s*([-+]?\s*(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[*?TF])|(\S)""")


def inkml_drawings(source: Source) -> Iterator[Found]:
    """Yield each innermost group of traces as a drawing, and the traces in no group as another."""
    ink = _parse(source)
    elements = {element.get(_ID) or element.get("id"): element for element in ink.iter()}
    traces = _Traces(_axes(ink, source.name), elements)
    for definitions in ink.findall("definitions"):  # They are ink only where they are referred to.
        ink.remove(definitions)

    groups = [group for group in ink.iter("traceGroup") if group.find("traceGroup") is None]
    if _label(ink) is not None and not any(map(_label, groups)):
        groups = []
    drawings = [(parts, _label(group)) for group in groups if (parts := _parts(group))]
    taken = {part for parts, _ in drawings for part in parts}
    taken |= {traces.target(part) for part in taken}
    views = [part for part in _parts(ink) if part.tag == "traceView" and part not in taken]
    taken |= {traces.target(view) for view in views}
    if rest := [part for part in _parts(ink) if part not in taken]:
        drawings.append((rest, None if drawings else _label(ink)))
    for number, (parts, label) in enumerate(drawings, 1):
        place = f"{source.name}, drawing {number}" if len(drawings) > 1 else source.name
        yield Found(place, map(traces.points, parts), label, on_screen=True)


def _parse(source: Source) -> Element:
    if "<!ENTITY" in source.text:  # With them, a small file can expand to any size.
        raise InputError(f"{source.name}: XML that declares entities is not read")
    try:
        root = fromstring(source.text.lstrip())
    except ParseError as error:
        raise InputError(f"{source.name}: not valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if (ink := next(root.iter("ink"), None)) is None:
        raise InputError(f"{source.name}: this XML is not InkML, as it has no <ink>")
    return ink


def _parts(parent: Element) -> list[Element]:
    """Return the strokes below an element: traces made with the pen down, and views of traces."""
    return [
        part
        for part in parent.iter()
        if (part.tag == "trace" and part.get("type") != "penUp") or "traceDataRef" in part.attrib
    ]


def _label(element: Element) -> str | None:
    notes = (note for note in element.findall("annotation") if note.get("type") in _LABEL_TYPES)
    return next(((note.text or "").strip() for note in notes), None) or None


def _axes(ink: Element, name: str) -> tuple[tuple[int, int], ...]:
    """Return the position and the sign of X and of Y among the values of a point."""
    layouts = set()
    for declared in ink.iter("traceFormat"):
        channels = {
            channel.get("name", "").upper(): (at, -1 if channel.get("orientation") == "-ve" else 1)
            for at, channel in enumerate(declared.findall("channel"))
        }
        if channels.keys() >= {"X", "Y"}:
            layouts.add((channels["X"], channels["Y"]))
        elif channels:
            raise InputError(f"{name}: a traceFormat must have the channels X and Y")
    if len(layouts) > 1:
        raise InputError(f"{name}: its traceFormats differ in the order or direction of X and Y")
    return layouts.pop() if layouts else ((0, 1), (1, 1))


@dataclass(frozen=True)
class _Traces:
    axes: tuple[tuple[int, int], ...]
    elements: dict[str | None, Element]

    def target(self, part: Element) -> Element:
        """Return what a view refers to, if the file has it; or else `part` itself."""
        return self.elements.get(part.get("traceDataRef", "").removeprefix("#"), part)

    def points(self, part: Element) -> Floats:
        """Return the points of a trace, or of a view of one, which counts points from 1."""
        trace, first, last = self.target(part), part.get("from", "1"), part.get("to")
        if trace.tag != "trace" or not re.fullmatch(
            r"[1-9]\d{0,8} \d{0,9}", f"{first} {last or ''}"
        ):
            raise InputError(f"the view of {part.get('traceDataRef')!r} is not one of a trace")
        text = "" if trace.get("type") == "penUp" else trace.text or ""
        rows = [_VALUE.findall(point) for point in text.split(",") if point.strip()]
        for row in rows:
            if len(row) <= max(self.axes)[0] or any(stray for _, _, stray in row):
                raise InputError(f"{' '.join(map(''.join, row))[:40]!r} is not a point")
        columns = [sign * _channel([row[at][:2] for row in rows]) for at, sign in self.axes]
        return np.column_stack(columns)[int(first) - 1 : int(last) if last else None]


def _channel(entries: list[tuple[str, str]]) -> Floats:
    """Decode one coordinate along a trace.

    A prefix holds until the next: ! for values, ' for differences, " for second differences.
    A * repeats the number before it.
    """
    values, order = [], "!"
    value = velocity = number = np.nan
    for prefix, text in entries:
        order = prefix or order
        if text != "*":
            number = np.nan if text in "?TF" else float("".join(text.split()))
        if order == "!":
            value, velocity = number, number - value
        else:
            velocity = number if order == "'" else velocity + number
            value += velocity
        values.append(value)
    return np.array(values)
