"""What the end-to-end tests share: building test programs, and running them under xtrace."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
XTRACE = Path(os.environ.get("XTRACE", ROOT / "build/xtrace")).resolve()
ENGINES = ["step", "cache"]
PROGRAMS_VARIABLE = "XTRACE_TEST_PROGRAMS"
TIMEOUT = 120

# Small and fixed, because the environment changes what a program executes.
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LC_ALL": "C"} | {
    name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")
}


def tool(name):
    """The path of a program, the system's own if it has one. Skips the test if there is none."""
    path = shutil.which(name, path=ENVIRONMENT["PATH"]) or shutil.which(name)
    return path or pytest.skip(f"{name} is not installed")


def cpu_has(flag):
    """Whether /proc/cpuinfo lists the flag, such as "avx2"."""
    return flag in Path("/proc/cpuinfo").read_text().split()


def build(source, *flags, compiler=None):
    """Builds a source file, named from testdata/, once per session; returns the program's path.

    A `build:` comment in the source replaces the default compiler command. `flags` go last,
    and `compiler` replaces the command's first word.
    """
    source = TESTDATA / source
    text = source.read_text()
    named = re.search(r"^(?://|#) build: (.+)$", text, re.M)
    usual, *options = named[1].split() if named else ["gcc", "-O1", "-pthread"]
    command, inputs = [tool(compiler or usual), *options], [source, *flags]

    key = hashlib.sha256(repr((command, inputs, text)).encode()).hexdigest()[:12]
    folder = Path(os.environ[PROGRAMS_VARIABLE], key)
    folder.mkdir(exist_ok=True)
    program = folder / source.stem
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            subprocess.run([*command, "-o", program, *inputs], check=True)
    return program


@contextmanager
def start(command, env=None, **popen):
    """Starts a command in a process group of its own, and kills what is left of that afterwards.

    `env` adds to the fixed environment; other keywords are subprocess.Popen's.
    """
    defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if popen.get("text", True):
        defaults |= {"text": True, "errors": "surrogateescape"}
    if not popen.get("start_new_session"):
        defaults |= {"process_group": 0}
    with subprocess.Popen(command, env=ENVIRONMENT | (env or {}), **defaults | popen) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@dataclass
class Run:
    returncode: int  # negative for a fatal signal
    stdout: str
    stderr: str
    report: dict | None = None


def run(command, input=None, timeout=TIMEOUT, **options):
    """Runs a command to its end. Keywords are those of `start`."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with start(command, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    return Run(process.returncode, stdout, stderr)


def xtrace(*arguments, engine=None, **options):
    """Runs xtrace with these arguments. A sanitizer's complaint fails the test."""
    result = run([XTRACE, *([f"--engine={engine}"] if engine else []), *arguments], **options)
    assert not re.search(r"ERROR: \w+Sanitizer|: runtime error: ", str(result.stderr))
    return result


def trace(*arguments, status=0, **options):
    """Like `xtrace`, with the JSON report in `report`. Checks the exit status, unless None."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        result = xtrace("--format=json", "-o", file, *arguments, **options)
        assert status in (None, result.returncode), f"{result.stdout}{result.stderr}"
        result.report = json.loads(file.read_text())
    return result


def trace_with_stats(*arguments, **options):
    """Like `trace` on the cache engine, and returns what --debug=stats says apart from the rest."""
    result = trace("--debug=stats", *arguments, engine="cache", **options)
    return result, result.report.pop("debug")


def lengthened(length):
    """Ever greater lengths for a run that is too short unless some code is promoted in it.

    That takes the tracer several looks at the running program, which a busy machine may deny it.
    """
    yield from (length * factor for factor in (1, 4, 16, 64))
    pytest.fail("too little was promoted, however long the program ran")


def counts(report):
    """The report without what tells how it was made: this must be the same on every engine."""
    return {key: value for key, value in report.items() if key not in ("engine", "stepped")}


def part_like(report, pattern):
    """What the report holds under the keys that `pattern` has, at every depth."""
    if isinstance(report, dict) and isinstance(pattern, dict):
        return {key: part_like(report.get(key), value) for key, value in pattern.items()}
    return report


def wait_until(condition, timeout=TIMEOUT):
    """Polls until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return value
