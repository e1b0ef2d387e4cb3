"""Expanding `*.wav` and `~`, which Windows leaves to the program.

Typer would do it, but to every argument, and would also replace `%OS%` and `$$` in a user's text.
"""

import glob
import os
from collections.abc import Iterator, Sequence
from typing import Any


def expanded(root: Any, arguments: Sequence[str]) -> Iterator[str]:
    """Yield the arguments of the command `root`, with only the names of files expanded."""
    command, option = root, None
    for argument in arguments:
        if option is not None:  # This is its value.
            is_path = "--text" not in option.opts and argument.startswith(("~/", "~\\"))
            yield _from_home(argument) if is_path else argument
            option = None
        elif argument in getattr(command, "commands", ()):
            command = command.commands[argument]
            yield argument
        elif argument.startswith("-"):
            named = (each for each in command.params if argument in each.opts)
            option = next((each for each in named if not each.is_flag), None)
            yield argument
        elif os.path.lexists(path := _from_home(argument)):  # As "take [1].wav" may.
            yield path
        else:
            yield from sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207


def _from_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111  (Path would rewrite the rest of it.)
