"""Rebuild the shipped recogniser of spoken digits from FSDD, which is downloaded if need be.

    python datasets/train_spoken_digits.py

Takes 0 to 4, FSDD's official test set, are left out, so that the model can be scored on them.
"""

import hmm_datasets
from applications.speech import WordRecognizer, find_clips
from applications.speech.corpus import FSDD_TRAINING_TAKES

COPIES = 7  # FSDD's speakers are six men, and this model is for everyone.


def main() -> None:
    clips = find_clips(hmm_datasets.fetch("fsdd"), FSDD_TRAINING_TAKES)
    file = hmm_datasets.location("spoken-digits-model")
    WordRecognizer.train(clips, copies=COPIES).save(file)
    print(f"{file}: trained on {len(clips):,} recordings, {file.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
