"""The one file format for saved models: a zip archive of JSON and NumPy arrays, with no pickle.

A model describes itself as a tree of dictionaries, lists, strings, numbers and arrays. The tree
goes to `model.json`, and each array to an `.npy` member that the tree refers to by name.
"""

import io
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hmmcore.errors import InputError, ModelFileError
from hmmcore.support.files import FilePath, atomic_write

FORMAT = "hmm-suite"
VERSION = 2
MAX_BYTES = 1 << 30  # Unpacked. Far above a real model, and it stops a file that inflates.
_HEADER = "model.json"
_ARRAY = "$array"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,  # These two from the header of an array.
    SyntaxError,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)

Model = TypeVar("Model")


def save(file: FilePath, kind: str, content: dict[str, Any]) -> None:
    """Write `content` atomically as a model of the given `kind`, such as "HMM" or "tagger".

    The same content always gives the same bytes.
    """
    members: dict[str, bytes] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise InputError(f"cannot save {value!r}: names must be strings or numbers")
        name, buffer = f"{len(members)}.npy", io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        members[name] = buffer.getvalue()
        return {_ARRAY: name}

    header = {"format": FORMAT, "version": VERSION, "kind": kind, "content": content}
    members[_HEADER] = json.dumps(header, default=set_aside).encode()
    if sum(map(len, members.values())) > MAX_BYTES:
        raise InputError(f"{file}: the model is larger than the limit of {MAX_BYTES >> 30} GiB")
    with atomic_write(file, binary=True) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def load(
    file: FilePath,
    kind: str,
    build: Callable[[dict[str, Any]], Model],
    *,
    migrations: Mapping[int, Callable[[dict[str, Any]], dict[str, Any]]] | None = None,
) -> Model:
    """Read a model of the given `kind`, and return what `build` makes of its content.

    `migrations[n]` turns the content of format version n into that of version n + 1. A kind whose
    content did not change needs none.

    Raises:
        ModelFileError: The file is foreign, damaged, too large, newer or of another kind, or
            `build` rejects its content.
    """
    with Path(file).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                content, saved_in = _content(archive, kind)
            for version, migrate in sorted((migrations or {}).items()):
                content = migrate(content) if version >= saved_in else content
            return build(content)
        except InputError as error:
            raise ModelFileError(f"{file}: {error}") from None
        except _DAMAGE as error:
            message = f"{file}: not a model saved by {FORMAT}, or one that is truncated or damaged"
            raise ModelFileError(message) from error


def _content(archive: zipfile.ZipFile, kind: str) -> tuple[Any, int]:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
    unread = set(archive.namelist())

    def fetch(node: dict[str, Any]) -> Any:
        if node.keys() != {_ARRAY}:
            return node
        unread.remove(node[_ARRAY])  # Once each, or the limit on size would mean nothing.
        return _array(archive.read(node[_ARRAY]))

    header = json.loads(archive.read(_HEADER), object_hook=fetch)
    if header["format"] != FORMAT:
        raise InputError(f"not a model saved by {FORMAT}")
    if header["version"] > VERSION:
        raise InputError(
            f"saved in format version {header['version']}, which is newer than the version "
            f"{VERSION} that this installation reads; upgrade {FORMAT}"
        )
    if header["kind"] != kind:
        raise InputError(f"it holds a model of kind {header['kind']!r}, not {kind!r}")
    return header["content"], header["version"]


def _array(data: bytes) -> Any:
    """Read an `.npy` member, allocating no more than it holds whatever its header claims."""
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if math.prod(shape) * max(dtype.itemsize, 1) > len(data):
        raise EOFError
    return np.load(io.BytesIO(data), allow_pickle=False)
