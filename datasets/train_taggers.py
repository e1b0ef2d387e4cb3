"""Rebuild the two shipped English taggers from UD English EWT and MASC.

Run `python datasets/train_taggers.py`. EWT's test part, the treebank sample and the embedded MASC
sample stay unseen, so that anyone can score the shipped taggers on them. The constants below were
chosen with EWT's development part held out.
"""

import random
import re
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from english_corpora import Sentence, ewt_paragraphs, masc_sentences

import hmm_datasets
from applications.pos import Corpus, TaggingModel, tokenize
from applications.pos.corpus import Tagset
from applications.pos.model import SHIPPED

Tagged = list[tuple[str, str]]

EWT_WEIGHT = 2  # Copies of EWT, in each of its two forms, so that MASC does not outweigh it.
DOUBT = 1e-5  # Added to the teacher's probabilities, which are 0 for tags that it dropped.
ROUNDS = 4  # Of EM, to learn how MASC's tags relate to EWT's.
GUILLEMETS, ITALICS = 0.05, 0.005  # The shares of sentences that are rewritten with these marks.
MENTION = re.compile(r"@[A-Za-z]\w*")
ADJECTIVE = {"xpos": "JJ", "upos": "ADJ"}
NAME = {"xpos": "NNP", "upos": "PROPN"}
PENN = {(";", ","): ":", ("--", ","): ":"}  # EWT departs from the Penn Treebank's tags on these.


def rejoined(sentence: Sentence, tagset: Tagset) -> Tagged:
    """Join the words that EWT splits and our tokenizer does not, such as "15", "-" and "year"."""
    words = sentence.words
    ours = (len(token) for tokens in tokenize(sentence.text) for token in tokens)
    cuts = set(accumulate(ours))
    tagged, begin = [], 0
    for end, at in enumerate(accumulate(len("".join(word.form.split())) for word in words), 1):
        if at in cuts or end == len(words):
            parts = words[begin:end]
            if len(parts) > 1 and any(part.form == "-" for part in parts[1:-1]):
                whole = "".join(part.form for part in parts)
                tagged.append((whole, _tag_of(sentence, begin, end, tagset)))
            else:
                tagged += [(part.form, getattr(part, tagset)) for part in parts]
            begin = end
    return tagged


def _tag_of(sentence: Sentence, begin: int, end: int, tagset: Tagset) -> str:
    """Return the tag of a hyphenated word: its head's, or an adjective's if it modifies a noun."""
    parts = [part for part in sentence.words[begin:end] if part.form != "-"]
    head = next((part for part in reversed(parts) if not begin <= part.head < end), parts[-1])
    modifies = head.relation in ("amod", "compound") and head.upos not in ("PROPN", "NUM")
    return ADJECTIVE[tagset] if modifies else str(getattr(head, tagset))


def retagged(masc: list[Tagged], teacher: TaggingModel) -> list[Tagged]:
    """Give MASC the tags that EWT would, with the help of a tagger trained on EWT.

    MASC's own tag, which is often a machine's, counts as a noisy reading of the right one, and EM
    learns the noise. On punctuation and "to" the two corpora differ by design, so the teacher
    decides alone. The result is model-labelled.
    """
    words = [[word for word, _ in sentence] for sentence in masc]
    prior = np.concatenate([teacher.tag_probabilities(each).astype(np.float32) for each in words])
    prior += DOUBT
    names, own = np.unique([tag[:4] for each in masc for _, tag in each], return_inverse=True)
    belief = prior
    for _ in range(ROUNDS):
        noise = np.full((len(names), len(teacher.tags)), 0.01, np.float32)
        np.add.at(noise, own, belief / belief.sum(axis=1, keepdims=True))
        belief = prior * (noise / noise.sum(axis=0))[own]
    choices = zip(prior.argmax(axis=1), belief.argmax(axis=1), strict=True)

    def tag(word: str) -> str:
        alone, helped = next(choices)
        if MENTION.fullmatch(word):
            return NAME[teacher.tagset]
        differs = word.lower() == "to" or not any(map(str.isalnum, word))
        return teacher.tags[alone if differs else helped]

    return [[(word, tag(word)) for word in each] for each in words]


def restyled(sentences: list[Tagged], tagset: Tagset) -> Iterator[Tagged]:
    """Give a few sentences the marks that the corpora lack: guillemets, and _italics_."""
    rng = random.Random(0)
    mark = [("_", "NFP" if tagset == "xpos" else "PUNCT")]
    for sentence in sentences:
        chance = rng.random()
        if chance < GUILLEMETS and [word for word, _ in sentence].count('"') == 2:
            quotes = iter("«»")
            yield [(next(quotes) if word == '"' else word, tag) for word, tag in sentence]
        elif chance < ITALICS and sentence[at := rng.randrange(len(sentence))][0].isalpha():
            yield [*sentence[:at], *mark, sentence[at], *mark, *sentence[at + 1 :]]
        else:
            yield sentence


def train(tagset: Tagset, parts: tuple[str, ...] = ("train", "dev")) -> TaggingModel:
    """Train one of the shipped taggers, on these parts of EWT and on MASC."""
    ewt = [each for part in parts for paragraph in ewt_paragraphs(part) for each in paragraph]
    # Its two forms: with words as CoNLL-U input has them, and as our tokenizer gives them.
    split = [[(word.form, getattr(word, tagset)) for word in each.words] for each in ewt]
    joined = [rejoined(sentence, tagset) for sentence in ewt]
    teacher = TaggingModel.train(Corpus(split[::3] + joined[1::3] + joined[2::3], tagset))
    sentences = (split + joined) * EWT_WEIGHT + retagged(list(masc_sentences()), teacher)
    sentences = [[(word, PENN.get((word, tag), tag)) for word, tag in each] for each in sentences]
    return TaggingModel.train(Corpus(list(restyled(sentences, tagset)), tagset))


def main() -> None:
    """Train and save each tagger, and print its size."""
    for tagset, name in SHIPPED.items():
        file = hmm_datasets.location(name)
        (tagger := train(tagset)).save(file)
        print(f"{file.name}: {tagger}, {file.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
