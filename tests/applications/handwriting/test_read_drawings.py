import json

import pytest

from applications.handwriting import read_drawings
from hmmcore import InputError, InputWarning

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
        json.dumps([{"label": 7.0, "strokes": SEVEN}, {"label": 1.0, "strokes": ONE}]),
        "stroke,x,y,label\n0,0,9,7\n0,6,9,7\n0,2,0,7\n1,2,4,7\n1,6,4,7\n1,3,9,1\n1,3,5,1\n1,3.5,0,1",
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
        "digit,t,Y,X,pressure,tilt,twist\n1,0,9,3,1,0,0\n1,8,5,3,1,0,0\n1,16,0,3.5,1,0,0\n",
        "id,a,b,c,d,e,f,label\n17,3,9,3,5,3.5,0,1\n",
        "a b c d e f g\n3 9 3 5 3.5 0 1\n",
    ],
)
def test_csv_rows(read, text):
    assert read(text) == [("1", ONE)]


def test_a_label_that_is_no_number_may_come_first(read):
    assert read("l,3,9,3,5,3.5,0\ni,3,9,3,5,3.5,0\n") == [("l", ONE), ("i", ONE)]


def test_numbers_that_may_be_labels_in_the_first_column_need_a_header(read):
    rows = "".join(f"{n % 3},{n},1,2,3,4,{2 * n}\n" for n in range(30))
    with pytest.raises(InputError, match="add a header"):
        read(rows)
    assert read("label,x1,y1,x2,y2,x3,y3\n" + rows)[4] == read("4,1,2,3,4,8,1\n")[0]


def test_a_table_of_points_is_divided_by_its_drawing_column(read):
    text = "drawing;x;y\na;1;2\na;3;4\nb;5;6\nb;7;8\n"
    assert read(text) == [(None, [[[1, 2], [3, 4]]]), (None, [[[5, 6], [7, 8]]])]


def test_a_point_may_carry_everything_that_a_tablet_measures(read):
    strokes = [[[i, i * i] for i in range(9)], [[4, 4]]]
    measured = [[[x, y, 16 * x, 0.5, 30, 40, 0] for x, y in stroke] for stroke in strokes]
    assert read(json.dumps(measured)) == [(None, strokes)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[[1, 2],\n [3, 4]]", "line 2: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "no points"),
        ("[[[1, 2], [3]]]", "stroke 1 must be a list of points"),
        ("[[[1, 2], [3, null]]]", "missing"),
        ("[[[1, 2], [1, 2]]]", "the drawing is a single point"),
        ('[{"x": [1, 2, 3], "y": [1, 2]}]', "as many x as y"),
        ("<svg/>", "not InkML"),
        ("<ink><trace>1 2, 3 4</ink>", "not valid XML"),
        ('<!DOCTYPE ink [<!ENTITY a "1 2">]><ink/>', "entities"),
        ("<ink><trace>'1 2, 3 4</trace></ink>", "missing"),
        ('<ink><traceView xml:id="a" traceDataRef="#a"/></ink>', "no drawings"),
        ('{"ink": []}', "expected a list of strokes"),
        ("1,2,3,4,5,6,7\n1,2,x,4,5,6,7\n", "line 2.*'x'"),
        ("1,2,3,4,5,6,7\n" * 2 + "1,2,3,4,5,6\n", "line 3: this row has 6 cells"),
        ("Dear diary", "expected UNIPEN, JSON"),
        ("x1,y1,x2,y2,x3,y3\n", "no drawings"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=f"ink.*{message}"):
        read(text)


FOUR = [[[3, 0], [0, 6], [7, 6]], [[5, 1], [5, 4], [5, 7], [5, 10]]]  # On a screen.
BY_AXIS = [[list(axis) for axis in zip(*stroke, strict=True)] for stroke in FOUR]
JSIGNATURE = [{"x": x, "y": y} for x, y in BY_AXIS]
INK = '<?xml version="1.0"?>\n<ink xmlns="http://www.w3.org/2003/InkML">{}</ink>'
TRACES = '<trace id="0">3 0, 0 6, 7 6</trace><trace xml:id="b">5 1,5 4,\n5 7,5 10</trace>'
TRUTH = '<annotation type="truth">4</annotation>'


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (json.dumps({"word": "4", "recognized": True, "drawing": BY_AXIS}), "4"),
        (json.dumps({"word": "4", "drawing": [[x, y, [*range(len(x))]] for x, y in BY_AXIS]}), "4"),
        (json.dumps(BY_AXIS), None),
        (json.dumps(JSIGNATURE), None),
        (json.dumps([JSIGNATURE]), None),
        (json.dumps({"label": 4, "strokes": JSIGNATURE}), "4"),
        (INK.format(TRACES), None),
        (INK.format(TRUTH + TRACES), "4"),
        (INK.format(f"<traceGroup>{TRUTH}{TRACES}</traceGroup>"), "4"),
        (INK.format(TRACES + '<trace type="penUp">0 0, 9 9</trace>'), None),
        (
            INK.format(
                f'{TRACES}<traceGroup><annotation type="truth">Segmentation</annotation>'
                f'<traceGroup>{TRUTH}<traceView traceDataRef="0"/><traceView traceDataRef="#b"/>'
                "</traceGroup></traceGroup>"
            ),
            "4",
        ),
        (
            INK.format(
                '<definitions><traceFormat><channel name="T"/><channel name="Y" orientation="-ve"/>'
                '<channel name="X"/></traceFormat><trace xml:id="a">0 0 3,1-6 0,2-6 7,3-1 5,4-4 5,'
                '5-7 5,6-10 5</trace></definitions><traceView traceDataRef="#a" to="3"/>'
                '<traceView traceDataRef="#a" from="4"/>'
            ),
            None,
        ),
    ],
)
def test_the_formats_of_screens_are_turned_over(read, text, label):
    assert read(text) == [(label, [[[x, -y] for x, y in stroke] for stroke in FOUR])]
    assert read(text, y_down=False) == [(label, FOUR)]


def test_inkml_differences(read):
    # The first three points are the example in the W3C's recommendation.
    text = INK.format("""<trace>1125 18432,'23'43,"7"-8,3-5,* *,!5 '1</trace>""")
    points = [[1125, 18432], [1148, 18475], [1178, 18510], [1211, 18540], [1247, 18565], [5, 18566]]
    assert read(text, y_down=False) == [(None, [points])]


def test_a_stroke_that_fits_both_layouts_follows_its_file(read):
    line = [[[0, 1], [2, 3]]]
    assert read(json.dumps([BY_AXIS, line]), y_down=False)[1] == (None, [[[0, 2], [1, 3]]])
    assert read(json.dumps([FOUR, line]))[1] == (None, line)
    assert read(json.dumps({"drawing": line}), y_down=False) == [(None, [[[0, 2], [1, 3]]])]
    with pytest.warns(InputWarning, match="read as lists of points"):
        assert read("[[[0, 1, 0], [2, 3, 16]]]") == [(None, [[[0, 1], [2, 3]]])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UNIPEN.replace("3 5", "3 five"), "line 18: expected the numbers X Y"),
        (UNIPEN[: UNIPEN.rindex(".PEN_DOWN")], "line 15: the file has no strokes 2"),
        (json.dumps([SEVEN, [[[1, 2]]]]), "drawing 2: the drawing is a single point"),
        (json.dumps([SEVEN, [[[1, 2], [3, None]]]]), "drawing 2: stroke 1 .* missing"),
        (json.dumps([{"strokes": SEVEN}, {"strokes": None}]), "drawing 2: expected a list"),
        (json.dumps(SEVEN) + "\n" + json.dumps(ONE)[:-5], "drawing 2: not valid JSON"),
    ],
)
def test_one_unusable_drawing_does_not_lose_the_file(read, text, message):
    with pytest.warns(InputWarning, match=f"{message}.*1 of 2 drawings"):
        assert [strokes for _, strokes in read(text)] == [SEVEN, []]


def test_unipen_includes_as_its_releases_lay_them_out(tmp_path):
    files = {
        "include/abc/doc/abc.doc": ".COORD T X Y\n.HIERARCHY CHARACTER\n",
        "include/abc/data/pen.dat": ".PEN_DOWN\n0 1 1\n1 2 2\n.PEN_DOWN\n2 3 9\n3 3 5\n4 3.5 0\n",
        "data/1a/abc/one.dat": ".INCLUDE abc/doc/abc.doc\n.INCLUDE abc/data/pen.dat\n"
        '.SEGMENT CHARACTER 1 ? "1"\n',
        "data/1a/abc/two.dat": ".INCLUDE ../../../elsewhere.dat\n",
        "elsewhere.dat": UNIPEN,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (drawing,) = read_drawings(tmp_path / "data/1a/abc/one.dat")
    assert (drawing.label, [drawing.points.tolist()]) == ("1", ONE)
    with pytest.raises(InputError, match="line 1: the included file"):
        read_drawings(tmp_path / "data/1a/abc/two.dat")


def test_a_missing_header_matters_only_if_the_columns_are_in_doubt(read, recwarn):
    assert read(".INCLUDE lost.doc\n" + UNIPEN) == read(UNIPEN)
    assert not recwarn
    with pytest.warns(InputWarning, match="lost.doc.*X and Y"):
        read(".INCLUDE lost.doc\n.PEN_DOWN\n0 1 2\n1 3 4\n")
