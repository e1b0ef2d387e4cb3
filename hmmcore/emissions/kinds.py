"""The kinds of emission by name, to write them to a model file and read them back."""

from dataclasses import asdict
from typing import Any

from hmmcore.emissions.base import Emission
from hmmcore.emissions.categorical import Categorical
from hmmcore.emissions.conditional import Conditional
from hmmcore.emissions.shapes import Normal, Poisson
from hmmcore.emissions.streams import SoftCodes, Streams

# These names are written to model files, so they may never change.
_KINDS: dict[str, type[Emission]] = {
    "categorical": Categorical,
    "conditional": Conditional,
    "soft-codes": SoftCodes,
    "streams": Streams,
}
_SHAPES = {"normal": Normal, "poisson": Poisson}


def describe(emission: Emission | None) -> dict[str, Any]:
    """Return the entries of a saved model that hold its emission."""
    if emission is None:
        return {"emission_kind": None, "emission": []}
    names = {kind: name for name, kind in _KINDS.items()}
    content = {"emission_kind": names[type(emission)], "emission": list(emission.parameters)}
    if type(emission) is not Streams:
        return content
    symbols = list(map(_describe_symbols, emission.symbols))
    return content | {"stream_names": emission.names, "stream_symbols": symbols}


def restore(content: dict[str, Any]) -> Emission | None:
    """Return the emission that `describe` wrote into a saved model."""
    kind, arrays = content["emission_kind"], content["emission"]
    if kind != "streams":
        return None if kind is None else _KINDS[kind](*arrays)
    if "stream_symbols" not in content:  # Format 1 has none.
        return Streams(arrays)
    names, symbols = _restored(content["stream_names"]), _restored(content["stream_symbols"])
    return Streams(arrays, symbols if names is None else dict(zip(names, symbols, strict=True)))


def _describe_symbols(symbols: Any) -> Any:
    for name, shape in _SHAPES.items():
        if type(symbols) is shape:
            return {"shape": name, **asdict(symbols)}
    return symbols


def _restored(saved: Any) -> Any:
    """Undo what JSON did to names and symbols: lists were tuples, and dictionaries were shapes."""
    if isinstance(saved, dict):
        fields = dict(saved)
        return _SHAPES[fields.pop("shape")](**fields)
    return tuple(map(_restored, saved)) if isinstance(saved, list | tuple) else saved
