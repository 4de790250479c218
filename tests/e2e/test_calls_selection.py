"""--calls with filters, other reports and recordings."""

from functools import reduce
from operator import getitem

import pytest
from call_stacks import check_sums, stacks_of, tree_of
from harness import TESTDATA, build, trace, xtrace

FIRST, SECOND = "_start;first", "_start;second"

# Frames outside a region still say how it was reached. A call counts if its first instruction does.
SELECTIONS = {
    "--only-function=chosen": {
        "_start": (0, 0),
        FIRST: (0, 0),
        f"{FIRST};chosen": (1, 4),
        f"{FIRST};chosen;fill": (1, 4),
        SECOND: (0, 0),
        f"{SECOND};chosen": (1, 4),
        f"{SECOND};chosen;fill": (1, 4),
    },
    "--marks": {
        "_start": (0, 0),
        SECOND: (0, 1),
        f"{SECOND};chosen": (1, 4),
        f"{SECOND};chosen;fill": (1, 4),
    },
    "--skip=5 --limit=8": {
        "_start": (0, 1),
        FIRST: (0, 1),
        f"{FIRST};chosen": (0, 2),
        f"{FIRST};chosen;fill": (0, 3),
        SECOND: (1, 1),
    },
    "--limit=4": {"_start": (1, 1), FIRST: (1, 1), f"{FIRST};chosen": (1, 2)},
    "--only-function=first --rep=each": {
        "_start": (0, 0),
        FIRST: (1, 2),
        f"{FIRST};chosen": (1, 4),
        f"{FIRST};chosen;fill": (1, 8),
    },
}


def record(folder, *arguments):
    assert xtrace(f"--trace=xtr:{folder}/run.xtr", *arguments).returncode == 0
    return folder / "run.xtr"


@pytest.mark.parametrize("options", SELECTIONS)
def test_selection(options, engine):
    report = trace("--calls", *options.split(), build("calls/regions.S"), engine=engine).report
    check_sums(report)
    assert tree_of(report) == SELECTIONS[options]


@pytest.mark.parametrize("options", SELECTIONS)
def test_selection_of_a_recording(options, tmp_path):
    result = trace(
        "--calls", *options.split(), "--replay", record(tmp_path, build("calls/regions.S"))
    )
    assert tree_of(result.report) == SELECTIONS[options]
    assert not result.stderr


def test_only_module_keeps_the_frames_of_others():
    program = build("calls/shapes/ordinary.c", "-O2")
    report = trace("--calls", "--only-module=ordinary", program).report
    check_sums(report)
    assert {s["module"] for _, s in stacks_of(report) if s["instructions"]} == {str(program)}
    (compare,) = (names for names, _ in stacks_of(report) if names[-1] == "compare")
    assert "qsort" in compare[compare.index("main") :]


@pytest.mark.parametrize(
    "option, has_gaps",
    [
        ("--only-function=chosen", True),
        ("--only-opcode=call", True),
        ("--marks", True),
        ("--skip=3", True),
        ("--limit=9", False),
        ("--rep=each", False),
    ],
)
def test_a_recording_with_gaps_is_flagged(option, has_gaps, tmp_path):
    recording = record(tmp_path, option, build("calls/regions.S"))
    result = trace("--calls", "--replay", recording)
    assert (f"warning: the recording was made with {option}" in result.stderr) == has_gaps
    check_sums(result.report)
    assert not trace("--replay", recording).stderr


def test_a_recording_of_version_1():
    result = trace("--calls", "--replay", TESTDATA / "recordings/version1.xtr")
    before_fork, parent, child = 2 + 8 * 5 + 4 + 6 + 2 + 2, 2 + 6 + 3, 2 + 3
    assert tree_of(result.report) == {
        "_start": (1, before_fork + parent + child),
        "_start;touch": (8, 16),
        "_start;pthread_mutex_lock": (1, 2),
    }
    assert not result.stderr


def costs_of(report):
    metrics = [column["metric"] for column in report["calls"]["columns"]]
    return {";".join(names): dict(zip(metrics, s["costs"])) for names, s in stacks_of(report)}


def test_other_reports_are_broken_down(engine):
    report = trace("--calls", "--mem", build("calls/regions.S"), engine=engine).report
    reads_and_writes = {
        stack: (costs["memaccess.reads"], costs["memaccess.writes"])
        for stack, costs in costs_of(report).items()
    }
    expected = {"_start": (0, 2)}
    for caller in FIRST, SECOND:
        expected |= {caller: (1, 1), f"{caller};chosen": (2, 2), f"{caller};chosen;fill": (1, 5)}
    assert reads_and_writes == expected


@pytest.mark.parametrize("name", ["ordinary.c", "threads.c", "processes.c"])
@pytest.mark.parametrize("options", [[], ["--skip=5000"]], ids=["whole", "window"])
def test_columns_sum_to_the_totals(name, options):
    program = build(f"calls/shapes/{name}", "-O2", "-static")
    report = trace("--calls", "--regs", "--branches", "--mem", *options, program).report
    check_sums(report)
    assert len(report["calls"]["columns"]) == 5
    for index, column in enumerate(report["calls"]["columns"]):
        total = reduce(getitem, column["metric"].split("."), report)
        stacks = report["calls"]["stacks"]
        assert sum(stack["costs"][index] for stack in stacks) == total
        assert sum(s["inclusive_costs"][index] for s in stacks if s["parent"] is None) == total
        assert sum(row["costs"][index] for row in report["calls"]["functions"]) == total
