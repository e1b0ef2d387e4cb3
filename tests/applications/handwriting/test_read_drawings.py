import json

import pytest

from applications.handwriting import read_drawings
from hmmcore import InputError

SEVEN = [[[0, 9], [6, 9], [2, 0]], [[2, 4], [6, 4]]]
ONE = [[[3, 9], [3, 5], [3.5, 0]]]
UNIPEN = """.LEXICON "1" "7"
.COMMENT a remark that runs
on for 2 lines
.SEGMENT DIGIT 0-1 ? "7"
.PEN_DOWN
 0 9
 6 9
 2 0
.PEN_UP
.DT 100
.PEN_DOWN
 2 4
 6 4
.PEN_UP
.SEGMENT DIGIT 2 OK "1"
.PEN_DOWN
 3 9
 3 5
 3.5 0
.PEN_UP
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "ink").write_bytes(text.encode(encoding))
        drawings = read_drawings(tmp_path / "ink", **options)
        return [(d.label, [stroke.tolist() for stroke in d.strokes]) for d in drawings]

    return read


@pytest.mark.parametrize(
    "text",
    [
        UNIPEN,
        UNIPEN.replace("\n", "\r\n").replace(" ", "\t"),
        UNIPEN.replace("0-1", "?").replace("2 OK", "? OK"),
        UNIPEN.replace("0-1", "0,1:0-1:1"),
        UNIPEN.replace(".PEN_UP\n.DT", ".PEN_UP\n 5 5\n.DT")
        .replace("0-1", "0-2")
        .replace("2 OK", "3"),
        UNIPEN.replace(".SEGMENT DIGIT 2", ".START_SET\n.SEGMENT DIGIT 0"),
        '.HIERARCHY WORD DIGIT\n.SEGMENT WORD 0-2 ? "71"\n' + UNIPEN,
        json.dumps([{"label": 7, "strokes": SEVEN}, {"Label": "1", "strokes": ONE}]),
        json.dumps({"label": 7, "strokes": SEVEN})
        + "\n"
        + json.dumps({"label": 1, "strokes": ONE}),
    ],
)
def test_labelled_strokes_in_any_dress(read, text):
    assert read(text) == read(text, "utf-16") == [("7", SEVEN), ("1", ONE)]


def test_unipen_columns_follow_coord(read):
    assert read(".COORD T Y X\n.PEN_DOWN\n0 1 2\n1 3 4\n") == [(None, [[[2, 1], [4, 3]]])]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (SEVEN, [SEVEN]),
        (ONE[0], [ONE]),
        ([SEVEN, ONE], [SEVEN, ONE]),
        ([[], *SEVEN], [SEVEN]),
        ([[{"x": x, "y": y, "t": 5} for x, y in stroke] for stroke in SEVEN], [SEVEN]),
        ([{"points": [[*point, 17] for point in stroke]} for stroke in SEVEN], [SEVEN]),
    ],
)
def test_json_shapes(read, value, expected):
    assert read(json.dumps(value)) == [(None, strokes) for strokes in expected]


def test_a_screen_is_turned_the_right_way_up(read):
    assert read("[[[1, 2], [3, 4]]]", y_down=True) == [(None, [[[1, -2], [3, -4]]])]


@pytest.mark.parametrize(
    "text",
    [
        " 3,  9,  3,  5,3.5,  0, 1\n",
        "x1,y1,x2,y2,x3,y3,digit\n3,9,3,5,3.5,0,1\n",
        "My digits\n\nX1;Y1;X2;Y2;X3;Y3;Ziffer\n3;9;3;5;3,5;0;1\n;;;;;;\n",
        "label,x1,x2,x3,y1,y2,y3\n1,3,3,3.5,9,5,0\n",
        ",x1,y1,x2,y2,x3,y3,class\n0,3,9,3,5,3.5,0,1.0\n",
        "a b c d e f g\n3 9 3 5 3.5 0 1\n",
    ],
)
def test_csv_rows(read, text):
    assert read(text) == [("1", ONE)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UNIPEN.replace("6 4", "6 four"), "line 13: expected the numbers X Y"),
        (UNIPEN[: UNIPEN.rindex(".PEN_DOWN")], "line 15: the file has no strokes 2"),
        ("[[[1, 2],\n [3, 4]]", "line 2: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "no points"),
        ("[[[1, 2], [3]]]", "stroke 1 must be a list of points"),
        ("[[[1, 2], [3, null]]]", "missing"),
        ("[[[[1, 2], [3, 4]]], [[[1, 2], [1, 2]]]]", "drawing 2: the drawing is a single point"),
        ('{"ink": []}', "expected a list of strokes"),
        ("1,2,3,4,5,6,7\n1,2,x,4,5,6,7\n", "line 2: cell 3 is 'x'"),
        ("1,2,3,4,5,6,7\n1,2,3,4,5,6\n", "line 2: it has 6 cells"),
        ("Dear diary", "expected UNIPEN, JSON"),
        ("x1,y1,x2,y2,x3,y3\n", "no drawings"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=f"ink.*{message}"):
        read(text)
