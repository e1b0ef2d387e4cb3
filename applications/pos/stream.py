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
    best: int | None = None,
    paused: Callable[[], bool] = bool,
) -> Iterator[list[Answer]]:
    """Yield the answers a batch at a time. A batch is cut short whenever `paused()` is true."""
    batch: list[tuple[int, Sentence]] = []
    size = 0
    for number, sentence in enumerate(sentences, 1):
        batch.append((number, sentence))
        size += (len(sentence.words) + 1) * (best or 1)
        if size >= BATCH or paused():
            yield _answers(tagger, batch, confidence, best)
            batch, size = [], 0
    if batch:
        yield _answers(tagger, batch, confidence, best)


def _answers(
    tagger: TaggingModel, batch: list[tuple[int, Sentence]], confidence: bool, best: int | None
) -> list[Answer]:
    words = [sentence.words for _, sentence in batch]
    tagged: list[Any] = (tagger.tag_sents_with_confidence if confidence else tagger.tag_sents)(
        words
    )
    ranked = tagger.best_taggings_sents(words, best) if best else [None] * len(batch)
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
