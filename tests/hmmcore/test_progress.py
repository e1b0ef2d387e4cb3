import sys

import pytest

from hmmcore.support.progress_bar import progress

SHOW_CURSOR = "\x1b[?25h"


@pytest.fixture
def screen(capsys, monkeypatch):
    """`screen(job)` runs a job and returns what it drew on standard error."""
    monkeypatch.setenv("TERM", "xterm")

    def run(job, terminal=True, patience=-1):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
        monkeypatch.setattr("hmmcore.support.progress_bar.PATIENCE", patience)
        job()
        out, err = capsys.readouterr()
        assert out == ""
        return err

    return run


def count(description="Counting [red]"):
    with progress(description, total=2) as advance:
        advance(1)


def test_a_bar_needs_a_terminal_and_work_that_lasts(screen):
    assert "Counting [red]" in screen(count)
    assert screen(count, terminal=False) == ""
    assert screen(count, patience=60) == ""


def test_only_the_outermost_task_draws(screen):
    def nested():
        with progress("Outer") as advance:
            count("Inner")
            advance(1)

    drawn = screen(nested)
    assert "Outer" in drawn
    assert "Inner" not in drawn


def test_ctrl_c_gives_the_terminal_back(screen):
    def interrupted():
        with pytest.raises(KeyboardInterrupt), progress("First") as advance:
            advance(1)
            raise KeyboardInterrupt

    assert SHOW_CURSOR in screen(interrupted)
    assert "Counting" in screen(count)
