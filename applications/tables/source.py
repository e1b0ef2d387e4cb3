"""The text of a table. A workbook's sheet becomes text too, so that one reader serves both."""

import io
import re
from dataclasses import dataclass
from warnings import catch_warnings
from zipfile import ZipFile

from applications.reading import SAMPLE_BYTES, as_text, name_of, open_binary
from hmmcore import InputError
from hmmcore.support import FilePath

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_FENCED = re.compile(r"\A```\w*(\n.*)```\s*\Z", re.DOTALL)  # Pasted from Markdown.


@dataclass(frozen=True)
class Source:
    """A text and what messages call it; also its separator, if the file names one."""

    name: str
    text: str
    separator: str = ""
    is_workbook: bool = False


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
            except Exception as error:  # openpyxl passes on whatever zipfile and XML parsers raise.
                message = "this is not text, an .xlsx workbook with data, or a zip of one file"
                raise InputError(f"{name}: {message}") from error
        with as_text(stream, name) as decoded:
            # Joined files have byte-order marks inside, and Windows' `copy` ends them with Ctrl-Z.
            text = _FENCED.sub(r"\1", decoded.read().replace("\ufeff", "").removesuffix("\x1a"))
    hint = _EXCEL_HINT.match(text)
    return Source(name, text[hint.end() :], hint[1]) if hint else Source(name, text)


def _workbook(data: io.BytesIO, name: str) -> Source:
    """Return the first sheet that is not a mere cover, with a tab-separated line for each row."""
    import pandas as pd

    with catch_warnings(action="ignore"), pd.ExcelFile(data) as book:  # It warns about styles.
        shown = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
        sheets = book.parse(shown, header=None, dtype=str, na_filter=False)
    sizes = {title: len(cells) for title, cells in sheets.items() if len(cells)}
    title = next(title for title, size in sizes.items() if 4 * size > max(sizes.values()))
    cells = sheets[title].replace({"[\n\t]": " ", " 00:00:00$": ""}, regex=True)
    text = cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    return Source(name if len(sizes) == 1 else f"{name} (sheet {title!r})", text, "\t", True)
