"""Rebuild the shipped tokenizer: the habits of English words, and the clues to a sentence's end.

Run `python datasets/train_tokenizer.py`, and then `train_taggers.py`, which uses it.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, pairwise

from english_corpora import as_text, ewt_paragraphs, masc_sentences
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import hmm_datasets
from applications.pos import boundaries
from applications.pos.boundaries import (
    ABBREVIATION,
    CLIPPED,
    NAME,
    ORDINARY,
    STARTER,
    TITLE,
    Piece,
    Splitter,
)
from hmmcore import storage

# The corpora have too few abbreviations of newspapers, so these add to the ones that they show.
TITLES = "mr mrs ms mx messrs dr drs prof rev hon gen col lt sgt capt adm gov sen sens rep reps \
pres fr rt supt det pvt mt ft vs v cf viz e.g i.e approx ca p pp fig figs eq vol ch nos"
OTHERS = "inc corp co cos ltd bros jr sr esq st ave blvd rd dept univ etc al lb lbs oz jan feb mar \
apr jun jul aug sep sept oct nov dec tue tues thu thurs fri ala ariz calif colo conn fla ga ky md \
mich minn neb nev okla tenn va vt wis"
CLITICS = ("n't", "'m", "'re", "'ve", "'ll")
PRONOUNS = ("he", "she", "that", "there", "here", "what", "who", "where", "how")  # With no plural.
FAMILIAR = 3  # A word seen less often stands in for the words that were never seen.
EDITED = 0.35  # The share of MASC's well-formed sentences that join EWT's web text.
OTHER_CASE = 0.1  # The share of paragraphs that are also learned in lower case, and in capitals.
ABBREVIATED = 29  # One edited sentence in so many is made to end in an abbreviation.
CAUTION = 1.0  # Log-odds against an end with no stop: cutting a name is worse than a run-on.
LOOSENESS = 1.0  # The inverse weight of the L1 penalty, chosen on EWT's development part.


def learn_habits(sentences: list[list[str]]) -> dict[str, str]:
    """Return what the text shows of each familiar word: its usual case, or that it is cut short."""
    seen = Counter(word.lower() for words in sentences for word in words)
    opens = Counter(words[0].lower() for words in sentences if words[0][0].isupper())
    inside = Counter(
        word for words in sentences for last, word in pairwise(words) if last.isalpha()
    )
    habits = {}
    for word, count in seen.items():
        if count >= FAMILIAR and word.isalpha():
            capital, lower = inside[word.capitalize()] + inside[word.upper()], inside[word]
            starts = opens[word] >= max(10, 3 * capital)
            habits[word] = STARTER if starts else NAME if capital > lower else ORDINARY
            if seen[word + "."] > count / 100 and 1 < len(word) < 5:  # Such as "no" and "sat".
                habits[word] = CLIPPED
        elif re.fullmatch(r"[a-z.]+[a-z]\.", word) and count > max(1, seen[word[:-1]]):
            habits[word] = ABBREVIATION
    beginnings = {word[:size] for word in habits if word.isalpha() for size in (2, 3, 4)}
    listed = {f"{word}.": ABBREVIATION for word in OTHERS.split()}
    listed |= {f"{word}.": TITLE for word in TITLES.split()}
    return dict(sorted((dict.fromkeys(beginnings, CLIPPED) | habits | listed).items()))


def learn_contractions(ewt: list[list[str]], others: list[list[str]]) -> dict[str, int]:
    """Return where to cut the contractions that, without their apostrophe, are no other word."""
    whole = Counter(word.lower() for words in ewt for word in words)
    elsewhere = Counter(word.lower() for words in others for word in words)
    pairs = Counter((a.lower(), b.lower()) for words in ewt + others for a, b in pairwise(words))
    cuts = {}
    for (host, clitic), count in pairs.items():
        joined, split = host + clitic.replace("'", ""), pairs[host, clitic.replace("'", "")]
        if clitic == "'s":  # With this one, most are plurals or verbs: "dogs", "lets".
            rare = whole[joined] + elsewhere[joined] < count / 20
            wanted = (split >= FAMILIAR and rare) or host in PRONOUNS
        else:
            wanted = clitic in CLITICS and count >= FAMILIAR and whole[joined] <= split
        if wanted and host.isalpha():
            cuts[joined] = len(host)
    return dict(sorted(cuts.items()))


def examples(paragraph: list[str], splitter: Splitter) -> Iterator[tuple[list[str], bool]]:
    """Yield the clues at each gap of a paragraph, and whether a sentence ends there."""
    sentence: list[Piece] = []
    for text in paragraph:
        pieces = splitter.pieces(text)
        for place, piece in enumerate(pieces):
            if sentence and boundaries.is_candidate(sentence[-1], piece):
                yield boundaries.clues(sentence, piece), place == 0
            sentence = [*sentence, piece] if place else [piece]


def learn_weights(paragraphs: list[list[str]], splitter: Splitter) -> dict[str, float]:
    """Fit the logistic regression, and return the weights that are not zero."""
    chance = random.Random(0).random
    found = [example for paragraph in paragraphs for example in examples(paragraph, splitter)]
    # Hiding the abbreviations teaches it what one looks like that it has never seen.
    habits = {word: habit for word, habit in splitter.habits.items() if word[-1] != "."}
    clipped = {word[:-1] for word in splitter.habits if word[-1] == "."}
    habits = {w: CLIPPED if w in clipped and len(w) < 5 else h for w, h in habits.items()}
    naive = Splitter(habits, splitter.contractions, {})
    for paragraph in paragraphs:
        for clues, ends in examples(paragraph, naive) if "." in "".join(paragraph) else ():
            if "mark ." in clues and any(f"word {word} ." in clues for word in clipped):
                found.append(([clue for clue in clues if not clue.startswith("word")], ends))
        for change in (str.lower, str.upper):
            if chance() < OTHER_CASE:
                found += examples(list(map(change, paragraph)), splitter)
    names = DictVectorizer()
    table = names.fit_transform(dict.fromkeys(clues, 1) for clues, _ in found)
    table.indices, table.indptr = table.indices.astype("int32"), table.indptr.astype("int32")
    fit = LogisticRegression(
        C=LOOSENESS, l1_ratio=1, solver="liblinear", fit_intercept=False, random_state=0, tol=1e-3
    ).fit(table, [ends for _, ends in found])
    weights = dict(zip(names.feature_names_, fit.coef_[0].tolist(), strict=True))
    weights[boundaries.UNPUNCTUATED] -= CAUTION
    weights["mark :"] -= CAUTION
    return {name: round(weight, 2) for name, weight in weights.items() if round(weight, 2)}


def main() -> None:
    """Learn the tokenizer and save it."""
    ewt = ewt_paragraphs("train")
    ewt_words = [[word.form for word in each.words] for paragraph in ewt for each in paragraph]
    masc = [[word for word, _ in sentence] for sentence in masc_sentences()]
    habits, contractions = learn_habits(ewt_words + masc), learn_contractions(ewt_words, masc)

    edited = [as_text(words) for words in masc if is_edited(words, habits)]
    endings = cycle(word for word, habit in habits.items() if habit == ABBREVIATION)
    for at in range(0, len(edited), ABBREVIATED):
        ending = next(endings)
        edited[at] = f"{edited[at][:-1]} {ending.upper() if '.' in ending[:-1] else ending.title()}"
    paragraphs = [[sentence.text for sentence in paragraph] for paragraph in ewt]
    paragraphs += [edited[at : at + 5] for at in range(0, len(edited), round(5 / EDITED))]
    weights = learn_weights(paragraphs, Splitter(habits, contractions, {}))

    file = hmm_datasets.location(boundaries.SHIPPED)
    content = {"habits": habits, "contractions": contractions, "weights": weights}
    storage.save(file, boundaries.KIND, content)
    print(f"{file.name}: {len(habits):,} words, {len(contractions)} contractions, ", end="")
    print(f"{len(weights):,} weights, {file.stat().st_size / 1e6:.2f} MB")


def is_edited(words: list[str], habits: dict[str, str]) -> bool:
    """Tell whether MASC's own sentence splitter, which makes mistakes, found a whole sentence."""
    stops = [place for place, word in enumerate(words) if word in ".?!"]
    whole = len(words) > 3 and words[0][0].isupper() and stops == [len(words) - 1]
    return whole and words[-2].lower() + "." not in habits


if __name__ == "__main__":
    main()
