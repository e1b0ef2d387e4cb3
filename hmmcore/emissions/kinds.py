"""The kinds of emission by name, to write them to a model file and read them back."""

from typing import Any

from hmmcore.emissions.base import Emission
from hmmcore.emissions.categorical import Categorical
from hmmcore.emissions.conditional import Conditional
from hmmcore.emissions.streams import SoftCodes, Streams

# These names are written to model files, so they may never change.
_KINDS: dict[str, type[Emission]] = {
    "categorical": Categorical,
    "conditional": Conditional,
    "soft-codes": SoftCodes,
    "streams": Streams,
}


def describe(emission: Emission | None) -> dict[str, Any]:
    """Return the entries of a saved model that hold its emission."""
    if emission is None:
        return {"emission_kind": None, "emission": []}
    names = {kind: name for name, kind in _KINDS.items()}
    return {"emission_kind": names[type(emission)], "emission": list(emission.parameters)}


def restore(content: dict[str, Any]) -> Emission | None:
    """Return the emission that `describe` wrote into a saved model."""
    kind = content["emission_kind"]
    return None if kind is None else _KINDS[kind].from_parameters(content["emission"])
