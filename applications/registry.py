"""The domains of the suite. A new one is a folder beside the others and a line here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Domain:
    """A package with a `commands` module, which defines `app`, and a `demo` module, with `run`."""

    name: str  # Of its demo and of its group of commands.
    package: str
    grouped: bool = True  # Otherwise its commands sit at the top level, as `hmm fit` does.


DOMAINS = (
    Domain("pos", "applications.pos"),
    Domain("speech", "applications.speech"),
    Domain("handwriting", "applications.handwriting"),
    Domain("dna", "applications.dna"),
    Domain("market", "applications.market"),
    Domain("coin", "applications.generic", grouped=False),
)
