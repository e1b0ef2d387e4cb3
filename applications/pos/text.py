"""Splitting raw text into sentences and words, by the Penn Treebank's conventions.

NLTK's tokenizers are not used: they rewrite quotation marks, and need a whole paragraph at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import regex

MAX_SENTENCE = 200_000  # Tokens. Text with no punctuation at all is cut here, to bound memory.

# Abbreviations that stand before a name or a number, and so never end a sentence.
_LEADING = (
    "Mr|Mrs|Ms|Mx|Messrs|Dr|Drs|Prof|Rev|Hon|Gen|Col|Lt|Sgt|Capt|Adm|Gov|Sen|Sens|Rep|Reps|Pres|Mt|Ft"
    r"|vs|v|cf|viz|e\.g|i\.e|E\.g|I\.e|approx|ca|pp|Fig|Figs|Eq|Vol|vol|Ch|Nos"
)
# Abbreviations that may end one.
_TRAILING = (
    "Inc|Corp|Co|Cos|Ltd|Bros|Jr|Sr|Esq|St|Ave|Blvd|Rd|Dept|dept|Univ|etc|al|ft|lb|lbs|oz|Ph\\.D"
    "|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Sept|Oct|Nov|Dec|Tue|Tues|Thu|Thurs|Fri"
    "|Ala|Ariz|Calif|Colo|Conn|Fla|Ga|Ky|Md|Mich|Minn|Neb|Nev|Okla|Tenn|Va|Vt|Wis"
)
# Words whose capital shows that a sentence has begun, even after an abbreviation.
_STARTERS = regex.compile(
    r"\W*(The|An?|This|That|These|Those|There|It|Its|He|She|They|We|I|You|His|Her|Their|Our|My"
    r"|But|And|So|If|When|While|However|In|On|At|For|As|After|Then|What|Why|How|Who)\b(?!\.)"
)
_TOKEN = regex.compile(
    rf"""
      (?:https?://|www\.) [^<>"“”]{{0,2000}} [\w/=\#]                   # A web address.
    | \w [\w.+-]{{0,63}} @ [\w-]{{1,63}} (?:\.[\w-]+)+                  # An email address.
    | (?:{_LEADING}) \. (?![\w.])
    | (?P<trailing> (?: (?:{_TRAILING})\. | (?:\p{{L}}\.){{2,9}} | (?!I\.)\p{{Lu}}\. )
                    (?!\w|\.\.) )
    | ^ (?: [:;=] -? [()DPp] | <3 ) $                                   # An emoticon.
    | -[LR][RSC]B-
    | [CFJ][+\#]{{1,2}} (?!\w)
    | ^ ['’] (?: \d0s | (?i:s|m|d|re|ve|ll|em) ) \b
    | (?P<word> (?: [@\#](?=\p{{L}}) | ^[-+−.](?=\d) )? (?!\p{{M}}) \w+
                (?: (?: [-‐‑'’&\xad] | (?<=\d)[.,:/](?=\d) | \.(?=[\p{{Ll}}\d]) ) \w+ )* )
    | \.{{2,}} | [!?]+ | -{{2,}} | \*+ | =+ | `` | ''
    | \X                                                # Any other character, or a whole emoji.
    """,
    regex.VERBOSE,
)
_CLITIC = regex.compile(
    r"(?i)(.+?)(n['’]t|['’](?:s|m|d|re|ve|ll))?(n['’]t|['’](?:s|m|d|re|ve|ll))"
    r"|(can)(not)|(gon|wan)(na)|(got)(ta)"
)
_FULL_STOP = regex.compile(r"[.。।؟！？]|[!?]+")
_CLOSERS = frozenset([*"\"'”’»)]}*", "''"])
_PAUSE = regex.compile(r"\.{2,}|…")
_LIST_NUMBER = regex.compile(r"\d{1,2}\.")
_INVISIBLE = str.maketrans({"\ufeff": None, "\u200b": " "})  # A BOM, and a zero-width space.


class _Ending(Enum):
    """What a run of characters says about the end of the sentence."""

    NONE = auto()
    CERTAIN = auto()
    UNLESS_LOWER_CASE = auto()
    BEFORE_STARTER = auto()


@dataclass(frozen=True)
class Sentence:
    """A sentence to tag.

    Attributes:
        words: Its tokens.
        text: The raw text that it came from, if any, with each run of white space made one space.
        lines: The CoNLL-U lines that it came from, if any.
    """

    words: list[str]
    text: str | None = None
    lines: list[str] | None = None


def tokenize(text: str) -> list[list[str]]:
    """Split text into sentences of words. Each token is spelt just as it is in the text.

    Example:
        >>> tokenize("Mr. Li can't come. “Why?”")
        [['Mr.', 'Li', 'ca', "n't", 'come', '.'], ['“', 'Why', '?', '”']]
    """
    return [sentence.words for sentence in split_sentences(text.splitlines())]


def split_line(line: str) -> Sentence:
    """Split text that is known to be one sentence."""
    runs = _runs(line)
    return Sentence([token for run in runs for token in _split_run(run)[0]], " ".join(runs))


def split_sentences(lines: Iterable[str]) -> Iterator[Sentence]:
    """Yield each sentence as soon as its end is certain. A blank line always ends one."""
    runs: list[str] = []
    words: list[str] = []
    ending = _Ending.NONE
    for line in lines:
        more = _runs(line)
        for run in more:
            if ending is not _Ending.NONE and run[0].isdigit() and runs[-1] in ("No.", "no."):
                words[-2:] = runs[-1:]  # It stood for "number".
            elif ending is not _Ending.NONE and _begins_sentence(run, ending):
                yield Sentence(words, " ".join(runs))
                runs, words = [], []
            tokens, ending = _split_run(run)
            if not runs and _LIST_NUMBER.fullmatch(run):
                ending = _Ending.NONE
            runs.append(run)
            words += tokens
            if len(words) >= MAX_SENTENCE:
                ending = _Ending.CERTAIN
        if words and (ending is _Ending.CERTAIN or not more):
            yield Sentence(words, " ".join(runs))
            runs, words, ending = [], [], _Ending.NONE
    if words:
        yield Sentence(words, " ".join(runs))


def _runs(line: str) -> list[str]:
    return (line if line.isascii() else line.translate(_INVISIBLE)).split()


def _begins_sentence(run: str, ending: _Ending) -> bool:
    if run[0] in ",;)]”" or run == ".":
        return False
    if ending is _Ending.UNLESS_LOWER_CASE:
        return not run[0].islower()
    return ending is _Ending.CERTAIN or _STARTERS.match(run) is not None


@lru_cache(maxsize=1 << 14)  # Most of any text is a few thousand words, over and over.
def _split_run(run: str) -> tuple[tuple[str, ...], _Ending]:
    """Split characters that have no space between them, and say how they end."""
    tokens: list[str] = []
    ending = _Ending.NONE
    for match in _TOKEN.finditer(run):
        token = match[0]
        parts = _CLITIC.fullmatch(token) if match["word"] else None
        tokens += filter(None, parts.groups()) if parts else [token]
        if token in _CLOSERS:
            ending = _Ending.UNLESS_LOWER_CASE if ending is _Ending.CERTAIN else ending
        elif match["trailing"] or _PAUSE.fullmatch(token):
            ending = _Ending.BEFORE_STARTER
        else:
            ending = _Ending.CERTAIN if _FULL_STOP.fullmatch(token) else _Ending.NONE
    return tuple(tokens), ending
