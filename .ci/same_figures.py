"""Compare two outputs of `hmm demo --json`: `python .ci/same_figures.py A.json B.json`."""

import json
import math
import sys
from pathlib import Path

TOLERANCE = 1e-6  # Processors add in different orders, and an optimiser magnifies the rounding.


def figures(file: str) -> dict[str, object]:
    """Return every figure of every demo, by name."""
    demos = json.loads(Path(file).read_text(encoding="utf-8"))
    named = ((demo, name, value) for demo in demos for name, value in demos[demo].items())
    return {f"{demo} {name}": value for demo, name, value in named if name != "pictures"}


def same(first: object, second: object) -> bool:
    """Tell whether two figures are equal, but for rounding."""
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=TOLERANCE)
    return first == second


if __name__ == "__main__":
    here, there = map(figures, sys.argv[1:])
    if differing := [name for name in here | there if not same(here.get(name), there.get(name))]:
        sys.exit("\n".join(f"{name}: {here.get(name)} and {there.get(name)}" for name in differing))
    print(f"All {len(here)} figures agree.")
