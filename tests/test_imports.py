"""Imports run one way. Those inside functions count too, so the source is read and not run."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

from applications.registry import DOMAINS

ROOT = Path(__file__).parent.parent
FOLDERS = [ROOT / "hmmcore", ROOT / "applications", ROOT / "datasets" / "hmm_datasets"]
APPLICATIONS = [domain.package for domain in DOMAINS]

# Each package, and what it must not import. Its own modules are always allowed.
FORBIDDEN = {
    "hmm_datasets": ["hmmcore", "applications", "benchmarks", "tests"],
    "hmmcore": ["hmm_datasets", "applications", "benchmarks", "tests"],
    "hmmcore.textbook": ["hmmcore.engine", "hmmcore.model", "hmmcore.learning", "numba"],
    "hmmcore.support": ["hmmcore.engine", "hmmcore.model", "hmmcore.learning"],
    "hmmcore.engine": ["hmmcore.model", "hmmcore.learning"],
    "hmmcore.engine.kernels": ["hmmcore.engine.inference"],
    "hmmcore.model": ["hmmcore.learning"],
    "applications": ["hmmcore.textbook", "benchmarks", "tests"],
    **dict.fromkeys(APPLICATIONS, (*APPLICATIONS, "applications.cli", "applications.play")),
}
PUBLIC_CORE = ["hmmcore", "hmmcore.plots", "hmmcore.storage", "hmmcore.style", "hmmcore.support"]


def within(module, package):
    return f"{module}.".startswith(f"{package}.")


def imports():
    """Yield (importer, imported) for all the source."""
    for folder in FOLDERS:
        for file in (*folder.rglob("*.py"), *folder.rglob("*.pyi")):
            module = ".".join(file.relative_to(folder.parent).with_suffix("").parts)
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    relative = "." * node.level + (node.module or "")
                    source = resolve_name(relative, module.rpartition(".")[0])
                    yield from ((module, f"{source}.{alias.name}") for alias in node.names)


IMPORTS = list(imports())
MODULES = {importer for importer, _ in IMPORTS}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_imports_run_one_way(package):
    outward = [
        (importer, imported)
        for importer, imported in IMPORTS
        if within(importer, package) and not within(imported, package)
    ]
    assert outward, f"there is no {package} to check"
    assert [pair for pair in outward if any(within(pair[1], no) for no in FORBIDDEN[package])] == []


def test_shared_code_knows_the_applications_only_through_the_registry():
    assert [
        (importer, imported)
        for importer, imported in IMPORTS
        if any(within(imported, package) for package in APPLICATIONS)
        and not any(within(importer, package) for package in APPLICATIONS)
        and not within(importer, "applications.play.panels")
    ] == []


def test_applications_use_only_what_the_core_exports():
    def exported(name):
        package, _, attribute = name.rpartition(".")
        if name in PUBLIC_CORE or package not in PUBLIC_CORE:
            return name in PUBLIC_CORE
        return attribute in getattr(import_module(package), "__all__", [attribute])

    used = [
        pair for pair in IMPORTS if within(pair[0], "applications") and within(pair[1], "hmmcore")
    ]
    assert [pair for pair in used if not exported(pair[1])] == []


def test_there_are_no_circles():
    def home(name):
        """Return the module that defines a name, looking through a package's list of exports."""
        package, _, attribute = name.rpartition(".")
        if name in MODULES:
            return name
        exports = (imported for importer, imported in IMPORTS if importer == f"{package}.__init__")
        source = next((e for e in exports if e.endswith(f".{attribute}") and e != name), None)
        return home(source) if source else package

    needs = defaultdict(set)
    for importer, imported in IMPORTS:
        needs[importer].add(home(imported))
    assert "hmmcore.model" in needs["hmmcore.learning.em"]
    TopologicalSorter(needs).prepare()  # Its CycleError names the circle.
