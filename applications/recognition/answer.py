"""A recogniser's answer: its labels, ranked."""

from dataclasses import dataclass

Ranking = tuple[tuple[str, float], ...]  # Labels and their probabilities, best first.
NONE = "(none)"  # What tables and evaluations call an answer that is none of the labels.


@dataclass(frozen=True)
class Reading:
    """What an input was taken for.

    Attributes:
        ranking: Every label that the model knows with its probability, best first. What the
            probabilities lack of 1 is the chance that the input was none of them.
    """

    ranking: Ranking = ()

    @property
    def unknown(self) -> float:
        """The probability that the input was none of the labels."""
        return max(0.0, 1.0 - sum(probability for _, probability in self.ranking))

    @property
    def label(self) -> str | None:
        """The most probable label, or None if "none of them" is more probable still."""
        return self.ranking[0][0] if self.ranking and self.ranking[0][1] >= self.unknown else None

    @property
    def confidence(self) -> float:
        """The probability that `label` is right; 0 for None."""
        return 0.0 if self.label is None else self.ranking[0][1]
