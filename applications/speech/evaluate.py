"""Scoring a word recogniser: on held-out recordings, or on speakers left out in turn."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from applications.recognition.evaluation import Evaluation, WordErrors
from applications.recognition.held_out import to_score
from applications.speech.corpus import Corpus, Example, read_examples
from applications.speech.model import NO_WORD, Recognition, WordRecognizer
from applications.speech.parts import OTHER
from applications.speech.read import RATE
from hmmcore import InputError, InputWarning
from hmmcore.support import progress

MAX_FOLDS = 10  # With more speakers than this, several are left out at a time,
N_FOLDS = 5  # in this many folds.
_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {name: str(digit) for digit, name in enumerate(_NAMES)}


def evaluate_recognizer(
    recognizer: WordRecognizer, corpus: Corpus, *, threads: int | None = None
) -> Evaluation:
    """Score a recogniser, word by word, on a folder, a table of transcripts or a list of `Clip`s.

    "No word" is right for noise and for words outside the vocabulary, and otherwise wrong. Letter
    case is ignored, and "seven" matches "7".

    Recordings that trained it are left out. If all did, they are scored, and `held_out` is false.
    """
    examples = read_examples(corpus)
    labels = {word for example in examples for word in example.words} - {OTHER}
    spell = _speller(recognizer.words)
    if outside := sorted(label for label in labels if spell(label) is None):
        if len(outside) == len(labels):
            raise InputError(
                f"the recordings have labels such as {outside[0]!r}, and none has one of the "
                f"model's words: {', '.join(recognizer.words[:20])}"
            )
        message = f'not in the vocabulary, so "no word" is right: {", ".join(outside[:20])}'
        warnings.warn(message, InputWarning, stacklevel=2)
    marks = np.array([example.fingerprint for example in examples], np.uint64)
    indices, held_out = to_score(marks, recognizer.trained_on)
    evaluation = _score(recognizer, [examples[i] for i in indices], threads)
    left_out = len(examples) - len(indices)
    return replace(evaluation, groups=(), n_left_out=left_out, held_out=held_out)


def evaluate_by_speaker(
    corpus: Corpus,
    train: Callable[[Corpus], WordRecognizer] = WordRecognizer.train,
    *,
    threads: int | None = None,
) -> Evaluation:
    """Score each speaker with a recogniser that `train` makes from others.

    Up to ten speakers are left out one at a time. More are dealt into five folds.
    """
    examples = read_examples(corpus)
    if unnamed := [e.name for e in examples if e.speaker is None and e.words]:
        raise InputError(
            f"{unnamed[0]}: its speaker is not known; name the files WORD_SPEAKER_TAKE.wav or "
            "WORD/SPEAKER_TAKE.wav, or give the transcripts a column called speaker"
        )
    speakers = sorted({e.speaker for e in examples if e.speaker is not None})
    if len(speakers) < 2:
        raise InputError("there is only one speaker, so none can be left out")
    n_folds = len(speakers) if len(speakers) <= MAX_FOLDS else N_FOLDS
    results = []
    with progress("Leaving out speakers", n_folds) as advance:
        for fold in range(n_folds):
            out = set(speakers[fold::n_folds])
            recognizer = train([e for e in examples if e.speaker not in out])
            results.append(_score(recognizer, [e for e in examples if e.speaker in out], threads))
            advance(1)
    return Evaluation.pooled(results)


def aligned(said: Sequence[str], heard: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """Pair the indices of two strings of words with the fewest edits; None is no partner."""
    edits = np.add.outer(np.arange(len(said) + 1), np.arange(len(heard) + 1)).tolist()
    for i, a in enumerate(said):
        for j, b in enumerate(heard):
            by_gap = 1 + min(edits[i][j + 1], edits[i + 1][j])
            edits[i + 1][j + 1] = min(edits[i][j] + (a != b), by_gap)
    pairs: list[tuple[int | None, int | None]] = []
    i, j = len(said), len(heard)
    while i or j:
        if i and edits[i][j] == edits[i - 1][j] + 1:
            pairs.append((i := i - 1, None))
        elif j and edits[i][j] == edits[i][j - 1] + 1:
            pairs.append((None, j := j - 1))
        else:
            pairs.append((i := i - 1, j := j - 1))
    return pairs[::-1]


def _score(
    recognizer: WordRecognizer, examples: Sequence[Example], threads: int | None
) -> Evaluation:
    """Return an evaluation whose items are pairs of a word said and a word heard."""
    spell, items = _speller(recognizer.words), []
    for example, answers in zip(examples, _hear(recognizer, examples, threads), strict=True):
        said = [word for word in map(spell, example.words) if word is not None]
        heard = [answer for answer in answers if answer.word is not None]
        for i, j in aligned(said, [str(answer.word) for answer in heard]) or [(None, None)]:
            answer = Recognition() if j is None else heard[j]
            true = NO_WORD if i is None else said[i]
            items.append((true, answer.word or NO_WORD, answer.confidence, str(example.speaker)))
    truth, predicted, confidences, speakers = map(list, zip(*items, strict=True))
    known, answered = np.array(truth) != NO_WORD, np.array(predicted) != NO_WORD
    wrong = np.array(truth) != np.array(predicted)
    counts = (wrong & known & answered, known & ~answered, answered & ~known, known)
    errors = WordErrors(*(int(flags.sum()) for flags in counts))
    return Evaluation(
        truth, predicted, known, np.array(confidences), groups=speakers, word_errors=errors
    )


def _hear(
    recognizer: WordRecognizer, examples: Sequence[Example], threads: int | None
) -> Iterator[list[Recognition]]:
    """Yield the answers for each example: of `recognize` for one word, and otherwise of `split`."""
    alone = ((example.samples, RATE) for example in examples if len(example.words) == 1)
    ranked = iter(recognizer.rank(alone, threads=threads))
    for example in examples:
        if len(example.words) == 1:
            yield [next(ranked)]
        else:
            yield recognizer.split((example.samples, RATE), threads=threads)


def _speller(words: Sequence[str]) -> Callable[[str], str | None]:
    """Return a function that gives a label as the vocabulary spells it, or None."""

    def plain(word: str) -> str:
        return _DIGITS.get(word.casefold(), word.casefold())

    spellings = {plain(word): word for word in words}
    return lambda label: label if label in words else spellings.get(plain(label))
