"""The tagging demo: train on most of a corpus, and tag the rest."""

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.pos.evaluate import evaluate_baseline, evaluate_tagger
from applications.pos.glossary import tag_meanings
from applications.pos.model import TaggingModel
from applications.pos.plot import plot_tag_probabilities
from applications.pos.read import read_named
from applications.pos.settings import Settings

EXAMPLES = (
    "She plans to back the plans when she comes back. "
    "The slithy toves gyred and gimbled in the wabe."
)
N_SHOWN, SHORT = 4, range(8, 19)
GOOD = 0.5  # The share of the baseline's mistakes that a good tagger avoids.


def run(download: bool = False) -> DemoResult:
    """Train and score a tagger on the treebank if it is on disk, and otherwise on MASC."""
    name = "treebank" if download or hmm_datasets.locate("treebank") else "masc"
    train, test = read_named(name).split(0.1)
    tagger = TaggingModel.train(train)
    result = evaluate_tagger(tagger, test)
    textbook = evaluate_tagger(TaggingModel.train(train, Settings.textbook()), test)
    baseline = evaluate_baseline(train, test)
    examples = tagger.tag_text(EXAMPLES)
    # The first short test sentences, whether the tagger gets them right or not.
    shown = [sentence for sentence in test if len(sentence) in SHORT][:N_SHOWN]
    tagged = [*examples, *tagger.tag_sents([word for word, _ in each] for each in shown)]
    truth = [[tag for _, tag in sentence] for sentence in shown]
    picture = plot_tag_probabilities(tagger, [word for word, _ in examples[0]])
    drawn = [label.get_text() for label in picture.axes[0].get_xticklabels()]
    used = {tag for each in tagged for _, tag in each}.union(*truth, drawn)
    fewer = 1 - (1 - result.accuracy) / (1 - baseline.accuracy)

    dataset = hmm_datasets.CATALOGUE[name]
    return DemoResult(
        title="Part-of-speech tagging",
        question="Which part of speech is each word of a sentence?",
        data=dataset.title + (" (embedded sample)" if name == "masc" else ""),
        credit=dataset.credit,
        method=(
            f"An HMM with {tagger.hmm.n_states} states for {len(tagger.tags)} tags, which guesses "
            f"new words from their spelling. Trained on the first {len(train):,} sentences and "
            f"scored on the last {len(test):,} ({len(result.truth):,} tokens)."
        ),
        scores=[
            Score(
                "Accuracy",
                f"{result.accuracy:.1%}",
                f"{baseline.accuracy:.1%} (each word's commonest tag)",
            ),
            Score(
                "Accuracy on new words",
                f"{result.unknown_accuracy:.1%}",
                f"{textbook.unknown_accuracy:.1%} (textbook HMM)",
            ),
        ],
        figures={
            "accuracy": result.accuracy,
            "known_accuracy": result.known_accuracy,
            "unknown_accuracy": result.unknown_accuracy,
            "baseline_accuracy": baseline.accuracy,
            "textbook_accuracy": textbook.accuracy,
            "tokens": len(result.truth),
        },
        pictures=[
            Illustration(
                "pos",
                picture,
                'The probability of each tag, given the whole sentence. "Plans" and "back" each '
                "occur twice, and only their neighbours distinguish the uses.",
            )
        ],
        notes=[
            f"The tagger is at least 99% sure of {result.sure.mean():.0%} of the tokens, and "
            f"{result.sure_accuracy:.1%} of those are right."
        ],
        answer=(
            f"It tags {result.accuracy:.1%} of the words in unseen sentences correctly, which is "
            f"{'good' if fewer > GOOD else 'modest'}: it makes {fewer:.0%} fewer mistakes than "
            "giving each word its commonest tag."
        ),
        terms=tag_meanings(sorted(used)),
        tagged_sentences=tagged,
        true_tags=[*[None] * len(examples), *truth],
    )
