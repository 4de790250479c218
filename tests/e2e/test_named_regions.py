"""XTRACE_BEGIN and XTRACE_END, --by=region, and the client requests of --marks=valgrind."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, build, counts, lengthened, run, tool, trace, trace_with_stats, xtrace

INCLUDE = f"-I{ROOT / 'include'}"
EXAMPLES = ROOT / "docs/examples/regions"
OUTSIDE = "[outside]"
NESTED = {OUTSIDE: (23, 0), "outer": (75, 3), "outer/inner": (132, 3), "in": (0, 1)}
WORK = 11  # the instructions of a region in named.c


def rows(report):
    return {row["name"]: (row["instructions"], row["entries"]) for row in report["by"]["region"]}


def named(*arguments, **options):
    program = build("named/named.c", INCLUDE, "-static")
    return trace("--count", "--by=region", program, *arguments, **options)


@pytest.fixture
def nested():
    return build("named/nested.S")


@pytest.fixture
def requests():
    if not Path("/usr/include/valgrind/callgrind.h").exists():
        pytest.skip("Valgrind's headers are not installed")
    return build("valgrind/requests.c")


def test_rows_follow_from_the_source(nested, engine):
    result = trace("--by=region", nested, engine=engine)
    assert (rows(result.report), result.stderr) == (NESTED, "")
    assert result.report["instructions"] == trace(nested).report["instructions"] == 230
    assert run([nested]).returncode == 0


def test_other_reports_and_keys_are_broken_down_too(nested, engine):
    options = ["--mem", "--footprint", "--branch-sim", "--calls", "--by=function"]
    report = trace(*options, "--by=region", nested, engine=engine).report
    by_name = {row["name"]: row for row in report["by"].pop("region")}
    # Each call writes its return address, and `work` writes once.
    assert [by_name[name]["memaccess"]["writes"] for name in NESTED] == [0, 6, 12, 0]
    assert counts(report) == counts(trace(*options, nested, engine=engine).report)


@pytest.mark.parametrize(
    "option, expected",
    [
        ("--only-function=work", {"outer": (63, 3), "outer/inner": (126, 3), "in": (0, 1)}),
        ("--limit=30", {OUTSIDE: (3, 0), "outer": (24, 1), "outer/inner": (3, 1)}),
        ("--skip=200", {OUTSIDE: (10, 0), "outer": (1, 0), "outer/inner": (19, 0), "in": (0, 1)}),
    ],
)
def test_filters_live_and_in_a_recording(nested, engine, tmp_path, option, expected):
    recording = tmp_path / "part.xtr"
    live = trace("--by=region", option, f"--trace=xtr:{recording}", nested, engine=engine)
    assert rows(live.report) == {OUTSIDE: (0, 0)} | expected
    assert rows(trace("--by=region", "--replay", recording).report) == rows(live.report)


def test_a_plain_recording_has_the_regions(nested, engine, tmp_path):
    xtrace(f"--trace=xtr:{tmp_path}/all.xtr", nested, engine=engine)
    replayed = trace("--by=region", "--calls", "--replay", tmp_path / "all.xtr").report
    assert counts(replayed) == counts(trace("--by=region", "--calls", nested).report)


def test_threads_begin_outside_and_children_inside(engine):
    result = named("family", engine=engine)
    found = rows(result.report)
    assert set(found) == {OUTSIDE, "thread", "parent", "parent/child", "parent/image"}
    assert found["thread"] == (2 * WORK, 2)
    assert found["parent/child"] == found["parent/image"] == (WORK, 1)
    assert (found["parent"][1], result.stderr) == (1, "")


def test_entries_are_not_stepped_and_stay_exact_in_hot_code():
    program = build("named/named.c", INCLUDE, "-static")
    for rounds in lengthened(50000):
        result, stats = trace_with_stats("--opcodes", "--by=region", program, "often", str(rounds))
        found = {row["name"]: row for row in result.report["by"]["region"]}
        assert set(found) == {OUTSIDE, "a", "outer", "outer/b"}
        for row in found["a"], found["outer/b"]:
            mnemonics = row["opcodes"]["mnemonics"]  # apart from those of the signal handler
            assert (row["entries"], mnemonics["dec"]["instructions"]) == (rounds, 5 * rounds)
            assert "nop" not in mnemonics
        assert result.report["stepped"] < rounds / 10
        if stats["promoted"]["fragments"]:
            break


def test_odd_names_stay_text():
    names = ["a b", 'q"<i>,', "\x1b[31m\n", "é", "v" * 239, "w" * 240, "x" * 4096]
    result = named("names", *names, "", OUTSIDE, b"\xff")
    expected = [*names, "[unnamed]", "\\" + OUTSIDE, "\\xff"]
    found = rows(result.report)
    del found[OUTSIDE]
    assert (found, result.stderr) == (dict.fromkeys(expected, (WORK, 1)), "")
    program = build("named/named.c", INCLUDE, "-static")
    assert "\x1b" not in xtrace("--by=region", program, "names", *names).stderr


@pytest.mark.parametrize(
    "arguments, warnings, row, entries",
    [
        (["names", "y" * 4097], ["cut to its first 4096 bytes"], "y" * 4096, 1),
        (["null"], ["cannot be read"], "[unreadable]", 1),
        (["unbalanced"], ["is in no region", "closed the region 'open'"], "open", 1),
        (["deep", "70"], ["nest deeper than 64"], "/".join("r" * 64), 1),
        (["many", "10002"], ["number more than 10000"], "9999", 1),
        (["names"], ["passed no XTRACE_BEGIN"], OUTSIDE, 0),
    ],
    ids=["long", "null", "unbalanced", "deep", "many", "none"],
)
def test_what_is_amiss_is_warned_of_once(arguments, warnings, row, entries):
    result = named(*arguments)
    lines = result.stderr.splitlines()
    assert len(lines) == len(warnings) and all(map(str.__contains__, lines, warnings))
    assert rows(result.report)[row][1] == entries
    assert sum(count for count, _ in rows(result.report).values()) == result.report["instructions"]


def test_the_names_of_rows_have_a_limit_in_all():
    program = build("named/named.c", INCLUDE, "-static")
    result = xtrace("--count", "--by=region", "--top=1", program, "wordy", "300")
    assert result.returncode == 0 and result.stderr.count("more than 64 MiB of names") == 1


def test_text_and_csv_show_entries(nested):
    lines = xtrace("--count", "--by=region", nested).stderr.splitlines()
    assert ["instructions", "share", "entries", "region"] in map(str.split, lines)
    assert ["132", "57.4%", "3", "outer/inner"] in map(str.split, lines)
    table = csv.reader(xtrace("--by=region", "--format=csv", nested).stderr.splitlines())
    assert ["region", "outer", "", "entries", "3"] in table
    assert "no room for --by=region" in xtrace("--by=region", "--format=callgrind", nested).stderr


def test_merge_diff_and_gates(tmp_path):
    for file, names in {"old": "abb", "new": "aabbc"}.items():
        (tmp_path / file).write_text(json.dumps(named("names", *names).report))
    merged = rows(trace("--merge", "old", "new", cwd=tmp_path).report)
    assert [merged[name] for name in "abc"] == [(3 * WORK, 3), (4 * WORK, 4), (WORK, 1)]

    def gate(metric):
        return xtrace("--diff", "old", "new", f"--fail-above=by.region.{metric}", cwd=tmp_path)

    assert gate("b.instructions:0").returncode == gate("a.entries:100").returncode == 0
    assert gate("a.instructions:99").returncode == gate("a.entries:99").returncode == 1
    assert gate("*.instructions:100").returncode == 0
    each = gate("*.instructions:99")
    assert each.returncode == 1 and each.stderr.count("grew") == 1
    assert "by.region.a.instructions grew by 100%" in each.stderr
    assert gate("*.nonsense:1").returncode == 125


@pytest.mark.parametrize("language", ["c++", "rust", "go", "python"])
def test_example(language, tmp_path):
    program = tmp_path / "regions"
    if language == "python":
        command = [tool("python3"), "-S", EXAMPLES / "regions.py"]
    else:
        compiler, *options = {
            "c++": ["g++", "-O1", INCLUDE, "-o", program, "../regions.cpp"],
            "rust": ["rustc", "-o", program, "../regions.rs"],
            "go": ["go", "build", "-buildvcs=false", "-o", program, "."],
        }[language]
        subprocess.run([tool(compiler), *options], cwd=EXAMPLES / "go", check=True)
        command = [program]
    result = trace("--count", "--by=region", *command)
    found = rows(result.report)
    assert set(found) == {OUTSIDE, "fill", "fill/sort"} and "warning" not in result.stderr
    assert all(found[name][0] > 3000 and found[name][1] == 3 for name in ("fill", "fill/sort"))
    assert run(command).returncode == 0


def rounds(row):
    """How many rounds of `work` in requests.c a row has: each is one `inc`."""
    return row["opcodes"]["mnemonics"].get("inc", {}).get("instructions", 0)


@pytest.mark.parametrize(
    "marks, expected",
    [
        ("valgrind", {"first": 4 + 256, "second": 8, "[unnamed]": 64, OUTSIDE: 512}),
        ("valgrind-off", {"first": 4 + 256, "second": 8, "[unnamed]": 64, OUTSIDE: 512}),
        ("valgrind-paused", {"first": 0, "second": 16, "[unnamed]": 32, OUTSIDE: 0}),
    ],
)
def test_requests_act_as_under_callgrind(requests, engine, tmp_path, marks, expected):
    options = ["--opcodes", "--calls", "--cache-sim", "--by=region", "--by=function"]
    recording = f"{tmp_path}/run.xtr"
    arguments = [*options, f"--marks={marks}", f"--trace=xtr:{recording}", requests]
    result = trace(*arguments, engine=engine, status=1)  # RUNNING_ON_VALGRIND
    report = result.report
    assert {row["name"]: rounds(row) for row in report["by"]["region"]} == expected
    assert rounds(report) == sum(expected.values()) and rows(report)["first"][1] == 2
    assert sum(stack["instructions"] for stack in report["calls"]["stacks"]) == (
        report["instructions"]
    )
    assert all(row["instructions"] for row in report["by"]["function"])
    assert "warning" not in result.stderr and report["filters"] == [f"--marks={marks}"]
    assert rows(trace("--by=region", "--replay", recording).report) == rows(report)


def test_each_process_zeroes_only_its_own_counts(requests):
    command = ["sh", "-c", f"{requests} & {requests}; wait"]
    result = trace("--opcodes", "--mem", "--calls", "--marks=valgrind", *command)
    functions = result.report["calls"]["functions"]
    work = next(function for function in functions if function["name"] == "work")
    # Five of its calls are counted in each process.
    assert (work["calls"], work["instructions"]) == (2 * 5, 2 * (5 * 844 + 2 * 5))
    assert sum(function["instructions"] for function in functions) == result.report["instructions"]
    assert "warning" not in result.stderr


def test_zeroed_misses_stay_out_of_every_breakdown(requests, engine):
    options = ["--marks=valgrind", "--cache-sim", "--calls", "--format=callgrind", "-o-"]
    text = xtrace(*options, requests, engine=engine).stdout
    own = re.findall(r"^0x\w+ \d+ (.+)", re.sub(r"calls=.*\n.*", "", text), re.M)
    sums = [sum(map(int, column)) for column in zip(*map(str.split, own))]
    assert sums == list(map(int, re.search(r"totals:(.*)", text)[1].split()))


def test_counting_waits_for_a_start_request(engine):
    program = build("valgrind/instrumented.c")
    for marks, expected in {"valgrind": 1 + 2 + 8, "valgrind-off": 2 + 8}.items():
        report = trace("--opcodes", f"--marks={marks}", program, engine=engine).report
        assert rounds(report) == expected


def test_a_start_request_empties_the_caches(requests, engine):
    options = ["--cache-sim", "--by=region", "--marks=valgrind"]
    report = trace(*options, requests, engine=engine, status=1).report
    misses = {row["name"]: row["cache_sim"]["read_l1_misses"] for row in report["by"]["region"]}
    # Only `work` reads a line before writing to it. Its first miss was zeroed.
    assert misses == {"first": 1, "second": 0, "[unnamed]": 0, OUTSIDE: 0}


def test_requests_are_native_without_the_option_and_noted_once(requests, engine, tmp_path):
    for options in ([], [f"--trace=xtr:{tmp_path}/all.xtr"]):
        result = trace("--opcodes", *options, requests, engine=engine)
        assert rounds(result.report) == 1023
        assert result.stderr.count("\n") == result.stderr.count("--marks=valgrind") == 1
    replayed = trace("--opcodes", "--marks=valgrind", "--replay", tmp_path / "all.xtr")
    assert rounds(replayed.report) == 4 + 8 + 64 + 256 + 512
    assert trace("-q", requests, engine=engine).stderr == ""


def test_later_requests_are_not_stepped():
    report = trace(build("valgrind/instrumented.c"), engine="cache").report
    assert report["stepped"] <= 2  # the first request's first instruction, and the exit


def test_nothing_counted_is_an_error(loop):
    for marks, request in {"valgrind-off": "start", "valgrind-paused": "toggle"}.items():
        result = xtrace(f"--marks={marks}", loop)
        assert result.returncode == 125 and f"no {request} request" in result.stderr
