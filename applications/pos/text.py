"""Splitting raw text into sentences and words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from applications.pos import boundaries
from applications.pos.boundaries import Piece, Splitter, is_candidate
from applications.pos.markers import read_marker
from hmmcore import InputError

MAX_SENTENCE = 200_000  # Runs of text. Text with no punctuation is cut here, to bound memory.
SHORT_LINE = 45  # Characters. Text is seldom wrapped this narrow, so such a line ends on purpose.
AFTER_SHORT_LINE = 4.5  # Log-odds of an end there. Set by hand: the training text has no lines.
LONGEST_WRAPPED = 10_000  # Characters. A longer line is joined to no other, to bound memory.

_BROKEN_WORD = regex.compile(r"(?r)\p{L}[-‐\xad]\s*\n")  # It is matched from the end.
_STOPPED = regex.compile(r"!|\.(?!\.)")  # Matches the mark of a `boundaries.Side`.


@dataclass(frozen=True)
class Sentence:
    """A sentence to tag.

    Attributes:
        words: Its tokens.
        text: The raw text that it came from, if any, with each run of white space made one space.
        lines: The CoNLL-U lines that it came from, if any.
        origin: The file, or the cells of the table's row, that it came from, by their headings.
    """

    words: list[str]
    text: str | None = None
    lines: list[str] | None = None
    origin: dict[str, str] = field(default_factory=dict)


def tokenize(text: str, *, english: bool = True) -> list[list[str]]:
    """Split text into sentences of words. Each token is spelt just as it is in the text.

    Without `english`, "im" is not taken for "I'm", and a sentence seldom ends without punctuation.

    Example:
        >>> tokenize("Mr. Li can't come. “Why?”")
        [['Mr.', 'Li', 'ca', "n't", 'come', '.'], ['“', 'Why', '?', '”']]
    """
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, not {text!r:.80}")
    lines = (line + "\n" for line in text.splitlines())
    return [sentence.words for sentence in split_sentences(lines, boundaries.shipped(english))]


def split_line(line: str, splitter: Splitter) -> Sentence:
    """Split text that is known to be one sentence."""
    return _sentence(splitter.pieces(line))


def split_sentences(lines: Iterable[str], splitter: Splitter) -> Iterator[Sentence]:
    """Yield each sentence as soon as its end is certain. A long line may come in several parts.

    A blank line always ends a sentence, and so does the start of a list item or a heading.
    """
    sentence: list[Piece] = []
    width, label, stands_alone, hint = 0, "", False, 0.0
    marks = 0  # How many of the sentence's pieces are the marks of an item or a heading.
    for line in _unbroken(lines):
        pieces = splitter.pieces(line)
        if width == 0:
            marker = read_marker(line)
            stands_alone = marker.heading or not pieces
            # Wrapped text may put a number first on a line; the next of a list is no accident.
            expected = marker.follows(label) or not sentence or (marks and hint)
            if stands_alone or (marker.size and expected):
                if sentence:
                    yield _sentence(sentence)
                sentence, marks = [], marker.size
                pieces[:marks] = [piece._replace(clipped=False) for piece in pieces[:marks]]
            label = marker.label or label
        for piece in pieces:
            if len(sentence) > marks and _ends(sentence, piece, splitter, hint):
                yield _sentence(sentence)
                sentence, marks = [], 0
            if piece.trails and sentence and piece.tail.mark[0] not in ",;.":
                # What matters is the stop before a bracket, a quotation mark or a citation.
                sentence.append(piece._replace(tail=sentence[-1].tail))
            else:
                sentence.append(piece)
            hint = 0.0
        width += len(line)
        if line.endswith("\n"):
            hint, width = AFTER_SHORT_LINE if width < SHORT_LINE else 0.0, 0
            # A stop ends the sentence without the next line, which a pipe may not send until then.
            if sentence and (stands_alone or _STOPPED.match(sentence[-1].tail.mark)):
                yield _sentence(sentence)
                sentence, marks = [], 0
    if sentence:
        yield _sentence(sentence)


def _unbroken(lines: Iterable[str]) -> Iterator[str]:
    """Join two lines if a hyphen breaks a word between them, as in text copied from a PDF."""
    held = ""
    for line in lines:
        if held and line.lstrip()[:1].islower():
            line = held.rstrip() + line.lstrip()
        elif held:
            yield held
        held = line if len(line) < LONGEST_WRAPPED and _BROKEN_WORD.match(line) else ""
        if not held:
            yield line
    if held:
        yield held


def _ends(sentence: list[Piece], after: Piece, splitter: Splitter, hint: float) -> bool:
    if len(sentence) >= MAX_SENTENCE:
        return True
    last = sentence[-1]
    return is_candidate(last, after) and (last.final or splitter.log_odds(sentence, after) > -hint)


def _sentence(pieces: list[Piece]) -> Sentence:
    words: list[str] = []
    for piece, after in pairwise(pieces):
        words += piece.tokens
        if piece.clipped and not after.trails:  # A stop that ends nothing marks an abbreviation.
            words[-2:] = ["".join(words[-2:])]
    words += pieces[-1].tokens if pieces else ()
    return Sentence(words, "".join([piece.text for piece in pieces]).lstrip())
