"""--verify, on live programs. tests/unit/verify feeds its checks each kind of wrong record."""

import re
import subprocess

import generator
import pytest
from extensions import each_seed
from harness import build, cpu_has, run, tool, trace, xtrace


def checks(result):
    """The number of checks of each kind, from the summary."""
    summary = result.stderr.partition("\nverify  ")[2]
    rows = re.findall(r"^ +([\d,]+)  (\S+(?: \S+)?)  ", summary, re.M)
    return {name: int(count.replace(",", "")) for count, name in rows}


def test_summary_counts_the_checks_and_names_the_kinds_never_seen():
    result = trace("--verify", build("verify/plain.s"), status=3)
    assert (result.report["engine"], result.report["instructions"]) == ("step", 10)
    assert checks(result) == {
        "next rip": 9,
        "register": 8,
        "read": 3,
        "read2": 0,
        "write": 2,
        "read-and-write": 0,
        "access list": 5,
        "address": 5,
        "read-only": 3,
        "extent": 2,
        "load": 3,
        "store": 2,
    }
    assert result.stderr.endswith("never seen: read2, read-and-write\n  mismatches: 0\n")


@pytest.mark.skipif(not cpu_has("avx2") or not cpu_has("fma"), reason="needs AVX2 and FMA")
def test_vector_x87_and_string_instructions():
    result = trace("--verify", build("verify/assorted.s"))
    assert result.stderr.endswith("never seen: none\n  mismatches: 0\n")
    assert "undecided" not in checks(result) and "unchecked" not in checks(result)


def test_old_flags_that_would_end_a_repeated_comparison():
    result = trace("--verify", "--mem", build("verify/repeated_comparison.s"))
    assert result.report["memaccess"]["reads"] == 6 + 2 * 4
    assert result.stderr.endswith("mismatches: 0\n")


@each_seed(range(10))
def test_random_program(seed, extension, tmp_path):
    program = generator.build(seed, 800, extension, tmp_path)
    result = trace("--verify", program, status=None, stdout=subprocess.DEVNULL)
    assert result.returncode == 0 and result.stderr.endswith("mismatches: 0\n"), result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [["gzip", "-c", "--no-name"], ["ls", "/usr"], ["sqlite3", ":memory:", "select 6 * 7.5"]],
    ids=lambda command: command[0],
)
def test_real_program(command):
    command = [tool(command[0]), *command[1:]]
    result = trace("--verify", "--count", *command, input="to be or not to be\n", timeout=900)
    assert result.stdout == run(command, input="to be or not to be\n").stdout
    assert checks(result)["next rip"] > 0.99 * result.report["instructions"]
    assert result.stderr.endswith("mismatches: 0\n")


def test_other_threads_and_the_kernel_are_allowed_to_change_memory():
    assert trace("--verify", build("verify/racing.c")).stderr.endswith("mismatches: 0\n")


def test_a_change_in_shared_memory_is_undecided():
    assert checks(trace("--verify", build("verify/alias.c")))["undecided"] == 1


def test_a_mismatch_gives_the_place_and_both_versions():
    result = trace("--verify", build("verify/alias.c"), "private", status=125)
    assert re.search(
        r"^xtrace: mismatch at 0x\w+, main\+0x\w+ \(alias\), `movsw`: the record has a read of 2 "
        r"bytes at 0x\w+000, but the CPU changed the byte at 0x\w+001 from 0x62 to 0x61$",
        result.stderr,
        re.M,
    )
    assert result.stderr.endswith("mismatches: 1\n")


def test_the_cache_engine_is_refused():
    result = xtrace("--verify", "--engine=cache", "true")
    assert result.returncode == 125 and "--engine=cache" in result.stderr
