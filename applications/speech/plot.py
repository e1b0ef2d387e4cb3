"""The picture of a word's states, aligned on its spectrogram."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from applications.speech.endpoints import Utterance, find_word, find_words
from applications.speech.model import NO_WORD, WordRecognizer
from applications.speech.read import RATE, Audio, read_audio
from applications.speech.spectrum import FRAME_SECONDS, decibels, power_spectrum
from applications.terminal import percent
from hmmcore import InputError
from hmmcore.style import BLUE, ORANGE, Picture, styled
from hmmcore.support import Ints

MAX_RECORDINGS = 12
MAX_WORDS = 12  # Of a split recording. More would leave no room for their states.
RANGE_DB = 55
CONTEXT = 10  # Frames shown before and after the speech.
TOP_KHZ = RATE / 2000
STRIP_KHZ = 0.45  # The height of the strip of states, above the spectrogram.
SILENCE = "#BBBBBB"


@styled
def plot_alignment(
    recognizer: WordRecognizer, *recordings: Audio, pause: float | None = None
) -> Picture:
    """Draw each recording's spectrogram under the states that the best word's model goes through.

    Args:
        recognizer: The models.
        recordings: Files, or `(samples, rate)`. The first twelve are drawn.
        pause: If given, cut each recording at pauses this long, and draw its first twelve words.
    """
    if not recordings:
        raise InputError("there is no recording to draw")
    shown = recordings[:MAX_RECORDINGS]
    n_columns = 1 if pause else min(math.ceil(len(shown) / 4), 3)
    n_rows = math.ceil(len(shown) / n_columns)
    width = 12 if pause else max(8, 4.5 * n_columns)
    figure = Picture(figsize=(width, 1.4 + 2.1 * n_rows))
    for i, audio in enumerate(shown):
        _draw(figure.add_subplot(n_rows, n_columns, i + 1), recognizer, audio, pause)
    part = f" (the first {len(shown)} recordings)" if len(shown) < len(recordings) else ""
    figure.supxlabel(
        f"Seconds. Above each spectrogram: the best word's states, with silence in grey{part}",
        size="medium",
    )
    figure.supylabel("Frequency, kHz", size="medium")
    return figure


def _draw(axes: Axes, recognizer: WordRecognizer, audio: Audio, pause: float | None) -> None:
    samples = read_audio(audio)
    found = find_words(samples, pause) if pause else [find_word(samples)]
    utterances: list[Utterance] = [u for u in found if u is not None][:MAX_WORDS]
    power, first = power_spectrum(samples), 0
    if utterances:
        first, last = max(utterances[0].first - CONTEXT, 0), utterances[-1]
        power = power[first : last.first + len(last.power) + CONTEXT]
    levels = decibels(power).T
    left, right = (np.array([first, first + len(power)]) - 0.5) * FRAME_SECONDS
    floor = max(levels.max() - RANGE_DB, -150)  # Digital silence is drawn blank.
    extent = (left, right, 0, TOP_KHZ)
    axes.imshow(
        levels,
        "Greys",
        origin="lower",
        extent=extent,
        aspect="auto",
        vmin=floor,
        vmax=floor + RANGE_DB,
    )

    answers = [NO_WORD]
    for utterance, heard in zip(utterances, recognizer.rank(utterances), strict=True):
        word = str(heard.word)
        states = recognizer.align(utterance, word)
        silent = (0, recognizer.models[word].n_states - 1)
        _draw_states(axes, utterance.first, states, silent, len(power))
        answers = [f"“{label}” {percent(p)}" for label, p in heard.ranking[:2]]
        if pause:
            middle = (utterance.start + utterance.end) / 2
            label = f"{word}\n{percent(heard.confidence)}"
            axes.text(middle, TOP_KHZ + STRIP_KHZ, label, ha="center", va="bottom", size=9)

    title = "Recording" if isinstance(audio, tuple) else Path(audio).name[-40:]
    summary = ", then ".join(answers)
    if len(found) > MAX_WORDS:
        summary = f"the first {len(utterances)} of its {len(found):,} words"
    elif len(utterances) > 1:
        summary = f"{len(utterances)} words"
    axes.set_title(f"{title}: {summary}", pad=30 if pause else None)
    axes.set(xlim=(left, right), ylim=(0, TOP_KHZ + STRIP_KHZ), yticks=range(int(TOP_KHZ) + 1))


def _draw_states(
    axes: Axes, first: int, states: Ints, silent: tuple[int, int], n_frames_shown: int
) -> None:
    starts = np.flatnonzero(np.diff(states, prepend=-1))
    lengths, visited = np.diff(starts, append=len(states)), states[starts]
    lefts, widths = (first + starts - 0.5) * FRAME_SECONDS, lengths * FRAME_SECONDS
    inks = [SILENCE if s in silent else (BLUE, ORANGE)[i % 2] for i, s in enumerate(visited)]
    axes.bar(lefts, STRIP_KHZ, widths, TOP_KHZ, align="edge", color=inks)
    axes.bar(lefts, TOP_KHZ, widths, align="edge", color=inks, alpha=0.15)
    for state, left, width, ink in zip(visited, lefts, widths, inks, strict=True):
        if state not in silent and width / FRAME_SECONDS > n_frames_shown / 60:
            middle = (left + width / 2, TOP_KHZ + STRIP_KHZ / 2)
            shade = "white" if ink == BLUE else "black"
            axes.text(*middle, str(state), ha="center", va="center", size=7, color=shade)
