"""Rebuild the two shipped English taggers from the training part of UD English EWT.

Run `python datasets/train_taggers.py`. EWT is downloaded if it is not on disk. Its development and
test parts stay unseen, so that anyone can score the shipped taggers on them.
"""

import hmm_datasets
from applications.pos.evaluate import evaluate_tagger
from applications.pos.model import SHIPPED, TaggingModel
from applications.pos.read import read_corpus


def main() -> None:
    """Train and save each tagger, and print its size and its development score."""
    for tagset, name in SHIPPED.items():
        file = hmm_datasets.location(name)
        file.parent.mkdir(exist_ok=True)
        TaggingModel.train(read_corpus("ewt-train", tagset)).save(file)
        result = evaluate_tagger(TaggingModel.load(file), read_corpus("ewt-dev", tagset))
        print(f"{file.name}: {file.stat().st_size / 1e6:.2f} MB, {result.accuracy:.2%} on ewt-dev")


if __name__ == "__main__":
    main()
