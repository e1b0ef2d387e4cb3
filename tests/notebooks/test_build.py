"""The committed notebooks are what their sources give, and are fit to be read."""

import re

import nbformat
import pytest

from notebooks import build

MOST_BYTES = 250_000
PATH = re.compile(r"(?<![\w.])/(home|Users|tmp|root|usr|var|opt|work)/|[A-Z]:\\")
FULL_CORPORA = re.compile(r"Treebank|FSDD|Full digits")

each_source = pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.stem)
both_forms = pytest.mark.parametrize("solved", [False, True], ids=["lab", "solution"])


def committed(source, solved):
    return nbformat.read(build.destination(source, solved=solved), 4)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_each_notebook_has_a_source():
    names = [source.with_suffix(".ipynb").name for source in build.SOURCES]
    assert len(names) == 10
    for folder, first in ((build.FOLDER, ["start-here.ipynb"]), (build.FOLDER / "solutions", [])):
        assert sorted(file.name for file in folder.glob("*.ipynb")) == names + first


def test_the_first_page_matches_its_source_and_links_to_every_lab():
    page, wanted = committed(build.START, False), build.generate(build.START, solved=False)
    assert [cell.source for cell in page.cells] == [cell.source for cell in wanted.cells]
    links = re.findall(r"\]\((.*?)\.ipynb\)", page.cells[0].source)
    assert sorted(links) == [source.stem for source in build.SOURCES]


@each_source
@both_forms
def test_a_notebook_matches_its_source(source, solved):
    wanted = build.published(build.generate(source, solved=solved))
    texts = [[cell.source for cell in each.cells] for each in (committed(source, solved), wanted)]
    assert texts[0] == texts[1], "run python -m notebooks.build"


@each_source
@both_forms
def test_outputs_are_small_clean_and_from_embedded_data(source, solved):
    found = outputs(committed(source, solved))
    assert build.destination(source, solved=solved).stat().st_size < MOST_BYTES
    assert "jupyter.widget" not in build.destination(source, solved=solved).read_text("utf-8")
    assert sum("image/png" in output.get("data", {}) for output in found) >= 3
    assert not [o for o in found if o.output_type == "error" or o.get("name") == "stderr"]
    text = "\n".join(o.get("text") or o.data["text/plain"] for o in found)
    assert not PATH.search(text)
    assert not FULL_CORPORA.search(text)
    verdicts = re.findall(r"^\w+: (correct|not yet|wrong)", text, re.MULTILINE)
    assert len(verdicts) >= 3
    assert set(verdicts) == {"correct" if solved else "not yet"}


@each_source
def test_a_lab_states_its_goals_and_holds_no_solution(source):
    lab = "\n".join(cell.source for cell in committed(source, solved=False).cells)
    assert "**Goals.**" in lab
    assert "SOLUTION" not in lab and "**Answer.**" not in lab
    for _, solution in build.SOLUTION.findall(source.read_text(encoding="utf-8")):
        assert max(map(str.strip, solution.splitlines()), key=len) not in lab
