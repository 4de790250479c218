"""--diff, --fail-above and --merge."""

import csv
import json
import re
from pathlib import Path

import pytest
from harness import TESTDATA, XTRACE, build, run, tool, trace, xtrace

SAMPLE = TESTDATA / "reports/version1.json"  # of counts/register_loop.s


@pytest.fixture
def save(tmp_path):
    """Writes the sample with some keys changed, or removed by `...`; returns the file's path."""

    def saved(name, report=None, **changes):
        report = (report or json.loads(SAMPLE.read_text())) | changes
        kept = {key: value for key, value in report.items() if value is not ...}
        (tmp_path / name).write_text(json.dumps(kept))
        return tmp_path / name

    return saved


def as_json(*arguments):
    result = xtrace("--format=json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def row(name, instructions, module="/build/app"):
    return {"name": name, "module": module, "instructions": instructions}


def test_a_one_line_regression_fails_with_its_function_first(engine, save):
    old, new = (
        save(name, trace("--by=function", build("reports/stages.c", *flags), engine=engine).report)
        for name, flags in (("old.json", []), ("new.json", ["-DSLIP"]))
    )
    result = xtrace("--diff", "--fail-above=1", old, new)
    assert result.returncode == 1
    assert re.search(r"function\n.*\+[\d.]+% +sum \(stages\)\n", result.stdout)
    assert re.fullmatch(r"xtrace: instructions grew by .*; the limit is 1%\n", result.stderr)
    assert xtrace("--diff", "--fail-above=1", new, old).returncode == 0


@pytest.mark.sampled(1)
def test_twenty_runs_give_one_count(engine):
    program = build("reports/stages.c")
    runs = [trace("--count", program, engine=engine).report for _ in range(20)]
    assert len({report["instructions"] for report in runs}) == 1


@pytest.mark.parametrize(
    "limits, status",
    [
        (["0.1"], 0),
        (["0.09%"], 1),
        (["memaccess.reads:1000"], 1),  # from 0
        (["regcount.reads:0", "threads:0"], 0),
        (["5", "memaccess.by_size.8.reads:5"], 1),  # a row that is new
        (["by.function.f.part.0.instructions:50"], 0),
        (["by.function.f.part.0.instructions:49"], 1),
        (["memaccess.raeds:1"], 125),
        (["memaccess:1"], 125),
    ],
)
def test_limits(save, limits, status):
    old = save("old", instructions=1000, by={"function": [row("f.part.0", 2)]})
    memory = {"reads": 1, "by_size": {"8": {"reads": 1}}}
    new = save("new", instructions=1001, memaccess=memory, by={"function": [row("f.part.0", 3)]})
    result = xtrace("--diff", old, new, *(f"--fail-above={limit}" for limit in limits))
    assert result.returncode == status


def test_rows_match_by_name_and_base_name_largest_change_first(save):
    before = [row("same", 9), row("less", 10), row("gone", 3), row("moved", 1)]
    after = [row(name, count, "/ci/app") for name, count in [("same", 9), ("less", 5), ("new", 7)]]
    files = [
        save("old", by={"function": before}),
        save("new", by={"function": [*after, row("moved", 2, "/lib.so")]}),
    ]
    expected = [("new", 7), ("less", -5), ("gone", -3), ("moved", 2), ("moved", -1)]

    diff = as_json("--diff", *files)
    assert diff["changes"] == []
    assert [(r["name"], r["changes"][0]["change"]) for r in diff["by"]["function"]] == expected
    lines = csv.DictReader(xtrace("--diff", "--format=csv", *files).stdout.splitlines())
    assert [(line["name"], int(line["change"])) for line in lines] == expected


@pytest.mark.parametrize(
    "changes, warning",
    [
        ({"cpu_features": ["future"]}, "CPU features differ.* has future"),
        ({"filters": ["--rep=each"]}, "filters differ: only .*other has --rep=each"),
        ({"jumpmix": ...}, "jumpmix is left out"),
        ({"by": {}}, "--by=function is left out"),
    ],
)
@pytest.mark.parametrize("mode", ["--diff", "--merge"])
def test_unlike_reports_bring_a_warning(save, mode, changes, warning):
    result = xtrace(mode, SAMPLE, save("other", **changes))
    assert result.returncode == 0
    assert re.search(f"^xtrace: warning: .*{warning}", result.stderr, re.M)


def test_an_incomplete_report_is_not_compared_and_marks_a_sum(save):
    cut = save("cut", complete=False, exit={"signal": 2})
    result = xtrace("--diff", SAMPLE, cut)
    assert result.returncode == 125 and "cut is incomplete" in result.stderr
    merged = as_json("--merge", SAMPLE, cut, SAMPLE)
    assert (merged["complete"], merged["exit"]) == (False, {"signal": 2})


def test_version_1_reports_are_summed():
    merged = as_json("--merge", SAMPLE, SAMPLE, SAMPLE)
    assert (merged["instructions"], merged["runs"], merged["processes"]) == (3 * 46, 3, 3)
    assert merged["regcount"]["registers"]["rcx"]["writes"] == 3 * 11
    assert merged["jumpmix"]["branch"] == {"seen": 30, "taken": 27}
    assert merged["opcodes"]["mnemonics"]["jnz"] == {"instructions": 30}
    [function] = merged["by"]["function"]
    assert (function["name"], function["regcount"]["reads"]) == ("_start", 3 * 70)


def test_so_are_their_sync_footprint_and_plugin_tables():
    sample = TESTDATA / "reports/version1_events.json"  # of recordings/sample.s
    merged = as_json("--merge", sample, sample)
    assert merged["sync"]["locks"]["guard"]["calls"] == 2
    assert merged["footprint"]["code"]["pages"] == 2 * 2  # one in the parent, one in its child
    lengths = merged["plugins"]["lengths"]["by_length"].values()
    assert sum(row["instructions"] for row in lengths) == 2 * 90


def test_a_merged_report_reads_as_the_run_did(save):
    options = ["--flops", "--mem", "--regs", "--by=line", build("reports/matrix.c", "-O1")]
    report = trace(*options).report
    file = save("report", report)
    assert as_json("--merge", file) == report
    assert xtrace("--merge", file).stdout == xtrace(*options).stderr


def test_options_choose_among_saved_reports(save):
    merged = as_json("--merge", "--mem", "--by=thread", SAMPLE)
    assert "regcount" not in merged and "memaccess" in merged and list(merged["by"]) == ["thread"]
    result = xtrace("--merge", "--mem", save("bare", memaccess=...))
    assert result.returncode == 125 and "bare has no memaccess" in result.stderr


def test_other_layouts_and_unknown_keys_make_no_difference(save, tmp_path):
    edited = json.dumps(json.loads(SAMPLE.read_text()) | {"later": [1]}, indent=1, sort_keys=True)
    (tmp_path / "edited").write_text(edited, encoding="utf-8-sig", newline="\r\n")
    assert as_json("--merge", tmp_path / "edited") == as_json("--merge", SAMPLE)
    assert xtrace("--merge", "/dev/stdin", input=edited).stdout == xtrace("--merge", SAMPLE).stdout


@pytest.mark.parametrize(
    "content, complaint",
    [
        ("", "is empty"),
        ("46 instructions\n", "is not a report saved with --format=json"),
        ('{"format": "xtrace", "versi', "is truncated"),
        ("[1]", "not an xtrace report"),
        ({"version": 2}, "is a version 2 report"),
        ({"instructions": ...}, "instructions should be present"),
        ({"instructions": -1}, "instructions should be 0 or more"),
        ({"instructions": 2**63 - 1}, "too large"),
        ({"complete": "yes"}, "complete should be true or false"),
        ({"jumpmix": {"call": {"seen": "1"}}}, "jumpmix.call.seen should be a whole number"),
        ({"by": {"line": [{"instructions": 1}]}}, "by.line.0.name should be present"),
        ({"by": {"line": [row("a", 1), 7]}}, "by.line should be an array of objects"),
        pytest.param(
            SAMPLE.read_text().replace('"line": [', '"line": [{"name"},'), "':' expected", id="row"
        ),
    ],
)
def test_a_bad_file_is_named(save, tmp_path, content, complaint):
    if isinstance(content, str):
        (tmp_path / "bad.json").write_text(content)
    else:
        save("bad.json", **content)
    result = xtrace("--merge", SAMPLE, "bad.json", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (125, "")
    assert re.fullmatch("xtrace: .*bad.json.*\n", result.stderr) and complaint in result.stderr


def test_unreadable_and_oversized_files_are_named(tmp_path):
    with open(tmp_path / "huge", "w") as file:
        file.truncate(5 << 30)
    for name, complaint in (("huge", "over 4 GiB"), ("absent", "No such"), (".", "directory")):
        result = xtrace("--diff", name, SAMPLE, cwd=tmp_path)
        assert result.returncode == 125 and name in result.stderr and complaint in result.stderr


@pytest.mark.skipif(b"libasan" in XTRACE.read_bytes(), reason="a sanitizer holds freed memory back")
@pytest.mark.parametrize("mode", ["--diff", "--merge"])
def test_two_reports_take_under_5_kb_a_function(save, mode):
    sample, functions = json.loads(SAMPLE.read_text()), 5000
    tables = {key: sample[key] for key in ("regcount", "jumpmix", "memaccess")}
    old = save("old", by={"function": [row(f"f{i}", 1) | tables for i in range(functions)]})
    new = save("new", by={"function": [row(f"f{i}", 2) for i in range(functions)]})

    def peak_kb(*files):
        command = tool("time"), "--format=%M", XTRACE, mode, "--format=json", "-o/dev/null"
        return int(run([*command, *files]).stderr)

    assert peak_kb(old, new) - peak_kb(SAMPLE, SAMPLE) < 5 * functions


@pytest.mark.parametrize("spare", ["room", "no folder", "too little room"])
def test_a_long_report_is_whole_wherever_it_was_gathered(save, tmp_path, spare):
    rows = [row(f"{i:04}" * 2500, 1) for i in range(1000)]
    limit = ["prlimit", f"--fsize={5 << 20}"] if spare == "too little room" else []
    folder = tmp_path / "absent" if spare == "no folder" else tmp_path
    command = XTRACE, "--merge", "--format=json", save("long", by={"function": rows})
    result = run([*limit, *command], env={"TMPDIR": str(folder)})
    names = [part["name"] for part in json.loads(result.stdout)["by"]["function"]]
    assert sorted(names) == [part["name"] for part in rows]


def test_a_sum_may_replace_a_report_but_a_diff_may_not(save):
    old, new = save("old.json"), save("new.json")
    result = xtrace("--diff", old, new, "--format=json", "-o", new)
    assert result.returncode == 125 and "would replace" in result.stderr
    assert xtrace("--merge", old, new, "--format=json", "-o", new).returncode == 0
    assert json.loads(new.read_text())["instructions"] == 2 * 46


def test_random_addresses_are_recorded_and_warned_of(save, loop, tmp_path):
    if Path("/proc/sys/kernel/randomize_va_space").read_text() == "0\n":
        pytest.skip("this machine never randomises addresses")
    random, recording = tmp_path / "random", tmp_path / "run.xtr"
    command = [XTRACE, "--format=json", "-o", random, f"--trace=xtr:{recording}", loop]
    result = run([build("reports/fixed_personality.c"), *command])
    assert result.returncode == 0 and "--security-opt seccomp=unconfined" in result.stderr
    assert as_json("--replay", recording)["aslr"] and as_json("--merge", SAMPLE, random)["aslr"]
    assert f"randomisation was on for {random}, so" in xtrace("--diff", SAMPLE, random).stderr

    asked = trace("--aslr", loop)
    assert (asked.report["aslr"], asked.stderr) == (True, "")
    assert "random" not in xtrace("--diff", SAMPLE, save("sum", as_json("--merge", SAMPLE))).stderr
    plain = trace(loop)
    assert plain.report["aslr"] == ("randomisation" in plain.stderr)


@pytest.mark.parametrize(
    "old, new, filters, complaint",
    [
        ({"code": 0}, {"signal": 11}, [], "crashed.*old: exit status 0; new: ended by SIGSEGV"),
        ({"signal": 6}, {"signal": 6}, [], "crashed"),
        ({"signal": 9}, {"signal": 9}, [], "crashed"),
        ({"code": 0}, {"code": 2}, [], "did not end as the old one did"),
        ({"code": 2}, {"code": 0}, [], "did not end as the old one did"),
        ({"code": 0}, None, [], "new: still running"),
        ({"code": 2}, {"code": 2}, [], None),
        ({"signal": 15}, {"signal": 15}, [], None),
        ({"signal": 9}, {"signal": 9}, ["--limit=46"], None),  # --at-limit=kill
    ],
)
def test_a_run_that_went_wrong_is_no_gain(save, old, new, filters, complaint):
    files = save("old", exit=old, filters=filters), save("new", exit=new, filters=filters)
    result = xtrace("--diff", "--fail-above=1", *files)
    assert result.returncode == (1 if complaint else 0)
    assert re.search(complaint or r"\A\Z", result.stderr)
    assert xtrace("--diff", *files).returncode == 0


def changed_rows(save, key, before, after):
    """What --diff makes of two lists of rows: the old and the new count, by name and module."""
    diff = as_json("--diff", save("old", by={key: before}), save("new", by={key: after}))
    return {
        (part["name"], part["module"]): (part["changes"][0]["old"], part["changes"][0]["new"])
        for part in diff["by"][key]
    }


@pytest.mark.parametrize(
    "before, after, plain",
    [
        (["f.llvm.123"], ["f.llvm.456"], "f"),
        (["f"], ["f.constprop.0.isra.0", "f.cold"], "f"),
        (["f", "f.part.0"], ["f"], "f"),
        (["f.3"], ["f.17"], "f"),
        (["a::f(int) [clone .llvm.1]"], ["a::f(int)"], "a::f(int)"),
        (["a::f::h0000000011111111"], ["a::f::h2222222233333333"], "a::f"),
        (["f"], ["f [1 of 2]", "f [2 of 2]"], "f"),
        (["f [2 of 2]"], ["f [2 of 3]"], "f"),
    ],
)
def test_a_function_is_paired_across_builds(save, tmp_path, before, after, plain):
    rows = [
        [row(name, total // len(names)) for name in names]
        for names, total in ((before, 10), (after, 12))
    ]
    assert changed_rows(save, "function", *rows) == {(plain, "app"): (10, 12)}
    for name in {plain, before[0], after[0]}:
        for limit, status in ((20, 0), (19, 1)):
            gate = f"--fail-above=by.function.{name}.instructions:{limit}"
            assert xtrace("--diff", gate, "old", "new", cwd=tmp_path).returncode == status


@pytest.mark.parametrize(
    "one, other",
    [("f [1 of 2]", "f [2 of 2]"), ("main.init.0", "main.init.1"), ("a.part", "a.partial")],
)
def test_different_functions_are_not_paired(save, one, other):
    changes = changed_rows(save, "function", [row(one, 1)], [row(other, 2)])
    assert changes == {(one, "app"): (1, 0), (other, "app"): (0, 2)}


@pytest.mark.parametrize(
    "old, new",
    [
        ("bench-0123456789abcdef", "bench-fedcba9876543210"),
        ("before", "after"),
        ("libz.so.1.2.13", "libz.so.1.3"),
        ("libblas-r0.3.21.so", "libblas-r0.3.28.so"),
        ("libpython3.11.so.1.0", "libpython3.12.so.1.0"),
        ("libstd-0123456789abcdef.so", "libstd-fedcba9876543210.so"),
    ],
)
def test_a_module_is_paired_across_builds(save, old, new):
    before = [row("f", 1, f"/old/{old}"), row("f", 3, "/lib/libgone.so")]
    after = [row("f", 2, f"/new/{new}"), row("f", 4, "/lib/libadded.so")]
    assert changed_rows(save, "function", before, after) == {
        ("f", new): (1, 2),
        ("f", "libgone.so"): (3, 0),
        ("f", "libadded.so"): (0, 4),
    }


def test_files_of_one_name_stay_apart_across_checkouts(save, tmp_path):
    before = {"mod.rs": 1, "a/mod.rs": 10, "b/mod.rs": 20, "gone/mod.rs": 5}
    after = {"mod.rs": 2, "a/mod.rs": 20, "b/mod.rs": 10, "added/mod.rs": 4}
    rows = [
        [row(f"{root}/{file}:3", count) for file, count in files.items()]
        for root, files in (("/home/base", before), ("/ci/job/head", after))
    ]
    assert {name: counts for (name, _), counts in changed_rows(save, "line", *rows).items()} == {
        "head/mod.rs:3": (1, 2),
        "a/mod.rs:3": (10, 20),
        "b/mod.rs:3": (20, 10),
        "gone/mod.rs:3": (5, 0),
        "added/mod.rs:3": (0, 4),
    }
    for name, status, message in [
        ("a/mod.rs", 1, "grew by 100%"),
        ("b/mod.rs", 0, r"\A\Z"),
        ("mod.rs", 0, "names 4 rows"),
        ("gone/mod.rs", 0, "only the old report has"),
    ]:
        gate = f"--fail-above=by.line.{name}:3.instructions:0"
        result = xtrace("--diff", gate, "old", "new", cwd=tmp_path)
        assert result.returncode == status and re.search(message, result.stderr)


def test_modules_of_one_name_stay_apart(save):
    before = [row("f", 1, "/old/a/libx.so"), row("f", 2, "/old/b/libx.so")]
    after = [row("f", 2, "/new/a/libx.so"), row("f", 1, "/new/b/libx.so")]
    changes = changed_rows(save, "function", before, after)
    assert changes == {("f", "a/libx.so"): (1, 2), ("f", "b/libx.so"): (2, 1)}
    text = xtrace("--merge", save("one", by={"function": before})).stdout
    assert "f (a/libx.so)" in text and "f (b/libx.so)" in text
