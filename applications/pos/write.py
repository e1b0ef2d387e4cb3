"""Writing tagged sentences as word/TAG text, TSV, CoNLL-U or JSON Lines."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from applications.pos.corpus import CONLLU_COLUMN, Tagset
from applications.pos.formats import CONLLU_WIDTH, FORMULA
from applications.pos.text import Sentence

if TYPE_CHECKING:
    from applications.pos.model import Tagging

MISC = 9  # CoNLL-U's column for anything else.


@dataclass(frozen=True)
class Answer:
    """A sentence and what the tagger made of it. `number` counts from 1."""

    number: int
    sentence: Sentence
    tagset: Tagset
    tags: Sequence[str]
    confidences: Sequence[float] | None = None
    alternatives: "Sequence[Tagging] | None" = None


def as_slashed(answer: Answer) -> str:
    """One line of word/TAG; or, of alternatives, a line each after its probability."""
    # A space inside a word, which CoNLL-U allows, would part it in two.
    words = [word.replace(" ", "_") for word in answer.sentence.words]
    if answer.alternatives is None:
        return " ".join(map("/".join, zip(words, *_columns(answer), strict=True))) + "\n"
    lines = (
        f"{each.probability:.4f}\t{' '.join(map('/'.join, zip(words, each.tags, strict=True)))}\n"
        for each in answer.alternatives
    )
    return "".join(lines) + "\n"


def as_tsv(answer: Answer) -> str:
    """A row for each word, and an empty row."""
    rows = zip(map(_cell, answer.sentence.words), *_columns(answer, _cell), strict=True)
    return "".join(["\t".join(row) + "\n" for row in rows]) + "\n"


def as_conllu(answer: Answer) -> str:
    """The sentence's own CoNLL-U lines, or new ones, with the tagger's column filled."""
    lines, tags = [], zip(*_columns(answer), strict=True)
    for line in answer.sentence.lines or _new_conllu(answer):
        fields = line.split("\t")
        if fields[0].isdecimal():
            fields[CONLLU_COLUMN[answer.tagset]], *confidence = next(tags)
            if confidence:
                notes = fields[MISC].split("|")
                kept = [note for note in notes if note != "_" and not note.startswith("TagConf=")]
                fields[MISC] = "|".join([*kept, f"TagConf={confidence[0]}"])
        lines.append("\t".join(fields) + "\n")
    return "".join(lines) + "\n" if lines else ""


def as_jsonl(answer: Answer) -> str:
    """One JSON object on one line."""
    record: dict[str, Any] = {"words": answer.sentence.words, "tags": answer.tags}
    if answer.confidences is not None:
        record["confidences"] = [round(confidence, 6) for confidence in answer.confidences]
    if answer.alternatives is not None:
        record["best"] = [vars(tagging) for tagging in answer.alternatives]
    return json.dumps(record, ensure_ascii=False) + "\n"


WRITERS = {"slash": as_slashed, "tsv": as_tsv, "conllu": as_conllu, "jsonl": as_jsonl}


def _columns(answer: Answer, shown: Callable[[str], str] | None = None) -> list[Sequence[str]]:
    tags = list(map(shown, answer.tags)) if shown else answer.tags
    if answer.confidences is None:
        return [tags]
    return [tags, [f"{confidence:.4f}" for confidence in answer.confidences]]


def _cell(text: str) -> str:
    return "'" + text if FORMULA.match(text) else text


def _new_conllu(answer: Answer) -> Iterator[str]:
    words = answer.sentence.words
    if not words:
        return
    text, end = answer.sentence.text or " ".join(words), 0
    yield f"# sent_id = {answer.number}"
    yield f"# text = {text}"
    for place, word in enumerate(words, 1):
        end = text.index(word, end) + len(word)
        misc = "SpaceAfter=No" if text[end : end + 1].strip() else "_"
        yield "\t".join([str(place), word, *"_" * (CONLLU_WIDTH - 3), misc])
