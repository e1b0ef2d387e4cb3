"""The tagger: training it, and asking the core for paths and posteriors over its states."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from numbers import Integral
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
from applications.pos.counts import count_pairs
from applications.pos.guesser import guesser_from_dict, guesser_to_dict, learn_weights
from applications.pos.lexicon import UNKNOWN, Lexicon
from applications.pos.migration import relearn_guesser
from applications.pos.neighbours import NO_WEIGHTS, checked_weights
from applications.pos.settings import Settings
from applications.pos.spans import inner_labels, mark_spans, outer_tag
from applications.pos.states import States
from applications.pos.symbols import as_words, batches, index_tokens, number
from applications.pos.word_scores import WordScores
from hmmcore import HMM, InputError, Likelihoods, Sequences, storage
from hmmcore.support import FilePath, Floats, Ints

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

    def __init__(self, emissions: WordScores, settings: Settings, tagset: Tagset) -> None:
        tags, tag_of_label = number(list(map(outer_tag, emissions.lexicon.tags)))
        self.tags, self.tagset, self.settings = tuple(tags), tagset, settings
        self._scores, self._lexicon = emissions, emissions.lexicon
        self._hmm = emissions.states.chain(self._lexicon, settings)
        # These two have an entry for each state.
        self._tag_numbers = tag_of_label[emissions.states.tags]
        self._tag_names = np.array(tags, object)[self._tag_numbers]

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
        if not any(tags):
            raise InputError("there are no tagged words to train on")
        if mark_spans({tag for each in tags for tag in each}):
            tags = list(map(inner_labels, tags))
        tokens = index_tokens(words, respell=settings.guess)
        lexicon, numbers = Lexicon.count(tokens, list(chain.from_iterable(tags)))
        states = States.count(tokens, numbers, lexicon, settings)
        counts = count_pairs(tokens.index, numbers, (len(tokens.forms), len(lexicon.tags)))
        weights = None
        if settings.guess:
            weights = learn_weights(tokens.forms, tokens.initial, counts, lexicon)
        guesser = guesser_from_dict(weights, lexicon)
        scores = WordScores(lexicon, states, guesser, NO_WEIGHTS, settings)
        tagset = sentences.tagset if isinstance(sentences, Corpus) else tagset_of(lexicon.tags)
        tagger = cls(scores, settings, tagset)
        if settings.neighbours:
            scores.learn_neighbours(tokens, numbers, tagger.hmm)
        return tagger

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
        return self._lexicon.words

    @property
    def english(self) -> bool:
        """Whether it was trained on English, which decides how `tag_text` splits a text."""
        return "the" in self.vocabulary[:20]

    def likelihoods(self, words: Iterable[str]) -> Likelihoods:
        """Return the evidence that each word of a sentence gives for each state of `hmm`."""
        return self._scores.of_sentence(as_words(words))

    def knows(self, sentences: Iterable[Iterable[str]]) -> NDArray[np.bool_]:
        """Return, for all the tokens in turn, whether training saw the word."""
        known = [np.empty(0, np.bool_)]
        for batch in self._batches(sentences):
            tokens = index_tokens(batch, respell=self.settings.guess)
            known.append((self._lexicon.find(tokens.forms) != UNKNOWN)[tokens.index])
        return np.concatenate(known)

    def tag(self, tokens: Iterable[str]) -> list[tuple[str, str]]:
        """Return the (word, tag) pairs of a sentence's most probable tagging."""
        words = as_words(tokens)
        path = self._hmm.viterbi(self._scores.of_sentence(words)).states
        return list(zip(words, self._tag_names.take(path).flat))  # noqa: B905 (`strict` is slow)

    def tag_sents(
        self, sentences: Iterable[Iterable[str]], *, threads: int | None = None
    ) -> list[list[tuple[str, str]]]:
        """Tag many sentences, which is quicker than calling `tag` for each."""
        return self._tag(sentences, threads, confidence=False)

    def tag_text(self, text: str) -> list[list[tuple[str, str]]]:
        """Split raw text into sentences and words, and tag them."""
        from applications.pos.text import tokenize

        return self.tag_sents(tokenize(text, english=self.english))

    def tag_with_confidence(self, tokens: Iterable[str]) -> list[tuple[str, str, float]]:
        """Tag as `tag` does, and add to each pair the probability that the tag is right."""
        return self.tag_sents_with_confidence([tokens])[0]

    def tag_sents_with_confidence(
        self, sentences: Iterable[Iterable[str]], *, threads: int | None = None
    ) -> list[list[tuple[str, str, float]]]:
        """Do `tag_with_confidence` for many sentences at once."""
        return self._tag(sentences, threads, confidence=True)

    def tag_probabilities(self, tokens: Iterable[str]) -> NDArray[np.float64]:
        """Return the posterior of every tag at every word: words by `tags`."""
        words = as_words(tokens)
        posterior = np.zeros((len(words), len(self.tags)))
        for first, block in self.hmm.smooth_blocks(self.likelihoods(words)):
            steps, states = block.nonzero()
            np.add.at(posterior, (first + steps, self._tag_numbers[states]), block[steps, states])
        return posterior

    def best_taggings(self, tokens: Iterable[str], n: int = 5) -> list[Tagging]:
        """Return the `n` most probable taggings, best first; fewer if the words allow no more."""
        return self.best_taggings_sents([tokens], n)[0]

    def best_taggings_sents(
        self, sentences: Iterable[Iterable[str]], n: int = 5
    ) -> list[list[Tagging]]:
        """Do `best_taggings` for many sentences at once."""
        if not isinstance(n, Integral) or n < 1:
            raise InputError(f"n must be a whole number of at least 1, not {n!r}")
        answers = []
        for batch in self._batches(sentences):
            if n * (longest := max(map(len, batch))) > MAX_RANKED:
                raise InputError(
                    f"{n:,} taggings of a sentence of {longest:,} tokens are too many; "
                    f"ask for at most {MAX_RANKED // longest:,}"
                )
            evidence = self._scores.of_text(batch)
            totals = self.hmm.log_likelihood(evidence)
            for paths, total in zip(self.hmm.best_paths(evidence, n), totals, strict=True):
                chances = np.exp([path.log_prob - total for path in paths]).clip(max=1).tolist()
                tags = [tuple(self._tag_names[path.states]) for path in paths]
                answers.append(list(map(Tagging, tags, chances)))
        return answers

    def save(self, file: FilePath) -> None:
        """Write the tagger to one file."""
        content = {
            "tagset": self.tagset,
            "settings": asdict(self.settings),
            "lexicon": self._lexicon.to_dict(),
            "states": self._scores.states.to_dict(),
            "guesser": guesser_to_dict(self._scores.guesser),
            "neighbours": self._scores.neighbours,
        }
        storage.save(file, KIND, content)

    @classmethod
    def load(cls, file: FilePath) -> Self:
        """Read a tagger that `save` wrote."""
        return storage.load(file, KIND, cls._from_dict, migrations={1: relearn_guesser})

    @classmethod
    def shipped(cls, tagset: str = "penn") -> Self:
        """Return the English tagger for "penn" or "universal" tags, trained on EWT and MASC."""
        return cls.load(hmm_datasets.embedded(SHIPPED[tagset_named(tagset)]))

    def __repr__(self) -> str:
        sizes = f"{len(self.tags)} tags, {self.hmm.n_states} states, {len(self.vocabulary):,} words"
        return f"<{type(self).__name__}: {sizes}>"

    @classmethod
    def _from_dict(cls, content: dict[str, Any]) -> Self:
        # A file need not mention neighbours, and then its tagger does without.
        settings = Settings(**{"neighbours": False} | content["settings"])
        neighbours = checked_weights(content.get("neighbours", NO_WEIGHTS))
        lexicon = Lexicon.from_dict(content["lexicon"])
        states = States.from_dict(content["states"], lexicon, settings)
        guesser = guesser_from_dict(content["guesser"], lexicon)
        scores = WordScores(lexicon, states, guesser, neighbours, settings)
        return cls(scores, settings, tagset_named(content["tagset"]))

    @cached_property
    def _twins(self) -> Ints:
        """For each state, the other of its class and tag (a span goes on or ends), or itself."""
        _, kinds = number(list(zip(self._scores.states.classes, self._tag_numbers, strict=True)))
        own = np.arange(len(kinds))
        others = np.bincount(kinds, own).astype(np.intp)[kinds] - own
        return np.where(np.bincount(kinds)[kinds] == 2, others, own)

    def _batches(self, sentences: Iterable[Iterable[str]]) -> Iterable[list[list[str]]]:
        return batches(sentences, BATCH_CELLS // max(len(self.tags), 50))

    def _tag(
        self, sentences: Iterable[Iterable[str]], threads: int | None, *, confidence: bool
    ) -> list[list[Any]]:
        tagged = []
        for batch in self._batches(sentences):
            evidence = self._scores.of_text(batch)
            path = self.hmm.viterbi(evidence, threads=threads).states.values
            columns: list[Iterator[Any]] = [self._tag_names.take(path).flat]
            if confidence:
                columns.append(iter(self._confidences(evidence, path).tolist()))
            tagged += [list(zip(words, *columns)) for words in batch]  # noqa: B905 (each takes its share)
        return tagged

    def _confidences(self, evidence: "Likelihoods[Sequences]", path: Ints) -> Floats:
        """Return the tempered posterior of each tag on `path`."""
        posterior = np.empty(len(path))
        twins = self._twins
        for first, block in self.hmm.smooth_blocks(evidence):
            steps, own = np.arange(len(block)), path[first : first + len(block)]
            twin = np.where(twins[own] == own, 0, block[steps, twins[own]])
            posterior[first + steps] = (block[steps, own] + twin).clip(max=1)
        with np.errstate(divide="ignore", over="ignore"):
            odds_against = ((1 - posterior) / posterior) ** (1 / self.settings.temperature)
        return np.asarray(1 / (1 + odds_against))
