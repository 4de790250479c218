"""Looking at running processes, and attaching to them."""

import json
import os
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


def threads(pid):
    return [int(tid) for tid in os.listdir(f"/proc/{pid}/task")]


def switches(tid):
    """How often the thread has gone to sleep or stopped."""
    return int(status(tid)["voluntary_ctxt_switches"])


def is_traced(pid):
    return status(pid)["TracerPid"] != "0"


def wait_until_asleep(pid):
    wait_until(lambda: all(state(tid) == "S" for tid in threads(pid)))


def has_cache(pid):
    return bool(marks_of_tracing(pid)[1])


def denying(call, error, first_argument=-1):
    """The start of a command for which a system call fails, or is fatal if `error` is -1."""
    return [build("driver/denying.c"), str(call), str(first_argument), str(error)]


def attaching(pid, engine, *options):
    return [XTRACE, f"--engine={engine}", "--format=json", "-o-", *options, "-p", str(pid)]


@contextmanager
def attached(process, engine, *options, wrapper=(), **popen):
    """Starts xtrace on a process, and waits until it has seized the main thread."""
    with start([*wrapper, *attaching(process.pid, engine, *options)], **popen) as tracer:
        wait_until(
            lambda: process.poll() is not None
            or tracer.poll() is not None
            or is_traced(process.pid)
        )
        yield tracer


def detach(tracer, how=signal.SIGINT):
    """Interrupts an attached xtrace, and returns its report."""
    tracer.send_signal(how)
    stdout, stderr = tracer.communicate(timeout=60)
    assert tracer.returncode == 0, stderr
    return json.loads(stdout)
