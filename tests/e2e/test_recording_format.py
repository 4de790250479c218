"""Recordings that were saved earlier, and files that are no sound recordings."""

import json
import re
import signal
import struct
import subprocess

import pytest
from harness import TESTDATA, XTRACE, start, tool, trace, xtrace

VERSION_1 = TESTDATA / "recordings/version1.xtr"
HEADER_SIZE = 12

# The addresses of testdata/recordings/sample.s.
PLACES, POINTER, SPOT, GUARD = 0x500000, 0x500040, 0x500048, 0x500050
FIELD, STACK = 0x600000, 0x602000 - 8


def test_version_1_counts():
    report = trace("--replay", VERSION_1, "--by=function", "--by=process", "--by=line").report
    parent, child = 2 + 8 * 7 + 10 + 4 + 4 + 6 + 3, 2 + 3
    assert report["instructions"] == parent + child
    assert (report["exit"], report["complete"]) == ({"code": 7}, True)
    assert [row["instructions"] for row in report["by"]["process"]] == [parent, child]
    assert {row["name"]: row["instructions"] for row in report["by"]["function"]} == {
        "_start": parent + child - 18,
        "touch": 16,
        "pthread_mutex_lock": 2,
    }
    assert report["jumpmix"]["conditional"] == {"seen": 8 + 2, "taken": 7 + 1}
    assert report["jumpmix"]["indirect_call"] == {"seen": 8, "taken": 8}
    assert report["regcount"]["registers"]["r12"]["reads"] == 3 * 8

    lines = {row["name"].split("/")[-1]: row["instructions"] for row in report["by"]["line"]}
    source = (TESTDATA / "recordings/sample.s").read_text().splitlines()
    assert lines[f"sample.s:{source.index('        inc byte ptr [rdi]') + 1}"] == 8


def test_version_1_addresses():
    touched = [
        FIELD,
        FIELD + 1,
        FIELD + 2,
        FIELD + 2,
        FIELD + 0x1234,
        SPOT,
        FIELD + 1,
        FIELD + 0x1235,
    ]
    expected = []
    for index, place in enumerate(touched):
        expected += [("R", PLACES + 8 * index), ("R", POINTER), ("W", STACK)]
        expected += [("R", place), ("W", place), ("R", STACK)]
    for distance in 2, 1, 0:
        expected += [("R", PLACES + distance), ("W", FIELD + distance)]
    expected += [("W", STACK), ("R", STACK)]

    result = xtrace("--replay", VERSION_1, "--trace=pinatrace:-")
    found = re.findall(r": (.) (\w+)", result.stdout)
    assert [(kind, int(address, 16)) for kind, address in found] == expected


def test_version_1_names_and_probes():
    def count(*filters):
        return trace("--replay", VERSION_1, *filters).report["instructions"]

    assert count("--only-function=touch_alias") == 16
    assert count("--marks", "--only-opcode=movsb", "--rep=each") == 3
    assert "guard" in xtrace("--replay", VERSION_1, "--sync").stdout
    entry = f"0 LOCK ENTER with first arg {GUARD:#x} --"
    assert entry in xtrace("--replay", VERSION_1, "--trace=sync:-").stdout


def chunk_offsets(data):
    offsets = [HEADER_SIZE]
    while offsets[-1] < len(data):
        offsets.append(offsets[-1] + 8 + struct.unpack_from("<I", data, offsets[-1])[0])
    return offsets


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """A recording of several chunks, and its instruction count."""
    file = tmp_path_factory.mktemp("long") / "run.xtr"
    report = trace("--count", f"--trace=xtr:{file}", tool("seq"), "1", "3", "200000").report
    return file.read_bytes(), report["instructions"]


def replay_faulty(data, folder):
    file = folder / "faulty.xtr"
    file.write_bytes(data)
    result = trace("--count", "--replay", file, status=125)
    assert not result.report["complete"]
    return result.report["instructions"], result.stderr.replace(str(file), "FILE")


def test_whole_chunks_before_a_fault_are_reported(long_run, tmp_path):
    data, total = long_run
    *_, earlier, chunk, end, _ = chunk_offsets(data)
    middle = (chunk + end) // 2

    counted, complaint = replay_faulty(data[:chunk], tmp_path)
    assert f"FILE is truncated at offset {chunk}" in complaint
    assert 0 < replay_faulty(data[:earlier], tmp_path)[0] < counted < total

    def flipped(at):
        return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]

    for faulty, words in [
        (data[: chunk + 3], f"truncated at offset {chunk + 3}"),
        (data[:middle], f"truncated at offset {middle}"),
        (flipped(chunk + 2), f"damaged at offset {chunk}"),
        (flipped(middle), f"damaged at offset {chunk}"),
        (flipped(end - 1), f"damaged at offset {chunk}"),
        (data[:chunk] + data[end:], f"damaged at offset {chunk}"),
        (data[:chunk] + data[earlier:], f"damaged at offset {chunk}"),
    ]:
        instructions, complaint = replay_faulty(faulty, tmp_path)
        assert instructions == counted and f"FILE is {words}" in complaint

    instructions, complaint = replay_faulty(data + data, tmp_path)
    assert instructions == total and f"damaged at offset {len(data)}" in complaint


def test_an_interrupted_replay_reports_what_it_has(long_run):
    data, total = long_run
    last = chunk_offsets(data)[-2]
    command = [XTRACE, "--count", "--format=json", "--replay", "/dev/stdin"]
    with start(command, stdin=subprocess.PIPE, text=False, pipesize=4096) as replay:
        replay.stdin.write(data[:last])
        replay.stdin.flush()
        replay.send_signal(signal.SIGTERM)
        report = json.loads(replay.communicate(data[last:])[0])
    assert (replay.returncode, report["complete"]) == (-signal.SIGTERM, False)
    assert 0 < report["instructions"] < total


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda data: b"", "is truncated at offset 0"),
        (lambda data: data[:10], "is truncated at offset 10"),
        (lambda data: b'{"format": "xtrace"}', "is not a recording"),
        (lambda data: data.replace(b"\r\n", b"\n"), "is not a recording"),
        (lambda data: data[:8] + b"\3" + data[9:], "is a recording of version 3"),
        (
            lambda data: data[:12] + struct.pack("<ii", 2**30, ~(2**30)),
            "is damaged at offset 12",
        ),
    ],
)
def test_a_wrong_file_is_named(change, complaint, tmp_path):
    file = tmp_path / "wrong"
    file.write_bytes(change(VERSION_1.read_bytes()))
    for arguments in ["--replay", file], ["--diff", VERSION_1, file]:
        result = xtrace(*arguments)
        assert (result.returncode, result.stdout) == (125, "")
        assert f"{file} {complaint}" in result.stderr
