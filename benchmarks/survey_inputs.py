"""The survey's inputs: a class for each field, which builds what a case names when it is asked.

They are drawn at random, or are embedded samples with random changes, so that ten times the input
is not the same input ten times, which would flatter a cache.
"""

import gzip
import json
from dataclasses import dataclass
from functools import cached_property as lazy
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd
import soundfile

import hmmcore
from applications import Codebook, Confusion, HMMClassifier, dna, handwriting, market, pos, speech
from applications.generic import TableModel, read_symbols
from hmm_datasets import embedded


@dataclass
class Inputs:
    """Inputs of size `n`, whose files go in `folder`. A name that ends in `_file` is a path."""

    n: int
    folder: Path

    @property
    def rng(self):
        return np.random.default_rng(self.n)

    @property
    def out(self):
        return self.folder / "out"

    @property
    def png(self):
        return self.folder / "out.png"

    @lazy
    def model_file(self):
        self.model.save(self.folder / "model.hmm")
        return self.folder / "model.hmm"

    def written(self, name, lines):
        (self.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return self.folder / name


class Steps(Inputs):
    """`n` steps, as one sequence `x` and as `many` short ones."""

    STATES, SYMBOLS, LENGTH = 8, 16, 25

    model = lazy(lambda s: hmmcore.sticky_model(s.STATES, s.SYMBOLS, seed=1))
    named = lazy(lambda s: s.model.replace(symbols=ascii_lowercase[: s.SYMBOLS]))
    drawn = lazy(lambda s: s.model.sample(s.n))
    x = lazy(lambda s: s.drawn.symbols)
    states = lazy(lambda s: s.drawn.states)
    names = lazy(lambda s: [ascii_lowercase[symbol] for symbol in s.x])
    string = lazy(lambda s: "".join(s.names))
    column = lazy(lambda s: pd.Series(s.names))
    gappy = lazy(lambda s: [None if name == "a" else name for name in s.names])
    rows = lazy(lambda s: list(s.x.reshape(-1, s.LENGTH)))
    lists = lazy(lambda s: [s.names[i : i + s.LENGTH] for i in range(0, s.n, s.LENGTH)])
    many = lazy(lambda s: hmmcore.Sequences(s.rows))
    mask = lazy(lambda s: np.eye(s.STATES, dtype=bool)[s.states] | (s.x > 1)[:, None])
    hints = lazy(lambda s: [None if i % 10 else int(state) for i, state in enumerate(s.states)])
    table = lazy(lambda s: s.model.emission.T[s.x])
    pairs = lazy(lambda s: np.column_stack((s.x, s.x[::-1])))
    weights = lazy(lambda s: s.rng.dirichlet([1, 1], s.n))
    soft = lazy(lambda s: hmmcore.soft_codes(s.pairs, s.weights))
    streams = lazy(lambda s: s.model.replace(emission=hmmcore.Streams([s.model.emission] * 2)))
    softened = lazy(lambda s: s.model.replace(emission=hmmcore.SoftCodes(s.model.emission)))
    contexts = lazy(lambda s: s.rng.dirichlet(np.ones(s.SYMBOLS), (s.STATES, s.SYMBOLS)))
    conditional = lazy(lambda s: s.model.replace(emission=hmmcore.Conditional(s.contexts)))
    compatible = lazy(lambda s: hmmcore.MultinomialHMM(s.model.transition, s.model.emission))
    path = lazy(lambda s: s.model.viterbi(s.x))
    lines_file = lazy(lambda s: s.written("lines.txt", map(" ".join, s.lists)))
    string_file = lazy(lambda s: s.written("string.txt", [s.string]))
    observations = lazy(lambda s: read_symbols(s.lines_file))

    @lazy
    def shaped(self):
        symbols = [hmmcore.Normal(), hmmcore.Poisson()]
        return hmmcore.fit_supervised(self.pairs, self.states, symbols=symbols, pseudocount=1)

    @lazy
    def table_file(self):
        rows = (f"{i // self.LENGTH},{name}" for i, name in enumerate(self.names))
        return self.written("table.csv", ["id,event", *rows])

    @lazy
    def model_file(self):
        self.named.save(self.folder / "model.hmm")
        return self.folder / "model.hmm"


class Training(Steps):
    """`n` steps of a model that is small enough to learn from them."""

    STATES, SYMBOLS, LENGTH = 3, 6, 100

    guess = lazy(lambda s: hmmcore.sticky_model(s.STATES, s.SYMBOLS, seed=2))
    online = lazy(lambda s: hmmcore.OnlineFilter(s.model))
    fit = lazy(lambda s: hmmcore.baum_welch(s.x, s.guess, max_iter=20))
    bayes = lazy(lambda s: hmmcore.variational_bayes(s.x, s.guess, max_iter=20))
    chains = lazy(lambda s: hmmcore.gibbs(s.x, s.guess, draws=50, burn_in=10, thin=1))
    selection = lazy(lambda s: hmmcore.select_states(s.many, [1, 2, 3], max_iter=10, restarts=2))


class Joined(Steps):
    """`n` steps, and three small models to join in any order."""

    LENGTH = 50

    joined = lazy(lambda s: hmmcore.join(hmmcore.repeated(hmmcore.one_of(*"abc")), s.parts))
    orders = lazy(lambda s: s.rng.choice(list("abc"), (len(s.many), 3)).tolist())
    patterns = lazy(lambda s: [hmmcore.series(*order) for order in s.orders])

    @lazy
    def parts(self):
        part = hmmcore.left_to_right_model
        return {name: part(4, self.SYMBOLS, seed, end=True) for seed, name in enumerate("abc")}


class Sensors(Inputs):
    """`n` rows of a measurement and a count, which follow a label."""

    model = lazy(lambda s: TableModel.fit(s.frame, ["light"], labels="room"))

    @lazy
    def frame(self):
        full, rng = hmmcore.sticky_model(2, 2).sample(self.n).states, self.rng
        columns = {"light": rng.normal(3 * full).round(3), "calls": rng.poisson(1 + 4 * full)}
        return pd.DataFrame(columns | {"room": np.where(full, "full", "empty")})

    @lazy
    def table_file(self):
        self.frame.to_csv(self.folder / "table.csv", index=False)
        return self.folder / "table.csv"


class Parameters(Inputs):
    """A model with `n` transitions, and as many emission probabilities."""

    size = lazy(lambda s: round(s.n**0.5))
    model = lazy(lambda s: hmmcore.random_model(s.size, s.size))
    x = lazy(lambda s: s.model.sample(100).symbols)
    counts = lazy(lambda s: hmmcore.expected_counts(s.model, s.x))


class Text(Inputs):
    """About `n` words: sentences of the MASC sample, with one word in twenty made new."""

    tagger = lazy(lambda s: pos.Tagger.shipped())
    model = lazy(lambda s: pos.Tagger.train(s.corpus))
    sentences = lazy(lambda s: [[word for word, _ in sentence] for sentence in s.corpus])
    words = lazy(lambda s: [word for sentence in s.sentences for word in sentence])
    text = lazy(lambda s: "\n".join(map(" ".join, s.sentences)))
    text_file = lazy(lambda s: s.written("text.txt", [s.text]))
    evaluation = lazy(lambda s: pos.evaluate_tagger(s.tagger, s.corpus))

    @lazy
    def corpus(self):
        sample, rng = pos.read_corpus(embedded("masc")), self.rng
        mean_length = sum(map(len, sample)) / len(sample)

        def changed(word):
            if len(word) < 4 or not word.isalpha() or rng.random() > 0.1:
                return word
            return word[0] + "".join(rng.choice(list(ascii_lowercase), 2)) + word[1:]

        chosen = rng.integers(len(sample), size=round(self.n / mean_length))
        return [[(changed(word), tag) for word, tag in sample[i]] for i in chosen]

    @lazy
    def chunks(self):
        corpus = [[(w, "B-NP" if t[0] == "N" else "O") for w, t in each] for each in self.corpus]
        return pos.evaluate_tagger(pos.Tagger.train(corpus), corpus)

    @lazy
    def corpus_file(self):
        blocks = ("".join(f"{word}\t{tag}\n" for word, tag in each) for each in self.corpus)
        return self.written("corpus.tsv", blocks)

    @lazy
    def conllu_file(self):
        line = "{0}\t{1}\t_\t{2}\t{2}\t_\t_\t_\t_\t_\n".format
        blocks = ("".join(line(i, *pair) for i, pair in enumerate(s, 1)) for s in self.corpus)
        return self.written("corpus.conllu", blocks)


class Genome(Inputs):
    """`n` bases: copies of the embedded excerpt, with one base in fifty drawn anew."""

    WIDTH, CONTIG = 60, 1000

    model = lazy(lambda s: dna.IslandModel.shipped())
    islands = lazy(lambda s: s.model.find(s.fasta_file))
    known = lazy(lambda s: dna.read_intervals(s.bed_file))

    @lazy
    def letters(self):
        lines = gzip.decompress(embedded("hg38-excerpt").read_bytes()).splitlines()
        bases, rng = np.resize(np.frombuffer(b"".join(lines[1:]), np.uint8), self.n), self.rng
        changed = rng.integers(self.n, size=self.n // 50)
        bases[changed] = rng.choice(list(b"ACGT"), len(changed))
        return bases.tobytes().decode()

    @lazy
    def fasta_file(self):
        lines = (self.letters[i : i + self.WIDTH] for i in range(0, self.n, self.WIDTH))
        return self.written("genome.fa", [">chrS", *lines])

    @lazy
    def contigs_file(self):
        starts = range(0, self.n, self.CONTIG)
        return self.written(
            "contigs.fa", (f">c{i}\n{self.letters[i : i + self.CONTIG]}" for i in starts)
        )

    @lazy
    def bed_file(self):
        dna.write_islands(self.islands, self.folder / "islands.bed")
        return self.folder / "islands.bed"


class Prices(Inputs):
    """`n` working days of a random walk whose volatility switches between two levels."""

    model = lazy(lambda s: market.RegimeModel.train(s.prices))
    returns = lazy(lambda s: market.log_returns(s.prices))
    regimes = lazy(lambda s: market.find_regimes(s.prices))
    risk = lazy(lambda s: market.forecast_risk(s.prices))
    test = lazy(lambda s: market.backtest(s.prices))
    prices_file = lazy(lambda s: s.dated("prices.csv", "%Y-%m-%d"))
    us_dates_file = lazy(lambda s: s.dated("us-dates.csv", "%m/%d/%Y"))

    @lazy
    def prices(self):
        turbulent = hmmcore.sticky_model(2, 2, stay=0.98).sample(self.n).states
        returns = self.rng.normal(0, np.where(turbulent, 0.015, 0.005))
        days = pd.bdate_range(end="2024-12-31", periods=self.n, name="Date")
        return pd.Series(100 * np.exp(returns.cumsum()), days, name="Close")

    def dated(self, name, spelling):
        self.prices.to_csv(self.folder / name, date_format=spelling, float_format="%.4f")
        return self.folder / name


class Recordings(Inputs):
    """`n` synthetic spoken digits with noise added, in a file each and as one long recording."""

    SPEAKERS = 2

    model = lazy(lambda s: speech.WordRecognizer.shipped())
    word_file = lazy(lambda s: embedded("spoken-digits") / "7.wav")
    word_files = lazy(lambda s: sorted(s.words_file.iterdir()))

    @lazy
    def words_file(self):
        folder, rng = self.folder / "words", self.rng
        folder.mkdir()
        for i in range(self.n):
            digit, speaker = i % 10, i // 10 % self.SPEAKERS
            takes = sorted(embedded("synthetic-digits").glob(f"{digit}_*"))
            samples, rate = soundfile.read(rng.choice(takes))
            noisy = samples + rng.normal(0, 1e-3, len(samples))
            soundfile.write(folder / f"{digit}_voice{speaker}_{i}.wav", noisy, rate)
        return folder

    @lazy
    def transcripts_file(self):
        rows = (f"words/{file.name},{file.name[0]}" for file in self.word_files)
        return self.written("transcripts.csv", ["file,words", *rows])

    @lazy
    def long_file(self):
        pause = self.rng.normal(0, 1e-3, speech.RATE // 2)
        parts = [part for file in self.word_files for part in (speech.read_audio(file), pause)]
        soundfile.write(self.folder / "long.wav", np.concatenate(parts), speech.RATE)
        return self.folder / "long.wav"


class Drawings(Inputs):
    """`n` digits of the eight-point sample, with every point moved a little."""

    model = lazy(lambda s: handwriting.CharacterRecognizer.shipped())
    drawings = lazy(lambda s: handwriting.read_drawings(s.csv_file))
    csv_file = lazy(lambda s: s.written("pen.csv", (",".join(map(str, row)) for row in s.rows)))
    strokes = lazy(lambda s: [([row[:-1].reshape(-1, 2).tolist()], row[-1]) for row in s.rows])

    @lazy
    def rows(self):
        rng = self.rng
        rows = rng.choice(pd.read_csv(embedded("pendigits-8-points")).to_numpy(), self.n)
        rows[:, :-1] += rng.integers(5, size=rows[:, :-1].shape)
        return rows

    @lazy
    def json_file(self):
        drawings = [{"label": str(label), "strokes": strokes} for strokes, label in self.strokes]
        return self.written("pen.json", [json.dumps(drawings)])


class Signals(Inputs):
    """`n` noisy curves of 40 frames and 6 features, in five classes."""

    y = lazy(lambda s: np.arange(s.n) % 5)
    guesses = lazy(lambda s: s.rng.permutation(s.y))
    confusion = lazy(lambda s: Confusion.of(s.y, s.guesses))
    codebook = lazy(lambda s: Codebook().fit(s.frames))
    X = lazy(lambda s: s.codebook.transform(s.frames))
    model = lazy(lambda s: HMMClassifier().fit(s.X, s.y))

    @lazy
    def frames(self):
        rng = self.rng
        curves = rng.normal(size=(5, 40, 6)).cumsum(axis=1)
        return list(rng.normal(curves[self.y], 3))
