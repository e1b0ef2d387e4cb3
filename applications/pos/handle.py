"""Calling compiled code with all of a tagger's arrays, at the cost of one argument.

At every call, Numba works out the type of each array and unpacks it. For a tagger's two dozen, that
takes as long as the words of a short sentence do.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import typeof, types
from numba.experimental import structref

from hmmcore.support import compiled


@structref.register
class _HandleType(types.StructRef):  # type: ignore[misc]
    """What Numba knows a `_Handle` as."""


class _Handle(structref.StructRefProxy):  # type: ignore[misc]
    """Holds a `content` that only compiled code can read."""


structref.define_proxy(_Handle, _HandleType, ["content"])


def bind(function: Any, content: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """Fix the first argument of a compiled function, as a handle with this `content`.

    The other arguments must have the types of the `examples`. The result cannot be pickled.
    """
    handle = _make_handle(content)
    return partial(function.compile(tuple(map(typeof, (handle, *examples)))), handle)


@compiled
def _make_handle(content: tuple[Any, ...]) -> Any:
    return _Handle(content)  # Called from Python, the class would compile anew in each process.
