import json
import subprocess
import sys
from pathlib import Path

import pytest

import hmm_datasets
from hmm_datasets import CATALOGUE, DatasetError, data_dir, embedded, locate

PACKAGE = Path(hmm_datasets.__file__).parent
SHIPPED = [name for name in CATALOGUE if CATALOGUE[name].kind != "corpus"]
SHIPPED_FILES = [
    file
    for folder in ("samples", "models")
    for file in (PACKAGE / folder).rglob("*")
    if file.is_file()
]


def test_shipped_data_stay_within_8_mb():
    assert 0 < sum(file.stat().st_size for file in SHIPPED_FILES) <= 8_000_000


def test_nothing_is_shipped_without_an_entry():
    places = [embedded(name) for name in SHIPPED]
    assert [file for file in SHIPPED_FILES if not any(map(file.is_relative_to, places))] == []


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_with_its_terms(name):
    dataset = CATALOGUE[name]
    terms = (PACKAGE / "TERMS.md").read_text(encoding="utf-8")
    assert f"| `{dataset.path}` | {dataset.credit} | {dataset.licence} |" in terms
    assert embedded(name).exists()


def test_every_entry_has_a_card():
    cards = (Path(__file__).parents[2] / "datasets" / "README.md").read_text(encoding="utf-8")
    headings = "\n".join(line for line in cards.splitlines() if line.startswith("### "))
    assert [name for name in CATALOGUE if f"`{name}`" not in headings] == []


def test_wrong_names():
    with pytest.raises(DatasetError, match=r"no data set is called 'fsd'.*fsdd"):
        locate("fsd")
    with pytest.raises(DatasetError, match="not shipped"):
        embedded("fsdd")


@pytest.mark.skipif(sys.platform == "win32", reason="the home folder is not set by HOME")
def test_data_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HMM_DATA_DIR", "~/corpora")
    assert data_dir() == tmp_path / "corpora"
    monkeypatch.setenv("HMM_DATA_DIR", "")
    assert data_dir().is_relative_to(tmp_path)
    assert data_dir().name == "hmm-suite"
    assert locate("fsdd") is None
    assert list(tmp_path.iterdir()) == []


def test_treebank_unpacked_or_zipped(no_corpora):
    corpora = no_corpora / "nltk_data" / "corpora"
    assert locate("treebank") is None
    (corpora / "treebank" / "tagged").mkdir(parents=True)
    assert locate("treebank") == corpora / "treebank"
    (corpora / "treebank.zip").touch()
    assert locate("treebank") == corpora / "treebank.zip"


def test_treebank_in_nltks_own_folders(no_corpora, monkeypatch, tmp_path):
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    (tmp_path / "corpora").mkdir()
    (tmp_path / "corpora" / "treebank.zip").touch()
    # In a process of its own, since this one is kept away from NLTK's folders.
    program = (
        "import hmm_datasets, nltk.data, pathlib\n"
        "theirs = [pathlib.Path(folder, 'corpora') for folder in nltk.data.path]\n"
        "assert hmm_datasets.places._nltk_corpus_folders() == theirs\n"
        "print(hmm_datasets.locate('treebank'))"
    )
    found = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert found == f"{tmp_path / 'corpora' / 'treebank.zip'}\n"


def test_list_command(hmm, no_corpora):
    (no_corpora / "sp500").mkdir()
    (no_corpora / "sp500" / "sp500.csv").touch()
    rows = {row["name"]: row for row in json.loads(hmm("data", "list", "--json").out)}
    statuses = [rows[name]["status"] for name in ("sp500", "fsdd", "genome", "wti")]
    assert statuses == ["on disk", "fetchable", "absent", "shipped"]
    assert rows["sp500"]["path"] == str(no_corpora / "sp500" / "sp500.csv")
    table = hmm("data", "list")
    assert [line.split()[0] for line in table.out.splitlines()] == ["name", *CATALOGUE]
    assert str(no_corpora) in table.err
