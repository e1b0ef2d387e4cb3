"""Tagging a stream of sentences in batches, so that memory stays flat however long it is."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from applications.pos.model import TaggingModel
from applications.pos.text import Sentence
from applications.pos.write import Answer

BATCH = 20_000  # Tokens. Larger batches guess fewer words twice, but gain little more.


def tag_stream(
    tagger: TaggingModel,
    sentences: Iterable[Sentence],
    *,
    confidence: bool = False,
    top: int | None = None,
    threads: int | None = None,
    paused: Callable[[], bool] = bool,
) -> Iterator[list[Answer]]:
    """Yield the answers a batch at a time. A batch is cut short whenever `paused()` is true."""
    batch: list[tuple[int, Sentence]] = []
    size = 0
    for number, sentence in enumerate(sentences, 1):
        batch.append((number, sentence))
        size += (len(sentence.words) + 1) * (top or 1)
        if size >= BATCH or paused():
            yield _answers(tagger, batch, confidence, top, threads)
            batch, size = [], 0
    if batch:
        yield _answers(tagger, batch, confidence, top, threads)


def _answers(
    tagger: TaggingModel,
    batch: list[tuple[int, Sentence]],
    confidence: bool,
    top: int | None,
    threads: int | None,
) -> list[Answer]:
    words = [sentence.words for _, sentence in batch]
    tag = tagger.tag_sents_with_confidence if confidence else tagger.tag_sents
    tagged: list[Any] = tag(words, threads=threads)
    ranked = tagger.best_taggings_sents(words, top) if top else [None] * len(batch)
    return [
        Answer(
            number,
            sentence,
            tagger.tagset,
            [token[1] for token in tokens],
            [token[2] for token in tokens] if confidence else None,
            alternatives,
        )
        for (number, sentence), tokens, alternatives in zip(batch, tagged, ranked, strict=True)
    ]
