"""How long each panel of `hmm play` takes to answer, on small and on large input."""

import gzip
import io
import json
from functools import partial

import numpy as np
import soundfile

from applications.play.server import create_app
from benchmarks import harness
from hmm_datasets import embedded

METHOD = """## The page

Each time is the best of five requests to the page's server, in process and once warm. It includes
reading the upload and drawing the picture, but not the browser. The inputs are embedded samples,
repeated where need be, and synthetic strokes. Command: `python -m benchmarks.play`."""


def spoken(digits):
    """Return a WAV file of the embedded recordings of these digits."""
    clips = [soundfile.read(embedded("spoken-digits") / f"{digit}.wav")[0] for digit in digits]
    soundfile.write(wav := io.BytesIO(), np.concatenate(clips), 8000, format="WAV")
    return wav.getvalue()


def cases():
    """Yield a name, an action and its fields, in which bytes are uploads."""
    sentence = "Every quiet harbour town keeps a lighthouse that nobody visits. "
    yield "Tag a sentence", "pos/tag", {"text": sentence}
    yield "Tag 300 sentences", "pos/tag", {"text": sentence * 300}
    yield "Hear a digit", "speech/recognize", {"sound": [spoken("3")]}
    yield "Hear 30 digits", "speech/recognize", {"sound": [spoken("0123456789" * 3)]}
    takes = {"sounds": [spoken(digit) for digit in "135" * 3], "labels": json.dumps([*"135" * 3])}
    yield "Learn three words", "speech/train", takes
    curves = np.random.default_rng(0).normal(size=(3, 1, 200, 2)).cumsum(axis=2).tolist()
    yield "Read a drawing", "handwriting/recognize", {"strokes": json.dumps(curves[0])}
    shapes = {"drawings": json.dumps(curves * 3), "labels": json.dumps([*"abc" * 3])}
    yield "Learn three shapes", "handwriting/train", shapes
    bases = gzip.decompress(embedded("hg38-excerpt").read_bytes()).decode().partition("\n")[2]
    yield "Search 20 kb", "dna/find", {"text": bases[:20_000]}
    yield "Search 2 Mb", "dna/find", {"text": bases * 10}
    yield "33 years of prices", "market/describe", {"prices": [embedded("wti").read_bytes()]}
    tables = {"start": "[0.5, 0.5]", "transition": "[[0.9, 0.1], [0.2, 0.8]]"}
    coins = tables | {"emission": "[[0.5, 0.5], [0.9, 0.1]]", "states": "a b", "symbols": "H T"}
    yield "Baum-Welch on 100 steps", "steps/learn", coins | {"text": "HHTHHHTTHT" * 10}


def post(client, action, fields):
    data = {
        name: [(io.BytesIO(each), "file") for each in value] if isinstance(value, list) else value
        for name, value in fields.items()
    }
    if (response := client.post(f"/api/{action}", data=data)).status_code != 200:
        raise RuntimeError(f"{action}: {response.json['error']}")


def main():
    harness.parser(__doc__).parse_args()
    client = create_app().test_client()
    rows = [
        (name, harness.duration(harness.best_of(partial(post, client, action, fields))))
        for name, action, fields in cases()
    ]
    table = harness.table(["Request", "Time"], rows)
    harness.publish("play", "\n\n".join([METHOD, harness.machine("flask"), table]))


if __name__ == "__main__":
    main()
