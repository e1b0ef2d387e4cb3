"""Imports run one way. Those inside functions count too, so the source is read and not run."""

import ast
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
    "hmmcore.engine.kernels": ["hmmcore.engine.inference", "hmmcore.model", "hmmcore.learning"],
    "hmmcore.engine.inference": ["hmmcore.learning"],
    "hmmcore.model": ["hmmcore.learning"],
    "applications": ["hmmcore.engine.kernels", "hmmcore.engine.inference", "benchmarks", "tests"],
    **dict.fromkeys(APPLICATIONS, APPLICATIONS),
}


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
    ] == []
