"""Labelled recordings: finding them in a folder, and finding the word in each."""

import os
import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from applications.recognition.held_out import fingerprints
from applications.speech.endpoints import Utterance, find_word
from applications.speech.read import MAX_WORD_SECONDS, Audio, name_of, read_audio
from hmmcore import InputError
from hmmcore.support import FilePath, progress

FSDD_TEST_TAKES, FSDD_TRAINING_TAKES = range(5), range(5, 50)  # Its official split.
MAX_CLIPS = 50_000  # Training on this many one-second words takes a few gigabytes.
# Formats that cannot be read are listed too, so that they are reported and not passed over.
SUFFIXES = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au"} | {
    ".caf", ".m4a", ".mp4", ".aac", ".webm", ".wma", ".amr", ".3gp",
}  # fmt: skip
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
_WORD_SPEAKER_TAKE = re.compile(r"([^_]+)_(.+)_(\d+)")
_WORD_TAKE = re.compile(r"(.+?)(?:[ _-]+\(?|(?<=[^\W\d_]))(\d+)\)?")
_SPEAKER_TAKE = re.compile(r"(.+?)(?:_nohash)?[ _-]+(\d+)")

OnError = Callable[[Exception], None] | None


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording of one word: a file or `(samples, rate)`, with what is known about it."""

    audio: Audio
    word: str
    speaker: str | None = None
    take: int | None = None


@dataclass(frozen=True, eq=False)
class Example:
    """A clip that has been read. Its `utterance` is None if it holds no speech."""

    name: str
    word: str
    speaker: str | None
    utterance: Utterance | None
    fingerprint: int


Corpus = FilePath | Iterable[Clip | Example]


def find_clips(folder: FilePath, takes: Container[int] | None = None) -> list[Clip]:
    """List the recordings in a folder, with the words and speakers that their names give.

    The layouts are `WORD/anything.wav`, `WORD/SPEAKER_TAKE.wav`, `WORD/SPEAKER/anything.wav`,
    `WORD_SPEAKER_TAKE.wav` (also in a folder for each speaker), `WORD_TAKE.wav` and `WORD.wav`.

    Args:
        folder: Where to look, at any depth.
        takes: Keep only the recordings with these take numbers, such as `range(5, 50)`.
    """
    files = _sound_files(Path(folder))
    root = Path(os.path.commonpath([file.parent for file in files]))
    paths = [Path(unicodedata.normalize("NFC", str(file.relative_to(root)))) for file in files]
    tops = {path.parts[0] for path in paths if path.parent.name}
    if len(tops) > 1 and {top.lower() for top in tops} <= _SPLITS:
        raise InputError(f"{folder}: it holds {' and '.join(sorted(tops))}; name one of those")
    if not tops and root != Path(folder) and not _WORD_SPEAKER_TAKE.fullmatch(paths[0].stem):
        # One folder within: of a single word, unless it holds a whole corpus such as FSDD.
        clips = [
            _by_folder(file, root.name / path) for file, path in zip(files, paths, strict=True)
        ]
    elif not tops or all(map(_is_in_speaker_folder, paths)):
        clips = list(map(_by_name, files, paths))
    elif loose := [file for file in files if file.parent == root]:
        raise InputError(
            f"{loose[0]}: it lies beside the words' folders; move it into one, or away"
        )
    elif _names_follow_folders(paths):
        named = map(_by_name, files, paths)
        clips = [replace(clip, word=path.parts[0]) for clip, path in zip(named, paths, strict=True)]
    else:
        clips = list(map(_by_folder, files, paths))
    if takes is not None:
        clips = [clip for clip in clips if clip.take is not None and clip.take in takes]
        if not clips:
            raise InputError(f"{folder}: no recording's name ends in one of those take numbers")
    return clips


def read_examples(corpus: Corpus, on_error: OnError = None) -> list[Example]:
    """Read a folder or a list of clips. A bad file is raised, or else handed to `on_error`."""
    clips = find_clips(corpus) if isinstance(corpus, str | os.PathLike) else list(corpus)
    if len(clips) > MAX_CLIPS:
        raise InputError(f"there are {len(clips):,} recordings; the limit is {MAX_CLIPS:,}")
    examples = []
    with progress("Reading", len(clips)) as advance:
        for clip in clips:
            if not isinstance(clip, Clip | Example):
                raise InputError("give a folder, or a list of Clip(audio, word)")
            try:
                examples.append(clip if isinstance(clip, Example) else _read(clip))
            except (InputError, OSError) as error:
                if on_error is None:
                    raise
                on_error(error)
            advance(1)
    if not examples:
        raise InputError("there are no recordings that can be read")
    return examples


def _read(clip: Clip) -> Example:
    samples = read_audio(clip.audio, MAX_WORD_SECONDS)
    # Differences in 16-bit steps do not depend on the container, or on how the mean was rounded.
    (fingerprint,) = fingerprints([np.diff(samples) * 2**15]).tolist()
    speaker = None if clip.speaker is None else str(clip.speaker)
    return Example(name_of(clip.audio), str(clip.word), speaker, find_word(samples), fingerprint)


def _sound_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        cause = (
            "this is a file; name a folder of recordings" if folder.exists() else "no such folder"
        )
        raise InputError(f"{folder}: {cause}")
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in visited:  # A link that leads back.
            folders.clear()
            continue
        visited.add(real)
        # "__MACOSX" and "_background_noise_" hold no words, and "._one.wav" no sound.
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        found = (Path(parent, name) for name in names if not name.startswith("."))
        files += [file for file in found if file.suffix.lower() in SUFFIXES]
    if not files:
        raise InputError(f"{folder}: it holds no WAV, FLAC, OGG or MP3 files")
    return sorted(files)


def _is_in_speaker_folder(path: Path) -> bool:
    match = _WORD_SPEAKER_TAKE.fullmatch(path.stem)
    return match is not None and match[2] == path.parent.name != match[1]


def _names_follow_folders(paths: list[Path]) -> bool:
    """Tell `zero/0_ann_1.wav`, whose name starts with the word in another spelling."""
    pairs = {(path.parts[0], path.stem.partition("_")[0]) for path in paths}
    one_to_one = len(pairs) == len(dict(pairs)) == len({prefix for _, prefix in pairs})
    return one_to_one and all(_WORD_SPEAKER_TAKE.fullmatch(path.stem) for path in paths)


def _by_name(file: Path, path: Path) -> Clip:
    if match := _WORD_SPEAKER_TAKE.fullmatch(path.stem):
        return Clip(file, match[1], match[2], int(match[3]))
    if match := _WORD_TAKE.fullmatch(path.stem):
        return Clip(file, match[1], None, int(match[2]))
    return Clip(file, path.stem)


def _by_folder(file: Path, path: Path) -> Clip:
    word, *between, _ = path.parts
    stem = re.sub(rf"(?i)^{re.escape(word)}[ _-]+", "", path.stem)
    take = re.search(r"(\d+)\)?$", stem)
    named = _SPEAKER_TAKE.fullmatch(stem)
    speaker = between[0] if between else named[1] if named else None
    return Clip(file, word, speaker, int(take[1]) if take else None)
