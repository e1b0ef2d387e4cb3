"""The word recogniser: codebooks, and HMMs of each word, silence, noise and any other word."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

import hmm_datasets
from applications.recognition.answer import Reading
from applications.recognition.class_models import rankings
from applications.recognition.held_out import Fingerprints, checked_fingerprints
from applications.speech import saving
from applications.speech.coder import Coder
from applications.speech.confidence import Calibration
from applications.speech.corpus import Corpus, read_examples
from applications.speech.features import features
from applications.speech.network import Network, Span, gains_apart, touching
from applications.speech.read import MAX_SECONDS, MAX_WORD_SECONDS, Audio, read_audio
from applications.speech.spectrum import FRAME_SECONDS, mel_bands
from applications.speech.training import Material, copies_of_each, learn
from hmmcore import HMM, InputError, Sequences, storage
from hmmcore.support import FilePath, Ints, checks

KIND = "speech"
NO_WORD = "(no word)"
N_STATES = 12  # About three for each sound of a short word.
MAX_STATES = 100
UNKNOWN = 0.05  # Few, since a user mostly says the words that were taught.
# Added to the log odds of a word for a sound in a string, and taken off for a piece of one word.
EXPECTATION = 2.0
_BATCH = 200  # Recordings coded at once.


@dataclass(frozen=True)
class Recognition(Reading):
    """What was heard.

    Attributes:
        ranking: Every word of the vocabulary with its probability, best first; empty if there
            was no speech. What they lack of 1 is the chance that it was not one of these words.
        start: When the speech starts, in seconds.
        end: When it ends.
        n_parts: How many words it seems to hold.
    """

    start: float | None = None
    end: float | None = None
    n_parts: int = 0

    @property
    def word(self) -> str | None:
        """The most probable word, or None for silence, noise, another word or several words."""
        return self.label


@dataclass(frozen=True, eq=False, repr=False)
class WordRecognizer:
    """Recognises words, alone or in strings. Make one with `train`, `load` or `shipped`.

    A recording is a file, or `(samples, rate)`.

    Example:
        >>> import hmm_datasets
        >>> recording = hmm_datasets.embedded("spoken-digits") / "7.wav"
        >>> WordRecognizer.shipped().recognize(recording).word
        '7'
    """

    coder: Coder
    network: Network
    calibration: Calibration
    trained_on: Fingerprints

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        *,
        n_states: int = N_STATES,
        copies: int | Sequence[int] | None = None,
        unknown: float = UNKNOWN,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Learn a vocabulary. Three takes of each word are enough for one speaker.

        Args:
            corpus: A folder for `find_clips`, a table for `read_transcripts`, or a list of `Clip`s.
                Those that have words but hold no speech are left out, with a warning.
            n_states: States in each word's model, besides the silence at either end.
            copies: How many altered copies of each clip to learn from as well, in other voices
                and rooms: one number, or one for each clip. By default fifteen, or fewer, to
                make 2,500 in all.
            unknown: The share of words that you expect to be outside the vocabulary. With more,
                the recogniser is quicker to answer "no word".
            seed: Seed of those copies and of the codebooks.
            threads: By default `HMM_THREADS`, or all cores.
        """
        checks.whole("the number of states", n_states, 1, MAX_STATES)
        if not 0 < unknown < 1:
            raise InputError(f"unknown must be a share between 0 and 1, not {unknown!r}")
        examples, rng = read_examples(corpus), checks.generator(seed)
        counts = copies_of_each(copies, len(examples))
        material = Material.of(examples, counts, n_states, rng)
        trained_on = np.unique(np.array([e.fingerprint for e in material.examples], "<u8"))
        return cls(*learn(material, n_states, unknown, rng, threads), trained_on)

    @property
    def words(self) -> tuple[str, ...]:
        """The vocabulary, sorted."""
        return self.network.words

    @property
    def models(self) -> dict[str, HMM]:
        """Each word's HMM. Its first and last states are the silence around the word."""
        return dict(zip(self.words, self.network.rivals, strict=False))

    def recognize(self, audio: Audio, *, threads: int | None = None) -> Recognition:
        """Rank the words for a recording of one; its `word` is None for anything else."""
        return self.rank([audio], threads=threads)[0]

    def rank(self, utterances: Iterable[Audio], *, threads: int | None = None) -> list[Recognition]:
        """Do the same for many recordings, which is quicker than one by one."""
        results, waiting = [], iter(utterances)
        while batch := list(islice(waiting, _BATCH)):
            heard = self.decode(self.symbols(batch, MAX_WORD_SECONDS), math.inf, threads=threads)
            results += [words[0] if words else Recognition() for words in heard]
        return results

    def split(
        self, audio: Audio, pause: float = 0.0, *, threads: int | None = None
    ) -> list[Recognition]:
        """Recognise each word of a string. It needs no pauses.

        Sounds that are less than `pause` seconds apart are taken together, as one word.
        """
        if not 0 <= pause < math.inf:
            raise InputError(f"the pause must be 0 seconds or more, not {pause}")
        return self.decode(self.symbols([audio]), pause, threads=threads)[0]

    def symbols(self, utterances: Iterable[Audio], max_seconds: float = MAX_SECONDS) -> Sequences:
        """Return the soft codes of some recordings, which the models read."""
        return self.coder.encode(
            [features(mel_bands(read_audio(audio, max_seconds))) for audio in utterances]
        )

    def decode(
        self, symbols: Sequences, pause: float = 0.0, *, threads: int | None = None
    ) -> list[list[Recognition]]:
        """Return what `split` does, for each recording's `symbols`."""
        found = [_grouped(spans, pause) for spans in self.network.find(symbols, threads)]
        # A group of several sounds is judged as a whole, and then sound by sound.
        asked, shifts = [], []
        for i, groups in enumerate(found):
            for group in groups:
                sounds = group if len(group) > 1 else []
                asked += [(i, span) for span in (group[0].through(group[-1]), *sounds)]
                shifts += [EXPECTATION * (len(groups) > 1), *[-EXPECTATION] * len(sounds)]
        pairs = {} if pause else touching(asked)  # With a pause, sounds that touch are one group.
        leads = self.network.leads(symbols, [*asked, *pairs.values()], threads)
        scores = self.calibration.log_probabilities(leads[: len(asked)], np.array(shifts))
        scores += self.calibration.log_apart(gains_apart(asked, pairs, leads))[:, None]
        readings = map(Reading, rankings(self.words, scores))

        def answer(group: list[Span]) -> Recognition:
            whole, *sounds = islice(readings, 1 + len(group) if len(group) > 1 else 1)
            # It is one word only if no second sound in it is a word.
            alone = sorted(sound.unknown for sound in sounds)[1] if sounds else 1.0
            return Recognition(
                tuple((word, alone * probability) for word, probability in whole.ranking),
                round(group[0].start * FRAME_SECONDS, 2),
                round((group[-1].stop - 1) * FRAME_SECONDS, 2),
                max(sum(sound.label is not None for sound in sounds), 1),
            )

        return [list(map(answer, groups)) for groups in found]

    def align(self, utterance: Audio, word: str) -> Ints:
        """Return the state of a word's model at each frame of a recording, along the best path."""
        if word not in self.words:
            raise InputError(f"{word!r} is not one of the words, {', '.join(self.words)}")
        return self.models[word].viterbi(self.symbols([utterance])[0]).states

    def save(self, file: FilePath) -> None:
        """Write the recogniser to one file."""
        content = {
            "coder": self.coder.to_dict(),
            "parts": saving.parts_to_dict(self.network.parts),
            "calibration": asdict(self.calibration),
            "trained_on": self.trained_on,
        }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read what `save` wrote."""
        return storage.load(file, KIND, cls._from_dict, migrations={1: saving.from_format_1})

    @classmethod
    def shipped(cls) -> Self:
        """Return the recogniser of the English digits "0" to "9" and "oh", for any voice."""
        return cls.load(hmm_datasets.embedded("spoken-digits-model"))

    @classmethod
    def _from_dict(cls, tree: dict[str, Any]) -> Self:
        coder = Coder.from_dict(tree["coder"])
        network = Network(saving.parts_from_dict(tree["parts"], coder.sizes))
        calibration = Calibration(**tree["calibration"])
        return cls(coder, network, calibration, checked_fingerprints(tree["trained_on"]))

    def __repr__(self) -> str:
        return f"<WordRecognizer of {', '.join(self.words)}>"


def _grouped(spans: list[Span], pause: float) -> list[list[Span]]:
    groups: list[list[Span]] = []
    for span in spans:
        if groups and (span.start - groups[-1][-1].stop) * FRAME_SECONDS < pause:
            groups[-1].append(span)
        else:
            groups.append([span])
    return groups
