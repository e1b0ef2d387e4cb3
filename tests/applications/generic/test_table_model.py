"""Tables, from the command line and as DataFrames."""

import io
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from applications.generic import TableModel
from hmmcore import HMM, InputError, InputWarning, Sequences

PINNED = Path(__file__).parents[2] / "format-2" / "table.hmm"
RNG = np.random.default_rng(0)
BUSY = np.arange(600) // 40 % 2
ROOMS = pd.DataFrame(
    {
        "room": np.tile(["a", "b"], 300),  # The two sequences are interleaved.
        "lux": RNG.normal(20 + 300 * BUSY, 10).round(1),
        "calls": RNG.poisson(2 + 20 * BUSY),
        "door": np.where(RNG.random(600) < 0.1 + 0.6 * BUSY, "wide open", "shut"),
        "state": np.where(BUSY, "busy", "idle"),
    }
)
COLUMNS = ["lux", "calls", "door"]
KINDS = ["measurements", "counts", "symbols"]
FIT = "fit rooms.csv -o m --by room --column lux --column calls --column door "
FIT += "--as measurements --as counts --as symbols"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROOMS.to_csv("rooms.csv", index=False)


@pytest.fixture
def run(hmm):
    def output(line, stdin=""):
        result = hmm(*line.split(), stdin=stdin.encode())
        assert result.code == 0, result.err
        return result.out

    return output


def test_labelled_columns_give_their_own_means(run):
    streams = json.loads(run(f"{FIT} --labels state --json"))["streams"]
    by_state = ROOMS.groupby("state")
    assert streams["lux"]["mean"] == pytest.approx(by_state.lux.mean().tolist(), abs=0.1)
    assert streams["lux"]["sd"] == pytest.approx(by_state.lux.std(ddof=0).tolist(), abs=0.1)
    assert streams["calls"]["rate"] == pytest.approx(by_state.calls.mean().tolist())
    assert streams["door"]["symbols"] == ["shut", "wide open"]


def test_decode_gives_the_rows_back_and_needs_no_options(run):
    run(f"{FIT} --labels state")
    run("decode rooms.csv --model m -o rows.tsv --plot rows.png")
    rows = pd.read_csv("rows.tsv", sep="\t")
    assert list(rows)[4:] == ["state_input", "state", "p_busy", "p_idle", "surprise"]
    pd.testing.assert_frame_equal(rows.iloc[:, :5].set_axis(ROOMS.columns, axis=1), ROOMS)
    assert rows.state.tolist() == ROOMS.state.tolist()

    run("score rooms.csv --model m -o scores.csv --plot scores.png")
    scores = pd.read_csv("scores.csv")
    assert list(scores) == ["sequence", "steps", "log_likelihood", "unknown"]
    expected = HMM.load("m").log_likelihood(Sequences(ROOMS[COLUMNS].groupby(ROOMS.room)))
    assert scores.log_likelihood.tolist() == pytest.approx(expected)
    assert rows.groupby("room").surprise.sum().tolist() == pytest.approx(-expected)


def test_a_frame_gives_what_its_file_gives(run):
    run(f"{FIT} --states 2")
    frame = ROOMS.set_axis(np.arange(600)[::-1])
    model = TableModel.fit(frame, COLUMNS, 2, by="room", kind=KINDS)
    assert model.hmm.transition == pytest.approx(TableModel.load("m").hmm.transition)
    rows = model.decode(frame)
    from_file = pd.read_csv(io.StringIO(run("decode rooms.csv --model m")))
    pd.testing.assert_frame_equal(rows, from_file.set_axis(frame.index), check_dtype=False)
    assert pd.crosstab(rows.state, rows.state_input).max().sum() == 600


def test_an_unknown_symbol_is_counted_or_missing():
    model = TableModel.fit(ROOMS, "door", labels="state", by="room")
    odd, gap = (ROOMS.assign(door=ROOMS.door.mask(ROOMS.index == 3, x)) for x in ("ajar", None))
    with pytest.warns(InputWarning, match="row 3 of the table: unknown symbol 'ajar'"):
        scores, rows = model.score(odd), model.decode(odd)
    assert scores.unknown.tolist() == [0, 1]
    assert scores.log_likelihood.tolist() == [model.score(ROOMS).log_likelihood[0], -math.inf]
    assert rows.p_busy.tolist() == model.decode(gap).p_busy.tolist()


def test_wide_rows_end_early_and_fall_into_clusters(run):
    lines = [f"{n},{'a,b,a,b,a,b' if n % 2 else 'a,a,a,b,b,'}" for n in range(10, 30)]
    Path("w.csv").write_text("\n".join(["id,1,2,3,4,5,6", *lines]), "utf-8")
    run("fit w.csv --wide 1:6 --by id --states 2 --clusters 2 -o m")
    scores = pd.read_csv(io.StringIO(run("score w.csv --model m -o -")))
    assert scores.sequence.tolist() == list(range(10, 30))
    assert scores.steps.tolist() == [5, 6] * 10
    assert scores.cluster.tolist() in ([0, 1] * 10, [1, 0] * 10)
    rows = pd.read_csv(io.StringIO(run("decode w.csv --model m --plot paths.png")))
    assert rows[["id", "step", "value"]].iloc[4:6].to_numpy().tolist() == [
        [10, 5, "b"],
        [11, 1, "a"],
    ]
    assert rows.groupby("id").cluster.first().tolist() == scores.cluster.tolist()
    frame = TableModel.load("m").decode(pd.read_csv("w.csv"))
    assert frame.state.tolist() == rows.state.tolist()


def test_a_weight_counts_as_that_many_copies(run):
    run("fit - --wide s1:s2 --weights n --states 1 --end -o m", "n,s1,s2\n3,a,a\n1,b,\n")
    model = HMM.load("m")
    assert (*model.emission[0], *model.end) == pytest.approx((6 / 7, 1 / 7, 4 / 7))


@pytest.mark.parametrize(
    ("text", "options", "symbols"),
    [
        ("x\nlight rain\nlight snow\n", "--column x", ("light rain", "light snow")),
        ("x,y\n1.0,a\n,b\n2.0,c\n", "--column x", ("1", "2")),
        ("2.000000e+00\n1.000000e+00\n0.000000e+00\n2.000000e+00\n", "", ("0", "1", "2")),
        ("x\n0.5\n1.5\n", "--column x --as symbols", ("0.5", "1.5")),
        ("id,a,b\nu,x,y\nv,y,NA\n", "--wide 2:3 --missing NA", ("x", "y")),
    ],
)
def test_symbols(run, text, options, symbols):
    run(f"fit - --states 1 -o m {options}", text)
    assert HMM.load("m").symbols == symbols
    assert json.loads(run("score - --model m --json", text))["log_likelihood"] < 0


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("n;x\n1;1,5\n2;NA\n3;3,5\n", "--column x"),
        ("x\n1.5\n-999.0\n3.5\n", "--column x --missing -999"),
        ("1.5\n3.5\n", ""),
        ("10\n-5\n", "--as measurements"),
    ],
)
def test_measurements(run, text, options):
    (stream,) = json.loads(run(f"fit - --states 1 -o m --json {options}", text))["streams"].values()
    assert stream["mean"] == pytest.approx([2.5], abs=0.01)


def test_a_model_of_a_column_reads_lines_but_no_other_table(run, hmm):
    run("fit rooms.csv --column door --states 1 -o m")
    assert json.loads(run("score - --model m --json", run("sample m -n 2")))["steps"] == 100
    refused = hmm("score", "-", "--model", "m", stdin=b"gate\nshut\nshut\nshut\n")
    assert refused.code == 1 and "no column is called 'door'" in refused.err


def test_samples_of_several_columns_are_a_table(run):
    run(f"{FIT} --labels state")
    drawn = pd.read_csv(io.StringIO(text := run("sample m -n 3 --length 400")))
    assert drawn[drawn.lux > 150].calls.mean() == pytest.approx(22, abs=1)
    assert json.loads(run("score - --model m --json", text))["sequences"] == ["1", "2", "3"]


def test_a_cell_stays_text_in_a_spreadsheet(run):
    run("fit - --column x --states 1 -o m", text := "x,y\na,=1+1\nb,-1e+3\n")
    assert run("decode - --model m", text).splitlines()[1].startswith("a,'=1+1,")
    assert run("decode - --model m", text).splitlines()[2].startswith("b,-1e+3,")


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ("--column x", "x\n" + "\n".join(map(str, range(40, 90))), "symbols or measurements? Add"),
        ("", "\n".join(map(str, range(40, 90))), "symbols or measurements? Add"),
        ("", "id,1,2,3\n101,1,2,2\n102,2,2,3\n", "--wide"),
        ("", "".join(f"p{n},a,b,a\n" for n in range(6)), "--wide"),
        ("--column x", "x\n1.5\n2.5\nbroken\n3.5\n4.5\n", "line 4: 'broken' is not a number"),
        (
            "--column x",
            "x\n" + "".join(f"{n}.5 kg\n" for n in range(30)),
            "line 2: '0.5 kg' is not",
        ),
        ("--column x --method vb", "x\n1.5\n2.5\n", "symbols only"),
        ("--column x --as counts", "x\n1\n2.5\n", "line 3: 2.5 is not a count"),
        ("--column x --as counts --as counts", "x\n1\n", "2 kinds for 1 column"),
        ("--column x --weights w", "x,w\na,1\nb,2\n", "line 3: 'w' changes within a sequence"),
        ("--wide b:a", "a,b\nx,y\n", "two headings from left to right"),
        ("--wide a:b --by a", "a,b\nx,y\n", "'a' is among the steps"),
    ],
)
def test_a_doubt_stops_the_fit(hmm, options, text, message):
    result = hmm("fit", "-", "--states", 1, "-o", "m", *options.split(), stdin=text.encode())
    assert result.code == 1 and message in result.err
    assert not Path("m").exists()


@pytest.mark.parametrize(
    "options",
    [
        "--column door",
        "--column door --labels state --states 2",
        "--column door --wide a:b --states 2",
        "--column door --tokens --states 2",
        "--column door --states 2 --criterion bic",
        "--column door --states 2 --draws 5",
        "--by room --states 2",
    ],
)
def test_an_option_without_effect_is_refused(hmm, options):
    assert hmm("fit", "rooms.csv", "-o", "m", *options.split()).code == 2


def test_a_frame_keeps_its_own_types():
    frame = pd.DataFrame(
        {0: [0.1, 5.2] * 9, "n": pd.array([1, None] * 9, "Int64"), "on": [0, 1] * 9}
    )
    frame["id"] = np.arange(18) // 6
    model = TableModel.fit(frame, [0, "n"], labels="on", by="id")
    assert model.decode(frame).state.tolist() == frame.on.tolist()
    assert model.score(frame).sequence.tolist() == [0, 1, 2]


def test_a_frame_is_refused_in_plain_words():
    with pytest.raises(InputError, match="no column is called 'lx'"):
        TableModel.fit(ROOMS, "lx", 2)
    with pytest.raises(InputError, match="expected a DataFrame"):
        TableModel.fit([1, 2], "lux", 2)
    with pytest.raises(InputError, match="row 0 of the table: the row has no 'state'"):
        TableModel.fit(ROOMS.assign(state=None), "lux", labels="state")


def test_the_pinned_file():
    model = TableModel.load(PINNED)
    frame = pd.DataFrame({"room": 7, "lux": [21.0, 330.5], "calls": [1, 25], "door": "shut"})
    assert model.decode(frame).state.tolist() == ["idle", "busy"]
    assert model.score(frame).iloc[0].tolist() == pytest.approx([7, 2, -16.1586958, 0])


def test_public_data(run, corpus):
    def fit(file, options):
        Path(file).write_bytes((corpus("tables") / file).read_bytes())
        return json.loads(run(f"fit {file} {options} -o m --json"))

    waits = fit("faithful.csv", "--column waiting --as measurements --states 2")["streams"]
    assert sorted(waits["waiting"]["mean"]) == pytest.approx([55, 81], abs=1)
    quakes = "--column earthquakes --as counts --states"
    assert fit("earthquakes.csv", f"{quakes} 3")["log_likelihood"] == pytest.approx(
        -328.527, abs=1e-3
    )
    assert fit("earthquakes.csv", f"{quakes} 1-4 --criterion bic")["n_states"] > 1
    assert fit("mvad.csv", "--wide Jul.93:Jun.99 --by id --states 5")["log_likelihood"] > -16_252
    fit("occupancy-datatraining.txt", "--column Light --column CO2 --labels Occupancy")
    test = (corpus("tables") / "occupancy-datatest.txt").read_text("utf-8")
    rows = pd.read_csv(io.StringIO(run("decode - --model m", test)))
    assert (rows.state == rows.Occupancy).mean() >= 0.97


def test_padding_in_a_frame_makes_no_new_symbol():
    frame = pd.DataFrame({"x": ["sun", "sun\xa0", " sun", "fog", "NA "]})
    assert TableModel.fit(frame, "x", 1, missing="NA").hmm.symbols == ("fog", "sun")


def test_another_sequence_may_begin_in_another_state():
    frame = pd.DataFrame({"x": list("aaaabbbb" * 5)}).assign(y=lambda f: 50.5 * (f.x == "b"))
    model = TableModel.fit(frame, ["x", "y"], 2)
    rows, fitted = model.decode(frame), model.learned.log_likelihood
    assert model.decode(frame[4:]).state.tolist() == rows.state[4:].tolist()
    assert model.score(frame).log_likelihood[0] == pytest.approx(fitted, abs=1e-9)
    assert rows.surprise.sum() == pytest.approx(-fitted, abs=1e-9)
    assert model.learned.fit.log_likelihood == fitted
    exact = TableModel.fit(frame, ["x", "y"], 2, pseudocount=0).learned.log_likelihood
    assert 0 < exact - fitted < 1e-5
