"""Whether a text is English, which is all that the shipped taggers know."""

from collections.abc import Iterable
from itertools import chain
from warnings import warn

from applications.pos.model import TaggingModel
from hmmcore import InputWarning

FEWEST_WORDS = 10  # Fewer may be a list of names.


def warn_unless_english(shipped: TaggingModel, sentences: Iterable[Iterable[str]]) -> None:
    """Warn if a shipped tagger knows under half of the words."""
    words = [word.lower() for word in chain(*sentences) if word.isalpha()]
    if len(words) >= FEWEST_WORDS and shipped.knows([words]).mean() < 0.5:
        warn(
            "This does not look like English, so the shipped tagger's tags and confidences mean "
            "little. For another language, train a tagger with `hmm pos train`.",
            InputWarning,
            stacklevel=2,
        )
