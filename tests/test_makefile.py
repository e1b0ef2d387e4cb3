import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("failing_probe", "remedy"),
    [("version_info", "make demo PYTHON="), ("ensurepip", "apt install python3.12-venv")],
)
def test_an_unfit_python_gets_a_remedy(tmp_path, failing_probe, remedy):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    python = tmp_path / "python3.12"
    python.write_text(f'#!/bin/sh\ncase "$2" in *{failing_probe}*) exit 1;; esac\n')
    python.chmod(0o755)
    command = ["make", "demo", "PYTHON=./python3.12"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0
    assert remedy in done.stderr
    assert not (tmp_path / ".venv").exists()
