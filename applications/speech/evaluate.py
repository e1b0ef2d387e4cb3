"""Scoring a word recogniser: on held-out recordings, or on each speaker left out in turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from applications.recognition.evaluation import Evaluation
from applications.recognition.held_out import to_score
from applications.speech.corpus import Corpus, Example, read_examples
from applications.speech.model import NO_WORD, Recognition, WordRecognizer
from hmmcore import InputError
from hmmcore.support import progress


def evaluate_recognizer(recognizer: WordRecognizer, corpus: Corpus) -> Evaluation:
    """Score a recogniser on a folder or a list of `Clip`s. "No word" counts as wrong.

    Recordings that trained it are left out. If all did, they are scored, and `held_out` is false.
    """
    examples = read_examples(corpus)
    if {example.word for example in examples}.isdisjoint(recognizer.words):
        raise InputError(
            f"{examples[0].name} is labelled {examples[0].word!r}, and none has one of the "
            f"model's words: {', '.join(recognizer.words[:20])}"
        )
    marks = np.array([example.fingerprint for example in examples], np.uint64)
    indices, held_out = to_score(marks, recognizer.trained_on)
    scored = [examples[i] for i in indices]
    evaluation = _evaluation(scored, recognizer.rank([example.utterance for example in scored]))
    return replace(evaluation, n_left_out=len(examples) - len(scored), held_out=held_out)


def evaluate_by_speaker(
    corpus: Corpus, train: Callable[[Corpus], WordRecognizer] = WordRecognizer.train
) -> Evaluation:
    """Score each speaker with a recogniser that `train` makes from all the others."""
    examples = read_examples(corpus)
    if unnamed := [example.name for example in examples if example.speaker is None]:
        raise InputError(
            f"{unnamed[0]}: its speaker is not known; name the files WORD_SPEAKER_TAKE.wav or "
            "WORD/SPEAKER_TAKE.wav"
        )
    speakers = sorted({str(example.speaker) for example in examples})
    if len(speakers) < 2:
        raise InputError(f"there is only one speaker, {speakers[0]!r}, so none can be left out")
    scored: list[Example] = []
    heard: list[Recognition] = []
    with progress("Leaving out each speaker", len(speakers)) as advance:
        for speaker in speakers:
            recognizer = train([e for e in examples if e.speaker != speaker and e.utterance])
            own = [example for example in examples if example.speaker == speaker]
            scored += own
            heard += recognizer.rank([example.utterance for example in own])
            advance(1)
    return replace(_evaluation(scored, heard), groups=[str(e.speaker) for e in scored])


def _evaluation(examples: Sequence[Example], heard: Sequence[Recognition]) -> Evaluation:
    return Evaluation(
        [example.word for example in examples],
        [NO_WORD if each.word is None else each.word for each in heard],
        np.array([e.word in dict(each.ranking) for e, each in zip(examples, heard, strict=True)]),
        np.array([each.confidence for each in heard]),
    )
