"""Programs that xtrace starts, in surroundings and with habits that are hard on a tracer."""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import XTRACE, build, run, start, tool, trace, trace_with_stats, wait_until, xtrace
from watch import children, finish, marks_of_tracing, ready, scene, status

ROUNDS = int(os.environ.get("XTRACE_ROUNDS", 5))
NOBODY = 65534
# What scenes.c's work(ROUNDS) runs at the least.
WORK = 2000 * 5

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def reporting(file, engine, *command):
    return [XTRACE, f"--engine={engine}", "--format=json", "-o", file, *command]


def is_whole_family(result):
    report = result.report
    return result.stdout.endswith("ok\n") and report["complete"] and report["processes"] == 2


def test_a_descendant_that_outlives_the_program_runs_on(engine, tmp_path):
    command = reporting(tmp_path / "report", engine, *scene("outlive"))
    with start(command, stdin=subprocess.PIPE) as tracer:
        orphan = int(tracer.stdout.readline())
        assert tracer.wait(20) == 0
        fields, mappings = marks_of_tracing(orphan)
        assert (fields["TracerPid"], int(fields["SigBlk"], 16), mappings) == ("0", 0, [])
        tracer.stdin.close()
        assert tracer.stdout.read() == "ready\nok\n"
        assert "outlived" in tracer.stderr.read()
    assert not json.loads((tmp_path / "report").read_text())["complete"]


def test_no_follow_counts_threads_but_not_children(engine):
    whole = trace(*scene("run_family"), engine=engine).report
    result = trace("--no-follow", *scene("run_family"), engine=engine)
    assert result.stdout == "ok\n" and result.report["complete"]
    assert (result.report["processes"], result.report["threads"]) == (1, 2)
    assert whole["instructions"] - result.report["instructions"] > WORK


def test_no_follow_leaves_a_vfork_child_alone(engine, tmp_path):
    with ready(reporting(tmp_path / "report", engine, "--no-follow", *scene("in_vfork"))) as tracer:
        (parent,) = children(tracer.pid)
        assert status(*children(parent))["TracerPid"] == "0"
        finish(tracer)


def test_a_vfork_parent_is_let_go_once_it_can_be(engine, tmp_path):
    command = reporting(tmp_path / "report", engine, *scene("in_vfork"))
    with ready(["env", "--ignore-signal=TERM", *command]) as tracer:
        (parent,) = children(tracer.pid)
        (child,) = children(parent)
        tracer.terminate()
        wait_until(lambda: status(child)["TracerPid"] == "0")
        assert f"waiting for process {parent}" in tracer.stderr.readline()
        finish(tracer)


def test_a_32_bit_successor_is_let_go(engine):
    program = build("driver/exit32.s")
    try:
        run([program])
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    result = trace(build("driver/launcher.c"), program, engine=engine, status=32)
    assert "32-bit" in result.stderr and not result.report["complete"]


def test_sigkill_loses_no_count():
    stepped, cached = (
        trace(*scene("killed"), engine=engine, status=-signal.SIGKILL).report
        for engine in ("step", "cache")
    )
    assert stepped["exit"] == cached["exit"] == {"signal": signal.SIGKILL}
    assert stepped["instructions"] == cached["instructions"] > WORK


@pytest.fixture
def unprivileged(engine):
    """Traces a copy of scenes.c, with the given mode, as a user who is not root."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}

    def trace_scene(name, mode):
        os.chmod(shutil.copy(scene(name)[0], folder), mode)
        options = [f"--engine={engine}", "--format=json", "-o-"]
        result = run([shutil.copy(XTRACE, folder), *options, "./scenes", name], cwd=folder, **user)
        assert result.returncode == 0 and result.stdout.startswith("ok\n"), result.stderr
        return json.loads(result.stdout.removeprefix("ok\n")), result.stderr

    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield trace_scene


def test_a_non_dumpable_program_is_counted_but_not_its_child(unprivileged, engine):
    report, stderr = unprivileged("non_dumpable", 0o755)
    assert report["instructions"] > WORK
    assert engine == "step" or report["stepped"] < 100
    assert "we may not read its memory" in stderr and not report["complete"]


def test_an_execute_only_program_runs_uncounted(unprivileged):
    report, stderr = unprivileged("run_family", 0o111)
    assert "we may not read its memory" in stderr and not report["complete"]


@needs_root
@pytest.mark.parametrize("name", ["other_user", "ipc_namespace"])
def test_a_program_that_isolates_itself_stays_in_the_cache(name):
    if run(scene(name)).returncode == 77:
        pytest.skip("namespaces are denied here")
    result = trace(*scene(name), engine="cache")
    assert is_whole_family(result) and result.report["stepped"] < 100


def test_a_program_with_its_own_filter_is_counted_whole(engine):
    result = trace(*scene("filtered"), engine=engine)
    assert is_whole_family(result) and result.report["instructions"] > 2 * WORK
    assert engine == "step" or "seccomp" in result.stderr


@pytest.mark.parametrize("limit", ["--stack=unlimited", "--as=13000000", "--as=40000000"])
def test_limits_of_the_program(limit):
    command = [tool("prlimit"), limit, *scene("run_family")]
    if run(command).returncode != 0:
        pytest.skip("the limit cannot be set")
    assert is_whole_family(trace(*command, engine="cache"))


@pytest.mark.sampled(1)
def test_addresses_repeat_unless_aslr_is_kept(engine):
    def address(*options):
        result = trace(*options, *scene("stack_address"), engine=engine)
        assert is_whole_family(result)
        return result.stdout

    assert address() == address()
    if Path("/proc/sys/kernel/randomize_va_space").read_text() != "0\n":
        assert address("--aslr") != address("--aslr")


def test_the_program_sees_its_own_affinity(engine):
    cpus = sorted(os.sched_getaffinity(0))
    assert xtrace(*scene("affinity"), engine=engine).stdout.split() == [*map(str, cpus), "ok"]
    chosen = xtrace(f"--cpus={cpus[-1]}", *scene("affinity"), engine=engine)
    assert chosen.stdout.split() == [str(cpus[-1]), "ok"]


def test_sigterm_reaches_the_program_and_the_report_is_written(engine, tmp_path):
    with ready(reporting(tmp_path / "report", engine, *scene("spin"))) as tracer:
        tracer.terminate()
        assert tracer.wait(20) == -signal.SIGTERM
    report = json.loads((tmp_path / "report").read_text())
    assert report["exit"] == {"signal": signal.SIGTERM}
    assert report["instructions"] > 0 and not report["complete"]


def test_a_busy_program_survives_being_let_go(tmp_path):
    delays = random.Random(2)
    command = reporting(tmp_path / "report", "cache", build("driver/busy.c", "-static"))
    for _ in range(ROUNDS):
        with ready(["env", "--ignore-signal=TERM", *command]) as tracer:
            (busy,) = children(tracer.pid)
            time.sleep(0.05 * delays.random())
            tracer.terminate()
            wait_until(lambda: marks_of_tracing(busy)[0]["TracerPid"] == "0")
            assert marks_of_tracing(busy)[1] == []
            finish(tracer)


def test_a_busy_program_may_be_killed_at_any_moment(tmp_path):
    delays = random.Random(3)
    command = reporting(tmp_path / "report", "cache", build("driver/busy.c", "-static"))
    for _ in range(ROUNDS):
        with ready(command) as tracer:
            time.sleep(0.05 * delays.random())
            os.kill(*children(tracer.pid), signal.SIGKILL)
            assert tracer.wait(20) == -signal.SIGKILL
        assert json.loads((tmp_path / "report").read_text())["exit"] == {"signal": signal.SIGKILL}


def test_bytes_that_fault_are_not_counted(engine):
    result = trace(*scene("bad_bytes"), engine=engine)
    assert result.stdout == "ok\n"
    assert result.report["complete"] and result.report["undecoded"] == 0


def test_a_jump_to_a_non_canonical_address_is_exact_or_flagged():
    stepped, cached = (trace(*scene("wild_jump"), engine=engine) for engine in ("step", "cache"))
    assert stepped.stdout == cached.stdout == "ok\n" and stepped.report["complete"]
    if cached.report["instructions"] != stepped.report["instructions"]:
        assert "0xdead000000000000" in cached.stderr and not cached.report["complete"]


def test_a_full_cache_is_flushed_under_running_and_blocked_threads():
    # The limit keeps the cache from growing, so that it fills up several times.
    command = [tool("prlimit"), "--as=28000000", build("driver/endless_code.c"), "2000"]
    only = "--only-opcode=bswap", "--only-module=*endless_code", "--only-module=?anonymous?"
    result, stats = trace_with_stats(*only, *command)
    assert stats["cache"]["flushed"] > 0
    assert result.report["instructions"] == int(result.stdout)
    assert result.report["stepped"] < result.report["instructions"] / 10
