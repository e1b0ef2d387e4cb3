"""Tagged sentences, and the two kinds of tag set that they may be in."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, overload

from applications.pos.glossary import UNIVERSAL
from hmmcore import InputError

TaggedSentence = Sequence[tuple[str, str]]
Tagset = Literal["upos", "xpos"]  # CoNLL-U's names: the universal tags, and any others.

TAGSETS: dict[str, Tagset] = {"universal": "upos", "upos": "upos", "penn": "xpos", "xpos": "xpos"}


@dataclass(frozen=True)
class Corpus(Sequence[TaggedSentence]):
    """A sequence of sentences, each a list of (word, tag) pairs. A slice is a corpus too.

    Attributes:
        description: For a table or CoNLL-U, one line that says how it was read.
    """

    sentences: Sequence[TaggedSentence] = field(repr=False)
    tagset: Tagset
    description: str = field(default="", repr=False, compare=False, kw_only=True)

    def __len__(self) -> int:
        return len(self.sentences)

    def __iter__(self) -> Iterator[TaggedSentence]:
        return iter(self.sentences)

    @overload
    def __getitem__(self, index: int) -> TaggedSentence: ...
    @overload
    def __getitem__(self, index: slice) -> "Corpus": ...
    def __getitem__(self, index: int | slice) -> "TaggedSentence | Corpus":
        if isinstance(index, slice):
            return replace(self, sentences=self.sentences[index])
        return self.sentences[index]

    def __add__(self, other: Iterable[TaggedSentence]) -> "Corpus":
        return replace(self, sentences=[*self, *other])

    def split(self, test_share: float = 0.1) -> tuple["Corpus", "Corpus"]:
        """Return the first sentences, to train on, and the last `test_share`, to test on."""
        cut = int(len(self) * (1 - test_share)) if 0 < test_share < 1 else 0
        if not 0 < cut < len(self):
            raise InputError(
                f"a share of {test_share} cannot split {len(self)} sentences into training and test"
            )
        return self[:cut], self[cut:]


def tagset_named(name: str) -> Tagset:
    """Return the tag set that `name` stands for: "universal" is "upos", and "penn" is "xpos"."""
    if str(name).lower() not in TAGSETS:
        raise InputError(f"no tag set is called {name!r}; the names are {', '.join(TAGSETS)}")
    return TAGSETS[name.lower()]


def tagset_of(tags: Iterable[str]) -> Tagset:
    """Return "upos" if all of `tags` are Universal Dependencies' own, and otherwise "xpos"."""
    return "upos" if set(tags) <= UNIVERSAL.keys() else "xpos"


def separate(sentences: Iterable[TaggedSentence]) -> tuple[list[list[str]], list[list[str]]]:
    """Return the words of each sentence, and the tags of each."""
    if isinstance(sentences, str | os.PathLike) or not isinstance(sentences, Iterable):
        raise InputError(
            f"expected tagged sentences, not {sentences!r:.80}; read_corpus reads them from a file"
        )
    words, tags = [], []
    for number, sentence in enumerate(sentences, 1):
        try:
            if isinstance(sentence, str) or (sentence and isinstance(sentence[0], str)):
                raise TypeError  # A word of two letters would pass for a pair.
            words.append([word for word, _ in sentence])
            tags.append([tag for _, tag in sentence])
            "".join(tags[-1])  # The quickest check that all are strings.
        except (TypeError, ValueError):
            message = f"sentence {number} is not a list of (word, tag) pairs of strings"
            raise InputError(f"{message}: {sentence!r:.80}") from None
    return words, tags
