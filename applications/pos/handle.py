"""One object that stands for all of a tagger's arrays in compiled code.

Numba unpacks each array of a tuple at every call, which for a tagger's two dozen takes as long as
the words of a short sentence do. It takes in a handle at once.
"""

from typing import Any

from numba import types
from numba.experimental import structref

from hmmcore.support import compiled


@structref.register
class _HandleType(types.StructRef):  # type: ignore[misc]
    """What Numba knows a `Handle` as."""


class Handle(structref.StructRefProxy):  # type: ignore[misc]
    """The arguments of `make_handle`, which only compiled code can read. It cannot be pickled."""


structref.define_proxy(Handle, _HandleType, ["tables", "guesser", "known", "tags", "weights"])


@compiled
def make_handle(tables: Any, guesser: Any, known: Any, tags: Any, weights: Any) -> Any:
    """Return a `Handle`. Calling the class from Python would compile it anew in each process."""
    return Handle(tables, guesser, known, tags, weights)
