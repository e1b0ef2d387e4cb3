"""The demos' report: one HTML page that holds its own pictures and sounds."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from applications.demo_result import DemoResult
from hmmcore.style import GREY, PALETTE
from hmmcore.support import atomic_write


@dataclass(frozen=True)
class Section:
    """How a demo went. It has both a result and an error if it ran after a failed download."""

    name: str
    result: DemoResult | None = None
    pictures: Sequence[Path] = ()  # The files of `result.pictures`, in order.
    error: str | None = None


def write_report(sections: Sequence[Section], file: Path) -> None:
    """Write the page. It has no scripts and loads nothing from elsewhere."""
    environment = Environment(
        loader=PackageLoader("applications.demos", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html.jinja").render(
        sections=sections, version=version("hmm-suite"), inline=_inline, colouring=_colouring
    )
    with atomic_write(file, binary=True) as stream:
        stream.write(page.encode(errors="backslashreplace"))


def _inline(file: Path, medium: str) -> str:
    """Return a data URL that holds the file, which is an "image" or "audio"."""
    content = base64.b64encode(file.read_bytes()).decode()
    return f"data:{medium}/{file.suffix.lower().lstrip('.')};base64,{content}"


def _colouring(sentences: Sequence[Sequence[tuple[str, str]]]) -> Callable[[str], str]:
    """Give the palette to the commonest families of tags, and grey to the rest.

    Penn tags that share two letters are a family, as NN, NNS and NNP are.
    """
    families = Counter(
        tag[:2] for sentence in sentences for _, tag in sentence if tag[:2].isalpha()
    )
    colours = {
        family: colour for (family, _), colour in zip(families.most_common(), PALETTE, strict=False)
    }
    return lambda tag: colours.get(tag[:2], GREY)
