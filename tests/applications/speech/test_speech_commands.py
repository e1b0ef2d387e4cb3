import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from applications.speech import RATE, demo, read_audio


@pytest.fixture
def words(synthetic, tmp_path):
    for digit, word in (("1", "one"), ("6", "six")):
        (tmp_path / "words" / word).mkdir(parents=True)
        for file in synthetic.glob(f"{digit}_synthetic-m[12]_*"):
            shutil.copy(file, tmp_path / "words" / word / file.name[2:])
    return tmp_path / "words"


def test_train_recognize_and_evaluate(hmm, words, synthetic, tmp_path):
    model = tmp_path / "model"
    trained = hmm("speech", "train", words, "--takes", "0-1", "-o", model)
    assert (trained.code, trained.out.splitlines()[0]) == (
        0,
        "Learnt 2 words from 8 recordings: one, six",
    )
    heard = hmm(
        "speech", "recognize", synthetic / "6_synthetic-m3_0.flac", "--model", model, "--json"
    )
    assert [answer["word"] for answer in json.loads(heard.out)[0]["ranking"]] == ["six", "one"]

    scored = hmm("speech", "evaluate", words, "--model", model, "--json")
    assert [json.loads(scored.out)[key] for key in ("accuracy", "total", "left_out")] == [1, 4, 8]
    assert "Left out 8 recordings" in scored.err
    flattered = hmm("speech", "evaluate", words, "--model", model, "--takes", "0")
    assert "on the training data" in flattered.out
    assert {"1", "6"} <= {*json.loads(hmm("speech", "evaluate", words, "--json").out)["labels"]}
    unrelated = hmm("speech", "evaluate", synthetic, "--takes", "0", "--model", model)
    assert "not in the vocabulary" in unrelated.err


def test_transcripts_train_and_give_the_word_error_rate(hmm, words, extras, tmp_path):
    rows = [f"{file.relative_to(tmp_path)}\t{file.parent.name}" for file in words.glob("*/*")]
    (table := tmp_path / "t.tsv").write_text("\n".join(["file\twords", *rows]), encoding="utf-8")
    trained = hmm("speech", "train", table, "-o", tmp_path / "model")
    assert "from 12 recordings: one, six" in trained.out
    assert "t.tsv: 12 rows" in trained.err
    table.write_text(f"file\twords\n{extras / '1-2-3-4.wav'}\tone two three five", encoding="utf-8")
    assert json.loads(hmm("speech", "evaluate", table, "--json").out)["word_error_rate"] == 0.25
    table.write_text(f"file\twords\n{extras / 'hello.wav'}\thello", encoding="utf-8")
    assert "none has one of the model's words" in hmm("speech", "evaluate", table).err


@pytest.mark.parametrize(
    "arguments",
    [
        "recognize a.wav --pause 1",
        "evaluate . --states 5",
        "evaluate . --seed 1",
        "evaluate . --by-speaker --model m.hmm",
    ],
)
def test_an_option_with_no_effect_is_refused(hmm, arguments):
    result = hmm("speech", *arguments.split())
    assert (result.code, "has no effect" in result.err) == (2, True)


def test_evaluating_by_speaker_draws_the_confusions(hmm, words, tmp_path):
    result = hmm(
        "speech", "evaluate", words, "--by-speaker", "--json", "--plot", tmp_path / "c.png"
    )
    assert json.loads(result.out)["speakers"] == {"synthetic-m1": 1, "synthetic-m2": 1}
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_bad_files_are_named_and_the_rest_are_done(hmm, real, words, tmp_path):
    (bad := words / "one" / "empty.wav").touch()
    soundfile.write(quiet := tmp_path / "quiet.wav", np.zeros(RATE), RATE)
    result = hmm(
        "speech", "recognize", bad, real / "7.wav", tmp_path / "absent.wav", quiet, "--json"
    )
    assert [(r["file"], r["word"]) for r in json.loads(result.out)] == [
        (str(real / "7.wav"), "7"),
        (str(quiet), None),
    ]
    assert result.code == 1
    assert "empty.wav: the file is empty" in result.err
    assert "absent.wav: No such file" in result.err
    trained = hmm("speech", "train", words, "-o", tmp_path / "model")
    assert (trained.code, "from 12 recordings" in trained.out) == (1, True)


def test_split_gives_times_and_is_suggested_when_it_seems_wanted(hmm, real, tmp_path):
    sound = np.concatenate([np.pad(read_audio(real / f"{d}.wav"), 1000) for d in "984"])
    soundfile.write(file := tmp_path / "number.wav", sound, RATE)
    result = hmm("speech", "recognize", file, "--split", "--json", "--plot", tmp_path / "s.svg")
    answers = json.loads(result.out)
    assert [answer["word"] for answer in answers] == list("984")
    assert np.all(np.diff([answer[key] for answer in answers for key in ("start", "end")]) > 0)
    assert (tmp_path / "s.svg").stat().st_size
    assert "use --split" in hmm("speech", "recognize", file).err


def test_a_recording_is_not_overwritten(hmm, words):
    victim = next(words.glob("*/*.flac"))
    assert "also an input" in hmm("speech", "train", words, "-o", victim).err


def test_recognising_imports_no_slow_library(real):
    code = (
        "import sys; from applications.cli import main; main(sys.argv[1:]);"
        "print({'sklearn', 'matplotlib', 'pandas'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", code, "speech", "recognize", real / "7.wav"]
    assert subprocess.check_output(command, text=True).splitlines()[-1] == "set()"


def test_the_offline_demo_says_that_its_data_are_synthetic(offline_demo):
    result = offline_demo(demo)
    assert "Synthetic" in result.data
    assert result.figures["accuracy"] > max(0.85, result.figures["baseline_accuracy"])
    assert len(result.recordings) == 12
    assert result.figures["real_string_right"] == result.figures["other_word_rejected"] == 1


def test_the_demo_on_fsdd(corpus):
    corpus("fsdd")
    result = demo.run()
    assert "FSDD" in result.data
    assert result.figures["accuracy"] >= 0.99
