"""Tagged sentences, and the two kinds of tag set that they may be in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, overload

from hmmcore import InputError

TaggedSentence = Sequence[tuple[str, str]]
Tagset = Literal["upos", "xpos"]  # CoNLL-U's names: the universal tags, and any others.

TAGSETS: dict[str, Tagset] = {"universal": "upos", "upos": "upos", "penn": "xpos", "xpos": "xpos"}
CONLLU_COLUMN: dict[Tagset, int] = {"upos": 3, "xpos": 4}
UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN"}
    | {"PUNCT", "SCONJ", "SYM", "VERB", "X"}
)


@dataclass(frozen=True)
class Corpus(Sequence[TaggedSentence]):
    """A sequence of sentences, each a list of (word, tag) pairs. A slice is a corpus too."""

    sentences: Sequence[TaggedSentence] = field(repr=False)
    tagset: Tagset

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
                f"a share of {test_share} cannot part {len(self)} sentences into training and test"
            )
        return self[:cut], self[cut:]


def tagset_named(name: str) -> Tagset:
    """Return the tag set that `name` stands for: "universal" is "upos", and "penn" is "xpos"."""
    if name.lower() not in TAGSETS:
        raise InputError(f"no tag set is called {name!r}; the names are {', '.join(TAGSETS)}")
    return TAGSETS[name.lower()]


def tagset_of(tags: Iterable[str]) -> Tagset:
    """Return "upos" if all of `tags` are Universal Dependencies' own, and otherwise "xpos"."""
    return "upos" if UNIVERSAL_TAGS.issuperset(tags) else "xpos"


def separate(sentences: Iterable[TaggedSentence]) -> tuple[list[list[str]], list[str]]:
    """Return the words of each sentence, and the tags of all the tokens in one list."""
    words, tags = [], []
    for number, sentence in enumerate(sentences, 1):
        try:
            if isinstance(sentence, str) or (sentence and isinstance(sentence[0], str)):
                raise TypeError  # A word of two letters would pass for a pair.
            words.append([word for word, _ in sentence])
            own = [tag for _, tag in sentence]
            "".join(own)  # The quickest check that all are strings.
        except (TypeError, ValueError):
            message = f"sentence {number} is not a list of (word, tag) pairs of strings"
            raise InputError(f"{message}: {sentence!r:.80}") from None
        tags += own
    return words, tags
