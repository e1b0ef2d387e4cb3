"""`hmm demo`: run the demos, and write their pictures and the report."""

from importlib import import_module

from applications.registry import DOMAINS
from applications.terminal import say


def demo(names: list[str]) -> None:
    """Run the demos."""
    for domain in DOMAINS:
        if domain.name in names:
            say(import_module(f"{domain.package}.demo").run())
