# %% [markdown]
r"""
# Lab 5: Part-of-speech tagging

"Back" is a verb in *back the plan*, a noun in *my back* and an adverb in *come back*. A tagger
gives each word its part of speech, or **tag**. The tags are the hidden states and the words are the
symbols.

**Goals.** In about an hour you will be able to

- measure a tagger against a baseline, without fooling yourself;
- train an HMM from tagged text, and see why plain counting fails;
- handle what training never saw: new pairs of tags, and new words;
- use the posterior to tell which tags to trust.

You need Viterbi and smoothing from lab 1, and count-and-divide from lab 3.
"""

# %%
from collections import Counter

import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications.pos import (
    Settings,
    TaggingModel,
    evaluate_baseline,
    evaluate_tagger,
    plot_tag_probabilities,
    read_corpus,
)
from hmmcore import Sequences, fit_supervised
from labkit import check, plot_scores, set_up

set_up()

# %% [markdown]
r"""
## 1. The data, and a baseline

A corpus is a list of sentences, each a list of (word, tag) pairs. We cut it in three. We count on
the **training** part, compare ideas on the **development** part, and open the **test** part once,
at the end. A score that guided our choices would flatter them. `split(0.1)` cuts off the last
tenth.

The corpus is the Penn Treebank sample if you have it, and otherwise MASC, which comes with the
library. Both use the Penn tags, of which these are the commonest. A punctuation mark has a tag of
its own, and a final R or S on JJ or RB marks forms such as *older* and *oldest*.

| Tag | Meaning | Tag | Meaning |
|---|---|---|---|
| NN, NNS | noun: *plan*, *plans* | VB | plain verb: to *take* |
| NNP | name: *Paris* | VBP, VBZ | present: they *take*, she *takes* |
| JJ | adjective: *old* | VBD | past: *took* |
| RB | adverb: *often* | VBN, VBG | participle: *taken*, *taking* |
| DT | determiner: *the*, *a* | IN | preposition or the like: *of*, *because* |
| PRP | pronoun: *they* | CD, CC, TO | number; *and*, *or*; *to* |
"""

# %%
name = "treebank" if hmm_datasets.locate("treebank") else "masc"  # The full corpus, if you have it.
rest, test = read_corpus(name).split(0.1)
train, dev = rest.split(0.1)
print(f"{hmm_datasets.CATALOGUE[name].title}: {len(train)}, {len(dev)} and {len(test)} sentences")
print(*(f"{word}/{tag}" for word, tag in next(s for s in train if 8 < len(s) < 14)))

# %% [markdown]
r"""
Always start with a **baseline**, the simplest thing that could work: ignore the context, and give
each word the tag that it had most often.

### Exercise 1: the baseline

A `Counter` for each word will do; its `most_common(1)` gives `[(item, count)]`.
"""


# %%
def commonest_tags(sentences):
    """Return a dictionary from each word to its commonest tag."""
    # BEGIN SOLUTION
    seen = {}
    for sentence in sentences:
        for word, tag in sentence:
            seen.setdefault(word, Counter())[tag] += 1
    return {word: tags.most_common(1)[0][0] for word, tags in seen.items()}
    # END SOLUTION


check(commonest_tags)

# %% [markdown]
r"""
The library's baseline does that, and gives one fixed tag to any word that training never saw. We
will score those **unknown** words apart, since they turn out to be most of the problem.
"""

# %%
scores = {}


def record(step, result):
    scores[step] = result.accuracy
    print(
        f"{step:24} {result.accuracy:.1%}   known words {result.known_accuracy:.1%}   "
        f"unknown words {result.unknown_accuracy:.1%}"
    )


baseline = evaluate_baseline(train, dev)
record("commonest tag", baseline)
print(f"{1 - baseline.known.mean():.0%} of the development words are unknown")

# %% [markdown]
r"""
## 2. Count and divide

An HMM adds context: the transitions know that a determiner is followed by a noun far more often
than by a verb. The states are given, so training is counting. Then we ask how probable the
development sentences are. `Sequences` holds many sequences, so that no move is counted from one
sentence into the next. The symbols include the development words, so that the model can be asked
about them.
"""


# %%
def column(sentences, i):
    """Pack the words (0) or the tags (1) of many sentences."""
    return Sequences([[pair[i] for pair in sentence] for sentence in sentences])


vocabulary = sorted({word for sentence in rest for word, _ in sentence})
counted = fit_supervised(column(train, 0), column(train, 1), symbols=vocabulary)
impossible = np.mean(counted.log_likelihood(column(dev, 0)) == -np.inf)
print(f"{counted.n_states} states and {counted.n_symbols:,} symbols")
print(f"{np.mean(counted.transition == 0):.0%} of the transitions have probability 0")
print(f"{impossible:.0%} of the development sentences are impossible")

common = [tag for tag, _ in Counter(column(train, 1).values.tolist()).most_common(14)]
rows = [counted.states.index(tag) for tag in common]
plt.figure(figsize=(6, 4.2))
plt.imshow(counted.transition[np.ix_(rows, rows)])
plt.xticks(range(14), common, rotation=90)
plt.yticks(range(14), common)
plt.gca().set(xlabel="next tag", ylabel="tag", title="Transitions among the commonest tags")
plt.colorbar(label="probability")
plt.show()

# %% [markdown]
r"""
The table has learned some grammar, but most new sentences cannot be tagged at all. One unseen word
puts a zero into the product of every path.

The textbook remedy adds a **pseudocount**, here 0.1, to every count. (Language people call any such
remedy *smoothing*. It has nothing to do with the smoothing of lab 1.) `TaggingModel` is the
library's tagger, and `Settings.textbook()` turns off all its refinements, which we will turn on one
by one.
"""

# %%
textbook = evaluate_tagger(TaggingModel.train(train, Settings.textbook()), dev)
record("textbook HMM", textbook)

# %% [markdown]
r"""
Nothing is impossible now, but for all its machinery the HMM is within a few points of the baseline,
and it gets most unknown words wrong.

## 3. Unknown words

You can tag "the zorping blickets" without a dictionary, because endings carry grammar. Whose
endings should we count? Not those of all words: "the" and "is" would swamp the counts, and no new
word is like them. *Rare* words are the best stand-ins for unseen ones.

### Exercise 2: guess from the ending

Take the last three letters of `word`. If some rare words end that way, return the share of each tag
among them. If none does, try two letters, then one, and at last use all the rare words.
"""


# %%
def guess_from_suffix(word, rare):
    """Return {tag: share}, given `rare`, a list of (word, tag) pairs."""
    # BEGIN SOLUTION
    for ending in (word[-3:], word[-2:], word[-1:], ""):
        tags = Counter(tag for other, tag in rare if other.endswith(ending))
        if tags:
            return {tag: count / tags.total() for tag, count in tags.items()}
    # END SOLUTION


check(guess_from_suffix)

# %% [markdown]
r"""
That gives P(tag | word), but an HMM needs the emission P(word | tag). Bayes' rule turns it round:

$$P(\text{word} \mid \text{tag})
= \frac{P(\text{tag} \mid \text{word})\ P(\text{word})}{P(\text{tag})}.$$

P(word) is the same in every state, so it changes no path's rank and we need not know it. The
library's guesser weighs prefixes, capitals, digits and hyphens too, and is used in this way.
"""

# %%
guessing = evaluate_tagger(TaggingModel.train(train, Settings.textbook(guess=True)), dev)
record("+ guess from spelling", guessing)

# %% [markdown]
r"""
## 4. Better transitions, and more states

A pseudocount treats all unseen moves alike, although an unseen move to a noun is far likelier than
one to a rare tag. **Witten-Bell** smoothing mixes each row with a *fallback* distribution $q$, such
as the overall share of each tag. If tag $i$ was followed $n_{ij}$ times by $j$, $n_i$ times in all,
and by $d_i$ *different* tags, then

$$A_{ij} = \frac{n_{ij} + d_i\, q_j}{n_i + d_i}.$$

The idea is that $d_i$ counts the times when tag $i$ surprised us with a new successor. A tag that
has often done so will do so again.

### Exercise 3: Witten-Bell

A row with no counts at all should be the fallback itself.
"""


# %%
def witten_bell(counts, fallback):
    """Return the transitions, given counts of shape (N, N) and a fallback of shape (N,)."""
    # BEGIN SOLUTION
    different = np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
    return (counts + different * fallback) / (counts.sum(axis=1, keepdims=True) + different)
    # END SOLUTION


check(witten_bell)

# %% [markdown]
r"""
With a few dozen tags there are counts enough, and this changes little. It matters because it lets
us afford *more states*. A state is all that an HMM remembers, and "IN" forgets whether the word was
"of" or "because", which are followed by different things. So we give capitalised words their own
state for each tag, and then the 300 commonest words too. Lastly, all the words are observed, so
those on either side may adjust a word's likelihoods, and Viterbi stays exact.
"""

# %%
steps = {
    "+ Witten-Bell": Settings.textbook(guess=True, interpolate=True),
    "+ states for capitals": Settings.textbook(guess=True, interpolate=True, capitals=True),
    "+ states for 300 words": Settings(neighbours=False),
    "+ neighbouring words": Settings(),
}
for step, settings in steps.items():
    tagger = TaggingModel.train(train, settings)
    result = evaluate_tagger(tagger, dev)
    record(step, result)

error = np.sqrt(result.accuracy * (1 - result.accuracy) / len(result.truth))
print(f"{tagger.hmm.n_states} states; standard error {100 * error:.1f} points")
plot_scores(scores, "accuracy on the development sentences")

# %% [markdown]
r"""
The guesser is the largest step. The *standard error* is how much a score would typically change on
another sample of this size. The last four steps are each under three of those, so this much data
cannot settle which of them help; that takes a larger corpus, or cross-validation.

## 5. Knowing when you do not know

Besides the best path, we have the posterior of each tag at each word. In the picture each row is a
word and each column a tag. "Back" gets two different tags, by its neighbours alone.
"""

# %%
sentence = "They agreed to back the plan , and then went back ."
plot_tag_probabilities(tagger, sentence.split())

# %% [markdown]
r"""
The posterior of the chosen tag is a **confidence**. (The library tones it down a little, since an
HMM takes related clues for independent ones.) If it is any good, a person who must correct the
tagger can skip the confident tags and check only the rest.

### Exercise 4: accuracy among the surest

Sort the words from the most confident to the least, and return the accuracy among the first one,
the first two, and so on. `np.argsort` and `np.cumsum` do it without a loop.
"""


# %%
def accuracy_of_surest(confidences, right):
    """Return an array of accuracies. `right` says whether each word got its true tag."""
    # BEGIN SOLUTION
    ranked = right[np.argsort(-confidences)]
    return np.cumsum(ranked) / np.arange(1, len(ranked) + 1)
    # END SOLUTION


check(accuracy_of_surest)

# %% [markdown]
r"""
Our choices are made, so we retrain on all but the test part, and open that.
"""

# %%
final = evaluate_tagger(TaggingModel.train(rest), test)
print(f"test accuracy {final.accuracy:.1%}; baseline {evaluate_baseline(rest, test).accuracy:.1%}")
for low, high in ((0, 0.6), (0.6, 0.9), (0.9, 0.99), (0.99, 1)):
    group = (final.confidences > low) & (final.confidences <= high)
    print(
        f"confidence {low:.2f} to {high:.2f}: {group.mean():4.0%} of the words, "
        f"{final.right[group].mean():.1%} right"
    )
for true, said, count in final.confusion.commonest_errors(3):
    print(f"{true} was taken for {said} {count} times")

# %% tags=["claims"]
gains = np.diff(list(scores.values()))
assert impossible > 0.5 and abs(gains[0]) < 0.04 and textbook.unknown_accuracy < 0.5
assert gains.argmax() == 1 and np.abs(gains[2:]).max() < 3 * error
assert (~baseline.right & ~baseline.known).sum() > (~baseline.right & baseline.known).sum()
tags = [tag for _, tag in tagger.tag(sentence.split())]
assert (tags[3], tags[10]) == ("VB", "RB") and final.sure_accuracy > final.accuracy

# %% [markdown]
r"""
**To think about.** A better tagger would look at the *two* tags before each word. How could you
build that with an ordinary HMM, and what would it cost?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Let a state be a pair (previous tag, this tag), and allow only the moves from $(a, b)$
to $(b, c)$. With 45 tags that is 2,025 states and about 91,000 possible moves, most never seen, so
each row must fall back on the one-tag model, as in exercise 3.
"""
