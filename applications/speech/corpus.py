"""Reading the labelled recordings that train or test a recogniser."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from applications.recognition.held_out import fingerprints
from applications.speech.clips import Clip, read_transcripts
from applications.speech.layouts import find_clips
from applications.speech.read import MAX_WORD_SECONDS, Samples, name_of, read_audio
from hmmcore import InputError
from hmmcore.support import FilePath, progress

MAX_CLIPS = 50_000  # Training on this many one-second words takes several gigabytes.
MAX_STRING_SECONDS = 300

OnError = Callable[[Exception], None] | None


@dataclass(frozen=True, eq=False)
class Example:
    """A clip that has been read."""

    name: str
    words: tuple[str, ...]
    speaker: str | None
    samples: Samples
    fingerprint: int


Corpus = FilePath | Iterable[Clip | Example]


def read_examples(corpus: Corpus, on_error: OnError = None) -> list[Example]:
    """Read a folder, a table or a list of clips. A bad file is raised, or handed to `on_error`."""
    if isinstance(corpus, str | os.PathLike):
        corpus = read_transcripts(corpus) if Path(corpus).is_file() else find_clips(corpus)
    clips = list(corpus)
    if len(clips) > MAX_CLIPS:
        raise InputError(f"there are {len(clips):,} recordings; the limit is {MAX_CLIPS:,}")
    examples = []
    with progress("Reading", len(clips)) as advance:
        for clip in clips:
            if not isinstance(clip, Clip | Example):
                raise InputError("give a folder, transcripts, or a list of Clip(audio, word)")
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
    words = clip.words
    samples = read_audio(clip.audio, MAX_WORD_SECONDS if len(words) == 1 else MAX_STRING_SECONDS)
    # Differences in 16-bit steps do not depend on the container, or on how the mean was rounded.
    (fingerprint,) = fingerprints([np.diff(samples) * 2**15]).tolist()
    speaker = None if clip.speaker is None else str(clip.speaker)
    return Example(name_of(clip.audio), words, speaker, samples, fingerprint)
