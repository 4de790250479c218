"""Looking at running processes, and attaching to them."""

import json
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import XTRACE, build, start, wait_until


def scene(name):
    """The command for one of the situations in driver/scenes.c."""
    return [build("driver/scenes.c", "-static"), name]


def status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, value in (line.split(":", 1) for line in lines)}


def state(pid):
    return status(pid)["State"][0]


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def marks_of_tracing(pid):
    """All that a tracer could leave behind in a process whose main thread is at rest."""
    fields = status(pid)
    maps = Path(f"/proc/{pid}/maps").read_text().splitlines()
    names = "TracerPid", "SigPnd", "SigBlk", "SigIgn", "SigCgt", "Cpus_allowed"
    return {name: fields[name] for name in names}, [line for line in maps if "SYSV" in line]


@contextmanager
def ready(command, **options):
    """Starts a program that says "ready" and then runs until the end of its input."""
    with start(command, stdin=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def finish(process):
    """Ends such a program's input, and checks that it was content."""
    stdout, stderr = process.communicate("", timeout=60)
    assert (stdout, process.returncode) == ("ok\n", 0), stderr
    return stderr


@contextmanager
def attached(process, engine):
    command = [XTRACE, f"--engine={engine}", "--format=json", "-o-", "-p", str(process.pid)]
    with start(command) as tracer:
        wait_until(
            lambda: process.poll() is not None
            or tracer.poll() is not None
            or status(process.pid)["TracerPid"] != "0"
        )
        yield tracer


def detach(tracer, how=signal.SIGINT):
    """Interrupts an attached xtrace, and returns its report."""
    tracer.send_signal(how)
    stdout, stderr = tracer.communicate(timeout=20)
    assert tracer.returncode == 0, stderr
    return json.loads(stdout)
