"""The text of a table. A workbook's sheet becomes text too, so that one reader serves both."""

import csv
import io
from dataclasses import dataclass
from datetime import datetime, time
from warnings import catch_warnings, warn
from zipfile import ZipFile

from applications.reading import SAMPLE_BYTES, as_text, name_of, open_binary
from hmmcore import InputError, InputWarning
from hmmcore.support import FilePath

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Source:
    """A text, what messages call it, and the sheet if it came from a workbook."""

    name: str
    text: str
    sheet: str | None = None


def read_source(file: FilePath | Source) -> Source:
    """Read text, a zip of one text file, or an .xlsx workbook; "-" is standard input."""
    if isinstance(file, Source):
        return file
    name = name_of(file)
    with open_binary(file) as stream:
        if stream.peek().startswith((_ZIP, _OLD_EXCEL)):
            try:
                archive = ZipFile(data := io.BytesIO(stream.read()))
                first, *others = archive.namelist()
                if others:
                    return _workbook(data, name)
                stream = io.BufferedReader(io.BytesIO(archive.read(first)), SAMPLE_BYTES)
            except InputWarning:  # The caller has made warnings errors.
                raise
            except Exception as error:  # openpyxl passes on whatever zipfile and XML parsers raise.
                message = "this is not text, an .xlsx workbook with data, or a zip of one file"
                raise InputError(f"{name}: {message}") from error
        with as_text(stream, name) as text:
            # Joined files have byte-order marks inside, and Windows' `copy` ends them with Ctrl-Z.
            return Source(name, text.read().replace("\ufeff", "").removesuffix("\x1a"))


def _workbook(data: io.BytesIO, name: str) -> Source:
    """Return the first sheet that is not a mere cover, with a tab-separated line for each row."""
    from openpyxl import load_workbook

    sheets = {}
    with catch_warnings(action="ignore"):  # They concern styles.
        for sheet in load_workbook(data, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # Some programs record a wrong size.
            rows = [list(map(_written, row)) for row in sheet.values]
            if sheet.sheet_state == "visible" and any(map(any, rows)):
                sheets[sheet.title] = rows
    sizes = {title: sum(map(any, rows)) for title, rows in sheets.items()}
    title = next(title for title, size in sizes.items() if 4 * size > max(sizes.values()))
    if len(sheets) > 1:
        warn(f"{name}: of {len(sheets)} sheets, only {title!r} is read", InputWarning, stacklevel=3)
    text, width = io.StringIO(), max(map(len, sheets[title]))
    padded = (row + [""] * (width - len(row)) if any(row) else [] for row in sheets[title])
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
    return Source(name, text.getvalue(), title)


def _written(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, float) and len(repr(value).partition(".")[2]) == 3:
        return f"{value}0"  # As 1.002, it might be taken for a thousand and two.
    return "" if value is None else str(value).replace("\n", " ")
