"""Cost grows no faster than the job. It is measured in memory and in work done, never in time."""

import json
import os
from pathlib import Path

import pytest
from harness import XTRACE, build, start

FUNCTION_LENGTH = 122  # of each that engine/generator.c makes


def measure(folder, *arguments):
    """The report; xtrace's peak memory in kB; and the bytes that it read, mostly from /proc."""
    with start([XTRACE, "--format=json", "-o", folder / "report", *arguments]) as tracer:
        os.waitid(os.P_PID, tracer.pid, os.WEXITED | os.WNOWAIT)
        read = int(Path(f"/proc/{tracer.pid}/io").read_text().split()[1])
        _, status, usage = os.wait4(tracer.pid, 0)
    assert status == 0
    return json.loads((folder / "report").read_text()), usage.ru_maxrss, read


@pytest.mark.skipif(b"libasan" in XTRACE.read_bytes(), reason="a sanitizer holds freed memory back")
@pytest.mark.parametrize("options", [[], ["--opcodes", "--by=function"]], ids=["sums", "records"])
def test_memory_levels_off_when_code_is_regenerated(tmp_path, options):
    command = [*options, build("engine/generator.c"), "rewrite"]
    (_, less, _), (_, more, _) = (measure(tmp_path, *command, n) for n in ("3000", "12000"))
    assert more < 1.3 * less


def test_replaced_code_is_still_counted_exactly(tmp_path):
    rounds = 4000
    command = ["--regs", "--only-module=?anonymous?", build("engine/generator.c"), "rewrite"]
    report, _, _ = measure(tmp_path, *command, str(rounds))
    assert report["instructions"] == rounds * FUNCTION_LENGTH
    # Each `add` is a new instruction that writes eax and the flags. `xor` writes the same two, and
    # `ret` rsp and rip; those never change.
    assert report["regcount"]["static_writes"] == rounds * (FUNCTION_LENGTH - 2) * 2 + 4


def test_many_threads_at_once_are_all_counted(tmp_path):
    report, _, _ = measure(
        tmp_path,
        "--only-opcode=bswap",
        "--only-module=waiting_crowd",
        build("engine/waiting_crowd.c"),
        "600",
    )
    assert (report["threads"], report["instructions"]) == (601, 2 * 600)


@pytest.mark.parametrize("way", ["map", "flip"])
def test_more_code_mappings_take_no_more_reading_each(tmp_path, way):
    command = ["--only-module=?anonymous?", build("engine/generator.c"), way]
    (_, _, less), (report, _, more) = (measure(tmp_path, *command, n) for n in ("200", "2000"))
    assert report["instructions"] == 2000 * FUNCTION_LENGTH
    assert more < 12 * less
