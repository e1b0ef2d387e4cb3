import json

import numpy as np
import pytest

import hmm_datasets
from applications.handwriting import (
    CharacterRecognizer,
    Drawing,
    demo,
    evaluate_recognizer,
    pen_symbols,
    plot_states,
    read_drawings,
    resample,
)

ROUND = np.linspace(0, 2 * np.pi, 30)
DIGITS = {
    "0": [np.column_stack((-0.6 * np.sin(ROUND), np.cos(ROUND))).tolist()],
    "1": [[(0, 10), (0, 0)]],
    "2": [[(1, 8), (3, 10), (6, 10), (7, 8), (6, 5), (1, 0), (8, 0)]],
    "4": [[(3, 10), (0, 4), (7, 4)], [(5, 9), (5, 0)]],
    "7": [[(0, 10), (6, 10), (3, 0)], [(2, 5), (7, 5)]],
}


@pytest.fixture(scope="module")
def shipped():
    return CharacterRecognizer.shipped()


def test_a_path_is_walked_in_equal_steps_with_the_pen_up_between_strokes():
    # Three sides of a rectangle 2 wide and 1 high; the middle one is a jump.
    (points,), (lifted,) = resample([Drawing([[(0, 1), (0, 0)], [(2, 0), (2, 0.1), (2, 1)]])])
    np.testing.assert_allclose(
        points[::8], [(0, 0.75), (0, 0.25), (0.5, 0.25), (1, 0.25), (1, 0.75)]
    )
    np.testing.assert_allclose(np.linalg.norm(np.diff(points, axis=0), axis=1), 1 / 16)
    assert lifted.tolist() == [False] * 8 + [True] * 16 + [False] * 8


def test_soft_symbols_average_to_the_true_direction_and_position():
    drawing = Drawing([[(0, 0), (3, 4)]])
    (symbols,), (points,) = pen_symbols([drawing]), resample([drawing])[0]
    codes, weights = symbols["code"], symbols["weight"]
    np.testing.assert_allclose((codes * weights)[:, 0].sum(axis=1) * np.pi / 8, np.arctan2(4, 3))
    grid = np.stack((codes[:, 1] % 6, codes[:, 1] // 6), axis=-1) / 5
    middles = (points[1:] + points[:-1]) / 2
    np.testing.assert_allclose((grid * weights[:, 1, :, None]).sum(axis=1), middles)


@pytest.mark.parametrize("digit", DIGITS)
def test_the_shipped_model_reads_plain_digits_at_any_size_and_either_way(shipped, digit):
    strokes = [np.array(stroke) for stroke in DIGITS[digit]]
    reading = shipped.recognize(strokes)
    moved = shipped.recognize([stroke * 0.003 - 40 for stroke in strokes])
    assert reading.label == moved.label == digit
    assert reading.confidence == pytest.approx(moved.confidence)
    assert shipped.recognize([stroke[::-1] for stroke in strokes[::-1]]).label == digit


def test_states_run_against_the_pen_when_it_goes_backwards(shipped):
    two, owt = Drawing(DIGITS["2"], "3"), Drawing([DIGITS["2"][0][::-1]])
    forwards = shipped.align(two, "2").states
    assert (forwards[0], forwards[-1], np.diff(forwards).min()) == (0, 11, 0)
    np.testing.assert_array_equal(shipped.align(owt, "2").states, forwards[::-1])
    assert "but is “3”" in plot_states(shipped, two).axes[0].get_title()


def test_the_shipped_model_is_scored_only_on_the_writers_it_has_not_seen(shipped):
    rows = read_drawings(hmm_datasets.embedded("pendigits-8-points"))[::10]
    result = evaluate_recognizer(shipped, rows)
    assert result.n_left_out / len(rows) == pytest.approx(7494 / 10992, abs=0.04)
    assert result.accuracy > 0.96


def test_commands_learn_gestures_that_differ_only_in_direction(hmm, tmp_path):
    rng = np.random.default_rng(0)

    def swipes(name):
        ways = {"up": (0, -1), "down": (0, 1), "left": (-1, 0)}  # On a screen.
        items = [
            {"label": label, "strokes": [np.cumsum(rng.normal(way, 0.2, (8, 2)), axis=0).tolist()]}
            for label, way in [*ways.items()] * 4
        ]
        (tmp_path / name).write_text(json.dumps(items))
        return tmp_path / name

    train, model = swipes("train.json"), tmp_path / "model"
    assert hmm("handwriting", "train", train, "--y-down", "-o", model).code == 0
    scored = hmm("handwriting", "evaluate", swipes("test"), "--y-down", "--model", model, "--json")
    assert json.loads(scored.out)["accuracy"] == 1
    again = hmm("handwriting", "evaluate", train, "--y-down", "--model", model)
    assert "on the training data" in again.out
    for flags, expected in (((), "up"), (("--y-down",), "down")):
        arguments = ("recognize", "-", "--model", model, "--json", *flags)
        heard = hmm("handwriting", *arguments, stdin=b"[[[0, 0], [0, 5]]]")
        assert json.loads(heard.out)[0]["label"] == expected


def test_commands_name_the_file_and_draw(hmm, tmp_path):
    (file := tmp_path / "two.json").write_text(json.dumps(DIGITS["2"]))
    refused = hmm("handwriting", "train", file, "-o", tmp_path / "model")
    assert (refused.code, refused.err) == (1, f"Error: {file}: drawing 1 has no label\n")
    result = hmm("handwriting", "recognize", file, "--plot", tmp_path / "two.png")
    assert result.out.splitlines()[1].split()[:2] == ["1", "2"]
    assert (tmp_path / "two.png").read_bytes().startswith(b"\x89PNG")


def test_the_offline_demo(no_corpora):
    result = demo.run()
    assert "embedded" in result.data
    assert result.figures["accuracy"] > 0.97


def test_unseen_writers(corpus):
    corpus("pendigits")
    figures = demo.run().figures
    assert (figures["training_drawings"], figures["test_drawings"]) == (7494, 3498)
    assert figures["accuracy"] >= 0.988
