"""Mark a folder of submitted notebooks, into a table of students by exercises.

THIS RUNS THE STUDENTS' CODE, with your rights: use a container or an account with nothing to lose.
"""

import csv
import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from applications.options import check_outputs
from applications.terminal import printable
from hmmcore import InputError
from notebooks.submission import Submission, needed_for, read_statements

SECONDS = 120
EXERCISES = [  # Of each lab.
    re.findall(r"^check\((\w+)\)", source.read_text(encoding="utf-8"), re.MULTILINE)
    for source in sorted((Path(__file__).parent / "source").glob("[0-9]*.py"))
]


def mark(file: Path, seconds: float = SECONDS) -> dict[str, str]:
    """Return the verdict on each exercise of the labs that a notebook answers, or else a `note`."""
    try:
        statements = read_statements(file)
    except Exception:  # nbformat has no one kind of error for a file that is no notebook.
        return {"note": "not a readable notebook"}
    defined = {name for each in statements for name in each.sets}
    text = "\n".join(each.source for each in statements)
    # A lab's demonstrations may use the name of another lab's exercise, but never in a `def`.
    labs = [lab for lab in EXERCISES if any(f"def {name}(" in text for name in lab)]
    if not (names := [name for lab in labs for name in lab]):
        return {"note": "it defines no exercise's function"}
    with closing(Submission(needed_for(names, statements), seconds)) as submission:
        return {name: submission.verdict(name) if name in defined else "missing" for name in names}


def write_marks(marks: dict[str, dict[str, str]], output: Path) -> None:
    """Write a row for each notebook, and a column for each exercise that any of them has."""
    seen = {name for verdicts in marks.values() for name in verdicts}
    columns = ["notebook", "correct", *(name for lab in EXERCISES for name in lab if name in seen)]
    with output.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        table = csv.DictWriter(file, [*columns, "note"])
        table.writeheader()
        for name, verdicts in marks.items():
            # A spreadsheet would take a name such as "=1+1.ipynb" for a formula.
            text = name if name[0].isalnum() else f"'{name}"
            table.writerow({"notebook": text, "correct": _n_correct(verdicts)} | verdicts)


def _n_correct(verdicts: dict[str, str]) -> int:
    return list(verdicts.values()).count("correct")


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The notebooks.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table.")] = Path("marks.csv"),
    time_limit: Annotated[float, typer.Option(min=1, help="Seconds for a notebook.")] = SECONDS,
) -> None:
    """Mark the notebooks in and below FOLDER. This RUNS THEIR CODE, with your rights."""
    try:
        check_outputs([], output, writes=[".csv"])
    except InputError as error:
        raise typer.BadParameter(str(error)) from None
    files = sorted(
        file.relative_to(folder)
        for file in folder.rglob("*.ipynb")
        if not {".ipynb_checkpoints", "__MACOSX"} & set(file.relative_to(folder).parts)
    )
    if not files:
        raise typer.BadParameter(f"{folder} holds no .ipynb file")
    marks = {}
    for file in files:
        verdicts = marks[file.as_posix()] = mark(folder / file, time_limit)
        result = verdicts.get("note", f"{_n_correct(verdicts)} of {len(verdicts)} correct")
        print(f"{printable(file.as_posix())}: {result}", flush=True)
    write_marks(marks, output)
    print(f"Wrote {output}")


if __name__ == "__main__":
    typer.run(main)
