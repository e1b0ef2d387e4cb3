"""Trying a student's function, and saying how it went."""

import dis
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from hmmcore.support import Floats

Answer = Callable[..., Any]
Trial = Callable[[Answer], None]

TRIALS: dict[str, Trial] = {}
LONGEST_SHOWN = 160  # Characters of a value in a message.
PRECISION = 1e-4  # Relative, and loose enough for an answer that is worked out in float32.
# All that Python compiles a body of `...` or `pass` into.
_IDLE = {"RESUME", "NOP", "LOAD_CONST", "POP_TOP", "RETURN_CONST", "RETURN_VALUE"}


class Unsolved(Exception):
    """The function has no code yet."""


class Wrong(Exception):
    """The function failed or gave a wrong result; the message is for the student."""


def exercise(trial: Trial) -> Trial:
    """Register the trial of the exercise that has the same name."""
    TRIALS[trial.__name__] = trial
    return trial


def check(function: Answer) -> None:
    """Try the answer to an exercise on several inputs, and print the verdict. It never raises."""
    name = getattr(function, "__name__", None)
    if name not in TRIALS:
        print("Give check the function itself, under the name that the exercise gave it.")
        return
    last_arguments: list[Any] = []

    def answer(*arguments: Any) -> Any:
        last_arguments[:] = arguments
        return attempt(function, deepcopy(arguments))  # It may change its arguments in place.

    verdict, advice = judge(name, answer)
    print(f"{name}: {verdict}. {advice}" if advice else f"{name}: {verdict}")
    if advice:
        parameters = inspect.signature(function).parameters
        for parameter, value in zip(parameters, last_arguments, strict=False):
            print(f"  given {parameter} = {_shown(value)}")


def judge(name: str, answer: Answer) -> tuple[str, str]:
    """Run an exercise's trial, and return "correct", "not yet" or "wrong", with any advice."""
    try:
        TRIALS[name](answer)
    except Unsolved:
        return "not yet", ""
    except Wrong as fault:
        return "wrong", str(fault)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return "wrong", f"Its result is not of the kind that the docstring asks for ({error})."
    return "correct", ""


def attempt(function: Answer, arguments: tuple[Any, ...]) -> Any:
    """Return a function's result in Python's own containers, or raise `Unsolved` or `Wrong`."""
    try:
        with np.errstate(all="ignore"):
            result = function(*arguments)
            if isinstance(result, Iterator | tuple):
                result = list(result)
    except (Exception, SystemExit) as error:
        frames, name = traceback.extract_tb(error.__traceback__), getattr(function, "__name__", "")
        line = next((frame.line for frame in reversed(frames) if frame.name == name), None)
        place = f"\n  at: {line}" if line else ""
        raise Wrong(f"It raised {type(error).__name__}: {error}{place}") from None
    if result is not None:
        return dict(result) if isinstance(result, Mapping) else result
    if inspect.isfunction(function) and {op.opname for op in dis.Bytecode(function)} <= _IDLE:
        raise Unsolved
    raise Wrong("It returned None. Does every way through it end in `return` and a result?")


def expect(
    found: Any, wanted: Any, hint: str, tolerance: float = 0.0, slips: dict[str, Any] | None = None
) -> None:
    """Require a result. Numbers must agree to four digits, or else within `tolerance`.

    `slips` maps a more exact hint to the result of the mistake that it is for.
    """
    if _same(found, wanted, tolerance):
        return
    if isinstance(wanted, np.ndarray):
        found = shaped(found, wanted.shape)
    hint = next((say for say, slip in (slips or {}).items() if _same(found, slip, tolerance)), hint)
    raise Wrong(f"{hint}\n  yours: {_shown(found)}\n  right: {_shown(wanted)}")


def shaped(found: Any, shape: tuple[int, ...]) -> Floats:
    """Require an array's shape, since a hint about its values would mislead until that is right."""
    values = np.asarray(found, dtype=float)
    if values.shape != shape:
        raise Wrong(f"An array has shape {values.shape}, where {shape} is wanted.")
    return values


def _same(found: Any, wanted: Any, tolerance: float) -> bool:
    if isinstance(wanted, str):
        return isinstance(found, str) and found == wanted
    if isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(
            _same(found[key], value, tolerance) for key, value in wanted.items()
        )
    if isinstance(wanted, list | tuple):  # Its parts may differ in shape.
        return len(found) == len(wanted) and all(
            _same(*pair, tolerance) for pair in zip(found, wanted, strict=True)
        )
    values = np.asarray(found, dtype=float)
    return values.shape == np.shape(wanted) and np.allclose(
        values, wanted, rtol=PRECISION, atol=tolerance, equal_nan=True
    )


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"  # Enough to show any difference that `expect` refuses.
    with np.printoptions(precision=5, suppress=False, threshold=20, legacy="1.25"):
        is_array = isinstance(value, np.ndarray)
        text = " ".join(
            (np.array2string(value, separator=", ") if is_array else repr(value)).split()
        )
    return text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "…"
