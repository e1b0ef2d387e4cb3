"""Models as text that a person can type and read: TOML, or JSON with the same keys."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict
from fractions import Fraction
from typing import Any

import numpy as np

from applications.generic.applying import has_streams, streams_of
from applications.generic.symbols import alphabet_of, listed, n_clusters, state_names
from hmmcore import HMM, InputError, Normal, Poisson, Streams
from hmmcore.support import Floats

KEYS = ("states", "symbols", "start", "transition", "end", "emission", "streams", "table")
DERIVED = ("stationary", "expected_durations")  # `hmm show --json` adds these.
REACH = 10  # Bins for typed means reach this many standard deviations past them.
BINS_PER_SD, MOST_BINS = 20, 20_000


def parse_model(text: str) -> HMM:
    """Return the model that TOML or JSON describes.

    A row is a list, or a table by name in which what is left out is 0. "1/6" is a number.

    Example:
        >>> lines = [
        ...     "start = {fair = 1}",
        ...     "transition = {fair = {fair = 0.9, bent = 0.1}, bent = {bent = 1}}",
        ...     'emission = {fair = {H = "1/2", T = "1/2"}, bent = {H = 1}}',
        ... ]
        >>> model = parse_model("\\n".join(lines))
        >>> model.states, model.symbols
        (('fair', 'bent'), ('H', 'T'))
    """
    return model_of(parse_content(text))


def model_text(model: HMM) -> str:
    """Return a model as TOML, which `parse_model` reads back."""
    return as_toml(content_of(model))


def parse_content(text: str) -> dict[str, Any]:
    """Return the keys and values of a typed model."""
    kind = "JSON" if text.lstrip().startswith("{") else "TOML"
    try:
        content = json.loads(text) if kind == "JSON" else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a saved model, nor valid {kind}: {error}") from None
    content = {key.strip().lower(): value for key, value in content.items() if value is not None}
    if unknown := sorted(content.keys() - {*KEYS, *DERIVED}):
        raise InputError(f"a model has no key {unknown[0]!r:.60}; it has {', '.join(KEYS)}")
    return content


def model_of(content: dict[str, Any]) -> HMM:
    """Return the model that `parse_content` found."""
    for key in ("start", "transition", "streams" if "streams" in content else "emission"):
        if key not in content:
            raise InputError(f"the model needs {key!r}")
    states = _names("states", content.get("states"), [content["transition"]])
    start = _row("start", content["start"], states)
    transition = _matrix("transition", content["transition"], states, states)
    end = _row("end", content["end"], states) if "end" in content else None
    if "streams" not in content:
        symbols, emission = _symbols("emission", content, states)
        return HMM(start, transition, emission, end, states, symbols)
    streams = content["streams"]
    if not isinstance(streams, dict) or {"emission", "symbols"} & content.keys():
        raise InputError(
            "'streams' has a table for each column, in place of 'emission' and 'symbols'"
        )
    found = {name: _stream(f"streams.{name}", each, states) for name, each in streams.items()}
    declared = {name: symbols for name, (symbols, _) in found.items()}
    return HMM(
        start, transition, Streams([rows for _, rows in found.values()], declared), end, states
    )


def content_of(model: HMM) -> dict[str, Any]:
    """Return a model's names and probabilities, by the keys of a typed one."""
    content: dict[str, Any] = {
        "states": list(map(list, model.states)) if n_clusters(model) else state_names(model),  # type: ignore[arg-type]
        "symbols": alphabet_of(model),
        "start": model.start,
        "transition": model.transition,
        "end": model.end,
    }
    emission, matrices = model.emission_model, model.emission_parameters
    if not (
        isinstance(emission, Streams)
        and has_streams(model)
        and (emission.names or emission.summary())
    ):
        return content | {"emission": matrices[0] if len(matrices) == 1 else list(matrices)}
    del content["symbols"]
    content["streams"] = {
        name: {"symbols": each, "emission": rows}
        if isinstance(each, list)
        else each.summary(rows) | {"bins": {k: v for k, v in asdict(each).items() if k != "bins"}}
        for (name, each), rows in zip(streams_of(model).items(), matrices, strict=True)
    }
    return content


def as_toml(content: dict[str, Any], path: str = "") -> str:
    """Write keys and values as TOML: a row of a matrix on each line, and sections last."""
    lines, sections = [], []
    for key, value in content.items():
        name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _literal(key)
        if isinstance(value, dict):
            heading = f"\n[{path}{name}]\n" * (key != "streams" or bool(path))
            sections.append(heading + as_toml(value, f"{path}{name}."))
        elif key == "emission" and (isinstance(value, list) or value.ndim != 2):
            raise InputError("a model with this kind of emission cannot be written as TOML")
        elif isinstance(value, np.ndarray) and value.ndim == 2:
            lines.append(f"{name} = [\n" + "".join(f"  {row},\n" for row in value.tolist()) + "]\n")
        elif value is not None:
            lines.append(f"{name} = {_literal(value)}\n")
    return "".join(lines + sections)


def as_json(content: dict[str, Any]) -> str:
    """Write keys and values as JSON, with a line for each key."""
    return (
        "{\n" + ",\n".join(f"  {_literal(k)}: {_literal(v)}" for k, v in content.items()) + "\n}\n"
    )


def _literal(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=np.ndarray.tolist)
    return text.replace("\x7f", "\\u007f")  # The one character that only JSON allows unescaped.


def _names(key: str, given: Any, rows: Sequence[Any]) -> list[Any] | None:
    """Return the names that a key lists, or else those that the rows are keyed by."""
    if given is None:
        return list({name: 0 for row in rows if isinstance(row, dict) for name in row}) or None
    if isinstance(given, str):
        return given.replace(",", " ").split() if re.search("[ ,]", given) else list(given)
    if not isinstance(given, list):
        raise InputError(f"{key!r} must be a list of names")
    return [tuple(name) if isinstance(name, list) else name for name in given]


def _in_order(key: str, given: Any, names: list[Any] | None, absent: Any) -> list[Any]:
    """Return a list as it is, or a table by name in the order of the names."""
    if isinstance(given, dict):
        spelt = list(map(str, names or ()))
        if unknown := [name for name in given if name not in spelt]:
            raise InputError(f"{key} names {unknown[0]!r:.60}, which is not among {listed(spelt)}")
        return [given.get(name, absent) for name in spelt]
    if not isinstance(given, list):
        raise InputError(f"{key} must be a list, or a table by name; not {given!r:.60}")
    if names is not None and len(given) != len(names):
        raise InputError(f"{key} has {len(given)} entries, where there are {len(names)} names")
    return given


def _row(key: str, given: Any, names: list[Any] | None) -> Floats:
    row = []
    for entry in _in_order(key, given, names, 0):
        try:
            fraction = isinstance(entry, str) and "/" in entry
            row.append(float(Fraction(entry.replace(" ", "")) if fraction else entry))
        except (TypeError, ValueError, ArithmeticError):
            raise InputError(f"{key} has {entry!r:.60}, which is not a number") from None
    return np.array(row)


def _matrix(key: str, given: Any, states: list[Any] | None, names: list[Any] | None) -> Floats:
    found = _in_order(key, given, states, {})
    titles = states or range(1, len(found) + 1)
    rows = [
        _row(f"{key}, row {title!r},", row, names) for title, row in zip(titles, found, strict=True)
    ]
    if len({len(row) for row in rows}) != 1:
        raise InputError(f"the rows of {key} must be equally long")
    return np.array(rows)


def _symbols(key: str, content: dict[str, Any], states: list[Any] | None) -> tuple[Any, Floats]:
    rows = _in_order(key, content["emission"], states, {})
    symbols = _names("symbols", content.get("symbols"), rows)
    return symbols, _matrix(key, rows, states, symbols)


def _stream(key: str, given: Any, states: list[Any] | None) -> tuple[Any, Floats]:
    """Return the symbols or the shape of one stream, and its matrix."""
    keys = given.keys() - {"bins"} if isinstance(given, dict) else set()
    if keys - {"symbols"} == {"emission"}:
        return _symbols(f"{key}.emission", given, states)
    if keys not in ({"mean", "sd"}, {"rate"}):
        raise InputError(f"{key} needs 'symbols' and 'emission', or 'mean' and 'sd', or 'rate'")
    rows = {name: _row(f"{key}.{name}", given[name], states) for name in keys}
    if len({len(row) for row in rows.values()}) > 1 or not all(
        np.isfinite(r).all() for r in rows.values()
    ):
        raise InputError(f"{key} needs a finite number for each state")
    try:
        shape = (Poisson if "rate" in rows else Normal)(**given.get("bins", {}))
    except TypeError:
        raise InputError(
            f"{key}.bins may have 'low', 'width' and 'size'; or leave it out"
        ) from None
    if isinstance(shape, Poisson):
        counts = shape.covering(rows["rate"] + REACH * np.sqrt(rows["rate"].clip(0)))
        return counts, counts.rows(rows["rate"])
    mean, sd = rows["mean"], rows["sd"]
    if not (sd > 0).all():
        raise InputError(f"{key}.sd must be above 0")
    low, high = float((mean - REACH * sd).min()), float((mean + REACH * sd).max())
    width = max(float(sd.min()) / BINS_PER_SD, (high - low) / MOST_BINS)
    if width > sd.min() and not shape.size:
        raise InputError(f"{key}.sd is too small beside the distance between the means")
    bins = shape if shape.size else Normal(low=low, width=width, size=int((high - low) / width) + 2)
    return bins, bins.rows(mean, sd)
