"""Reading sound: any common file becomes one channel at 8 kHz."""

import os
from collections.abc import Iterator
from numbers import Real
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike, NDArray

from applications.reading import about
from applications.speech.truncation import check_whole
from hmmcore import InputError
from hmmcore.support import FilePath

Samples = NDArray[np.float32]
Audio = FilePath | tuple[ArrayLike, float]  # A file, or samples and their rate in hertz.

RATE = 8000  # The telephone band tells words apart, and every microphone covers it.
MIN_RATE, MAX_RATE = 4000, 768_000
MIN_SECONDS = 0.1  # A hurried "six" lasts 0.14 s.
MAX_WORD_SECONDS = 15
MAX_SECONDS = 3600
MAX_CHANNELS = 64
_BLOCK = 1 << 21  # Samples read at once, so that a long file is never held at its own rate.
_UNKNOWN = 1 << 62  # libsndfile gives a length past this for a stream that states none.
_FORMATS = "WAV, FLAC, OGG or MP3"


def name_of(audio: Audio) -> str:
    """Return what messages call a recording."""
    return "the recording" if isinstance(audio, tuple) else str(audio)


def read_audio(audio: Audio, max_seconds: float = MAX_SECONDS) -> Samples:
    """Return a recording as one channel at 8 kHz.

    Args:
        audio: A WAV, FLAC, OGG or MP3 file, or `(samples, rate)` as `soundfile.read` and
            `librosa.load` return them.
        max_seconds: The length of the longest recording to accept.

    Raises:
        InputError: The recording is empty, too short, too long, damaged or of another format.
    """
    if not isinstance(audio, str | os.PathLike) and not (
        isinstance(audio, tuple) and len(audio) == 2 and isinstance(audio[1], Real)
    ):
        raise InputError("a recording must be a file, or a pair: (samples, rate)")
    with about(name_of(audio)):
        if isinstance(audio, tuple):
            samples = _from_array(audio[0], float(audio[1]), max_seconds)
        else:
            samples = _from_file(Path(audio), max_seconds)
        if len(samples) == 0:
            raise InputError("it holds no sound; it is empty, or was cut short")
        if (seconds := len(samples) / RATE) < MIN_SECONDS:
            raise InputError(f"it is too short for a word: {seconds:.3f} s, under {MIN_SECONDS} s")
    samples -= np.float32(samples.mean(dtype=float))
    return samples


def _from_array(values: ArrayLike, rate: float, max_seconds: float) -> Samples:
    array = np.asarray(values)
    if array.ndim == 1:
        array = array[:, None]
    elif array.ndim == 2 and 0 < len(array) < array.shape[1]:
        array = array.T  # librosa puts the channels first.
    if array.ndim != 2 or array.dtype.kind not in "fiu" or not 0 < array.shape[1] <= MAX_CHANNELS:
        raise InputError("the samples must be numbers, in one row or column for each channel")
    _check_size(len(array), rate, max_seconds)
    return _resampled(iter([array.astype(np.float32)]), rate)


def _from_file(file: Path, max_seconds: float) -> Samples:
    if file.is_dir():
        raise InputError("this is a folder; name the recordings in it")
    if file.exists() and not file.is_file():
        raise InputError("sound cannot be read from a pipe or a device; save it to a file first")
    with file.open("rb") as stream:
        head = stream.peek()[:12]
        if not head:
            raise InputError("the file is empty")
        if head[4:8] == b"ftyp" or head.startswith(b"\x1a\x45\xdf\xa3"):
            raise InputError(
                f"M4A, MP4 and WebM files are not supported; convert it to {_FORMATS}, "
                "as with `ffmpeg -i IN OUT.wav`"
            )
    try:
        # Outside Windows a name is bytes, which need not be valid text.
        with soundfile.SoundFile(file if os.name == "nt" else os.fsencode(file)) as sound:
            _check_size(sound.frames * (sound.frames < _UNKNOWN), sound.samplerate, max_seconds)
            samples = _resampled(_blocks(sound, max_seconds), sound.samplerate)
            check_whole(file, len(samples) / RATE, sound.frames / sound.samplerate, sound.format)
            return samples
    except (soundfile.SoundFileError, TypeError):  # TypeError: a .raw file, which has no header.
        raise InputError(f"the file is damaged, or is not {_FORMATS} sound") from None


def _blocks(sound: soundfile.SoundFile, max_seconds: float) -> Iterator[Samples]:
    n_read = 0
    while len(block := sound.read(_BLOCK // sound.channels, "float32", always_2d=True)):
        n_read += len(block)
        _check_size(n_read, sound.samplerate, max_seconds)
        yield block


def _check_size(n_samples: int, rate: float, max_seconds: float) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"its rate of {rate:g} Hz is outside {MIN_RATE:,} to {MAX_RATE:,} Hz")
    if n_samples > max_seconds * rate:
        one_word = max_seconds <= MAX_WORD_SECONDS
        way_out = " for one word; if it holds several, use --split" if one_word else "; cut it up"
        raise InputError(
            f"it lasts {n_samples / rate:,.0f} s, over the limit of {max_seconds:,} s{way_out}"
        )


def _resampled(blocks: Iterator[Samples], rate: float) -> Samples:
    nothing = np.empty(0, np.float32)
    if rate == RATE:
        return np.concatenate([nothing, *map(_one_channel, blocks)])
    resampler = soxr.ResampleStream(rate, RATE, 1)
    parts = [resampler.resample_chunk(_one_channel(block)) for block in blocks]
    return np.concatenate([*parts, resampler.resample_chunk(nothing, last=True)])


def _one_channel(block: Samples) -> Samples:
    if not np.abs(block).max(initial=0) < 2.0**32:
        raise InputError("some samples are infinite, not numbers, or absurdly large")
    if block.shape[1] == 1:
        return np.ascontiguousarray(block[:, 0])
    # A microphone wired out of phase would cancel itself in a plain average.
    products = block.T @ block
    signs = np.where(products[products.diagonal().argmax()] < 0, -1, 1)
    return np.asarray(block @ (signs / len(signs)).astype(np.float32))
