"""Detecting a sound file that was cut short. libsndfile reads what is left without complaint."""

import os
import re
from pathlib import Path
from typing import BinaryIO, Literal

from hmmcore import InputError

SLACK = 0.1  # Seconds. Recorders and encoders miscount by a header or a frame.
_STREAMED = 0x7F00_0000  # A WAV written to a pipe claims a size of this or more.
_LONGEST_PAGE = 1 << 16  # Of an Ogg file, in bytes.


def check_whole(file: Path, seconds: float, stated: float, kind: str) -> None:
    """Refuse a file that promises more than the `seconds` that could be read of it.

    `stated` and `kind` are the length and the format that libsndfile gives.
    """
    with file.open("rb") as stream:
        if kind in ("WAV", "WAVEX", "AIFF"):
            claimed, present = _sound_chunk(stream)
            if present and not claimed and not seconds:
                raise InputError("its header says that it is empty; was the recording finished?")
            promised = seconds * claimed / present if present and claimed < _STREAMED else seconds
        elif kind == "OGG" and _ends_within_a_page(stream):
            raise InputError("the file is truncated: it stops in the middle of its sound")
        else:
            promised = stated if kind == "MP3" and _counts_its_frames(stream) else seconds
    if seconds < promised - SLACK:
        raise InputError(
            f"the file is truncated or damaged: {seconds:.2f} of its {promised:.2f} s can be read"
        )


def _sound_chunk(stream: BinaryIO) -> tuple[int, int]:
    """Return how many bytes of sound a WAV or AIFF file claims, and how many follow the claim."""
    order: Literal["little", "big"] = "little" if stream.read(12).startswith(b"RIFF") else "big"
    while len(head := stream.read(8)) == 8:
        size, start = int.from_bytes(head[4:], order), stream.tell()
        if head[:4] in (b"data", b"SSND"):
            return size, stream.seek(0, os.SEEK_END) - start
        stream.seek(start + size + size % 2)
    return 0, 0


def _ends_within_a_page(stream: BinaryIO) -> bool:
    stream.seek(max(stream.seek(0, os.SEEK_END) - _LONGEST_PAGE, 0))
    _, found, page = stream.read().rpartition(b"OggS\0")
    # 22 more bytes of header end with the number of segments. Their sizes follow, then they do.
    n_segments = sum(page[21:22])
    return bool(found) and len(page) < 22 + n_segments + sum(page[22 : 22 + n_segments])


def _counts_its_frames(stream: BinaryIO) -> bool:
    """Return whether an MP3 opens with a count of its frames; if not, its length is a guess."""
    head = stream.read(10)
    if head.startswith(b"ID3"):  # A tag comes first, with its size in four 7-bit digits.
        stream.seek(sum(byte << 7 * i for i, byte in enumerate(head[:5:-1])), os.SEEK_CUR)
    return re.search(b"Xing|Info", stream.read(64)) is not None
