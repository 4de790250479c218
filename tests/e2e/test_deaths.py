"""Threads that are killed between two stops leave no other stopped, and xtrace never hangs."""

import os
import random
import signal
import time

import pytest
from call_stacks import check_sums
from harness import build, start, trace
from watch import attached, attaching, detach, marks_of_tracing

ROUNDS = int(os.environ.get("XTRACE_ROUNDS", 15))
JOBS = ["fork", "thread", "exec"]


@pytest.mark.parametrize("job", JOBS)
def test_a_worker_is_killed_at_any_moment(engine, job):
    result = trace(build("driver/killer.c"), job, str(8 * ROUNDS), engine=engine)
    assert result.stdout == "ok\n"
    assert result.report["complete"] or "its parent was killed" in result.stderr
    assert "may not read" not in result.stderr


def test_a_killed_thread_is_counted_once():
    """The total and the call stacks are counted apart, so each checks the other."""
    check_sums(trace("--calls", build("driver/killer.c"), "thread", str(8 * ROUNDS)).report)


@pytest.mark.parametrize("job", JOBS)
def test_attaching_and_letting_go_meanwhile(job):
    with start([build("driver/killer.c"), job]) as worker:
        for _ in range(ROUNDS):
            with attached(worker, "cache") as tracer:
                detach(tracer)
            fields, mappings = marks_of_tracing(worker.pid)
            assert (worker.poll(), fields["TracerPid"], mappings) == (None, "0", [])


@pytest.mark.parametrize("job", JOBS)
def test_a_process_is_killed_as_we_attach_or_let_go(job):
    delays = random.Random(5)
    for round in range(ROUNDS):
        with start([build("driver/killer.c"), job]) as worker:
            leaves = round % 2
            with (
                attached(worker, "cache") if leaves else start(attaching(worker.pid, "cache"))
            ) as tracer:
                if leaves:
                    tracer.send_signal(signal.SIGINT)
                time.sleep(0.005 * delays.random())
                worker.kill()
                worker.communicate(timeout=60)  # its children hold the pipes too
                _, stderr = tracer.communicate(timeout=60)
        assert tracer.returncode in (0, -signal.SIGKILL) or "cannot" in stderr
        assert "failed" not in stderr and "crashed" not in stderr
