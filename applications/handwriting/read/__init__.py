"""Reading drawings from JSON, InkML, UNIPEN or a table. The content tells which, not the name."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from applications.handwriting.drawing import UPSIDE_DOWN, Drawing
from applications.handwriting.read.found import Found
from applications.handwriting.read.inkml import inkml_drawings
from applications.handwriting.read.json_strokes import json_drawings
from applications.handwriting.read.rows import is_header, table_drawings
from applications.handwriting.read.unipen import unipen_drawings
from applications.tables import read_source, read_table
from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath

_JSON = re.compile(r"\s*(\[\s*[\[\]{\d-]|\{)")
_XML = re.compile(r"\s*<[?!\w]")
_UNIPEN = re.compile(r"^[ \t]*\.(PEN_DOWN|INCLUDE)\b", re.MULTILINE | re.IGNORECASE)


def read_drawings(file: FilePath, *, y_down: bool | None = None) -> list[Drawing]:
    """Read the drawings in a file, which may be gzipped; "-" is standard input.

    A drawing that cannot be used keeps its place as a `blank` one, with a warning.

    Args:
        file: JSON strokes (also those of Quick, Draw! and jSignature), InkML, UNIPEN, or a table
            with a row for each drawing (`x1, y1, ..., x8, y8, label`) or for each point.
        y_down: Whether the file's y axis points down, as a screen's does. By default a recogniser
            finds that for itself.
    """
    return read_and_describe(file, y_down)[0]


def read_and_describe(file: FilePath, y_down: bool | None) -> tuple[list[Drawing], str | None]:
    """Return the drawings and, if the file is a table, a line that says how it was read."""
    source, description = read_source(file), None
    found: Iterable[Found]
    if _JSON.match(source.text):
        found = json_drawings(source)
    elif _XML.match(source.text):
        found = inkml_drawings(source)
    elif _UNIPEN.search(source.text):
        found = unipen_drawings(source, Path(file).absolute().parent)
    else:
        table = read_table(source, is_header)
        found, description = table_drawings(table), table.description

    drawings, faults = [], []
    for each in found:
        # Spreadsheets and pandas write the label 7 as 7.0.
        label = None if each.label is None else re.sub(r"^(\d+)[.,]0+$", r"\1", str(each.label))
        try:
            drawings.append(_drawing(each, label, y_down))
        except InputError as error:
            drawings.append(Drawing([], label))
            faults.append(f"{each.place}: {error}")
    if not drawings:
        raise InputError(f"{source.name}: no drawings; expected UNIPEN, JSON, InkML or CSV")
    if len(faults) == len(drawings):
        raise InputError(faults[0])
    if faults:
        count = f"{len(faults):,} of {len(drawings):,} drawings"
        warnings.warn(f"{faults[0]}; {count} cannot be used", InputWarning, stacklevel=3)
    return drawings, description


def _drawing(found: Found, label: str | None, y_down: bool | None) -> Drawing:
    drawing = Drawing(found.strokes, label, y_down=y_down)
    if drawing.blank:
        fault = "is a single point, which has no shape" if drawing.strokes else "has no points"
        raise InputError(f"the drawing {fault}")
    # A format's custom is only a first guess, so the direction stays unknown.
    return drawing.transformed(UPSIDE_DOWN) if found.on_screen and y_down is None else drawing
