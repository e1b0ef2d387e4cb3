# %% [markdown]
r"""
# Lab 8: CpG islands

DNA is a long string of four letters, the **bases** A, C, G and T. A C followed directly by a G is
written **CpG** (the p is the phosphate that joins them). In our cells the C of a CpG is usually
chemically marked, and a marked C tends to mutate into T, so over the ages CpG has become rare. Near
the start of many genes it is left unmarked and survives. Those stretches, some hundreds of bases
long, are **CpG islands**, and finding them helps to find genes.

**Goals.** In about an hour you will be able to

- measure how rich in CpG a stretch is, and score a finder by precision and recall;
- tell islands from background with two Markov chains;
- join the chains into an HMM that finds where islands begin and end;
- see what fools that model, and how more states and more memory mend it.

You need Markov chains and smoothing from lab 1, count-and-divide from lab 3, and no more biology
than is on this page.
"""

# %%
import gzip
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np

import hmm_datasets
from applications.dna import IslandModel, encode, find_by_rule, plot_region
from hmmcore import fit_supervised, plots
from labkit import check, plot_scores, set_up

set_up()

# %% [markdown]
r"""
## 1. The data

We have 210,000 bases of human chromosome 16. Some are in lower case. Those are **repeats**: pieces
that have copied themselves all over the genome, and make up about half of it. Our finders will
ignore the case; it serves only to make the right answers.
"""

# %%
with gzip.open(hmm_datasets.embedded("hg38-excerpt"), "rt") as file:
    letters = "".join(file.read().splitlines()[1:])  # The first line is a title.
x = np.asarray(encode(letters), dtype=int)  # A, C, G and T become 0, 1, 2 and 3.
A, C, G, T = range(4)
in_repeat = np.array([letter.islower() for letter in letters])
print(f"{len(x):,} bases, {in_repeat.mean():.0%} in repeats: {letters[1000:1050]}...")

is_cpg = np.append((x[:-1] == C) & (x[1:] == G), False)  # True at the C of each CpG.
print(f"C then G: {is_cpg.sum():,} times.  G then C: {letters.upper().count('GC'):,} times.")

# %% [markdown]
r"""
If the order of bases did not matter, those two counts would be about equal. To put a number on the
shortage, take a stretch of $L$ bases with $n_C$ Cs and $n_G$ Gs. If it were shuffled, each C would
be followed by a G with probability about $n_G / L$, so we would *expect* $n_C\, n_G / L$ CpGs. The
**observed/expected ratio** is the true count divided by that.

### Exercise 1: observed over expected

Strings have `.upper()` and `.count("CG")`. Return 0 if the stretch has no C or no G.
"""


# %%
def observed_over_expected(stretch):
    """Return the ratio for a string of bases, in either case."""
    # BEGIN SOLUTION
    stretch = stretch.upper()
    expected = stretch.count("C") * stretch.count("G") / len(stretch)
    return stretch.count("CG") / expected if expected else 0.0
    # END SOLUTION


check(observed_over_expected)

# %% [markdown]
r"""
## 2. What counts as right

By the usual definition, an island has at least 200 bases, more than 50% G and C, and a ratio above
0.6. The standard list, from the UCSC Genome Browser, comes from a search for such stretches *after
the repeats have been blanked out*, because many repeats meet the definition without marking a gene.
We use that list if it is on disk, and otherwise make it the same way. This **reference** is thus a
convention and not an experiment. Our task is to match it without being told where the repeats are.

Islands are rare, so "there are none" is right for over 90% of the bases, and accuracy is useless.
We call each base island or not, and measure:

- **precision**: the share of the bases that we called which are in the reference;
- **recall**: the share of the reference's bases that we called;
- **F1** = 2 × precision × recall / (precision + recall), which is high only if both are.

We will learn from the first half of the sequence, and score every finder on the second half.
"""


# %%
def as_mask(spans):
    """Turn (start, end) pairs into True or False for each base. As in a slice, `end` is outside."""
    mask = np.zeros(len(x), dtype=bool)
    for start, end in spans:
        mask[start:end] = True
    return mask


def spans_of(islands):
    return [(island.start, island.end) for island in islands]


listed = hmm_datasets.location("genome") / "hg38_chr16_excerpt.islands.bed"
if listed.exists():
    source, known = "UCSC's list", np.loadtxt(listed, usecols=(1, 2), dtype=int)
else:
    blanked = "".join("N" if letter.islower() else letter for letter in letters)  # N: unknown.
    source, known = "the rule, with repeats blanked", spans_of(find_by_rule(blanked))
reference = as_mask(known)
print(f"{len(known)} islands from {source}, covering {reference.mean():.1%} of the bases")

half = len(x) // 2
held_out = np.arange(len(x)) >= half
scores = {}


def record(step, called):
    hits = np.sum(called & reference & held_out)
    precision, recall = hits / called[held_out].sum(), hits / reference[held_out].sum()
    scores[step] = 2 * precision * recall / (precision + recall)
    print(f"{step}: precision {precision:.2f}, recall {recall:.2f}, F1 {scores[step]:.2f}")


# %% [markdown]
r"""
## 3. A sliding window

The naive finder applies the definition to the 200 bases around each position. `window_sum` adds up
an array over every such window. The pictures show a part of the second half, with the
reference's islands in grey.
"""


# %%
def window_sum(values):
    return np.convolve(values, np.ones(200), mode="same")


def draw(track, label, limit):
    """Plot a value for each base over the reference, with a dashed line at `limit`."""
    part = np.arange(160_000, 200_000)
    _, axes = plt.subplots(figsize=(9, 2.3))
    height = axes.get_xaxis_transform()  # So that 0 to 1 spans the picture.
    axes.fill_between(part, reference[part], transform=height, color="0.85", linewidth=0)
    axes.plot(part, track[part], linewidth=0.9)
    axes.axhline(limit, color="C3", linestyle="--", linewidth=1)
    axes.set(xlabel="position", ylabel=label)
    plt.show()


n_c, n_g = window_sum(x == C), window_sum(x == G)
ratio = 200 * window_sum(is_cpg) / np.maximum(n_c * n_g, 1)
record("window rule", (ratio > 0.6) & (n_c + n_g > 100))
draw(ratio, "observed / expected", 0.6)

# %% [markdown]
r"""
It finds the islands, but the line also crosses the limit in many other places: precision is poor.

## 4. Two Markov chains

The rule looks at one pair of bases out of sixteen. A Markov chain uses them all: its states are the
four bases, and row $a$, column $b$ of its table is the probability that $b$ follows $a$. We count
one such table inside the islands of the first half, and one outside them. Compare row C, column G.
"""


# %%
def count_chain(chosen):
    """Count and divide, over the pairs that begin at a chosen position in the first half."""
    counts = np.zeros((4, 4))
    for t in np.flatnonzero(chosen[:half]):
        counts[x[t], x[t + 1]] += 1
    return counts / counts.sum(axis=1, keepdims=True)


def show(title, table):
    print(f"{title:8}", *(f"{base:>5}" for base in "ACGT"))
    for base, row in zip("ACGT", table, strict=True):
        print(f"{base:>8}", *(f"{value:5.2f}" for value in row))


inside, outside = count_chain(reference), count_chain(~reference)
show("inside", inside)
show("outside", outside)

# %% [markdown]
r"""
Which chain explains a stretch better? Under either, its probability (given its first base) is a
product of one table entry for each pair of neighbours. The logarithm of the ratio of the two
products is a sum, the **log-odds**:

$$S = \sum_{t \ge 1} \log_2 \frac{\text{inside}[x_{t-1}, x_t]}{\text{outside}[x_{t-1}, x_t]}.$$

With base 2 its unit is the *bit*: $S = 3$ means that the stretch is $2^3 = 8$ times as probable in
an island, and a negative $S$ favours the background.

### Exercise 2: the log-odds

`x` is an array of numbers from 0 to 3. Pairs overlap: C, G, C holds both CG and GC.
"""


# %%
def log_odds(x, inside, outside):
    """Return S, in bits."""
    # BEGIN SOLUTION
    total = 0.0
    for t in range(1, len(x)):
        total += np.log2(inside[x[t - 1], x[t]] / outside[x[t - 1], x[t]])
    return total
    # END SOLUTION


check(log_odds)

# %% [markdown]
r"""
Here is what each of the sixteen pairs is worth. A CpG is the strongest sign of an island, and pairs
that end in A or T count against one. Our second finder calls a base if $S$ is above 0 in the window
around it.
"""

# %%
bits = np.log2(inside / outside)
show("bits", bits)
worth = [0] + [bits[pair] for pair in pairwise(x)]  # Of the pair that ends at each position.
evidence = window_sum(worth)
record("two chains in a window", evidence > 0)
draw(evidence, "log-odds, bits", 0)

# %% [markdown]
r"""
Recall has risen, but F1 is no better. A limit of 0 treats islands and background as equally common,
which they are not. And any fixed window is wrong for most islands: it blurs the ends of all, and
sees only a part of a long one.

## 5. One HMM

An HMM needs no window. What is hidden is whether we are in an island. But the next base also
depends on the present base, and an HMM remembers nothing except its state. So the state must hold
both facts. That makes eight states: A+, C+, G+, T+ in an island, and A-, C-, G-, T- outside. Each
emits its own base with probability 1, so on seeing a C, we know that the state is C+ or C-.

A move is two choices. First, switch sides or not: leave an island with probability `leave`, or
enter one with probability `enter`. Then draw the next base from the chain of the side that you are
now on. For example,

$$P(\text{C+} \to \text{G+}) = (1 - \text{leave}) × \text{inside}[C, G], \qquad
P(\text{C+} \to \text{G-}) = \text{leave} × \text{outside}[C, G].$$

Something that ends with probability $q$ at each step lasts $1 / q$ steps on average. So islands of
500 bases that lie 10,000 apart have `leave` = 1/500 and `enter` = 1/10,000.

### Exercise 3: join the chains

The table has four blocks of 4 × 4, and `np.block([[a, b], [c, d]])` puts them together.
"""


# %%
def join_chains(inside, outside, leave, enter):
    """Return the (8, 8) transitions, for the states A+ C+ G+ T+ A- C- G- T- in that order."""
    # BEGIN SOLUTION
    return np.block(
        [
            [(1 - leave) * inside, leave * outside],
            [enter * inside, (1 - enter) * outside],
        ]
    )
    # END SOLUTION


check(join_chains)

# %% [markdown]
r"""
We know the state of every base in the first half, so we can also get this table by counting, with
`fit_supervised` (lab 3). We number the states 4 × kind + base, where the kind is 0 in an island and
1 outside. The picture shows the two chains. The switches are tiny (0.00) or never seen (0): the
reference's islands all begin and end with a CpG, and counting has learned that too.
"""


# %%
def train(kind, signs):
    """Count an HMM with four states for each kind of DNA. `signs` has a mark for each kind."""
    names = [base + sign for sign in signs for base in "ACGT"]
    model = fit_supervised(x[:half], (4 * kind + x)[:half], states=len(names))
    # One first base is too little to learn a start from, so use each state's long-run share.
    return model.replace(start=model.stationary(), states=names)


eight = train(np.where(reference, 0, 1), "+-")
plots.plot_matrices(eight.replace(symbols="ACGT"))

# %% [markdown]
r"""
Smoothing gives the posterior of all eight states at each base. The probability of an island is the
sum over the first four, and we call a base if that is above one half.
"""

# %%
posterior = eight.smooth(x)[:, :4].sum(axis=1)
record("HMM with 8 states", posterior > 0.5)
draw(posterior, "P(island)", 0.5)

# %% [markdown]
r"""
The answer is now crisp. Going into an island and out again costs about
$\log_2(10{,}000 × 500) = 22$ bits, so a brief flicker of evidence is ignored, while a long stretch
can add up its evidence. Yet precision is still poor. When a model is wrong, look at *where*.
"""

# %%
wrong = (posterior > 0.5) & ~reference
groups = {"islands": reference, "wrong calls": wrong, "the rest": ~reference & ~wrong}
is_gc = (x == C) | (x == G)
for label, chosen in groups.items():
    chosen = chosen & ~held_out  # Ideas, too, must come from the first half.
    print(f"{label:12} G or C {is_gc[chosen].mean():.0%}, CpG {is_cpg[chosen].mean():.1%}")

# %% [markdown]
r"""
## 6. Give the impostors their own states

The wrong calls are rich in G and C, like islands, but have far fewer CpGs. The model has only two
explanations to offer, and "island" is the less bad. A general cure is to **give each thing that
fools you states of its own**. We label a base "GC-rich" (~) if it is outside the islands and its
window has over 55% G and C. That makes a third chain, and twelve states.
"""

# %%
gc_rich = window_sum(is_gc) > 0.55 * 200
twelve = train(np.where(reference, 0, np.where(gc_rich, 2, 1)), "+-~")
posterior = twelve.smooth(x)[:, :4].sum(axis=1)
record("+ states for GC-rich DNA", posterior > 0.5)
draw(posterior, "P(island)", 0.5)

# %% [markdown]
r"""
Precision has about doubled, at some cost in recall. Another impostor is a repeat that is rich in
CpG. Its pairs of bases are much like an island's, but it is a copy, so longer runs of bases give it
away.

The library's shipped model therefore has a longer memory: it emits each base given the *seven*
before it. That would take $4^7 = 16{,}384$ states for each kind of DNA. But those bases are
observed, so they can simply select a row of the emission table, and the state need only hold the
kind. There are four: background, GC-rich, look-alike (repeats that meet the definition) and island.
So many rows need far more data than ours, and were counted on the 60 million bases of another
chromosome.
"""

# %%
shipped = IslandModel.shipped()
posterior = shipped.posterior(letters)
record("+ long memory, more data", posterior > 0.5)
draw(posterior, "P(island)", 0.5)

# %% [markdown]
r"""
## 7. From bases to islands

A biologist wants a list of islands, and not a number for each base. So we find the runs of called
bases, join runs that are close together, and then drop what is too short.

### Exercise 4: make the list

Call the bases whose posterior is above 0.5. Join two runs if at most `max_gap` bases lie between
them, and keep the results that have at least `min_length` bases. One way is to walk through the
called positions (`np.flatnonzero`), and either extend the last island or begin a new one.
"""


# %%
def islands_from_posterior(posterior, max_gap, min_length):
    """Return a list of (start, end) pairs, in order. `end` is one past the last base."""
    # BEGIN SOLUTION
    islands = []
    for position in np.flatnonzero(posterior > 0.5):
        if islands and position - islands[-1][1] <= max_gap:
            islands[-1] = (islands[-1][0], position + 1)
        else:
            islands.append((position, position + 1))
    return [(start, end) for start, end in islands if end - start >= min_length]
    # END SOLUTION


check(islands_from_posterior)

# %% [markdown]
r"""
`find` does this with a gap of 100 and a length of 200. It also moves each island's ends to where
UCSC's search would put them, and keeps it only if it meets the definition of section 2.
"""

# %%
record("+ islands with UCSC's ends", as_mask(spans_of(shipped.find(letters))))
plot_scores(scores, "F1 on the second half", ".2f")

# %% [markdown]
r"""
The last step teaches us little about DNA: it mostly adopts the reference's own convention. When you
read a score, ask how much of it is of that kind. Remember, too, that the second half has only a
dozen or so islands, so a difference of a few hundredths may be luck.

Here is the final model on the part that we have been watching, with the two measures of the
definition (dashed: their limits), and its calls above the reference.
"""

# %%
rows = [("sequence", start, end) for start, end in known]
plot_region(shipped, letters, "sequence:160001-200000", reference=rows)

# %% tags=["claims"]
f1 = list(scores.values())
assert reference.mean() < 0.1 and 10 <= sum(start >= half for start, _ in known) <= 16
assert f1[1] <= f1[0] and f1[1] < f1[2] < f1[3] < f1[4] < f1[5]
assert bits.argmax() == 4 * C + G and (bits[:, [A, T]] < 0).all()
rule, chains = (ratio > 0.6) & (n_c + n_g > 100), evidence > 0
assert chains[reference & held_out].mean() > rule[reference & held_out].mean()
before, after = (reference[held_out & (m.smooth(x)[:, :4].sum(1) > 0.5)] for m in (eight, twelve))
assert before.mean() < 0.5 and 1.7 < after.mean() / before.mean() < 2.3
assert is_cpg[groups["wrong calls"]].mean() < 0.7 * is_cpg[reference].mean()

# %% [markdown]
r"""
**To think about.** We counted the tables from labelled DNA. Why not run Baum-Welch with two states
on the bases themselves, and spare the labels?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** Baum-Welch finds the states that best predict the bases, as it found the vowels in
lab 3, and nothing tells it that we care about islands. They are a small share of the data, so two
states gain more from a broad split, such as GC-rich against AT-rich. Labels are how we say which
pattern we mean.
"""
