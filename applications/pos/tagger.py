"""The tagger as NLTK knows one. It stands apart because NLTK is slow to import."""

from nltk.tag.api import TaggerI

from applications.pos.model import TaggingModel


class Tagger(TaggingModel, TaggerI):  # type: ignore[misc]  # NLTK has no type annotations.
    """A part-of-speech tagger that drops into NLTK code: see `TaggingModel` for its own methods.

    Example:
        >>> tagger = Tagger.shipped("universal")
        >>> tagger.tag(["We", "can", "swim"])
        [('We', 'PRON'), ('can', 'AUX'), ('swim', 'VERB')]
        >>> tagger.accuracy([[("They", "PRON"), ("sleep", "VERB")]])
        1.0
    """
