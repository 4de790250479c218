"""--calls gives the stacks that follow from a program's source, by every way through the code."""

import re

import pytest
from call_stacks import WAYS, check_sums, promised, shape_of, stacks_of, trace_calls, tree_of
from harness import TESTDATA, build, run, tool, trace

EXACT = sorted(path.name for path in (TESTDATA / "calls/exact").glob("*.S"))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", EXACT)
def test_exact_counts(name, way, tmp_path):
    source = f"calls/exact/{name}"
    assert tree_of(trace_calls(way, tmp_path, build(source))) == promised(source)


def check_shape(source, report):
    expected = {stack: calls for stack, (calls,) in promised(source).items()}
    functions = {name for stack in expected for name in stack.split(";")}
    assert shape_of(report, functions) == expected


C_SOURCES = sorted(path.name for path in (TESTDATA / "calls/shapes").glob("*.c*"))
BUILDS = {
    "gcc-O0": "-O0",
    "gcc-O2": "-O2 -fno-asynchronous-unwind-tables -D_FORTIFY_SOURCE=2",
    "gcc-no-plt": "-O2 -fno-plt -fcf-protection -fno-omit-frame-pointer",
    "gcc-thunks": "-O2 -mindirect-branch=thunk -mfunction-return=thunk",
    "gcc-inline-thunks": "-O2 -mindirect-branch=thunk-inline -mfunction-return=thunk-inline",
    "clang-O0": "-O0",
    "clang-O2": "-O2",
    "clang-thunks": "-O2 -mretpoline",
}
# The other pairs are slow tests.
USUAL_BUILDS = {
    "ordinary.c": BUILDS,
    "variable_frames.c": ["gcc-O0", "clang-O0", "clang-O2"],
    "long_jumps.c": ["gcc-O0", "gcc-O2", "gcc-thunks"],
}
PAIRS = [
    pytest.param(
        name, kind, marks=() if kind in USUAL_BUILDS.get(name, ["gcc-O0"]) else pytest.mark.slow
    )
    for name in C_SOURCES
    for kind in BUILDS
]


def check_ways(source, program, ways, folder):
    reports = [trace_calls(way, folder, program) for way in ways]
    for report in reports:
        check_shape(source, report)
        if "counts: vary with timing" not in (TESTDATA / source).read_text():
            assert tree_of(report) == tree_of(reports[0])


@pytest.mark.parametrize("name, kind", PAIRS)
def test_shape(name, kind, tmp_path):
    source = f"calls/shapes/{name}"
    clang = "clang++" if name.endswith(".cpp") else "clang"
    program = build(source, *BUILDS[kind].split(), compiler=clang if "clang" in kind else None)
    check_ways(source, program, ["sparse", "pipeline"], tmp_path)


@pytest.mark.parametrize("name", C_SOURCES)
def test_all_ways_agree(name, tmp_path):
    source = f"calls/shapes/{name}"
    # The unwinder's first search takes millions of instructions, too many to step.
    ways = [way for way in WAYS if (name, way) != ("exceptions.cpp", "stepped")]
    check_ways(source, build(source, "-O2", "-static"), ways, tmp_path)


@pytest.mark.parametrize("level", "02")
def test_rust_panics(level, tmp_path):
    source = "calls/shapes/panics.rs"
    check_shape(source, trace_calls("sparse", tmp_path, build(source, f"-Copt-level={level}")))


@pytest.mark.parametrize("way", ["sparse", "pipeline", "replayed"])
def test_goroutines(way, tmp_path):
    source = "calls/shapes/goroutines.go"
    check_shape(source, trace_calls(way, tmp_path, build(source)))


@pytest.mark.parametrize("options", [["--engine=step"], [], ["--mem"]], ids=str)
def test_signals_at_any_instruction(options):
    result = trace("--calls", *options, build("calls/interrupted.c", "-O2", "-static"))
    check_sums(result.report)
    rounds, signals = map(int, result.stdout.split())
    assert shape_of(result.report, {"main", "round_trip", "escapes", "tail", "body", "leaf"}) == {
        "main": 1,
        "main;round_trip": rounds,
        "main;round_trip;escapes": rounds,
        "main;round_trip;escapes;tail": rounds,
        "main;round_trip;escapes;tail;leaf": rounds,
        "main;round_trip;leaf": rounds,
        "body": 1,
        "body;leaf": rounds,
    }
    assert shape_of(result.report, {"handler", "tick"}) == {
        "handler": signals,
        "handler;tick": signals,
    }
    assert {names[0] for names, _ in stacks_of(result.report)} == {"_start", "body"}


@pytest.mark.parametrize("way", ["sparse", "pipeline", "replayed"])
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_plt_stubs_and_binding(binding, way, tmp_path):
    library = build("calls/library.c", f"-Wl,-z,{binding}")
    report = trace_calls(way, tmp_path, build("calls/bound.c", library, f"-Wl,-z,{binding}"))
    below_main = {
        re.sub(r"_dl_runtime_resolve\w*", "resolver", stack.partition(";main;")[2]): calls
        for stack, (calls, _) in tree_of(report).items()
        if ";main;" in stack and not re.search(r";main;.*_dl_runtime_resolve\w*;", stack)
    }
    expected = {"outer": 3, "outer;inner": 3}
    if binding == "lazy":
        expected |= {"resolver": 1, "outer;resolver": 1}
    assert below_main == expected


def test_a_stripped_program_has_the_same_stacks(tmp_path):
    program, stripped = build("calls/shapes/ordinary.c", "-O2"), tmp_path / "ordinary"
    assert run([tool("strip"), "-o", stripped, program]).returncode == 0
    symbols = re.findall(r"^0*(\w+) [tT] (\S+)$", run([tool("nm"), program]).stdout, re.M)
    names = {f"ordinary+0x{address}": name for address, name in symbols}

    report = trace("--calls", stripped).report
    for stack in report["calls"]["stacks"]:
        stack["name"] = names.get(stack["name"], stack["name"])
    check_shape("calls/shapes/ordinary.c", report)
    assert shape_of(report, {"_start"}).keys() == {"_start", "_start;_start"}


def test_self_counts_are_those_of_by_function():
    program = build("calls/shapes/ordinary.c", "-O2")
    report = trace("--calls", "--by=function", program).report
    own, rows = (
        {row["name"]: row["instructions"] for row in table if row["module"] == str(program)}
        for table in (report["calls"]["functions"], report["by"]["function"])
    )
    rows["unlikely"] += rows.pop("unlikely.cold")
    stubs = sum(rows.pop(name) for name in list(rows) if "plt" in name)
    assert {name for name in own | rows if own.get(name) != rows.get(name)} == {
        "main",
        "__do_global_dtors_aux",
    }
    assert sum(own.values()) == sum(rows.values()) + stubs


def test_calls_between_go_and_c(tmp_path):
    source = "calls/shapes/callbacks.go"
    check_shape(source, trace_calls("sparse", tmp_path, build(source)))


def test_a_coroutine_that_changes_threads_unannounced(engine):
    result = trace("--calls", build("calls/migrating.c", "-static"), engine=engine)
    check_sums(result.report)
    if engine == "step":
        check_shape("calls/migrating.c", result.report)
    assert ("warning: coroutines moved between threads" in result.stderr) == (engine == "cache")
