"""Taggers that several test files share."""

import pytest

from applications.pos import TaggingModel, read_corpus


@pytest.fixture(scope="session")
def masc():
    return read_corpus("masc").split(0.1)


@pytest.fixture(scope="session")
def tagger(masc):
    return TaggingModel.train(masc[0])


@pytest.fixture(scope="session")
def penn():
    return TaggingModel.shipped("penn")


@pytest.fixture(scope="session")
def universal():
    return TaggingModel.shipped("universal")
