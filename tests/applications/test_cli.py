import errno
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer

from applications.cli import build_app, main, wildcards
from hmm_datasets import DatasetError, embedded
from hmmcore.errors import InputError

HMM = [sys.executable, "-m", "applications"]
HEAVY = {"Bio", "librosa", "matplotlib", "nltk", "numba", "numpy", "pandas", "scipy", "sklearn"}


def all_commands(command=None, words=()):
    command = command or typer.main.get_command(build_app())
    yield words
    for name, child in getattr(command, "commands", {}).items():
        yield from all_commands(child, (*words, name))


def test_version(hmm):
    assert hmm("--version").out == f"hmm-suite {version('hmm-suite')}\n"


@pytest.mark.parametrize("words", list(all_commands()), ids=" ".join)
def test_every_command_has_help(hmm, words):
    outcome = hmm(*words, "-h")
    assert outcome.code == 0
    assert outcome.out.startswith(" ".join(("Usage: hmm", *words)))


def test_help_imports_nothing_heavy():
    program = "import sys, applications.cli as cli; cli.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()[-1]
    assert "typer" in loaded.split()
    assert HEAVY & set(loaded.split()) == set()


def test_mistaken_command_line(hmm):
    outcome = hmm("data", "lst")
    assert (outcome.code, outcome.out) == (2, "")
    assert "lst" in outcome.err


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (InputError("a.txt, line 2: bad \x1b[2J"), 1, "Error: a.txt, line 2: bad \\x1b[2J\n"),
        (DatasetError("offline"), 1, "Error: offline\n"),
        (OSError(errno.ENOENT, "No such file", "a.txt"), 1, "Error: a.txt: No such file\n"),
        (OSError("no errno"), 1, "Error: no errno\n"),
        (MemoryError(), 1, "Error: not enough memory"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_errors_become_one_line(hmm, monkeypatch, error, code, message):
    def fail(name):
        raise error

    monkeypatch.setattr("hmm_datasets.locate", fail)
    outcome = hmm("data", "list")
    assert (outcome.code, outcome.out) == (code, "")
    assert outcome.err.startswith(message)
    assert outcome.err.count("\n") == bool(message)


def test_fetched_paths_as_json(hmm):
    assert json.loads(hmm("data", "fetch", "wti", "--json").out) == {"wti": str(embedded("wti"))}


def test_a_fault_of_ours_is_not_disguised_as_bad_input(hmm, monkeypatch):
    monkeypatch.setattr("hmm_datasets.locate", lambda name: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        hmm("data", "list")


# Buffered, the write fails as the command ends; unbuffered, inside it.
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_closed_pipe_ends_quietly(monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*HMM, "--version"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_full_disk_is_one_line(monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*HMM, "--version"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"Error: No space left on device\n")


@pytest.mark.skipif(os.name == "nt", reason="needs a shell that can close a stream")
@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("--version <&-", 0, "hmm-suite"),
        ("--version 2>&-", 0, "hmm-suite"),
        ("--version >&-", 1, "Error: standard input or output is closed"),
        ("data fetch nothing >&- 2>&-", 1, ""),
        ("fit - --states 1 -o never.hmm <&-", 1, "Error: standard input"),
    ],
)
def test_closed_streams(command, code, said):
    done = subprocess.run(
        f"{shlex.join(HMM)} {command}", shell=True, capture_output=True, text=True
    )
    assert done.returncode == code
    assert (done.stdout + done.stderr).startswith(said)


def test_redirected_streams_are_utf8_with_unix_line_ends(monkeypatch):
    as_on_windows = io.TextIOWrapper(raw := io.BytesIO(), "cp1252", newline="\r\n")
    monkeypatch.setattr(sys, "stderr", as_on_windows)
    assert main(["show", "Ωμέγα.hmm"]) == 1
    as_on_windows.flush()
    assert raw.getvalue().startswith("Error: Ωμέγα.hmm".encode())
    assert raw.getvalue().endswith(b"\n") and b"\r" not in raw.getvalue()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("speech recognize *.wav --json", "speech recognize a.wav b[1].wav --json"),
        ("speech recognize --json b[1].wav *.ogg", "speech recognize --json b[1].wav *.ogg"),
        ("pos tag --text %PATH%$$$PATH", "pos tag --text %PATH%$$$PATH"),
        ("pos tag --text *.wav", "pos tag --text *.wav"),
        ("pos tag --text ~/a -o ~/a", "pos tag --text ~/a -o {home}/a"),
    ],
)
def test_windows_expands_only_the_names_of_files(tmp_path, monkeypatch, typed, meant):
    monkeypatch.chdir(tmp_path)
    for name in ("a.wav", "b[1].wav"):
        Path(name).touch()
    found = wildcards.expanded(typer.main.get_command(build_app()), typed.split())
    assert list(found) == [word.format(home=Path.home()) for word in meant.split()]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("picture", ["out.png", "out.pdf", "out.svg"])
def test_a_picture_of_a_file_whose_name_is_not_utf8(hmm, tmp_path, picture):
    prices = shutil.copy(embedded("wti"), tmp_path / os.fsdecode(b"pr\xe9cio.csv.gz"))
    assert hmm("market", "regimes", prices, "--plot", tmp_path / picture).code == 0
    assert (tmp_path / picture).stat().st_size > 10_000
