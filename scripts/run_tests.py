"""Usage: run_tests.py BUILD [OPTIONS OF meson test]

Runs `meson test`, and sums up in a screenful: the first failures, and a count of the single tests.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

FAILURES_SHOWN = 3
LINES_EACH = 4
WIDTH = 160

# What Meson says of test programs that pass or fail, which the summary says better.
ROUTINE = re.compile(
    r" *\d+/\d+ .* (OK|FAIL) |\[\d+/\d+\] |>>> |ninja: (Entering|no work)|\s*$|Summary of Failures:"
    r"|(Ok|Expected Fail|Fail|Unexpected Pass|Skipped|Ignored|Timeout): +\d|Full log written"
)
CMOCKA_VERDICTS = {"       OK ": "passed", "  FAILED  ": "failed", "  SKIPPED ": "skipped"}


@dataclass
class Outcome:
    verdict: str  # "passed", "failed" or "skipped"
    name: str
    why: str = ""


def pytest_outcomes(results: Path) -> Iterator[Outcome]:
    for case in ElementTree.parse(results).iter("testcase"):
        name = f"{case.get('classname')}.py::{case.get('name')}"
        if faults := case.findall("failure") + case.findall("error"):
            marked = re.findall(r"^E +(.*)", faults[0].text or "", re.M)
            yield Outcome("failed", name, "\n".join(marked) or faults[0].get("message", ""))
        else:
            yield Outcome("passed" if case.find("skipped") is None else "skipped", name)


def cmocka_outcomes(program: dict[str, Any]) -> Iterator[Outcome]:
    # The reasons go to stderr, in order and without the names.
    reasons = iter(re.findall(r"^\[  ERROR   \] --- (.*(?:\n.*)?)", program["stderr"], re.M))
    # Only what follows RUN counts, since cmocka lists some tests again at its end.
    for case in program["stdout"].split("[ RUN      ] ")[1:]:
        if end := re.search(rf"\[({'|'.join(CMOCKA_VERDICTS)})\] (\S+)", case):
            verdict = CMOCKA_VERDICTS[end[1]]
            why = next(reasons, "") if verdict == "failed" else ""
            yield Outcome(verdict, f"{program['name']}: {end[2]}", why)


def gist(output: str) -> str:
    """The lines from a sanitizer's complaint on, or else the last ones."""
    if complaint := re.search(r"^.*(ERROR: \w+Sanitizer|: runtime error: )", output, re.M):
        return output[complaint.start() :]
    return "\n".join(output.strip().splitlines()[-LINES_EACH:])


def outcomes_of(program: dict[str, Any]) -> list[Outcome]:
    """The tests within a test program. One that names none, or dies, is itself a test."""
    program = {"stdout": "", "stderr": ""} | program
    named = [word.partition("--junitxml=")[2] for word in program["command"]]
    files = [Path(name) for name in named if name and Path(name).exists()]
    outcomes = list(pytest_outcomes(files[0]) if files else cmocka_outcomes(program))

    verdict = {"OK": "passed", "SKIP": "skipped"}.get(program["result"], "failed")
    unexplained = verdict == "failed" and all(outcome.verdict != verdict for outcome in outcomes)
    if unexplained or not outcomes:
        name = f"{program['name']} ({program['result'].lower()}, status {program['returncode']})"
        outcomes.append(Outcome(verdict, name, gist(program["stderr"] or program["stdout"])))
    return outcomes


def sum_up(log: Path) -> None:
    programs = map(json.loads, log.read_text().splitlines())
    outcomes = [outcome for program in programs for outcome in outcomes_of(program)]
    failures = [outcome for outcome in outcomes if outcome.verdict == "failed"]

    for failure in failures[:FAILURES_SHOWN]:
        print(f"FAILED {failure.name}"[:WIDTH])
        for line in failure.why.splitlines()[:LINES_EACH]:
            print(f"    {line}"[:WIDTH])
    if len(failures) > FAILURES_SHOWN:
        print(f"and {len(failures) - FAILURES_SHOWN} more")
    print(f"The full log is {log.with_suffix('.txt')}")
    count = Counter(outcome.verdict for outcome in outcomes)
    print(f"{count['passed']} passed, {count['failed']} failed, {count['skipped']} skipped")


def main(build: Path, options: list[str]) -> int:
    logs = "meson-logs/testlog*.json"  # the name depends on --setup
    for earlier in [*build.glob(logs), *build.glob("tests/e2e/*.xml")]:
        earlier.unlink()

    command = ["meson", "test", "-C", str(build), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as meson:
        for line in meson.stdout or []:
            if not ROUTINE.match(line):
                print(line, end="", flush=True)
    for log in build.glob(logs):
        sum_up(log)
    return meson.returncode


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(130)
