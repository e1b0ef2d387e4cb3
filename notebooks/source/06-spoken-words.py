# %% [markdown]
r"""
# Lab 6: Spoken words

No one says "seven" the same way twice: it is faster or slower, and unevenly so. But its sounds
always come in the same order. An HMM that can only move forward captures just that.

**Goals.** In about an hour you will be able to

- turn sound into vectors, and vectors into symbols;
- classify a sequence with one HMM for each class;
- build and start a left-to-right model;
- lose less in the turning into symbols, with several streams and soft codes;
- join the words' models into one that hears a string of them, in your own voice.

You need the likelihood from lab 1, underflow from lab 2, and Baum-Welch from lab 3.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Audio, display

import hmm_datasets
from applications import Codebook, HMMClassifier
from applications.speech import (
    RATE,
    STREAMS,
    WordRecognizer,
    find_clips,
    plot_alignment,
    read_audio,
    word_features,
)
from hmmcore import join, left_to_right_model, one_of, plots, repeated, segments
from labkit import check, plot_scores, set_up
from labkit.widgets import Recorder

set_up()

# %% [markdown]
r"""
## 1. The data

We recognise the digits "zero" to "nine". With the Free Spoken Digit Dataset on disk
(`hmm data fetch fsdd`), the speakers are six real men. Otherwise they are **synthetic** voices,
which are far more regular than people, so their scores say little about real speech.

A recogniser is for people it has not heard, so we train on half of the *speakers* and test on the
others. We also keep ten real recordings of a woman, who is in neither set, as a harder trial.
(They are by Allison Smith, from the Asterisk core sounds, CC BY-SA 3.0.) Press play to hear her.
"""

# %%
name = "fsdd" if hmm_datasets.locate("fsdd") else "synthetic-digits"
clips = find_clips(hmm_datasets.locate(name), takes=range(10))
speakers = sorted({clip.speaker for clip in clips})
train = [clip for clip in clips if clip.speaker in speakers[::2]]
test = [clip for clip in clips if clip.speaker in speakers[1::2]]
stranger = find_clips(hmm_datasets.embedded("spoken-digits"))
print(f"{hmm_datasets.CATALOGUE[name].title}: {len(train)} clips to train, {len(test)} to test")

seven = next(clip.audio for clip in stranger if clip.word == "7")
Audio(read_audio(seven), rate=RATE)

# %% [markdown]
r"""
## 2. From sound to vectors

A recording is 8,000 air pressures a second, and those numbers differ utterly between two sayings of
a word. What stays the same is which frequencies are strong at each moment. So we cut the sound into
**frames** of 25 ms, one every 10 ms, and describe each:

1. Measure its energy in a couple of dozen bands of frequency, narrow at the low end, as in the ear.
2. Take logarithms, so that a louder voice only adds a constant.
3. Sum up the shape of that curve in 12 numbers: its tilt, its bulge, and ever finer ripples.

These are the *mel-frequency cepstral coefficients*, or **MFCCs**. `word_features` trims the silence
and gives 39 numbers for each frame: the 12 MFCCs, how fast each is changing (12), how fast that is
changing (12), and the same three for loudness.

The middle picture is a *spectrogram*: time runs across, frequency runs up (a hertz is one vibration
a second), and dark means strong. On the right, each column is a frame, with blue for positive and
red for negative.
"""

# %%
samples, frames = read_audio(seven), word_features(seven)
_, panels = plt.subplots(1, 3, figsize=(11, 2.8))
panels[0].plot(np.arange(len(samples)) / RATE, samples, linewidth=0.4)
panels[0].set(title='"Seven": the sound', xlabel="seconds")
panels[1].specgram(samples, NFFT=200, Fs=RATE, noverlap=120, vmin=-100)
panels[1].set(title="Its energy by frequency", xlabel="seconds", ylabel="hertz")
panels[2].imshow(frames[:, :12].T, aspect="auto", origin="lower", cmap="RdBu")
panels[2].set(title="Its MFCCs", xlabel="frame", ylabel="coefficient")
plt.show()

features = {clip: word_features(clip.audio) for clip in train + test + stranger}

# %% [markdown]
r"""
## 3. From vectors to symbols

Our HMMs read symbols. So we choose 64 typical frames, the **centres**, and replace each frame by
the number of the nearest centre, its **code**. The centres come from *k-means*, which repeats two
steps: give each training frame to its nearest centre, and move each centre to the mean of its
frames. The list of centres is a **codebook**.

### Exercise 1: the nearest centre

Nearest means the least sum of squared differences. `frames[:, None] - centres` has shape (T, K, D),
and holds the difference between each of T frames and each of K centres, in D dimensions.
"""


# %%
def nearest_codes(frames, centres):
    """Return the code of each frame, given arrays of shape (T, D) and (K, D)."""
    # BEGIN SOLUTION
    distances = ((frames[:, None] - centres) ** 2).sum(axis=2)
    return distances.argmin(axis=1)
    # END SOLUTION


check(nearest_codes)

# %% [markdown]
r"""
## 4. One model for each word

The hidden state is *not* the word. Each word gets an HMM of its own, trained on that word's clips.
To recognise a clip, we ask each model for its likelihood, and pick the word whose model gives the
highest. `HMMClassifier` does this.

The naive model has one state. It knows which codes a word uses, but nothing of their order. We
begin with the 12 MFCCs alone, which are the first of the four groups of columns that `STREAMS`
lists. `n_nearest=1` gives each frame one code, as in exercise 1, and `standardize=False` leaves the
columns in their own units. `fit` trains, `transform` turns frames into codes, and `predict` names
the words.
"""

# %%
scores = {}


def record(step, predict):
    """Score a function that returns the word of each clip in a list."""
    right = [np.equal(predict(some), [clip.word for clip in some]) for some in (test, stranger)]
    scores[step] = right[0].mean()
    print(f"{step}: {scores[step]:.1%} of the test clips, and {right[1].sum()} of the woman's 10")


def build(codebook, classifier):
    """Train both on the training clips, and return a function that recognises clips."""
    codes = codebook.fit_transform([features[clip] for clip in train])
    classifier.fit(codes, [clip.word for clip in train])
    return lambda some: classifier.predict(codebook.transform([features[clip] for clip in some]))


mfccs_only = Codebook(64, streams=STREAMS[:1], n_nearest=1, standardize=False)
record("one state", build(mfccs_only, HMMClassifier(n_states=1)))

# %% [markdown]
r"""
## 5. Left to right

To model order, we give a word a row of states. The path starts in the first, may stay or move on at
each frame, and must *end* in the last, which has a probability of stopping. A slow speaker simply
stays longer. Baum-Welch keeps a zero at zero, so the shape survives training. (The classifier's
models may also skip one state, for a hurried speaker.)
"""

# %%
plots.plot_states(left_to_right_model(5, 64, stay=0.8, end=True))

# %% [markdown]
r"""
In lab 3 most random starts failed. Here we know enough to do without them: cut each clip into as
many equal parts as there are states, pretend that part $i$ came from state $i$, and count. This
**flat start** is roughly right, and a few updates of Baum-Welch then move the cuts.

### Exercise 2: the flat start

In a sequence of $T$ frames, frame `t` belongs to state `t * n_states // T`. Pool the counts of all
the sequences, add the pseudocount to every entry, and divide.
"""


# %%
def flat_start(sequences, n_states, n_codes, pseudocount):
    """Return the emission table, (n_states, n_codes), for a list of arrays of codes."""
    # BEGIN SOLUTION
    counts = np.full((n_states, n_codes), float(pseudocount))
    for codes in sequences:
        for t, code in enumerate(codes):
            counts[t * n_states // len(codes), code] += 1
    return counts / counts.sum(axis=1, keepdims=True)
    # END SOLUTION


check(flat_start)

# %%
record("10 states, left to right", build(mfccs_only, HMMClassifier(n_states=10)))

# %% [markdown]
r"""
## 6. Losing less

We have thrown away two things. The first is 27 of the 39 numbers. One codebook for them all would
need a vast number of centres, so we use four, one for each group. A frame is now four codes, in
four **streams**. Each state has an emission table for each stream, and the four probabilities are
multiplied. That tells apart $64^4$ kinds of frame with only 4 × 64 numbers for each state.
"""

# %%
four = Codebook(64, streams=STREAMS, n_nearest=1, standardize=False)
record("+ four streams", build(four, HMMClassifier(n_states=10)))

# %% [markdown]
r"""
The second is nearness. To an HMM, two neighbouring centres are as different as any two, so a new
voice that lands just across a border gets a code that the word has never had. A **soft code**
shares the frame among its few nearest centres. With $d_k$ the squared distance to centre $k$,

$$w_k \propto e^{-d_k / \text{width}}, \qquad
P(\text{frame} \mid \text{state } i) = \sum_k w_k B_{ik},$$

where the weights $w$ are scaled to sum to 1, and $B$ is the emission table.

### Exercise 3: soft codes

Only the `n_nearest` centres get any weight. Remember lab 2: a frame may be far from every centre.
"""


# %%
def soft_weights(distances, n_nearest, width):
    """Return weights of shape (T, K), given squared distances of that shape."""
    # BEGIN SOLUTION
    weights = np.zeros(distances.shape)
    for t, row in enumerate(distances):
        nearest = np.argsort(row)[:n_nearest]
        weights[t, nearest] = np.exp(-(row[nearest] - row.min()) / width)
    return weights / weights.sum(axis=1, keepdims=True)
    # END SOLUTION


check(soft_weights)

# %%
soft = Codebook(64, streams=STREAMS, n_nearest=5, standardize=False)
classifier = HMMClassifier(n_states=10)
record("+ soft codes", build(soft, classifier))
plot_scores(scores, "accuracy on speakers who were not in training")

# %% [markdown]
r"""
Order and streams both gain. So few test speakers cannot settle a step that moves the
score by only a few clips: for that, hold out each speaker in turn. Ten clips of one woman settle
even less.

## 7. Joining models

A telephone number has no gaps to cut at, and far too many forms to give each a model. But HMMs can
be **joined**. Put the states of two words into one HMM. Where the first word would have stopped, it
moves into the second instead, by that word's start probabilities. The result is an ordinary HMM, of
"one word and then the other", and no one has to say where the border is.

### Exercise 4: one word after another

The first word has M states. `first[i, j]` is its move from `i` to `j`, and `end[i]` its probability
of stopping after `i`, so each row of `first` sums to `1 - end[i]`. The second word has N states,
with the tables `start` and `second`. `np.outer(a, b)` is the table of every `a[i] * b[j]`.
"""


# %%
def join_words(first, end, start, second):
    """Return the (M + N, M + N) transitions, with the first word's states first."""
    # BEGIN SOLUTION
    never_back = np.zeros((len(second), len(first)))
    return np.block([[first, np.outer(end, start)], [never_back, second]])
    # END SOLUTION


check(join_words)

# %% [markdown]
r"""
The library's `join` builds such tables from a *pattern*. Yours is `series("1", "2")`. Ours is "any
digit, again and again", in which every word's end leads to every word's start. Each further word
multiplies a path's probability by `again`, and a tiny value keeps a slow word from being heard as
two. Viterbi then finds the words *and* their borders at once, and `segments` reads them off its
path. We try it on the frames of five test clips, put end to end.
"""

# %%
parts = {word: models[0] for word, models in classifier.models_.items()}
loop = join(repeated(one_of(*parts), again=1e-20), parts)
string = [next(clip for clip in test if clip.word == word) for word in "31415"]
codes = soft.transform([np.vstack([features[clip] for clip in string])])[0]
path = loop.viterbi(codes)
found = segments(path, parts)

plt.plot(path.states, ".", markersize=3)
for each in found:
    plt.text((each.start + each.stop) / 2, loop.n_states, each.part, ha="center", size=14)
for border in np.cumsum([len(features[clip]) for clip in string[:-1]]):
    plt.axvline(border - 0.5, color="0.6", linestyle="--")
plt.gca().set(xlabel="frame; the true borders are dashed", ylabel="state", ylim=(-3, 115))
plt.title("3 1 4 1 5: the best path, and the words that it passes through")
plt.show()

# %% [markdown]
r"""
Each climb is one word's ten states.

## 8. The library's recogniser, and your voice

`WordRecognizer` is this design with more parts in the loop: optional silence between the words, and
noise. It is *trained* joined too. Each recording's transcript is a pattern, and each part learns
from all its uses (`fit_parts`). It also makes up speakers, by training on copies of each clip in
other voices and rooms. And it can refuse: a word must beat a rival model of "anything else".

The shipped one has learned from many real people. Press **Record**, say a few digits in English,
and press **Stop**. Your browser will ask for the microphone.
"""

# %%
shipped = WordRecognizer.shipped()


def hear(audio):
    return "It hears: " + (" ".join(each.word or "?" for each in shipped.split(audio)) or "no word")


microphone = Recorder(hear)
microphone

# %% [markdown]
r"""
Run the next cell after each recording, to see and hear it. Until you make one, it takes the woman's
"seven". The bands over the spectrogram are the Viterbi path: which state of which word took each
frame. No one marked where the sounds begin and end: the states found their own shares of the word.
"""

# %%
mine = microphone.recording or seven  # Or a file of your own, such as "number.wav".
print(hear(mine))
display(plot_alignment(shipped, mine, split=True), Audio(read_audio(mine), rate=RATE))

# %% tags=["claims"]
gains = np.diff(list(scores.values()))
assert min(gains[:2]) > 0 and shipped.recognize(seven).word == "7"
assert len(found) == 5 and sum(a.part == b for a, b in zip(found, "31415", strict=True)) >= 4

# %% [markdown]
r"""
**To think about.** What does our `loop` answer if you say "banana"? Try it on the shipped
recogniser. And which pattern would you join for a code that always has four digits?
"""

# %% [markdown] tags=["solution"]
r"""
**Answer.** One or more digits, since some path must be the best. The shipped recogniser should
answer "?", because its rival fits better than any digit, but a word that is much like a digit can
still fool it.

With `digit = one_of(*parts)`, the pattern is `series(digit, digit, digit, digit)`. It has four
times the states, but it can no longer add or drop a word, and needs no `again`.
"""
