"""What `hmm handwriting recognize` prints and writes."""

import csv
from collections.abc import Sequence
from pathlib import Path

from applications.options import open_output
from applications.recognition.answer import NONE, Reading
from applications.recognition.show import runners_up
from applications.terminal import percent, say_json, say_table


def show_readings(readings: Sequence[Reading], top: int, as_json: bool) -> None:
    """Print each drawing's answer, and its runners-up to `top` in all."""
    if as_json:
        say_json(
            [
                {
                    "drawing": number,
                    "label": each.label,
                    "confidence": each.confidence,
                    "unknown": each.unknown,
                    "ranking": [{"label": name, "confidence": p} for name, p in each.ranking[:top]],
                }
                for number, each in enumerate(readings, 1)
            ]
        )
        return
    header, rows = ["Drawing", "Label", "Confidence", "Then"][: 3 + (top > 1)], []
    for number, each in enumerate(readings, 1):
        answers = ((NONE, each.unknown), *each.ranking) if each.label is None else each.ranking
        rows.append((number, answers[0][0], percent(answers[0][1]), runners_up(answers, top)))
    say_table(header, (row[: len(header)] for row in rows))


def write_readings(readings: Sequence[Reading], top: int, file: Path) -> None:
    """Write a row for each drawing, in which the label is empty if it has no answer."""
    with open_output(file) as stream:
        separator = "\t" if file.suffix.lower() == ".tsv" else ","
        writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
        writer.writerow(["drawing", "label", "confidence", "unknown", "then"])
        for number, each in enumerate(readings, 1):
            numbers = f"{each.confidence:.6f}", f"{each.unknown:.6f}"
            others = runners_up(each.ranking, top) if each.label else ""
            writer.writerow([number, each.label, *numbers, others])
