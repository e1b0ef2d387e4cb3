"""Training: guess where the words are, count, and then let the joined models align themselves."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from numpy.random import Generator

from applications.recognition.held_out import N_FOLDS, deal_folds
from applications.speech.coder import Coder
from applications.speech.confidence import Calibration, evidence
from applications.speech.corpus import Example
from applications.speech.discriminative import discriminated
from applications.speech.features import features, loud_part
from applications.speech.network import ANYTHING_ELSE, Network, nats_a_frame, spoken, word_spans
from applications.speech.parts import (
    BACKGROUND,
    NOISE,
    OTHER,
    PSEUDOCOUNT,
    SILENCE,
    Parts,
    Transcript,
    count_codes,
    ergodic_chain,
    first_guess,
    first_states,
    vocabulary,
    with_counts,
    with_other,
    word_chain,
)
from applications.speech.spectrum import mel_bands, mel_filters, power_spectrum
from applications.speech.variations import N_NOISES, altered_copies, made_up_noises, murmur_source
from hmmcore import InputError, InputWarning, Path, Sequences, fit_parts, join, segments
from hmmcore.support import Floats, Ints, checks

COPIES_IN_ALL = 2500  # A small corpus gets more altered copies of each clip than a large one,
MAX_COPIES = 15  # up to this many.
REVERSED_SHARE = 0.15  # Copies also played backwards, to widen the few recorded other words.
N_UPDATES = 2  # Before the alignment that gives the last counts.
MANY_SPEAKERS = 30  # With fewer, a discriminant learns their voices and fails on strangers.
NEVER_HELD_OUT = -1  # The fold of made-up noises.
CALIBRATION_SIZE = 2100  # Held-out words enough to fix three numbers.


@dataclass(frozen=True, eq=False)
class Material:
    """What training hears: the recordings, their altered copies, and made-up noises.

    Attributes:
        frames: The features of each.
        transcripts: The names of its parts, silence aside.
        folds: The fold in which calibration holds it out; copies go with their original.
        altered: Whether it is a copy. One that is played backwards counts as a new recording.
        examples: The recordings that are used.
    """

    frames: Sequences
    transcripts: list[Transcript]
    folds: Ints
    altered: list[bool]
    examples: list[Example]

    @classmethod
    def of(
        cls, examples: Sequence[Example], copies: Sequence[int], n_states: int, rng: Generator
    ) -> Self:
        """Prepare the examples. Those that cannot hold their words are left out with a warning."""
        noises = [mel_bands(example.samples) for example in examples if not example.words]
        talk = murmur_source([example.samples for example in examples if example.words], rng)
        has_others = any(OTHER in example.words for example in examples)
        rows, used = [], []
        for example, count, fold in zip(examples, copies, _folds(examples), strict=True):
            power = power_spectrum(example.samples)
            frames, transcript = features(power @ mel_filters()), example.words or (NOISE,)
            if example.words and not len(frames[loud_part(frames)]):
                _leave_out(example, "it holds no speech")
            elif len(frames) < len(transcript) * (n_states // 2 + 1):
                _leave_out(example, f"it is too short for its words, at {n_states} states each")
            else:
                rows.append((frames, transcript, fold, False))
                for bands in altered_copies(power, count, noises, talk, rng):
                    rows.append((features(bands), transcript, fold, True))
                    if has_others and example.words and rng.random() < REVERSED_SHARE:
                        others = (OTHER,) * len(transcript)
                        rows.append((features(bands[::-1]), others, fold, False))
                used.append(example)
        _check_vocabulary(examples, used)
        made_up = made_up_noises(max(N_NOISES, len(rows) // 20), rng)
        rows += [(features(bands), (NOISE,), NEVER_HELD_OUT, False) for bands in made_up]
        all_frames, transcripts, folds, altered = zip(*rows, strict=True)
        return cls(Sequences(all_frames), list(transcripts), np.array(folds), list(altered), used)

    def easy(self) -> Ints:
        """Return the recordings to start from: as they were made, and single words if possible."""
        alone = {transcript[0] for transcript in self.transcripts if len(transcript) == 1}
        wanted = [len(t) == 1 or not alone.issuperset(t) for t in self.transcripts]
        return np.flatnonzero(wanted & ~np.array(self.altered))


@dataclass(frozen=True, eq=False)
class _Aligned:
    """Trained parts, with the best path of each recording through its transcript.

    Attributes:
        states: The same paths, as numbers of the parts' states.
    """

    coder: Coder
    codes: Sequences
    parts: Parts
    paths: dict[int, Path]
    states: Sequences

    def counts(self, chosen: Ints) -> Floats:
        return count_codes(self.parts, self.coder.sizes, self.codes[chosen], self.states[chosen])


def copies_of_each(copies: int | Iterable[int] | None, n_clips: int) -> list[int]:
    """Return how many altered copies to make of each clip."""
    if copies is None:
        in_all = min(COPIES_IN_ALL, MAX_COPIES * n_clips)
        copies = np.diff(np.arange(n_clips + 1) * in_all // n_clips).tolist()
    counts = list(copies) if isinstance(copies, Iterable) else [copies] * n_clips
    if len(counts) != n_clips:
        raise InputError(f"copies has {len(counts)} entries for {n_clips} recordings")
    return [checks.whole("copies", count, 0, 100) for count in counts]


def learn(
    material: Material, n_states: int, unknown: float, rng: Generator, threads: int | None
) -> tuple[Coder, Network, Calibration]:
    """Return the codebooks, the models and their calibration."""
    names = {name for transcript in material.transcripts for name in transcript} | {SILENCE}
    chains = {word: word_chain(n_states) for word in vocabulary(names)}
    n_word_states = n_states * len(chains)
    chains |= {name: ergodic_chain(size) for name, size in BACKGROUND.items() if name in names}

    easy = material.easy()
    guess = first_guess(chains, material.frames[easy], [material.transcripts[i] for i in easy])
    # Noise is so varied that all of it would take too many codes from speech.
    coded = [i for i, t in enumerate(material.transcripts) if t != (NOISE,) or i % 5 == 0]
    aligned = _train(material, Coder.fit(material.frames[coded], rng), chains, easy, guess, threads)
    many_speakers = len({example.speaker for example in material.examples}) >= MANY_SPEAKERS
    if many_speakers:
        parts, states = aligned.parts, aligned.states
        del aligned  # Its codes are the largest thing in memory.
        in_words = np.where(states.values < n_word_states, states.values, -1)
        coder = Coder.fit_to_states(material.frames, in_words, rng)
        aligned = _train(material, coder, parts, np.arange(len(states)), states, threads)

    counts = {f: aligned.counts(np.flatnonzero(material.folds == f)) for f in {*material.folds}}
    total = np.sum(list(counts.values()), axis=0)

    def parts_without(fold: int | None) -> Parts:
        # Counts add, so the models can be made to forget a fold, and be tested on it.
        parts = with_counts(aligned.parts, aligned.coder.sizes, total - counts.get(fold, 0))
        if not many_speakers:
            return parts
        steps = np.flatnonzero(np.repeat(material.folds != fold, aligned.codes.lengths))
        return discriminated(parts, aligned.codes.values, aligned.states.values, steps, rng)

    trials = [
        _trial(material, aligned, fold, parts_without(fold), rng, threads)
        for fold in sorted(counts.keys() - {NEVER_HELD_OUT})
    ]
    leads, truth, strange = map(np.concatenate, zip(*trials, strict=True))
    calibration = Calibration.fit(leads, truth, strange, unknown)
    return aligned.coder, Network(with_other(parts_without(None))), calibration


def _train(
    material: Material,
    coder: Coder,
    parts: Parts,
    chosen: Ints,
    guess: Sequences,
    threads: int | None,
) -> _Aligned:
    """Count the states guessed for some recordings, then align and count them all, repeatedly."""
    codes, patterns = coder.encode(material.frames), [spoken(*t) for t in material.transcripts]
    parts = with_counts(parts, coder.sizes, count_codes(parts, coder.sizes, codes[chosen], guess))
    parts = fit_parts(
        codes, patterns, parts, N_UPDATES, best_path=True, pseudocount=PSEUDOCOUNT, threads=threads
    ).parts

    alike, first = defaultdict(list), first_states(parts)
    for i, pattern in enumerate(patterns):
        alike[pattern].append(i)
    paths, states = {}, {}
    for pattern, members in alike.items():
        model = join(pattern, parts)
        names = cast(Sequence[tuple[str, int, int]], model.states)
        source = np.array([first[name] + state for name, _, state in names])
        for i, path in zip(members, model.viterbi(codes[members], threads=threads), strict=True):
            paths[i], states[i] = path, source[path.states]
    return _Aligned(coder, codes, parts, paths, Sequences(states[i] for i in range(len(codes))))


def _trial(
    material: Material,
    aligned: _Aligned,
    fold: int,
    blind: Parts,
    rng: Generator,
    threads: int | None,
) -> tuple[Floats, Ints, Floats]:
    """Test parts that have not heard a fold, on words of that fold.

    Return the leads of those words, the right answers, and the `evidence` for unknown words. To be
    unknown, a third of the words are struck from the vocabulary and tested again.
    """
    transcripts, inside = material.transcripts, material.folds == fold
    learnt = {*vocabulary(word for i in np.flatnonzero(~inside) for word in transcripts[i])}
    members = rng.permutation(np.flatnonzero(inside)).tolist()
    said: list[str] = []
    spans = []
    # Those most like what a user will say come first: single words, as they were recorded.
    for i in sorted(members, key=lambda i: (material.altered[i], len(transcripts[i]))):
        if learnt.issuperset(transcripts[i]) and len(said) < CALIBRATION_SIZE // N_FOLDS:
            said += transcripts[i]
            spans += [(i, span) for span in word_spans(segments(aligned.paths[i], blind))]

    whole = Network(with_other(blind))
    scores = nats_a_frame(whole.rivals, aligned.codes, spans, threads)
    truth = np.array([whole.words.index(word) for word in said], np.intp)

    # Striking words out changes only the model of anything else, which may be made from them.
    struck = whole.words[fold::N_FOLDS]
    lacking = with_other({name: blind[name] for name in blind if name not in struck})
    kept = [k for k, word in enumerate(whole.words) if word not in struck]
    strange = [k for k, word in enumerate(said) if word in struck]
    rival = join(spoken(ANYTHING_ELSE), lacking)
    otherwise = nats_a_frame([rival], aligned.codes, [spans[k] for k in strange], threads)
    return scores[:, :-1] - scores[:, -1:], truth, evidence(scores[strange][:, kept] - otherwise)


def _folds(examples: Sequence[Example]) -> Ints:
    """Deal out whole speakers, so that confidences hold for a stranger; or else takes."""
    speakers = [example.speaker for example in examples]
    enough = None not in speakers and len({*speakers}) >= N_FOLDS
    return deal_folds([e.words for e in examples], np.array(speakers) if enough else None)


def _leave_out(example: Example, reason: str) -> None:
    warnings.warn(f"{example.name}: left out, as {reason}", InputWarning, stacklevel=4)


def _check_vocabulary(examples: Sequence[Example], used: Sequence[Example]) -> None:
    wanted, words = (vocabulary(w for e in some for w in e.words) for some in (examples, used))
    if unheard := sorted({*wanted} - {*words}):
        raise InputError(f"no recording of {unheard[0]!r} holds any speech that can be used")
    if len(words) < 2:
        found = f"there is only {words[0]!r}" if words else "there are none"
        raise InputError(f"training needs two words or more, but {found}")
