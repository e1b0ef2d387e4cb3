"""One colour-blind-safe look for every picture, without touching Matplotlib's global settings."""

import warnings
from collections.abc import Callable
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure
from matplotlib.text import Text

from hmmcore.errors import InputError
from hmmcore.support.files import FilePath, atomic_write

# The palette of Okabe and Ito, with grey for their black.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#666666"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, GREY)

SETTINGS: Any = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.figsize": (8, 4),
    "font.size": 10,
    "image.cmap": "Blues",
    "legend.frameon": False,
    "savefig.dpi": 130,
    "text.parse_math": False,  # A user's "$" is a dollar sign.
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Picture(Figure):
    """A Matplotlib figure that shows itself in a notebook, with no call to pyplot."""

    def draw(self, renderer: Any) -> None:
        for text in self.findobj(Text):  # The name of a file may hold bytes that no font can draw.
            text.set_text(text.get_text().encode(errors="backslashreplace").decode())
        # Tick labels are made as they are drawn, so the style must hold here as well.
        with mpl.rc_context(SETTINGS), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            super().draw(renderer)

    def save(self: Figure, file: FilePath) -> None:
        """Write the picture atomically, in the format that the name of `file` asks for."""
        suffix = picture_format(file)
        with mpl.rc_context(SETTINGS), atomic_write(file, binary=True) as stream:
            self.savefig(stream, format=suffix)

    def png(self, dpi: float = 110) -> bytes:
        """Return the picture as the bytes of a PNG file."""
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=dpi)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png(dpi=80)


def styled(plot: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a plotting function in the project's style."""

    @wraps(plot)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with mpl.rc_context(SETTINGS):
            return plot(*args, **kwargs)

    return wrapper


def colour(state: int) -> str:
    """Return the colour of a state or class; colours repeat after eight."""
    return PALETTE[state % len(PALETTE)]


def picture_format(file: FilePath) -> str:
    """Return the image format that the name of `file` asks for: PNG if it has no suffix."""
    suffix = Path(file).suffix.lower().lstrip(".") or "png"
    if suffix not in ("png", "pdf", "svg", "jpg", "jpeg"):
        raise InputError(f"{file}: a picture's name must end in .png, .pdf, .svg or .jpg")
    return suffix
