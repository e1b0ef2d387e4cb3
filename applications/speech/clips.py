"""A labelled recording, and a table that lists many."""

import os
import unicodedata
from collections.abc import Iterable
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
    clips = []
    for file, text, speaker in zip(files, texts, speakers, strict=True):
        words = tuple(filter(None, (word.strip(_PUNCTUATION) for word in text.split())))
        clips.append(Clip(folder / file.replace("\\", os.sep), words, speaker or None))
    return spelt_alike(clips)


def spelt_alike(clips: Iterable[Clip]) -> list[Clip]:
    """Make "Yes" and "yes" one word, spelt as it first was, and likewise the speakers."""

    def spell(name: str, known: dict[str, str]) -> str:
        name = unicodedata.normalize("NFC", name)
        return known.setdefault(name.casefold(), name)

    vocabulary: dict[str, str] = {}
    speakers: dict[str, str] = {}
    alike = []
    for clip in clips:
        words = tuple(spell(word, vocabulary) for word in clip.words)
        speaker = clip.speaker and spell(clip.speaker, speakers)
        alike.append(Clip(clip.audio, words[0] if len(words) == 1 else words, speaker, clip.take))
    return alike
