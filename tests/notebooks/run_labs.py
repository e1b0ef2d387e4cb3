"""Every lab runs in a real kernel, and what its text claims is true.

This takes minutes, so pytest collects it only when it is named: `make test-labs`.
"""

import re

import pytest

import hmm_datasets
from notebooks import build

CORPUS_OF_LAB = {3: "treebank", 5: "treebank", 6: "fsdd", 7: "pendigits", 8: "genome", 9: "sp500"}


def verdicts(source, *, solved, corpora=None):
    notebook = build.generate(source, solved=solved)
    build.run(notebook, build.destination(source, solved=solved).parent, corpora)
    checks = [cell for cell in notebook.cells if re.search(r"^check\(", cell.source, re.MULTILINE)]
    assert len(checks) >= 3
    return {cell.outputs[0].text.partition(": ")[2].strip() for cell in checks}


@pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.stem)
@pytest.mark.parametrize(("solved", "verdict"), [(True, "correct"), (False, "not yet")])
def test_a_lab_on_the_embedded_data(source, solved, verdict):
    assert verdicts(source, solved=solved) == {verdict}


@pytest.mark.parametrize(("number", "name"), CORPUS_OF_LAB.items())
def test_a_lab_on_its_full_corpus(number, name, corpus):
    corpus(name)
    source = build.SOURCES[number - 1]
    assert verdicts(source, solved=True, corpora=hmm_datasets.data_dir()) == {"correct"}
