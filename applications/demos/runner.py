"""Running the demos one after another, so that one that fails does not lose the others."""

import shutil
import sys
import textwrap
import traceback
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from numba.core import event

from applications.demo_result import DemoResult
from applications.demos.report import Section, write_report
from applications.options import check_outputs
from applications.registry import Domain
from applications.terminal import EXPECTED, explain, note, say, say_json, say_table
from hmmcore import InputError
from hmmcore.style import Picture

REPORT = "report.html"
MAX_WIDTH = 100  # Columns; longer lines of prose are hard to read.


def run_demos(domains: Sequence[Domain], folder: Path, *, download: bool, as_json: bool) -> bool:
    """Run and print the demos, and fill `folder`. Return whether all that was asked succeeded."""
    if folder.is_file():
        raise InputError(f"{folder}: this is a file; name a folder for the pictures and the report")
    folder.mkdir(parents=True, exist_ok=True)
    check_outputs([], folder / REPORT, writes=[".html"])
    sections = []
    with event.install_listener("numba:compile", _CompileNotice()):
        for domain in domains:
            sections.append(section := _run(domain, folder, download))
            if section.result and not as_json:
                _show(section.result, section.pictures)
    write_report(sections, folder / REPORT)
    if as_json:
        say_json({section.name: _summary(section) for section in sections})
    (note if as_json else say)(f"The report, for a web browser: {(folder / REPORT).absolute()}")
    if failed := [section.name for section in sections if section.error]:
        sys.stdout.flush()
        note(f"There were errors in: {', '.join(failed)}.")
    return not failed


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when Numba compiles something that it did not find in its cache."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            note("Compiling the kernels. This happens once; later runs are much quicker.")

    def on_end(self, _: object) -> None:
        """Required of a listener."""


def _run(domain: Domain, folder: Path, download: bool) -> Section:
    try:
        result = import_module(f"{domain.package}.demo").run(download=download)
        pictures = [folder / f"{picture.name}.png" for picture in result.pictures]
        for picture, file in zip(result.pictures, pictures, strict=True):
            Picture.save(picture.figure, file)  # A demo may hand back any Matplotlib figure.
        return Section(domain.name, result, pictures)
    except EXPECTED as error:
        cause = explain(error)
    except Exception as error:  # A fault of ours: keep the evidence, and go on to the next demo.
        note(traceback.format_exc())
        cause = repr(error)
    note(f"Error in the {domain.name} demo: {cause}")
    if not download:
        return Section(domain.name, error=cause)
    note(f"Running the {domain.name} demo on the data at hand instead.")
    return replace(_run(domain, folder, download=False), error=cause)


def _show(result: DemoResult, pictures: Sequence[Path]) -> None:
    width = min(shutil.get_terminal_size((MAX_WIDTH, 0)).columns, MAX_WIDTH)

    def paragraph(text: str) -> None:
        say(textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False))

    say(f"{result.title}\n{'=' * len(result.title)}")
    paragraph(f"{result.question} {result.answer}")
    paragraph(f"Data: {result.data}")
    paragraph(result.method)
    say()
    say_table(("", "HMM", "Baseline"), [(s.measure, s.value, s.baseline) for s in result.scores])
    say()
    for remark in result.notes:
        paragraph(remark)
    for file in pictures:
        say(f"Picture: {file}")
    say()
    sys.stdout.flush()  # Through a pipe too, each demo appears as it finishes.


def _summary(section: Section) -> dict[str, object]:
    summary: dict[str, object] = {}
    if result := section.result:
        summary = {"data": result.data, **result.figures, "pictures": section.pictures}
    return {**summary, "error": section.error} if section.error else summary
