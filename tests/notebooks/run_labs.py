"""Every lab runs in a real kernel, and what its text claims is true; and each can be marked.

This takes minutes, so pytest collects it only when it is named: `make test-labs`.
"""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest

import hmm_datasets
from notebooks import build, mark
from tests.notebooks.test_mark import solution, write

CORPUS_OF_LAB = {3: "treebank", 5: "treebank", 6: "fsdd", 7: "pendigits", 9: "sp500"}


def verdicts(source, *, solved, corpora=None, settings=None):
    """Run a lab. `settings` go at the end of the cell that names the student's file."""
    notebook = build.generate(source, solved=solved)
    if settings:
        (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
        cell.source += "".join(f"\n{name} = {value!r}" for name, value in settings.items())
        notebook = build.published(notebook)  # The claims are about the sample.
    build.run(notebook, solved=solved, corpora=corpora)
    checks = [cell for cell in notebook.cells if re.search(r"^check\(", cell.source, re.MULTILINE)]
    assert len(checks) >= 3
    return {cell.outputs[0].text.partition(": ")[2].strip() for cell in checks}


@pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.stem)
@pytest.mark.parametrize(("solved", "verdict"), [(True, "correct"), (False, "not yet")])
def test_a_lab_on_the_embedded_data(source, solved, verdict):
    assert verdicts(source, solved=solved) == {verdict}


@pytest.mark.parametrize(("number", "name"), CORPUS_OF_LAB.items())
def test_a_lab_on_its_full_corpus(number, name, corpus):
    corpus(name)
    source = build.SOURCES[number - 1]
    assert verdicts(source, solved=True, corpora=hmm_datasets.data_dir()) == {"correct"}


def test_the_first_page_runs():
    notebook = build.generate(build.START, solved=False)
    build.run(notebook, solved=False)
    assert notebook.cells[1].outputs[0].text == "sunny rainy rainy\n"


def test_lab_8_on_a_short_sequence_with_gaps_and_no_island(tmp_path):
    bases = "".join(np.random.default_rng(0).choice(["A", "T", "CA", "TG"], 2000))
    (file := tmp_path / "own.fa").write_text(f">short\nACGT\n>long\nNNNN{bases}RN{bases}\n")
    assert verdicts(build.SOURCES[7], solved=True, settings={"FILE": str(file)}) == {"correct"}


def test_lab_9_on_a_few_recent_years(tmp_path):
    days = pd.bdate_range("2021-03-01", "2024-06-28", name="Date")
    prices = 50 * np.exp(np.random.default_rng(0).normal(0, 0.01, len(days)).cumsum())
    pd.Series(prices, days, name="Close").to_csv(file := tmp_path / "own.csv")
    assert verdicts(build.SOURCES[8], solved=True, settings={"FILE": str(file)}) == {"correct"}


@pytest.mark.parametrize(
    "settings",
    [
        {"GROUP": None, "TIME": "when", "DAY_FIRST": True, "COLUMNS": ["sky"]},
        {"GROUP": None, "TIME": None, "COLUMNS": ["calls"], "NUMBERS_ARE": "counts"},
        {"WIDE": ("sky", "later")},
    ],
    ids=["timestamps and categories", "one sequence of counts", "wide"],
)
def test_lab_10_on_other_tables(settings, tmp_path):
    rng = np.random.default_rng(0)
    when = pd.date_range("2024-01-02", periods=200, freq="6h").strftime("%d/%m/%Y %H:%M")
    sky, later = rng.choice(["sun", "rain", "fog"], (2, 200))
    table = pd.DataFrame({"when": when, "calls": rng.poisson(4, 200), "sky": sky, "later": later})
    table.drop([5, 6, 90]).to_csv(file := tmp_path / "own.csv", sep=";", index=False)
    settings = settings | {"FILE": str(file)}
    assert verdicts(build.SOURCES[9], solved=True, settings=settings) == {"correct"}


@pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.stem)
def test_a_worked_solution_gets_full_marks(source, tmp_path):
    nbformat.write(build.generate(source, solved=True), file := tmp_path / "lab.ipynb")
    assert mark.mark(file) == dict.fromkeys(mark.EXERCISES[build.SOURCES.index(source)], "correct")


def test_code_that_never_ends_costs_only_its_own_exercise(tmp_path):
    file = write(
        tmp_path / "bob.ipynb",
        "import numpy as np\nwhile True:\n    spare = 0",
        "def forward(*tables):\n    while True:\n        print(tables or spare)",
        solution("backward"),
    )
    marks = mark.mark(file, seconds=12)
    assert (marks["forward"], marks["backward"]) == ("out of time", "correct")
