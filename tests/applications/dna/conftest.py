"""Real and made-up DNA for the tests."""

import gzip

import numpy as np
import pytest

import hmm_datasets
from applications.dna import IslandModel


@pytest.fixture(scope="session")
def model():
    return IslandModel.shipped()


@pytest.fixture(scope="session")
def excerpt_file():
    return hmm_datasets.embedded("hg38-excerpt")


@pytest.fixture(scope="session")
def excerpt(excerpt_file):
    """The letters of the embedded excerpt."""
    return "".join(gzip.decompress(excerpt_file.read_bytes()).decode().splitlines()[1:])


@pytest.fixture
def dna():
    """`dna(length, gc)` draws bases independently; `cpg=False` then turns each CG into CA."""
    rng = np.random.default_rng(0)

    def draw(length, gc, cpg=True):
        shares = [(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2]
        letters = "".join(rng.choice(list("ACGT"), length, p=shares))
        return letters if cpg else letters.replace("CG", "CA")

    return draw


@pytest.fixture
def planted(dna):
    """5,000 bases whose only CpGs are in one island, from exactly 2,000 to 3,000."""
    return dna(2000, 0.4, cpg=False) + f"CGCG{dna(992, 0.7)}CGCG" + dna(2000, 0.4, cpg=False)


@pytest.fixture
def fasta(tmp_path):
    """`fasta(chr1="ACGT")` writes a file, and returns its path."""

    def write(**records):
        file = tmp_path / "dna.fa"
        with file.open("w") as stream:
            for name, letters in records.items():
                lines = [letters[at : at + 60] for at in range(0, len(letters), 60)]
                print(f">{name} a description", *lines, sep="\n", file=stream)
        return file

    return write
