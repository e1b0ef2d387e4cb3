"""Where data lie on this machine. Nothing here uses the network or writes to disk."""

import os
import sys
from pathlib import Path

from platformdirs import user_cache_path

from hmm_datasets.catalogue import DatasetError, entry


def data_dir() -> Path:
    """Return the folder of the full corpora: `HMM_DATA_DIR`, or else the user's cache folder."""
    if setting := os.environ.get("HMM_DATA_DIR"):
        return Path(setting).expanduser().absolute()
    return user_cache_path("hmm-suite", appauthor=False)


def location(name: str) -> Path:
    """Return the place where a data set belongs, whether or not it is there."""
    dataset = entry(name)
    return (data_dir() if dataset.kind == "corpus" else Path(__file__).parent) / dataset.path


def locate(name: str) -> Path | None:
    """Return the file or folder of a data set if it is on disk, and otherwise None.

    The treebank may also be in one of NLTK's own folders, zipped or unpacked.
    """
    place = location(name)
    if place.exists() and all(any(place.glob(pattern)) for pattern in entry(name).contents):
        return place
    if name == "treebank":
        for folder in (place.parent, *_nltk_corpus_folders()):
            # Unlike Path's methods, these are content with a folder that we may not read.
            if os.access(folder / "treebank.zip", os.R_OK):
                return folder / "treebank.zip"
            if os.access(folder / "treebank" / "tagged", os.R_OK):
                return folder / "treebank"
    return None


def embedded(name: str) -> Path:
    """Return the file or folder of a sample or a model that is inside the package."""
    if entry(name).kind == "corpus":
        raise DatasetError(f"{name!r} is a full corpus and is not shipped; use locate or fetch")
    return location(name)


def _nltk_corpus_folders() -> list[Path]:
    """Follow `nltk.data.path`, which would cost more to import than the tagging demo to run."""
    named = [folder for folder in os.environ.get("NLTK_DATA", "").split(os.pathsep) if folder]
    if sys.platform == "win32":
        system = [os.environ.get("APPDATA", "C:/"), "C:/", "D:/", "E:/"]
    else:
        system = ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    parents = ["~", sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib", *system]
    folders = [*named, *(f"{parent}/nltk_data" for parent in parents)]
    # Unlike Path's, this expanduser is content with a user who has no home.
    return [Path(os.path.expanduser(folder), "corpora") for folder in folders]  # noqa: PTH111
