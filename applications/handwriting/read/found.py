"""What the reader of each format hands back."""

from collections.abc import Iterable
from typing import NamedTuple

from numpy.typing import ArrayLike


class Found(NamedTuple):
    """One drawing in a file.

    Attributes:
        place: Where it is, for messages.
        strokes: Worked out as they are asked for, so that a fault in them spoils only this drawing.
        label: The character, if the file gives it.
        on_screen: Whether the format's y axis usually points down.
    """

    place: str
    strokes: Iterable[ArrayLike]
    label: object = None
    on_screen: bool = False
