import base64
import io
import json
import socket

import pytest

from applications.handwriting import CharacterRecognizer
from applications.play import server
from hmm_datasets import embedded

WEATHER = {
    "states": "rainy sunny",
    "symbols": "walk, shop, clean",
    "start": '["0.6", "0.4"]',
    "transition": '[["0.7", "0.3"], ["2/5", "3/5"]]',
    "emission": '[["0.1", "0.4", "0.5"], ["0.6", "0.3", "0.1"]]',
    "text": "walk shop clean",
}
ACTIONS = [f"{panel}/{action}" for panel in server.ACTIONS for action in server.ACTIONS[panel]]


@pytest.fixture(scope="module")
def client():
    return server.create_app().test_client()


@pytest.fixture
def ask(client):
    return lambda action, **fields: client.post(f"/api/{action}", data=fields).json


def upload(content, name="mine"):
    return io.BytesIO(content if isinstance(content, bytes) else content.read_bytes()), name


def test_it_listens_on_loopback_and_reports_a_port_that_is_taken(hmm):
    with server.listen() as listening:
        assert listening.socket.getsockname()[0] == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = hmm("play", "--no-browser", "--port", taken.getsockname()[1])
    assert outcome.code == 1
    assert outcome.err.startswith("Error: ")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:80", "Origin": "http://127.0.0.1:80"}, 200),
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example:8000"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://site.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:9000"}, 403),
        ({"Host": "localhost:8000", "Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, headers, status):
    assert client.post("/api/steps/forward", data=WEATHER, headers=headers).status_code == status


@pytest.mark.parametrize("path", ["/static/../server.py", "/example/..", "/example/treebank"])
def test_no_path_in_an_address_is_read(client, path):
    assert client.get(path).status_code == 404


def test_no_path_in_a_field_is_read(ask):
    assert "error" in ask("dna/find", text=str(embedded("hg38-excerpt")))
    assert "no file" in ask("market/describe", prices=str(embedded("wti")))["error"]


def test_a_large_upload_is_refused(ask):
    assert "32 MB" in ask("dna/find", dna=upload(bytes(server.MAX_UPLOAD_BYTES)))["error"]


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.parametrize("junk", ["", "[", "[[]]", '[1, "a"]', "[[[1, null]]]"])
def test_junk_gets_an_answer_or_a_message(client, action, junk):
    fields = dict.fromkeys([*WEATHER, "strokes", "drawings", "labels", "values"], junk)
    files = {name: upload(junk.encode()) for name in ("sound", "sounds", "prices", "dna")}
    assert client.post(f"/api/{action}", data=fields | files).status_code in (200, 400)


def test_bad_input_gets_the_message_of_the_command_line(ask, hmm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "mine.csv").write_text("Date,Close\n2020-01-02,1\n2020-01-03,oops\n")
    error = ask("market/describe", prices=upload(file, "mine.csv"))["error"]
    assert hmm("market", "regimes", "mine.csv").err == f"Error: {error}\n"


def test_the_steps_are_those_of_the_textbook(ask):
    """The weather example, worked by hand."""
    forward = ask("steps/forward", **WEATHER)
    assert "0.033612" in forward["headline"]
    assert forward["steps"][1]["lines"][0] == "rainy: (0.06 × 0.7 + 0.24 × 0.4) × 0.4 = 0.0552"
    viterbi = ask("steps/viterbi", **WEATHER)
    assert "sunny rainy rainy, with probability 0.01344" in viterbi["headline"]
    assert viterbi["steps"][-1]["tables"][0]["marked"] == [[0, 2], [1, 1], [2, 1]]
    scores = [float(s["headline"].split()[-1]) for s in ask("steps/learn", **WEATHER)["steps"]]
    assert scores[0] == -3.3929
    assert scores == sorted(scores) and scores[-1] > scores[0]


def test_a_taught_model_is_a_file_that_the_library_opens(ask, tmp_path):
    shapes = {"tick": [[0, 5], [3, 9], [9, 0]], "dash": [[0, 0], [5, 0], [9, 1]]}
    examples = json.dumps([[shape] for shape in shapes.values()])
    answer = ask("handwriting/train", labels=json.dumps(list(shapes)), drawings=examples)
    (file := tmp_path / "mine.hmm").write_bytes(base64.b64decode(answer["model"]))
    assert CharacterRecognizer.load(file).labels == ("dash", "tick")
    tick = json.dumps([[[0, 50], [32, 88], [95, 2]]])
    assert "tick”" in ask("handwriting/recognize", strokes=tick, model=upload(file))["headline"]


def test_the_key_explains_tags_that_only_the_trellis_shows(ask):
    answer = ask("pos/tag", text="Time flies.")
    chosen = {tag for _, tag, _ in answer["sentences"][0]}
    assert {tag for tag, _ in answer["tables"][0]["rows"]} > chosen


def test_pasted_dna_may_be_short_and_stray_text_is_quoted(ask):
    assert ask("dna/find", text="acg t")["headline"] == "0 islands in 4 bases"
    assert "it starts with \"5'-ACGT" in ask("dna/find", text="5'-" + "ACGT" * 9 + "-3'")["error"]


def test_a_rate_moves_in_basis_points(ask):
    answer = ask("market/describe", prices=upload(embedded("wti")), values="rates")
    assert answer["lines"][0].endswith(" bp.")
