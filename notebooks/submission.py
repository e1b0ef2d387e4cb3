"""A student's notebook, with its functions in a process of their own.

Only arguments and results pass between that process and the checks. So nothing that the notebook
prints or redefines can change a verdict, and code that never ends can be stopped.
"""

import ast
import dis
import multiprocessing
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from types import CodeType
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from notebooks.labkit.marking import Unsolved, Wrong, attempt, judge

STEPS = 6  # A statement or an exercise may take this part of the time limit, and no more.
CELL_MAGIC = re.compile(r"\A\s*%%.*")  # Under %%time or %%capture there is plain Python.


class Stopped(Exception):
    """The student's process took too long, or died; the message is the verdict."""


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement, with the global names that it may set and those that it reads."""

    source: str
    sets: set[str]
    reads: set[str]


def read_statements(file: Path) -> list[Statement]:
    """Return a notebook's statements. A cell that is not valid Python has none."""
    statements = []
    for cell in nbformat.read(file, 4).cells:
        if cell.cell_type == "code":
            with suppress(SyntaxError, ValueError):
                code = TransformerManager().transform_cell(CELL_MAGIC.sub("", cell.source))
                statements += [_statement(node) for node in ast.parse(code).body]
    return statements


def _statement(node: ast.stmt) -> Statement:
    source = ast.unparse(node)
    code = compile(source, "<cell>", "exec")
    sets = {op.argval for op in dis.Bytecode(code) if op.opname == "STORE_NAME"}
    if isinstance(node, ast.ImportFrom):
        sets |= {alias.name for alias in node.names} & {"*"}
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        sets |= set(_changed_in_place(node))
    return Statement(source, sets, set(_globals_read(code)))


def _changed_in_place(node: ast.stmt) -> Iterator[str]:
    """Yield `table` for each `table[key] = value` and each bare `table.method(...)`."""
    for part in ast.walk(node):
        if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            target = part.value.func
        elif isinstance(getattr(part, "ctx", None), ast.Store):
            target = part
        else:
            continue
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
            if isinstance(target, ast.Name):
                yield target.id


def _globals_read(code: CodeType) -> Iterator[str]:
    for op in dis.Bytecode(code):
        if op.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            yield op.argval
        elif isinstance(op.argval, CodeType):
            yield from _globals_read(op.argval)


def needed_for(names: list[str], statements: list[Statement]) -> list[Statement]:
    """Return the statements that these names depend on. The rest only make the lab's pictures."""
    wanted = {"*", *names}
    while True:
        needed = [each for each in statements if each.sets & wanted]
        if (read := {name for each in needed for name in each.reads}) <= wanted:
            return needed
        wanted |= read


class Submission:
    """Runs some statements, and judges the functions that they define, within `seconds` in all."""

    def __init__(self, statements: list[Statement], seconds: float) -> None:
        self._sources = [each.source for each in statements]
        self._longest_step, self._left = seconds / STEPS, seconds
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._process: Any = None

    def verdict(self, name: str) -> str:
        """Return "correct", "wrong", "not yet", "out of time" or "crashed" for one exercise."""
        try:
            while not self._process:
                self._start()
            self._step_left = self._longest_step
            return judge(name, lambda *arguments: self._ask(name, arguments))[0]
        except Stopped as reason:
            return str(reason)

    def close(self) -> None:
        """End the process, and remove what it wrote."""
        self._stop()
        self._folder.cleanup()

    def _start(self) -> None:
        """Run the statements in a new process. One that stops it is left out from then on."""
        if self._left <= 0:
            raise Stopped("out of time")
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._folder.name))
        self._process.start()
        theirs.close()
        self._pipe.recv()  # Starting Python is not the student's time.
        for source in self._sources:
            self._step_left = self._longest_step
            try:
                self._ask(source, None)
            except Stopped:
                self._sources.remove(source)
                return

    def _ask(self, source: str, arguments: tuple[Any, ...] | None) -> Any:
        began = time.monotonic()
        try:
            self._pipe.send((source, arguments))
            if not self._pipe.poll(max(min(self._left, self._step_left), 0)):
                raise TimeoutError
            reply = self._pipe.recv()
        except (EOFError, OSError) as error:
            self._stop()
            raise Stopped("out of time" if isinstance(error, TimeoutError) else "crashed") from None
        finally:
            spent = time.monotonic() - began
            self._left, self._step_left = self._left - spent, self._step_left - spent
        if isinstance(reply, Unsolved | Wrong):
            raise reply
        return reply

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(pipe: Connection, folder: str) -> None:
    """Run each statement that comes, and call each function that comes with arguments."""
    sys.path.append(str(Path(__file__).resolve().parent))  # Where labkit is.
    os.chdir(folder)
    os.environ["MPLBACKEND"] = "agg"
    for output in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), output)
    names: dict[str, Any] = {"__name__": "__main__"}
    pipe.send(None)
    while True:
        source, arguments = pipe.recv()
        if arguments is None:
            with suppress(Exception, SystemExit):
                exec(source, names)
            pipe.send(None)
        else:
            try:
                pipe.send(attempt(names[source], arguments))
            except Unsolved as blank:
                pipe.send(blank)
            except Exception as error:
                pipe.send(Wrong(str(error)))
