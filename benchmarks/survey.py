"""Time and peak memory of every public function and command, at three sizes. Needs Linux."""

import ast
import ctypes
import gc
import io
import os
import re
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import harness
from benchmarks.survey_cases import FIELDS, OMITTED
from benchmarks.survey_coverage import coverage, public_names, reached_by
from hmmcore.style import Picture

ENOUGH = 0.15  # Seconds. A quicker call is repeated for this long, and its best time is taken.
ONCE_FROM = 1.0  # Anything quicker runs twice at least: fresh memory can be slow to get.
MOST_REPEATS = 20
HEADER = ["Case", "Small", "Usual", "Ten times", "Growth", "MB, usual", "MB, ten times"]
METHOD = """## Every function and command

Each case runs on a small input, a usual one and ten times that; growth is the ratio of the last
two times, so 10× is linear. The inputs are synthetic, or embedded samples with random changes
(`benchmarks/survey_inputs.py` defines their names). Times are {clock} time, with the kernels
already compiled. A command is a whole process, start-up included, and its memory is that process's
peak. A call's memory is the rise of the resident peak, its result included, and a picture's time
includes drawing it as a PNG. {machine}

A quick call is repeated and its best time kept, so growth is overstated where the usual input fits
a cache, as the tokeniser's words do, or where a larger result needs fresh memory, which a virtual
machine is slow to give. A backtest refits to all earlier prices every year, so its
work grows with the square of the years.

Command: `python -m benchmarks.survey`, which also takes fields or parts of cases, as in
`python -m benchmarks.survey market viterbi`."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def call_of(case, field, inputs):
    """Return the expression as a function, with the inputs that it names already built."""
    scope = {k: v for package in field.packages for k, v in public_names(package).items()}
    named = {node.id for node in ast.walk(ast.parse(case)) if isinstance(node, ast.Name)}
    scope |= {name: getattr(inputs, name) for name in named.intersection(dir(inputs))}
    code = compile(case, "<case>", "eval")

    def call():
        if isinstance(result := eval(code, scope), Picture):
            result.savefig(io.BytesIO(), format="png")

    return call


def resident_mb(kind):
    return int(re.search(rf"{kind}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024e-6


def cost_of_call(call, clock):
    # Freed memory goes back to the system first, or the call would reuse it unseen.
    gc.collect()
    gc.freeze()  # The other cases' inputs are not this one's to scan.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, times = resident_mb("VmRSS"), []
    while len(times) < MOST_REPEATS and sum(times) < (ENOUGH if len(times) > 1 else ONCE_FROM):
        begin = clock()
        call()
        times.append(clock() - begin)
        if len(times) == 1:
            peak = resident_mb("VmHWM")
    return Cost(min(times), max(peak - before, 0))


def cost_of_command(case, inputs, cpu, repeats):
    words = [getattr(inputs, w.lower()) if w.isupper() else w for w in case.split()[1:]]
    run = harness.run_process([*harness.HMM, *words], repeats)
    return Cost(run.cpu_seconds if cpu else run.seconds, run.peak_mb)


def measure(case, field, sizes, cpu, reached):
    """Return the case's cost on each of `sizes`, and add the code that it runs to `reached`."""
    if case.startswith("hmm "):  # The first run may have to compile, so it is made twice.
        return [cost_of_command(case, each, cpu, 1 + (each is sizes[0])) for each in sizes]
    calls = [call_of(case, field, each) for each in sizes]
    calls[0]()
    reached |= reached_by(calls[0])
    return [cost_of_call(call, time.process_time if cpu else time.perf_counter) for call in calls]


def row(case, costs):
    times = [harness.duration(cost.seconds) for cost in costs]
    peaks = [f"{cost.peak_mb:,.0f}" for cost in costs]
    if len(costs) == 1:
        return [f"`{case}`", "", *times, "", "", *peaks, ""]
    return [f"`{case}`", *times, f"{costs[2].seconds / costs[1].seconds:.1f}×", *peaks[1:]]


def chosen(field, lines, wanted):
    cases = [line.strip() for line in lines.strip().splitlines()]
    return [c for c in cases if not wanted or field.name in wanted or any(w in c for w in wanted)]


def survey(field, wanted, cpu, reached):
    """Yield each chosen case of a field with its row."""
    with tempfile.TemporaryDirectory() as root:
        counts = (field.small, field.usual, 10 * field.usual)
        sizes = [field.inputs(n, Path(tempfile.mkdtemp(dir=root))) for n in counts]
        for lines, used in ((field.growing, sizes), (field.fixed, sizes[1:2])):
            for case in chosen(field, lines, wanted):
                cells = row(case, measure(case, field, used, cpu, reached))
                print(*cells, sep="  ", file=sys.stderr)
                yield case, cells


def heading(field):
    sizes = f"{field.small:,}, {field.usual:,} and {10 * field.usual:,} {field.unit}."
    return f"### Survey: {field.name}" + (f"\n\n{sizes}" if field.growing else "")


def left_out(covered):
    missing = [name for name, ran in covered.items() if not ran]
    listed = "\n".join(f"- `{name}`: {OMITTED.get(name, '**no case yet**')}" for name in missing)
    return (
        f"### Survey: coverage\n\nThe cases run {sum(covered.values())} of the {len(covered)} "
        "public functions, methods and commands, some of them within another. "
        f"Left out:\n\n{listed}"
    )


def main():
    parser = harness.parser(__doc__)
    fields = ", ".join(field.name for field in FIELDS)
    parser.add_argument("names", nargs="*", help=f"parts of cases, or fields: {fields}")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a busy machine")
    flags = parser.parse_args()
    if flags.names and flags.write:
        parser.error("only the whole survey can be written")
    for name in flags.names:
        if not any(chosen(field, field.growing + field.fixed, [name]) for field in FIELDS):
            parser.error(f"{name!r} is in no case, and is not a field: {fields}")

    parts = [METHOD.format(clock="CPU" if flags.cpu else "wall", machine=harness.machine())]
    reached, cases = set(), []
    with tempfile.TemporaryDirectory() as empty:
        os.environ["HMM_DATA_DIR"] = empty  # So the demo takes the embedded samples.
        for field in FIELDS:
            if rows := dict(survey(field, flags.names, flags.cpu, reached)):
                parts += [heading(field), harness.table(HEADER, rows.values())]
                cases += rows
    if not flags.names:
        parts.append(left_out(coverage(reached, cases)))
    harness.publish("survey", "\n\n".join(parts))


if __name__ == "__main__":
    main()
