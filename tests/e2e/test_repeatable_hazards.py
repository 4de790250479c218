"""--repeatable where the kernel or the outside could get in the way: each is fixed or named."""

import json
import os
import subprocess
import time

import pytest
from harness import ENGINES, XTRACE, build, cpu_has, start, tool, trace
from repeats import comparable

pytestmark = pytest.mark.skipif(not cpu_has("avx2"), reason="the CPU is below x86-64-v3")

FIXED = ["read_and_poll", "read_and_epoll", "readers_in_line", "owners", "reused_descriptor"]
NAMED = {
    "polled_signal": "a race between threads that wait for an event",
    "event_readers": "a race between threads that wait for an event",
    "child_waiters": "a race between threads that wait for a child process",
    "long_message": "the pieces of a long message on a socket pair",
    "child_dies": "a poll of descriptors that a process closed all at once",
    "group_kill": "the order in which the processes of a killed group end",
    "outsider": "a process outside the program",
    "bound_socket": "a socket",
    "socket_timeout": "the timeout of a socket",
    "link_to_pipe": "/proc/self/fd/9",
}


def hazard(name, *options, **settings):
    return trace("--repeatable", *options, build("repeat/hazards.c"), name, **settings)


def unfixed(result):
    return result.report["repeatable"]["unfixed"]


@pytest.mark.parametrize("name", NAMED)
def test_what_cannot_be_fixed_is_named(name):
    assert unfixed(hazard(name)) == [NAMED[name]]


@pytest.mark.parametrize("name", FIXED)
def test_what_is_fixed_is_alike_in_both_engines(name, tmp_path):
    stepped, cached = (hazard(name, engine=engine, cwd=tmp_path) for engine in ENGINES)
    assert comparable(cached.report) == comparable(stepped.report)
    assert cached.stdout == stepped.stdout and unfixed(cached) == []


def test_a_poll_sees_the_pipes_of_an_ending_process_close_one_by_one():
    result = hazard("child_exits")
    assert result.stdout == "1\n" and unfixed(result) == []


def test_reads_and_writes_of_files_take_no_stop():
    def stops(blocks):
        command = tool("dd"), "if=/dev/zero", "of=/dev/null", "status=none", f"count={blocks}"
        return trace("--repeatable", "--debug=stats", *command).report["debug"]["stops"]

    assert stops(1000)["system_call"] == stops(10)["system_call"]


def test_the_order_of_a_long_directory_is_named(tmp_path):
    for number in range(200):
        (tmp_path / f"{number:0200}").touch()
    result = trace("--repeatable", tool("ls"), "-U", tmp_path)
    assert unfixed(result) == ["the order of a long directory"]


def test_a_fifo_of_the_programs_own_can_be_written_from_outside(tmp_path):
    script = "mkfifo fifo; exec 3<>fifo; echo ready; read line <&3; echo $line"
    command = [XTRACE, "--repeatable", "--count", tool("sh"), "-c", script]
    with start(command, cwd=tmp_path) as process:
        assert process.stdout.readline() == "ready\n"
        assert "only something outside" in process.stderr.readline()
        (tmp_path / "fifo").write_text("hello\n")
        assert process.stdout.read() == "hello\n"
        assert "could not be fixed: a wait that something outside ended" in process.stderr.read()


def report_with_reader(name, folder, read):
    reader, writer = os.pipe()
    command = [XTRACE, "--repeatable", "--format=json", "-o", folder / "report"]
    command += [build("repeat/hazards.c"), name]
    with open(reader, "rb") as output, start(command, stdout=writer) as process:
        os.close(writer)
        read(process, output)
        assert process.wait(60) == 0
    return json.loads((folder / "report").read_text())


def test_a_slow_reader_is_no_deadlock(tmp_path):
    def read_late(process, output):
        assert process.stderr.readline() == "started\n"
        time.sleep(0.3)
        assert len(output.read()) == 50 * 4096

    assert report_with_reader("polled_output", tmp_path, read_late)["complete"]


def test_output_that_its_reader_holds_back_is_named(tmp_path):
    report = report_with_reader("unread_output", tmp_path, lambda process, output: None)
    assert report["repeatable"]["unfixed"] == ["the reader of a pipe to the outside"]


def test_a_process_that_is_let_go_has_its_own_cpus():
    """The loop's many stops have the run pinned to one CPU by the time of the fork."""
    script = (
        "i=0; while [ $i -lt 2000 ]; do [ -d / ]; i=$((i + 1)); done; "
        "(sleep 0.1; grep Cpus_allowed_list /proc/self/status) &"
    )
    native = subprocess.check_output([tool("sh"), "-c", script], text=True)
    assert trace("--repeatable", tool("sh"), "-c", script).stdout == native
