import json
from itertools import pairwise
from pathlib import Path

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
from applications.handwriting.corpus import altered
from applications.handwriting.shortlist import Shortlist
from hmmcore import InputWarning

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
    backwards = Drawing([stroke[::-1] for stroke in strokes[::-1]], y_down=False)
    assert shipped.recognize(backwards).label == digit


def test_states_run_against_the_pen_when_it_goes_backwards(shipped):
    two, owt = Drawing(DIGITS["2"], "3"), Drawing([DIGITS["2"][0][::-1]], y_down=False)
    forwards = shipped.align(two, "2").states
    assert (forwards[0], forwards[-1], np.diff(forwards).min()) == (0, 15, 0)
    np.testing.assert_array_equal(shipped.align(owt, "2").states, forwards[::-1])
    assert "but is “3”" in plot_states(shipped, two).axes[0].get_title()


def test_the_shipped_model_is_scored_only_on_the_writers_it_has_not_seen(shipped):
    rows = read_drawings(hmm_datasets.embedded("pendigits-8-points"))[::10]
    result = evaluate_recognizer(shipped, rows)
    assert result.n_left_out / len(rows) == pytest.approx(7494 / 10992, abs=0.04)
    assert result.accuracy > 0.97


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
        assert ("'down' upside down; say which way" in heard.err) == (not flags)


def test_commands_name_the_file_and_draw(hmm, tmp_path):
    (file := tmp_path / "two.json").write_text(json.dumps(DIGITS["2"]))
    refused = hmm("handwriting", "train", file, "-o", tmp_path / "model")
    assert (refused.code, refused.err) == (1, f"Error: {file}: drawing 1 has no label\n")
    result = hmm("handwriting", "recognize", file, "--plot", tmp_path / "two.png")
    assert result.out.splitlines()[1].split()[:2] == ["1", "2"]
    assert (tmp_path / "two.png").read_bytes().startswith(b"\x89PNG")


def test_the_offline_demo(offline_demo):
    result = offline_demo(demo)
    assert "embedded" in result.data
    assert result.figures["accuracy"] > 0.97


def test_unseen_writers(corpus):
    corpus("pendigits")
    figures = demo.run().figures
    assert (figures["training_drawings"], figures["test_drawings"]) == (7494, 3498)
    assert figures["accuracy"] >= 0.988


@pytest.mark.parametrize("digit", DIGITS)
def test_the_direction_of_y_is_found(shipped, digit):
    drawing = Drawing([np.array(stroke) * (1, -1) for stroke in DIGITS[digit]])
    assert shipped.recognize(drawing).label == digit
    assert shipped.recognize(drawing).confidence == pytest.approx(
        shipped.recognize(DIGITS[digit]).confidence, abs=1e-3
    )
    if digit in "247":
        np.testing.assert_allclose(shipped.upright([drawing])[0].strokes[0], DIGITS[digit][0])


@pytest.mark.parametrize("digit", DIGITS)
def test_a_stray_tap_does_not_change_a_digit(shipped, digit):
    tapped = [[(-9, 14), (-9, 14.1)], *DIGITS[digit], [(20, -5)]]
    assert shipped.recognize(tapped) == shipped.recognize(DIGITS[digit])


def test_only_the_shipped_model_ignores_dots_and_saving_keeps_that(shipped, tmp_path):
    stems = [[(0, 6), (lean, 0)] for lean in (-0.5, 0, 0.5)]
    dotted = [Drawing([stem, [(0, 9)]], "i") for stem in stems]
    own = CharacterRecognizer.train(dotted + [Drawing([stem], "l") for stem in stems])
    for recognizer, n_strokes in ((own, 2), (shipped, 1)):
        recognizer.save(tmp_path / "model")
        (read,) = CharacterRecognizer.load(tmp_path / "model").upright(dotted[:1])
        assert len(read.strokes) == n_strokes
    assert own.recognize(dotted[0]).label == "i"


def test_a_direction_that_is_given_is_believed(shipped):
    assert shipped.recognize(Drawing(DIGITS["2"], y_down=False)).label == "2"
    assert shipped.recognize(Drawing(DIGITS["2"], y_down=True)).label != "2"


def test_scribbles_and_blanks_are_no_digit(shipped):
    headings = np.random.default_rng(0).normal(0, 0.9, (50, 60)).cumsum(axis=1)
    scribbles = [Drawing([np.c_[np.cos(a), np.sin(a)].cumsum(axis=0)]) for a in headings]
    assert np.mean([r.label is None for r in shipped.recognize_many(scribbles)]) >= 0.9
    for blank in ([], [[(5, 5)]], [[(5, 5), (5, 5)], []]):
        assert shipped.recognize(blank).ranking == ()
    assert shipped.recognize_many([]) == []
    assert plot_states(shipped, Drawing([]), scribbles[0]).axes[0].get_title() == "None"


@pytest.mark.parametrize(
    "strokes",
    [
        [[(0, 1), (1, 0)], [(1, 1), (0, 0)]],
        [[(0, 0), (1, 0)]],
        [[(0, 1), (1, 0), (3, 3)]],
        [[(0, 0), (1, 2), (2, 0), (0, 0)]],
        [[(0, 0), (1, 3), (2, 0)], [(0.4, 1), (1.6, 1)]],
        [[(0, 2), (2, 2), (2, 0), (0, 0), (0, 2)]],
        [[(1, 3), (0, 1.5), (1, 0), (2, 1.5), (1, 3)]],
    ],
    ids=["cross", "dash", "tick", "triangle", "A", "square", "diamond"],
)
def test_a_plain_shape_is_never_a_confident_digit(shipped, strokes):
    readings = shipped.recognize_many(altered([Drawing(strokes)] * 20, np.random.default_rng(0)))
    assert max(reading.confidence for reading in readings) < 0.9
    assert shipped.labels == tuple("0123456789")


@pytest.mark.parametrize(
    "strokes",
    [[[(0, 0), (0, 2), (1, 3), (2, 2), (2, 0), (0, 0)]], [[(0, 3), (2, 3)], [(1, 3), (1, 0)]]],
    ids=["house", "T"],
)
def test_a_shape_that_is_near_a_digit_is_rejected(shipped, strokes):
    assert shipped.recognize(strokes).label is None
    copies = altered([Drawing(strokes, y_down=False)] * 50, np.random.default_rng(0))
    assert np.mean([reading.label is None for reading in shipped.recognize_many(copies)]) >= 0.7


def test_the_shortlist_gives_the_answers_of_all_the_models(shipped):
    rows = read_drawings(hmm_datasets.embedded("pendigits-8-points"), y_down=False)[::100]
    data = shipped.classes.encode(pen_symbols(rows))
    exact = shipped.classes.log_likelihoods(data)
    found = shipped.classes.by_class(Shortlist(shipped.classes).by_model(data, 1))
    np.testing.assert_array_equal(found.argmax(axis=1), exact.argmax(axis=1))
    np.testing.assert_allclose(found.max(axis=1), exact.max(axis=1), atol=0.01)


SHAPES = {
    "tick": [(0, 1), (1, 0), (3, 3)],
    "box": [(0, 2), (2, 2), (2, 0), (0, 0), (0, 2)],
    "zigzag": [(0, 0), (1, 3), (2, 0), (3, 3), (4, 0), (5, 3)],
    "up": [(0, 0), (0, 3)],
    "down": [(0, 3), (0, 0)],
}


def by_mouse(names, seed, y_sign=-1, **options):
    rng, drawings = np.random.default_rng(seed), []
    for name in names:
        corners = 40 * (SHAPES[name] + rng.normal(0, 0.15, np.shape(SHAPES[name])))
        path = np.concatenate([np.linspace(a, b, 15) for a, b in pairwise(corners)])
        drawings.append(Drawing([np.rint(path) * (1, y_sign)], name, **options))
    return drawings


def test_three_drawings_teach_a_shape_either_way_up_and_no_other(tmp_path):
    CharacterRecognizer.train(by_mouse(["tick", "box"] * 3, 0)).save(tmp_path / "model")
    recognizer = CharacterRecognizer.load(tmp_path / "model")
    for y_sign in (1, -1):
        for drawing in by_mouse(["tick", "box"] * 3, 1, y_sign):
            assert recognizer.recognize(drawing).label == drawing.label
    assert {r.label for r in recognizer.recognize_many(by_mouse(["zigzag"] * 5, 2))} == {None}


def test_drawings_labelled_none_teach_what_to_reject():
    drawings = by_mouse(["tick", "box"] * 3, 0, y_down=True)
    tick = Drawing([[(0, 1), (1, 0), (3, 3)]], y_down=False)
    hook = Drawing([[(0, 2), (1, 0), (3, 2.5)]], "(none)", y_down=False)
    assert CharacterRecognizer.train(drawings).recognize(hook).label == "tick"
    recognizer = CharacterRecognizer.train(drawings + [hook] * 3)
    assert [r.label for r in recognizer.recognize_many([tick, hook])] == ["tick", None]
    assert [label for label, _ in recognizer.recognize(hook).ranking] == ["tick", "box"]
    assert evaluate_recognizer(recognizer, [hook]).accuracy == 1


def test_mirror_images_are_read_as_given_unless_the_file_shows_otherwise():
    names = ["up", "down", "tick"]
    with pytest.warns(InputWarning, match="'down', 'up' can be taken for another"):
        recognizer = CharacterRecognizer.train(by_mouse(names * 3, 0))
    for drawing in by_mouse(names * 2, 1):
        assert recognizer.recognize(drawing).confidence > 0.9
        assert recognizer.recognize(drawing).label == drawing.label
    turned = by_mouse(names * 10, 2, y_sign=1)
    assert [r.label for r in recognizer.recognize_many(turned)] == names * 10


def test_a_dot_keeps_its_row_and_trains_nothing(hmm, tmp_path):
    items = [{"label": d, "strokes": s} for d, s in [*DIGITS.items(), ("1", [[(5, 5)]])]]
    (file := tmp_path / "ink.json").write_text(json.dumps(items), encoding="utf-8")
    result = hmm("handwriting", "recognize", file, "--json", "-o", tmp_path / "rows.tsv")
    assert [row["label"] for row in json.loads(result.out)] == [*DIGITS, None]
    assert "drawing 6: the drawing is a single point" in result.err
    assert (
        (tmp_path / "rows.tsv").read_text(encoding="utf-8").splitlines()[6].startswith("6\t\t0.0")
    )
    scores = json.loads(hmm("handwriting", "evaluate", file, "--json").out)
    assert (scores["correct"], scores["rejected"], scores["total"]) == (5, 1, 6)
    assert "from 5 drawings" in hmm("handwriting", "train", file, "-o", tmp_path / "model").out


def test_any_strokes_get_probabilities(shipped):
    rng = np.random.default_rng(0)
    drawings = [
        Drawing(
            rng.integers(-2, 3, (rng.integers(4), 2)) * 10.0 ** rng.integers(-200, 14, 2)
            for _ in range(rng.integers(5))
        )
        for _ in range(200)
    ]
    for reading in shipped.recognize_many(drawings):
        assert 0 <= sum(probability for _, probability in reading.ranking) <= 1 + 1e-9


def test_format_2_files_answer_as_they_did():
    saved = Path(__file__).parents[2] / "format-2"
    recognizer = CharacterRecognizer.load(saved / "characters.hmm")
    readings = recognizer.recognize_many(by_mouse(["tick", "box", "zigzag"], 1, y_sign=1))
    assert [reading.label for reading in readings] == ["tick", "box", None]
    dotted = [Drawing([[(0, 0), (9, 9)], [(0, 9)]])]
    for name, n_strokes in (("characters.hmm", 2), ("characters-taps.hmm", 1)):
        assert len(CharacterRecognizer.load(saved / name).upright(dotted)[0].strokes) == n_strokes


def test_the_shipped_model_on_unseen_writers_either_way_up(shipped, corpus):
    for y_down in (None, True):  # With True the strokes are turned over, and then made anew.
        read = read_drawings(corpus("pendigits") / "pendigits-test", y_down=y_down)
        result = evaluate_recognizer(shipped, [Drawing(d.strokes, d.label) for d in read])
        assert (len(result.truth), result.held_out) == (3498, True)
        assert result.accuracy >= 0.992
