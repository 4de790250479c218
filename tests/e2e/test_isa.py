"""--isa: the CPU that the program sees, and the instructions beyond it."""

import json

import pytest
from harness import build, counts, cpu_has, tool, trace, xtrace

pytestmark = pytest.mark.skipif(not cpu_has("avx2"), reason="the CPU is below x86-64-v3")

EVERY_LEVEL = {"intel": "1", "aes": "0", "caches": "32768,262144,8388608", "auxv": "0,12288"}
MODELS = {
    "x86-64": {"model": "15", "levels": "000"},
    "x86-64-v2": {"model": "26", "levels": "100"},
    "x86-64-v3": {"model": "60", "levels": "110", "xcr0": "0x7", "mask": "0xffffffff"},
    "x86-64-v4": {"model": "85", "levels": "111", "xcr0": "0xe7", "mask": "0xffffffff"},
}


@pytest.mark.parametrize("level", MODELS)
def test_the_program_sees_the_documented_cpu(level):
    if level == "x86-64-v4" and not cpu_has("avx512vl"):
        pytest.skip("the CPU is below x86-64-v4")
    result = trace(f"--isa={level}", build("repeat/cpu.c"))
    seen = dict(line.split() for line in result.stdout.splitlines())
    assert int(seen.pop("saved", 0)) <= (576 + 256 if level == "x86-64-v3" else 2688)
    assert seen == EVERY_LEVEL | MODELS[level]
    assert result.report["isa"] == {"level": level, "beyond": []}
    assert ("avx2" in result.report["cpu_features"]) == (level >= "x86-64-v3")


def test_engines_agree_on_the_cpu():
    stepped, cached = (
        trace("--isa=x86-64-v3", build("repeat/cpu.c"), engine=name) for name in ("step", "cache")
    )
    assert (counts(stepped.report), stepped.stdout) == (counts(cached.report), cached.stdout)


def test_libraries_keep_to_the_level_in_every_process():
    result = trace("--isa=x86-64", "--opcodes", tool("sh"), "-c", "ls / | sort")
    assert result.report["isa"]["beyond"] == []
    assert not [name for name in result.report["opcodes"]["extensions"] if "avx" in name]


@pytest.mark.parametrize(
    "level, expected",
    [
        ("x86-64", [("second", "popcnt"), ("third", "lzcnt"), ("third", "vpaddd")]),
        ("x86-64-v2", [("third", "lzcnt"), ("third", "vpaddd")]),
        ("x86-64-v3", []),
    ],
)
def test_instructions_beyond_the_level_are_named(level, expected, engine):
    result = trace(f"--isa={level}", build("repeat/beyond.s"), engine=engine)
    assert [(it["function"], it["mnemonic"]) for it in result.report["isa"]["beyond"]] == expected
    assert ("vpaddd (avx2) in third" in result.stderr) == bool(expected)
    assert result.report["instructions"] == 4 + 1000 * 10 + 4
    assert engine == "step" or result.report["stepped"] < 10


def test_a_host_below_the_level_is_refused(loop):
    result = xtrace("--isa=x86-64-v3", loop, env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"})
    assert result.returncode == 125
    assert "lacks avx2; try --isa=x86-64-v2" in result.stderr


def test_a_process_that_is_let_go_can_still_bind_lazily():
    result = trace("--isa=x86-64-v3", "--limit=1000", tool("sh"), "-c", "echo one")
    assert result.stdout == "one\n"


def test_saved_files_keep_the_level(tmp_path):
    program, recording = build("repeat/beyond.s"), tmp_path / "run.xtr"
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    first = trace("--isa=x86-64", f"--trace=xtr:{recording}", program).report
    old.write_text(json.dumps(first))
    new.write_text(json.dumps(trace("--isa=x86-64-v2", program).report))

    assert trace("--replay", recording).report["isa"] == first["isa"]
    assert trace("--merge", old, old).report["isa"] == first["isa"]
    assert "isa" not in trace("--merge", old, new).report
    assert "levels differ" in xtrace("--diff", old, new).stderr
    assert xtrace("--diff", old, old).stderr == ""

    new.write_text(json.dumps(first | {"isa": {"level": 3}}))
    assert "damaged: isa" in xtrace("--diff", old, new).stderr
