"""The call tree in each format, with its real reader; and read back, summed and compared."""

import csv
import json
import os
import re

import pytest
from harness import TESTDATA, build, run, tool, trace, xtrace

SAMPLE = TESTDATA / "reports/version1_calls.json"  # --calls --mem of reports/callers.s

# From the source of reports/callers.s.
STACKS = {
    "_start": 7,
    "_start;often": 32,
    "_start;often;leaf": 20,
    "_start;jumper": 1,
    "_start;jumper;leaf": 2,
    "_start;down": 4,
    "_start;down;down": 4,
    "_start;down;down;down": 3,
}
INCLUSIVE = {"_start": 73, "often": 52, "leaf": 22, "down": 11, "jumper": 3}
INCLUSIVE_READS = {"_start": 26, "often": 21, "leaf": 22, "down": 3, "jumper": 2}


def output(*arguments):
    result = xtrace("-o", "-", *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def as_json(*arguments):
    return json.loads(output("--format=json", *arguments))


def folded(*arguments):
    lines = [line.rsplit(" ", 1) for line in output("--format=folded", *arguments).splitlines()]
    assert len(dict(lines)) == len(lines)
    return {stack: int(count) for stack, count in lines}


def report_of(stacks, module="/build/app", is_folded=False):
    """A saved report from {"outer;inner": instructions}. Each frame was called once."""
    rows, places, functions = [], {}, {}
    for stack, count in stacks.items():
        names = stack.split(";")
        parent = None
        for name in names:
            blank = {"name": name, "module": module, "calls": 0, "instructions": 0, "inclusive": 0}
            function = functions.setdefault(name, blank)
            if (parent, name) not in places:
                places[parent, name] = len(rows)
                rows.append(blank | {"calls": 1, "parent": parent})
                function["calls"] += 1
            parent = places[parent, name]
            rows[parent]["inclusive"] += count
        rows[parent]["instructions"] += count
        function["instructions"] += count
        for name in set(names):
            functions[name]["inclusive"] += count
    calls = {"folded": is_folded, "functions": list(functions.values()), "stacks": rows}
    run_facts = {"format": "xtrace", "version": 1, "complete": True, "exit": {"code": 0}}
    return run_facts | {"instructions": sum(stacks.values()), "calls": calls}


@pytest.fixture
def save(tmp_path):
    def saved(name, report, **layout):
        (tmp_path / name).write_text(json.dumps(report, **layout))
        return tmp_path / name

    return saved


@pytest.fixture
def diff(save):
    """The `calls` of the JSON diff between two sets of stacks."""

    def compare(old, new):
        files = save("old", report_of(old, "/a/app")), save("new", report_of(new, "/b/app"))
        return as_json("--diff", *files)["calls"]

    return compare


def paths(entries):
    return [
        (";".join(step["name"] for step in entry["path"]), entry["changes"][0]["change"])
        for entry in entries
    ]


def test_folded_stacks_of_a_run_and_of_the_sample(engine):
    assert folded(f"--engine={engine}", build("reports/callers.s")) == STACKS
    assert folded("--merge", SAMPLE) == STACKS


def test_json_and_csv_have_each_functions_figures():
    calls = trace("--calls", "--mem", build("reports/callers.s")).report["calls"]
    assert [column["metric"] for column in calls["columns"]] == [
        "memaccess.reads",
        "memaccess.writes",
    ]
    assert [(row["name"], row["inclusive"]) for row in calls["functions"]] == list(
        INCLUSIVE.items()
    )
    assert {row["name"]: row["inclusive_costs"][0] for row in calls["functions"]} == INCLUSIVE_READS

    lines = list(csv.DictReader(output("--merge", "--format=csv", SAMPLE).splitlines()))
    for metric, expected in ("inclusive", INCLUSIVE), (
        "inclusive.memaccess.reads",
        INCLUSIVE_READS,
    ):
        chosen = [line for line in lines if line["by"] == "calls" and line["metric"] == metric]
        assert {line["name"]: int(line["value"]) for line in chosen} == expected


def test_pprof_reads_our_profile(tmp_path):
    go = tool("go")
    env = {"HOME": str(tmp_path), "GOTOOLCHAIN": "local"}
    file = tmp_path / "profile.pb.gz"
    assert xtrace("--format=pprof", "--mem", "-o", file, build("reports/callers.s")).returncode == 0
    for option, expected in ([], INCLUSIVE), (["-sample_index=memaccess.reads"], INCLUSIVE_READS):
        result = run([go, "tool", "pprof", "-top", *option, file], env=env)
        assert (result.returncode, result.stderr) == (0, "")
        rows = re.findall(r"(\d+) +[\d.]+% +(\w+)$", result.stdout, re.M)
        assert {name: int(count) for count, name in rows} == expected


def test_a_profile_is_kept_off_a_terminal():
    leader, follower = os.openpty()
    result = xtrace("--merge", "--format=pprof", "-o", os.ttyname(follower), SAMPLE)
    os.close(follower)
    os.close(leader)
    assert result.returncode == 125 and "not for a terminal" in result.stderr


def annotated(tmp_path, *arguments):
    """What callgrind_annotate prints for a run, and the inclusive count of each function there."""
    annotate, file = tool("callgrind_annotate"), tmp_path / "callgrind.out"
    assert xtrace("--calls", "--format=callgrind", "-o", file, *arguments).returncode == 0
    options = ["--inclusive=yes", "--tree=both", "--threshold=100", "--auto=no", "--show-percs=no"]
    result = run([annotate, *options, file], cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    rows = re.findall(r"^ *([\d,]+) [ \d,.]*\* +[^:]*:(.*?)(?: \[/.*\])?$", result.stdout, re.M)
    return result.stdout, [(name, int(count.replace(",", ""))) for count, name in rows]


def test_callgrind_annotate_finds_our_calls(tmp_path):
    text, rows = annotated(tmp_path, "--mem", build("reports/callers.s"))
    assert INCLUSIVE.items() <= set(rows)
    assert re.search(r"^ *20 +20 +[0.] +< .*:often \(10x\)", text, re.M)
    assert re.search(r"^ *2 +2 +[0.] +< .*:jumper \(1x\)", text, re.M)


@pytest.mark.parametrize("options", [[], ["--skip=12000", "--limit=5000"]])
def test_callgrind_annotate_agrees_on_a_whole_program(tmp_path, options):
    command = [*options, build("reports/stages.c")]
    rows = {
        (re.sub(r" \([^()]*\)$", "", name), count)
        for name, count in annotated(tmp_path, *command)[1]
    }
    functions = trace("--calls", *command).report["calls"]["functions"]
    assert len(functions) > 3
    assert {(row["name"], row["inclusive"]) for row in functions if row["inclusive"]} <= rows


@pytest.mark.parametrize("layout", [{}, {"indent": 1, "sort_keys": True}, {"separators": ",:"}])
def test_a_report_is_read_back_whole_in_any_layout(save, layout):
    report = json.loads(SAMPLE.read_text())
    report["calls"] = dict(reversed(report["calls"].items()))
    decoy = {"calls": {"stacks": [{"name": '"}]\\'}]}}
    assert (
        as_json("--merge", save("file", {"later": decoy} | report, **layout))["calls"]
        == report["calls"]
    )


def test_names_stay_text(save):
    name = 'a"}]\\ \n\x1b\x85é'
    report = report_of({name: 1, f"{name};b": 2})
    for row in report["calls"]["functions"] + report["calls"]["stacks"]:
        row["name"] = row["name"].replace("b", "x;y")
    file = save("file", report)
    assert folded("--merge", file) == {'a"}]\\ ???é': 1, 'a"}]\\ ???é;x:y': 2}
    assert as_json("--merge", file)["calls"]["stacks"][0]["name"] == name
    assert "\x1b" not in output("--merge", file) + output("--merge", "--format=csv", file)


@pytest.mark.parametrize(
    "path, value, complaint",
    [
        ("stacks.1.parent", 1, "calls.stacks.1.parent should be null or the index of an earlier"),
        ("stacks.1.parent", -1, "calls.stacks.1.parent should be"),
        ("stacks.1.instructions", "7", "calls.stacks.1.instructions should be a whole number"),
        ("stacks.1.instructions", 2**63 - 1, "63 bits"),
        ("stacks.1.inclusive", 1, "calls.stacks.1.inclusive should be the sum"),
        ("stacks.1.costs", [1], "calls.stacks.1.costs should be a count for each"),
        ("stacks.1.name", "stranger", "should be in agreement with its stacks"),
        ("stacks.7", None, "calls.stacks should be an array of objects"),
        ("stacks", {"a": {}}, "calls.stacks should be an array"),
        ("functions.0.inclusive", 74, "calls.functions._start should be in agreement"),
        ("columns", [], "calls.columns should be as many"),
        ("folded", 1, "calls.folded should be true or false"),
    ],
)
def test_damage_is_named(save, path, value, complaint):
    report = json.loads(SAMPLE.read_text())
    holder = report["calls"]
    *outer, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in outer:
        holder = holder[key]
    holder[last] = value
    result = xtrace("--merge", save("file", report))
    assert result.returncode == 125 and complaint in result.stderr


def test_bad_syntax_within_a_stack_is_placed(tmp_path):
    text, file = SAMPLE.read_text(), tmp_path / "file"
    at = text.index('"parent":0')
    line = text[:at].count("\n") + 1
    for damaged, complaint in (text[:at], "truncated at line"), (
        text[:at] + "?" + text[at:],
        "line",
    ):
        file.write_text(damaged)
        result = xtrace("--merge", file)
        assert result.returncode == 125 and re.search(rf"{complaint} {line}\b", result.stderr)


def test_a_sum_adds_stacks_and_functions(save):
    files = save("a", report_of({"m;f": 1, "m;f;f": 2})), save("b", report_of({"m;f": 4, "m;g": 8}))
    assert folded("--merge", *files) == {"m;f": 5, "m;f;f": 2, "m;g": 8}
    functions = as_json("--merge", *files)["calls"]["functions"]
    assert [(f["name"], f["calls"], f["inclusive"]) for f in functions] == [
        ("m", 2, 15),
        ("g", 1, 8),
        ("f", 3, 7),
    ]


def test_a_sum_is_folded_if_a_part_is(save):
    files = save("a", report_of({"m;f;f": 2})), save("b", report_of({"m;f": 4}, is_folded=True))
    assert folded("--merge", *files) == {"m;f": 6}
    assert "folded:" in output("--merge", *files)


def test_what_one_report_lacks_is_left_out(save):
    report = json.loads(SAMPLE.read_text())
    bare = save("bare", {key: value for key, value in report.items() if key != "calls"})
    narrow = save("narrow", report_of(STACKS) | {"memaccess": report["memaccess"]})
    for mode in "--merge", "--diff":
        assert "--calls is left out, since" in xtrace(mode, SAMPLE, bare).stderr
        assert "columns of --calls are left out" in xtrace(mode, narrow, SAMPLE).stderr
        result = xtrace(mode, "--calls", SAMPLE, bare)
        assert result.returncode == 125 and "bare was not made with --calls" in result.stderr
    assert xtrace("--merge", "--format=folded", bare).returncode == 125
    assert "calls" not in as_json("--merge", "--mem", SAMPLE)
    assert as_json("--merge", "--calls", SAMPLE)["calls"]["columns"] == []


def test_deep_recursion_is_folded_where_it_would_be_quadratic(save):
    depth = 11000  # 60 million frames
    row = {"name": "f", "module": "", "calls": 1, "instructions": 1}
    report = report_of({"f": depth}, module="")
    report["calls"]["stacks"] = [
        row | {"inclusive": depth - i, "parent": i - 1 if i else None} for i in range(depth)
    ]
    file = save("file", report)
    result = xtrace("--merge", "--format=folded", file)
    assert "recursion is folded" in result.stderr and result.stdout == f"f {depth}\n"
    assert len(output("--merge", file).splitlines()) < 60


def test_a_diff_names_the_caller_of_what_grew(save):
    old, new = (
        save(name, trace("--calls", build("reports/callers.s", *flags)).report)
        for name, flags in (("old", []), ("new", ["-Wa,--defsym,ROUNDS=20"]))
    )
    assert "+50, from 52 to 102\n    _start > often\n" in output("--diff", old, new)
    assert "path,_start > often,,inclusive,52,102,50\n" in output(
        "--diff", "--format=csv", old, new
    )
    for limit, status in (
        ("often.inclusive:96", 1),
        ("often.inclusive:97", 0),
        ("leaf.calls:90", 1),
        ("leaf.cals:90", 125),
    ):
        assert (
            xtrace("--diff", f"--fail-above=calls.functions.{limit}", old, new).returncode == status
        )


@pytest.mark.parametrize(
    "old, new, grew, shrank",
    [
        # One of two callers.
        (
            {"m;a;copy": 50, "m;b;copy": 900},
            {"m;a;copy": 150, "m;b;copy": 900},
            [("m;a;copy", 100)],
            [],
        ),
        # No callee has most of it.
        ({"m;a": 1}, {"m;a": 1, "m;a;x": 30, "m;a;y": 30, "m;a;z": 30}, [("m;a", 90)], []),
        # Two causes, and noise.
        (
            {"m": 1},
            {"m": 1, "m;a;x": 60, "m;b;y": 39, "m;c": 1},
            [("m;a;x", 60), ("m;b;y", 39)],
            [],
        ),
        # The total hides it.
        ({"m;a": 10, "m;b": 30}, {"m;a": 30, "m;b": 10}, [("m;a", 20)], [("m;b", -20)]),
        # Code that moved does not hide it.
        (
            {"m;f": 999, "m;h": 1},
            {"m;g": 999, "m;h": 6},
            [("m;g", 999), ("m;h", 5)],
            [("m;f", -999)],
        ),
        # A callee that two share has got slower.
        (
            {"m;a;copy": 50, "m;b;copy": 50},
            {"m;a;copy": 150, "m;b;copy": 150},
            [("m;a;copy", 100), ("m;b;copy", 100)],
            [],
        ),
        # A recursion is named once.
        ({"m;f": 1}, {"m;f": 1, "m;f;f": 1, "m;f;f;f": 8}, [("m;f", 9)], []),
        ({"m;f": 1}, {"m;f": 1}, [], []),
    ],
)
def test_the_paths_that_explain_a_change(diff, old, new, grew, shrank):
    calls = diff(old, new)
    assert (paths(calls["grew"]), paths(calls["shrank"])) == (grew, shrank)


def test_clones_pair_and_count_once(diff):
    calls = diff({"m;f": 10, "m;f;g": 5}, {"m;f": 2, "m;f;f.part.0": 8, "m;f;f.part.0;g": 8})
    assert paths(calls["grew"]) == [("m;f;g", 3)] and not calls["shrank"]
    (changes,) = (row["changes"] for row in calls["functions"] if row["name"].startswith("f"))
    assert changes == [{"metric": "inclusive", "old": 15, "new": 18, "change": 3}]
