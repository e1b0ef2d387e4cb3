import json
from pathlib import Path

import numpy as np

from applications.terminal import note, printable, say, say_json, say_table


def test_controls_are_spelled_out_and_text_is_kept():
    assert printable("\x1b[2J\x07\x9b\u202eover\rwrite") == r"\x1b[2J\x07\x9b\u202eover\rwrite"
    assert printable("name\udcff") == r"name\udcff"
    assert printable("[bold]é 中\t😀\r\nend\n") == "[bold]é 中\t😀\r\nend\n"


def test_results_and_notes_go_to_their_own_streams(capsys):
    say("result\x1b")
    note("remark\x1b")
    assert capsys.readouterr() == ("result\\x1b\n", "remark\\x1b\n")


def test_table_aligns_numbers_right_and_counts_wide_characters(capsys):
    say_table(
        ["word", "log p", "tag"], [["中文", -1.5, "e"], ["a\nb", -np.inf, ","], ["c", "", "."]]
    )
    assert capsys.readouterr().out.splitlines() == [
        "word  log p  tag",
        "中文   -1.5  e",
        "a b    -inf  ,",
        "c            .",
    ]


def test_json_is_strict_and_takes_numpy(capsys):
    say_json({"a": np.array([1.5, -np.inf]), np.int64(2): (np.float32("nan"), Path("x\x1b"))})
    out = capsys.readouterr().out
    assert json.loads(out) == {"a": [1.5, None], "2": [None, "x\x1b"]}
    assert "\x1b" not in out
