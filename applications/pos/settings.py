"""The refinements that set the tagger apart from the textbook's, each with its own switch."""

from dataclasses import dataclass, replace
from typing import Any

from hmmcore import InputError

MAX_WORD_STATES = 1000  # The transition matrix is dense, and more words than this buy nothing.


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a tagger is built. The defaults were chosen on development data in three languages.

    Attributes:
        guess: Guess the tags of rare and unknown words from their spelling, and read variant
            spellings alike. Otherwise `pseudocount` is added to every count of a word and a tag.
        interpolate: Smooth transitions by Witten-Bell interpolation. Otherwise `pseudocount` is
            added to every count of two states.
        capitals: Give capitalised words states of their own.
        word_states: How many of the commonest words get states of their own.
        neighbours: Let the two words on each side of a word change its likelihoods.
        pseudocount: The additive smoothing that stands in for `guess` and `interpolate`.
        temperature: What the log-odds of a posterior are divided by to make a confidence. An HMM
            takes correlated evidence for independent, so its posteriors are too sure.

    Example:
        >>> Settings.textbook(guess=True).word_states
        0
    """

    guess: bool = True
    interpolate: bool = True
    capitals: bool = True
    word_states: int = 300
    neighbours: bool = True
    pseudocount: float = 0.1
    temperature: float = 1.3

    def __post_init__(self) -> None:
        if self.word_states not in range(MAX_WORD_STATES + 1):
            raise InputError(
                f"word_states must be a whole number from 0 to {MAX_WORD_STATES}, "
                f"not {self.word_states!r}"
            )
        for name in ("pseudocount", "temperature"):
            if not 1e-12 <= (value := getattr(self, name)) <= 1e6:
                raise InputError(f"{name} must be above 0 (from 1e-12 to 1e6), not {value!r}")

    @classmethod
    def textbook(cls, **refinements: Any) -> "Settings":
        """Return the plain tagger (tags as states, additive smoothing), plus any `refinements`."""
        plain = cls(
            guess=False,
            interpolate=False,
            capitals=False,
            word_states=0,
            neighbours=False,
            temperature=1.0,
        )
        return replace(plain, **refinements)
