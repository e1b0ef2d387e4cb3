"""The word recogniser: codebooks, and one left-to-right HMM for each word."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import hmm_datasets
from applications.recognition.answer import Reading
from applications.recognition.class_models import ClassModels, rankings
from applications.recognition.held_out import Fingerprints, checked_fingerprints
from applications.recognition.quantiser import Quantiser
from applications.speech.corpus import Corpus, read_examples
from applications.speech.endpoints import PAUSE, Utterance, find_word, find_words
from applications.speech.read import MAX_WORD_SECONDS, Audio, read_audio
from applications.speech.spectrum import N_BANDS, N_BINS, Frames, mel_filters
from applications.speech.symbols import (
    FEW_CODES,
    MANY_CODES,
    MANY_FRAMES,
    STREAMS,
    features,
    variations,
)
from hmmcore import HMM, InputError, Sequences, storage
from hmmcore.support import FilePath, Ints, checks

KIND = "speech"
NO_WORD = "(no word)"
N_STATES = 12  # About three for each sound of a short word.
MAX_STATES = 100
PSEUDOCOUNT = 0.05
COPIES_IN_ALL = 2500  # A small corpus gets more altered copies of each clip than a large one,
MAX_COPIES = 7  # up to this many.
_BATCH = 1000  # Utterances coded at once.


@dataclass(frozen=True)
class Recognition(Reading):
    """What was heard.

    Attributes:
        ranking: Every word of the vocabulary with its probability, best first; empty if there
            was no speech.
        start: When the speech starts, in seconds.
        end: When it ends.
        n_parts: How many sounds, parted by pauses, were taken together as the word.
    """

    start: float | None = None
    end: float | None = None
    n_parts: int = 0

    @property
    def word(self) -> str | None:
        """The most probable word, or None for silence or noise."""
        return self.label


@dataclass(frozen=True, eq=False, repr=False)
class WordRecognizer:
    """Recognises isolated words. Make one with `train`, `load` or `shipped`.

    A recording is a file, or `(samples, rate)`.

    Example:
        >>> import hmm_datasets
        >>> recording = hmm_datasets.embedded("spoken-digits") / "7.wav"
        >>> WordRecognizer.shipped().recognize(recording).word
        '7'
    """

    filters: Frames
    quantiser: Quantiser
    classes: ClassModels
    trained_on: Fingerprints

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        *,
        n_states: int = N_STATES,
        copies: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Learn a vocabulary. Three takes of each word are enough for one speaker.

        Args:
            corpus: A folder, laid out as `find_clips` describes, or a list of `Clip`s. Those that
                hold no speech are left out, with a warning.
            n_states: States in each word's model, besides the silence at either end.
            copies: How many altered copies of each clip to learn from as well, in other voices
                and tones. By default from one, for thousands of clips, to seven.
            seed: Seed of those copies and of the codebooks.
            threads: By default `HMM_THREADS`, or all cores.
        """
        checks.whole("the number of states", n_states, 1, MAX_STATES)
        examples = read_examples(corpus)
        spoken = [(e, e.utterance) for e in examples if e.utterance is not None]
        words = [example.word for example, _ in spoken]
        if unheard := sorted({example.word for example in examples} - {*words}):
            raise InputError(f"no recording of {unheard[0]!r} holds any speech")
        if len({*words}) < 2:
            raise InputError(f"training needs two words or more, but there is only {words[0]!r}")
        for example in examples:
            if example.utterance is None:
                warnings.warn(f"{example.name}: left out, as it holds no speech", stacklevel=2)
        if copies is None:
            copies = default_copies(len(spoken))
        each, rng = 1 + checks.whole("copies", copies, 0, 100), checks.generator(seed)
        frames = [f for _, utterance in spoken for f in variations(utterance, copies, rng)]
        groups = _sources(words, [example.speaker for example, _ in spoken])
        quantiser, classes = fit_features(
            frames, np.repeat(words, each), np.repeat(groups, each), n_states, seed, threads
        )
        trained_on = np.unique(np.array([example.fingerprint for example, _ in spoken], "<u8"))
        return cls(mel_filters(), quantiser, classes, trained_on)

    @property
    def words(self) -> tuple[str, ...]:
        """The vocabulary, sorted."""
        return tuple(self.classes.labels.tolist())

    @property
    def models(self) -> dict[str, HMM]:
        """Each word's HMM. Its first and last states are the silence around the word."""
        return dict(zip(self.words, self.classes.models, strict=True))

    def recognize(self, audio: Audio) -> Recognition:
        """Rank the words for a recording of one; its `word` is None for silence or noise."""
        return self.rank([find_word(read_audio(audio, MAX_WORD_SECONDS))])[0]

    def split(self, audio: Audio, pause: float = PAUSE) -> list[Recognition]:
        """Cut a recording of several words at pauses of `pause` seconds, and recognise each."""
        if not 0 < pause < np.inf:
            raise InputError(f"the pause must be more than 0 seconds, not {pause}")
        return self.rank(find_words(read_audio(audio), pause))

    def rank(self, utterances: Sequence[Utterance | None]) -> list[Recognition]:
        """Recognise speech that has been cut out of its recordings."""
        spoken = [(i, utterance) for i, utterance in enumerate(utterances) if utterance]
        results, words = [Recognition()] * len(utterances), self.words
        for first in range(0, len(spoken), _BATCH):
            batch = spoken[first : first + _BATCH]
            scores = self.classes.log_probabilities(self.symbols(u for _, u in batch))
            for (i, utterance), ranking in zip(batch, rankings(words, scores), strict=True):
                results[i] = Recognition(ranking, utterance.start, utterance.end, utterance.n_parts)
        return results

    def symbols(self, utterances: Iterable[Utterance]) -> Sequences:
        """Return the soft codes that the word models read."""
        return self.quantiser.encode([features(u.bands(self.filters)) for u in utterances])

    def align(self, utterance: Utterance, word: str) -> Ints:
        """Return the state of a word's model at each frame, along the best path."""
        return self.classes.align(self.symbols([utterance])[0], word).states

    def save(self, file: FilePath) -> None:
        """Write the recogniser to one file."""
        content = {
            "filters": self.filters,
            "quantiser": self.quantiser.to_dict(),
            "classes": self.classes.to_dict(),
            "trained_on": self.trained_on,
        }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read what `save` wrote."""
        return storage.load(file, KIND, cls._from_dict)

    @classmethod
    def shipped(cls) -> Self:
        """Return the recogniser of the English digits "0" to "9", trained on FSDD."""
        return cls.load(hmm_datasets.embedded("spoken-digits-model"))

    @classmethod
    def _from_dict(cls, tree: dict[str, Any]) -> Self:
        filters = checks.weights("the mel filters", tree["filters"]).astype(np.float32)
        quantiser = Quantiser.from_dict(tree["quantiser"])
        classes = ClassModels.from_dict(tree["classes"])
        if not (
            filters.shape == (N_BINS, N_BANDS)
            and 0 < filters.max() <= 1
            and len(quantiser.mean) == STREAMS[-1].stop
            and len(quantiser.books) == len(classes.symbols.streams)
            and len(classes.labels) == len(classes.models)
            and classes.labels.dtype.kind == "U"
        ):
            raise InputError("the parts of the recogniser do not fit together")
        return cls(filters, quantiser, classes, checked_fingerprints(tree["trained_on"]))

    def __repr__(self) -> str:
        return f"<WordRecognizer of {', '.join(self.words)}>"


def default_copies(n_clips: int) -> int:
    """Return how many altered copies of each clip to train on."""
    return min(max(COPIES_IN_ALL // n_clips, 1), MAX_COPIES)


def fit_features(
    frames: Sequence[Frames],
    words: Any,
    groups: Any = None,
    n_states: int = N_STATES,
    seed: int = 0,
    threads: int | None = None,
) -> tuple[Quantiser, ClassModels]:
    """Fit the codebooks and the word models to the features of labelled words."""
    # These import scikit-learn, which takes longer than recognising a word may.
    from applications.recognition.classifier import HMMClassifier
    from applications.recognition.codebook import Codebook

    data = Sequences(frames)
    n_codes = MANY_CODES if len(data.values) >= MANY_FRAMES else FEW_CODES
    codebook = Codebook(n_codes, streams=STREAMS, standardize=False, random_state=seed)
    classifier = HMMClassifier(
        n_states,
        margins=True,
        pseudocount=PSEUDOCOUNT,
        fit_prior=False,  # How often a word was recorded says nothing of how often it is said.
        random_state=seed,
        threads=threads,
    )
    classifier.fit(codebook.fit_transform(data), words, groups)
    return codebook.quantiser_, classifier.fitted_


def _sources(words: list[str], speakers: list[str | None]) -> list[str]:
    """Return what calibration should hold out together with each clip and its copies.

    That is its speaker if there are three or more, so that confidences hold for a stranger.
    Otherwise it is its take: the first of each word, the second, and so on.
    """
    if None not in speakers and len({*speakers}) >= 3:
        return list(map(str, speakers))
    seen: Counter[str] = Counter()
    takes = []
    for word in words:
        seen[word] += 1
        takes.append(f"{seen[word]:06}")
    return takes
