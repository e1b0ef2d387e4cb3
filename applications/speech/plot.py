"""The picture of each word's states, aligned on the spectrogram."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from applications.speech.model import NO_WORD, Recognition, WordRecognizer
from applications.speech.read import RATE, Audio, Samples, read_audio
from applications.speech.spectrum import FRAME_SECONDS, HOP, decibels, power_spectrum
from applications.terminal import percent
from hmmcore import InputError
from hmmcore.style import BLUE, ORANGE, Picture, styled
from hmmcore.support import Ints

MAX_RECORDINGS = 12
MAX_WORDS = 12  # Of a string. More would leave no room for their states.
RANGE_DB = 55
CONTEXT = 10  # Frames shown before and after the speech.
MAX_FRAMES = 3000  # Shown of a recording with no speech.
TOP_KHZ = RATE / 2000
STRIP_KHZ = 0.5  # The height of the strip of states, above the spectrogram.
GREY = "#BBBBBB"


@styled
def plot_alignment(
    recognizer: WordRecognizer, *recordings: Audio, split: bool = False, pause: float | None = None
) -> Picture:
    """Draw each recording's spectrogram under the states that its words' models go through.

    Args:
        recognizer: The models.
        recordings: Files, or `(samples, rate)`. The first twelve are drawn.
        split: Whether to read each as a string, and draw its first twelve words.
        pause: As for `WordRecognizer.split`. It implies `split`.
    """
    if not recordings:
        raise InputError("there is no recording to draw")
    if pause is None:
        pause = 0.0 if split else math.inf
    shown = recordings[:MAX_RECORDINGS]
    n_columns = math.ceil(len(shown) / 4) if pause == math.inf else 1
    n_rows = math.ceil(len(shown) / n_columns)
    figure = Picture(figsize=(max(7, 4.5 * n_columns), 1 + 2.3 * n_rows))
    for i, audio in enumerate(shown):
        _draw(figure.add_subplot(n_rows, n_columns, i + 1), recognizer, audio, pause)
    part = f" (first {len(shown)} recordings)" if len(shown) < len(recordings) else ""
    figure.supxlabel(f"Seconds. The bands are each word's states{part}", size="medium")
    figure.supylabel("Frequency, kHz", size="medium")
    return figure


def _draw(axes: Axes, recognizer: WordRecognizer, audio: Audio, pause: float) -> None:
    samples = read_audio(audio)
    symbols = recognizer.symbols([(samples, RATE)])
    (found,) = recognizer.decode(symbols, pause)
    heard = found[:MAX_WORDS]
    spans = list(map(_frames, heard))
    first = max(spans[0].start - CONTEXT, 0) if spans else 0
    stop = spans[-1].stop + CONTEXT if spans else MAX_FRAMES
    n_frames = _draw_spectrogram(axes, samples[first * HOP : stop * HOP], first)

    for each, span in zip(heard, spans, strict=True):
        if each.word is None:
            width = len(span) * FRAME_SECONDS
            axes.bar(_left(span.start), STRIP_KHZ, width, TOP_KHZ, align="edge", color=GREY)
        else:
            path = recognizer.network.parts[each.word].viterbi(symbols[0][span.start : span.stop])
            _draw_states(axes, span.start, path.states, n_frames)
        if len(heard) > 1:
            label = "?" if each.word is None else f"{each.word}\n{percent(each.confidence)}"
            middle = _left((span.start + span.stop) / 2)
            axes.text(middle, TOP_KHZ + STRIP_KHZ, label, ha="center", va="bottom", size=9)

    name = "Recording" if isinstance(audio, tuple) else Path(audio).name[-30:]
    axes.set_title(f"{name}: {_summary(found)}", pad=30 if len(heard) > 1 else None)


def _summary(heard: list[Recognition]) -> str:
    if len(heard) > MAX_WORDS:
        return f"the first {MAX_WORDS} of its {len(heard):,} words"
    if len(heard) > 1:
        return f"{len(heard)} words"
    if not heard or heard[0].word is None:
        return NO_WORD
    return ", then ".join(f"“{word}” {percent(p)}" for word, p in heard[0].ranking[:2])


def _frames(heard: Recognition) -> range:
    assert heard.start is not None and heard.end is not None
    return range(round(heard.start / FRAME_SECONDS), round(heard.end / FRAME_SECONDS) + 1)


def _left(frame: float) -> float:
    return (frame - 0.5) * FRAME_SECONDS


def _draw_spectrogram(axes: Axes, samples: Samples, first: int) -> int:
    """Draw samples that start at frame `first`, and return how many frames they are."""
    levels = decibels(power_spectrum(samples))
    left, right = _left(first), _left(first + len(levels))
    floor = max(levels.max() - RANGE_DB, -150)  # Digital silence is drawn blank.
    axes.imshow(
        levels.T,
        "Greys",
        origin="lower",
        extent=(left, right, 0, TOP_KHZ),
        aspect="auto",
        vmin=floor,
        vmax=floor + RANGE_DB,
    )
    axes.set(xlim=(left, right), ylim=(0, TOP_KHZ + STRIP_KHZ), yticks=range(int(TOP_KHZ) + 1))
    return len(levels)


def _draw_states(axes: Axes, first: int, states: Ints, n_frames_shown: int) -> None:
    starts = np.flatnonzero(np.diff(states, prepend=-1))
    lengths, visited = np.diff(starts, append=len(states)), states[starts]
    lefts, widths = _left(first) + starts * FRAME_SECONDS, lengths * FRAME_SECONDS
    inks = [(BLUE, ORANGE)[i % 2] for i in range(len(visited))]
    axes.bar(lefts, STRIP_KHZ, widths, TOP_KHZ, align="edge", color=inks)
    axes.bar(lefts, TOP_KHZ, widths, align="edge", color=inks, alpha=0.15)
    for state, left, width, ink in zip(visited, lefts, widths, inks, strict=True):
        if width / FRAME_SECONDS > n_frames_shown / 45:
            middle = (left + width / 2, TOP_KHZ + STRIP_KHZ / 2)
            shade = "white" if ink == BLUE else "black"
            axes.text(*middle, str(state + 1), ha="center", va="center", size=8, color=shade)
