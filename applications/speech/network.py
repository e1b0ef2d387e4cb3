"""Joining the parts: into a transcript, into a loop of all words, and into rivals for one word."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from applications.recognition.class_models import score_all
from applications.speech.parts import NOISE, OTHER, SILENCE, Parts, code_counts, vocabulary
from hmmcore import (
    HMM,
    Pattern,
    Segment,
    Sequences,
    join,
    one_of,
    optional,
    repeated,
    segments,
    series,
)
from hmmcore.support import Floats

WORD_COST = 9  # In nats for each stream: without it, every breath would be one more word.
MARGIN = 15  # Frames of the silence beside a word that its rivals may claim.
ANYTHING_ELSE = one_of(OTHER, NOISE)


@lru_cache(maxsize=1024)
def spoken(*words: str | Pattern) -> Pattern:
    """Return the pattern of some words in turn, with optional silence around each."""
    pause = optional(SILENCE)
    return series(pause, *(series(word, pause) for word in words))


@dataclass(frozen=True)
class Span:
    """Where speech lies in a recording: its frames, and the same with some silence around."""

    start: int
    stop: int
    outer_start: int
    outer_stop: int

    def through(self, last: Self) -> "Span":
        """Return the span from this one to the end of `last`."""
        return Span(self.start, last.stop, self.outer_start, last.outer_stop)


Place = tuple[int, Span]  # A span, with the index of its recording.


def word_spans(found: Sequence[Segment]) -> list[Span]:
    """Return the spans of the segments that are neither silence nor noise."""

    def margin(i: int) -> int:
        silent = 0 <= i < len(found) and found[i].part == SILENCE
        return min(found[i].stop - found[i].start, MARGIN) if silent else 0

    return [
        Span(each.start, each.stop, each.start - margin(i - 1), each.stop + margin(i + 1))
        for i, each in enumerate(found)
        if each.part not in (SILENCE, NOISE)
    ]


@dataclass(frozen=True, eq=False)
class Network:
    """The parts of a recogniser, and the models that are joined from them."""

    parts: Parts

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The vocabulary, sorted."""
        return vocabulary(self.parts)

    @cached_property
    def loop(self) -> HMM:
        """The model of any string of words, known or not, and noises, with or without pauses."""
        pause = optional(SILENCE)
        again = math.exp(-WORD_COST * len(code_counts(self.parts)))
        # Any other word can be of any length, so it costs two words, lest it swallow a pair.
        sound = one_of(one_of(*self.words, NOISE), OTHER, weights=[1, again])
        return join(series(pause, repeated(series(sound, pause), again)), self.parts)

    @cached_property
    def rivals(self) -> list[HMM]:
        """The model of each word on its own, and last that of anything else."""
        return [join(spoken(each), self.parts) for each in (*self.words, ANYTHING_ELSE)]

    def find(self, codes: Sequences, threads: int | None) -> list[list[Span]]:
        """Return where the words of each recording are, on the best path through the loop."""
        paths = self.loop.viterbi(codes, threads=threads)
        return [word_spans(segments(path, self.parts)) for path in paths]

    def leads(self, codes: Sequences, spans: Sequence[Place], threads: int | None) -> Floats:
        """Return by how many nats a frame each word beats "anything else": a row for each span."""
        scores = nats_a_frame(self.rivals, codes, spans, threads)
        return scores[:, :-1] - scores[:, -1:]


def nats_a_frame(
    models: Sequence[HMM], codes: Sequences, spans: Sequence[Place], threads: int | None
) -> Floats:
    """Return each model's log-likelihood for each frame of speech: a row for each span."""
    lengths = np.array([span.stop - span.start for _, span in spans])
    pieces = (codes[i][span.outer_start : span.outer_stop] for i, span in spans)
    return np.asarray(score_all(models, pieces, threads) / lengths[:, None])


def touching(spans: Sequence[Place]) -> dict[int, Place]:
    """Return each two spans with no pause between them as one, by the index of the first."""
    return {
        k: (i, a.through(b))
        for k, ((i, a), (j, b)) in enumerate(pairwise(spans))
        if (i, a.stop) == (j, b.start)
    }


def gains_apart(spans: Sequence[Place], pairs: Iterable[int], leads: Floats) -> Floats:
    """Return by how many nats a frame each span and its neighbour are better as two words.

    The alternative is one word, known or not. The weaker side counts, and a pause is infinite.
    `leads` has a row for each span, and then one for each of the `touching` pairs.
    """
    best, lengths = leads.max(axis=1, initial=0), [span.stop - span.start for _, span in spans]
    boundaries = np.full(len(spans) + 1, np.inf)
    for k, as_one in zip(pairs, best[len(spans) :], strict=True):
        boundaries[k + 1] = best[k : k + 2] @ lengths[k : k + 2] / sum(lengths[k : k + 2]) - as_one
    return np.asarray(np.minimum(boundaries[:-1], boundaries[1:]))
