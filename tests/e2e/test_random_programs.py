"""Random programs end in the same state as untraced, with the same counts on every engine.

XTRACE_SEEDS picks the programs: a count (10000) or a range (4711:4712). XTRACE_PROGRAM_SIZE is
about how many instructions each executes. A failing one stays in pytest's temporary directory.
"""

import os
import shutil

import generator
import pytest
from harness import ENGINES, counts, cpu_has, run, trace

SEEDS = range(*map(int, os.environ.get("XTRACE_SEEDS", "100").split(":")))
SIZE = int(os.environ.get("XTRACE_PROGRAM_SIZE", "800"))
AVX2 = cpu_has("avx2")


def differing_words(got, expected):
    """By offset from the program's `state` label."""
    assert len(got) == len(expected)
    pairs = ((at, got[at : at + 8], expected[at : at + 8]) for at in range(0, len(got), 8))
    return [f"{at:#x}: {a[::-1].hex()}, not {b[::-1].hex()}" for at, a, b in pairs if a != b]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_program(seed, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"seed{seed}", numbered=False)
    program = generator.build(seed, SIZE, AVX2, folder)
    native = run([program], text=False)
    assert native.returncode == 0 and native.stdout, f"{program} fails even untraced"

    reports = {}
    for engine in ENGINES:
        traced = trace(program, engine=engine, text=False)
        assert not differing_words(traced.stdout, native.stdout), f"{program} on {engine}"
        reports[engine] = traced.report
        assert counts(traced.report) == counts(reports["step"]), f"{program} on {engine}"
        assert engine == "step" or traced.report["stepped"] < traced.report["instructions"] / 2
    shutil.rmtree(folder)
