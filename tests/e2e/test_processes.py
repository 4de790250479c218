"""What makes short processes fast: caches that are passed on, and system calls with no stop."""

import shutil
import signal

import pytest
from harness import XTRACE, build, counts, run, tool, trace, trace_with_stats

RESULTS = {"a": 1, "b": 2, "p": 9, "n": -signal.SIGSEGV, "d": -signal.SIGSEGV}
LETTERS = "aabanadapab"


@pytest.fixture(name="files")
def two_functions(tmp_path):
    """Each is `mov eax, N; ret`."""
    for name in "ab":
        (tmp_path / name).write_bytes(bytes([0xB8, RESULTS[name], 0, 0, 0, 0xC3]))
    return [tmp_path / "a", tmp_path / "b"]


@pytest.mark.parametrize("way", ["fork", "exec"])
def test_a_process_runs_its_own_code_in_a_cache_that_was_passed_on(files, way):
    command = [build("engine/siblings.c"), way, *files, LETTERS]
    result, stats = trace_with_stats(*command)
    assert [int(line) for line in result.stdout.split()] == [RESULTS[c] for c in LETTERS]
    assert stats["cache"]["made"] <= 3 and stats["cache"]["reused"] >= len(LETTERS) - 1
    assert counts(result.report) == counts(trace(*command, engine="step").report)


def test_a_jump_that_only_an_earlier_process_had_is_not_run(files):
    files[0].write_bytes(b"\xeb\x00" + files[0].read_bytes())  # jmp to the next instruction
    command = [build("engine/siblings.c"), "fork", *files, "anad"]
    assert counts(trace(*command, engine="cache").report) == counts(
        trace(*command, engine="step").report
    )


def test_each_process_keeps_its_own_counts(files):
    result = trace(
        "--by=process", "--only-module=a", build("engine/siblings.c"), "fork", *files, "abaa"
    )
    assert [row["instructions"] for row in result.report["by"]["process"]] == [2, 2, 2]


def test_later_processes_translate_next_to_nothing():
    def fragments(count):
        _, stats = trace_with_stats("sh", "-c", "/bin/true;" * count + ":")
        return stats["translated"]["fragments"]

    assert fragments(10) < 1.1 * fragments(2)


def test_mapping_data_takes_no_system_call_stops():
    program = build("engine/data_mappings.c")
    result, stats = trace_with_stats(program)
    assert result.stdout == run([program]).stdout == "1 2\n"
    assert stats["stops"]["system_call"] < 100


@pytest.mark.skipif(b"libasan" in XTRACE.read_bytes(), reason="a sanitizer reserves terabytes")
def test_spare_caches_leave_room_under_a_limit_on_addresses(tmp_path):
    """A cache reserves 128 MB of xtrace's addresses, so ten of them would take over half."""
    limit = 2 << 30
    script = "".join(f"{shutil.copy(tool('true'), tmp_path / name)};" for name in "abcdefgh")
    script += "grep VmSize /proc/$PPID/status; :"
    result = run([tool("prlimit"), f"--as={limit}", XTRACE, "-o", "/dev/null", "sh", "-c", script])
    assert (result.returncode, result.stderr) == (0, "")
    assert 256 << 20 < int(result.stdout.split()[1]) << 10 < limit / 2


def test_a_cache_that_has_grown_is_not_forced_on_a_process_with_a_limit():
    program = build("driver/endless_code.c")

    def caches(limit):
        script = f"{program} 1000; {tool('prlimit')} --as={limit} {program} 1; :"
        return trace_with_stats("sh", "-c", script)[1]["cache"]

    assert caches(1 << 30)["reused"] == caches("unlimited")["reused"] - 1
