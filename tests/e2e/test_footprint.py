"""--footprint. The numbers are worked out in the program."""

import pytest

from harness import build, counts, trace

TOUCHED = {  # lines and pages
    "total": (1 + 6 + 75 + 13 + 24 - 2, 1 + 2 + 3 + 2 + 2 - 1),  # the file's address is used twice
    "code": (1, 1),
    "stack": (6, 2),
    "globals": (75, 3),
    "other": (13, 2),
    "heap": (24, 2),
}


def touched(report):
    return {kind: (row["lines"], row["pages"]) for kind, row in report["footprint"].items()}


@pytest.mark.parametrize(
    "engine, linking", [("cache", "-pie"), ("cache", "-static"), ("step", "-static")]
)
def test_lines_and_pages_by_kind(engine, linking):
    program = build("stream/touches.c", linking)
    report = trace("--footprint", "--only-function=touch", program, engine=engine).report
    assert touched(report) == TOUCHED


def test_function_row_has_its_own_footprint():
    report = trace("--footprint", "--by=function", "--aslr", build("stream/touches.c")).report
    assert [touched(row) for row in report["by"]["function"] if row["name"] == "touch"] == [TOUCHED]


def test_address_spaces_count_apart():
    command = ["--footprint", "--only-function=touch", "--by=process"]
    report = trace(*command, build("stream/touches.c"), "fork").report
    assert [touched(row) for row in report["by"]["process"]] == [TOUCHED, TOUCHED]
    assert touched(report) == {kind: (2 * n, 2 * m) for kind, (n, m) in TOUCHED.items()}


def test_total_is_that_of_the_trace(tmp_path):
    report = trace("--footprint", f"--trace=lackey:{tmp_path}/trace", "ls", "/").report
    lines = set()
    for entry in (tmp_path / "trace").read_text().splitlines():
        address, size = entry[3:].split(",")
        lines.update(range(int(address, 16) // 64, (int(address, 16) + int(size) - 1) // 64 + 1))
    assert touched(report)["total"] == (len(lines), len({line // 64 for line in lines}))


# With no filter and no breakdown by code, translated code looks for new lines itself.
@pytest.mark.parametrize("straddles", [[], ["straddle"]])
def test_each_thread_finds_its_lines_again_in_a_new_mapping(straddles):
    lines = 150_000  # more than a thread's filter or its log holds
    program = build("stream/remaps.c", "-static")
    report = trace("--footprint", "--by=thread", program, str(lines), *straddles).report
    expected = lines if straddles else lines // 2
    walkers = [touched(row) for row in report["by"]["thread"] if touched(row)["other"][0] > 100]
    assert [(row["other"][0], row["heap"][0]) for row in walkers] == [(expected, expected)] * 2
    assert report["stepped"] < 100


def test_whole_run_is_the_same_when_stepped():
    command = ["--footprint", "--repeatable", build("stream/touches.c", "-static"), "fork"]
    assert counts(trace(*command).report) == counts(trace(*command, engine="step").report)


def test_whole_run_is_the_same_when_replayed(tmp_path):
    command = ["--repeatable", "sh", "-c", "sort /etc/passwd; exec ls /usr"]
    trace(f"--trace=xtr:{tmp_path}/run.xtr", *command)
    live = trace("--footprint", *command).report
    replayed = trace("--footprint", f"--replay={tmp_path}/run.xtr").report
    assert live["footprint"] == replayed["footprint"]
