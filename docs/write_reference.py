"""Write docs/reference.md from the docstrings: `python docs/write_reference.py`."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path
from textwrap import dedent

PAGE = Path(__file__).with_name("reference.md")
PACKAGES = [
    "hmmcore",
    "hmmcore.textbook",
    "hmmcore.plots",
    "applications",
    *(f"applications.{name}" for name in ("pos", "speech", "handwriting", "dna", "market")),
    "applications.generic",
    "hmm_datasets",
]
OURS = ("hmmcore", "applications", "hmm_datasets")
SECTION = re.compile(r"^(\w+):\n((?: {4}.*\n?|\n)+)", re.MULTILINE)


class Shown(str):
    """A default value, as it is to appear in a signature."""

    __repr__ = str.__str__


def signature(function):
    """Return the parameters and their defaults; the types are in the source."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name in ("self", "cls") or parameter.name.startswith("_"):
            continue
        default = parameter.default
        if default is not parameter.empty and len(repr(default)) > 30:
            default = Shown("...")
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters))


def markdown(docstring):
    """Turn a docstring's indented sections into lists, and its examples into code blocks."""

    def section(match):
        title, body = match[1], dedent(match[2]).strip()
        if title == "Example":
            return f"```pycon\n{body}\n```\n\n"
        items = re.sub(r"^(\w+):", r"- `\1`:", re.sub(r"\n +", " ", body), flags=re.MULTILINE)
        return f"{title}:\n\n{items}\n\n"

    return SECTION.sub(section, inspect.cleandoc(docstring or "") + "\n").strip()


def members(kind):
    """Yield a line for each public method and property that we define."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith(OURS) and not inspect.isabstract(base):
            found |= {name: value for name, value in vars(base).items() if name[0] != "_"}
    for name, value in found.items():
        value = getattr(value, "__func__", value)
        if inspect.isfunction(value) and value.__doc__:
            yield f"**`{kind.__name__}.{name}{signature(value)}`** {markdown(value.__doc__)}"
        elif isinstance(value, property | cached_property) and value.__doc__:
            yield f"**`{kind.__name__}.{name}`** {markdown(value.__doc__)}"


def public_names(module):
    """Return the names of a module's functions and classes, in order."""
    defined = [
        n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
    ]
    names = getattr(module, "__all__", [name for name in defined if name[0] != "_"])
    values = {name: getattr(module, name) for name in sorted(names)}
    return [n for n, value in values.items() if inspect.isfunction(value) or inspect.isclass(value)]


def contents():
    """Return a table of each package's names, with a link to its section."""
    rows = ["| Package | Names |", "| --- | --- |"]
    for package in PACKAGES:
        names = ", ".join(f"`{name}`" for name in public_names(import_module(package)))
        rows.append(f"| [`{package}`](#{package.replace('.', '')}) | {names} |")
    return "\n".join(rows)


def entries(package):
    module = import_module(package)
    yield f"## `{package}`"
    for name in public_names(module):
        value = getattr(module, name)
        if inspect.isfunction(value):
            yield from (f"### `{name}{signature(value)}`", markdown(value.__doc__))
        elif inspect.isclass(value):
            built = inspect.isfunction(value.__init__) and not issubclass(value, Exception)
            yield f"### `{name}{signature(value.__init__) if built else ''}`"
            yield from (markdown(value.__doc__), *members(value))


def reference():
    opening = "Drawn from the docstrings by `python docs/write_reference.py`; edit those, not this."
    parts = [part for package in PACKAGES for part in entries(package)]
    return "\n\n".join(["# Reference", opening, contents(), *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
