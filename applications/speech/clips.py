"""A labelled recording, and a table that lists many."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from applications.speech.read import Audio
from applications.tables import Table, read_table
from hmmcore import InputError
from hmmcore.support import FilePath

_PUNCTUATION = '.,;:!?"'


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording, as a file or `(samples, rate)`, with what is known about it.

    Attributes:
        word: The word or phrase that it holds, or a tuple of the words of a string. The empty tuple
            is silence or noise, and "<unk>" is any word outside the vocabulary.
    """

    audio: Audio
    word: str | tuple[str, ...]
    speaker: str | None = None
    take: int | None = None

    @property
    def words(self) -> tuple[str, ...]:
        """The transcript."""
        said = self.word if isinstance(self.word, tuple | list) else (self.word,)
        return tuple(map(str, said))


def read_transcripts(file: FilePath) -> list[Clip]:
    """List the recordings in a table with the columns `file`, `words` and perhaps `speaker`.

    Paths are relative to the table. Words are separated by spaces; none means silence or noise.
    """
    return clips_in(transcript_table(file), Path(file).parent)


def transcript_table(file: FilePath) -> Table:
    """Read a table of transcripts. A row of noise may end before its empty cell."""
    return read_table(file, ["file", "words"], ragged=True, words=True)


def clips_in(table: Table, folder: Path) -> list[Clip]:
    """Return the rows of a table of transcripts, whose paths start from `folder`."""
    files, texts = table.column("file"), table.column("words")
    speakers = [""] * len(files) if table.find("speaker") is None else table.column("speaker")
    if "" in files:
        raise InputError(f"{table.place(files.index(''))}: the row names no file")
    spellings: dict[str, str] = {}  # "Yes" and "yes" are one word, spelt as it first was.
    clips = []
    for file, text, speaker in zip(files, texts, speakers, strict=True):
        typed = (word.strip(_PUNCTUATION) for word in unicodedata.normalize("NFC", text).split())
        words = tuple(spellings.setdefault(word.casefold(), word) for word in typed if word)
        path = folder / file.replace("\\", os.sep)
        clips.append(Clip(path, words[0] if len(words) == 1 else words, speaker or None))
    return clips
