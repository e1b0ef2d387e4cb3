"""The tagger: training it, and asking the core for paths and posteriors over its states."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import hmm_datasets
from applications.pos.corpus import (
    Corpus,
    TaggedSentence,
    Tagset,
    separate,
    tagset_named,
    tagset_of,
)
from applications.pos.emissions import Emissions
from applications.pos.guesser import Guesser
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.settings import Settings
from applications.pos.states import States
from applications.pos.symbols import Tokens, batches, index_tokens
from hmmcore import HMM, InputError, Likelihoods, Sequences, storage
from hmmcore.support import FilePath

KIND = "tagger"
SHIPPED = {"xpos": "tagger-penn", "upos": "tagger-universal"}
BATCH_CELLS = 12_000_000  # Tokens times tags at once: enough to share work, in bounded memory.
MAX_RANKED = 20_000_000  # Taggings times tokens of one sentence, which keeps it under 1 GB.


@dataclass(frozen=True)
class Tagging:
    """One way to tag a sentence, and its probability given the words."""

    tags: tuple[str, ...]
    probability: float


class TaggingModel:
    """A hidden Markov tagger, made by `train`, `load` or `shipped`. It never changes.

    A sentence is a list of words. `Tagger` is this class with NLTK's interface added.

    Attributes:
        tags: The tags, commonest first.
        tagset: The CoNLL-U column that they belong in: "upos" or "xpos".
        settings: What it was trained with.
    """

    def __init__(self, emissions: Emissions, settings: Settings, tagset: Tagset) -> None:
        self.tags, self.tagset, self.settings = emissions.lexicon.tags, tagset, settings
        self._emissions, self._states = emissions, emissions.states
        self._hmm = self._states.chain(self.tags, settings)

    @classmethod
    def train(cls, sentences: Iterable[TaggedSentence], settings: Settings | None = None) -> Self:
        """Count a tagger from sentences that are lists of (word, tag) pairs.

        Example:
            >>> tagger = TaggingModel.train([[("dogs", "N"), ("bark", "V")]])
            >>> tagger.tag(["cats", "bark"])
            [('cats', 'N'), ('bark', 'V')]
        """
        settings = settings or Settings()
        words, tags = separate(sentences)
        if not tags:
            raise InputError("there are no tagged words to train on")
        tokens = index_tokens(words, respell=settings.guess)
        lexicon, numbers = Lexicon.count(tokens, tags)
        states = States.count(tokens, numbers, lexicon, settings)
        guesser = Guesser.train(tokens, numbers, lexicon) if settings.guess else None
        tagset = sentences.tagset if isinstance(sentences, Corpus) else tagset_of(lexicon.tags)
        return cls(Emissions(lexicon, states, guesser, settings.pseudocount), settings, tagset)

    @property
    def hmm(self) -> HMM:
        """The chain of states. Its methods take `likelihoods(words)` as their observations."""
        return self._hmm

    @property
    def state_tags(self) -> list[str]:
        """The tag of each state of `hmm`."""
        return list(self._tag_names)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The words seen in training, commonest first."""
        return self._emissions.lexicon.words

    def likelihoods(self, words: Iterable[str]) -> Likelihoods:
        """Return the evidence that each word of a sentence gives for each state of `hmm`."""
        tokens = self._index(next(batches([words], 1)))
        return Likelihoods(self._emissions.table(tokens), tokens.index)

    def knows(self, sentences: Iterable[Iterable[str]]) -> NDArray[np.bool_]:
        """Return, for all the tokens in turn, whether training saw the word."""
        known = [np.empty(0, np.bool_)]
        for batch in self._batches(sentences):
            tokens = self._index(batch)
            known.append((self._emissions.lexicon.find(tokens.forms) != UNKNOWN)[tokens.index])
        return np.concatenate(known)

    def tag(self, tokens: Iterable[str]) -> list[tuple[str, str]]:
        """Return the (word, tag) pairs of a sentence's most probable tagging."""
        return self.tag_sents([tokens])[0]

    def tag_sents(self, sentences: Iterable[Iterable[str]]) -> list[list[tuple[str, str]]]:
        """Tag many sentences, which is much quicker than calling `tag` for each."""
        return self._tag(sentences, confidence=False)

    def tag_text(self, text: str) -> list[list[tuple[str, str]]]:
        """Split raw text into sentences and words, and tag them."""
        from applications.pos.text import tokenize

        return self.tag_sents(tokenize(text))

    def tag_with_confidence(self, tokens: Iterable[str]) -> list[tuple[str, str, float]]:
        """Tag as `tag` does, and add to each pair the probability that the tag is right."""
        return self.tag_sents_with_confidence([tokens])[0]

    def tag_sents_with_confidence(
        self, sentences: Iterable[Iterable[str]]
    ) -> list[list[tuple[str, str, float]]]:
        """Do `tag_with_confidence` for many sentences at once."""
        return self._tag(sentences, confidence=True)

    def tag_probabilities(self, tokens: Iterable[str]) -> NDArray[np.float64]:
        """Return the posterior of every tag at every word: words by `tags`."""
        indexed = self._index(next(batches([tokens], 1)))
        table = self._emissions.table(indexed)
        posterior = np.zeros((len(indexed.index), len(self.tags)))
        for first, block in self.hmm.smooth_blocks(Likelihoods(table, indexed.index)):
            # Of the hundreds of states, only the few that a word allows have any weight.
            steps, states = table[indexed.index[first : first + len(block)]].nonzero()
            np.add.at(posterior, (first + steps, self._states.tags[states]), block[steps, states])
        return posterior

    def best_taggings(self, tokens: Iterable[str], n: int = 5) -> list[Tagging]:
        """Return the `n` most probable taggings, best first; fewer if the words allow no more."""
        return self.best_taggings_sents([tokens], n)[0]

    def best_taggings_sents(
        self, sentences: Iterable[Iterable[str]], n: int = 5
    ) -> list[list[Tagging]]:
        """Do `best_taggings` for many sentences at once."""
        answers = []
        for batch in self._batches(sentences):
            if n * (longest := max(map(len, batch))) > MAX_RANKED:
                raise InputError(
                    f"{n:,} taggings of a sentence of {longest:,} tokens are too many; "
                    f"ask for at most {MAX_RANKED // longest:,}"
                )
            evidence = self._evidence(batch)
            totals = self.hmm.log_likelihood(evidence)
            for paths, total in zip(self.hmm.best_paths(evidence, n), totals, strict=True):
                chances = np.exp([path.log_prob - total for path in paths]).clip(max=1).tolist()
                tags = [tuple(self._tag_names[path.states]) for path in paths]
                answers.append(list(map(Tagging, tags, chances)))
        return answers

    def save(self, file: FilePath) -> None:
        """Write the tagger to one file."""
        guesser = self._emissions.guesser
        content = {
            "tagset": self.tagset,
            "settings": asdict(self.settings),
            "lexicon": self._emissions.lexicon.to_dict(),
            "states": self._states.to_dict(),
            "guesser": guesser.to_dict() if guesser else None,
        }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read a tagger that `save` wrote."""
        return storage.load(file, KIND, cls._from_dict)

    @classmethod
    def shipped(cls, tagset: str = "penn") -> Self:
        """Return the English tagger trained on UD English EWT, for "penn" or "universal" tags."""
        return cls.load(hmm_datasets.embedded(SHIPPED[tagset_named(tagset)]))

    def __repr__(self) -> str:
        sizes = f"{len(self.tags)} tags, {self.hmm.n_states} states, {len(self.vocabulary):,} words"
        return f"<{type(self).__name__}: {sizes}>"

    @classmethod
    def _from_dict(cls, content: dict[str, Any]) -> Self:
        settings = Settings(**content["settings"])
        lexicon = Lexicon.from_dict(content["lexicon"])
        states = States.from_dict(content["states"], lexicon, settings)
        guesser = Guesser.from_dict(content["guesser"], lexicon) if settings.guess else None
        emissions = Emissions(lexicon, states, guesser, settings.pseudocount)
        return cls(emissions, settings, tagset_named(content["tagset"]))

    @cached_property
    def _tag_names(self) -> NDArray[np.object_]:
        return np.array(self.tags, object)[self._states.tags]

    def _batches(self, sentences: Iterable[Iterable[str]]) -> Iterable[list[list[str]]]:
        return batches(sentences, BATCH_CELLS // max(len(self.tags), 50))

    def _index(self, sentences: Sequence[Sequence[str]]) -> Tokens:
        return index_tokens(sentences, respell=self.settings.guess)

    def _evidence(self, sentences: Sequence[Sequence[str]]) -> Likelihoods:
        tokens = self._index(sentences)
        rows = Sequences.packed(tokens.index, tokens.lengths)
        return Likelihoods(self._emissions.table(tokens), rows)

    def _tag(self, sentences: Iterable[Iterable[str]], *, confidence: bool) -> list[list[Any]]:
        tagged = []
        for batch in self._batches(sentences):
            evidence = self._evidence(batch)
            path = self.hmm.viterbi(evidence).states.values
            columns = [iter(self._tag_names[path].tolist())]
            if confidence:
                columns.append(iter(self._confidences(evidence, path).tolist()))
            with _collector_paused():
                # Each sentence's words come first, so `zip` takes just its share of the columns.
                tagged += [list(zip(words, *columns, strict=False)) for words in batch]
        return tagged

    def _confidences(self, evidence: Likelihoods, path: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the tempered posterior of each state on `path`."""
        posterior = np.empty(len(path))
        for first, block in self.hmm.smooth_blocks(evidence):
            steps = slice(first, first + len(block))
            posterior[steps] = block[np.arange(len(block)), path[steps]].clip(max=1)
        with np.errstate(divide="ignore", over="ignore"):
            odds_against = ((1 - posterior) / posterior) ** (1 / self.settings.temperature)
        return np.asarray(1 / (1 + odds_against))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Spare a burst of new tuples the search for cycles, which can take longer than the tagging."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
