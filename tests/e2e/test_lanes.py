"""Gathers and scatters, and the other accesses of AVX-512."""

import pytest
from extensions import needs_avx512
from harness import build, cpu_has, part_like, trace, xtrace

needs_avx2 = pytest.mark.skipif(not cpu_has("avx2"), reason="needs AVX2")
BASE = 0x600400
# Those of lanes/avx512.s.
ACCESSES = [
    ("L", 0x600000, 64),
    ("L", 0x600040, 64),
    *(("L", BASE + 4 * index + 8, 4) for index in (5, -3, 20, -9)),
    *(("S", BASE + 8 * index - 256, 4) for index in (5, -3, 20, -9)),
    *(("S", BASE + 2 * index, 8) for index in (-16, 24)),
    ("L", BASE - 16, 4),
    ("L", BASE + 12, 4),
    ("S", BASE + 128, 64),
]


@needs_avx512
def test_avx512_counts_follow_from_the_source(engine):
    report = trace("--mem", build("lanes/avx512.s"), engine=engine).report
    expected = {
        "instructions": 19,
        "memaccess": {"reads": 8, "writes": 7, "bytes_read": 152, "bytes_written": 96},
    }
    assert part_like(report, expected) == expected


@needs_avx512
def test_avx512_addresses_follow_from_the_source(engine):
    written = xtrace("--trace=lackey:-", build("lanes/avx512.s"), engine=engine).stdout
    lines = [line[1:] for line in written.splitlines() if line[0] == " "]
    assert lines == [f"{kind} {address:08x},{size}" for kind, address, size in ACCESSES]


@needs_avx512
def test_avx512_records_agree_with_the_cpu():
    assert trace("--verify", build("lanes/avx512.s")).stderr.endswith("mismatches: 0\n")


@pytest.mark.parametrize(
    "level", [[], ["--skip=1"], ["--footprint"]], ids=["counts", "path", "addresses"]
)
@pytest.mark.parametrize(
    "define, reads, writes",
    [
        pytest.param("-DAVX2", 20 * 8, 0, id="avx2", marks=needs_avx2),
        pytest.param("-DAVX512", 20 * 16, 20 * 16, id="avx512", marks=needs_avx512),
    ],
)
def test_they_run_from_the_cache(level, define, reads, writes):
    rounds = 10000
    program = build("lanes/rows.S", define, f"-DROUNDS={rounds}")
    report = trace("--mem", *level, program, engine="cache").report
    assert report["memaccess"]["reads"] == rounds * reads
    assert report["memaccess"]["writes"] == rounds * writes
    assert report["stepped"] < 100
