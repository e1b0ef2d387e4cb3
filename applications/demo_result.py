"""What every demo hands back, for the terminal, for `--json` and for the report."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Score:
    """One row of a demo's table: a measure, its value for the HMM, and a baseline's value."""

    measure: str
    value: str
    baseline: str = ""  # With its name, as in "87.2% (each word's commonest tag)".


@dataclass(frozen=True)
class Illustration:
    """A picture, the stem of the file that it is saved to, and what it shows."""

    name: str
    figure: "Figure"
    caption: str


@dataclass(frozen=True)
class Recording:
    """A sound file that the report can play, and what was made of it."""

    file: "Path"
    caption: str
    wrong: bool = False  # Marks a mistake.


@dataclass(frozen=True)
class DemoResult:
    """The outcome of one demo. It holds plain text only; whoever shows it does the escaping.

    Attributes:
        answer: One plain sentence that answers `question`, and says whether that is good.
        terms: The meaning of each tag or term that the section uses.
        true_tags: If `tagged_sentences` have known tags, the right tags of each sentence (or None
            for a sentence that has none), so that mistakes can be marked.
    """

    title: str
    question: str
    data: str  # In words, as in "Penn Treebank sample". It says so when the data are synthetic.
    credit: str
    method: str  # One or two sentences: the model, and what was held out.
    scores: list[Score]
    figures: dict[str, float | int | str | None]  # For `--json`; accuracies are fractions.
    pictures: list[Illustration]
    notes: list[str] = field(default_factory=list)
    tagged_sentences: list[list[tuple[str, str]]] = field(default_factory=list)
    recordings: list[Recording] = field(default_factory=list)
    answer: str = ""
    terms: dict[str, str] = field(default_factory=dict)
    true_tags: list[list[str] | None] = field(default_factory=list)
