"""The frames that threads have when -p attaches to them."""

import re

import pytest
from harness import XTRACE, build, start, wait_until, xtrace
from watch import ready, switches, threads, wait_until_asleep

OWN = {"_start", "main", "outer", "helper", "recurse", "inner", "handler", "opaque"}
FOLDED = ["--format=folded", "--only-opcode=cmc", "-o", "/dev/stdout"]
OUTER = {
    "outer": 3,
    "outer;recurse": 2,
    "outer;recurse;recurse": 2,
    "outer;recurse;recurse;inner": 1,
}
HANDLER = {"_start;main;handler": 5, "_start;main;handler;inner": 1}
MAIN = {"_start;main": 4}
PLAIN = {f"_start;main;{stack}": count for stack, count in OUTER.items()} | MAIN


def own_stacks(folded):
    """The marks by stack, without the frames of the C library."""
    lines = re.findall(r"^(.*) ([1-9]\d*)$", folded, re.M)
    return {";".join(f for f in stack.split(";") if f in OWN): int(n) for stack, n in lines}


def counted(kind, *arguments, engine="cache", flags=()):
    """What xtrace writes to stdout and stderr."""
    with ready([build("calls/waiting.c", *flags), kind]) as program:
        wait_until_asleep(program.pid)
        before = {tid: switches(tid) for tid in threads(program.pid)}
        with start([XTRACE, f"--engine={engine}", *arguments, "-p", str(program.pid)]) as tracer:
            wait_until(lambda: all(switches(tid) > count for tid, count in before.items()))
            program.communicate("x")
            output = tracer.communicate()
    assert (program.returncode, tracer.returncode) == (0, 0)
    return output


@pytest.mark.parametrize(
    "kind, wanted",
    [
        ("plain", PLAIN),
        ("thread", OUTER | MAIN),
        ("handler", HANDLER | MAIN),
        ("alternate", HANDLER | MAIN),
    ],
)
def test_the_frames_come_from_unwinding(kind, wanted, engine):
    folded, remarks = counted(kind, *FOLDED, engine=engine)
    assert own_stacks(folded) == wanted
    assert "unwound" not in remarks


def test_the_rules_may_be_in_debug_frame():
    folded, _ = counted("plain", *FOLDED, flags=["-g", "-fno-asynchronous-unwind-tables"])
    assert own_stacks(folded) == PLAIN


def test_a_recording_keeps_the_frames(tmp_path):
    counted("handler", f"--trace=xtr:{tmp_path}/run.xtr")
    assert own_stacks(xtrace(*FOLDED, "--replay", tmp_path / "run.xtr").stdout) == HANDLER | MAIN


def test_inlined_functions_are_among_them(tmp_path):
    wanted = {stack.replace("outer;", "outer;helper;"): count for stack, count in PLAIN.items()}
    folded, _ = counted("plain", "--inlined", *FOLDED, flags=["-g"])
    assert own_stacks(folded) == wanted
    counted("plain", f"--trace=xtr:{tmp_path}/run.xtr", flags=["-g"])
    assert (
        own_stacks(xtrace("--inlined", *FOLDED, "--replay", tmp_path / "run.xtr").stdout) == wanted
    )


def test_unwinding_that_stops_short_gets_a_note():
    folded, remarks = counted("opaque", *FOLDED)
    assert own_stacks(folded) == {"opaque;inner": 1, "opaque": 1, "main": 4}
    assert remarks.count("cannot be unwound past opaque+0x5") == 1
