"""Every domain has the same files, options and kinds of result."""

import ast
import inspect
import re
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import get_overloads, get_type_hints

import pytest
import typer

import applications
from applications.registry import DOMAINS

ROOT = Path(applications.__file__).parent
TOOLKIT = {"confusion", "demo_result", "options", "reading", "registry", "terminal"}
SPEAKING = {"cli", "commands", "show", "options", "terminal", "runner"}

# Each shared option, and the types that its value may have.
SHARED = {
    "--json": [bool],
    "--model": [Path, Path | None],
    "--output": [Path, Path | None],
    "--plot": [Path | None],
    "--seed": [int],
    "--threads": [int | None],
    "--top": [int, int | None],
}
TRAINING = {"train", "fit"}
NO_DATA = {"show", "sample"}  # They read a model and nothing else.

each_domain = pytest.mark.parametrize("domain", DOMAINS, ids=lambda domain: domain.name)


def commands_of(domain):
    """Return the options of each command: the type of each, by its spellings."""
    group = typer.main.get_command(import_module(f"{domain.package}.commands").app)
    return {
        name: {
            spelling: get_type_hints(inspect.unwrap(command.callback))[option.name]
            for option in command.params
            for spelling in option.opts
        }
        for name, command in group.commands.items()
    }


def test_the_root_holds_only_the_toolkit():
    assert {file.stem for file in ROOT.glob("[a-z]*.py")} == TOOLKIT


@each_domain
@pytest.mark.parametrize("module", ["read", "model", "evaluate", "plot", "demo", "commands"])
def test_a_domain_has_the_usual_modules(domain, module):
    assert find_spec(f"{domain.package}.{module}")


@each_domain
def test_a_shared_option_is_the_same_everywhere(domain):
    for name, options in commands_of(domain).items():
        for spelling in SHARED.keys() & options.keys():
            assert options[spelling] in SHARED[spelling], (name, spelling)
        assert ("-o" in options) == ("--output" in options), name


@each_domain
def test_a_shared_option_is_offered_wherever_it_applies(domain):
    for name, options in commands_of(domain).items():
        wanted = {"--json"}
        if name in TRAINING:
            wanted |= {"--output", "--threads"}
        elif name not in NO_DATA:
            wanted |= {"--plot", "--threads"}
            wanted |= set() if name == "backtest" else {"--model"}  # It trains as it walks.
        assert wanted - options.keys() == set(), name


@each_domain
def test_a_domain_tests_its_demo(domain):
    folder = Path(__file__).with_name(domain.package.rpartition(".")[2])
    assert any(b"offline_demo(" in file.read_bytes() for file in folder.glob("test_*.py"))


@pytest.mark.parametrize("file", sorted(ROOT.rglob("*.py")), ids=lambda f: str(f.relative_to(ROOT)))
def test_library_code_neither_prints_nor_saves_pictures_its_own_way(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        names.add(getattr(node, "id", None) or getattr(node, "attr", None))
        if isinstance(node, ast.alias):
            names.add(node.name)
    assert "savefig" not in names
    if SPEAKING.isdisjoint(file.relative_to(ROOT).with_suffix("").parts):
        assert names.isdisjoint({"print", "typer", "say", "say_table", "say_json"})


def public_functions(package):
    for name in (module := import_module(package)).__all__:
        value = getattr(module, name)
        members = inspect.getmembers_static(value) if inspect.isclass(value) else [(name, value)]
        for member, function in members:
            if isinstance(function, property | cached_property):
                function = function.fget if isinstance(function, property) else function.func
            function = getattr(function, "__func__", function)
            ours = getattr(function, "__module__", "") or ""
            if (
                inspect.isfunction(function)
                and member[0] != "_"
                and ours.startswith(("hmm", "app"))
            ):
                yield function


@pytest.mark.parametrize("package", ["hmmcore", "applications", *(d.package for d in DOMAINS)])
def test_no_public_signature_returns_any(package):
    signatures = [each for f in public_functions(package) for each in get_overloads(f) or [f]]
    assert signatures
    returns = {f.__qualname__: str(f.__annotations__.get("return", "Any")) for f in signatures}
    assert [name for name, kind in returns.items() if re.fullmatch(r"(typing\.)?Any", kind)] == []
