"""The word recogniser beside hmmlearn, on FSDD. `benchmarks.speech_voices` has other speakers.

python -m benchmarks.speech               # Speed, and accuracy on the official split.
python -m benchmarks.speech --accuracy    # Every accuracy, and the GMM too; several minutes.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import hmm_datasets
from applications.speech import (
    RATE,
    Clip,
    WordRecognizer,
    evaluate_recognizer,
    find_clips,
    read_audio,
)
from applications.speech.corpus import read_examples
from applications.speech.features import features, trimmed
from applications.speech.layouts import FSDD_TEST_TAKES, FSDD_TRAINING_TAKES
from applications.speech.model import N_STATES as OUR_STATES
from applications.speech.model import UNKNOWN
from applications.speech.parts import NOISE
from applications.speech.spectrum import mel_bands
from applications.speech.training import Material, copies_of_each, learn
from benchmarks import harness
from benchmarks.hmmlearn_classifier import N_ITER, N_MIXTURES, N_STATES, HmmlearnClassifier

N_SYMBOLS = 256
HIGH_RATE = 44_100
NOISE_DB = 35  # Under the word's highest sample.


class Categorical:
    """hmmlearn's discrete model, on one k-means codebook."""

    def fit(self, frames, words):
        joined = np.concatenate(frames)
        self.codebook = make_pipeline(
            StandardScaler(), KMeans(N_SYMBOLS, max_iter=20, random_state=0)
        )
        self.codebook.fit(joined[:: max(len(joined) // 20_000, 1)])
        self.models = HmmlearnClassifier("categorical", N_SYMBOLS).fit(self._coded(frames), words)
        return self

    def predict(self, frames):
        return self.models.predict(self._coded(frames))

    def _coded(self, frames):
        codes = self.codebook.predict(np.concatenate(frames))[:, None]
        return np.split(codes, np.cumsum(list(map(len, frames)))[:-1])


PEERS = {
    "hmmlearn categorical": Categorical,
    "hmmlearn Gaussian": partial(HmmlearnClassifier, "gaussian"),
    "hmmlearn GMM": partial(HmmlearnClassifier, "gmm"),
}
PEER_METHOD = (
    f"hmmlearn gets our features, cut to their loud part, and has for each word {N_STATES} "
    f"left-to-right\nstates, started from equal segments, and up to {N_ITER} iterations"
)


def material(examples, copies=None):
    counts = copies_of_each(copies, len(examples))
    return Material.of(examples, counts, OUR_STATES, np.random.default_rng(0))


def for_peer(material):
    """Return the trimmed features of the words among our training material, and their labels."""
    pairs = zip(material.frames, material.transcripts, strict=True)
    rows = [(trimmed(frames), word) for frames, (word,) in pairs if word != NOISE]
    return tuple(map(list, zip(*rows, strict=True)))


def questions_of(examples):
    return [features(mel_bands(e.samples)) for e in examples], [e.words[0] for e in examples]


def timed(job):
    begin = time.perf_counter()
    return job(), time.perf_counter() - begin


def speed(folder):
    training, testing = (find_clips(folder, t) for t in (FSDD_TRAINING_TAKES, FSDD_TEST_TAKES))
    train, test = read_examples(training), read_examples(testing)
    ours, (questions, truth) = material(train), questions_of(test)
    with_copies, plain = for_peer(ours), for_peer(material(train, 0))

    def fitted():
        return learn(ours, OUR_STATES, UNKNOWN, np.random.default_rng(0), threads=1)

    def answer():
        heard = recognizer.decode(recognizer.coder.encode(questions), np.inf, threads=1)
        return np.array([words[0].word if words else None for words in heard])

    recognizer = WordRecognizer(*fitted(), np.empty(0, np.uint64))
    fit, use = harness.best_of(fitted, 3, warm_up=False), harness.best_of(answer)
    results = {"hmm-suite": (answer(), fit, use)}
    for name, kind, data in (
        ("hmmlearn Gaussian, same data", "hmmlearn Gaussian", with_copies),
        ("hmmlearn Gaussian, no copies", "hmmlearn Gaussian", plain),
        ("hmmlearn categorical, no copies", "hmmlearn categorical", plain),
    ):
        peer, training_time = timed(partial(PEERS[kind]().fit, *data))
        predict = partial(peer.predict, list(map(trimmed, questions)))
        results[name] = (predict(), training_time, harness.best_of(predict, 3, warm_up=False))
    rows = [
        (
            name,
            f"{np.sum(answers == np.array(truth)) / len(test):.1%}",
            *(harness.duration(training_time), f"{training_time / fit:.1f}×"),
            *(harness.duration(use_time / len(test)), f"{use_time / use:.1f}×"),
        )
        for name, (answers, training_time, use_time) in results.items()
    ]
    header = ["", "Accuracy", "Training", "Against ours", "Recognising a clip", "Against ours"]
    return f"""
## Spoken words: speed

FSDD's official split: {len(train):,} recordings train and {len(test)} test. One thread, from
features to answers. Our training includes the codebooks, the calibration, silence and noise, and
altered copies that nearly double the data; hmmlearn is timed with those copies and without. Our
recognition also finds the word in its clip, and weighs it against noise and other words.
{PEER_METHOD}.

{harness.table(header, rows)}

From files to answers, as whole commands on all cores, start-up included:

{harness.table(["Command", "Time", "Peak memory"], commands(folder, testing))}

{harness.machine("hmmlearn", "scikit-learn")}
"""


def commands(folder, testing):
    files = [clip.audio for clip in testing]
    with tempfile.TemporaryDirectory() as scratch:
        model, long = Path(scratch, "model.hmm"), Path(scratch, "long.wav")
        spoken = np.concatenate([np.pad(read_audio(file), RATE // 4) for file in files])
        soundfile.write(long, np.resize(spoken, 3600 * RATE), RATE)
        jobs = {
            "`train`, 2,700 files": ["train", folder, "--takes", "5-49", "-o", model],
            "`recognize`, one file": ["recognize", files[0]],
            f"`recognize`, {len(files)} files": ["recognize", *files],
            "`recognize --split`, an hour of words": ["recognize", "--split", long],
        }
        for name, arguments in jobs.items():
            run = harness.run_process([*harness.HMM, "speech", *arguments], 2)
            yield name, harness.duration(run.seconds), f"{run.peak_mb:.0f} MB"


def degraded(clip, rng, click):
    word = 0.1 * soxr.resample(read_audio(clip.audio), RATE, HIGH_RATE)
    sound = np.pad(word, HIGH_RATE // 2)[:, None]
    sound = sound + rng.normal(0, abs(word).max() * 10 ** (-NOISE_DB / 20), (len(sound), 2))
    if click:
        sound[HIGH_RATE // 4 :][:220] += rng.uniform(-0.5, 0.5, (220, 1))
    return Clip((np.round(sound * 2**15) / 2**15, HIGH_RATE), clip.word)


def noises(rng, count=100):
    """Yield silence, and white, pink and brown noise: alone, swelling, and as a burst."""
    yield np.zeros(RATE)
    for i in range(count - 1):
        spectrum = np.fft.rfft(rng.normal(size=int(rng.uniform(0.3, 3) * RATE)))
        noise = np.fft.irfft(spectrum / np.arange(1, len(spectrum) + 1) ** (i % 3 / 2))
        yield (noise, noise * np.hanning(len(noise)), np.pad(noise, RATE // 2))[i // 3 % 3]


def accuracy(folder):
    clips, rng = find_clips(folder), np.random.default_rng(0)
    examples = read_examples(clips)
    speakers = sorted({clip.speaker for clip in clips})

    def chosen(takes, who=speakers):
        pairs = zip(clips, examples, strict=True)
        return [example for clip, example in pairs if clip.take in takes and clip.speaker in who]

    testing = [clip for clip in clips if clip.take in FSDD_TEST_TAKES]
    spoiled = [read_examples([degraded(c, rng, click) for c in testing]) for click in (False, True)]
    official = {
        "Official split": chosen(FSDD_TEST_TAKES),
        "Degraded": spoiled[0],
        "Click": spoiled[1],
    }
    trials = [(chosen(FSDD_TRAINING_TAKES), official)]
    for one in speakers:
        others = chosen(range(10), set(speakers) - {one})
        trials.append((others, {"Unseen speaker": chosen(range(10), [one])}))
        trials.append((chosen(range(5, 8), [one]), {"Three takes": chosen(FSDD_TEST_TAKES, [one])}))

    confidences = {}

    def ours(train):
        def count(column, test):
            result = evaluate_recognizer(recognizer, test)
            confidences.setdefault(column, []).extend(result.confidences)
            return result.right.sum()

        recognizer = WordRecognizer.train(train)
        return count

    def peer(name, copies, train):
        def count(_, test):
            questions, truth = questions_of(test)
            return np.sum(model.predict(list(map(trimmed, questions))) == np.array(truth))

        model = PEERS[name]().fit(*for_peer(material(train, copies)))
        return count

    systems = {"hmm-suite": ours, **{name: partial(peer, name, 0) for name in PEERS}}
    systems["hmmlearn Gaussian, with our altered copies"] = partial(peer, "hmmlearn Gaussian", None)
    rows = []
    for name, trained in systems.items():
        tallies = {}
        for train, tests in trials:
            count = trained(train)
            for column, test in tests.items():
                tallies[column] = tallies.get(column, 0) + np.array(
                    [count(column, test), len(test)]
                )
        rows.append([name, *(f"{right / total:.1%}" for right, total in tallies.values())])
    rows.insert(1, ["(its mean confidence)", *(f"{np.mean(c):.1%}" for c in confidences.values())])

    shipped = WordRecognizer.shipped()
    refused = sum(shipped.recognize((noise, RATE)).word is None for noise in noises(rng))
    return f"""
## Spoken words: accuracy

FSDD has six men saying ten digits fifty times. These models are trained on FSDD alone.
"No word" counts as wrong, and hmmlearn never answers it.
{PEER_METHOD}; its
categorical model has one codebook of {N_SYMBOLS}, and its GMM {N_MIXTURES} components.

{harness.table(["", *tallies], rows)}

- **Official split:** takes 5-49 train and takes 0-4 test (300 clips, so one clip is 0.3 points).
- **Degraded:** those test clips at 44.1 kHz in stereo, 20 dB quieter, with half a second added at
  each end, and white noise throughout, {NOISE_DB} dB under the word's highest sample.
- **Click:** the same, with a 5 ms click at half of full scale, a quarter second before the word.
- **Unseen speaker:** takes 0-9, each speaker left out in turn (600 clips). Settings were chosen
  on other takes by the same six men, so the figure is a little optimistic.
- **Three takes:** each speaker alone, trained on takes 5-7 and tested on takes 0-4.

Of 100 synthetic recordings of silence and noise, the shipped model gives {refused} "no word".
Command: `python -m benchmarks.speech --accuracy`.
"""


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("--accuracy", action="store_true", help="run the slow accuracy comparison")
    wanted = flags.parse_args()
    folder = hmm_datasets.locate("fsdd") or flags.error("run `hmm data fetch fsdd` first")
    with threadpool_limits(1):
        if wanted.accuracy:
            harness.publish("speech-accuracy", accuracy(folder))
        else:
            harness.publish("speech", speed(folder))


if __name__ == "__main__":
    main()
