"""Random programs end in the same state as untraced, with the same counts on every engine.

XTRACE_SEEDS picks the programs: a count (10000) or a range (4711:4712). XTRACE_PROGRAM_SIZE is
about how many instructions each executes. A failing one stays in pytest's temporary directory.
XTRACE_HOT_SEEDS picks those that run for long enough to be translated a second time.
"""

import os
import shutil
from pathlib import Path

import generator
import pytest
from call_stacks import tree_of
from extensions import each_seed
from harness import ENGINES, counts, lengthened, run, trace, trace_with_stats

SEEDS = range(*map(int, os.environ.get("XTRACE_SEEDS", "100").split(":")))
HOT_SEEDS = range(*map(int, os.environ.get("XTRACE_HOT_SEEDS", "12").split(":")))
SIZE = int(os.environ.get("XTRACE_PROGRAM_SIZE", "800"))
HOT_SIZE = 200
LARGE_CORES = Path("/sys/devices/cpu_core/cpus")
REPORTS = ["--regs", "--branches", "--mem"]
# Caches so small that every kind of miss is common.
MODELS = ["--cache-sim=I1=256:2:32,D1=256:2:64,LL=1k:2:64", "--branch-sim"]
# Options and periods, for each level of recording: none, the path, addresses too, and the clock.
LEVELS = [
    (REPORTS, 40000),
    ([*REPORTS, "--skip=1"], 10000),
    ([*REPORTS, "--footprint"], 10000),
    (["--calls"], 20000),
]


@pytest.fixture(autouse=True)
def one_kind_of_core():
    """The programs print undefined flags too, in which the two kinds of a hybrid CPU may differ."""
    allowed = os.sched_getaffinity(0)
    if LARGE_CORES.exists():
        ranges = [part.split("-") for part in LARGE_CORES.read_text().split(",")]
        large = {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}
        os.sched_setaffinity(0, allowed & large or allowed)
    yield
    os.sched_setaffinity(0, allowed)


def differing_words(got, expected):
    """The first few, by offset from the program's `state` label."""
    if len(got) != len(expected):
        return [f"{len(got)} bytes, not {len(expected)}"]
    pairs = ((at, got[at : at + 8], expected[at : at + 8]) for at in range(0, len(got), 8))
    return [f"{at:#x}: {a[::-1].hex()}, not {b[::-1].hex()}" for at, a, b in pairs if a != b][:8]


@each_seed(SEEDS)
def test_random_program(seed, extension, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"{extension}-seed{seed}", numbered=False)
    program = generator.build(seed, SIZE, extension, folder)
    native = run([program], text=False)
    assert native.returncode == 0 and native.stdout, f"{program} fails even untraced"

    options = REPORTS + MODELS if seed % 3 == 0 else []
    reports = {}
    for engine in ENGINES:
        traced = trace(*options, program, engine=engine, text=False)
        wrong = differing_words(traced.stdout, native.stdout)
        assert not wrong, f"{program} on {engine}"
        reports[engine] = traced.report
        assert counts(traced.report) == counts(reports["step"]), f"{program} on {engine}"
        assert engine == "step" or traced.report["stepped"] < traced.report["instructions"] / 2
    shutil.rmtree(folder)


@each_seed(SEEDS[::5])
def test_call_stacks_of_random_program(seed, extension, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"{extension}-calls{seed}", numbered=False)
    program = generator.build(seed, SIZE, extension, folder)
    step, cache = (trace("--calls", program, engine=engine, text=False) for engine in ENGINES)
    assert not differing_words(cache.stdout, step.stdout), program
    assert figures(cache.report) == figures(step.report), program
    shutil.rmtree(folder)


def figures(report):
    """Its counts, with the call stacks by name, since their order follows their counts."""
    if "calls" not in report:
        return counts(report)
    stacks = {stack: dict(enumerate(pair)) for stack, pair in tree_of(report).items()}
    return counts(report) | {"calls": stacks}


def extrapolated(first, second, steps):
    """The report that lies that many steps after `first`, if `second` lies one after it."""
    if isinstance(first, dict):
        return {key: extrapolated(first[key], second[key], steps) for key in first | second}
    return first if first == second else first + (second - first) * steps


@each_seed(HOT_SEEDS)
def test_hot_random_program(seed, extension, tmp_path_factory):
    """All periods but the last do the same, so stepping a few gives the counts of many."""
    folder = tmp_path_factory.mktemp(f"{extension}-hot{seed}", numbered=False)
    program = generator.build(seed, HOT_SIZE, extension, folder, is_hot=True)
    options, fewest_periods = LEVELS[seed % len(LEVELS)]

    def running(count):
        return {"input": count.to_bytes(8, "little"), "text": False}

    two, three = (trace(*options, program, engine="step", **running(n)).report for n in (2, 3))
    for periods in lengthened(fewest_periods):
        native = run([program], **running(periods))
        assert native.returncode == 0 and native.stdout, f"{program} fails even untraced"
        cached, stats = trace_with_stats(*options, program, **running(periods))
        wrong = differing_words(cached.stdout, native.stdout)
        assert not wrong, program

        expected = extrapolated(figures(two), figures(three), periods - 2)
        assert figures(cached.report) == expected, program
        assert cached.report["stepped"] < periods
        if stats["promoted"]["fragments"]:
            break
    shutil.rmtree(folder)


@each_seed(HOT_SEEDS[::2])
def test_hot_random_program_with_the_models_inline(seed, extension, tmp_path):
    """Misses cannot be extrapolated, so they are held against those from path records."""
    program = generator.build(seed, HOT_SIZE, extension, tmp_path, is_hot=True)
    for periods in lengthened(10000):
        running = {"input": periods.to_bytes(8, "little"), "text": False}
        inline, stats = trace_with_stats(*MODELS, program, **running)
        assert not differing_words(inline.stdout, run([program], **running).stdout), program

        recorded = trace(*MODELS, "--footprint", program, **running).report
        for key in ("cache_sim", "branch_sim"):
            assert inline.report[key] == recorded[key], program
        if stats["promoted"]["fragments"]:
            break
