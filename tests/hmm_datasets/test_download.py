"""Downloads, from a server on loopback that stands in for GitHub."""

import errno
import hashlib
import io
import socket
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hmm_datasets import CATALOGUE, DatasetError, download, fetch, locate
from hmm_datasets.catalogue import RemoteArchive, RemoteFile

TRAIN, TEST = b"train " * 50_000, b"test"
CLIPS = {"0_b.wav": b"first", "1_a.wav": b"second"}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def recordings(prefix):
    """An archive with the clips out of order, and other files beside them."""
    clips = {f"{prefix}recordings/{name}": CLIPS[name] for name in reversed(CLIPS)}
    return zipped({"repo/README.md": b"not wanted", **clips})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if (body := self.server.files.get(self.path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2])
        if self.server.go_on():
            self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *arguments):
        pass


def point_at(url, monkeypatch):
    downloads = {
        "treebank": (RemoteFile(f"{url}/treebank.zip", sha256(TRAIN)),),
        "pendigits": (
            RemoteFile(f"{url}/pendigits-train", sha256(TRAIN)),
            RemoteFile(f"{url}/pendigits-test", sha256(TEST)),
        ),
        "fsdd": (RemoteArchive(f"{url}/fsdd.zip", "recordings/*.wav", sha256(b"firstsecond")),),
    }
    for name, remotes in downloads.items():
        monkeypatch.setitem(CATALOGUE, name, replace(CATALOGUE[name], downloads=remotes))


@pytest.fixture
def server(no_corpora, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.go_on = lambda: True  # Asked half-way through each body.
        server.files = {
            "/treebank.zip": TRAIN,
            "/pendigits-train": TRAIN,
            "/pendigits-test": TEST,
            "/fsdd.zip": recordings("repo/"),
        }
        point_at(f"http://127.0.0.1:{server.server_port}", monkeypatch)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def files_in(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file()
    }


def start_fetching(name):
    program = (
        "from hmm_datasets import *; from hmm_datasets.catalogue import *\n"
        f"CATALOGUE[{name!r}] = {CATALOGUE[name]!r}; fetch({name!r})"
    )
    return subprocess.Popen([sys.executable, "-c", program])


def test_a_file_a_folder_and_an_archive_arrive_once(server, no_corpora):
    for name in ["treebank", "pendigits", "fsdd"] * 2:
        assert fetch(name) == locate(name) == no_corpora / CATALOGUE[name].path
    assert sorted(server.requests) == sorted(server.files)
    assert files_in(no_corpora) == {
        "nltk_data/corpora/treebank.zip": TRAIN,
        "pendigits/pendigits-train": TRAIN,
        "pendigits/pendigits-test": TEST,
        "fsdd/recordings/0_b.wav": b"first",
        "fsdd/recordings/1_a.wav": b"second",
    }


@pytest.mark.parametrize(
    ("name", "path", "body", "cause"),
    [
        ("treebank", "/treebank.zip", b"<html>Sign in</html>", "wrong SHA-256"),
        ("pendigits", "/pendigits-test", b"tesT", "pendigits-test arrived with the wrong SHA-256"),
        ("pendigits", "/pendigits-test", None, "404"),
        ("fsdd", "/fsdd.zip", recordings("repo/")[:-30], "truncated or damaged"),
        ("fsdd", "/fsdd.zip", zipped({"recordings/0_b.wav": b"first"}), "wrong SHA-256"),
        ("fsdd", "/fsdd.zip", zipped({"recordings/C:0.wav": b"firstsecond"}), "unsafe file name"),
    ],
    ids=["portal", "second-file", "missing", "damaged", "incomplete", "windows-path"],
)
def test_a_bad_download_leaves_nothing(server, no_corpora, name, path, body, cause):
    server.files[path] = body
    with pytest.raises(DatasetError, match=f"{cause}.*by hand"):
        fetch(name)
    assert files_in(no_corpora) == {}


def test_connection_that_drops(server, no_corpora):
    server.go_on = lambda: False
    with pytest.raises(DatasetError, match="cut short"):
        fetch("treebank")
    assert files_in(no_corpora) == {}


def test_member_names_cannot_choose_the_folder(server, no_corpora, tmp_path):
    for prefix in ("../../../", f"{tmp_path}/"):
        server.files["/fsdd.zip"] = recordings(prefix)
        folder = fetch("fsdd")
        assert files_in(no_corpora) == {f"fsdd/recordings/{name}": CLIPS[name] for name in CLIPS}
        for clip in folder.iterdir():
            clip.unlink()
    assert files_in(tmp_path) == {}


def test_archive_that_inflates(server, monkeypatch):
    monkeypatch.setattr(download, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(DatasetError, match="larger than it should be"):
        fetch("fsdd")


def test_offline_says_how_to_supply_the_data(no_corpora, monkeypatch, hmm):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        point_at(url, monkeypatch)
        outcome = hmm("data", "fetch", "fsdd")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert "no connection to 127.0.0.1" in outcome.err
    assert f"from {url}/fsdd.zip in {no_corpora / 'fsdd' / 'recordings'}" in outcome.err


def test_read_only_data_folder_is_read_but_not_written(server, monkeypatch):
    def refuse(*arguments, **options):  # Permission bits do not bind root.
        raise OSError(errno.EROFS, "Read-only file system")

    present = fetch("pendigits")
    monkeypatch.setattr("os.mkdir", refuse)
    assert fetch("pendigits") == present
    with pytest.raises(DatasetError, match=r"Read-only file system.*set HMM_DATA_DIR"):
        fetch("fsdd")
    assert "/fsdd.zip" not in server.requests


def test_half_supplied_folder_is_completed(server, no_corpora):
    (no_corpora / "pendigits").mkdir()
    (no_corpora / "pendigits" / "pendigits-test").write_bytes(TEST)
    (no_corpora / "pendigits" / "notes.txt").write_bytes(b"mine")
    assert locate("pendigits") is None
    expected = {"pendigits-train": TRAIN, "pendigits-test": TEST, "notes.txt": b"mine"}
    assert files_in(fetch("pendigits")) == expected


def test_two_processes_at_once(server, no_corpora):
    both_in_flight = threading.Barrier(2, timeout=60)
    server.go_on = lambda: both_in_flight.wait() >= 0
    processes = [start_fetching("fsdd") for _ in range(2)]
    assert [process.wait(60) for process in processes] == [0, 0]
    assert files_in(no_corpora) == {f"fsdd/recordings/{name}": CLIPS[name] for name in CLIPS}


def test_a_kill_leaves_no_corpus_and_the_next_try_works(server, no_corpora):
    def kill_during_the_second_file():
        if len(server.requests) == 2:
            process.kill()
        return len(server.requests) != 2

    server.go_on = kill_during_the_second_file
    process = start_fetching("pendigits")
    assert process.wait(60) != 0
    assert not (no_corpora / "pendigits").exists()
    assert files_in(fetch("pendigits")) == {"pendigits-train": TRAIN, "pendigits-test": TEST}


@pytest.mark.parametrize("terminal", [False, True])
def test_command_prints_the_path_and_a_bar_only_on_a_terminal(server, hmm, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    outcome = hmm("data", "fetch", "treebank")
    assert (outcome.code, outcome.out) == (0, f"{locate('treebank')}\n")
    assert "Non-commercial" in outcome.err
    assert ("100%" in outcome.err) == terminal


def test_data_that_are_not_ours_to_download(no_corpora):
    with pytest.raises(DatasetError, match=r"hmm demo market --download.*sp500\.csv"):
        fetch("sp500")


@pytest.mark.parametrize("name", [name for name in CATALOGUE if CATALOGUE[name].downloads])
def test_the_catalogues_checksums_are_those_of_the_real_corpora(corpus, name):
    place = corpus(name)
    for remote in CATALOGUE[name].downloads:
        if isinstance(remote, RemoteArchive):
            files = sorted(place.glob("*.wav"))
        else:
            files = [place / remote.name if CATALOGUE[name].contents else place]
        assert sha256(b"".join(file.read_bytes() for file in files)) == remote.sha256
