"""--plugin, and the two examples in docs/examples."""

import csv
import json
import re
import shutil

import pytest
from harness import ROOT, XTRACE, build, run, tool, trace, xtrace

EXAMPLES = ROOT / "docs/examples"
LENGTHS = {"1": 3, "2": 56, "3": 48, "4": 49, "5": 11}  # from the comments in sweep.s
BYTES = sum(int(length) * count for length, count in LENGTHS.items())


def plugin(source, *flags):
    return build(source, "-shared", "-fPIC", f"-I{ROOT}/include", *flags)


@pytest.fixture
def sweep():
    return build("plugins/sweep.s")


@pytest.fixture
def lengths():
    return f"--plugin={plugin(EXAMPLES / 'lengths.c')}"


@pytest.fixture
def cache():
    return f"--plugin={plugin(EXAMPLES / 'cache.c')}"


def save(path, report):
    path.write_text(json.dumps(report))
    return path


def test_the_example_on_tallies(engine, lengths, sweep):
    report = trace(lengths, sweep, engine=engine).report
    assert "regcount" not in report
    assert report["plugins"]["lengths"] == {
        "bytes": BYTES,
        "by_length": {length: {"instructions": count} for length, count in LENGTHS.items()},
        "mean": pytest.approx(BYTES / sum(LENGTHS.values()), rel=1e-5),
    }


@pytest.mark.parametrize(
    "wants, options, most_at_once",
    [("0", [], 1), ("XTRACE_WANTS_SUMS", [], 3), ("XTRACE_WANTS_SUMS", ["--by=function"], 1)],
)
def test_tallies_are_summed_only_where_no_place_matters(wants, options, most_at_once):
    firsts = plugin("plugins/firsts.c", f"-DWANTS={wants}")
    traced = trace(f"--plugin={firsts}", *options, build("plugins/alike.s"), engine="cache")
    assert traced.report["plugins"]["firsts"] == {"distinct": 9, "most_at_once": most_at_once}


# With 17 ways, the 16 lines and the stack's stay: the first sweep misses, and the first call, and
# the second half of the last write. With 16, each line has gone just before it is wanted again,
# and only a call after a return, and the first half of the last write, find theirs.
@pytest.mark.parametrize("ways, read_misses", [(17, 16), (16, 48 + 3)])
def test_the_example_on_events(engine, cache, sweep, ways, read_misses):
    report = trace(f"{cache},sets=1,ways={ways}", sweep, engine=engine).report
    assert report["plugins"]["cache"] == {
        "total": {"accesses": 56, "misses": read_misses + 2},
        "reads": {"accesses": 48 + 3, "misses": read_misses},
        "writes": {"accesses": 3 + 2, "misses": 2},
    }
    assert report["filters"] == [f"--plugin=cache,sets=1,ways={ways}"]


def test_breakdowns_have_both_kinds_beside_a_built_in_report(engine, lengths, cache, sweep):
    report = trace("--mem", lengths, cache, "--by=function", sweep, engine=engine).report
    assert {
        row["name"]: (
            row["memaccess"]["writes"],
            row["plugins"]["lengths"]["bytes"],
            row["plugins"]["cache"]["total"]["misses"],
        )
        for row in report["by"]["function"]
    } == {"_start": (4, 45, 2), "sweep": (0, BYTES - 45, 16)}


def test_text_csv_and_pin(lengths, cache, sweep, tmp_path):
    text = xtrace(lengths, cache, "--by=function", sweep).stderr
    assert re.search(rf"plugins.lengths  bytes of executed code\n\n +bytes +{BYTES}\n", text)
    assert re.search(r"code bytes +misses +function\n.* 16 +sweep", text)

    lines = xtrace("--format=csv", cache, sweep).stderr.splitlines()
    assert ["", "", "", "plugins.cache.reads.misses", "16"] in csv.reader(lines)

    assert xtrace("--format=pin", "--mem", cache, sweep, cwd=tmp_path).returncode == 0
    assert re.search(r"^\d+ reads.misses +16$", (tmp_path / "plugins.cache.out").read_text(), re.M)


def test_callgrind_has_the_costs_of_each_instruction(engine, lengths, cache, sweep):
    text = xtrace("--format=callgrind", lengths, cache, sweep, engine=engine).stderr
    costs = [[*map(int, line)] for line in re.findall(r"^0x\w+ \d+ (\d+) (\d+) (\d+)$", text, re.M)]
    assert "events: Ir Ib Dm\n" in text
    assert [48, 3 * 48, 16] in costs
    assert [*map(sum, zip(*costs))] == [sum(LENGTHS.values()), BYTES, 18]


def test_callgrind_refuses_two_events_of_one_name(sweep, tmp_path):
    source = tmp_path / "clash.c"
    source.write_text((EXAMPLES / "lengths.c").read_text().replace('"Ib"', '"Dr"'))
    result = xtrace("--format=callgrind", "--mem", f"--plugin={plugin(source)}", sweep)
    assert result.returncode == 125 and "have an event named Dr" in result.stderr


@pytest.mark.parametrize("named", [False, True], ids=["without the plugin", "with it"])
def test_merge(lengths, cache, sweep, tmp_path, named):
    one = trace(lengths, cache, "--by=function", sweep).report
    file = save(tmp_path / "one.json", one)
    result = xtrace("--format=json", *[lengths] * named, "--merge", file, file)
    both = json.loads(result.stdout)
    assert list(both["plugins"]) == (["lengths"] if named else ["lengths", "cache"])
    assert both["plugins"]["lengths"]["bytes"] == 2 * BYTES
    assert both["plugins"]["lengths"]["mean"] == one["plugins"]["lengths"]["mean"]
    assert both["by"]["function"][0]["plugins"]["lengths"]["by_length"]["3"]["instructions"] == 96
    assert both["plugin_layouts"]["lengths"] == one["plugin_layouts"]["lengths"]


def test_diff_and_its_gate(cache, sweep, tmp_path):
    old, new = (
        save(tmp_path / f"{ways}.json", trace(f"{cache},sets=1,ways={ways}", sweep).report)
        for ways in (17, 16)
    )
    result = xtrace("--diff", "--fail-above=plugins.cache.total.misses:10", old, new)
    assert result.returncode == 1
    assert re.search(r" 16 +51 .* plugins.cache.reads.misses", result.stdout)
    assert "filters differ" in result.stderr and "from 18 to 53" in result.stderr


def test_saved_tables_that_differ_or_are_damaged(cache, sweep, tmp_path):
    report = trace(cache, sweep).report
    good = save(tmp_path / "good.json", report)
    column = report["plugin_layouts"]["cache"]["tables"][0]["columns"][0]

    column["kind"] = 1
    result = xtrace("--format=json", "--merge", good, save(tmp_path / "other.json", report))
    assert "plugins" not in json.loads(result.stdout)
    assert "other.json has other tables for it" in result.stderr

    column["kind"] = 99
    result = xtrace("--merge", save(tmp_path / "bad.json", report))
    assert result.returncode == 125
    assert "bad.json is damaged: plugin_layouts.cache: tables[0].columns[0]" in result.stderr

    del report["plugin_layouts"]
    assert xtrace("--merge", save(tmp_path / "bad.json", report)).returncode == 125


def test_an_empty_plugin_named_without_a_directory(sweep, tmp_path):
    shutil.copy(plugin("plugins/empty.c"), tmp_path / "empty.so")
    report = trace("--plugin=empty.so", sweep, cwd=tmp_path).report
    assert (report["plugins"], report["instructions"]) == ({"empty": {}}, sum(LENGTHS.values()))


def test_fields_beyond_an_older_plugins_size_are_not_read(sweep):
    fields = "-DFIELDS=.size = offsetof(struct xtrace_counter, wants), .wants = 1"
    assert trace(f"--plugin={plugin('plugins/empty.c', fields)}", sweep).report["plugins"]


def test_arguments_reach_a_plugin_in_cpp(sweep):
    report = trace(f"--plugin={plugin('plugins/echo.cpp')},a=1=2,b=,c d=é", sweep).report
    assert report["plugins"]["echo"] == {
        "value": "rax",
        "arguments": {"a": {"value": "1=2"}, "b": {"value": ""}, "c d": {"value": "é"}},
    }


def test_a_row_that_does_not_exist_is_the_plugins_fault(sweep):
    result = xtrace(f"--plugin={plugin('plugins/echo.cpp')},row=1", sweep)
    assert result.returncode == 125 and "plugins.echo has asked for row 1" in result.stderr


@pytest.mark.parametrize(
    "flag, complaint",
    [
        ("-DTEXT=99999", "has 99999 in its text column label"),
        ("-DCOUNT=1UL << 63", f"has {2**63} in its column count"),
        ("-DGROUP=99999", "has put row in group 99999"),
    ],
)
def test_so_is_a_value_that_no_report_can_hold(sweep, tmp_path, flag, complaint):
    file = tmp_path / "report"
    assert xtrace(f"--plugin={plugin('plugins/forger.c')}", "-o", file, sweep).returncode == 0
    good = file.read_text()
    assert re.search(rf"row +text +{2**63 - 1:,}", good)

    result = xtrace(f"--plugin={plugin('plugins/forger.c', flag)}", "-o", file, sweep)
    assert result.returncode == 125 and f"plugins.forger {complaint}" in result.stderr
    assert file.read_text() == good


def assert_refused(tmp_path, complaint, *options):
    result = xtrace(*options, "touch", "ran", cwd=tmp_path)
    assert result.returncode == 125 and not (tmp_path / "ran").exists()
    assert complaint in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "flag, arguments, complaint",
    [
        ("-DFIELDS=.abi_version = 99", "", "built for ABI version 99, and this xtrace has"),
        ("-DFIELDS=.size = 4", "", "its size is wrong"),
        ("-DFIELDS=.name = 0", "", "it needs a name"),
        ("-Dxtrace_plugin=other", "", "does not define xtrace_plugin"),
        ("-DFIELDS=", ",a=1", "it takes no arguments"),
        ("-DFIELDS=", ",fast", "an argument is KEY=VALUE, not 'fast'"),
    ],
)
def test_a_faulty_plugin_is_refused_before_the_program_starts(tmp_path, flag, arguments, complaint):
    assert_refused(tmp_path, complaint, f"--plugin={plugin('plugins/empty.c', flag)}{arguments}")


def test_other_refusals(tmp_path, cache):
    (tmp_path / "text.so").write_text("no library\n" * 10)
    assert_refused(tmp_path, "plugin gone.so: cannot open shared object file", "--plugin=gone.so")
    assert_refused(tmp_path, "plugin text.so: invalid ELF header", "--plugin=text.so")
    assert_refused(tmp_path, "--plugin takes a shared object's file name", "--plugin=")
    assert_refused(tmp_path, "plugins.cache: sets and ways are numbers", f"{cache},ways=0")
    assert_refused(tmp_path, "a plugin named cache is loaded already", cache, cache)


def test_the_executable_exports_the_functions_of_the_headers_and_no_others():
    headers = "".join((ROOT / "include/xtrace" / h).read_text() for h in ("counter.h", "insn.h"))
    declared = set(re.findall(r"^\w[^(\n]*\b(xtrace_\w+)\(", headers, re.M))
    symbols = run([tool("nm"), "--dynamic", "--defined-only", XTRACE]).stdout
    # Names that begin with an underscore are the sanitizers' and the C library's.
    assert set(re.findall(r" T ([^_]\S*)", symbols)) == declared != set()
