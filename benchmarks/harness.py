"""What the benchmarks share: timing, whole-process runs, tables, and publishing the results."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from hmmcore.support import atomic_write

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"
HMM = (sys.executable, "-m", "applications")  # The `hmm` command of this environment.

# A child starts with its parent's peak memory on record, so a small launcher stands between them.
_LAUNCHER = """
import os, sys, time
begin = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.perf_counter() - begin
with open(sys.argv[1], "w") as report:
    print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def parser(description: str | None = None) -> argparse.ArgumentParser:
    """Return a parser that knows `--write`, for a benchmark to add its own flags to."""
    flags = argparse.ArgumentParser(description=description, allow_abbrev=False)
    flags.add_argument("--write", action="store_true", help="put the results in docs/benchmarks/")
    return flags


def best_of(job: Callable[[], object], repeats: int = 5, *, warm_up: bool = True) -> float:
    """Return the least wall time of `repeats` calls, in seconds.

    The least, because noise only ever adds. An untimed first call pays for any compiling.
    """
    if warm_up:
        job()
    times = []
    for _ in range(repeats):
        begin = time.perf_counter()
        job()
        times.append(time.perf_counter() - begin)
    return min(times)


@dataclass(frozen=True)
class Run:
    """The cost of a whole process, start-up included, and what it printed."""

    seconds: float
    cpu_seconds: float
    peak_mb: float
    out: str


def run_process(
    command: Sequence[object], repeats: int = 1, *, env: Mapping[str, str] | None = None
) -> Run:
    """Run a command, such as `[*HMM, "--help"]`, and return the quickest of `repeats` runs.

    `env` is added to the environment. A command that fails is an error, never a timing.
    """
    runs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as report:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, command)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                env={**os.environ, **(env or {})},
            )
            if done.returncode:
                raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
            seconds, cpu_seconds, peak = map(float, report.read().split())
        peak_bytes = peak if sys.platform == "darwin" else peak * 1024
        runs.append(Run(seconds, cpu_seconds, peak_bytes / 1e6, done.stdout))
    return min(runs, key=lambda run: run.seconds)


def duration(seconds: float) -> str:
    """Write a time to three figures in a unit that suits it, as in "12.3 ms"."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3), ("s", 1.0)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:.0f} s"


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table, with the first column to the left and the others to the right."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    lines = ([str(cell).replace("|", r"\|") for cell in row] for row in (header, rule, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def machine(*peers: str) -> str:
    """Return a sentence that gives the hardware, and the versions of our stack and of `peers`."""
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = named[1] if named else platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", *peers))
    return (
        f"Measured on {processor}, {cores} core{'s' * (cores != 1)}, {platform.system()}, "
        f"with Python {platform.python_version()}, {versions}."
    )


def publish(name: str, markdown: str) -> None:
    """Print the results and, given `--write`, make them the section `name` of its page.

    The sections "pos" and "pos-accuracy" share the page pos.md.
    A section lies between `<!-- name -->` and `<!-- /name -->`; a new one goes at the end.
    """
    print(markdown.strip(), end="\n\n", flush=True)
    if "--write" not in sys.argv[1:]:
        return
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    file = PAGES / f"{name.partition('-')[0]}.md"
    page = file.read_text(encoding="utf-8") if file.exists() else "# Benchmarks\n"
    if opening not in page:
        page = f"{page.rstrip()}\n\n{opening}\n{closing}\n"
    before, rest = page.split(opening, 1)
    _, after = rest.split(closing, 1)
    with atomic_write(file) as stream:
        stream.write(f"{before}{opening}\n{markdown.strip()}\n{closing}{after}")
