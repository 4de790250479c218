"""Both engines write the same traces, to the byte, times aside."""

import re
import tempfile
from itertools import zip_longest
from pathlib import Path

import pytest
from harness import ENGINES, TESTDATA, build, cpu_has, tool, trace

KINDS = "text regcount leave sync tejas,timer=0 champsim pinatrace lackey bbv,interval=1k".split()
TIMES = {"sync": rb" --\d+$", "tejas": rb"^\d+(?= (1\d|2[0-3]) )"}

# The others take a few seconds each to step, and are left to the slow suite.
QUICK = ("fault_context", "rep_fault_resume", "smc_dual_mapping")


def behaviour_cases():
    for source in sorted((TESTDATA / "behaviour").iterdir()):
        if not re.search(r"^// counts: vary|pthread_create", source.read_text(), re.M):
            marks = [] if source.stem in QUICK else [pytest.mark.slow]
            yield pytest.param(source, id=source.stem, marks=marks)


def without_times(file):
    pattern = TIMES.get(file.stem)
    return re.sub(pattern, b"", file.read_bytes(), flags=re.M) if pattern else file.read_bytes()


def first_difference(left, right):
    pairs = enumerate(zip_longest(left.splitlines(), right.splitlines()), 1)
    return next((f"line {n}: {a!r} != {b!r}" for n, (a, b) in pairs if a != b), "line ends")


def assert_same_traces(*arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        for engine in ENGINES:
            Path(folder, engine).mkdir()
            traces = [f"--trace={kind}:{folder}/{engine}/{kind.split(',')[0]}.%t" for kind in KINDS]
            report = trace(*traces, *arguments, engine=engine, timeout=900, **options).report
            names = [file.name for file in Path(folder, engine).iterdir()]
            assert len(names) == len(KINDS) * report["threads"]

        for name in sorted(names, reverse=True):  # text first, which explains the most
            left, right = (without_times(Path(folder, engine, name)) for engine in ENGINES)
            if left != right:
                pytest.fail(f"{name}, {first_difference(left, right)}")


@pytest.mark.parametrize("rep", ["once", "each"])
@pytest.mark.parametrize(
    "source",
    sorted([*TESTDATA.glob("counts/*.s"), *TESTDATA.glob("traces/*.s")]),
    ids=lambda source: source.stem,
)
def test_small_programs(source, rep):
    if "ymm" in source.read_text() and not cpu_has("avx2"):
        pytest.skip("needs AVX2")
    assert_same_traces(f"--rep={rep}", build(source))


@pytest.mark.parametrize("source", behaviour_cases())
def test_behaviour_cases(source):
    assert_same_traces(build(source))


@pytest.mark.slow
def test_ls():
    clock = build("real/fixed_clock.c")
    assert_same_traces(f"--env=LD_PRELOAD={clock}", tool("ls"), TESTDATA / "counts")
