"""What `hmm speech recognize` prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from applications.recognition.show import runners_up
from applications.speech.model import NO_WORD, Recognition
from applications.terminal import note, percent, say_json, say_table


def show_recognitions(results: Sequence[tuple[Path, Recognition]], top: int, as_json: bool) -> None:
    """Print a row for each answer, with the `top` words of its ranking."""
    for file, heard in results:
        if heard.n_parts > 1:
            note(f"{file}: it seems to hold {heard.n_parts} words; to read them, use --split.")
    if as_json:
        say_json([_record(file, heard, top) for file, heard in results])
    elif results:
        header = ["File", "Start", "End", "Word", "Confidence", "Then"][: 5 + (top > 1)]
        say_table(header, (_row(file, heard, top)[: len(header)] for file, heard in results))


def _record(file: Path, heard: Recognition, top: int) -> dict[str, Any]:
    return {
        "file": file,
        "word": heard.word,
        "confidence": heard.confidence,
        "unknown": heard.unknown,
        "start": heard.start,
        "end": heard.end,
        "ranking": [{"word": word, "confidence": p} for word, p in heard.ranking[:top]],
    }


def _row(file: Path, heard: Recognition, top: int) -> list[object]:
    if not heard.ranking:
        return [file, "", "", NO_WORD, "", ""]
    times = [f"{heard.start:.2f}", f"{heard.end:.2f}"]
    if heard.word is None:
        return [file, *times, NO_WORD, "", runners_up([(NO_WORD, 0), *heard.ranking], top)]
    return [file, *times, heard.word, percent(heard.confidence), runners_up(heard.ranking, top)]
