"""Training: guess where the words are, count, and then let the joined models align themselves."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from applications.speech.coder import Coder
from applications.speech.confidence import Calibration
from applications.speech.corpus import Example
from applications.speech.features import ENERGY, LOUD_DB, features, loud_part
from applications.speech.network import Network, spoken, word_spans
from applications.speech.parts import (
    BACKGROUND,
    NOISE,
    OTHER,
    PSEUDOCOUNT,
    SILENCE,
    Parts,
    clusters,
    count_codes,
    ergodic_chain,
    first_states,
    vocabulary,
    with_counts,
    with_other,
    word_chain,
)
from applications.speech.spectrum import mel_bands, mel_filters, power_spectrum
from applications.speech.variations import altered_copies, made_up_noises
from hmmcore import InputError, InputWarning, Path, Sequences, fit_parts, join, segments
from hmmcore.support import Floats, Ints

N_NOISES = 96
N_UPDATES = 2  # Before the alignment that gives the last counts.
MANY_SPEAKERS = 30  # With fewer, a discriminant learns their voices and fails on strangers.
N_FOLDS = 3
CALIBRATION_SIZE = 1500  # Held-out recordings enough to fix three numbers.

Transcript = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Material:
    """What training hears: the recordings, their altered copies, and made-up noises.

    Attributes:
        frames: The features of each.
        transcripts: The names of its parts, silence aside.
        folds: The fold in which calibration holds it out; copies go with their original.
        examples: The recordings that are used.
    """

    frames: Sequences
    transcripts: list[Transcript]
    folds: Ints
    examples: list[Example]

    @classmethod
    def of(
        cls, examples: Sequence[Example], copies: Sequence[int], n_states: int, rng: Generator
    ) -> Self:
        """Prepare the examples. Those that cannot hold their words are left out with a warning."""
        noises = [mel_bands(example.samples) for example in examples if not example.words]
        rows, used = [], []
        for example, count, fold in zip(examples, copies, _folds(examples), strict=True):
            power = power_spectrum(example.samples)
            frames, transcript = features(power @ mel_filters()), example.words or (NOISE,)
            if example.words and not len(frames[loud_part(frames)]):
                _leave_out(example, "it holds no speech")
            elif len(frames) < len(transcript) * (n_states // 2 + 1):
                _leave_out(example, f"it is too short for its words, at {n_states} states each")
            else:
                altered = map(features, altered_copies(power, count, noises, rng))
                rows += [(each, transcript, fold) for each in (frames, *altered)]
                used.append(example)
        rows += [(features(bands), (NOISE,), -1) for bands in made_up_noises(N_NOISES, rng)]
        all_frames, transcripts, folds = zip(*rows, strict=True)
        _check_vocabulary(examples, used)
        return cls(Sequences(all_frames), list(transcripts), np.array(folds), used)


def learn(
    material: Material, n_states: int, unknown: float, rng: Generator, threads: int | None
) -> tuple[Coder, Network, Calibration]:
    """Return the codebooks, the models and their calibration."""
    names = {name for transcript in material.transcripts for name in transcript} | {SILENCE}
    parts = {word: word_chain(n_states) for word in vocabulary(names)}
    n_word_states = n_states * len(parts)
    parts |= {name: ergodic_chain(size) for name, size in BACKGROUND.items() if name in names}
    patterns = [spoken(*transcript) for transcript in material.transcripts]

    def improved(parts: Parts, chosen: Ints, states: Sequences) -> Parts:
        counts = count_codes(parts, coder.sizes, codes[chosen], states)
        start = with_counts(parts, coder.sizes, counts)
        settings = {"best_path": True, "pseudocount": PSEUDOCOUNT, "threads": threads}
        return fit_parts(codes, patterns, start, N_UPDATES, None, **settings).parts

    coder = Coder.fit(material.frames, rng)
    codes = coder.encode(material.frames)
    parts = improved(parts, *first_guess(parts, material.frames, material.transcripts))
    paths, states = _align(parts, codes, material.transcripts, threads)
    if len({example.speaker for example in material.examples}) >= MANY_SPEAKERS:
        in_words = np.where(states.values < n_word_states, states.values, -1)
        coder = Coder.fit_to_states(material.frames, in_words, rng)
        codes = coder.encode(material.frames)
        parts = improved(parts, np.arange(len(codes)), states)
        paths, states = _align(parts, codes, material.transcripts, threads)

    def network(counts: Floats) -> Network:
        return Network(with_other(with_counts(parts, coder.sizes, counts), coder.sizes))

    # Counts add, so the models can be made to forget a fold, and be tested on it.
    counts = count_codes(parts, coder.sizes, codes, states)
    leads, truth = [], []
    for fold in range(N_FOLDS):
        inside = np.flatnonzero(material.folds == fold)
        if not len(inside):
            continue
        blind = network(counts - count_codes(parts, coder.sizes, codes[inside], states[inside]))
        heard = {w for t, f in zip(material.transcripts, material.folds) if f != fold for w in t}
        spans = []
        for i in rng.permutation(inside)[: CALIBRATION_SIZE // N_FOLDS].tolist():
            for word, span in zip(material.transcripts[i], word_spans(segments(paths[i], parts))):
                if word in heard and word != OTHER:
                    spans.append((i, span))
                    truth.append(blind.words.index(word))
        leads.append(blind.leads(codes, spans, threads))
    calibration = Calibration.fit(np.vstack(leads), np.array(truth, np.intp), unknown)
    return coder, network(counts), calibration


def first_guess(
    parts: Parts, frames: Sequences, transcripts: Sequence[Transcript]
) -> tuple[Ints, Sequences]:
    """Return which recordings to start from, and a state for each of their frames.

    The states of the words share a recording's loud part equally, and the rest is silence. That is
    a poor guess for a string, so one is used only if it has a word that is never said alone. The
    states of the ergodic parts are clusters of their frames.
    """
    first, alone = first_states(parts), {t[0] for t in transcripts if len(t) == 1}
    chosen = [i for i, t in enumerate(transcripts) if len(t) == 1 or not alone.issuperset(t)]
    own, guesses = frames[chosen], []
    for i, x in zip(chosen, own, strict=True):
        guess = np.full(len(x), first[SILENCE])
        if transcripts[i] == (NOISE,):
            guess[x[:, ENERGY] > LOUD_DB] = first[NOISE]
        else:
            order = [
                first[name] + (0 if name == OTHER else state)
                for name in transcripts[i]
                for state in range(parts[name].n_states)
            ]
            loud = guess[loud_part(x)]
            loud[:] = np.take(order, np.arange(len(loud)) * len(order) // max(len(loud), 1))
        guesses.append(guess)
    states = np.concatenate(guesses)
    for name in BACKGROUND.keys() & parts.keys():
        steps = np.flatnonzero(states == first[name])
        states[steps] += clusters(own.values[steps], parts[name].n_states)
    return np.array(chosen), own.with_values(states)


def _align(
    parts: Parts, codes: Sequences, transcripts: Sequence[Transcript], threads: int | None
) -> tuple[dict[int, Path], Sequences]:
    """Return each recording's best path through its transcript, and that as the parts' states."""
    alike, first = defaultdict(list), first_states(parts)
    for i, transcript in enumerate(transcripts):
        alike[transcript].append(i)
    paths, states = {}, {}
    for transcript, members in alike.items():
        model = join(spoken(*transcript), parts)
        source = np.array([first[name] + state for name, _, state in model.states])
        for i, path in zip(members, model.viterbi(codes[members], threads=threads), strict=True):
            paths[i], states[i] = path, source[path.states]
    return paths, Sequences(states[i] for i in range(len(codes)))


def _folds(examples: Sequence[Example]) -> Ints:
    """Deal out whole speakers, so that confidences hold for a stranger; or else each word's takes."""
    speakers = [example.speaker for example in examples]
    if None not in speakers and len({*speakers}) >= N_FOLDS:
        return np.unique(np.array(speakers), return_inverse=True)[1] % N_FOLDS
    return np.argsort(sorted(range(len(examples)), key=lambda i: examples[i].words)) % N_FOLDS


def _leave_out(example: Example, reason: str) -> None:
    warnings.warn(f"{example.name}: left out, as {reason}", InputWarning, stacklevel=4)


def _check_vocabulary(examples: Sequence[Example], used: Sequence[Example]) -> None:
    wanted, words = (vocabulary(w for e in some for w in e.words) for some in (examples, used))
    if unheard := sorted({*wanted} - {*words}):
        raise InputError(f"no recording of {unheard[0]!r} holds any speech that can be used")
    if len(words) < 2:
        found = f"there is only {words[0]!r}" if words else "there are none"
        raise InputError(f"training needs two words or more, but {found}")
