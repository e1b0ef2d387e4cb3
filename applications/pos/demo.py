"""The tagging demo: train on most of a corpus, and tag the rest."""

import hmm_datasets
from applications.demo_result import DemoResult, Illustration, Score
from applications.pos.evaluate import evaluate_baseline, evaluate_tagger
from applications.pos.model import TaggingModel
from applications.pos.plot import plot_tag_probabilities
from applications.pos.read import read_named
from applications.pos.settings import Settings

EXAMPLES = (
    "She plans to back the plans that investors sent back last week. "
    "The slithy toves gyred and gimbled in the wabe."
)


def run(download: bool = False) -> DemoResult:
    """Train and score a tagger on the treebank if it is on disk, and otherwise on MASC."""
    name = "treebank" if download or hmm_datasets.locate("treebank") else "masc"
    train, test = read_named(name).split(0.1)
    tagger = TaggingModel.train(train)
    result = evaluate_tagger(tagger, test)
    textbook = evaluate_tagger(TaggingModel.train(train, Settings.textbook()), test)
    baseline = evaluate_baseline(train, test)
    examples = tagger.tag_text(EXAMPLES)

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
                plot_tag_probabilities(tagger, [word for word, _ in examples[0]]),
                'The probability of each tag, given the whole sentence. "Plans" and "back" each '
                "occur twice, and only their neighbours tell the uses apart.",
            )
        ],
        notes=[
            f"The tagger is at least 99% sure of {result.sure.mean():.0%} of the tokens, and "
            f"{result.sure_accuracy:.1%} of those are right."
        ],
        tagged_sentences=examples,
    )
