"""Finding speech in a recording: where it starts and stops, and whether it is speech at all."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d

from applications.speech.read import RATE, Samples
from applications.speech.spectrum import (
    BAND,
    FRAME_SECONDS,
    N_BINS,
    Frames,
    decibels,
    power_spectrum,
)
from applications.speech.voice import is_broadband, is_steady, sounds_like_speech
from hmmcore.arrays import Flags

PAUSE = 0.2  # Seconds between words. The silence inside a "p", "t" or "k" is shorter.
LONGEST_STOP = 0.3  # But in a careful word on its own, it can be this long.
WORD_RANGE_DB = 30  # How far under its loudest moment a word's weakest consonant lies.
WORD_FRAMES = 101  # That moment is sought within half a second either way.
ASIDE_DB = 20  # A sound this far under the word is a breath, or someone else.
SPEAKER_RANGE_DB = 45  # Among several words, allow for a speaker who is much quieter.
MARGIN = 2  # Frames kept before and after a word.

CLICK_FRAMES = 6  # No syllable is shorter than this, and most clicks are.
CLICK_DB = 10
KNOCK_DB = 20  # A knock rings for longer. It rises by this much
ONSET_FRAMES = 4  # within these frames,
KNOCK_DECAY_DB = 2.5  # and loses this much in each that follows,
KNOCK_FRAMES = 30  # for up to this many.

NOISE_FRAMES = 25  # The background is a level that at least this many frames hold,
NOISE_SPREAD_DB = 2  # to within this much,
NOISE_BELOW_DB = 10  # and well under the speech.
ROOM_BELOW_DB = 20  # Further under, if it wavers as speech does.
NOISE_SAMPLE = 1000  # Frames enough for its spectrum.
VOWELS = slice(BAND.start, N_BINS // 4)  # The bins up to 1 kHz.
ABOVE_NOISE_DB = 2
NOISE_SUBTRACTED = 1.5  # More than its mean, since noise fluctuates.
NOISE_LEFT = 0.3  # Where it hides the speech, a smooth trace of it remains.

# As in the ear, and in the mel bands, frequencies above 1 kHz count for less and less.
_HEARING = (1 / np.maximum(np.linspace(0, RATE / 2000, N_BINS), 1))[BAND].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Utterance:
    """A stretch of speech.

    Attributes:
        first: The index of its first frame in the recording.
        power: Its power spectrum, a row for each frame.
        noise: The mean power spectrum of the background; zeros if there was too little to tell.
        n_parts: How many sounds, parted by pauses, it holds.
    """

    first: int
    power: Frames
    noise: Frames
    n_parts: int = 1

    @property
    def start(self) -> float:
        """When it starts, in seconds."""
        return round(self.first * FRAME_SECONDS, 2)

    @property
    def end(self) -> float:
        """When it ends, in seconds."""
        return round((self.first + len(self.power) - 1) * FRAME_SECONDS, 2)

    def bands(self, filters: Frames) -> Frames:
        """Return the power in each band of `filters`, less the background's."""
        noise = self.noise @ filters
        return np.maximum(self.power @ filters - NOISE_SUBTRACTED * noise, NOISE_LEFT * noise)


def find_word(samples: Samples) -> Utterance | None:
    """Return all the speech in a recording of one word or phrase, or None if there is none."""
    sound = _Sound.of(samples)
    spans = sound.speech(LONGEST_STOP, ASIDE_DB)
    return sound.cut(spans[0].start, spans[-1].stop, len(spans)) if spans else None


def find_words(samples: Samples, pause: float = PAUSE) -> list[Utterance]:
    """Cut a recording wherever it is quiet for `pause` seconds, and return the spoken parts."""
    sound = _Sound.of(samples)
    return [sound.cut(span.start, span.stop) for span in sound.speech(pause, SPEAKER_RANGE_DB)]


@dataclass(frozen=True, eq=False)
class _Sound:
    power: Frames
    level: Frames  # In decibels.
    held: Frames  # The level with every brief spike cut off.
    noise: Frames
    loud: Flags  # The frames that are not part of a pause.

    @classmethod
    def of(cls, samples: Samples) -> "_Sound":
        power = power_spectrum(samples)
        level = decibels(power[:, BAND] @ _HEARING)
        for knock in _knocks(power, level):
            power[knock], level[knock] = power[knock.start - 1], level[knock.start - 1]
        held = _without_spikes(level)
        loud = held > maximum_filter1d(held, WORD_FRAMES) - WORD_RANGE_DB
        noise = _background(power, level, held.max())
        if noise.any():
            # Compared bin by bin, speech shows wherever the noise happens to be weak.
            floor = noise[BAND] + 10 ** (held.max() / 10 - 9) + np.float32(1e-20)
            contrast = decibels(power[:, BAND] @ (1 / floor) / len(floor))
            loud &= _without_spikes(contrast) > ABOVE_NOISE_DB
        return cls(power, level, held, noise, loud)

    def speech(self, pause: float, range_db: float) -> list[slice]:
        """Return the sounds between pauses that are speech, within `range_db` of the loudest."""
        edges = np.flatnonzero(np.diff(self.loud, prepend=False, append=False))
        runs = [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
        spans: list[slice] = []
        for run in runs:
            if spans and (run.start - spans[-1].stop + MARGIN) * FRAME_SECONDS < pause:
                spans[-1] = slice(spans[-1].start, run.stop)
            else:
                spans.append(run)
        spans = [span for span in spans if self._is_speech(span)]
        peaks = [self.held[span].max() for span in spans]
        least = max(peaks, default=0) - range_db
        return [span for span, peak in zip(spans, peaks, strict=True) if peak > least]

    def cut(self, start: int, stop: int, n_parts: int = 1) -> Utterance:
        kept = slice(max(start - MARGIN, 0), stop + MARGIN)
        # A click that touches the word cannot be cut away, so it is turned down.
        excess = np.maximum(self.level[kept] - self.held[kept] - CLICK_DB, 0)
        power = self.power[kept] * 10 ** (-excess[:, None] / 10)
        return Utterance(kept.start, power, self.noise, n_parts)

    def _is_speech(self, span: slice) -> bool:
        return sounds_like_speech(self.power[span][self.loud[span]])


def _without_spikes(level: Frames) -> Frames:
    return np.asarray(grey_opening(level, CLICK_FRAMES, mode="constant", cval=-np.inf))


def _knocks(power: Frames, level: Frames) -> list[slice]:
    """Return the sounds that start at a blow, and only die away, faster than a syllable can."""
    peaks = np.flatnonzero(level == maximum_filter1d(level, 2 * KNOCK_FRAMES))
    peaks = peaks[(peaks >= ONSET_FRAMES) & (peaks < len(level) - ONSET_FRAMES)]
    knocks = []
    for peak in peaks[level[peaks] - level[peaks - ONSET_FRAMES] > KNOCK_DB].tolist():
        fall = level[peak] - level[peak + 1 : peak + KNOCK_FRAMES]
        dying = np.logical_and.accumulate(fall >= KNOCK_DECAY_DB * np.arange(len(fall)) - 1)
        dying[1:] &= np.logical_and.accumulate(np.diff(fall) > 0)
        length = int(dying.sum())
        if length and fall[length - 1] > KNOCK_DB and is_broadband(power[peak : peak + length]):
            knocks.append(slice(peak - ONSET_FRAMES + 1, peak + length))
    return knocks


def _background(power: Frames, level: Frames, peak: float) -> Frames:
    """Return the mean spectrum of the background, or zeros if the recording shows none.

    It is sought at the commonest of the quieter levels, and then at the lowest that lasts.
    """
    order = level.argsort()
    ordered = level[order]
    quiet = ordered[: len(ordered) // 2 + 1]
    lows = ordered.searchsorted(quiet - NOISE_SPREAD_DB)
    highs = ordered.searchsorted(quiet + NOISE_SPREAD_DB, "right")
    counts = highs - lows
    if counts.max() >= NOISE_FRAMES:
        vowels = _without_spikes(decibels(power[:, VOWELS].sum(axis=1)))
        for best in (counts.argmax(), (counts >= NOISE_FRAMES).argmax()):
            frames = np.sort(order[lows[best] : highs[best]])[:NOISE_SAMPLE]
            depth = peak - level[frames].mean()
            if not is_steady(power[frames]):
                # Perhaps the quiet part of a word; but a real room is not steady either.
                found = depth > ROOM_BELOW_DB and lows[best] < counts[best] / 2
            else:
                # Loud hiss can rival a word in all, and still lie far under its vowels.
                found = max(depth, vowels.max() - vowels[frames].mean()) > NOISE_BELOW_DB
            if found:
                return np.asarray(power[frames].mean(axis=0))
    return np.zeros(N_BINS, np.float32)
