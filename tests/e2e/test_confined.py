"""Programs under seccomp filters and limits, with restartable sequences, and with tracers."""

import errno
import os
import re
import shutil
import tempfile

import pytest
from harness import XTRACE, build, run, tool, trace, wait_until
from watch import (
    attached,
    denying,
    detach,
    finish,
    has_cache,
    marks_of_tracing,
    ready,
    scene,
    switches,
    threads,
)

SYS_MADVISE, SYS_SHMAT, SYS_PTRACE, SYS_REBOOT = 28, 30, 101, 169
PTRACE_SECCOMP_GET_FILTER, PTRACE_GET_RSEQ_CONFIGURATION = 0x420C, 0x420F
FATAL = -1
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
# What scenes.c's work(ROUNDS) runs at the least.
WORK = 2000 * 5

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def public_xtrace():
    """A copy that any user can run."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield shutil.copy(XTRACE, folder)


def test_a_filter_that_allows_the_cache_leaves_threads_and_children_in_it():
    result = trace(*denying(SYS_REBOOT, FATAL), *scene("run_family"), engine="cache")
    assert result.stdout == "ok\n" and result.report["complete"]
    assert result.report["stepped"] < 100


@pytest.mark.parametrize(
    "call, error, cause",
    [
        (SYS_SHMAT, FATAL, "seccomp filter forbids shmat"),
        (SYS_MADVISE, errno.EPERM, "seccomp filter forbids madvise"),
    ],
)
def test_one_that_does_not_is_named(call, error, cause):
    result = trace(*denying(call, error), *scene("run_family"), engine="cache")
    assert result.stdout == "ok\n" and result.report["complete"] and cause in result.stderr


def test_so_is_a_call_that_fails_for_xtrace_too():
    result = run([*denying(SYS_MADVISE, errno.EPERM), XTRACE, "--count", *scene("run_family")])
    assert result.stdout == "ok\n" and "madvise: Operation not permitted" in result.stderr


@needs_root
def test_an_attached_process_runs_from_the_cache_if_its_filter_allows():
    with ready([*denying(SYS_REBOOT, FATAL), *scene("spin")]) as process:
        with attached(process, "cache") as tracer:
            wait_until(lambda: has_cache(process.pid))
            detach(tracer)
        assert not has_cache(process.pid)
        finish(process)


def test_an_attached_process_is_not_made_to_break_its_filter(engine):
    with ready([*denying(SYS_SHMAT, FATAL), *scene("spin")]) as process:
        before = marks_of_tracing(process.pid)
        with attached(process, engine) as tracer:
            since = switches(process.pid)
            wait_until(lambda: switches(process.pid) > since + 20)
            assert detach(tracer)["instructions"] > 0
        assert marks_of_tracing(process.pid) == before
        finish(process)


def per_cpu(*arguments):
    program = build("driver/per_cpu.c")
    if run([program]).returncode == 77:
        pytest.skip("the C library does not register rseq here")
    return [program, *arguments]


def see_progress(process, times=3):
    for _ in range(times):
        process.stdin.write(".")
        process.stdin.flush()
        assert process.stdout.readline() == "progress\n"


OLD_KERNEL = SYS_PTRACE, errno.EIO, PTRACE_GET_RSEQ_CONFIGURATION
UNREADABLE_FILTERS = SYS_PTRACE, errno.EACCES, PTRACE_SECCOMP_GET_FILTER


@pytest.mark.parametrize("habit", ["fall back", "insist"])
@pytest.mark.parametrize(
    "its_filters, our_filter",
    [
        ([], None),
        ([(SYS_REBOOT, FATAL)], None),
        ([(SYS_REBOOT, FATAL)] * 2, UNREADABLE_FILTERS),
        ([], OLD_KERNEL),
    ],
    ids=["plain", "filtered", "unreadable_filter", "old_kernel"],
)
def test_restartable_sequences_go_on_and_lose_nothing(engine, habit, its_filters, our_filter):
    filters = [word for rule in its_filters for word in denying(*rule)]
    wrapper = denying(*our_filter) if our_filter else []
    with ready([*filters, *per_cpu(habit)]) as process:
        with attached(process, engine, wrapper=wrapper) as tracer:
            see_progress(process)
            assert detach(tracer)["instructions"] > 0
        see_progress(process)
        finish(process)


def test_an_area_that_an_old_kernel_cannot_find_is_refused(engine):
    with ready(per_cpu("hide")) as process:
        assert len(threads(process.pid)) == 3
        with attached(process, engine, wrapper=denying(*OLD_KERNEL)) as tracer:
            assert "to find them takes Linux 5.13" in tracer.communicate(timeout=60)[1]
        see_progress(process)
        finish(process)


@pytest.mark.parametrize("flags", ["1", "2", "3", "7"], ids=["current", "future", "both", "lazily"])
def test_mlockall_within_the_usual_limit(engine, public_xtrace, flags):
    limit, program = [tool("prlimit"), "--memlock=8388608"], [build("driver/locked.c"), flags]
    native = run([*limit, *program], **NOBODY)
    if native.returncode != 0:
        pytest.skip("the limit cannot be set")
    traced = run([*limit, public_xtrace, f"--engine={engine}", "--count", *program], **NOBODY)
    assert (traced.returncode, traced.stdout) == (0, native.stdout)
    assert "single steps" not in traced.stderr


def test_a_thread_with_a_shadow_stack_is_stepped_and_so_are_its_children():
    result = trace(*scene("shadow_stack"), engine="cache")
    assert result.stdout == "ok\n" and "shadow stack" in result.stderr
    assert result.report["complete"] and result.report["stepped"] > 2 * WORK


@pytest.mark.parametrize("arguments", [[], ["leak"]], ids=["clean", "leaking"])
def test_the_leak_check_of_address_sanitizer_works(arguments):
    def findings(stderr):
        return re.findall(r"(?:Direct leak|SUMMARY).*", stderr)

    command = [tool("env"), "-u", "ASAN_OPTIONS", build("driver/leaky.c"), *arguments]
    native = run([tool("setarch"), "-R", *command])
    assert bool(findings(native.stderr)) == bool(arguments)

    with tempfile.NamedTemporaryFile("r") as report:
        traced = run([XTRACE, "--count", "-o", report.name, *command])
        assert "incomplete" in open(report.name).read() and "detect_leaks=0" in traced.stderr
    assert (traced.returncode, traced.stdout) == (native.returncode, "done\n")
    assert findings(traced.stderr) == findings(native.stderr)


@pytest.mark.parametrize("way", ["traceme", "attach"])
def test_a_program_may_trace_its_child(engine, way):
    result = trace(build("driver/tracers.c"), way, engine=engine)
    assert result.stdout == "ok\n"
    assert "runs on uncounted" in result.stderr and not result.report["complete"]


@needs_root
def test_another_users_process_is_not_blamed_on_yama(public_xtrace):
    with ready(scene("in_read")) as process:
        result = run([public_xtrace, "-p", str(process.pid)], **NOBODY)
        assert result.returncode == 125 and "belongs to another user" in result.stderr
        finish(process)
