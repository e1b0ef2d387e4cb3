"""Writing tagged sentences as word/TAG text, a table, CoNLL-U or JSON."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from applications.pos.conllu import FIELDS, MISC
from applications.pos.corpus import Tagset
from applications.pos.formats import guarded
from applications.pos.text import Sentence

if TYPE_CHECKING:
    from applications.pos.model import Tagging

_OURS = ("sentence", "word", "tag", "confidence", "words", "tags", "confidences", "best")


@dataclass(frozen=True)
class Answer:
    """A sentence and what the tagger made of it. `number` counts from 1."""

    number: int
    sentence: Sentence
    tagset: Tagset
    tags: Sequence[str]
    confidences: Sequence[float] | None = None
    alternatives: "Sequence[Tagging] | None" = None


def written(batches: Iterable[list[Answer]], form: str) -> Iterator[str]:
    """Yield the text of each batch of answers, in the format that `form` names."""
    before = "[\n" if form == "json" else ""
    for answers in batches:
        first = answers[0]
        if form == "json":
            yield before + ",\n".join(as_jsonl(answer).rstrip() for answer in answers)
            before = ",\n"
        elif form == "csv" or (form == "tsv" and first.sentence.origin):
            yield as_table(answers, "," if form == "csv" else "\t")
        else:
            yield "".join(map(_WRITERS[form], answers))
    if form == "json":
        yield "\n]\n" if before == ",\n" else "[]\n"


def as_slashed(answer: Answer) -> str:
    """One line of word/TAG; or, of alternatives, a line each after its probability."""
    # A space inside a word, which CoNLL-U allows, would split it in two.
    words = [word.replace(" ", "_") for word in answer.sentence.words]
    origin = "".join([_one_line(cell) + "\t" for cell in answer.sentence.origin.values()])
    if answer.alternatives is None:
        return origin + _slashed(words, *_columns(answer)) + "\n"
    lines = (
        f"{origin}{each.probability:.4f}\t{_slashed(words, each.tags)}\n"
        for each in answer.alternatives
    )
    return "".join(lines) + "\n"


def as_tsv(answer: Answer) -> str:
    """A row for each word, and an empty row."""
    rows = zip(map(guarded, answer.sentence.words), *_columns(answer, guarded), strict=True)
    return "".join(["\t".join(row) + "\n" for row in rows]) + "\n"


def as_table(answers: list[Answer], separator: str) -> str:
    """A row for each word, with its origin and its sentence's number; a header comes first."""
    table = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n")
    for answer in answers:
        origin, columns = _origin(answer), _columns(answer, guarded)
        if answer.number == 1:
            table.writerow([*map(guarded, origin), *_OURS[: 2 + len(columns)]])
        lead = [*map(guarded, origin.values()), answer.number]
        rows = list(zip(map(guarded, answer.sentence.words), *columns, strict=True))
        table.writerows([*lead, *row] for row in rows or [("",) * (1 + len(columns))])
    return text.getvalue()


def as_conllu(answer: Answer) -> str:
    """The sentence's own CoNLL-U lines, or new ones, with the tagger's column filled."""
    lines, tags = [], zip(*_columns(answer), strict=True)
    for line in answer.sentence.lines or _new_conllu(answer):
        fields = line.split("\t")
        if fields[0].isdecimal():
            fields[FIELDS.index(answer.tagset)], *confidence = next(tags)
            if confidence:
                notes = fields[MISC].split("|")
                kept = [note for note in notes if note != "_" and not note.startswith("TagConf=")]
                fields[MISC] = "|".join([*kept, f"TagConf={confidence[0]}"])
        lines.append("\t".join(fields) + "\n")
    return "".join(lines) + "\n" if lines else ""


def as_jsonl(answer: Answer) -> str:
    """One JSON object on one line."""
    record: dict[str, Any] = {
        **_origin(answer),
        "words": answer.sentence.words,
        "tags": answer.tags,
    }
    if answer.confidences is not None:
        record["confidences"] = [round(confidence, 6) for confidence in answer.confidences]
    if answer.alternatives is not None:
        record["best"] = [vars(tagging) for tagging in answer.alternatives]
    return json.dumps(record, ensure_ascii=False) + "\n"


_WRITERS = {"slash": as_slashed, "tsv": as_tsv, "conllu": as_conllu, "jsonl": as_jsonl}


def _origin(answer: Answer) -> dict[str, str]:
    cells = answer.sentence.origin.items()
    return {f"input_{name}" if name in _OURS else name: cell for name, cell in cells}


def _slashed(*columns: Sequence[str]) -> str:
    return " ".join(map("/".join, zip(*columns, strict=True)))


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _columns(answer: Answer, shown: Callable[[str], str] | None = None) -> list[Sequence[str]]:
    tags = list(map(shown, answer.tags)) if shown else answer.tags
    if answer.confidences is None:
        return [tags]
    return [tags, [f"{confidence:.4f}" for confidence in answer.confidences]]


def _new_conllu(answer: Answer) -> Iterator[str]:
    words = answer.sentence.words
    if not words:
        return
    text, end = answer.sentence.text or " ".join(words), 0
    yield f"# sent_id = {answer.number}"
    for name, cell in answer.sentence.origin.items():
        yield _one_line(f"# {'input_' * (name in ('text', 'sent_id'))}{name} = {cell}")
    yield f"# text = {text}"
    for place, word in enumerate(words, 1):
        end = text.index(word, end) + len(word)
        misc = "SpaceAfter=No" if text[end : end + 1].strip() else "_"
        yield "\t".join([str(place), word, *"_" * (len(FIELDS) - 3), misc])
