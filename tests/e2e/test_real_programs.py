"""Programs that were not written to be traced. Each test skips if its program is missing."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import TESTDATA, build, counts, run, tool, trace

slow = pytest.mark.slow
REAL = TESTDATA / "real"


def assert_mostly_cached(report):
    assert report["complete"]
    assert report["stepped"] < report["instructions"] / 100


def assert_same_as_native(command, status=0, **options):
    native = run(command, **options)
    assert native.returncode == status and native.stdout, native.stderr
    traced = trace("-q", *command, engine="cache", status=status, **options)
    assert (traced.stdout, traced.stderr) == (native.stdout, native.stderr)
    assert_mostly_cached(traced.report)
    return traced.report


STOCK = [
    ("gzip", ["-c", TESTDATA / "counts/every_access.s"]),
    ("ls", [TESTDATA / "counts"]),
    pytest.param("lua5.4", ["-e", "print(('a,b'):rep(9):gsub(',', 2^.5))"], marks=slow),
    pytest.param("sqlite3", [":memory:", "select 6 * 7, upper('x')"], marks=slow),
]


@pytest.mark.parametrize("name, arguments", STOCK, ids=["gzip", "ls", "lua", "sqlite3"])
@pytest.mark.sampled(1)
def test_engines_agree(name, arguments):
    command = [tool(name), *arguments]
    # xtrace gets the library too, and a sanitized one would object to its coming first.
    preload = {"LD_PRELOAD": str(build("real/fixed_clock.c"))}
    options = {"env": preload | {"ASAN_OPTIONS": "verify_asan_link_order=0"}, "text": False}
    cached = assert_same_as_native(command, **options)
    assert counts(cached) == counts(trace(*command, engine="step", timeout=900, **options).report)


def test_gcc():
    command = [tool("gcc"), "-O2", "-S", "-o", "-", REAL / "crowd.c"]
    assert assert_same_as_native(command)["processes"] == 2


def test_parallel_make(tmp_path):
    rules = "all: a b c\n\t@cat $^\na b c:\n\t@echo $@ | tr a-z A-Z >$@\n"
    (tmp_path / "Makefile").write_text(rules)
    assert_same_as_native([tool("make"), "-j2", "--always-make"], cwd=tmp_path)


def test_git_log(tmp_path):
    git = [tool("git"), "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@localhost"]
    run([*git, "init"])
    for text in ("one", "two", "three"):
        (tmp_path / "file").write_text(text)
        run([*git, "add", "file"])
        run([*git, "commit", "-m", text])
    assert_same_as_native([*git, "log", "--patch"])


def test_bash_pipeline():
    script = "set -o pipefail; seq 3000 | sort -r | sed -n 's/7$/x/p' | wc; yes | head -n 1"
    assert_same_as_native([tool("bash"), "-c", script], status=128 + 13)  # `yes` gets SIGPIPE


def test_python_threads_and_processes():
    report = assert_same_as_native([tool("python3"), REAL / "workers.py"], status=3)
    assert report["processes"] == 3


def test_luajit():
    script = "local s = 0 for i = 1, 3e6 do s = (s + i * (i % 3)) % 1000003 end print(s)"
    assert_same_as_native([tool("luajit"), "-e", script])


def test_static_musl():
    assert_same_as_native([build("real/musl.c")], status=3)


@slow
def test_node():
    script = """
        const add = (a, b) => a + b;
        let sum = 0;
        for (let i = 0; i < 3e7; i++) sum = add(sum, i % 7) % 1000003;
        setTimeout(() => console.log(add(sum, '!')), 1);"""
    assert_same_as_native([tool("node"), "-e", script])


@slow
def test_java():
    assert_same_as_native([tool("java"), REAL / "Hot.java"], status=3, timeout=600)


@slow
@pytest.mark.parametrize("source", ["goroutines.go", "panics.rs"])
def test_compiled(source):
    assert_same_as_native([build(REAL / source)], status=3)


@pytest.mark.parametrize("kind, processes", [("threads", 1), ("children", 1001)])
def test_a_thousand(kind, processes):
    result = trace(build("real/crowd.c"), kind, engine="cache")
    assert result.stdout == f"{10 * sum(range(100))}\n"
    assert result.report["complete"]
    assert (result.report["threads"], result.report["processes"]) == (1001, processes)


def outcomes(junit_file):
    """Each test's name, with whichever of failure, error and skipped befell it."""
    return {
        case.get("name"): {child.tag for child in case} & {"failure", "error", "skipped"}
        for case in ElementTree.parse(junit_file).iter("testcase")
    }


@slow
@pytest.mark.parametrize("suite", ["signal", "threading", "subprocess", "os", "mmap"])
def test_cpython_suite(suite, tmp_path):
    if not list(Path("/usr/lib").glob(f"python3*/test/test_{suite}.py")):
        pytest.skip("CPython's test suite is not installed")
    command = [tool("python3"), "-m", "test", f"test_{suite}", "--junit-xml"]
    run([*command, tmp_path / "native.xml"], cwd=tmp_path, timeout=600)
    traced = [*command, tmp_path / "traced.xml"]
    trace(*traced, engine="cache", status=None, cwd=tmp_path, timeout=3600)
    assert outcomes(tmp_path / "traced.xml") == outcomes(tmp_path / "native.xml") != {}
