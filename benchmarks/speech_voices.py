"""The recogniser of digits beside PocketSphinx, on speakers that it has not heard.

python -m benchmarks.speech_voices               # The speed of decoding strings.
python -m benchmarks.speech_voices --accuracy    # Trains the shipped model's twin; a few minutes.
"""

import runpy
from pathlib import Path

import numpy as np
import soxr
from pocketsphinx import Decoder
from threadpoolctl import threadpool_limits

import hmm_datasets
from applications.speech import RATE, WordRecognizer, read_audio
from applications.speech.clips import transcript_table
from applications.speech.evaluate import aligned
from benchmarks import harness

RECIPE = runpy.run_path(str(Path(__file__).parents[1] / "datasets" / "train_spoken_digits.py"))
folder_of, quarter_of = RECIPE["folder_of"], RECIPE["quarter_of"]
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
DIGITS = {name: str(digit) for digit, name in enumerate(NAMES)} | {"oh": "oh"}
# The twin never hears these, from any speaker.
NEW_WORDS = ("bird", "dog", "down", "follow", "house", "marvin", "off")
SPHINX_RATE = 16_000


class Sphinx:
    """PocketSphinx's own English model, untuned, with a grammar of one digit or of several."""

    def __init__(self):
        # Its lattice search, `bestpath`, often gives no answer at all with a grammar.
        self.decoder = Decoder(lm=None, samprate=SPHINX_RATE, bestpath=False, loglevel="FATAL")
        for name, repeat in (("one", ""), ("string", "+")):
            rule = f"public <digits> = ({' | '.join(DIGITS)}){repeat};"
            self.decoder.add_jsgf_string(name, f"#JSGF V1.0; grammar digits; {rule}")

    @staticmethod
    def prepared(samples):
        wide = soxr.resample(samples, RATE, SPHINX_RATE)
        return (np.clip(wide, -1, 1) * 32767).astype("<i2").tobytes()

    def hear(self, sound, grammar):
        self.decoder.activate_search(grammar)
        self.decoder.start_utt()
        self.decoder.process_raw(sound, full_utt=True)
        self.decoder.end_utt()
        best = self.decoder.hyp()
        return [DIGITS[word] for word in best.hypstr.split()] if best else []


def speed():
    strings = [c for c in RECIPE["voices"]() if folder_of(c) == "an4" and quarter_of(c) == 0]
    sounds = [read_audio(clip.audio) for clip in strings]
    ours, sphinx, wide = WordRecognizer.shipped(), Sphinx(), list(map(Sphinx.prepared, sounds))
    times = {
        "hmm-suite": harness.best_of(lambda: [ours.split((s, RATE), threads=1) for s in sounds]),
        "PocketSphinx": harness.best_of(lambda: [sphinx.hear(s, "string") for s in wide], 2),
    }
    seconds = sum(map(len, sounds)) / RATE
    rows = [
        (name, harness.duration(t), f"{seconds / t:,.0f}×", f"{t / times['hmm-suite']:.1f}×")
        for name, t in times.items()
    ]
    return f"""
## Strings of digits: speed

{len(sounds)} strings of AN4, {seconds:.0f} s in all, one at a time on one thread, from
samples to words. Ours includes each word's confidence. PocketSphinx has a grammar of digits, and
gets the samples at its own rate of 16 kHz.

{harness.table(["", "Time", "Real time", "Against ours"], rows)}

Command: `python -m benchmarks.speech_voices`. {harness.machine("pocketsphinx")}
"""


def n_edits(said, heard):
    return sum(i is None or j is None or said[i] != heard[j] for i, j in aligned(said, heard))


def accuracy():
    clips = RECIPE["voices"]()
    sexes = transcript_table(hmm_datasets.fetch("voices") / "transcripts.tsv").column("sex")
    sex = dict(zip(clips, sexes, strict=True))
    twin = RECIPE["train"](c for c in clips if quarter_of(c) and c.word not in NEW_WORDS)
    test, sphinx = [clip for clip in clips if quarter_of(clip) == 0], Sphinx()

    def among(*folders, sexes=("f", "m", "")):
        return [c for c in test if folder_of(c) in folders and sex[c] in sexes]

    heard = {}
    for clip in test:
        samples, string = read_audio(clip.audio), folder_of(clip) in ("an4", "children")
        ours = twin.split((samples, RATE)) if string else [twin.recognize((samples, RATE))]
        theirs = sphinx.hear(Sphinx.prepared(samples), "string" if string else "one")
        heard[clip] = [each.word for each in ours if each.word], theirs, ours

    def row(name, some, size, counts):
        speakers = len({clip.speaker for clip in some})
        return [name, speakers, size, *(f"{count / size:.1%}" for count in counts)]

    def errors(name, some):
        counts = (sum(n_edits(c.words, heard[c][system]) for c in some) for system in (0, 1))
        return row(name, some, sum(len(clip.words) for clip in some), counts)

    def accepted(name, some):
        counts = (sum(bool(heard[c][system]) for c in some) for system in (0, 1))
        return row(name, some, len(some), counts)

    new = [clip for clip in among("other-words") if clip.word in NEW_WORDS]
    sure = sum(heard[clip][2][0].confidence > 0.9 for clip in new)
    noise = accepted("Noise given a digit", among("noise"))
    rows = [
        errors("Single digits wrong or rejected", among("ten-digits", "four-digits")),
        errors("&emsp;from speakers of all ten", among("ten-digits")),
        errors("&emsp;from speakers of 0, 1, 5 and 8", among("four-digits")),
        errors("Word errors in adults' strings", among("an4")),
        errors("&emsp;women", among("an4", sexes="f")),
        errors("&emsp;men", among("an4", sexes="m")),
        errors("Word errors in children's strings", among("children")),
        errors("&emsp;girls", among("children", sexes="f")),
        errors("&emsp;boys", among("children", sexes="m")),
        accepted("New words given a digit", new),
        [*row("&emsp;at over 90%", new, len(new), [sure]), ""],
        [noise[0], "", *noise[2:]],
    ]
    return f"""
## Any voice: accuracy

The shipped model has heard every speaker of the corpus `voices`, so these figures are its twin's:
the same recipe, without a quarter of the speakers and without the new words
({", ".join(NEW_WORDS)}). That quarter is the test; settings were chosen by
cross-validation on the other three. The test has scored four recipes, so it is not untouched.
The three others got 11.0%, 10.1% and 8.2% of its single digits wrong or rejected, and the second's
errors were counted by kind.

{harness.table(["", "Speakers", "Words", "hmm-suite", "PocketSphinx"], rows)}

- Single digits, new words and noise are from Speech Commands, which records neither sex nor age.
  Adults' strings are from AN4. The children's are from speechocean762: Mandarin speakers, nearly
  all of them children.
- The groups are small: one word is a point or more in several rows. "Oh" for "0" is an error.
- New words that sound like a digit, such as "no" and "go", are accepted more often than these.
- PocketSphinx has its own English model and a grammar of digits, with `bestpath` off. It expects
  16 kHz, and these recordings hold nothing above 4 kHz, which is to its disadvantage.

Command: `python -m benchmarks.speech_voices --accuracy`.
"""


def main():
    flags = harness.parser(__doc__)
    flags.add_argument("--accuracy", action="store_true", help="run the slow accuracy comparison")
    wanted = flags.parse_args()
    if not hmm_datasets.locate("voices"):
        flags.error("the corpus `voices` is not in the data folder")
    with threadpool_limits(1):
        if wanted.accuracy:
            harness.publish("speech-voices", accuracy())
        else:
            harness.publish("speech-strings", speed())


if __name__ == "__main__":
    main()
