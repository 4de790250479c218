"""Gathers, scatters and masked instructions."""

import json

import pytest
from extensions import needs_avx512
from harness import TESTDATA, build, cpu_has, part_like, trace, xtrace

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
    *(("S", BASE + 128 + 4 * lane, 4) for lane in (0, 2, 8, 15)),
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


# Those of lanes/masks.S, by offset from rbx.
MASKED = {
    "avx2": "L-256,32 S4,4 S24,4 L0,8 S0,1 S7,1 S0,1 S7,1 L4,4",
    "avx512bw": "L1,1 L2,1 L32,1 L63,1 S2,2 S4,2 L0,4 S64,8 S72,8 S1,1 S2,1 L0,64 L8,8 L16,8",
}


@pytest.mark.parametrize("extension", MASKED)
def test_only_what_a_mask_lets_through_is_accessed(extension, engine, tmp_path):
    if not cpu_has(extension):
        pytest.skip(f"needs {extension}")
    program = build("lanes/masks.S", *(["-DAVX512"] if extension == "avx512bw" else []))
    accesses = [(text[0], *map(int, text[1:].split(","))) for text in MASKED[extension].split()]
    reads, writes = ([size for kind, _, size in accesses if kind == one] for one in "LS")
    expected = {
        "active_reads": len(reads),
        "active_writes": len(writes),
        "active_bytes_read": sum(reads),
        "active_bytes_written": sum(writes),
    }
    recording = tmp_path / "masks.xtr"
    xtrace(f"--trace=xtr:{recording}", program, engine=engine)

    counted = trace("--mem", program, engine=engine).report["memaccess"]
    assert part_like(counted, expected) == expected
    for source in ([f"--engine={engine}", program], ["--replay", recording]):
        result = trace("--mem", "--footprint", "--trace=lackey:-", *source)
        lines = [line[1:] for line in result.stdout.splitlines() if line[0] == " "]
        assert lines == [f"{kind} {0x600100 + at:08x},{size}" for kind, at, size in accesses]
        assert result.report["memaccess"] == counted
        assert result.report["footprint"]["total"]["pages"] == 2
        assert result.stderr == ""


@needs_avx512
def test_a_stencil_does_fewer_flops_than_its_vectors_could(engine):
    program = build("lanes/stencil.c", "-O2")
    result = trace("--flops", "--mem", "--by=function", program, engine=engine)
    (sweep,) = (row for row in result.report["by"]["function"] if row["name"] == "sweep")
    assert (sweep["flops"]["total"], sweep["flops"]["active"]) == (17 * 24 * 4, 17 * 17 * 4)
    assert sweep["flops"]["by_width"]["512"]["active"] == 17 * 17 * 4
    assert sweep["memaccess"]["bytes_written"] - sweep["memaccess"]["active_bytes_written"] == (
        17 * (24 - 17) * 8
    )


def test_a_recording_without_masks_has_whole_operands_and_a_note():
    """It is of lanes/masks.S with -DAVX512, which has six loads and four stores."""
    result = trace("--mem", "--replay", TESTDATA / "recordings/without_masks.xtr")
    expected = {"reads": 6, "writes": 4, "active_reads": 6, "active_writes": 4}
    assert part_like(result.report["memaccess"], expected) == expected
    assert "recorded no masks" in result.stderr


def test_a_report_without_active_lanes_has_all_active_and_a_note(tmp_path):
    report = json.loads((TESTDATA / "reports/version1.json").read_text())
    report["memaccess"]["reads"] = 21
    old = tmp_path / "old.json"
    old.write_text(json.dumps(report))
    result = xtrace("--merge", "--format=json", "-o", tmp_path / "sum.json", old, old)
    assert json.loads((tmp_path / "sum.json").read_text())["memaccess"]["active_reads"] == 42
    assert "no figures for active lanes" in result.stderr
