"""`hmm pos`, and the demo."""

import io
import json
import subprocess
import sys
import threading
from pathlib import Path

import conllu
import pytest

from applications.pos import demo, inputs, read_corpus, stream

CONLLU = (
    "# sent_id = a\n# text = We can't #win\n"
    "1\tWe\twe\t_\told\tCase=Nom\t4\tnsubj\t_\t_\n"
    "2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2\tca\tcan\t_\told\t_\t4\taux\t_\tNote=1\n"
    "3\tn't\tnot\t_\told\t_\t4\tadvmod\t_\t_\n"
    "3.1\tgo\tgo\t_\told\t_\t_\t_\t0:root\t_\n"
    "4\t#\t#\t_\told\t_\t0\troot\t_\t_\n\n"
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "stdin", "expected"),
    [
        (
            ["--text", "They sleep. I can’t."],
            "",
            "They/PRP sleep/VBP ./.\nI/PRP ca/MD n’t/RB ./.\n",
        ),
        (["--tagset", "Universal"], "\ufeffI\r\nrun", "I/PRON run/VERB\n"),
        (["-", "--input", "tokens"], "I run\n\nyou\n", "I/PRP run/VBP\n\nyou/PRP\n"),
        (["--input", "lines"], "I run\nWe run!\n", "I/PRP run/VBP\nWe/PRP run/VBP !/.\n"),
        (["--format", "tsv"], "I run", "I\tPRP\nrun\tVBP\n\n"),
        (["--format", "jsonl"], "I run", '{"words": ["I", "run"], "tags": ["PRP", "VBP"]}\n'),
        ([], "### I", "###/NFP I/PRP\n"),
        ([], "", ""),
    ],
)
def test_tag(hmm, arguments, stdin, expected):
    result = hmm("pos", "tag", *arguments, stdin=stdin.encode())
    assert (result.code, result.out, result.err) == (0, expected, "")


@pytest.mark.parametrize(
    ("tagset", "column", "tags"),
    [([], 3, ["PRON", "AUX", "PART"]), (["--tagset", "penn"], 4, ["PRP", "MD", "RB"])],
)
def test_conllu_keeps_all_else(hmm, tagset, column, tags):
    out = hmm("pos", "tag", *tagset, stdin=CONLLU.encode()).out
    before, after = ([line.split("\t") for line in text.split("\n")] for text in (CONLLU, out))
    for line, tag in zip((2, 4, 5, 7), [*tags, after[7][column]], strict=True):
        assert before[line][column] != tag
        before[line][column] = tag
    assert after == before


def test_conllu_after_a_very_long_comment(hmm):
    result = hmm("pos", "tag", stdin=(f"# text = {'word ' * 20_000}\n" + CONLLU).encode())
    assert (result.code, result.out.count("\n")) == (0, 10)


def test_raw_text_becomes_valid_conllu(hmm, tmp_path):
    hmm("pos", "tag", "--text", "I can't,\nBo. Go", "--confidence", "-o", "out.conllu")
    first, second = conllu.parse((tmp_path / "out.conllu").read_text(encoding="utf-8"))
    spaced = (t["form"] + ("" if t["misc"].get("SpaceAfter") else " ") for t in first)
    assert "".join(spaced).strip() == first.metadata["text"] == "I can't, Bo."
    assert (first[0]["upos"], second.metadata["sent_id"]) == ("PRON", "2")
    assert 0.9 < float(first[0]["misc"]["TagConf"]) <= 1


def test_best_and_confidence(hmm, penn):
    words = ["I", "saw", "her", "duck"]
    options = ["--text", " ".join(words), "--best", 3]
    record = json.loads(hmm("pos", "tag", *options, "--confidence", "--format", "jsonl").out)
    best = penn.best_taggings(words, 3)
    assert [tuple(each["tags"]) for each in record["best"]] == [each.tags for each in best]
    sure = [confidence for _, _, confidence in penn.tag_with_confidence(words)]
    assert record["confidences"] == pytest.approx(sure, abs=1e-6)
    lines = hmm("pos", "tag", *options).out.splitlines()
    assert [line.split("\t")[0] for line in lines[:3]] == [f"{b.probability:.4f}" for b in best]


def test_tsv_guards_formulas_and_reads_back(hmm, tmp_path):
    words = ["=1+1", "@SUM(A1)", "-5", "--", "@bo", '"', "="]
    hmm("pos", "tag", "--input", "tokens", "--text", " ".join(words), "-o", "out.tsv")
    cells = [
        line.split("\t")[0]
        for line in (tmp_path / "out.tsv").read_text(encoding="utf-8").splitlines()
    ]
    assert cells == ["'=1+1", "'@SUM(A1)", *words[2:], ""]
    assert [word for word, _ in read_corpus("out.tsv")[0]] == words


def test_train_tag_evaluate(hmm, tmp_path):
    (tmp_path / "fi.txt").write_text("koira/N haukkuu/V\nkissa/N nukkuu/V\n" * 3)
    trained = json.loads(hmm("pos", "train", "fi.txt", "-o", "fi", "--json").out)
    assert (trained["tokens"], trained["words"], trained["tagset"]) == (12, 4, "xpos")
    assert hmm("pos", "tag", "--model", "fi", "--text", "lehmä ammuu").out == "lehmä/N ammuu/V\n"
    scores = json.loads(hmm("pos", "evaluate", "fi.txt", "--model", "fi", "--json").out)
    assert (scores["accuracy"], scores["unknown_accuracy"]) == (1, None)
    folds = json.loads(hmm("pos", "evaluate", "fi.txt", "--folds", 3, "--textbook", "--json").out)
    assert folds["folds"] == [1, 1, 1]
    report = hmm("pos", "evaluate", "fi.txt", "--holdout", 0.5, "--plot", "errors.svg").out
    assert "All 6 100.00%" in " ".join(report.split())
    assert "100.00% of 6 right" in (tmp_path / "errors.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tag missing.txt", "missing.txt: "),
        ("tag a.txt --text hi", "not both"),
        ("tag a.txt -o a.txt", "also an input"),
        ("tag a.txt --model a.txt", "a.txt: not a model"),
        ("tag a.txt --best 2 --format tsv", "--top needs"),
        ("tag bad.conllu -o out", "bad.conllu, line 10: CoNLL-U has 10 fields"),
        ("train a.txt -o out --tagset universal", "not universal"),
        ("train bad.conllu -o out", "bad.conllu, line 3: 'We' has no UPOS tag"),
        ("evaluate a.txt", "most of its tags, such as 'N', are not among the tagger's"),
        ("evaluate a.txt --holdout 2", "cannot split"),
        ("evaluate a.txt --holdout 0.1 --folds 2", "only one of"),
        ("tag a.txt -o out.xlsx", "does not write .xlsx"),
        ("tag a.txt -o out.csv --format jsonl", "its name says csv"),
        ("tag a.txt Hello", "or the text itself with --text"),
    ],
)
def test_bad_input(hmm, tmp_path, arguments, message):
    (tmp_path / "a.txt").write_text("koira/N haukkuu/V\n")
    (tmp_path / "bad.conllu").write_text(CONLLU + "1\tcut short\n")
    result = hmm("pos", *arguments.split())
    assert (result.code, result.out) == (1, "")
    assert message in result.err
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.txt", "bad.conllu"]


@pytest.mark.parametrize(
    "arguments",
    ["evaluate masc --textbook", "tag --text a --by id", "tag --text a --json --format tsv"],
)
def test_an_option_with_no_effect_is_refused(hmm, arguments):
    assert hmm("pos", *arguments.split()).code == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.CSV", "name its column of text with --column"), ("a.html", "not plain text")],
)
def test_tables_and_markup_are_tagged_only_on_demand(hmm, tmp_path, name, message):
    (tmp_path / name).write_text("I run")
    result = hmm("pos", "tag", name)
    assert (result.code, result.out) == (1, "") and message in result.err
    assert hmm("pos", "tag", name, "--input", "text").out == "I/PRP run/VBP\n"


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Der Hund schläft in der Küche, und die Kinder spielen im Garten mit dem Ball.", True),
        ("Le chien dort dans la cuisine, et les enfants jouent dans le jardin.", True),
        ("THE DOG SLEEPS IN THE KITCHEN, AND THE CHILDREN PLAY IN THE GARDEN.", False),
        ("Twas brillig, and the slithy toves did gyre and gimble in the wabe, he said.", False),
    ],
)
def test_another_language_is_pointed_out(hmm, text, foreign):
    result = hmm("pos", "tag", "--text", text)
    assert (result.code, "not look like English" in result.err) == (0, foreign)


def test_ligatures_are_read_as_their_letters(penn):
    typeset = ["The", "ﬁrm", "oﬀers", "ﬂat", "oﬃces"]
    plain = ["The", "firm", "offers", "flat", "offices"]
    assert penn.knows([typeset]).all()
    assert (penn.tag_probabilities(typeset) == penn.tag_probabilities(plain)).all()
    assert [word for word, _ in penn.tag(typeset)] == typeset


def test_json_is_one_value(hmm, tmp_path):
    first, second = json.loads(hmm("pos", "tag", "--text", "I run. Go!", "--json", "--top", 2).out)
    assert (first["tags"], second["words"]) == (["PRP", "VBP", "."], ["Go", "!"])
    assert len(second["best"]) == 2
    assert json.loads(hmm("pos", "tag", "--text", "", "--json").out) == []
    summary = json.loads(hmm("pos", "tag", "--text", "I run. Go!", "--json", "-o", "a.json").out)
    assert (summary["sentences"], summary["tokens"]) == (2, 5)
    assert len(json.loads((tmp_path / "a.json").read_bytes())) == 2


def test_a_folder_of_texts(hmm, tmp_path):
    (tmp_path / "in").mkdir()
    for name, text in {"b.txt": "we run", "a.txt": "I run"}.items():
        (tmp_path / "in" / name).write_text(text)
    a, b = Path("in/a.txt"), Path("in/b.txt")
    expected = f"{a}\tI/PRP run/VBP\n{b}\twe/PRP run/VBP\n"
    assert hmm("pos", "tag", "in").out == hmm("pos", "tag", a, b).out == expected


def test_a_column_of_text_comes_back_with_its_ids(hmm, tmp_path):
    (tmp_path / "r.csv").write_text('id,Review,tag\n07,"I run.\nWe run, too.",x\nb2,,=y\n')
    result = hmm("pos", "tag", "r.csv", "--column", "review", "-o", "out.csv")
    assert "2 rows of 3 columns" in result.err
    rows = (tmp_path / "out.csv").read_text().splitlines()
    assert rows[:2] == ["row,id,input_tag,sentence,word,tag", "1,07,x,1,I,PRP"]
    assert (rows[6], rows[-1]) == ('1,07,x,2,",",","', "2,b2,'=y,3,,")
    records = hmm("pos", "tag", "r.csv", "--column", "review", "--by", "id", "--json").out
    assert [each["id"] for each in json.loads(records)] == ["07", "07", "b2"]


def test_entities_are_learned_and_scored_as_spans(hmm, tmp_path):
    rows = "1,Ann,NNP,B-per\n,Lee,NNP,I-per\n,left,VBD,O\n2,Oslo,NNP,B-geo\n,grew,VBD,O\n"
    (tmp_path / "n.csv").write_text("Sentence #,Word,POS,Tag\n" + rows)
    assert "column 4 ('Tag')" in hmm("pos", "train", "n.csv", "-o", "n.hmm").err
    (tmp_path / "t.txt").write_text("Ann B-per\nLee B-per\nleft O\n\nOslo I-geo\ngrew O\n")
    scores = json.loads(hmm("pos", "evaluate", "t.txt", "--model", "n.hmm", "--json").out)
    measures = [scores[f"span_{name}"] for name in ("precision", "recall", "f1")]
    assert measures == pytest.approx([1 / 2, 1 / 3, 2 / 5])
    assert "All spans 3 50.00%" in " ".join(
        hmm("pos", "evaluate", "t.txt", "--model", "n.hmm").out.split()
    )


def test_input_is_read_no_further_than_one_batch(penn, monkeypatch):
    monkeypatch.setattr(stream, "BATCH", 40)
    text = io.StringIO("The dog barks.\n" * 1000)
    assert len(next(stream.tag_stream(penn, inputs.from_text(text, None)))) == 8
    assert text.tell() == 8 * len("The dog barks.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot ask a pipe if it has paused")
def test_a_pipe_is_answered_while_it_is_open_and_without_heavy_imports():
    command = [sys.executable, "-X", "importtime", "-m", "applications", "pos", "tag"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with open("imports", "w+") as imports:  # noqa: PTH123
        with subprocess.Popen(command, stderr=imports, **pipes) as process:
            (watchdog := threading.Timer(60, process.kill)).start()
            process.stdin.write("I run.\n")
            process.stdin.flush()
            answer = process.stdout.readline()
            watchdog.cancel()
        imports.seek(0)
        imported = {line.split()[-1] for line in imports}
    assert answer == "I/PRP run/VBP ./.\n"
    assert imported.isdisjoint({"nltk", "sklearn", "matplotlib", "pandas"})


def test_demo_on_the_embedded_sample(offline_demo):
    result = offline_demo(demo)
    assert "MASC" in result.data
    assert result.figures["accuracy"] > result.figures["baseline_accuracy"] + 0.05
    labels = result.pictures[0].figure.axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == [w for w, _ in result.tagged_sentences[0]]
    twice = [tag for word, tag in result.tagged_sentences[0] if word in ("plans", "back")]
    assert result.true_tags[0] is None
    for tagged, truth in zip(result.tagged_sentences[2:], result.true_tags[2:], strict=True):
        assert len(tagged) == len(truth)
        assert {*truth, *dict(tagged).values()} <= result.terms.keys()
    assert twice == ["VBZ", "VB", "NNS", "RB"]  # As the caption promises.


def test_demo_on_the_treebank(corpus):
    corpus("treebank")
    result = demo.run()
    assert "Penn Treebank" in result.data
    assert result.figures["accuracy"] >= 0.96
