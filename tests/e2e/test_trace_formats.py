"""What each kind of trace holds."""

import gzip
import lzma
import re
import time
from collections import Counter

import pytest
from harness import build, cpu_has, run, tool, trace, xtrace
from trace_readers import champsim_branch_type, champsim_records, check_tejas_text, tejas_packets

# The accesses of traces/places.s: instruction, direction, address, size.
FRAME = [
    (0x401057, "W", 0x6000F0, 8),
    (0x40105B, "R", 0x6000F0, 8),
    (0x40105C, "R", 0x6000F8, 8),
]
PLACES = [
    (0x401005, "W", 0x6000F8, 8),
    *FRAME,
    (0x40100A, "W", 0x6000F8, 8),
    *FRAME,
    (0x40100F, "R", 0x600010, 4),
    (0x40100F, "W", 0x600010, 4),
    (0x40102E, "R", 0x600020, 2),
    (0x40102E, "W", 0x600030, 2),
    (0x40102E, "R", 0x60001E, 2),
    (0x40102E, "W", 0x60002E, 2),
    (0x401043, "R", 0x600078, 4),
]


def output(kind, *arguments, **options):
    """The trace of a program that prints nothing."""
    result = xtrace(f"--trace={kind}:-", *arguments, **options)
    assert (result.returncode, len(result.stderr)) == (0, 0), result.stderr
    return result.stdout


def test_text(engine):
    result = xtrace("--trace=text", build("traces/places.s"), engine=engine)
    lines = [re.split("  +", line) for line in result.stderr.splitlines()]
    assert (result.returncode, len(lines)) == (0, 28 + 1)  # the second round has a line
    assert lines[0] == ["0", "401000", "_start+0x0 (places)", "mov esp, 0x600100"]
    assert lines[1][3:] == ["call 0x401057", "to 0x401057", "write 0x6000f8:8"]
    assert lines[5][2:] == ["frame+0x5 (places)", "ret", "to 0x40100a", "read 0x6000f8:8"]
    assert lines[11][4:] == ["read 0x600010:4", "write 0x600010:4"]
    assert lines[12][4:] == ["prefetch 0x600040:64"]
    assert lines[17][3:] == ["rep movsw", "read 0x600020:2", "write 0x600030:2"]
    assert lines[18] == ["0", "read 0x60001e:2", "write 0x60002e:2"]
    assert lines[25][3:] == ["jnz 0x401000", "not taken to 0x401000"]


def test_text_cannot_steer_a_terminal(tmp_path):
    program = tmp_path / "a\x1b[2Jb"
    program.write_bytes(build("traces/places.s").read_bytes())
    program.chmod(0o755)
    assert "_start+0x0 (a\\x1b[2Jb)" in output("text", program)


def test_regcount_ends_at_pins_published_numbers(engine, loop):
    lines = output("regcount", loop, engine=engine).splitlines()
    assert lines[:4] == [
        "mov eax, 0x1 -- (WRITE):0 -- eax : 0",
        "",
        "0x0000000000401000: W:  1",
        "mov ebx, 0x1 -- (WRITE):1 -- ebx : 0",
    ]
    assert [line for line in lines if line.startswith("add")] == [
        "add rax, rbx -- (READ):0 -- rax : 0",
        "add rax, rbx -- (READ):1 -- rbx : 1",
        "add rax, rbx -- (WRITE):3 -- rax : 0",
        "add rax, rbx -- (WRITE):4 -- rflags : 1",
    ]
    for direction, total in (("R", 70), ("W", 69)):
        numbers = [line.split(":")[2] for line in lines if f": {direction}:" in line]
        assert numbers == [f"{n:3}" for n in range(1, total + 1)]


def test_leave(engine):
    each = "          40105b TID:  0 LEAVE memea:           6000f0 length 8\n"
    expected = "tool activated\nINSTRUMENT:           40105b leave\n" + 2 * each
    assert output("leave", build("traces/places.s"), engine=engine) == expected


def test_pinatrace(engine):
    lines = [f"{ip:#x}: {direction} {address:#x}" for ip, direction, address, _ in PLACES]
    written = output("pinatrace", build("traces/places.s"), engine=engine)
    assert written.splitlines() == [*lines, "#eof"]


@pytest.mark.skipif(not cpu_has("avx2"), reason="needs AVX2")
def test_gathers_and_strings(engine):
    lines = output("lackey", build("traces/vectors.s"), engine=engine).splitlines()
    assert [line[1:] for line in lines if line[0] == " "] == [
        "L 00600000,32",
        "L 00600020,32",
        *(f"L {0x600108 + 4 * index:08x},4" for index in (5, -3, 9)),
        *(f"S {0x600100 + 8 * n:08x},8" for n in range(3)),
        *(f"S {0x600118 - n:08x},1" for n in range(3)),
        *(f"L {start - n:08x},1" for n in range(3) for start in (0x600021, 0x600029)),
    ]


def test_lackey_equals_valgrinds(engine):
    program = build("traces/like_valgrind.c")
    command = ["--tool=lackey", "--trace-mem=yes", "--vex-guest-chase=no", program]
    log = run([tool("valgrind"), *command]).stderr
    expected = [line for line in log.splitlines() if not line.startswith("==")]
    assert {line[:2] for line in expected} == {"I ", " L", " S", " M"}
    assert output("lackey", program, engine=engine).splitlines() == expected


def test_bbv(engine, loop):
    # Seven instructions up to the first jnz, nine more rounds of four, and three to exit.
    written = output("bbv,interval=15", loop, engine=engine)
    assert written.splitlines() == [
        "T:1:7 :2:8",
        "T:2:15",
        "T:2:13 :3:2",
        "# Total intervals: 3 (Interval Size 15)",
        "# Total instructions: 46",
    ]


def test_bbv_warns_when_it_has_no_vector(loop):
    result = xtrace("--trace=bbv:-", loop)
    assert "(Interval Size 100000000)" in result.stdout
    assert "its 46 instructions do not fill an interval" in result.stderr


def test_champsim_addresses(engine):
    data = output("champsim", "--rep=each", build("traces/places.s"), engine=engine, text=False)
    assert [
        (record.ip, direction, address)
        for record in champsim_records(data)
        for direction, addresses in (("R", record.loads), ("W", record.stores))
        for address in addresses
    ] == [access[:3] for access in PLACES]


def test_champsim_branches_agree_with_jumpmix(tmp_path):
    report = trace("--branches", "--trace=champsim", tool("ls"), "/", cwd=tmp_path).report
    records = list(champsim_records(lzma.open(tmp_path / "champsim.trace.xz").read()))
    seen = {name: row["seen"] for name, row in report["jumpmix"].items()}
    seen["jump"] = seen.pop("branch") - seen["conditional"]
    branches = seen.pop("total") - seen.pop("syscall")
    types = [champsim_branch_type(record) for record in records]
    assert Counter(types) == seen | {None: report["instructions"] - branches}
    assert all(record.is_branch == bool(kind) for record, kind in zip(records, types))
    taken = sum(record.taken for record in records)
    assert taken == report["jumpmix"]["total"]["taken"]


def test_tejas(engine):
    written = xtrace("--trace=tejas,timer=0:-", build("traces/places.s"), engine=engine).stdout
    packets = list(tejas_packets(written))
    assert packets[:4] == [
        (0x401000, 27, "mov esp, 0x600100"),
        (0x401005, 27, "call 0x401057"),
        (0x401005, 4, 0x401057),
        (0x401005, 3, 0x6000F8),
    ]
    assert [packet for packet in packets if packet.code in (2, 3)] == [
        (ip, {"R": 2, "W": 3}[direction], address) for ip, direction, address, _ in PLACES
    ]
    assert [packet.target for packet in packets if packet.code == 5] == [0x401000]
    assert packets[-1] == (0, -2, 28)


def test_tejas_can_read_a_real_program(tmp_path):
    before = time.time_ns()
    options = ["--branches", "--mem", "--trace=tejas", "--trace=sync:sync.txt"]
    report = trace(*options, tool("ls"), "/", cwd=tmp_path).report
    packets = list(tejas_packets(gzip.open(tmp_path / "tejas_0.gz", "rt").read()))
    for text in {packet.target for packet in packets if packet.code == 27}:
        check_tejas_text(text)

    codes = Counter(packet.code for packet in packets)
    jumpmix, memaccess = report["jumpmix"], report["memaccess"]
    jumps = jumpmix["total"]["seen"] - jumpmix["syscall"]["seen"]
    assert codes[27] == packets[-1].target == report["instructions"]
    assert (codes[2], codes[3]) == (memaccess["active_reads"], memaccess["active_writes"])
    assert (codes[4], codes[4] + codes[5]) == (jumpmix["total"]["taken"], jumps)

    timers = [index for index, packet in enumerate(packets) if packet.code == 8]
    assert max(later - earlier for earlier, later in zip(timers, timers[1:])) == 51
    times = [before, *(packets[index].ip for index in timers), time.time_ns()]
    assert times == sorted(times)

    calls = sum((8 + code) * codes[code] for code in range(10, 24))
    checksum = 8 * jumps + 10 * codes[2] + 11 * codes[3] + calls
    assert (tmp_path / "sync.txt").read_text().endswith(f"\ncheckSum is {checksum}\n")


# The calls of traces/meeting.c, by thread: the sync trace's name, Tejas's code, the object.
MEETING = [
    [
        ("TRYLOCK", None, "mutex"),
        ("WAIT", 20, "condition"),
        ("BCAST", 10, "condition"),
        ("UNLOCK", 16, "mutex"),
        ("BARRIER", 22, "barrier"),
        ("JOIN", 18, "thread"),
    ],
    [
        ("LOCK", 14, "mutex"),
        ("SIGNAL", 12, "condition"),
        ("UNLOCK", 16, "mutex"),
        ("BARRIER", 22, "barrier"),
    ],
]


def run_meeting(option, flags, **options):
    """The run, and the names of the program's objects by address; the C library has others."""
    result = trace(option, build("traces/meeting.c", *flags), **options)
    return result, {int(a, 16): name for a, name in map(str.split, result.stdout.splitlines())}


@pytest.mark.parametrize(
    "engine, flags", [("step", ["-static"]), ("cache", ["-static"]), ("cache", [])], ids=str
)
def test_sync(engine, flags):
    before = time.time_ns()
    result, names = run_meeting("--trace=sync", flags, engine=engine)
    assert re.findall(r"^threads till now (\d+)$", result.stderr, re.M) == ["1", "2"]
    for thread, calls in enumerate(MEETING):
        line = rf"^{thread} (\w+ \w+) with first arg (0x\w+) --(\d+)$"
        found = [(w, int(a, 16), int(t)) for w, a, t in re.findall(line, result.stderr, re.M)]
        expected = [(f"{r} {moment}", name) for r, _, name in calls for moment in ("ENTER", "EXIT")]
        if thread == 0:
            expected.insert(0, ("BARRIER INIT", "barrier"))
        assert [(words, names[at]) for words, at, _ in found if at in names] == expected
        times = [before, *(when for _, _, when in found), time.time_ns()]
        assert times == sorted(times)


def test_tejas_sync_packets(tmp_path):
    result, names = run_meeting("--trace=tejas", [], cwd=tmp_path)
    files = [gzip.open(tmp_path / f"tejas_{thread}.gz", "rt").read() for thread in (0, 1)]
    first, second = (list(tejas_packets(text)) for text in files)
    assert [(p.ip, names[p.target]) for p in first if p.code == 26] == [(2, "barrier")]
    assert [p for p in first + second if p.code < 0] == [(0, -2, result.report["instructions"])]
    for packets, calls in zip((first, second), MEETING):
        found = [(p.code, names.get(p.target)) for p in packets if 10 <= p.code < 24]
        expected = [(code + exit, name) for _, code, name in calls if code for exit in (0, 1)]
        assert [(code, name) for code, name in found if name] == expected
