"""Calls and inclusive counts are Callgrind's, but for the differences that docs/calls.md lists."""

import re
from collections import Counter
from pathlib import Path

import pytest
from harness import build, run, tool, trace

LIBRARY = Path("/usr/lib/x86_64-linux-gnu/libsqlite3.a")

# Valgrind shows another CPU, so the C library is told to choose the same routines on any.
FEATURES = "AVX512F AVX512VL AVX2 AVX ERMS FSRM SSSE3 SSE4_2 AVX_Fast_Unaligned_Load"
PREFERENCES = ["Fast_Unaligned_Copy", "Fast_Unaligned_Load"]
TUNABLES = [
    "glibc.cpu.hwcaps=" + ",".join([*(f"-{name}" for name in FEATURES.split()), *PREFERENCES]),
    *(f"glibc.cpu.x86_rep_{name}_threshold=1000000000" for name in ("movsb", "stosb")),
]
ENVIRONMENT = {"GLIBC_TUNABLES": ":".join(TUNABLES)}


def callgrind(program, folder):
    """The calls and the inclusive count of each function, within `queries`."""
    options = ["--compress-strings=no", "--compress-pos=no", "--toggle-collect=queries"]
    command = [tool("valgrind"), "--tool=callgrind", *options, f"--callgrind-out-file={folder}/out"]
    assert run([*command, program], env=ENVIRONMENT).returncode == 0

    # Callgrind calls the inner levels of a recursion f'2, so f's own figure has each cost once.
    calls, inclusive, function, callee = Counter(), Counter(), None, None
    for line in (folder / "out").read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "fn":
            function = value
        elif key == "cfn":
            callee = value.removesuffix("'2")
        elif key == "calls":
            calls[callee] += int(value.split()[0])
        elif costs := re.fullmatch(r"\d+ (\d+)", line):
            inclusive[function] += int(costs[1])
    return calls, inclusive


def figures(program, *options):
    report = trace("--calls", "--only-function=queries", *options, program, env=ENVIRONMENT).report
    return (
        Counter({row["name"]: row[key] for row in report["calls"]["functions"]})
        for key in ("calls", "inclusive")
    )


def jumps_of(program):
    """The functions to whose entries each function jumps."""
    listing = run([tool("objdump"), "-d", "--no-show-raw-insn", program]).stdout
    functions = re.findall(r"^\w+ <(.+)>:\n((?:.+\n)+)", listing, re.M)
    return {name: set(re.findall(r"\tj\w+ +\w+ <([^+>]+)>", code)) for name, code in functions}


def test_sqlite(tmp_path):
    if not LIBRARY.exists():
        pytest.skip(f"{LIBRARY.name} is not installed")
    program = build("calls/queries.c", LIBRARY, "-lm")
    their_calls, theirs = callgrind(program, tmp_path)
    calls, inclusive = figures(program, "--rep=each")
    _, repeats = figures(program, "--only-opcode=stos?,movsb,movsq")

    symbols = re.findall(r" [tT] (\S+)$", run([tool("nm"), LIBRARY]).stdout, re.M)
    names = {name for name in symbols if inclusive[name] or theirs[name]} | {"queries"}
    assert len(names) > 500
    jumps = jumps_of(program)
    for name in names:
        # Callgrind takes a jump to the function's own entry for a call.
        assert calls[name] == their_calls[name] or name in jumps[name], name
        # Valgrind runs a string instruction once more, to find that its count has reached 0.
        # In a cycle of tail calls, Callgrind keeps every frame open.
        in_cycle = any(name in jumps.get(other, ()) for other in jumps[name] - {name})
        assert inclusive[name] <= theirs[name], name
        assert theirs[name] <= inclusive[name] + repeats[name] or in_cycle, name
    assert repeats["queries"] < inclusive["queries"] / 10000
