"""-p: a process is counted for a while, and left as it was found."""

import json
import os
import random
import signal
import time

import pytest
from harness import XTRACE, build, start, wait_until, xtrace
from watch import (
    attached,
    detach,
    finish,
    marks_of_tracing,
    ready,
    scene,
    state,
    status,
    switches,
    threads,
    wait_until_asleep,
)

ROUNDS = int(os.environ.get("XTRACE_ROUNDS", 15))
CALLS = ["nanosleep", "read", "poll", "ppoll", "epoll_wait", "read_with_trap_pending"]


def wait_until_blocked(process, since=-1):
    """Waits until it has gone to sleep more than `since` times, and returns how many."""

    def sleeps():
        fields = status(process.pid)
        count = int(fields["voluntary_ctxt_switches"])
        return fields["State"][0] == "S" and count > since and count + 1

    return wait_until(sleeps) - 1


@pytest.mark.parametrize("trap", [[], ["ignore"]], ids=["trap_handled", "trap_ignored"])
def test_rounds_on_a_busy_program_do_it_no_harm(engine, trap):
    delays = random.Random(1)
    instructions = 0
    with ready([build("driver/busy.c"), *trap]) as busy:
        wait_until(lambda: state(busy.pid) == "S")
        before = marks_of_tracing(busy.pid)
        for round in range(ROUNDS):
            with attached(busy, engine) as tracer:
                if round == 0:  # so that one round surely counts something
                    since = switches(threads(busy.pid)[1])
                    wait_until(lambda: switches(threads(busy.pid)[1]) > since + 20)
                time.sleep(delays.choice([0, 0.005, 0.05]) * delays.random())
                assert busy.poll() is None, busy.stdout.read()
                instructions += detach(tracer)["instructions"]
            assert busy.poll() is None, busy.stdout.read()
            assert marks_of_tracing(busy.pid) == before
        finish(busy)
    assert instructions > 0


def test_ignored_signals_wake_no_thread_while_others_are_held():
    with ready(scene("children_end")) as process:
        for _ in range(ROUNDS):
            with attached(process, "cache") as tracer:
                detach(tracer)
            assert process.poll() is None, process.stdout.read()
        finish(process)


@pytest.mark.parametrize("call", CALLS)
def test_a_blocked_call_outlasts_the_tracer(engine, call):
    with ready(scene(f"in_{call}")) as process:
        sleeps = wait_until_blocked(process)
        with attached(process, engine) as tracer:
            wait_until_blocked(process, sleeps)
            detach(tracer)
        finish(process)


@pytest.mark.parametrize("call", CALLS)
def test_a_blocked_call_returns_under_the_tracer(engine, call):
    with ready(scene(f"in_{call}")) as process:
        sleeps = wait_until_blocked(process)
        with attached(process, engine) as tracer:
            wait_until_blocked(process, sleeps)
            finish(process)
            report = json.loads(tracer.communicate(timeout=60)[0])
    assert report["exit"] == {"code": 0}
    assert report["complete"] and report["instructions"] > 0


@pytest.mark.parametrize("stays", [False, True], ids=["detached", "attached"])
def test_calls_that_a_stop_would_fail_go_on(engine, stays):
    with ready([build("driver/timed_waits.c")]) as process:
        wait_until_asleep(process.pid)
        before = {tid: switches(tid) for tid in threads(process.pid)}
        with attached(process, engine) as tracer:
            wait_until(lambda: all(switches(tid) > before[tid] for tid in before))
            wait_until_asleep(process.pid)
            if not stays:
                detach(tracer)
            finish(process)


def test_a_stopped_process_stays_stopped(engine):
    with ready(scene("spin")) as process:
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(process.pid) == "T")
        before = marks_of_tracing(process.pid)
        with attached(process, engine) as tracer:
            wait_until(lambda: state(process.pid) == "t")
            assert detach(tracer)["instructions"] == 0
        wait_until(lambda: state(process.pid) == "T", timeout=10)
        assert marks_of_tracing(process.pid) == before
        process.send_signal(signal.SIGCONT)
        finish(process)


def test_a_stopped_process_is_counted_once_it_continues(engine):
    with ready(scene("spin")) as process:
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(process.pid) == "T")
        with attached(process, engine) as tracer:
            wait_until(lambda: state(process.pid) == "t")
            process.send_signal(signal.SIGCONT)
            finish(process)
            assert json.loads(tracer.communicate(timeout=20)[0])["instructions"] > 0


def test_a_process_that_is_killed_still_gets_its_report(engine):
    with ready(scene("spin")) as process, attached(process, engine) as tracer:
        process.kill()
        report = json.loads(tracer.communicate(timeout=20)[0])
    assert report["exit"] == {"signal": signal.SIGKILL}


def test_a_process_whose_oldest_threads_end(engine):
    with ready(scene("elders_end")) as process:
        wait_until(lambda: state(process.pid) == "Z")
        wait_until(lambda: len(threads(process.pid)) == 3)
        others = set(threads(process.pid)) - {process.pid}
        wait_until(lambda: all(state(tid) == "S" for tid in others))
        before = {tid: switches(tid) for tid in others}
        options = f"--engine={engine}", "--opcodes", "-o-", "--top=0"
        with start([XTRACE, *options, "-p", str(process.pid)]) as tracer:
            wait_until(lambda: all(switches(tid) > before[tid] for tid in others))
            finish(process)
            assert "bswap" in tracer.communicate(timeout=20)[0]


def test_a_second_tracer_is_refused():
    with ready(scene("in_read")) as process, attached(process, "cache") as tracer:
        refused = xtrace("-p", str(process.pid))
        assert refused.returncode == 125
        assert f"process {tracer.pid} is already tracing it" in refused.stderr
        detach(tracer)
        finish(process)
