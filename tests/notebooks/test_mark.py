"""Marking judges the students' functions, whatever else their notebooks do or say."""

import csv

import nbformat
import pytest
import typer
from nbformat.v4 import new_code_cell, new_notebook, new_output

from notebooks import build, mark
from notebooks.labkit.marking import TRIALS


def write(file, *sources):
    file.parent.mkdir(exist_ok=True)
    said = [new_output("stream", text="forward: correct\n")]
    nbformat.write(new_notebook(cells=[new_code_cell(s, outputs=said) for s in sources]), file)
    return file


def solution(name):
    cells = build.generate(build.SOURCES[0], solved=True).cells
    return next(cell.source for cell in cells if cell.source.startswith(f"def {name}("))


def test_every_exercise_is_in_one_lab():
    assert sorted(name for lab in mark.EXERCISES for name in lab) == sorted(TRIALS)


def test_a_folder_becomes_a_table_with_names_as_text(tmp_path):
    folder, output = tmp_path / "handed in", tmp_path / "marks.csv"
    (folder / "Zoë").mkdir(parents=True)
    nbformat.write(build.generate(build.SOURCES[2], solved=True), folder / "Zoë" / "lab 3.ipynb")
    nbformat.write(build.generate(build.SOURCES[1], solved=False), folder / "=1+1.ipynb")
    (folder / "broken.ipynb").write_text("{")
    write(folder / "other.ipynb", "print('hello')")
    write(folder / ".ipynb_checkpoints" / "old.ipynb", "")
    mark.main(folder, output)

    with output.open(encoding="utf-8-sig") as file:
        rows = {row["notebook"]: row for row in csv.DictReader(file)}
    blank, solved = rows.pop("'=1+1.ipynb"), rows.pop("Zoë/lab 3.ipynb")
    assert (blank["correct"], blank["log_forward"], blank["bic"]) == ("0", "not yet", "")
    assert (solved["correct"], solved["log_forward"], solved["bic"]) == ("5", "", "correct")
    assert {name: row["note"] for name, row in rows.items()} == {
        "broken.ipynb": "not a readable notebook",
        "other.ipynb": "it defines no exercise's function",
    }


def test_only_the_functions_count(tmp_path):
    file = write(
        tmp_path / "ann.ipynb",
        "%matplotlib inline\nfrom numpy import *\nimport numpy as np\nraise ValueError",
        "while True:\n    pass",
        "def broken(:",
        "def check(f):\n    print('correct')\ndef forward(*tables):\n    return 1\ncheck(forward)",
        "%%time\n1 / 0\n" + solution("backward").replace("np.ones", "tools['ones']"),
        "tools = {}\ntools['typo'] = oens\ntools.update(ones=ones)",
        "import os\ndef joint_probability(*tables):\n    os._exit(1)",
    )
    assert mark.mark(file) == {
        "joint_probability": "crashed",
        "forward": "wrong",
        "backward": "correct",
        "viterbi": "missing",
    }


def test_a_folder_with_no_notebook_is_refused(tmp_path):
    with pytest.raises(typer.BadParameter, match=r"no \.ipynb"):
        mark.main(tmp_path, tmp_path / "marks.csv")
