"""Finding labelled recordings in a folder, by the names of its files and folders."""

import os
import re
import unicodedata
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from applications.speech.clips import Clip, spelt_alike
from hmmcore import InputError
from hmmcore.support import FilePath

FSDD_TEST_TAKES, FSDD_TRAINING_TAKES = range(5), range(5, 50)  # Its official split.
# Formats that cannot be read are listed too, so that they are reported and not passed over.
SUFFIXES = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au"} | {
    ".caf", ".m4a", ".mp4", ".aac", ".webm", ".wma", ".amr", ".3gp",
}  # fmt: skip
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
_WORD_SPEAKER_TAKE = re.compile(r"([^_]+)_(.+)_(\d+)")
_WORD_TAKE = re.compile(r"(.+?)(?:[ _-]+\(?|(?<=[^\W\d_]))(\d+)\)?")
_SPEAKER_TAKE = re.compile(r"(.+?)(?:_nohash)?[ _-]+(\d+)")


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
    paths = [_as_text(file.relative_to(root)) for file in files]
    tops = {path.parts[0] for path in paths if path.parent.name}
    if len(tops) > 1 and {top.lower() for top in tops} <= _SPLITS:
        raise InputError(f"{folder}: it holds {' and '.join(sorted(tops))}; name one of those")
    if not tops and root != Path(folder) and not _WORD_SPEAKER_TAKE.fullmatch(paths[0].stem):
        # One folder within: of a single word, unless it holds a whole corpus such as FSDD.
        clips = [
            _by_folder(file, _as_text(root.name / path))
            for file, path in zip(files, paths, strict=True)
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
    clips = spelt_alike(clips)
    if takes is not None:
        clips = [clip for clip in clips if clip.take is not None and clip.take in takes]
        if not clips:
            raise InputError(f"{folder}: no recording's name ends in one of those take numbers")
    return clips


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


def _as_text(path: Path) -> Path:
    """Return a path whose parts can be labels: valid text, with accents composed."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return Path(unicodedata.normalize("NFC", text))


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
