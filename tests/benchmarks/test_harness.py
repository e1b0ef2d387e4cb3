import sys

import pytest

from benchmarks import harness


def test_publishing_replaces_only_its_own_section_and_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "PAGES", tmp_path)
    page = tmp_path / "pos.md"
    monkeypatch.setattr(sys, "argv", ["benchmark"])
    harness.publish("pos", "unasked")
    assert not page.exists()
    monkeypatch.setattr(sys, "argv", ["benchmark", "--write"])
    for name, markdown in [("pos", "old"), ("pos-folds", "kept"), ("pos", r"new \1")]:
        harness.publish(name, markdown)
    assert page.read_text() == (
        "# Benchmarks\n\n<!-- pos -->\nnew \\1\n<!-- /pos -->\n\n"
        "<!-- pos-folds -->\nkept\n<!-- /pos-folds -->\n"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="processes are measured by POSIX calls")
def test_peak_memory_is_the_commands_own():
    ballast = b"x" * 100_000_000
    small = harness.run_process([sys.executable, "-c", "print('hi')"])
    large = harness.run_process([sys.executable, "-c", f"b'x' * {len(ballast)}"])
    assert small.out == "hi\n"
    assert small.peak_mb < 50 < 100 < large.peak_mb


@pytest.mark.skipif(sys.platform == "win32", reason="processes are measured by POSIX calls")
def test_a_failing_command_is_not_timed():
    with pytest.raises(RuntimeError, match="went wrong"):
        harness.run_process([sys.executable, "-c", "exit('went ' + 'wrong')"])


def test_formatting():
    assert [harness.duration(t) for t in (2e-6, 0.0009999, 0.01234, 1500)] == [
        "2 µs",
        "1 ms",
        "12.3 ms",
        "1500 s",
    ]
    assert harness.table(["a", "b"], [["x|y", 1]]) == "| a | b |\n| --- | ---: |\n| x\\|y | 1 |"
