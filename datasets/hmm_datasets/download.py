"""Fetching a corpus, so that it appears on disk verified and whole, or not at all."""

import hashlib
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from hmm_datasets.catalogue import Dataset, DatasetError, RemoteArchive, RemoteFile, entry
from hmm_datasets.places import locate, location

MAX_UNPACKED_BYTES = 1 << 28  # Ten times FSDD, the largest; it stops an archive that inflates.
TIMEOUT = 30  # Seconds of silence from the server.
_CHUNK_BYTES = 1 << 16


def fetch(name: str) -> Path:
    """Return the file or folder of a data set, downloading it first if it is not on disk.

    Raises:
        DatasetError: The name is unknown or the download failed. The message says how to supply
            the data by hand.
    """
    if found := locate(name):
        return found
    dataset, place = entry(name), location(name)
    if not dataset.downloads:
        raise DatasetError(
            f"{dataset.title} cannot be fetched by name. Its source is {dataset.source}; "
            f"put it at {place}"
        )
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        # Beside its final place, so that the last step is a rename.
        with tempfile.TemporaryDirectory(prefix=".download-", dir=place.parent) as scratch:
            draft = Path(scratch) / "draft"
            draft.mkdir()
            for remote in dataset.downloads:
                if isinstance(remote, RemoteArchive):
                    _download(remote.url, Path(scratch) / "archive.zip", None)
                    _unpack(Path(scratch) / "archive.zip", remote, draft)
                else:
                    _download(remote.url, draft / remote.name, remote.sha256)
            _install(draft if dataset.contents else draft / place.name, place)
    except (OSError, DatasetError) as error:
        cause = error if isinstance(error, DatasetError) else _cannot_write(error, place)
        message = f"could not fetch {dataset.title}: {cause}. {_by_hand(dataset, place)}"
        raise DatasetError(message) from error
    return place


def _download(url: str, file: Path, sha256: str | None) -> None:
    import pooch
    import requests

    downloader = pooch.HTTPDownloader(
        progressbar=bool(sys.stderr and sys.stderr.isatty()),
        chunk_size=_CHUNK_BYTES,
        timeout=TIMEOUT,
    )
    try:
        downloader(url, file, None)
    except requests.HTTPError as error:
        raise DatasetError(f"the server answered {error}") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise DatasetError("the download was cut short") from error
    except requests.RequestException as error:
        raise DatasetError(f"no connection to {url.split('/')[2]}") from error
    if sha256 and pooch.file_hash(file) != sha256:
        raise DatasetError(f"{file.name} arrived with the wrong SHA-256 checksum")


def _unpack(file: Path, remote: RemoteArchive, folder: Path) -> None:
    """Write the wanted members under their base names, once all of them have been verified."""
    try:
        with zipfile.ZipFile(file) as archive:
            wanted = {
                PurePosixPath(member.filename).name: member
                for member in archive.infolist()
                if PurePosixPath(member.filename).match(remote.members)
            }
            if sum(member.file_size for member in wanted.values()) > MAX_UNPACKED_BYTES:
                raise DatasetError("the archive is far larger than it should be")
            files = {name: archive.read(wanted[name]) for name in sorted(wanted)}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DatasetError("the archive is truncated or damaged") from error
    if hashlib.sha256(b"".join(files.values())).hexdigest() != remote.sha256:
        raise DatasetError("the archive's content has the wrong SHA-256 checksum")
    # The checksum does not cover the names, and Windows reads these characters as a path.
    if any(character in name for name in files for character in "\\:"):
        raise DatasetError("the archive holds an unsafe file name")
    for name, data in files.items():
        (folder / name).write_bytes(data)


def _install(draft: Path, place: Path) -> None:
    try:
        draft.replace(place)
    except OSError:
        if not (draft.is_dir() and place.is_dir()):
            raise
        # Another process finished first, or the user had supplied some of the files.
        for file in draft.iterdir():
            file.replace(place / file.name)


def _cannot_write(error: OSError, place: Path) -> str:
    return (
        f"cannot write in {place.parent} ({error.strerror}); "
        "set HMM_DATA_DIR to a folder that can take the data"
    )


def _by_hand(dataset: Dataset, place: Path) -> str:
    what = ", ".join(
        remote.url if isinstance(remote, RemoteFile) else f"{remote.members} from {remote.url}"
        for remote in dataset.downloads
    )
    return f"To supply it by hand, put {what} in {place if dataset.contents else place.parent}"
