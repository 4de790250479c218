"""However xtrace ends under -p, the process runs on, and what was counted is written."""

import errno
import json
import os
import random
import signal
import subprocess

import pytest
from harness import ROOT, XTRACE, build, start, tool, wait_until, xtrace
from watch import (
    attached,
    attaching,
    denying,
    detach,
    finish,
    has_cache,
    is_traced,
    marks_of_tracing,
    ready,
    scene,
    state,
    switches,
)

ROUNDS = int(os.environ.get("XTRACE_ROUNDS", 12))
SYS_PTRACE, PTRACE_GETEVENTMSG = 101, 0x4201

needs_own_allocator = pytest.mark.skipif(
    b"libasan" in XTRACE.read_bytes(), reason="a sanitizer has replaced the allocator"
)


@pytest.fixture
def spinner():
    """A process that is checked, after the test, to be as it was and to be content."""
    with ready(scene("spin")) as process:
        before = marks_of_tracing(process.pid)
        yield process
        assert marks_of_tracing(process.pid) == before
        finish(process)


def wait_until_counting(process):
    since = switches(process.pid)
    wait_until(lambda: has_cache(process.pid) or switches(process.pid) > since + 20)


def run_to_failure(command, **options):
    with start(command, **options) as tracer:
        stdout, stderr = tracer.communicate(timeout=60)
    assert tracer.returncode == 125, stderr
    return stdout, stderr


def faulty_plugin(way):
    plugin = build("plugins/faulty.c", "-shared", "-fPIC", f"-I{ROOT}/include")
    return f"--plugin={plugin},by={way}"


@pytest.mark.parametrize("name", "TERM HUP QUIT ALRM XCPU PROF IO PIPE RTMIN SEGV ABRT".split())
def test_any_signal_that_can_be_caught(engine, spinner, name):
    with attached(spinner, engine) as tracer:
        wait_until_counting(spinner)
        assert not detach(tracer, signal.Signals[f"SIG{name}"])["complete"]


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_sigkill(engine, spinner, kill):
    with attached(spinner, engine) as tracer:
        wait_until_counting(spinner)
        kill(tracer.pid, signal.SIGKILL)
        report = json.loads(tracer.communicate(timeout=60)[0])
    assert (report["complete"], report["exit"]) == (False, None)


@pytest.mark.parametrize(
    "way, complaint",
    [
        ("pointer", "faulty crashed with SIGSEGV"),
        ("recursion", "faulty crashed with SIGSEGV"),
        ("assertion", "faulty crashed with SIGABRT"),
        ("exit", "faulty called exit()"),
        ("row", "faulty has asked for row 7"),
    ],
)
def test_a_plugin_that_fails(engine, spinner, way, complaint):
    stdout, stderr = run_to_failure(attaching(spinner.pid, engine, "--mem", faulty_plugin(way)))
    report = json.loads(stdout)
    assert complaint in stderr and "plugins" not in report and not report["complete"]
    assert report["instructions"] >= 5000 and report["memaccess"]["reads"] > 0


def test_a_program_that_we_started_finishes_after_a_plugin_fails(engine):
    result = xtrace(faulty_plugin("pointer"), *scene("run_family"), engine=engine)
    assert (result.returncode, result.stdout) == (125, "ok\n")


def test_a_full_disk(engine, spinner):
    stdout, stderr = run_to_failure(attaching(spinner.pid, engine, "--trace=lackey:/dev/full"))
    assert "No space left" in stderr and json.loads(stdout)["instructions"] > 0


def test_a_closed_pipe(engine, spinner):
    command = [XTRACE, f"--engine={engine}", "--trace=text", "-p", str(spinner.pid)]
    with start(command) as tracer:
        tracer.stderr.readline()
        tracer.stderr.close()
        assert tracer.wait(60) == 125


def test_a_ptrace_request_that_fails_is_not_passed_over():
    wrapper = denying(SYS_PTRACE, errno.EINVAL, PTRACE_GETEVENTMSG)
    _, stderr = run_to_failure([*wrapper, XTRACE, *scene("run_family")])
    assert "PTRACE_GETEVENTMSG failed" in stderr and "Invalid argument" in stderr


@needs_own_allocator
def test_a_limit_on_memory():
    with ready([build("engine/generator.c"), "rewrite", "0"]) as process:
        limited = [tool("prlimit"), "--data=50000000"]
        stdout, stderr = run_to_failure([*limited, *attaching(process.pid, "cache", "--footprint")])
        assert "out of memory" in stderr and json.loads(stdout)["instructions"] > 0
        assert not is_traced(process.pid) and not has_cache(process.pid)
        finish(process)


@needs_own_allocator
@pytest.mark.parametrize("options", [[], ["--footprint"]], ids=["tallies", "events"])
def test_a_failure_at_any_allocation(engine, options):
    numbers, failures = random.Random(4), 0
    with ready([build("driver/busy.c", "-static")]) as busy:
        wait_until(lambda: state(busy.pid) == "S")
        before = marks_of_tracing(busy.pid)
        for round in range(ROUNDS):
            failure = {"BY_ABORT": "1"} if round % 2 else {}
            failure["FAIL_AT"] = str(numbers.randrange(1, 10 ** numbers.randint(1, 3) * 2))
            failure["LD_PRELOAD"] = str(build("driver/failing_allocator.c"))
            command = attaching(busy.pid, engine, *options)
            with start(command, env=failure, stdout=subprocess.DEVNULL) as tracer:
                try:
                    assert tracer.wait(0.3) == 125
                    failures += 1
                except subprocess.TimeoutExpired:  # it makes fewer allocations
                    tracer.terminate()
                    tracer.wait(60)
            assert busy.poll() is None, (failure, busy.stdout.read())
            wait_until(lambda: state(busy.pid) in "SZ")
            assert marks_of_tracing(busy.pid) == before, failure
        finish(busy)
    assert failures > ROUNDS // 3
