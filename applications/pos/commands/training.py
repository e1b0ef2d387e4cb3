"""`hmm pos train`."""

from pathlib import Path

from applications import options, pos
from applications.pos.commands.shared import (
    CorpusArgument,
    TagColumn,
    TagsetOption,
    Textbook,
    all_files,
    read_tagged,
)
from applications.terminal import say, say_json


def train(
    corpus: CorpusArgument,
    output: options.SaveModel,
    tagset: TagsetOption = None,
    tag_column: TagColumn = None,
    textbook: Textbook = False,
    threads: options.Threads = None,  # Training needs one, which any limit allows.
    as_json: options.Json = False,
) -> None:
    """Train a tagger on tagged sentences, in any language."""
    options.check_outputs(all_files(map(Path, corpus)), output, writes=[".hmm"])
    sentences = read_tagged(corpus, tagset, tag_column)
    tagger = pos.TaggingModel.train(sentences, pos.Settings.textbook() if textbook else None)
    tagger.save(output)
    sizes = {
        "sentences": len(sentences),
        "tokens": sum(map(len, sentences)),
        "words": len(tagger.vocabulary),
        "tags": len(tagger.tags),
        "states": tagger.hmm.n_states,
    }
    if as_json:
        say_json({"model": output, "tagset": tagger.tagset, **sizes})
    else:
        say(f"Saved {output}: " + ", ".join(f"{size:,} {name}" for name, size in sizes.items()))
