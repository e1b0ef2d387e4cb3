"""The suite's data: a catalogue, verified downloads, and the samples and models that it ships.

Example:
    >>> import hmm_datasets
    >>> hmm_datasets.embedded("wti").name
    'wti.csv.gz'
    >>> hmm_datasets.CATALOGUE["wti"].licence
    'Public domain'
"""

from hmm_datasets.catalogue import CATALOGUE, Dataset, DatasetError
from hmm_datasets.download import fetch
from hmm_datasets.places import data_dir, embedded, locate, location

__all__ = [
    "CATALOGUE",
    "Dataset",
    "DatasetError",
    "data_dir",
    "embedded",
    "fetch",
    "locate",
    "location",
]
