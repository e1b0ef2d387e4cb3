"""Finding speech in a recording: where it starts and stops, and whether it is speech at all."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d

from applications.speech.read import RATE, Samples
from applications.speech.spectrum import (
    BAND,
    FRAME_SECONDS,
    N_BINS,
    VOWELS,
    Frames,
    decibels,
    power_spectrum,
)
from applications.speech.voice import is_broadband, is_steady, rings, sounds_like_speech
from hmmcore.support import Flags, Ints

PAUSE = 0.2  # Seconds between words. The silence inside a "p", "t" or "k" is shorter.
LONGEST_STOP = 0.3  # But in a careful word on its own, it can be this long.
WORD_RANGE_DB = 30  # How far under its loudest moment a word's weakest consonant lies.
WORD_FRAMES = 101  # That moment is sought within half a second either way.
ASIDE_DB = 20  # A sound this far under the word is a breath, or someone else.
SPEAKER_RANGE_DB = 45  # Among several words, allow for a speaker who is much quieter.
FULL_RANGE_DB = 80  # Under the loudest frame of all, there is only rounding error.
SILENT_DB = -180  # And under this, digital silence.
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
PADDING_DB = 6  # A second steady level, this far above the first,
ROOM_SHARE = 0.3  # is the true background if it fills this much of the rest,
ROOM_FRAMES = 12  # with more than this many frames on either side of a sound.
NOISE_SAMPLE = 1000  # Frames enough for its spectrum.
ABOVE_NOISE_DB = 2  # How far a sound must stand out from the background, over all bins.
NOISE_SUBTRACTED = 1.5  # More than its mean, since noise fluctuates.
NOISE_LEFT = 0.3  # Where it hides the speech, a smooth trace of it remains.
_LEAST_NOISE = np.float32(1e-9)  # Of the speech's power: a bin with less is digital silence.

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
        bands = self.power @ filters - NOISE_SUBTRACTED * noise
        return np.asarray(np.maximum(bands, NOISE_LEFT * noise))


def find_word(samples: Samples) -> Utterance | None:
    """Return all the speech in a recording of one word or phrase, or None if there is none."""
    sound = _Sound.of(samples)
    spans = sound.speech(LONGEST_STOP, ASIDE_DB)
    return sound.cut(slice(spans[0].start, spans[-1].stop), len(spans)) if spans else None


def find_words(samples: Samples, pause: float = PAUSE) -> list[Utterance]:
    """Cut a recording wherever it is quiet for `pause` seconds, and return the spoken parts."""
    sound = _Sound.of(samples)
    spans = sound.speech(pause, SPEAKER_RANGE_DB)
    middles = [(before.stop + after.start) // 2 for before, after in pairwise(spans)]
    rooms = pairwise([0, *middles, len(sound.level)])
    return [
        sound.cut(sound.widened(span, slice(*room), pause))
        for span, room in zip(spans, rooms, strict=False)  # With no span there is still one room.
    ]


@dataclass(frozen=True, eq=False)
class _Sound:
    power: Frames
    level: Frames  # In decibels.
    held: Frames  # The level with every brief spike cut off.
    noise: Frames
    audible: Flags  # The frames that stand out from the background.

    @classmethod
    def of(cls, samples: Samples) -> "_Sound":
        power = power_spectrum(samples)
        level = decibels(power[:, BAND] @ _HEARING)
        faintest = max(level.max() - FULL_RANGE_DB, SILENT_DB)
        for knock in _knocks(power, level):
            power[knock], level[knock] = power[knock.start - 1], level[knock.start - 1]
        held = _without_spikes(level)
        audible, noise = held > faintest, _background(power, level, held.max())
        if noise.any():
            # Compared bin by bin, speech shows wherever the noise happens to be weak.
            floor = noise[BAND] + 10 ** (held.max() / 10) * _LEAST_NOISE
            contrast = decibels(power[:, BAND] @ (1 / floor) / len(floor))
            audible &= _without_spikes(contrast) > ABOVE_NOISE_DB
        return cls(power, level, held, noise, audible)

    def speech(self, pause: float, range_db: float) -> list[slice]:
        """Return the sounds between pauses that are speech, within `range_db` of the loudest."""
        loud = self.audible & (self.held > maximum_filter1d(self.held, WORD_FRAMES) - WORD_RANGE_DB)
        spans = [s for s in _spans(loud, pause) if sounds_like_speech(self.power[s][loud[s]])]
        peaks = [self.held[span].max() for span in spans]
        least = max(peaks, default=0) - range_db
        return [span for span, peak in zip(spans, peaks, strict=True) if peak > least]

    def widened(self, span: slice, room: slice, pause: float) -> slice:
        """Give a word back the weak sounds at its ends, which a louder neighbour outshone."""
        loud = self.audible[room] & (self.held[room] > self.held[span].max() - WORD_RANGE_DB)
        peak = span.start + self.held[span].argmax() - room.start
        around = next((s for s in _spans(loud, pause) if s.start <= peak < s.stop), None)
        if around is None:
            return span
        start, stop = room.start + around.start, room.start + around.stop
        return slice(min(start, span.start), max(stop, span.stop))

    def cut(self, span: slice, n_parts: int = 1) -> Utterance:
        kept = slice(max(span.start - MARGIN, 0), span.stop + MARGIN)
        # A click that touches the word cannot be cut away, so it is turned down.
        excess = np.maximum(self.level[kept] - self.held[kept] - CLICK_DB, 0)
        power = np.asarray(self.power[kept] * 10 ** (-excess[:, None] / 10), np.float32)
        return Utterance(kept.start, power, self.noise, n_parts)


def _spans(loud: Flags, pause: float) -> list[slice]:
    """Return the runs of loud frames, joined across any gap shorter than `pause` seconds."""
    frames = np.flatnonzero(loud)
    # A window spills a sound into the frames beside it, so a pause looks shorter than it is.
    breaks = np.flatnonzero((np.diff(frames) - 1 + MARGIN) * FRAME_SECONDS >= pause) + 1
    return [slice(int(run[0]), int(run[-1]) + 1) for run in np.split(frames, breaks) if len(run)]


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
        sound = power[peak : peak + length]
        if length and fall[length - 1] > KNOCK_DB and (is_broadband(sound) or rings(sound)):
            knocks.append(slice(peak - ONSET_FRAMES + 1, peak + length))
    return knocks


def _background(power: Frames, level: Frames, peak: float) -> Frames:
    """Return the mean spectrum of the background, or zeros if the recording shows none."""
    vowels = _without_spikes(decibels(power[:, VOWELS].sum(axis=1)))
    frames = _quiet_frames(power, level, vowels, peak)
    if not len(frames):
        return np.zeros(N_BINS, np.float32)
    # An editor or a noise gate adds silence of its own, and the room's noise lies above that.
    above = np.flatnonzero(level > level[frames].mean() + PADDING_DB)
    if len(above) > NOISE_FRAMES:
        room = above[_quiet_frames(power[above], level[above], vowels[above], peak)]
        # Unlike the long "s" of "yes", that noise is there both before a sound and after it.
        gap = np.diff(room[ROOM_FRAMES:-ROOM_FRAMES]).max(initial=0)
        surrounds = len(room) >= ROOM_SHARE * len(above) and gap > CLICK_FRAMES
        if (surrounds or len(room) == NOISE_SAMPLE) and is_steady(power[room]):
            frames = room
    return np.asarray(power[frames].mean(axis=0))


def _quiet_frames(power: Frames, level: Frames, vowels: Frames, peak: float) -> Ints:
    """Return frames of background: at the commonest quiet level, or else the lowest that lasts."""
    order = level.argsort()
    ordered = level[order]
    quiet = ordered[: len(ordered) // 2 + 1]
    lows = ordered.searchsorted(quiet - NOISE_SPREAD_DB)
    highs = ordered.searchsorted(quiet + NOISE_SPREAD_DB, "right")
    counts = highs - lows
    if counts.max() >= NOISE_FRAMES:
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
                return frames
    return order[:0]
