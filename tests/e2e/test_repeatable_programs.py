"""--repeatable on real runtimes: one report and one output, whatever surrounds the run.

XTRACE_REPEATS says how many runs each program gets.
"""

import itertools
import os
import shutil
from contextlib import ExitStack

import pytest
from harness import TESTDATA, build, cpu_has, run, start, tool, trace
from repeats import comparable

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not cpu_has("avx2"), reason="the CPU is below x86-64-v3"),
]

SOURCES = TESTDATA / "repeat"
RUNS = int(os.environ.get("XTRACE_REPEATS", "4"))


def java(folder):
    assert run([tool("javac"), "-d", folder, SOURCES / "Race.java"]).returncode == 0
    return [tool("java"), "-XX:-UsePerfData", "Race"]


def xz(folder):
    (folder / "input").write_text("".join(f"{n}\n" for n in range(100000)))
    return [tool("xz"), "-T2", "-1", "--block-size=100k", "-c", "input"]


def copied(name, folder):
    return shutil.copy(SOURCES / name, folder)


PROGRAMS = {
    "c": lambda folder: [build("repeat/race.c"), "3000000"],
    "rust": lambda folder: [build("repeat/words.rs")],
    "go": lambda folder: [build("repeat/garbage.go")],
    "python": lambda folder: [tool("python3"), "-B", copied("pool.py", folder)],
    "node": lambda folder: [tool("node"), copied("timers.js", folder)],
    "java": java,
    "xz": xz,
    "make": lambda folder: [tool("make"), "-j2", "-f", copied("jobs.mk", folder)],
}


def outcome(command, folder, number, on_one_cpu, under_load):
    cpus = os.sched_getaffinity(0)
    cpus = {min(cpus)} if on_one_cpu else cpus

    def confine():
        os.sched_setaffinity(0, cpus)

    is_busy_anyway = os.getloadavg()[0] > 2 * os.cpu_count()
    with ExitStack() as load:
        for _ in cpus if under_load and not is_busy_anyway else []:
            load.enter_context(start(["sh", "-c", "while :; do :; done"], preexec_fn=confine))
        result = trace(
            *["--repeatable", "--clear-env", "--env=PATH=/usr/bin:/bin", "--by=thread", *command],
            env={f"NOISE_{number}": "x" * 37 * number},
            cwd=folder,
            preexec_fn=confine,
            timeout=600,
        )
    assert result.report["complete"] and result.report["threads"] > 1
    return comparable(result.report) | {"stdout": result.stdout}


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_distinct_report_and_output(name, tmp_path):
    command = PROGRAMS[name](tmp_path)
    surroundings = itertools.cycle(itertools.product([False, True], repeat=2))
    first, *others = (outcome(command, tmp_path, n, *next(surroundings)) for n in range(RUNS))
    for other in others:
        assert other == first
    assert first["repeatable"]["unfixed"] == []


@pytest.mark.parametrize("source", sorted(TESTDATA.glob("behaviour/*.c")), ids=lambda it: it.stem)
def test_programs_that_check_themselves_are_content(source):
    first, second = (trace("--repeatable", build(source)) for _ in range(2))
    assert first.stdout == "ok\n" and first.report["complete"]
    assert comparable(first.report) == comparable(second.report)
