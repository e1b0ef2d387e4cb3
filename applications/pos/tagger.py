"""The tagger as NLTK knows one. It stands apart because NLTK is slow to import."""

from typing import TYPE_CHECKING

from applications.pos.model import TaggingModel

if TYPE_CHECKING:  # NLTK has no types, and an unknown base would hide a misspelt attribute.
    from collections.abc import Iterable

    from applications.pos.corpus import TaggedSentence

    class TaggerI:
        def accuracy(self, gold: Iterable[TaggedSentence]) -> float: ...
        def confusion(self, gold: Iterable[TaggedSentence]) -> object: ...
        def precision(self, gold: Iterable[TaggedSentence]) -> dict[str, float]: ...
        def recall(self, gold: Iterable[TaggedSentence]) -> dict[str, float]: ...
        def f_measure(self, gold: Iterable[TaggedSentence]) -> dict[str, float]: ...
        def evaluate_per_tag(self, gold: Iterable[TaggedSentence]) -> str: ...

else:
    from nltk.tag.api import TaggerI


class Tagger(TaggingModel, TaggerI):
    """A part-of-speech tagger that drops into NLTK code: see `TaggingModel` for its own methods.

    Example:
        >>> tagger = Tagger.shipped("universal")
        >>> tagger.tag(["We", "can", "swim"])
        [('We', 'PRON'), ('can', 'AUX'), ('swim', 'VERB')]
        >>> tagger.accuracy([[("They", "PRON"), ("sleep", "VERB")]])
        1.0
    """
