"""The examples in the README, the manual and the docstrings run, offline on the embedded data.

A page runs from top to bottom in an empty folder: its `python` blocks in one namespace, and the
lines of its `sh` blocks that start with `hmm `. A `console` block is only shown.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), ROOT / "datasets" / "README.md"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELL_SYNTAX = re.compile(r"[|<>$*&;]")
MODULES_WITH_EXAMPLES = [
    ".".join(file.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__")
    for folder in (ROOT / "hmmcore", ROOT / "applications", ROOT / "datasets" / "hmm_datasets")
    for file in sorted(folder.rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


def name(page):
    return page.relative_to(ROOT).as_posix()


def has_examples(page):
    return any(block[1] in ("python", "sh") for block in BLOCK.finditer(text_of(page)))


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch, no_corpora):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def run_command(line, hmm):
    if SHELL_SYNTAX.search(line):
        done = subprocess.run(["sh", "-c", line], input="", capture_output=True, text=True)
        # A pipeline has the status of its last command, so look for the first one's message too.
        assert done.returncode == 0 and "Error" not in done.stderr, f"{line}\n{done.stderr}"
    else:
        outcome = hmm(*shlex.split(line, comments=True)[1:])
        assert outcome.code == 0, f"{line}\n{outcome.err}"


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name)
def test_examples_of_a_page(page, hmm):
    text, namespace = text_of(page), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            lines_above = "\n" * text.count("\n", 0, block.start(2))  # For true line numbers.
            exec(compile(lines_above + code, page, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("hmm "):
                    run_command(line, hmm)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", text_of(page)))
    targets = re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_examples_in_docstrings(module):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    results = doctest.testmod(import_module(module), verbose=False, optionflags=flags)
    assert results.attempted > 0
    assert results.failed == 0
