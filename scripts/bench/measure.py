"""Running one workload under each tool, in turn and repeatedly."""

import json
import os
import re
import select
import signal
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

# Files in the folder where everything runs.
REPORT = "report.json"
TRACES = "traces"

# What DynamoRIO's sample adds to the program's standard output.
BBCOUNT_SUMMARY = re.compile(rb"Instrumentation results:\n(?: *\d+ basic block.*\n)+\n?")


@dataclass
class Tool:
    name: str
    prefix: list[str]
    is_xtrace: bool = False


NATIVE = Tool("native", [])


@dataclass
class Result:
    times: list[float] = field(default_factory=list)
    failure: str = ""
    peak_bytes: int = 0  # the remaining fields are for xtrace only
    trace_bytes: int = 0
    instructions: int = 0

    @property
    def seconds(self) -> float | None:
        return None if self.failure else statistics.median(self.times)


@dataclass
class Execution:
    seconds: float
    outcome: tuple[int, bytes]  # exit status and standard output
    peak_bytes: int


def _peak_bytes(pid: int) -> int:
    """Of the process alone: getrusage would give the larger of the tracer and the program."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def _execute(command: list[str], folder: Path, timeout: float, watch: bool) -> Execution:
    peak = 0
    with open(folder / "stdout", "wb") as out, open(folder / "stderr", "wb") as err:
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        exited = os.pidfd_open(process.pid)  # Popen.wait with a timeout polls, and so runs late
        try:
            while not select.select([exited], [], [], 0.002 if watch else timeout)[0]:
                if time.perf_counter() - began >= timeout:
                    raise TimeoutError
                peak = max(peak, _peak_bytes(process.pid))
            seconds = time.perf_counter() - began
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            os.close(exited)
            status = process.wait()
    output = BBCOUNT_SUMMARY.sub(b"", (folder / "stdout").read_bytes())
    return Execution(seconds, (status, output), peak)


def _remove_traces(folder: Path) -> int:
    """Returns their size."""
    size = 0
    for file in (folder / TRACES).iterdir():
        size += file.stat().st_size
        file.unlink()
    return size


def measure(
    command: list[str], tools: list[Tool], folder: Path, repeats: int, timeout: float
) -> dict[str, Result]:
    """A tool fails if the program's output or exit status is not what it is natively.

    An untimed round comes first. It warms the page cache and watches xtrace's memory.
    """
    (folder / TRACES).mkdir(exist_ok=True)
    expected = _execute(command, folder, timeout, watch=False).outcome
    results = {tool.name: Result() for tool in tools}
    untimed = [(tool, True) for tool in tools if tool.is_xtrace]

    for tool, watch in untimed + [(tool, False) for tool in tools] * repeats:
        result = results[tool.name]
        if result.failure:
            continue
        try:
            execution = _execute(tool.prefix + command, folder, timeout, watch)
        except TimeoutError:
            result.failure = "timed out"
            continue
        finally:
            result.trace_bytes = _remove_traces(folder)

        if execution.outcome != expected:
            result.failure = "failed"
            complaint = (folder / "stderr").read_text(errors="replace")[-500:]
            print(f"{tool.name}: exit status {execution.outcome[0]}\n{complaint}", file=sys.stderr)
        elif watch:
            result.peak_bytes = execution.peak_bytes
            with suppress(ValueError):  # the options may ask for another format
                result.instructions = json.loads((folder / REPORT).read_text())["instructions"]
        else:
            result.times.append(execution.seconds)
    return results
