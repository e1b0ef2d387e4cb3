"""Which public functions, methods and commands the survey leaves out."""

import inspect
import sys
from importlib import import_module

import typer

from applications.cli import build_app
from applications.registry import DOMAINS

PACKAGES = ["hmmcore", "hmmcore.plots", "hmm_datasets", "applications"]
PACKAGES += [domain.package for domain in DOMAINS]


def public_names(package):
    module = import_module(package)
    return {name: getattr(module, name) for name in module.__all__}


def reached_by(job):
    """Call `job`, and return the code of every Python function that it ran on this thread."""
    seen = set()
    sys.setprofile(lambda frame, event, _: seen.add(frame.f_code))
    try:
        job()
    finally:
        sys.setprofile(None)
    return seen


def _functions():
    """Yield the name and the code of each public function and method that we define."""
    for package in PACKAGES:
        for name, value in public_names(package).items():
            members = inspect.getmembers(value) if inspect.isclass(value) else []
            public = {f"{name}.{key}": member for key, member in members if key[0] != "_"}
            for label, member in (public or {name: value}).items():
                function = inspect.unwrap(getattr(member, "__func__", member))
                if inspect.isfunction(function) and function.__module__.startswith((*PACKAGES,)):
                    yield f"{package}.{label}", function.__code__


def _commands(command, name="hmm"):
    if not hasattr(command, "commands"):
        return [name]
    return [c for word, sub in command.commands.items() for c in _commands(sub, f"{name} {word}")]


def coverage(reached, cases):
    """Return, for each public name and command, whether the code `reached` or `cases` ran it."""
    commands = _commands(typer.main.get_command(build_app()))
    return {name: code in reached for name, code in _functions()} | {
        name: any(f"{case} ".startswith(f"{name} ") for case in cases) for name in commands
    }
