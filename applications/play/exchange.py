"""What the page sends to a panel, and what the panel sends back."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmmcore import InputError
from hmmcore.style import Picture


@dataclass(frozen=True)
class Form:
    """The fields of a request.

    Attributes:
        files: The uploads in each field, saved under names of our own.
        folder: A place for other files, which is deleted after the request.
    """

    fields: Mapping[str, str]
    files: Mapping[str, Sequence[Path]]
    folder: Path

    def text(self, name: str, most: int = 1000) -> str:
        """Return a field of at most `most` characters; "" if it is absent."""
        text = self.fields.get(name, "").strip()
        if len(text) > most:
            raise InputError(
                f"the page takes {most:,} characters here, not {len(text):,}; "
                "use the command line for more"
            )
        return text

    def items(self, name: str, most: int) -> list[Any]:
        """Return a field that holds a JSON list of at most `most` items."""
        try:
            items = json.loads(self.fields.get(name, "[]"))
        except (ValueError, RecursionError):
            items = None
        if not isinstance(items, list) or len(items) > most:
            raise InputError(f"{name} must be a list of at most {most:,} items")
        return items

    def file(self, name: str) -> Path | None:
        """Return the upload in a field, if there is one."""
        return next(iter(self.files.get(name, ())), None)

    def saved(self, save: Callable[[Path], None]) -> str:
        """Return, in base 64, the file that a model's `save` writes."""
        save(file := self.folder / "model.hmm")
        return base64.b64encode(file.read_bytes()).decode()


@dataclass(frozen=True)
class Table:
    """Rows of text. `marked` has the (row, column) of each cell to highlight."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    marked: Sequence[tuple[int, int]] = ()


@dataclass(frozen=True)
class Image:
    """A PNG in base 64, and what it shows."""

    png: str
    caption: str

    @classmethod
    def of(cls, picture: Picture, caption: str) -> "Image":
        """Draw a picture."""
        return cls(base64.b64encode(picture.png()).decode(), caption)


@dataclass(frozen=True)
class Answer:
    """A result, as plain text and pictures, in the order in which the page shows it.

    Attributes:
        sentences: Words, each with its tag and what the tag means.
        steps: Further answers, to show one at a time.
        model: A model file in base 64, for the page to keep and to offer for download.
    """

    headline: str
    lines: Sequence[str] = ()
    sentences: Sequence[Sequence[tuple[str, str, str]]] = ()
    images: Sequence[Image] = ()
    tables: Sequence[Table] = ()
    steps: Sequence["Answer"] = ()
    model: str | None = None
    notes: Sequence[str] = ()
