"""Make the labs and their worked solutions from `source/`, run them, and save them.

    python -m notebooks.build          # All of them, and the page that opens them.
    python -m notebooks.build 3 8      # Labs 3 and 8.

A source is a script in Jupytext's percent format. What lies between `# BEGIN SOLUTION` and
`# END SOLUTION` is left out of the lab, and so is a cell tagged "solution". A cell tagged "claims"
asserts what the text says of the results: it is run, and appears in neither notebook.
"""

import base64
import io
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from PIL import Image

FOLDER = Path(__file__).parent
SOURCES = sorted((FOLDER / "source").glob("[0-9]*.py"))
START = FOLDER / "source" / "start-here.py"
SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION$", re.MULTILINE | re.DOTALL)
FIND_LABKIT = 'import sys\n\nsys.path.append("..")  # Where labkit is.\n\n'
SEE_START = "\n\nNew to the labs, or on Google Colab? See [Start here](start-here.ipynb)."
WIDGET = "application/vnd.jupyter.widget-view+json"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
CELL_SECONDS = 600  # The first cell to use the core may have to compile it.
COLOURS = 128  # A plot with a palette is a third of the size, and looks the same.


def destination(source: Path, *, solved: bool) -> Path:
    """Return where a lab or its solution is kept."""
    return (FOLDER / "solutions" if solved else FOLDER) / source.with_suffix(".ipynb").name


def generate(source: Path, *, solved: bool) -> NotebookNode:
    """Return a lab or its solution, not yet run, and with its claims."""
    cells = jupytext.read(source, fmt="py:percent").cells
    cells = [cell for cell in cells if solved or not _tagged(cell, "solution")]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # Random ones would change at every build.
        cell.metadata = {"tags": cell.metadata["tags"]} if "tags" in cell.metadata else {}
        cell.source = SOLUTION.sub(r"\2" if solved else r"\1...  # Your code here.", cell.source)
    if solved:
        cells[0].source = cells[0].source.replace("\n", " (worked solutions)\n", 1)
        imports = next(cell for cell in cells if cell.cell_type == "code")
        imports.source = FIND_LABKIT + imports.source
    elif source != START:
        cells[0].source += SEE_START
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def run(notebook: NotebookNode, *, solved: bool, corpora: Path | None = None) -> None:
    """Run a notebook in a copy of its folder. It sees the corpora in `corpora`, and no others."""
    with tempfile.TemporaryDirectory() as scratch:
        labs, empty = Path(scratch, "labs"), Path(scratch, "empty")
        shutil.copytree(FOLDER / "labkit", labs / "labkit")
        (labs / "solutions").mkdir()
        client = NotebookClient(
            notebook,
            timeout=CELL_SECONDS,
            record_timing=False,
            coalesce_streams=True,
            store_widget_state=False,
        )
        folder = labs / "solutions" if solved else labs
        client.execute(cwd=folder, env=os.environ | {"HMM_DATA_DIR": str(corpora or empty)})


def published(notebook: NotebookNode) -> NotebookNode:
    """Drop the claims, shrink the pictures, and leave out what differs between machines."""
    notebook.cells = [cell for cell in notebook.cells if not _tagged(cell, "claims")]
    notebook.metadata.language_info = {"name": "python"}
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code, 1):
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            output.get("data", {}).pop(WIDGET, None)  # It is dead without its kernel.
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = _with_palette(output.data["image/png"])
    return notebook


def _tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def _with_palette(png: str) -> str:
    image, buffer = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"), io.BytesIO()
    image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()


def main(numbers: list[str]) -> None:
    """Build the labs with these numbers, or all."""
    sources = [SOURCES[int(number) - 1] for number in numbers] or [START, *SOURCES]
    for source in sources:
        for solved in (False,) if source == START else (True, False):
            file, notebook = destination(source, solved=solved), generate(source, solved=solved)
            run(notebook, solved=solved)
            nbformat.write(published(notebook), file)
            print(file.relative_to(FOLDER), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
