"""--calls gives the stacks that follow from a program's source, by every way through the code."""

import pytest
from call_stacks import WAYS, promised, shape_of, trace_calls, tree_of
from harness import TESTDATA, build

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
    "O0": ["-O0"],
    "O2": ["-O2"],
    "clang-O0": ["-O0"],
    "clang-O2": ["-O2"],
    "bound": ["-O2", "-fno-plt", "-Wl,-z,now", "-fcf-protection", "-fno-omit-frame-pointer"],
    "no-unwind": ["-O2", "-fno-asynchronous-unwind-tables", "-D_FORTIFY_SOURCE=2"],
    "retpoline": ["-O2", "-mindirect-branch=thunk", "-mfunction-return=thunk"],
    "retpoline-inline": ["-O2", "-mindirect-branch=thunk-inline", "-mfunction-return=thunk-inline"],
    "clang-retpoline": ["-O2", "-mretpoline"],
}


def build_as(kind, source):
    compiler = None
    if kind.startswith("clang"):
        compiler = "clang++" if source.endswith(".cpp") else "clang"
    return build(source, *BUILDS[kind], compiler=compiler)


@pytest.mark.parametrize("kind", BUILDS)
@pytest.mark.parametrize("name", C_SOURCES)
def test_shape(name, kind, tmp_path):
    source = f"calls/shapes/{name}"
    program = build_as(kind, source)
    reports = [trace_calls(way, tmp_path, program) for way in ("sparse", "pipeline")]
    for report in reports:
        check_shape(source, report)
    if "vary with timing" not in (TESTDATA / source).read_text():
        assert tree_of(reports[0]) == tree_of(reports[1])


@pytest.mark.parametrize("name", C_SOURCES)
def test_all_ways_agree(name, tmp_path):
    source = f"calls/shapes/{name}"
    program = build(source, "-O2", "-static")
    # The unwinder's first search takes millions of instructions, too many to step.
    ways = [way for way in WAYS if (name, way) != ("exceptions.cpp", "stepped")]
    reports = [trace_calls(way, tmp_path, program) for way in ways]
    for report in reports:
        check_shape(source, report)
        if "vary with timing" not in (TESTDATA / source).read_text():
            assert tree_of(report) == tree_of(reports[0])


@pytest.mark.parametrize("level", "02")
def test_rust_panics(level, tmp_path):
    source = "calls/shapes/panics.rs"
    check_shape(source, trace_calls("sparse", tmp_path, build(source, f"-Copt-level={level}")))


@pytest.mark.parametrize("way", ["sparse", "pipeline", "replayed"])
def test_goroutines(way, tmp_path):
    source = "calls/shapes/goroutines.go"
    check_shape(source, trace_calls(way, tmp_path, build(source)))
