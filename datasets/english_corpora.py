"""The English text that the shipped tokenizer and taggers learn from: EWT and MASC."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

import hmm_datasets
from applications.pos import read_corpus


@dataclass(frozen=True)
class Word:
    """A word of EWT. `head` is the place of the word that it depends on, or -1."""

    form: str
    upos: str
    xpos: str
    head: int
    relation: str


@dataclass(frozen=True)
class Sentence:
    """A sentence of EWT, as it was written and as its annotators split it."""

    text: str
    words: list[Word]


def ewt_paragraphs(part: str) -> list[list[Sentence]]:
    """Return the paragraphs of EWT's "train", "dev" or "test" part."""
    file = hmm_datasets.fetch("ewt") / f"en_ewt-ud-{part}.conllu"
    paragraphs: list[list[Sentence]] = []
    for block in file.read_text(encoding="utf-8").strip().split("\n\n"):
        if "# newpar" in block or "# newdoc" in block:
            paragraphs.append([])
        rows = [line.split("\t") for line in block.split("\n") if re.match(r"\d+\t", line)]
        words = [Word(row[1], row[3], row[4], int(row[6]) - 1, row[7]) for row in rows]
        paragraphs[-1].append(Sentence(re.findall("^# text = (.*)", block, re.MULTILINE)[0], words))
    return paragraphs


def masc_sentences() -> Iterator[list[tuple[str, str]]]:
    """Yield MASC's tagged sentences, apart from those that the taggers are scored on.

    Its Wall Street Journal files are also in the treebank sample, and so are left out. So are the
    sentences of the embedded sample.
    """
    sample = {"".join(word for word, _ in sentence) for sentence in read_corpus("masc")}
    with zipfile.ZipFile(hmm_datasets.fetch("masc-full")) as archive:
        for name in sorted(archive.namelist()):
            if re.fullmatch(r"masc_tagged/\w+/(?!wsj).*\.txt", name):
                for line in archive.read(name).decode(errors="replace").split("\n"):
                    pairs = [item.rpartition("_")[::2] for item in line.split()]
                    whole = pairs and all(word and tag for word, tag in pairs)
                    if whole and "".join(word for word, _ in pairs) not in sample:
                        yield pairs


def as_text(words: list[str]) -> str:
    """Join tokens as they would have been written."""
    text = re.sub(r"(?:``|\")\s(.*?)\s(?:''|\")", r'"\1"', " ".join(words))
    text = re.sub(r" (?=[,.;:!?%)\]](?!\w)|n't|'(?:s|m|d|re|ve|ll)\b|'')", "", text)
    return re.sub(r"(?<=[(\[$])\s|(?<=``)\s", "", text)
