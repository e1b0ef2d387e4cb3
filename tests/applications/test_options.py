import os
import sys
from pathlib import Path

import pytest

from applications.options import check_outputs, open_output
from hmmcore.errors import InputError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("precious")
    # Windows lets only some users make a symbolic link.
    (Path.hardlink_to if os.name == "nt" else Path.symlink_to)(Path("link.txt"), "in.txt")
    Path("twin.png").hardlink_to("in.txt")
    Path("folder").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("output", "plot", "cause"),
    [
        ("in.txt", None, "also an input"),
        ("folder/../link.txt", None, "also an input"),
        (None, "twin.png", "also an input"),
        ("folder", None, "this is a folder"),
        ("absent/out.txt", None, "the folder absent does not exist"),
        ("in.txt/out.txt", None, "does not exist"),
        ("out.png", "./out.png", "cannot share one file"),
        ("out.XLSX", None, "does not write .xlsx files"),
        ("out.bw", None, "does not write .bw files"),
        ("out.csv.gz", None, "does not write .gz files"),
        (None, "out.docx", "must end in"),
    ],
)
def test_bad_outputs_are_refused(output, plot, cause):
    with pytest.raises(InputError, match=cause):
        check_outputs([None, Path("in.txt")], output and Path(output), plot=plot and Path(plot))


@pytest.mark.parametrize("output", ["new.txt", "in.txt", "-", os.devnull])
def test_good_outputs_pass_and_nothing_is_written(folder, output):
    before = set(folder.iterdir())
    check_outputs([Path("absent.txt"), Path("-")], Path(output), plot=Path("new.SVG"))
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("output", ["new.txt", "in.txt"])
def test_read_only_folder(folder, monkeypatch, output):
    # Permission bits do not bind root, as whom the tests may run.
    monkeypatch.setattr(os, "access", lambda path, mode: path != folder)
    with pytest.raises(InputError, match="no permission"):
        check_outputs([], Path(output))


@pytest.mark.parametrize("file", [None, Path("-"), Path("/dev/stdout")])
def test_redirected_output_keeps_every_character(capsys, file):
    with open_output(file) as stream:
        stream.write("a\x1bb\n")
    assert capsys.readouterr().out == "a\x1bb\n"


def test_a_terminal_is_not_given_controls(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with open_output(None) as stream:
        stream.write("a\x1b")
        stream.writelines(["b\x07", "\n"])
    assert capsys.readouterr().out == "a\\x1bb\\x07\n"


def test_failure_leaves_the_old_output():
    with pytest.raises(InputError), open_output(Path("in.txt")) as stream:
        stream.write("half")
        raise InputError
    assert Path("in.txt").read_text() == "precious"


def test_a_compressed_output_is_judged_by_what_it_holds():
    check_outputs([], Path("a.gtf.bed.gz"), writes=(".bed", ".gz"))
    with pytest.raises(InputError, match=r"does not write \.gtf files; it writes \.bed"):
        check_outputs([], Path("a.gtf.gz"), writes=(".bed", ".gz"))
