"""Whether a sentence ends between two runs of text: a logistic regression on what surrounds it.

Its weights, and all that it knows of English words, are learned by `datasets/train_tokenizer.py`.
"""

from functools import cache, lru_cache
from itertools import chain, pairwise, repeat
from typing import NamedTuple

import regex

import hmm_datasets
from applications.pos.words import split_run
from hmmcore import storage

KIND, SHIPPED = "tokenizer", "tokenizer-english"
# What the training text shows of a word. An abbreviation is listed with its full stop.
STARTER, ORDINARY, NAME, CLIPPED, TITLE, ABBREVIATION, NEW = "sonctav"
LONGEST_ABBREVIATION = 5
UNPUNCTUATED = "mark "  # The clue that no punctuation precedes a gap.
FOREIGN = 3.0  # Log-odds against an end at such a gap, in a language whose words are all new.

_BEFORE_NAME = {f"a{shape}{TITLE}" for shape in ("Xx.", "X.", "x.x.")}  # Mr., MR., e.g.
_FULL_STOPS = frozenset(".。।")
_STOP = r"(?:[!?]+|[.。।؟！？])"
_CLOSER = r"""["'“”‘’«»‹›)\]}]"""
_NOTE = r"\[[\w,?–-]{1,20}(?: (?!\p{M})[\w,?–-]{1,20}){0,4}\]"  # [3], [2, 7] or [citation needed].
_RAISED = r"[¹²³⁰⁴-⁹]+|(?<=\p{Ll}{4}\.)\d{1,3}(?:[,–-]\d+)*$"  # Pasting lowers a superscript.
_ASIDE = rf"{_NOTE}|{_RAISED}|[*_]{{1,3}}|--|—"  # What may follow a stop without hiding it.
_RUN = regex.compile(rf"(?:{_STOP}{_CLOSER}?(?:{_NOTE})+|\S)+")
_AFTER_STOP = regex.compile(rf"(?<=[.!?。।؟！？])(?:{_CLOSER}|{_ASIDE})+$")
_GLUED = regex.compile(
    rf"{_STOP}(?:{_CLOSER}|{_ASIDE})*\K(?=\p{{Lu}}\p{{Ll}}|[AI]\b(?!\.)|\p{{Lo}})"
)
_INVISIBLE = str.maketrans({"\ufeff": None, "\u200b": " "})  # A BOM, and a zero-width space.
_TRAILS = regex.compile(r"[,;.)\]”»’']+|\[\d[\d,–-]*\]")
_IS_CLOSER = regex.compile(rf"{_CLOSER}|[0-9]").search
_VOWEL = regex.compile("[aeiouy]|[^a-z]")
_SHAPES = [
    (regex.compile(pattern), shape)
    for pattern, shape in [
        (r"^(https?://|www\.).*|^\S+@\S+", "@"),
        (r"\p{Lu}+", "X"),
        (r"[^\W\dX_]+", "x"),
        (r"\d+", "0"),
        (r"^[!?！？؟]+$", "!"),
        (r"^[。।]$", "."),
        (r"^…$", ".."),
        (r"^[“”‘’«»‹›']$", '"'),
        (r"(.)\1\1+", r"\1\1"),
    ]
]


class Side(NamedTuple):
    """One end of a run of text, from coarse to fine."""

    mark: str  # The punctuation there.
    kind: str  # That, with the shape and the habits of the nearest word.
    word: str


class Piece(NamedTuple):
    """A run of text that no sentence ends within.

    Attributes:
        text: Its characters, after the space before it if there is one.
        trails: Whether it can only belong to what precedes it, as a closing bracket does.
        plain: Whether it starts with a lower-case word.
        clipped: Whether it ends in a short word and a full stop, so may be a new abbreviation.
        final: Whether it ends in a full stop that can be nothing else.
    """

    text: str
    tokens: tuple[str, ...]
    head: Side
    tail: Side
    trails: bool
    plain: bool
    clipped: bool
    final: bool


class Splitter:
    """What is known of English words, and the weights of the clues to a sentence's end.

    Args:
        habits: For each word in lower case, one of `STARTER`, `ORDINARY` and so on.
        contractions: See `split_run`.
        weights: The log-odds that each clue adds.
    """

    def __init__(
        self, habits: dict[str, str], contractions: dict[str, int], weights: dict[str, float]
    ) -> None:
        self.habits, self.contractions, self.weights = habits, contractions, weights
        # Most of any text is a few thousand words.
        self._run_pieces = lru_cache(1 << 15)(self._split)
        self._word_side = lru_cache(1 << 15)(self._describe)

    def pieces(self, line: str) -> list[Piece]:
        """Split text at its spaces, except those in a note that follows a stop."""
        line = line if line.isascii() else line.translate(_INVISIBLE)
        runs = _RUN.findall(" ".join(line.split())) if "[" in line else line.split()
        return list(chain.from_iterable(map(self._run_pieces, runs)))

    def log_odds(self, sentence: list[Piece], after: Piece) -> float:
        """Return the log-odds that `sentence` is complete, given the piece that follows it."""
        return sum(map(self.weights.get, clues(sentence, after), repeat(0.0)))

    def _split(self, run: str) -> tuple[Piece, ...]:
        """Split a run of text into tokens, and cut it where the space after a stop is missing."""
        tokens = split_run(run, self.habits, self.contractions)
        cuts = {match.end() for match in _GLUED.finditer(run)} if len(tokens) > 2 else ()
        if not cuts:
            return (self._piece(tokens, " "),)
        groups: list[list[str]] = [[]]
        at, word = 0, ""
        for before, token in pairwise(["", *tokens]):
            word = before if before[:1].isalnum() else word
            # Names in code are glued too, as in System.Console and java.util.List.
            in_code = word != word.lower() or "." in word
            if at in cuts and (not in_code or self.habits.get(token.lower()) == STARTER):
                groups.append([])
            groups[-1].append(token)
            at += len(token)
        return tuple(self._piece(group, "" if n else " ") for n, group in enumerate(groups))

    def _piece(self, tokens: list[str], space: str) -> Piece:
        text, core, closer = "".join(tokens), tokens, ""
        if len(tokens) == 1 and text.isalpha():  # Most pieces are a bare word.
            side = self._word_side(text)
            return Piece(space + text, (text,), side, side, False, text[0].islower(), False, False)
        if len(tokens) > 1 and tokens[-1] not in ",." and (aside := _AFTER_STOP.search(text)):
            core = split_run(text[: aside.start()], self.habits, self.contractions)
            # A bare number may be part of a name, so it leaves the end in doubt, as a quote does.
            closer = '"' if _IS_CLOSER(regex.sub(_NOTE, "", aside[0])) else ""
        head = self._side(tokens)
        tail = self._side(core[::-1]) if len(tokens) > 1 else head
        if closer:
            tail = Side(closer + tail.mark, closer + tail.kind, tail.word)
        short = len(core) > 1 and len(core[-2]) <= LONGEST_ABBREVIATION and core[-2][-1].isalnum()
        short = short and self.habits.get(core[-2].lower()) not in (STARTER, ORDINARY)
        clipped = short and tokens[-1] == "." and tokens[-2].isalpha()
        final = core[-1] in _FULL_STOPS and not (short or closer)
        trails = bool(head.mark and ".." not in text and _TRAILS.fullmatch(text))
        plain = text[0].islower()
        words = tuple(filter(str.strip, tokens))
        return Piece(space + text, words, head, tail, trails, plain, clipped, final)

    def _side(self, tokens: list[str]) -> Side:
        """Describe the first tokens, up to and including the first word."""
        mark = ""
        for token in tokens[:3]:
            if token[0].isalnum():
                side = self._word_side(token)
                return Side(mark + side.mark, mark + side.kind, side.word) if mark else side
            mark += _shape(token)
        return Side(mark, mark, tokens[0])

    def _describe(self, word: str) -> Side:
        lower, mark = word.lower(), "a" if word[-1] == "." else ""
        habit = self.habits.get(word) or self.habits.get(lower, NEW)
        if len(word) == 1 and habit == NEW:
            habit += "1"
        elif habit in (NEW, CLIPPED) and len(word) <= LONGEST_ABBREVIATION and word.isascii():
            habit += "+" if _VOWEL.search(lower) else "-"
        return Side(mark, mark + _shape(word)[:6] + habit, lower)


@cache
def shipped(english: bool = True) -> Splitter:
    """Return the shipped splitter. For other languages, it trusts only the punctuation."""
    learned = storage.load(hmm_datasets.embedded(SHIPPED), KIND, dict)
    if not english:
        learned["contractions"] = {}
        # In lower case, an English abbreviation may well be a word: "sen." is Finnish.
        habits = [(w, habit) for w, habit in learned["habits"].items() if habit != CLIPPED]
        learned["habits"] = {w.title() if w[-1] == "." else w: habit for w, habit in habits}
        learned["weights"][UNPUNCTUATED] -= FOREIGN
    return Splitter(**learned)


def is_candidate(before: Piece, after: Piece) -> bool:
    """Tell whether a sentence could end between two pieces. Most gaps need no closer look."""
    goes_on = after.plain and before.tail.mark[:1] in ("", ",", '"')
    return not (goes_on or after.trails or before.tail.kind in _BEFORE_NAME)


def clues(sentence: list[Piece], after: Piece) -> list[str]:
    """Return the clues to whether `sentence` is complete."""
    (mark, kind, word), head = sentence[-1].tail, after.head
    earlier = sentence[-2].tail.kind if len(sentence) > 1 else "^"
    length, case = min(len(sentence), 8).bit_length(), head.kind[: len(head.mark) + 1]
    return [
        "bias",
        f"mark {mark}",
        f"kind {kind}",
        f"last {mark[:1]} {'.' in mark} {case}",
        f"next {head.kind}",
        f"mark-case {mark} {case}",
        f"mark-next {mark} {head.kind}",
        f"kind-case {kind} {case}",
        f"kind-next {kind} {head.kind}",
        f"habit {mark} {kind.rstrip('1+-')[-1:]} {case}",
        f"word {word} {mark}",
        f"word-case {word} {mark} {case}",
        f"next-word {case} {head.word} {mark == ''}",
        f"length {length} {mark} {case}",
        f"length-kind {length} {kind}",
        f"earlier {earlier} {kind}",
        f"first {sentence[0].head.kind} {length} {mark}",
    ]


@lru_cache(1 << 12)
def _shape(token: str) -> str:
    if token.isalpha() and (token.islower() or token[1:].islower()):
        return "x" if token[0].islower() else "Xx"
    if token.isascii() and token.isdigit():
        return "0"
    for pattern, shape in _SHAPES:
        token = pattern.sub(shape, token)
    return token
