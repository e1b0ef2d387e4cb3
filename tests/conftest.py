"""What all tests share: the command line in process, the corpora, and a world without network."""

import gc
import io
import ipaddress
import os
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import hmm_datasets
from applications.cli import main

LOOPBACK_NAMES = {None, "", "localhost", socket.gethostname()}


def pytest_configure(config):
    """Hide the user's own corpora unless HMM_DATA_DIR offers them, and close the network."""
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    if os.environ.get("HMM_DATA_DIR"):
        patch.setenv("HMM_DATA_DIR", str(hmm_datasets.data_dir()))  # Tests change folder.
    else:
        empty = tempfile.TemporaryDirectory(prefix="hmm-no-corpora-")
        config.add_cleanup(empty.cleanup)
        patch.setenv("HMM_DATA_DIR", empty.name)
    patch.setattr("hmm_datasets.places._nltk_corpus_folders", list)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        patch.delenv(name)  # A proxy on loopback would be a way out.
    sys.addaudithook(refuse_network)
    gc.set_threshold(50_000)  # Compiling makes millions of objects, and few are garbage.


def refuse_network(event, arguments):
    """Fail any look-up, connection or datagram that would leave this machine.

    The failure is not an `Exception`, so no library can swallow it and retry. Code that opens its
    sockets in C, as yfinance's curl does, is out of sight: its tests must pass it a fake session.
    """
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK_NAMES and not is_loopback(host):
        pytest.fail(f"tests may reach only loopback, not {host!r}")


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@pytest.fixture(scope="session")
def corpus():
    """`corpus("fsdd")` returns the path of a full corpus, or skips the test."""

    def find(name):
        return hmm_datasets.locate(name) or pytest.skip(f"{name} is not in HMM_DATA_DIR")

    return find


@pytest.fixture
def no_corpora(monkeypatch, tmp_path_factory):
    """An empty data folder, so that demos use the embedded samples whatever HMM_DATA_DIR holds."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("HMM_DATA_DIR", str(folder))
    return folder


@pytest.fixture
def offline_demo(no_corpora):
    """`offline_demo(demo)` runs a demo on the embedded samples, and checks what all must give."""

    def run(demo):
        result = demo.run()
        assert result.question.endswith("?")
        assert result.answer.endswith(".")
        assert result.scores and result.pictures and result.terms
        return result

    return run


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def hmm(capsys, monkeypatch):
    """`hmm("pos", "tag", stdin=b"Hi")` runs the command line here, and returns its `Outcome`."""

    def run(*arguments: str | Path | float, stdin: bytes = b"") -> Outcome:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run
